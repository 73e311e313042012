"""What formats with pages share: which to read, and how they are marked."""

from collections.abc import Sequence

from local_websearch import Source


def wanted_pages(source: Source, count: int) -> range:
    """Their numbers. From the first instead, if the file ends before those asked for."""
    first = source.pages.start if source.pages.start <= count else 1
    return range(first, count + 1)[: len(source.pages)]


def marked(texts: Sequence[str], first: int) -> tuple[str, dict[str, int]]:
    """The pages under `[Page N]` markers, and where each `#page=N` lands."""
    pages, anchors, offset = [], {}, 0
    for number, text in enumerate(texts, first):
        pages.append(f"[Page {number}]\n\n{text}".rstrip())
        anchors[f"page={number}"] = offset
        offset += len(pages[-1]) + 2
    return "\n\n".join(pages), anchors

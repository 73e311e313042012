"""Lays out a package's API as pages of entries, whatever its language. Pure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from local_websearch import Document, Heading, Link, SourcePage

_SHORT_SIGNATURE = 200
_OWN_PAGE_CHARACTERS = 4_000
"""A search gives one passage of each page, so an entry of about a screen gets a page of its own."""
OVERLOAD_CHARACTERS = 400
"""Once an entry's signatures are this long, further ones would only hide its text."""


@dataclass(kw_only=True)
class Entry:
    """One public name."""

    name: str
    """In full, as it is shown and linked to."""
    spellings: Sequence[str]
    """The queries that find it."""
    signature: str
    doc: str = ""
    members: list["Entry"] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len(self.signature) + len(self.doc) + sum(each.size for each in self.members)


def pages_of(
    entries: Sequence[Entry], *, name: str, doc: str, base_url: str, label: str, language: str
) -> Iterator[SourcePage]:
    """Yield a module's page, and one for each of its large entries. `label` ends each title."""
    shared = []
    for entry in entries:
        if entry.size > _OWN_PAGE_CHARACTERS and entry.name != name:
            url = base_url + quote(entry.name)
            yield _page([entry], "", url, f"{entry.name} - {label}", language)
        else:
            shared.append(entry)
    if shared or doc:
        yield _page(shared, doc, base_url + quote(name), f"{name} - {label}", language)


def _page(entries: Sequence[Entry], doc: str, url: str, title: str, language: str) -> SourcePage:
    parts = [f"{doc}\n\n"] if doc else []
    length = sum(map(len, parts))
    outline, symbols = list[Heading](), list[tuple[int, Link]]()
    anchors, ends = dict[str, int](), dict[str, int]()

    def write(entry: Entry, level: int) -> None:
        nonlocal length
        start = length
        # A bare field needs no heading, which would be longer than it is.
        is_bare = level > 2 and not entry.doc and not entry.members and "(" not in entry.signature
        if is_bare:
            text = f"- `{' '.join(entry.signature.replace('`', '').split())}`\n\n"
        else:
            outline.append(Heading(title=entry.name, level=level, start_index=start))
            heading = f"{'#' * min(level, 6)} `{entry.name}`"
            code = f"```{language}\n{entry.signature}\n```"
            # A snippet is an entry's beginning, which should say what it is for.
            summary, _, rest = entry.doc.partition("\n\n")
            is_long = len(code) > _SHORT_SIGNATURE and "```" not in summary
            body = (summary, code, rest) if is_long else (code, entry.doc)
            text = "".join(f"{each}\n\n" for each in (heading, *body) if each)
        parts.append(text)
        length += len(text)
        link = f"{url}#{quote(entry.name)}"
        symbols.extend((level, Link(text=each, url=link)) for each in entry.spellings)
        for member in sorted(entry.members, key=lambda m: bool(m.doc or "(" in m.signature)):
            write(member, level + 1)
        if anchors.setdefault(entry.name, start) == start:
            ends[entry.name] = length

    for each in entries:
        write(each, 2)
    document = Document(
        content="".join(parts),
        title=title,
        outline=tuple(outline),
        anchors=anchors,
        anchor_ends=ends,
    )
    links = [link for _, link in sorted(symbols, key=lambda pair: pair[0])]
    return SourcePage(url=url, content=document, symbols=links)

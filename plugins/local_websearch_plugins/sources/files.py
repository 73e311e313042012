"""Makes a page of a file, whether it lies in a folder, a repository or a package."""

from collections.abc import Sequence
from datetime import date

from local_websearch import SavedPage, Source, SourcePage, Workers
from local_websearch_plugins.sources.plain_text import read_text


def is_document(name: str, suffixes: Sequence[str]) -> bool:
    """Whether an extractor declares the file's suffix."""
    return name.lower().endswith(tuple(suffixes))


async def page_of(
    file: Source,
    name: str,
    *,
    as_document: bool,
    workers: Workers,
    fingerprint: str,
    changed: date | None = None,
) -> SourcePage:
    """Leave a document to the extractors, and read any other text here."""
    content, symbols = (
        (SavedPage(source=file), []) if as_document else await workers.run(read_text, file, name)
    )
    return SourcePage(
        url=file.url, content=content, fingerprint=fingerprint, symbols=symbols, changed=changed
    )

"""Makes any plugin's document fit to store."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace

from local_websearch.api.documents import Document, Link
from local_websearch.markdown import headings
from local_websearch.read.invisible import clean, strip_invisible
from local_websearch.read.lines import one_line

TITLE_CHARACTERS = 200
"""Room for a paper's title. Anything longer is a page that misuses the field."""


@dataclass(frozen=True, kw_only=True)
class Parsed:
    document: Document
    links: str | None = None
    """As JSON, apart from the document: they are many, and seldom looked at."""
    extractor: str | None = None
    media_type: str = ""


def finish(document: Document) -> Parsed:
    """Without invisible characters, and with an outline."""
    cleaned = clean(document)
    finished = replace(
        cleaned,
        title=one_line(cleaned.title, TITLE_CHARACTERS),
        outline=headings(cleaned.content) if cleaned.outline is None else cleaned.outline,
        notes=tuple(cleaned.notes),
        links=None,
    )
    return Parsed(document=finished, links=pack_links(document.links))


def pack_links(links: Iterable[Link] | None) -> str | None:
    if links is None:
        return None
    return json.dumps(
        [(_visible(each.text), each.url, each.relation) for each in links], separators=(",", ":")
    )


def _visible(text: str) -> str:
    return text if text.isascii() and text.isprintable() else strip_invisible(text)

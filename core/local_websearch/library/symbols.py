"""A manual's own index of names: reading it, and finding the entry that a query names."""

import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urljoin

from local_websearch.api.documents import Source
from local_websearch.api.errors import WebSearchError
from local_websearch.api.search import SearchResult
from local_websearch.config.limits import CALL_SECONDS, QUOTATION_CHARACTERS
from local_websearch.flow.deadline import Deadline
from local_websearch.markdown import plain_text
from local_websearch.net.address import Address
from local_websearch.read.parser import Parser
from local_websearch.read.views.links import recorded_links
from local_websearch.read.views.section import span
from local_websearch.store.store import Store

# `os.path`, `std::vector`, `max_wal_size`, `--force`, `useState`, `len()`: no word of a language.
_CODE = re.compile(r"\w(?:\.|::|#|->)\w|_|^--?\w|[a-z][A-Z]|\(\)$")
_NAMES_IN_A_QUESTION = 3  # More are a pasted program or error, of which no single entry is meant.


def symbol_key(name: str) -> str:
    """`gather()` and `gather` are one name."""
    return name.strip().strip("`'\"").removesuffix("()")


async def read_symbols(
    parser: Parser, root: str, links: Iterable[str], load: Callable[[str], Awaitable[Source]]
) -> list[tuple[str, str]]:
    """From each list that the extractors expect of the manual at `root`, and that is there."""
    symbols = []
    for url in parser.symbol_lists(root, list(links)):
        with suppress(WebSearchError, OSError):
            parsed = await parser.parse_file(await load(url), Deadline(CALL_SECONDS))
            # A site may answer any address with a page of its own, whose links are no symbols.
            if parser.lists_symbols(parsed.extractor):
                found = recorded_links(parsed.links) or ()
                symbols += [(symbol_key(each.text), urljoin(url, each.url)) for each in found]
    return symbols


async def find_entries(
    store: Store, text: str, sources: Sequence[int], *, only_code: bool
) -> list[SearchResult]:
    """The entry for the query itself, which is exact; or else those for the names within it."""
    is_code = bool(_CODE.search(text.strip("`"))) and " " not in text
    if (is_code or not only_code) and (whole := await _entry(store, text, sources)):
        return [replace(whole, exact=True)]
    names = [word for each in text.split() if _CODE.search(word := each.strip("`'\",;?!."))]
    if len(names) > _NAMES_IN_A_QUESTION:
        return []
    return [entry for name in names if (entry := await _entry(store, name, sources))]


async def _entry(store: Store, name: str, sources: Sequence[int]) -> SearchResult | None:
    for symbol, url in await store.symbols.find(symbol_key(name), sources):
        address = Address.lenient(url)
        # An index also lists the pages that were excluded, or that a crawl did not reach.
        for page in await store.pages.copies(address.key, "auto"):
            if page.in_library:
                document = page.document
                start, end = span(document, address.fragment) or (0, len(document.content))
                # Link targets are about to go, and may be most of the characters.
                text = plain_text(
                    document.content[start : min(end, start + 4 * QUOTATION_CHARACTERS)]
                )
                is_page = symbol.casefold() in document.title.casefold()
                return SearchResult(
                    title=document.title if is_page else f"{symbol} - {document.title}",
                    url=url,
                    snippet=text,
                    published=document.published,
                    stored_at=datetime.fromtimestamp(page.fetched_at, UTC),
                )
    return None

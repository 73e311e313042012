"""A search of the library: its symbols, its stored pages and its archives, as one list."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from local_websearch.api.errors import WebSearchError
from local_websearch.api.lexical import coverage
from local_websearch.api.search import Query, SearchResult, SearchResults
from local_websearch.flow.tasks import outcome_of
from local_websearch.library.duplicates import without_copies
from local_websearch.library.finder import Finder
from local_websearch.library.symbols import find_entries
from local_websearch.markdown import plain_text
from local_websearch.net.address import Address
from local_websearch.read.archives import Archives
from local_websearch.store.index import Scope, StoredSection
from local_websearch.store.sources import WHOLE_SOURCES, LibrarySource
from local_websearch.store.store import Store

# Users report seconds for one search of a 100 GB archive. A provider is allowed 15 s, but beside
# the web an archive should not take longer than an engine does.
_ARCHIVE_SECONDS, _ARCHIVE_SECONDS_BESIDE_THE_WEB = 10, 2.5
_CLEAR_COVERAGE = 0.75
"""Of the question's words. An encyclopedia has a page with half of the words of almost any."""
_DAMPING = 10  # As between words and meaning.


@dataclass(frozen=True, kw_only=True)
class LibrarySearch:
    store: Store
    finder: Finder
    archives: Archives

    async def search(self, query: Query, *, strict: bool) -> SearchResults:
        """`strict` keeps only clear matches, for when the library competes with the web."""
        sources = await self.store.sources.all()
        scope = Scope(domain=query.domain, library_only=query.source is not None)
        if query.source is None:
            scope = Scope(domain=query.domain, unmet_needs=await self.store.pages.unmet_needs())
        elif query.source not in WHOLE_SOURCES:
            sources = [each for each in sources if each.name == query.source]
            scope = Scope(domain=query.domain, library_only=True, source=next(_ids(sources), -1))
        searches = [self._archived(each, query, strict=strict) for each in sources if each.archive]
        if query.source is None or any(_ids(sources)):
            searches.insert(0, self._stored(query, scope, strict=strict))
        lists = await asyncio.gather(*searches)
        entries = await find_entries(self.store, query.text, list(_ids(sources)), only_code=strict)
        unique: dict[str, SearchResult] = {}
        for result in (*entries, *_merged(query.text, lists)):
            unique.setdefault(Address.lenient(result.url).key, result)
        results, copies = await without_copies(list(unique.values()), query.text, self.store.pages)
        notes = [note for each in lists for note in each.notes]
        if copies and not strict:
            notes.append(f"Left out, as near copies of other results: {copies}.")
        return SearchResults(results, notes=notes)

    async def _stored(self, query: Query, scope: Scope, *, strict: bool) -> SearchResults:
        found = await self.finder.find(query, scope, strict=strict)
        results = (
            SearchResult(
                title=section.title,
                url=section.url,
                snippet=_snippet(query.text, section),
                published=section.published,
                stored_at=datetime.fromtimestamp(section.fetched_at, UTC),
            )
            for section in found.sections
        )
        return SearchResults(results, notes=found.notes)

    async def _archived(
        self, source: LibrarySource, query: Query, *, strict: bool
    ) -> SearchResults:
        """Among others, one that fails costs only itself."""
        assert source.archive
        if query.domain and not Address.lenient(source.archive.base_url).is_on(query.domain):
            return SearchResults()
        seconds = _ARCHIVE_SECONDS_BESIDE_THE_WEB if strict else _ARCHIVE_SECONDS
        found = await outcome_of(self.archives.search(source, query, seconds))
        if isinstance(found, WebSearchError):
            if query.source == source.name:
                raise found
            return SearchResults(notes=[f"The archive {source.name} was not searched: {found}."])
        if strict:
            return SearchResults(r for r in found if _coverage(query.text, r) >= _CLEAR_COVERAGE)
        limitation = source.archive.limitation
        return SearchResults(found, notes=[f"{source.name}: {limitation}"] if limitation else [])


def _ids(sources: Sequence[LibrarySource]) -> Iterator[int]:
    """Of those whose pages are in the store."""
    return (each.id for each in sources if not each.archive)


def _merged(text: str, lists: Sequence[Sequence[SearchResult]]) -> list[SearchResult]:
    """Each list has a first, however poor, so a rank counts as far as the words bear it out."""
    if len(lists := [each for each in lists if each]) == 1:
        return list(lists[0])
    scored = [
        ((0.5 + _coverage(text, result)) / (_DAMPING + rank), result)
        for each in lists
        for rank, result in enumerate(each, 1)
    ]
    return [result for _, result in sorted(scored, key=lambda pair: -pair[0])]


def _coverage(text: str, result: SearchResult) -> float:
    return coverage(text, f"{result.title} {result.snippet}")


def _snippet(query: str, section: StoredSection) -> str:
    """The section's text, after its file's path if that is where some of the words are."""
    text = plain_text(section.text)
    shown = f"{section.title}\n{text}"
    by_path = section.path and coverage(query, f"{section.path}\n{shown}") > coverage(query, shown)
    return f"{section.path}: {text}" if by_path else text

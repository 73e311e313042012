"""A search of the library: its symbols, its stored pages and its archives, as one list."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from itertools import pairwise
from urllib.parse import quote, unquote, urlsplit

from local_websearch.api.errors import WebSearchError
from local_websearch.api.lexical import coverage, terms
from local_websearch.api.search import Query, SearchResult, SearchResults
from local_websearch.api.sources import LibrarySource
from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.fetch.archives import Archives
from local_websearch.fetch.views import span
from local_websearch.library.index import Finder
from local_websearch.library.updates import WAIT_SECONDS, Updates
from local_websearch.markdown import plain_text
from local_websearch.net.urls import Address
from local_websearch.store.index import Scope, StoredSection
from local_websearch.store.pages import Pages
from local_websearch.store.sources import WHOLE_SOURCES, Addition, named
from local_websearch.store.store import Store
from local_websearch.tasks import outcome_of
from local_websearch.text import one_line

# Users report seconds for one search of a 100 GB archive. A provider is allowed 15 s, but beside
# the web an archive should not take longer than an engine does.
_ARCHIVE_SECONDS, _ARCHIVE_SECONDS_BESIDE_THE_WEB = 10, 2.5
_CLEAR_COVERAGE = 0.75
"""Of the question's words. An encyclopedia has a page with half of the words of almost any."""
_UPDATE_SECONDS = 2  # Beside the web: about what the engines take.
_COMPARED_SOURCES = 4
"""More under one alias are a whole project, not one package's versions. So many entries of one
name also leave the last of five results for a page about it."""
_SHORTCOMINGS = 3
_DAMPING = 10  # As between words and meaning.

# `os.path`, `std::vector`, `max_wal_size`, `--force`, `useState`, `len()`: no word of a language.
_CODE = re.compile(r"\w(?:\.|::|#|->)\w|_|^--?\w|[a-z][A-Z]|\(\)$")
_NAMES_IN_A_QUESTION = 3  # More are a pasted program or error, of which no single entry is meant.

# Shares of two pages' word pairs. One text in two formats differs by its markup, as measured by
# `evals.library_manual`. Versions differ in a sentence or two. Pages with other names, such as two
# invoices, may differ in only the few words that matter.
_FORMATS_SHARE = 0.55
_VERSIONS_SHARE = 0.9
_STRANGERS_SHARE = 0.98
_COMPARED_CHARACTERS = 30_000  # Of each page's beginning, which takes about 5 ms.
_WORD = re.compile(r"[^\W_]+")
# A source published as text has two, as in `.rst.txt`. Other dots are the name's, as in `os.path`.
_SUFFIXES = re.compile(r"(?:/index)?(?:\.(?:rst|md|html?|ipynb))?(?:\.[a-z]{2,8})?/?$")


@dataclass(frozen=True, kw_only=True)
class LibrarySearch:
    store: Store
    finder: Finder
    archives: Archives
    updates: Updates
    has_engines: Callable[[], bool]
    on_searched: Callable[[], None]

    async def search(self, query: Query) -> SearchResults:
        """Search what `query.source` names. This is also the plugins' `context.library`."""
        # Pages that compete with the web's, or stand in for them, must be clear matches.
        strict = self.has_engines() if query.source is None else query.source == "all"
        sources, is_named = (
            await self.store.sources.all(),
            query.source not in (None, *WHOLE_SOURCES),
        )
        sources = named(sources, query.source or "") if is_named else sources
        outdated = await self.updates.catch_up(sources, _UPDATE_SECONDS if strict else WAIT_SECONDS)
        scope = Scope(domain=query.domain, library_only=query.source is not None)
        if query.source is None:
            scope = Scope(domain=query.domain, unmet_needs=await self.store.pages.unmet_needs())
        elif is_named:
            scope = replace(scope, sources=tuple(_ids(sources)))
        searches = [self._archived(each, query, strict=strict) for each in sources if each.archive]
        if query.source is None or any(_ids(sources)):
            searches.insert(0, self._stored(query, scope, strict=strict))
        lists = await asyncio.gather(*searches)
        # An alias may mean two versions of a package, and then each one's entry is wanted.
        compares = is_named and 1 < len(sources) <= _COMPARED_SOURCES
        entries, also_in = await find_entries(
            self.store, query.text, list(_ids(sources)), only_code=strict, compares=compares
        )
        unique: dict[str, SearchResult] = {}
        for result in (*entries, *_merged(query.text, lists)):
            unique.setdefault(Address.lenient(result.url).key, result)
        results, copies = await without_copies(
            list(unique.values()), query.text, self.store.pages, by_title=compares
        )
        notes = await self._shortcomings(sources, outdated, only_outdated=strict)
        notes += [note for each in lists for note in each.notes]
        if also_in and not strict:
            names = ", ".join(each.name for each in sources if each.id in also_in)
            notes.append(f"Other sources have this name too: {one_line(names, 200)}.")
        if copies and not strict:
            notes.append(f"Left out, as near copies of other results: {copies}.")
        self.on_searched()
        return SearchResults(results, notes=notes)

    async def _shortcomings(
        self, searched: Sequence[LibrarySource], outdated: dict[int, str], *, only_outdated: bool
    ) -> list[str]:
        """Say which of the sources are partial, still being added, or not up to date."""
        ids, names = {each.id for each in searched}, defaultdict[str, list[str]](list)
        additions = {} if only_outdated else await self.store.additions.all()
        for source in await self.store.sources.all():
            addition = additions.get(source.id, Addition())
            if source.id not in ids or (only_outdated and source.id not in outdated):
                continue
            if addition.running and (addition.resumes or not source.completed_at):
                progress = f" ({addition.progress})" if addition.progress else ""
                problem = f"still being added{progress}, so pages may be missing"
            elif not source.completed_at or addition.resumes:
                problem = "not yet read whole, so pages may be missing"
            else:
                problem = outdated.get(source.id) or source.limitation
            if problem:
                names[problem].append(source.name)
        notes = [f"{one_line(', '.join(each), 100)}: {problem}." for problem, each in names.items()]
        if more := sum(map(len, list(names.values())[_SHORTCOMINGS:])):
            notes[_SHORTCOMINGS:] = [
                f"Other sources that lack pages: {more}. `library` lists them."
            ]
        return notes

    async def _stored(self, query: Query, scope: Scope, *, strict: bool) -> SearchResults:
        found = await self.finder.find(query, scope, strict=strict)
        # A passage of code, or of an API, goes by the definition that it lies in.
        may_be = (each for each in found.sections if each.heading and " " not in each.heading)
        places = {each.id: (each.url, f"#{quote(each.heading)}") for each in may_be}
        defined = await self.store.sources.defined(list(places.values())) if places else set()
        entries = {section: "".join(place) for section, place in places.items() if place in defined}
        results = (
            SearchResult(
                title=_entry_title(section.heading, section.title)
                if section.id in entries
                else section.title,
                url=entries.get(section.id, section.url),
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
        """Search an archive. Among other sources, one that fails costs only itself."""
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
    """Yield the ids of the sources whose pages are in the store."""
    return (each.id for each in sources if not each.archive)


def _merged(text: str, lists: Sequence[Sequence[SearchResult]]) -> list[SearchResult]:
    """Merge the lists. Each has a first, however poor, so ranks count as words bear them out."""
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
    in_path = section.path and coverage(query, section.path)
    by_path = in_path and coverage(query, f"{section.path}\n{shown}") > coverage(query, shown)
    return f"{section.path}: {text}" if by_path else text


def _entry_title(name: str, title: str) -> str:
    """Put an entry's name before its page's title, without saying either twice."""
    if name.casefold() in title.casefold():
        return title
    first, dash, rest = title.partition(" - ")
    return f"{name} - {rest if dash and name.startswith(f'{first}.') else title}"


async def find_entries(
    store: Store, text: str, sources: Sequence[int], *, only_code: bool, compares: bool
) -> tuple[list[SearchResult], set[int]]:
    """Find the entries for the query itself, which are exact, or those for the names within it.

    Also returns the further sources that have the query as a name. If the sources are to be
    compared, each gives its entry for a name within the query, and otherwise only one does.
    """
    is_code = bool(_CODE.search(text.strip("`"))) and " " not in text
    if is_code or not only_code:
        whole, others = await _entries(store, text, sources, _COMPARED_SOURCES)
        if whole:
            return [replace(each, exact=True) for each in whole], others
    names = [word for each in text.split() if _CODE.search(word := each.strip("`'\",;?!."))]
    found, most = [], _COMPARED_SOURCES if compares else 1
    for name in names if len(names) <= _NAMES_IN_A_QUESTION else ():
        found += (await _entries(store, name, sources, most))[0]
    return found, set()


async def _entries(
    store: Store, name: str, sources: Sequence[int], most: int
) -> tuple[list[SearchResult], set[int]]:
    """Return a name's entry in each of the `most` likeliest sources, and the others with one."""
    found, others, spelling = dict[int, SearchResult](), set[int](), None
    for source, symbol, url in await store.sources.places_of(name, sources):
        if source in found or spelling not in (None, symbol):  # `Schema` is not `schema`.
            continue
        if len(found) == most:
            others.add(source)
        elif entry := await _entry(store, symbol, url):
            found[source], spelling = entry, symbol
    return list(found.values()), others


async def _entry(store: Store, symbol: str, url: str) -> SearchResult | None:
    """Read a symbol's entry. An index also lists pages that were excluded, or not reached."""
    address = Address.lenient(url)
    copies = await store.pages.copies(address.key, "auto")
    if not (page := next((each for each in copies if each.in_library), None)):
        return None
    document = page.document
    start, end = span(document, address.fragment) or (0, len(document.content))
    # Link targets are about to go, and may be most of the characters.
    text = plain_text(document.content[start : min(end, start + 4 * QUOTATION_CHARACTERS)])
    name = address.fragment if address.fragment.endswith(f".{symbol}") else symbol
    return SearchResult(
        title=_entry_title(name, document.title),
        url=url,
        snippet=text,
        published=document.published,
        stored_at=datetime.fromtimestamp(page.fetched_at, UTC),
    )


@dataclass(frozen=True)
class _Text:
    words: list[str]
    is_structured: bool


async def without_copies(
    results: Sequence[SearchResult], query: str, pages: Pages, *, by_title: bool = False
) -> tuple[list[SearchResult], int]:
    """Keep one of the results that are copies of each other, and count those that went.

    Only pages that share a name, a title or a passage are compared, or `by_title` only a title.
    """
    texts: dict[str, _Text] = {}

    async def text_of(result: SearchResult) -> _Text:
        if result.url not in texts:
            copies = await pages.copies(Address.lenient(result.url).key, "auto")
            document = copies[0].document if copies else None
            content = plain_text(document.content)[:_COMPARED_CHARACTERS] if document else ""
            words = _WORD.findall(content.casefold())
            texts[result.url] = _Text(words, bool(document and document.outline))
        return texts[result.url]

    kept: list[SearchResult] = []
    for result in results:
        for place, other in enumerate(kept):
            least = _least_share(result, other)
            if by_title and result.title != other.title:
                continue
            if least is None or not _adds_nothing(result, other, query):
                continue
            own, others = await text_of(result), await text_of(other)
            # Two years' leases are alike but for their figures.
            if least > _FORMATS_SHARE and _differ_in_figures(result, other, own, others):
                continue
            if await asyncio.to_thread(shared_pairs, own.words, others.words) >= least:
                # The twin with headings is the one that can be quoted and opened at a section.
                if own.is_structured and not others.is_structured:
                    kept[place] = result
                break
        else:
            kept.append(result)
    return kept, len(results) - len(kept)


def _differ_in_figures(one: SearchResult, other: SearchResult, own: _Text, others: _Text) -> bool:
    """Whether two pages give other numbers: anywhere, or if they have one name, in their snippets.

    The pages of a manual's versions each name their own somewhere.
    """
    texts = [own.words, others.words]
    if _name(one.url)[0] == _name(other.url)[0]:
        texts = [_WORD.findall(each.snippet) for each in (one, other)]
    first, second = ({word for word in words if word.isdigit()} for words in texts)
    return first != second


def shared_pairs(one: Sequence[str], other: Sequence[str]) -> float:
    """Return Dice's coefficient of two texts' pairs of neighbouring words."""
    first, second = set(pairwise(one)), set(pairwise(other))
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _least_share(one: SearchResult, other: SearchResult) -> float | None:
    (name, suffix), (other_name, other_suffix) = _name(one.url), _name(other.url)
    if name == other_name and suffix != other_suffix:
        return _FORMATS_SHARE
    if name == other_name or one.title == other.title:
        return _VERSIONS_SHARE
    return _STRANGERS_SHARE if one.snippet == other.snippet else None


@lru_cache(maxsize=256)  # Each result is compared with every other.
def _name(url: str) -> tuple[str, str]:
    """Split a URL's last step into its name and its suffixes: `guide` and `.rst.txt`."""
    path = unquote(urlsplit(url).path).casefold()
    stem = _SUFFIXES.sub("", path, count=1)
    return stem.rpartition("/")[2], path[len(stem) :]


def _adds_nothing(result: SearchResult, other: SearchResult, query: str) -> bool:
    """Whether no word of the query, such as a version, is in this one's title or URL alone."""
    own, others = (set(terms(f"{each.title} {unquote(each.url)}")) for each in (result, other))
    return (own & set(terms(query))) <= others | set(terms(other.snippet))

"""Keeps the index of the stored pages up to date, and searches it by words and by meaning."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby

from local_websearch.api.errors import NotReadyError, SwitchedOffError, WebSearchError
from local_websearch.api.lexical import UNMARKED_LANGUAGE, coverage, index_terms, query_words
from local_websearch.api.search import Query
from local_websearch.api.stemming import ENGLISH, language_of
from local_websearch.markdown import plain_text, sections
from local_websearch.models.service import Embedder, Question
from local_websearch.store.index import (
    PART_BYTES,
    IndexEntry,
    PagePart,
    Scope,
    SectionTerms,
    StoredSection,
    Vectors,
    WaitingPage,
)
from local_websearch.store.store import Store
from local_websearch.tasks import cancel
from local_websearch.timing import Deadline

_EMBEDDED_TOGETHER = 32
"""A fraction of a second's work, so an interruption loses little."""

_POLL_SECONDS = 0.5

Progress = Callable[[int, int], None]

_SECTIONS = 60  # Three for each of the 20 pages that can be shown.
# Together under the 15 s that a provider is allowed.
_CATCH_UP_SECONDS = 5
EMBEDDING_SECONDS = 6
_RENEWING_SECONDS = 0.5  # Enough for a few hundred notes. Outdated sections are found meanwhile.
# Of 237 web searches against 5,183 medical abstracts, one is this near any, and it is medical.
_CLEAR_NEARNESS = 0.55
# More than half of a question's words alone let in 14% of those searches, so they need support.
_SUPPORTING_NEARNESS = 0.45
_CLEAR_COVERAGE = 0.75

RELATED = 0.35
"""The nearness that 99% of XQuAD's questions have to their paragraph, in English, and 8% of web
searches to any of its paragraphs."""


class Indexer:
    """Makes sections and vectors. Those of the first of `embedders` replace the others'."""

    def __init__(self, store: Store, embedders: Sequence[Embedder]) -> None:
        self._store = store
        self._embedders = embedders
        self._turn = asyncio.Lock()
        self._long_page: Iterator[PagePart] | None = None

    async def index_some(self, pages: int = 20) -> bool:
        """Index up to this many waiting pages, or one part of a long one. False if none waits."""
        async with self._turn:
            # Taken out meanwhile: if this is cancelled, the store knows where to go on.
            parts, self._long_page = self._long_page, None
            waiting = await self._store.sections.unindexed(pages, only_short=bool(parts))
            if waiting and len(waiting[0].document.content) <= PART_BYTES:
                whole = await asyncio.to_thread(lambda: [next(_parts(each)) for each in waiting])
                await self._store.sections.index(whole)
                self._long_page = parts
            elif parts := parts or (_parts(waiting[0]) if waiting else None):
                part = await asyncio.to_thread(parts.__next__)
                if await self._store.sections.index([part]) and not part.is_last:
                    self._long_page = parts
            return bool(waiting or parts)

    async def renew_some(self) -> bool:
        """Index anew a few of the sections that an earlier release made. False if none is left."""
        async with self._turn:
            if (old := await self._store.sections.outdated()) is None:
                return False
            await self._store.sections.renew(await asyncio.to_thread(_renewed_terms, old))
            return True

    async def embed_all(self, progress: Progress = lambda *_: None) -> None:
        """Make the library's missing vectors, saving as it goes. `progress` gets done and total."""
        own, *others = self._embedders
        if not (missing := await self._store.vectors.missing(own.name)):
            return
        stand_in = next((each for each in others if each.is_on_disk()), None)
        if stand_in and not own.is_on_disk():
            with suppress(NotReadyError):
                await own.embed([])  # This starts its download, where that is allowed.
            bare = set(missing).intersection(await self._store.vectors.missing(stand_in.name))
            await self._embed(stand_in, sorted(bare), [], progress, until=own.is_on_disk)
            if not own.is_on_disk():
                return
        replaced = [each for each in others if await self._store.vectors.exist(each.name)]
        await self._embed(own, missing, replaced, progress)

    @asynccontextmanager
    async def embedding_meanwhile(self) -> AsyncIterator[None]:
        """Use the cores that reading leaves idle. An `embed_all` afterwards finishes the work."""

        async def keep_up() -> None:
            with suppress(WebSearchError):  # That `embed_all` meets the fault too, and reports it.
                while True:
                    await asyncio.sleep(_POLL_SECONDS)
                    await self.embed_all()

        task = asyncio.create_task(keep_up())
        try:
            yield
        finally:
            await cancel([task])

    async def _embed(
        self,
        embedder: Embedder,
        ids: list[int],
        replaced: Sequence[Embedder],
        progress: Progress,
        until: Callable[[], bool] = lambda: False,
    ) -> None:
        starts, done = iter(range(0, len(ids), _EMBEDDED_TOGETHER)), 0

        async def work() -> None:
            nonlocal done
            for start in starts:
                if until():
                    return
                some = ids[start : start + _EMBEDDED_TOGETHER]
                batch = await self._store.sections.load(some)
                vectors = await embedder.embed([as_embedded(section) for section in batch])
                # In this order, an interruption leaves only what the next run finds missing.
                for other in replaced:
                    await self._store.vectors.forget(other.name, some)
                made = {each.id: row.tobytes() for each, row in zip(batch, vectors, strict=True)}
                await self._store.vectors.add(embedder.name, made)
                done += len(some)
                progress(done, len(ids))

        # Two batches at once, so that the model has one to work on while the other is saved.
        workers = [asyncio.create_task(work()) for _ in range(2)]
        try:
            await asyncio.gather(*workers)
        finally:
            await cancel(workers)


def _parts(page: WaitingPage) -> Iterator[PagePart]:
    """The sections that a page still lacks, in parts that take no lock for long."""
    content, offset = page.document.content, page.indexed_bytes
    start = len(content.encode()[:offset].decode()) if offset else 0
    language = _page_language(page.document.title, content)
    entries: list[IndexEntry] = []
    for section in sections(page.document):
        if section.end <= start:
            continue
        if entries and section.end - start > PART_BYTES:
            text = content[start : start + entries[-1].stop]
            yield PagePart(page=page, offset=offset, text=text, entries=entries, is_last=False)
            start, offset, entries = start + len(text), offset + len(text.encode()), []
        first = max(section.start, start)
        subject = (page.path, page.document.title, section.heading)
        terms = _terms(subject, content[first : section.end], language)
        entries.append(IndexEntry(first - start, section.end - start, section.heading, terms))
    yield PagePart(page=page, offset=offset, text=content[start:], entries=entries)


def _renewed_terms(old: Sequence[StoredSection]) -> dict[int, SectionTerms]:
    renewed = {}
    for (_, title), group in groupby(old, lambda section: (section.url, section.title)):
        of_page = list(group)
        language = _page_language(title, "\n".join(section.text for section in of_page))
        for each in of_page:
            renewed[each.id] = _terms((each.path, title, each.heading), each.text, language)
    return renewed


def _page_language(title: str, content: str) -> str:
    middle = len(content) // 2  # A page often begins with a menu, or with code.
    sample = f"{title}\n{plain_text(content[:1000])}\n{plain_text(content[middle : middle + 1000])}"
    # A long page that shows no language is code or data.
    return language_of(sample) or (UNMARKED_LANGUAGE if len(content) < 1000 else ENGLISH)


def _terms(subject: tuple[str, ...], markdown: str, page_language: str) -> SectionTerms:
    """A section's terms. Those of its `subject`, its file's path and its headings, count double."""
    text = plain_text(markdown)
    language = language_of(text) or page_language
    return SectionTerms(_subject_terms(subject, language), index_terms(text, language), language)


@lru_cache(maxsize=16)
def _subject_terms(subject: tuple[str, ...], language: str) -> list[str]:
    return list(dict.fromkeys(term for each in subject for term in index_terms(each, language)))


def as_embedded(section: StoredSection) -> str:
    return f"{section.heading or section.title}\n{plain_text(section.text)}"


@dataclass(frozen=True)
class Found:
    sections: list[StoredSection]
    notes: list[str]
    """For the reply: why only words were used, although the library has vectors."""


class Finder:
    """Searches the stored pages. With no `embedding_seconds`, it waits for the embedder."""

    def __init__(
        self,
        store: Store,
        indexer: Indexer,
        embedders: Sequence[Embedder],
        embedding_seconds: float | None = EMBEDDING_SECONDS,
    ) -> None:
        self._store = store
        self._indexer = indexer
        self._embedders = embedders
        self._embedding_seconds = embedding_seconds

    async def find(
        self, query: Query, scope: Scope | None = None, *, strict: bool = False
    ) -> Found:
        """Find each of the best pages' best section. `strict` keeps only clear matches."""
        scope = scope or Scope(domain=query.domain)
        # The library is indexed as it is added, so beside the web nothing is worth waiting for.
        if not (strict and scope.library_only):
            await self._catch_up()
        wanted = query_words(query.text, await self._store.sections.languages())
        by_words, meaning = await asyncio.gather(
            self._store.sections.scores(wanted, scope, _SECTIONS),
            find_by_meaning(
                self._store.vectors,
                self._embedders,
                query.text,
                scope,
                limit=_SECTIONS,
                seconds=self._embedding_seconds,
            ),
        )
        best = await self._store.sections.load(list(by_words)[:1] if meaning.scores else [])
        # In another language, the best match by words is an accident. With half of them it is not.
        trust = min(1, 2 * coverage(query.text, _whole(best[0]))) if best else 1
        ranked = _fused(by_words, meaning.scores, trust)
        found = await self._store.sections.load(ranked, pages=query.limit)
        if strict:
            found = [s for s in found if _is_clear(s, query.text, meaning.nearness.get(s.id, 0))]
            unrelated = await meaning.unrelated(found)
            found = [section for section in found if section.id not in unrelated]
        return Found(found, meaning.notes)

    async def _catch_up(self) -> None:
        """Index what waits, for a while. A command may be all that ever runs to do so."""
        with suppress(WebSearchError):  # A store that is locked or full can still be searched.
            patience = Deadline(_CATCH_UP_SECONDS)
            while patience.remaining and await self._indexer.index_some():
                pass
            patience = Deadline(min(patience.remaining, _RENEWING_SECONDS))
            while patience.remaining and await self._indexer.renew_some():
                pass


def _fused(
    by_words: Mapping[int, float], by_meaning: Mapping[int, float], trust: float
) -> list[int]:
    """Rank the sections by their added scores. Ranks would not tell a clear lead from a tie."""
    best = max(by_words.values(), default=1)
    # A section that is not listed scores 0, so the last of a list that was cut should too.
    floor = min(by_words.values()) if len(by_words) == _SECTIONS else 0
    scores = {section: trust * (score - floor) / best for section, score in by_words.items()}
    for section, score in by_meaning.items():
        scores[section] = scores.get(section, 0) + score
    return sorted(scores, key=lambda section: -scores[section])


def _is_clear(section: StoredSection, query: str, nearness: float) -> bool:
    covered = coverage(query, _whole(section))
    in_subject = coverage(query, f"{section.path} {section.title} {section.heading}")
    supported = nearness >= _SUPPORTING_NEARNESS or in_subject >= 0.5
    return (
        nearness >= _CLEAR_NEARNESS or covered >= _CLEAR_COVERAGE or (covered > 0.5 and supported)
    )


def _whole(section: StoredSection) -> str:
    return f"{section.path} {section.title} {section.heading} {section.text}"


@dataclass
class Meaning:
    nearness: dict[int, float] = field(default_factory=dict)
    """By section, of those that are related."""
    scores: dict[int, float] = field(default_factory=dict)
    """What each of them adds to a score by words, of which the best is 1."""
    notes: list[str] = field(default_factory=list)
    question: Question | None = None
    """As an embedder that is loaded read it."""

    async def unrelated(self, sections: Sequence[StoredSection]) -> set[int]:
        """Return the ids of those that are far from the question. One may need embedding now."""
        if self.question and (unknown := [s for s in sections if s.id not in self.nearness]):
            with suppress(NotReadyError):
                values = await self.question.nearness_to([as_embedded(each) for each in unknown])
                return {s.id for s, value in zip(unknown, values, strict=True) if value < RELATED}
        return set()


async def find_by_meaning(
    vectors: Vectors,
    embedders: Sequence[Embedder],
    text: str,
    scope: Scope,
    *,
    limit: int,
    seconds: float | None,
) -> Meaning:
    """Find the sections near a question, with each embedder that has vectors in the store."""
    used = [each for each in embedders if await vectors.exist(each.name)]
    questions = await asyncio.gather(*(_read(each, text, seconds) for each in used))
    found = Meaning()
    for question in questions:
        if isinstance(question, Question):
            found.question = found.question or question
            name, vector = question.embedder.name, question.vector.tobytes()
            nearest = await vectors.nearest(name, vector, scope, limit)
            near = {section: question.nearness(cosine) for section, cosine in nearest}
            # A section that is not listed scores 0, so the last of a list that was cut should too.
            floor = max(RELATED, min(near.values()) if len(near) == limit else 0)
            for section, nearness in near.items():
                if nearness >= RELATED and section not in found.nearness:
                    found.nearness[section] = nearness
                    found.scores[section] = question.embedder.weight * (nearness - floor)
    if causes := [each for each in questions if isinstance(each, str)]:
        part = "Part of the library" if found.question else "The library"
        found.notes.append(f"{part} was searched by words only: {causes[0]}.")
    return found


async def _read(embedder: Embedder, text: str, seconds: float | None) -> Question | str | None:
    """Embed the question, or say why not. None if the user wants no models."""
    try:
        async with asyncio.timeout(seconds):
            return await embedder.question(text)
    except SwitchedOffError:
        return None
    except NotReadyError as error:
        return str(error)
    except TimeoutError:
        return "the embedding model is still loading"

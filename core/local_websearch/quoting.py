"""Has a `Quoter` plugin choose passages, within a deadline, and checks what it gives."""

import asyncio
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import get_args

from local_websearch.api.documents import Document
from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.plugins import Reranker
from local_websearch.api.quoting import Confidence, Passage, Quoter, QuoteRequest, Quotes
from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.rerank import Rerankers, doing_without
from local_websearch.supervision import Chain

# A quoter that heeds its deadline still has to word what it has, perhaps on a busy machine.
_GRACE_SECONDS = 3.0
_NO_QUOTER = "the quoting plugin is disabled or broken (see `local-websearch-mcp plugins`)"


class Quoting:
    """The installed quoters. One that fails is passed over for the next."""

    def __init__(
        self, quoters: Chain[Quoter], rerankers: Rerankers, grace_seconds: float = _GRACE_SECONDS
    ) -> None:
        self._quoters = quoters
        self._rerankers = rerankers
        self._grace_seconds = grace_seconds

    def warm(self) -> None:
        """Start loading what `quote` will use."""
        self._rerankers.warm()
        for quoter in self._quoters:
            with suppress(WebSearchError), self._quoters.watch(quoter):
                quoter.warm(self._request("", 0, 0, []).rerankers)

    def check(self) -> None:
        """Raise `NotReadyError` if there is no quoter, so that no page is read in vain."""
        if not any(self._quoters):
            raise NotReadyError(_NO_QUOTER)

    async def prepare(
        self, question: str, document: Document, *, characters: int, seconds: float
    ) -> None:
        """Let the first quoter start on one page. The caller cancels it when the rest have come."""
        if quoter := next(iter(self._quoters), None):
            with suppress(WebSearchError), self._quoters.watch(quoter):
                await quoter.prepare(self._request(question, characters, seconds, []), document)

    async def quote(
        self, question: str, documents: Sequence[Document], *, characters: int, seconds: float
    ) -> Quotes:
        """Return the first quoter's answer, or raise `NotReadyError` with why none gave one."""
        self.check()
        self.warm()
        notes, failures = list[str](), list[str]()
        request = self._request(question, characters, seconds, notes)
        for quoter in self._quoters:
            try:
                quotes = await self._run(quoter, request, documents)
            except TimeoutError:
                failures.append(f"{quoter.name} ran out of time")
            except WebSearchError as error:
                failures.append(str(error))
            else:
                if quotes is not None:
                    passed_over = (f"A quoter was passed over: {each}." for each in failures)
                    return replace(quotes, notes=(*passed_over, *quotes.notes, *notes))
        raise NotReadyError("; ".join(failures) or "no quoter took the question")

    def _request(
        self, question: str, characters: int, seconds: float, notes: list[str]
    ) -> QuoteRequest:
        deadline, rerankers = time.monotonic() + seconds, self._rerankers
        scorers = [_Scorer(rerankers, each, question, deadline, notes) for each in rerankers.chain]
        return QuoteRequest(
            question=question, characters=characters, deadline=deadline, rerankers=scorers
        )

    async def _run(
        self, quoter: Quoter, request: QuoteRequest, documents: Sequence[Document]
    ) -> Quotes | None:
        async with asyncio.timeout(request.deadline + self._grace_seconds - time.monotonic()):
            with self._quoters.watch(quoter):
                quotes = await quoter.quote(request, documents)
                return None if quotes is None else _checked(quotes, documents, request.characters)


class _Scorer:
    """The API's `Scorer`."""

    def __init__(
        self,
        rerankers: Rerankers,
        reranker: Reranker,
        question: str,
        deadline: float,
        notes: list[str],
    ) -> None:
        self.name, self.weight = reranker.name, reranker.weight
        self.answers_above = reranker.answers_above
        self._rerankers, self._reranker = rerankers, reranker
        self._question, self._deadline = question, deadline
        self._notes = notes

    async def score(self, texts: Sequence[str]) -> list[float] | None:
        with doing_without(self.name, self._notes):
            scores = await self._rerankers.score(
                self._reranker, self._question, texts, self._deadline
            )
            self._notes = []  # It has had its say, so a later failure is not worth a note.
            return scores
        return None


def quoted(passages: Iterable[Passage]) -> list[Passage]:
    """List the passages that a text reply quotes, each once."""
    found: dict[tuple[int, int, int], Passage] = {}
    for each in passages:
        if each.quoted:
            found.setdefault((each.document, each.start, each.end), each)
    return list(found.values())


def doubt(quotes: Quotes) -> str:
    """Word why passages of low confidence may not answer."""
    lack = (
        f"do not mention {' or '.join(quotes.missing)}" if quotes.missing else "may not settle it"
    )
    return f"these are the closest passages, but they {lack}"


def _checked(quotes: Quotes, documents: Sequence[Document], characters: int) -> Quotes:
    """Fill in the passages' defaults, and keep what is quoted within the budget."""
    if not isinstance(quotes, Quotes):
        raise TypeError(f"quote must return Quotes or None, not {type(quotes).__name__}")
    if quotes.confidence not in get_args(Confidence):
        raise ValueError(f"confidence must be high, low or none, not {quotes.confidence!r}")
    _check_texts(missing=quotes.missing, notes=quotes.notes)
    passages = [_completed(each, documents) for each in quotes.passages]
    kept: set[tuple[int, int, int]] = set()
    for each in quoted(passages) if quotes.confidence != "none" else ():
        if len(each.text) <= characters or not kept:
            kept.add((each.document, each.start, each.end))
            characters -= len(each.text)
    return replace(
        quotes,
        passages=[replace(p, quoted=(p.document, p.start, p.end) in kept) for p in passages],
        confidence=quotes.confidence if kept else "none",
    )


def _completed(passage: Passage, documents: Sequence[Document]) -> Passage:
    if passage.document not in range(len(documents)):
        raise ValueError(f"there is no document {passage.document}")
    content = documents[passage.document].whole_text
    start, end = passage.focus or (passage.start, passage.end)
    if not 0 <= passage.start <= start < end <= passage.end <= len(content):
        raise ValueError("a passage lies outside its document, or its focus outside it")
    _check_texts(subject=passage.subject, above=passage.above)
    verbatim, focus = content[passage.start : passage.end], content[start:end]
    return replace(
        passage,
        body=passage.body or verbatim,
        focus=(start, start + len(focus[:QUOTATION_CHARACTERS])),
    )


def _check_texts(**fields: Sequence[str]) -> None:
    for name, texts in fields.items():
        if isinstance(texts, str) or not all(isinstance(each, str) for each in texts):
            raise TypeError(f"{name} must be a tuple of str")

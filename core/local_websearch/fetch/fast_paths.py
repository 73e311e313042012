"""Asks the fetchers whether an address is theirs, and keeps what went wrong for the reply."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass

from local_websearch.api.errors import (
    BlockedError,
    GuardError,
    LimitError,
    StalledError,
    StatusError,
    UnavailableError,
    WebSearchError,
)
from local_websearch.api.http import ArchivedCopy, Response
from local_websearch.api.plugins import Fetcher
from local_websearch.fetch.in_worker import Parsed
from local_websearch.fetch.model import PageRequest
from local_websearch.fetch.parser import Parser
from local_websearch.logs import step
from local_websearch.rests import RestingError, ServiceRests
from local_websearch.supervision import Chain
from local_websearch.text import one_line
from local_websearch.timing import describe_duration
from local_websearch.workers.pool import WorkerEndedError

_SECONDS = 15
"""A third of a call, so that plain HTTP still has its turn."""
_ARCHIVE_SECONDS = 30
"""Nothing follows an archive but the parse."""
_CAUSE_CHARACTERS = 200  # As for an engine's failure.


@dataclass(frozen=True)
class Failure:
    fetcher: str
    cause: str

    def __str__(self) -> str:
        return f"The {self.fetcher} fast path failed ({self.cause})"


class FastPaths:
    def __init__(self, fetchers: Chain[Fetcher], parser: Parser, rests: ServiceRests) -> None:
        self.fetchers = fetchers
        self._parser = parser
        self._rests = rests

    async def ask(
        self, request: PageRequest, *, local: bool, failures: list[Failure] | None = None
    ) -> AsyncIterator[tuple[str, Parsed | Response]]:
        """Yield the name and answer of each fetcher that has one: the local ones, or the others."""
        for fetcher in self.fetchers.all:
            if fetcher.uses_network == local or self.fetchers.unavailable(fetcher):
                continue
            found = await self.ask_one(fetcher, request)
            if not isinstance(found, Failure | None):
                yield fetcher.name, found
            elif found and failures is not None:
                failures.append(found)

    async def ask_one(
        self, fetcher: Fetcher, request: PageRequest
    ) -> Parsed | Response | Failure | None:
        seconds = request.deadline.allow(_SECONDS, share=0.5)
        with self._rests.noting_services() as services:
            try:
                return await self._fetch(fetcher, request, seconds)
            except (GuardError, LimitError, UnavailableError, WorkerEndedError):
                raise
            except (WebSearchError, TimeoutError) as error:
                # A local source that claims a scheme of its own has no plain HTTP behind it.
                if not request.address.is_web:
                    raise
                return await self._failure(fetcher, error, seconds, services)

    async def recover(
        self, fetcher: Fetcher, request: PageRequest
    ) -> ArchivedCopy | Failure | None:
        """Ask a fetcher for its copy of a page that is gone."""
        seconds = request.deadline.allow(_ARCHIVE_SECONDS, share=0.8)
        with self._rests.noting_services() as services:
            try:
                async with asyncio.timeout(seconds):
                    with self.fetchers.watch(fetcher):
                        return await fetcher.recover(request.address.url)
            except (WebSearchError, TimeoutError) as error:
                return await self._failure(fetcher, error, seconds, services)

    async def _fetch(
        self, fetcher: Fetcher, request: PageRequest, seconds: float
    ) -> Parsed | Response | None:
        with step("fetcher", name=fetcher.name, url=request.address.url) as facts:
            async with asyncio.timeout(seconds):
                with self.fetchers.watch(fetcher):
                    found = await fetcher.fetch(request.address.url)
                    if found is None:
                        facts["outcome"] = "passed"
                    if found is None or isinstance(found, Response):
                        return found
                    parsed = await self._parser.finish(found, request.deadline)
        return parsed if parsed.document.content.strip() else None

    async def _failure(
        self, fetcher: Fetcher, error: Exception, seconds: float, services: list[str]
    ) -> Failure:
        """Word a fetcher's failure. If it was refused, rest the service that it contacted last."""
        if isinstance(error, TimeoutError):
            error = StalledError(f"no answer in {seconds:.0f} s")
        cause = one_line(str(error), _CAUSE_CHARACTERS)
        if isinstance(error, BlockedError) or (
            isinstance(error, StatusError) and error.status == 429
        ):
            wait = error.retry_after
            if services and not isinstance(error, RestingError):
                wait = await self._rests.begin(services[-1], cause, wait)
            cause += f"; retry in {describe_duration(wait)}" if wait else ""
        return Failure(fetcher.name, cause)

"""Asks the fetchers whether an address is theirs."""

import asyncio
from collections.abc import AsyncIterator

from local_websearch.api.errors import GuardError, LimitError, WebSearchError
from local_websearch.api.http import Response
from local_websearch.api.plugins import Fetcher
from local_websearch.flow.steps import step
from local_websearch.read.finishing import Parsed
from local_websearch.read.parser import Parser
from local_websearch.read.request import PageRequest
from local_websearch.supervision import Chain
from local_websearch.workers.parsers import WorkerEndedError

_SECONDS = 15
"""A third of a call, so that plain HTTP still has its turn."""


class FastPaths:
    def __init__(self, fetchers: Chain[Fetcher], parser: Parser) -> None:
        self._fetchers = fetchers
        self._parser = parser

    async def ask(
        self, request: PageRequest, *, local: bool
    ) -> AsyncIterator[tuple[str, Parsed | Response]]:
        """The name and answer of each fetcher that has one: the local ones, or the others."""
        for fetcher in self._fetchers.all:
            if fetcher.uses_network == local or self._fetchers.unavailable(fetcher):
                continue
            if found := await self._ask(fetcher, request):
                yield fetcher.name, found

    async def _ask(self, fetcher: Fetcher, request: PageRequest) -> Parsed | Response | None:
        try:
            with step("fetcher", name=fetcher.name, url=request.address.url) as facts:
                async with asyncio.timeout(request.deadline.allow(_SECONDS, share=0.5)):
                    with self._fetchers.watch(fetcher):
                        found = await fetcher.fetch(request.address.url)
                        if found is None:
                            facts["outcome"] = "passed"
                        if found is None or isinstance(found, Response):
                            return found
                        parsed = await self._parser.finish(found, request.deadline)
        except (GuardError, LimitError, WorkerEndedError):
            raise
        except (WebSearchError, TimeoutError):
            # A local source that claims a scheme of its own has no plain HTTP behind it.
            if not request.address.is_web:
                raise
            return None
        return parsed if parsed.document.content.strip() else None

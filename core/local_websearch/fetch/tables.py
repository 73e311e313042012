"""Has a `TableEngine` plugin make the view of a page's tables, within the call's deadline."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from local_websearch.api.documents import Document
from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.tables import TableEngine, TableReply, TableRequest
from local_websearch.fetch.views import View, Wanted
from local_websearch.supervision import Chain
from local_websearch.timing import Deadline

_NO_ENGINE = "the tables plugin is disabled or broken (see `local-websearch-mcp plugins`)"
_ADVICE_SECONDS = 2
"""The excerpts are ready, and only a note waits."""


@dataclass(frozen=True)
class Tables:
    engines: Chain[TableEngine]

    async def view(
        self, document: Document, wanted: Wanted, characters: int, deadline: Deadline
    ) -> View:
        """Make a view of the first engine's answer. Any failure is that view's error."""
        request = TableRequest(
            sql=wanted.sql, start_index=wanted.start_index, characters=characters
        )
        try:
            async with asyncio.timeout(deadline.remaining * 0.9):
                reply = await self._answer(request, document)
        except TimeoutError:
            reply = TableReply(error="time ran out before the tables were read")
        except WebSearchError as error:
            reply = TableReply(error=str(error))
        return View(
            name="tables",
            content=reply.text[:characters],
            start_index=wanted.start_index,
            next_start_index=reply.next_start_index,
            tables=reply,
            notes=list(reply.notes),
        )

    async def _answer(self, request: TableRequest, document: Document) -> TableReply:
        for engine in self.engines:
            with self.engines.watch(engine):
                if reply := await engine.answer(request, document):
                    return replace(reply, data=dict(reply.data))
        raise NotReadyError(_NO_ENGINE)

    async def with_advice(self, view: View, document: Document) -> View:
        """Add an engine's note on a view of excerpts, such as that they are in a long table."""
        offsets = [each.start for each in view.excerpts or ()]
        for engine in self.engines:
            with suppress(WebSearchError, TimeoutError):
                async with asyncio.timeout(_ADVICE_SECONDS):
                    with self.engines.watch(engine):
                        if note := await engine.advice(document, offsets):
                            return replace(view, notes=[*view.notes, str(note)])
        return view

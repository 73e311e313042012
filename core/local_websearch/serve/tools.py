"""Carries out tool calls. Every failure becomes a reply here, and nowhere else."""

import asyncio
import json
import logging
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import unquote

from local_websearch.api.errors import UnreadableError, WebSearchError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.pacing import RateLimitError, TokenBucket, Toll
from local_websearch.host.application import Application
from local_websearch.read import views
from local_websearch.read.lines import one_line
from local_websearch.read.reader import Reading
from local_websearch.search.model import SearchError, SearchReport
from local_websearch.serve import page_reply, search_reply
from local_websearch.serve.arguments import ArgumentError, Arguments, FetchRequest, means_nothing
from local_websearch.serve.status import status
from local_websearch.serve.untrusted import defuse, remarks

_EXCERPT_SECONDS = 15


@dataclass(frozen=True)
class Reply:
    text: str
    error: Exception | None = None


class Tools:
    """`whole_pages` lifts the limit on a part's length, for the command line."""

    def __init__(
        self, app: Application, *, whole_pages: bool = False, seconds: float = CALL_SECONDS
    ) -> None:
        self._app = app
        self._lengths = {"longest": sys.maxsize, "length": sys.maxsize} if whole_pages else {}
        self._seconds = seconds
        self._redact = app.configuration.variables.redact
        self._searches = TokenBucket(app.settings.searches_per_min)
        self._fetches = TokenBucket(app.settings.fetches_per_min)
        self._tools = {
            "web_search": self._search,
            "fetch_content": self._fetch,
            "server_status": self._status,
        }

    async def call(self, name: str, given: Mapping[str, Any]) -> Reply:
        arguments = Arguments(given)
        try:
            if name not in self._tools:
                tools = ", ".join(self._tools)
                raise WebSearchError(f"Unknown tool: {one_line(name, 60)}. Use one of {tools}.")
            # Each step keeps to the deadline by itself; this is for one that does not.
            async with asyncio.timeout(self._seconds - 0.5):
                reply = Reply(await self._tools[name](arguments, Deadline(self._seconds - 1)))
        except TimeoutError as error:
            what = (
                "Could not fetch the page" if name == "fetch_content" else "Search is unavailable"
            )
            message = f"{what}: nothing was ready within the limit of {self._seconds:.0f} s."
            reply = self._failure(message, error, arguments)
        except WebSearchError as error:
            reply = self._failure(str(error), error, arguments)
        except Exception as error:
            logging.getLogger(__name__).exception("tool call failed", extra={"tool": name})
            message = f"Internal error: {one_line(f'{type(error).__name__}: {error}', 300)}"
            reply = self._failure(message, error, arguments)
        # A lone surrogate cannot be encoded, and would end a stdio server.
        return replace(reply, text=reply.text.encode(errors="replace").decode())

    async def _search(self, arguments: Arguments, deadline: Deadline) -> str:
        toll = Toll(self._searches, "web_search")
        report = await self._app.searcher.search(arguments.search(), toll, deadline)
        report.notes = self._notes(arguments, *report.notes)
        today = datetime.now(UTC).date()
        if arguments.as_json:
            return _json(search_reply.as_json(self._redacted(report), today))
        return search_reply.as_text(report, today)

    async def _fetch(self, arguments: Arguments, deadline: Deadline) -> str:
        request = arguments.fetch(**self._lengths)
        reading = await self._read(request, deadline)
        view = await self._view(request, reading, deadline)
        stand_in = [reading.stand_in] if reading.stand_in else []
        notes = self._notes(arguments, *stand_in, *reading.page.document.notes, *view.notes)
        if arguments.as_json:
            return _json(page_reply.as_json(reading, view, notes))
        return page_reply.as_text(reading, view, notes, first=not request.start_index)

    async def _status(self, arguments: Arguments, deadline: Deadline) -> str:
        return json.dumps(
            self._without_secrets(await status(self._app)), indent=2, ensure_ascii=False
        )

    async def _read(self, request: FetchRequest, deadline: Deadline) -> Reading:
        try:
            return await self._app.reader.read(
                request.url,
                mode=request.mode,
                refresh=request.force_refresh,
                any_age=request.start_index > 0,
                toll=Toll(self._fetches, "fetch_content"),
                deadline=deadline,
            )
        except RateLimitError:
            raise
        except WebSearchError as error:
            verb = "parse" if isinstance(error, UnreadableError) else "fetch"
            raise WebSearchError(
                f"Could not {verb} the page: {one_line(str(error), 500)}"
            ) from error

    async def _view(
        self, request: FetchRequest, reading: Reading, deadline: Deadline
    ) -> views.View:
        document = reading.page.document
        if request.query:
            view = await views.excerpts(
                document,
                request.query,
                self._app.ranker,
                max_length=request.max_length,
                seconds=deadline.allow(_EXCERPT_SECONDS),
            )
            # "null" is a query where the page speaks of it, and otherwise a way to say "no query".
            spoken_of = request.query.lower() in view.content.lower()
            if spoken_of or not means_nothing(request.query):
                return view
        if request.start_index > len(document.content):
            raise ArgumentError(f"start_index: the page has {len(document.content)} characters")
        return views.part(
            document,
            start_index=request.start_index,
            fragment=request.fragment or _redirected_fragment(reading),
            max_length=request.max_length,
        )

    def _failure(self, message: str, error: Exception, arguments: Arguments) -> Reply:
        message, notes = self._redact(message), self._notes(arguments)
        if not arguments.as_json:
            return Reply("\n".join([defuse(message), *remarks(notes)]), error)
        payload: dict[str, Any] = {"error": message, "notes": notes}
        if isinstance(error, SearchError):
            payload |= search_reply.diagnosis(self._redacted(error.report))
        return Reply(_json(payload), error)

    def _notes(self, arguments: Arguments, *notes: str) -> list[str]:
        every = [*arguments.notes, *notes, *self._app.store.database.new_notes()]
        return [one_line(self._redact(note), 1000) for note in dict.fromkeys(every)]

    def _redacted(self, report: SearchReport) -> SearchReport:
        attempts = [replace(each, detail=self._redact(each.detail)) for each in report.attempts]
        return replace(report, attempts=attempts)

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without_secrets(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._without_secrets(each) for each in value]
        return self._redact(value) if isinstance(value, str) else value


def _redirected_fragment(reading: Reading) -> str:
    fragment = reading.page.final_url.partition("#")[2]
    return unquote(fragment) if unquote(fragment) in reading.page.document.anchors else ""


def _json(payload: dict[str, Any]) -> str:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))

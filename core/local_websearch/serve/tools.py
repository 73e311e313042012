"""Turns a tool call into a request, and its result or failure into a reply."""

import asyncio
import json
import logging
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.steps import begin_call, step
from local_websearch.host.application import Application
from local_websearch.read.fetch import PastTheEndError
from local_websearch.read.lines import one_line
from local_websearch.search.model import SearchError
from local_websearch.serve import page_reply, search_reply
from local_websearch.serve.arguments import ArgumentError, Arguments
from local_websearch.serve.status import status
from local_websearch.serve.untrusted import defuse, remarks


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
        self._tools = {
            "web_search": self._search,
            "fetch_content": self._fetch,
            "server_status": self._status,
        }

    async def call(self, name: str, given: Mapping[str, Any]) -> Reply:
        arguments = Arguments(given)
        begin_call()
        try:
            if name not in self._tools:
                tools = ", ".join(self._tools)
                raise WebSearchError(f"Unknown tool: {one_line(name, 60)}. Use one of {tools}.")
            # Each step keeps to the deadline by itself; this is for one that does not.
            async with asyncio.timeout(self._seconds - 0.5):
                with step("call", tool=name):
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
        report = await self._app.search.run(arguments.search(self._app.languages), deadline)
        notes, today = self._notes(arguments, *report.notes), datetime.now(UTC).date()
        if arguments.as_json:
            return _json(search_reply.as_json(report, notes, today, self._redact))
        return search_reply.as_text(report, notes, today)

    async def _fetch(self, arguments: Arguments, deadline: Deadline) -> str:
        request = arguments.fetch(**self._lengths)
        try:
            fetched = await self._app.fetch.run(request, deadline)
        except PastTheEndError as error:
            raise ArgumentError(f"start_index: {error}") from error
        except WebSearchError as error:
            raise WebSearchError(page_reply.failure(error)) from error
        notes = self._notes(arguments, *fetched.notes)
        if arguments.as_json:
            return _json(page_reply.as_json(fetched, notes))
        return page_reply.as_text(fetched, notes, first=not request.start_index)

    async def _status(self, arguments: Arguments, deadline: Deadline) -> str:
        return json.dumps(
            self._without_secrets(await status(self._app)), indent=2, ensure_ascii=False
        )

    def _failure(self, message: str, error: Exception, arguments: Arguments) -> Reply:
        message, notes = self._redact(message), self._notes(arguments)
        if not arguments.as_json:
            return Reply("\n".join([defuse(message), *remarks(notes)]), error)
        payload: dict[str, Any] = {"error": message, "notes": notes}
        if isinstance(error, SearchError):
            payload |= search_reply.diagnosis(error.plan, error.attempts, self._redact)
        return Reply(_json(payload), error)

    def _notes(self, arguments: Arguments, *notes: str) -> list[str]:
        every = [*arguments.notes, *notes, *self._app.store.database.new_notes()]
        return [one_line(self._redact(note), 1000) for note in dict.fromkeys(every)]

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without_secrets(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._without_secrets(each) for each in value]
        return self._redact(value) if isinstance(value, str) else value


def _json(payload: dict[str, Any]) -> str:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))

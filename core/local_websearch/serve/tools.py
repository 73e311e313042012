"""Turns a tool call into a request, and its result or failure into a reply."""

import asyncio
import json
import logging
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from local_websearch.api.documents import Image
from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.steps import begin_call, step
from local_websearch.host.application import Application
from local_websearch.read.fetch import Fetched
from local_websearch.read.lines import one_line
from local_websearch.read.views.choosing import PastTheEndError
from local_websearch.search.model import SearchError
from local_websearch.search.own_library import UnknownSourceError
from local_websearch.serve import batch_reply, library_tool, page_reply, search_reply
from local_websearch.serve.arguments import ArgumentError, Arguments
from local_websearch.serve.fetch_arguments import FetchCall, fetch_call
from local_websearch.serve.search_arguments import search_request
from local_websearch.serve.status import status
from local_websearch.serve.untrusted import own_words, remarks

_FAILED = {"fetch_content": "Could not fetch the page", "library": "The library is unavailable"}


@dataclass(frozen=True)
class Reply:
    text: str
    error: Exception | None = None
    images: tuple[Image, ...] = ()

    @property
    def is_wrong_usage(self) -> bool:
        return isinstance(self.error, ArgumentError | PastTheEndError | UnknownSourceError)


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
            "library": self._library,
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
                with step("call", tool=name) as facts:
                    reply = await self._tools[name](arguments, Deadline(self._seconds - 1))
                    facts["outcome"] = type(reply.error).__name__ if reply.error else "ok"
        except TimeoutError as error:
            what = _FAILED.get(name, "Search is unavailable")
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

    async def _search(self, arguments: Arguments, deadline: Deadline) -> Reply:
        report = await self._app.use_cases.search.run(
            search_request(arguments, self._app.languages), deadline
        )
        notes, today = self._notes(arguments, *report.notes), datetime.now(UTC).date()
        if arguments.as_json:
            return Reply(_json(search_reply.as_json(report, notes, today, self._redact)))
        return Reply(search_reply.as_text(report, notes, today))

    async def _fetch(self, arguments: Arguments, deadline: Deadline) -> Reply:
        call = fetch_call(arguments, **self._lengths)
        outcomes = await self._app.use_cases.fetch.run(call.request, deadline)
        images = tuple(o.view.image for o in outcomes if isinstance(o, Fetched) and o.view.image)
        if call.batch is not None:
            return replace(self._batch(arguments, call, outcomes), images=images)
        (fetched,) = outcomes
        if isinstance(fetched, WebSearchError):
            return self._failure(page_reply.failure(fetched), fetched, arguments)
        notes = self._notes(arguments, *fetched.notes)
        if arguments.as_json:
            return Reply(_json(page_reply.as_json(fetched, notes)), images=images)
        return Reply(page_reply.as_text(fetched, call.request.wanted, notes), images=images)

    def _batch(
        self, arguments: Arguments, call: FetchCall, outcomes: list[Fetched | WebSearchError]
    ) -> Reply:
        read, notes = iter(outcomes), self._notes(arguments)
        pages = [(url, refusal or next(read)) for url, refusal in call.batch or ()]
        error = WebSearchError(message) if (message := batch_reply.failure(pages)) else None
        if arguments.as_json:
            return Reply(_json(batch_reply.as_json(pages, notes, self._tidy)), error)
        return Reply(batch_reply.as_text(pages, call.request.wanted, notes, self._tidy), error)

    async def _status(self, arguments: Arguments, deadline: Deadline) -> Reply:
        arguments.finish()
        facts = await status(self._app) | ({"notes": arguments.notes} if arguments.notes else {})
        return Reply(json.dumps(self._without_secrets(facts), indent=2, ensure_ascii=False))

    async def _library(self, arguments: Arguments, deadline: Deadline) -> Reply:
        text, facts, own_notes = await library_tool.call(self._app, arguments)
        notes = self._notes(arguments, *own_notes)
        if arguments.as_json:
            return Reply(_json(self._without_secrets(facts) | {"notes": notes}))
        return Reply("\n".join([self._redact(text), *remarks(notes)]))

    def _failure(self, message: str, error: Exception, arguments: Arguments) -> Reply:
        message, notes = self._redact(message), self._notes(arguments)
        if not arguments.as_json:
            return Reply("\n".join([own_words(message), *remarks(notes)]), error)
        payload: dict[str, Any] = {"error": message, "notes": notes}
        if isinstance(error, SearchError):
            payload |= search_reply.diagnosis(error.plan, error.attempts, self._redact)
        return Reply(_json(payload), error)

    def _notes(self, arguments: Arguments, *notes: str) -> list[str]:
        held = [
            f"Nothing is sent anywhere until this setting is corrected: {problem}"
            for problem in self._app.configuration.unsafe_mistakes
        ]
        every = [*held, *arguments.notes, *notes, *self._app.store.database.new_notes()]
        return list(map(self._tidy, dict.fromkeys(every)))

    def _tidy(self, note: str) -> str:
        return one_line(self._redact(note), 1000)

    def _without_secrets(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._without_secrets(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return [self._without_secrets(each) for each in value]
        return self._redact(value) if isinstance(value, str) else value


def _json(payload: dict[str, Any]) -> str:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"))

"""Lists the tools, and runs a call of one: within its deadline, and with any failure as a reply."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol, Self

from local_websearch.api.errors import LimitError, WebSearchError
from local_websearch.api.serving import Tool
from local_websearch.config.limits import CALL_SECONDS, PART_CHARACTERS
from local_websearch.logs import begin_call, step
from local_websearch.serve import fetch_tool, library_tool, search_tool
from local_websearch.serve.arguments import Arguments, declare_tool
from local_websearch.serve.replies import Call, Reply, label, remarks
from local_websearch.supervision import Chain
from local_websearch.text import one_line
from local_websearch.timing import Deadline

_DEEPEST = 4
"""Of tools that call tools. Deeper than this, one is calling itself."""
_depth: ContextVar[int] = ContextVar("depth_of_tool_calls", default=0)


def declarations(*, online: bool, plugins: Chain[Tool]) -> list[dict[str, Any]]:
    """Declare every tool, as `tools/list` gives them."""
    return [
        search_tool.declaration(online=online),
        fetch_tool.declaration(online=online),
        StatusTool.declaration,
        library_tool.declaration(online=online),
        *(PluginTool(each, plugins).declaration(online=online) for each in plugins),
    ]


class Callee(Protocol):
    """A tool as `Tools` calls it."""

    @property
    def name(self) -> str: ...

    @property
    def failure(self) -> str:
        """How its reply begins when it runs out of time."""

    async def call(self, call: Call) -> Reply: ...


@dataclass(frozen=True, kw_only=True)
class Tools:
    """Runs the built-in tools and the plugins'. It is also the plugins' `context.tools`."""

    built_in: Sequence[Callee]
    plugins: Chain[Tool]
    redact: Callable[[str], str] = str
    standing_notes: Callable[[], Sequence[str]] = tuple
    """What the next reply should say, whatever was asked."""
    seconds: float = CALL_SECONDS
    margin: float = 1
    """Of those seconds, kept back for making the reply."""

    async def reply(
        self, name: str, given: Mapping[str, Any], *, whole_pages: bool = False
    ) -> Reply:
        """Run one call. `whole_pages` lifts the limit on a part's length, for the command line."""
        tools: dict[str, Callee] = {each.name: each for each in self.built_in}
        tools |= {each.name: PluginTool(each, self.plugins) for each in self.plugins}
        call = Call(
            arguments=Arguments(given, has_format=not isinstance(tools.get(name), PluginTool)),
            deadline=Deadline(self.seconds - self.margin),
            whole_pages=whole_pages,
            redact=self.redact,
            standing_notes=self.standing_notes,
        )
        if not _depth.get():
            begin_call()
        try:
            if name not in tools:
                known = ", ".join(tools)
                raise WebSearchError(f"Unknown tool: {one_line(name, 60)}. Use one of {known}.")
            # Each step keeps to the deadline by itself; this is for one that does not.
            async with asyncio.timeout(self.seconds - self.margin / 2):
                with step("call", tool=name) as facts:
                    reply = await tools[name].call(call)
                    facts["outcome"] = type(reply.error).__name__ if reply.error else "ok"
        except TimeoutError:
            late = f"nothing was ready within the limit of {self.seconds:.0f} s"
            reply = call.failure(LimitError(f"{tools[name].failure}: {late}."))
        except WebSearchError as error:
            reply = call.failure(error)
        except Exception as error:
            logging.getLogger(__name__).exception("tool call failed", extra={"tool": name})
            cause = one_line(f"{type(error).__name__}: {error}", 300)
            reply = call.failure(WebSearchError(f"Internal error: {cause}"))
        # A lone surrogate cannot be encoded, and would end a stdio server.
        return replace(reply, text=reply.text.encode(errors="replace").decode())

    async def call(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Run one call for a plugin: return its JSON reply, or raise its error."""
        if _depth.get() >= _DEEPEST:
            raise LimitError(f"tools call each other more than {_DEEPEST} deep")
        if any(each.name == name for each in self.built_in):
            arguments["format"] = "json"
        token = _depth.set(_depth.get() + 1)
        try:
            reply = await self.reply(name, arguments)
        finally:
            _depth.reset(token)
        if reply.error:
            raise reply.error
        with suppress(ValueError):
            if isinstance(facts := json.loads(reply.text), dict):
                return facts
        return {"text": reply.text}

    def within(self, seconds: float) -> Self:
        seconds = min(self.seconds, seconds)
        return replace(self, seconds=seconds, margin=min(self.margin, seconds / 5))


@dataclass(frozen=True)
class StatusTool:
    """`server_status`. Its facts are gathered in `app/status.py`."""

    name: ClassVar[str] = "server_status"
    failure: ClassVar[str] = "The status is unavailable"
    declaration: ClassVar[dict[str, Any]] = declare_tool(
        name,
        "Engine health, cache, models, plugins and settings. Use it when searches or fetches fail.",
        {},
        open_world=False,
    )

    report: Callable[[], Awaitable[dict[str, Any]]]

    async def call(self, call: Call) -> Reply:
        call.arguments.finish()
        facts = await self.report()
        if call.arguments.notes:
            facts["notes"] = call.arguments.notes
        return Reply(json.dumps(call.without_secrets(facts), indent=2, ensure_ascii=False))


@dataclass(frozen=True)
class PluginTool:
    """Gives a `Tool` plugin what the built-in tools have: read arguments, notes and limits."""

    tool: Tool
    plugins: Chain[Tool]

    @property
    def name(self) -> str:
        return self.tool.name

    @property
    def failure(self) -> str:
        return f"{self.name} failed"

    def declaration(self, *, online: bool) -> dict[str, Any]:
        tool = self.tool
        declared = declare_tool(
            tool.name,
            tool.description,
            {name: dict(schema) for name, schema in tool.parameters.items()},
            required=tool.required,
            open_world=online,
        )
        declared["annotations"]["readOnlyHint"] = tool.read_only
        return declared

    async def call(self, call: Call) -> Reply:
        arguments = call.arguments.by_schema(self.tool.parameters, self.tool.required)
        call.arguments.finish()
        with self.plugins.watch(self.tool):
            text = await self.tool.call(arguments)
            if not isinstance(text, str):
                raise TypeError(f"call must return a str, not {type(text).__name__}")
        text, notes = call.redact(text), call.notes()
        if len(text) > PART_CHARACTERS:
            notes.append(f"The reply was cut at {PART_CHARACTERS:,} of {len(text):,} characters.")
            text = text[:PART_CHARACTERS]
        return Reply("\n".join([label(text) if self.tool.untrusted else text, *remarks(notes)]))

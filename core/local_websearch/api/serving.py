"""The kinds of plugin that add a way in: a tool, a command or an HTTP route."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar

from local_websearch.api.plugins import Plugin

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response


class Tool(Plugin, ABC):
    """An MCP tool, which is listed and called like the built-in four."""

    description: ClassVar[str]
    parameters: ClassVar[Mapping[str, Mapping[str, Any]]] = MappingProxyType({})
    """Each argument's JSON Schema, such as `{"port": {"type": "string"}}`."""
    required: ClassVar[tuple[str, ...]] = ()
    read_only: ClassVar[bool] = False
    """It changes nothing, so a client need not ask the user first."""
    untrusted: ClassVar[bool] = False
    """Its reply is other people's text, which the host then labels as it does a page's."""

    @abstractmethod
    async def call(self, arguments: dict[str, Any]) -> str:
        """Return the reply. The arguments have their declared types, and defaults filled in."""


class Command(Plugin):
    """A command of the command line. Its help is the docstring of `run`, or else of the class."""

    run: Callable[..., Any]
    """A method, `async` or not, of whose parameters Typer makes arguments and options.

    It may return an exit status.
    """


class Route(Plugin, ABC):
    """A path that `serve --http` answers, behind its token and its checks of who is asking."""

    path: ClassVar[str]
    """As Starlette writes it: `/ping`, or `/tides/{port}`."""
    methods: ClassVar[tuple[str, ...]] = ("GET",)

    @abstractmethod
    async def handle(self, request: Request) -> Response:
        """Return the reply. A `WebSearchError` becomes an error status, with its message."""

    def error_body(self, message: str) -> Any:
        """Return the JSON that goes with an error status."""
        return {"error": message}

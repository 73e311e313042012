"""Calls our scripts in a tab's page, whichever document it shows by then."""

import json
import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from playwright.async_api import CDPSession, Error

from local_websearch import FetchError, Login
from local_websearch_plugins.renderers.playwright.navigation import Navigation


def _source(name: str) -> str:
    return files(__package__).joinpath(f"js/{name}.js").read_text("utf-8")


_CHANNEL = secrets.token_hex(8)
"""Names the events between our two worlds, so that no page listens for them by chance."""
HOOKS = f"({_source('hooks')})('{_CHANNEL}')"
_PARTS = ("dom", "progress", "scrolling", "controls", "consent", "snapshot")
_EXPORTS = (
    "progress, shows, scrollToEnd, controls, choose, click, hasStoppedForm, declineConsent,"
    "snapshot, hide"
)
_LIBRARY = (
    f"((channel) => {{{''.join(map(_source, _PARTS))} return {{{_EXPORTS}}}; }})('{_CHANNEL}')"
)
_CALL = "function (name, ...given) { return this[name](...given); }"


def for_login(login: Login) -> str:
    """Return the script that gives a page what its scripts may know of a login."""
    readable = [each for each in login.cookies if not (each.http_only or each.has_expired)]
    given = {
        "origin": login.origin,
        "storage": dict(login.storage),
        "cookies": [f"{each.name}={each.value}" for each in readable],
        "names": [each.name for each in login.cookies],
    }
    return f"({_source('login')})({json.dumps(given)})"


class ScriptError(FetchError):
    def __init__(self) -> None:
        super().__init__("the rendered page could not be read")


class Scripts:
    """`parsed` waits until the latest document can be read."""

    def __init__(
        self, session: CDPSession, navigation: Navigation, parsed: Callable[[], Awaitable[None]]
    ) -> None:
        self._session = session
        self._navigation = navigation
        self._parsed = parsed
        self._library = ""
        self._loaded_at = 0
        """The navigation's count when the library was put into the page."""

    async def call(self, function: str, *arguments: object) -> Any:
        """Call one of the exported functions, and return its result."""
        navigation = self._navigation
        while True:  # A page's scripts may replace it with another at any moment.
            started = navigation.count
            try:
                if self._loaded_at != started:
                    await self._load()
                    self._loaded_at = started
                reply = await self._session.send(
                    "Runtime.callFunctionOn",
                    {
                        "objectId": self._library,
                        "functionDeclaration": _CALL,
                        "arguments": [{"value": each} for each in (function, *arguments)],
                        "returnByValue": True,
                        "awaitPromise": True,
                    },
                )
            except Error:
                if navigation.count == started:
                    raise
            else:
                if "exceptionDetails" in reply:
                    raise ScriptError from RuntimeError(reply["result"].get("description"))
                if navigation.count == started:
                    return reply["result"].get("value")

    async def _load(self) -> None:
        await self._parsed()
        send = self._session.send
        world = await send("Page.createIsolatedWorld", {"frameId": self._navigation.frame})
        made = await send(
            "Runtime.evaluate", {"expression": _LIBRARY, "contextId": world["executionContextId"]}
        )
        self._library = made["result"]["objectId"]

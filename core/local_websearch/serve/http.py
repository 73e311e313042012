"""Serves stateless streamable HTTP on `/mcp`, with a health endpoint."""

import asyncio
import hmac
import ipaddress
import signal
from collections.abc import Sequence
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from local_websearch.api.errors import WebSearchError
from local_websearch.config.settings import Settings
from local_websearch.serve.protocol import PING

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_TURNS_BETWEEN_CALLS = 4
"""Of the event loop. With this many, `evals.pings` finds HTTP as prompt as stdio."""


async def serve_http(server: Server[Any], settings: Settings, host: str, port: int) -> None:
    if not settings.http_token and not _is_loopback(host):
        raise WebSearchError(f"Serving on {host} needs a bearer token: set HTTP_AUTH_TOKEN.")
    config = uvicorn.Config(
        http_app(server, settings, host),
        host=host,
        port=port,
        log_config=None,
        timeout_graceful_shutdown=3,
    )
    # uvicorn raises a signal again once it has stopped, which would skip our own clean-up.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: None)
    try:
        await uvicorn.Server(config).serve()
    except SystemExit as error:
        raise WebSearchError(f"Could not listen on {host}:{port}; try another --port.") from error


def http_app(server: Server[Any], settings: Settings, host: str) -> ASGIApp:
    bound = [] if host in ("0.0.0.0", "::") else [f"[{host}]" if ":" in host else host]
    app = server.streamable_http_app(
        stateless_http=True,
        transport_security=_security([*_LOOPBACK_HOSTS, *bound, *settings.http_allowed_hosts]),
    )
    return _Front(_OneCallAtATime(app), settings.http_token)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _security(hosts: Sequence[str]) -> TransportSecuritySettings:
    """A name without a port is allowed on any, and on none, as behind a reverse proxy."""
    names = [host.rpartition("://")[2].rstrip("/").removesuffix(":*") for host in hosts]
    allowed = [*names, *(f"{name}:*" for name in names)]
    return TransportSecuritySettings(
        enable_dns_rebinding_protection=True,
        allowed_hosts=allowed,
        allowed_origins=[f"{scheme}://{host}" for scheme in ("http", "https") for host in allowed],
    )


class _OneCallAtATime:
    """Starts calls one after another, as stdio does. Once started, they run side by side.

    The SDK takes dozens of the event loop's turns to answer anything. Were a burst let in together,
    each turn would hold a step of every call, and a `ping` would wait until all had been set up.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._door = asyncio.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        unread = [await receive()] if scope.get("method") == "POST" else []
        if unread and not PING.search(unread[0].get("body", b"")):
            async with self._door:
                for _ in range(_TURNS_BETWEEN_CALLS):
                    await asyncio.sleep(0)

        async def receive_from_the_start() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, receive_from_the_start, send)


class _Front:
    """Answers health checks, and lets nothing else by without the token, if there is one."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] in ("/health", "/healthz"):
            app = JSONResponse({"status": "ok"})
        elif scope["type"] == "http" and not self._authorised(Headers(scope=scope)):
            error = {"error": "a valid bearer token is required"}
            app = JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})
        await app(scope, receive, send)

    def _authorised(self, headers: Headers) -> bool:
        if self._token is None:
            return True
        scheme, _, token = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(token.strip().encode("latin-1"), self._token.encode())
        return scheme.lower() == "bearer" and matches

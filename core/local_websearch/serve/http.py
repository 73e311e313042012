"""Serves HTTP: stateless MCP on `/mcp`, a health endpoint, and the plugins' routes."""

import asyncio
import hmac
import ipaddress
import math
import signal
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import uvicorn
from mcp.server import Server
from mcp.server.transport_security import (
    DEFAULT_MAX_REQUEST_BODY_SIZE,
    RequestBodyLimitMiddleware,
    TransportSecurityMiddleware,
    TransportSecuritySettings,
)
from starlette import routing
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from local_websearch.api.errors import NotReadyError, WebSearchError
from local_websearch.api.serving import Route
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.config.settings import Settings
from local_websearch.logs import begin_call, step
from local_websearch.serve.arguments import ArgumentError
from local_websearch.serve.mcp import PING
from local_websearch.supervision import Chain, PluginError
from local_websearch.timing import RateLimitError

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_STATUSES = (
    (ArgumentError, 400),
    (RateLimitError, 429),
    (PluginError, 500),
    (NotReadyError, 503),
    (WebSearchError, 502),
)
_TURNS_BETWEEN_CALLS = 4
"""Of the event loop. With this many, `evals.pings` finds HTTP as prompt as stdio."""


async def serve_http(
    server: Server[Any],
    routes: Chain[Route],
    redact: Callable[[str], str],
    settings: Settings,
    host: str,
    port: int,
) -> None:
    if not settings.http_token and not _is_loopback(host):
        raise WebSearchError(f"Serving on {host} needs a bearer token: set HTTP_AUTH_TOKEN.")
    config = uvicorn.Config(
        http_app(server, routes, redact, settings, host),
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


def http_app(
    server: Server[Any],
    routes: Chain[Route],
    redact: Callable[[str], str],
    settings: Settings,
    host: str,
) -> ASGIApp:
    bound = [] if host in ("0.0.0.0", "::") else [f"[{host}]" if ":" in host else host]
    hosts = [*_LOOPBACK_HOSTS, *bound, *settings.http_allowed_hosts]
    app = server.streamable_http_app(
        stateless_http=True,
        transport_security=_security(hosts),
        custom_starlette_routes=mounted(routes, redact, hosts),
    )
    return _Front(_OneCallAtATime(app), settings.http_token)


def mounted(
    routes: Chain[Route], redact: Callable[[str], str], hosts: Sequence[str]
) -> list[routing.Route]:
    """Make Starlette's routes of the plugins', with the checks and the size limit of `/mcp`."""
    security = TransportSecurityMiddleware(_security(hosts))

    async def checked(route: Route, request: Request) -> Response:
        if refusal := await security.validate_request(request):
            return refusal
        # A page's image or link sends no `Origin`, but the browser still says where it came from.
        is_a_pages = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
        if is_a_pages and "origin" not in request.headers:
            return JSONResponse({"error": "a request from another site's page is refused"}, 403)
        return await _answer(routes, route, request, redact)

    def limited(route: Route) -> ASGIApp:
        app = routing.request_response(partial(checked, route))
        return RequestBodyLimitMiddleware(app, DEFAULT_MAX_REQUEST_BODY_SIZE)

    return [routing.Route(each.path, limited(each), methods=each.methods) for each in routes.all]


async def _answer(
    routes: Chain[Route], route: Route, request: Request, redact: Callable[[str], str]
) -> Response:
    """Run a route within a call's time, and turn its failure into a status."""
    begin_call()
    try:
        if reason := routes.unavailable(route):
            raise NotReadyError(reason)
        async with asyncio.timeout(CALL_SECONDS):
            with step("route", name=route.name), routes.watch(route):
                try:
                    response = await route.handle(request)
                except HTTPException as error:
                    return JSONResponse({"error": error.detail}, error.status_code, error.headers)
                if not isinstance(response, Response):
                    raise TypeError(f"handle must return a Response, not {type(response).__name__}")
                return response
    except TimeoutError:
        return JSONResponse({"error": f"nothing was ready within {CALL_SECONDS:.0f} s"}, 504)
    except WebSearchError as error:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        wait = getattr(error, "retry_after", None) if status == 429 else None
        headers = {"Retry-After": str(math.ceil(wait))} if wait else None
        return JSONResponse({"error": redact(str(error))}, status, headers)


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def _security(hosts: Sequence[str]) -> TransportSecuritySettings:
    """Allow these hosts. One without a port is allowed on any, and on none, as behind a proxy."""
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

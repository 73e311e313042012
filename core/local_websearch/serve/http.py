"""Serves HTTP: stateless MCP on `/mcp`, a health endpoint, and the plugins' routes."""

import asyncio
import base64
import hmac
import ipaddress
import json
import math
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import aclosing, suppress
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
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from local_websearch.api.errors import NotReadyError, RateLimitError, WebSearchError
from local_websearch.api.serving import Route
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.config.settings import Settings
from local_websearch.logs import begin_call, step
from local_websearch.serve.arguments import ArgumentError
from local_websearch.serve.mcp import PING
from local_websearch.supervision import Chain, PluginError
from local_websearch.text import one_line

_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_STATUSES = (
    (ArgumentError, 400),
    (PluginError, 500),
    (NotReadyError, 503),
    (WebSearchError, 502),
)
_STRANGERS_BYTES = 256_000
"""Of a body that is read only to look for the token in it: room for a hundred long URLs."""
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
        access_log=False,  # A path may hold the token, or a query.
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
    security = _security([*_LOOPBACK_HOSTS, *bound, *settings.http_allowed_hosts])
    app = server.streamable_http_app(
        stateless_http=True,
        transport_security=security,
        custom_starlette_routes=mounted(routes, redact, has_token=bool(settings.http_token)),
    )
    return _Front(_OneCallAtATime(app), settings.http_token, security)


def mounted(
    routes: Chain[Route], redact: Callable[[str], str], *, has_token: bool = False
) -> list[routing.Route]:
    """Make Starlette's routes of the plugins', with the size limit of `/mcp`."""

    async def answer(route: Route, request: Request) -> Response:
        try:
            _refuse_pages(request.headers, has_token)
            return await _answer(routes, route, request)
        except HTTPException as error:
            body = route.error_body(redact(error.detail))
            return JSONResponse(body, error.status_code, error.headers)

    def limited(route: Route) -> ASGIApp:
        app = routing.request_response(partial(answer, route))
        return RequestBodyLimitMiddleware(app, DEFAULT_MAX_REQUEST_BODY_SIZE)

    return [routing.Route(each.path, limited(each), methods=each.methods) for each in routes.all]


def _refuse_pages(headers: Headers, has_token: bool) -> None:
    """Refuse what a page made a browser send. Its images and links have no `Origin` to check."""
    site = headers.get("sec-fetch-site")
    if site in ("cross-site", "same-site"):
        raise HTTPException(403, "a request from another site's page is refused")
    # Over plain HTTP, a browser says where a request comes from only to a loopback name.
    is_browser = (
        headers.get("user-agent", "").startswith("Mozilla/") and "accept-language" in headers
    )
    if site is None and not has_token and (is_browser or "referer" in headers):
        raise HTTPException(403, "a web page may have sent this, so it needs HTTP_AUTH_TOKEN")


async def _answer(routes: Chain[Route], route: Route, request: Request) -> Response:
    """Run a route within a call's time, and raise its failure as a status."""
    begin_call()
    try:
        if reason := routes.unavailable(route):
            raise NotReadyError(reason)
        async with asyncio.timeout(CALL_SECONDS):
            with step("route", name=route.name), routes.watch(route, passing=(HTTPException,)):
                response = await route.handle(request)
                if not isinstance(response, Response):
                    raise TypeError(f"handle must return a Response, not {type(response).__name__}")
                return response
    except TimeoutError:
        raise HTTPException(504, f"nothing was ready within {CALL_SECONDS:.0f} s") from None
    except RateLimitError as error:
        wait = {"Retry-After": str(math.ceil(error.retry_after))}
        raise HTTPException(429, str(error), wait) from error
    except WebSearchError as error:
        status = next(status for kind, status in _STATUSES if isinstance(error, kind))
        raise HTTPException(status, str(error)) from error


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
        await self._app(scope, _from_the_start(unread, receive), send)


class _Front:
    """Answers health checks, and lets nothing else by without the token and an allowed `Host`."""

    def __init__(self, app: ASGIApp, token: str | None, hosts: TransportSecuritySettings) -> None:
        self._app = app
        self._token = token
        self._hosts = TransportSecurityMiddleware(hosts)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request, prefix = Request(scope, receive), f"/{self._token}/"
        if in_path := bool(self._token) and _same(scope["path"][: len(prefix)], prefix):
            scope = {**scope, "root_path": prefix[:-1]}  # Routes are matched after it.
        known = not self._token or in_path or self._is_token(_keys_in_headers(request.headers))
        if not known and request.method == "POST":
            known, receive = await self._key_in_body(request)
        if scope["path"] in ("/health", "/healthz"):
            app: ASGIApp = JSONResponse({"status": "ok"})
        elif not known:
            error = {"error": "a valid bearer token is required"}
            app = JSONResponse(error, 401, {"WWW-Authenticate": "Bearer"})
        elif refusal := await self._hosts.validate_request(request):
            header = "Host" if refusal.status_code == 421 else "Origin"
            value = one_line(request.headers.get(header, ""), 200)
            error = {"error": f"the {header} {value} is not in HTTP_ALLOWED_HOSTS"}
            app = JSONResponse(error, refusal.status_code)
        else:
            app = self._app
        return await app(scope, receive, send)

    async def _key_in_body(self, request: Request) -> tuple[bool, Receive]:
        """Look for Tavily's `api_key`. Also returns the means to receive the body again."""
        body, key = b"", None
        async with aclosing(request.stream()) as pieces:
            with suppress(ClientDisconnect, ValueError, RecursionError, AttributeError):
                async for piece in pieces:
                    if len(body := body + piece) > _STRANGERS_BYTES:
                        return False, request.receive
                key = json.loads(body).get("api_key")
        unread: list[Message] = [{"type": "http.request", "body": body}]
        return self._is_token([key]), _from_the_start(unread, request.receive)

    def _is_token(self, keys: Iterable[object]) -> bool:
        return any(isinstance(key, str) and _same(key, self._token or "") for key in keys)


def _keys_in_headers(headers: Headers) -> Iterator[str]:
    """Yield the bearer token, the basic password and `X-API-Key`."""
    raw = headers.get("authorization", "").encode("latin-1")
    scheme, _, credentials = raw.partition(b" ")
    if scheme.lower() == b"bearer":
        yield credentials.strip().decode(errors="replace")
    elif scheme.lower() == b"basic":
        with suppress(ValueError):
            yield base64.b64decode(credentials).decode().partition(":")[2]
    yield headers.get("x-api-key", "").encode("latin-1").decode(errors="replace")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _from_the_start(unread: list[Message], receive: Receive) -> Receive:
    """Put back a message that was received already."""

    async def receive_again() -> Message:
        return unread.pop() if unread else await receive()

    return receive_again

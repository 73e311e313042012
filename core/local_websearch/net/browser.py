"""Has pages rendered by the renderer plugins, through the gateway and within the limits."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from local_websearch.api.context import Http
from local_websearch.api.errors import (
    FetchError,
    GuardError,
    NotReadyError,
    StalledError,
    WebSearchError,
)
from local_websearch.api.http import Readiness, Request, Response
from local_websearch.api.logins import Login
from local_websearch.api.rendering import (
    Action,
    ActionError,
    BrowserLostError,
    Launch,
    LoadFailure,
    Rendered,
    Renderer,
    RunningBrowser,
    Screenshot,
    WaitUntil,
)
from local_websearch.api.text import HTML_TYPES
from local_websearch.config import limits
from local_websearch.config.settings import NetworkSettings
from local_websearch.net import failures
from local_websearch.net.client import Routing, cookie_text, outgoing
from local_websearch.net.gateway import Gateway
from local_websearch.net.guard import Egress, blocked_redirect
from local_websearch.net.logins import Session, session_of
from local_websearch.net.transport import Reception
from local_websearch.net.urls import Url
from local_websearch.supervision import Chain, PluginError
from local_websearch.tasks import OnDemand

_PAGES_AT_ONCE = 4
"""Each page is a process of 100 MB or more."""
_SCREENSHOT_SECONDS = 8
"""Drawing takes under a second, unless the page's scripts keep its process busy."""
_START_SECONDS = 90
"""Chromium may take 30 s with its sandbox, and as long again without. No call waits so long."""
_CLOSING_SECONDS = 30
"""Chromium needs under a second, but on a busy machine it must not be left half closed."""
_ABOUT_THE_SOURCE = ("content-length", "content-encoding", "transfer-encoding")


@dataclass(frozen=True, kw_only=True)
class RenderedResponse(Response):
    """A page from the browser, with what its renderer says of it."""

    rendered: Rendered = field(repr=False)


class Browsers:
    """Starts each renderer's browser on first need, and shares it between calls."""

    def __init__(
        self,
        settings: NetworkSettings,
        egress: Egress,
        renderers: Callable[[], Chain[Renderer]],
        client: Callable[[Routing], Http],
        idle_seconds: float,
    ) -> None:
        """`renderers` is called late, since plugins are made after the network that they use."""
        self._settings = settings
        self._egress = egress
        self._renderers = renderers
        self._client = client
        self._idle_seconds = idle_seconds
        self._started: dict[tuple[str, bool], OnDemand[_Started]] = {}
        self._pages = asyncio.Semaphore(_PAGES_AT_ONCE)
        self._closed = False

    @property
    def running(self) -> bool:
        return any(each.running for each in self._started.values())

    async def render(
        self, request: Request, route: Routing, ready: Readiness | None, actions: Sequence[Action]
    ) -> RenderedResponse | None:
        """Return the rendered page, or None if the reply is not one that a browser renders."""
        return await self._render(_Order(request, route, ready, self._settings.wait_until, actions))

    async def screenshot(
        self, request: Request, top: int, ready: Readiness | None, actions: Sequence[Action] = ()
    ) -> tuple[Response, Screenshot] | None:
        """Return the page and its picture from `top` pixels down, or None if it has none."""
        # Always until the network is idle, since pictures come last.
        response = await self._render(
            _Order(request, Routing(), ready, "networkidle", actions, top)
        )
        if response is None:
            return None
        response.raise_for_status()
        picture = response.rendered.screenshot
        return (response, picture) if picture else None

    async def sign_in(
        self, url: Url, egress: Egress, finished: Awaitable[object]
    ) -> tuple[Login, list[str]]:
        """Return the session that the user begins in a window, and why any site was not reached."""
        renderer, *_ = self._candidates(logins=True)
        launch = await self._launch(for_screenshots=True)
        with closing(await Gateway.open(egress)) as gateway, self._renderers().watch(renderer):
            gateway.route = Routing()
            try:
                login = await renderer.sign_in(str(url), launch, gateway, finished)
            except FetchError as error:
                raise next(iter(gateway.refusals.values()), error) from None
            return login, [str(error) for error in gateway.refusals.values()]

    async def aclose(self) -> None:
        self._closed = True
        await asyncio.gather(*(each.aclose() for each in self._started.values()))

    async def _render(self, order: "_Order") -> RenderedResponse | None:
        """Ask the renderers in turn, until one is neither unready nor broken."""
        if order.route.destination(order.url) is None:
            self._egress.check(order.url)
        outgoing(order.request, same_site=True)  # Refuses a header that cannot be sent.
        if order.has_credentials and any(each.kind == "click" for each in order.actions):
            raise ActionError(
                "no click runs with a login, since it could act in the user's name; "
                "scroll and wait do"
            )
        deadline = asyncio.get_running_loop().time() + order.request.timeout
        errors: list[WebSearchError] = []
        for renderer in self._candidates(
            screenshots=order.screenshot_from is not None,
            actions=bool(order.actions),
            logins=order.session is not None,
        ):
            try:
                try:
                    return await self._visit(renderer, order, deadline)
                except BrowserLostError:  # It may have died just before this call.
                    return await self._visit(renderer, order, deadline)
            except (NotReadyError, PluginError) as error:
                errors.append(error)
        raise NotReadyError("; ".join(map(str, errors))) from errors[0]

    def _candidates(self, **wanted: bool) -> list[Renderer]:
        """List the renderers that can be asked, and that take all that is wanted."""
        if self._closed:
            raise failures.closed()
        if not self._settings.enable_browser:
            raise NotReadyError("the browser is switched off by ENABLE_BROWSER=false")
        chain = self._renderers()
        needs = [name for name, is_needed in wanted.items() if is_needed]
        able = [each for each in chain.all if all(getattr(each, f"takes_{n}") for n in needs)]
        reasons = [chain.unavailable(each) for each in able]
        if all(reasons):
            which = (
                f"renderer plugin that takes {' and '.join(needs)}" if needs else "renderer plugin"
            )
            missing = f"no {which} is enabled (see `local-websearch-mcp plugins`)"
            raise NotReadyError("; ".join(filter(None, reasons)) or missing)
        return [each for each, reason in zip(able, reasons, strict=True) if not reason]

    async def _visit(
        self, renderer: Renderer, order: "_Order", deadline: float
    ) -> RenderedResponse | None:
        needs_picture = order.screenshot_from is not None
        # What the host sends for the page must shake hands as the browser that it says it is.
        http = self._client(Routing(impersonate=self._settings.impersonate))
        visit = _Visit(order, self._egress, http, deadline)
        waiting_for = "start"
        try:
            async with (
                asyncio.timeout_at(deadline + (_SCREENSHOT_SECONDS if needs_picture else 0)),
                self._browser(renderer, for_screenshots=needs_picture).use() as started,
            ):
                waiting_for = "finish other pages"
                async with self._pages:
                    waiting_for = "open a page"
                    with closing(visit), self._renderers().watch(renderer):
                        rendered = await started.browser.render(visit)
                        return None if rendered is None else visit.accept(rendered)
        except TimeoutError:
            raise visit.timed_out(waiting_for) from None
        except GuardError as error:
            raise blocked_redirect(error) if visit.has_moved else error from None

    def _browser(self, renderer: Renderer, *, for_screenshots: bool) -> "OnDemand[_Started]":
        """Screenshots get a browser of their own: only a whole process can refuse pictures."""
        key = renderer.name, for_screenshots
        if key not in self._started:
            start = partial(self._start, renderer, for_screenshots=for_screenshots)
            self._started[key] = OnDemand(start, self._idle_seconds)
        return self._started[key]

    async def _launch(self, *, for_screenshots: bool) -> Launch:
        return Launch(
            for_screenshots=for_screenshots,
            memory_bytes=self._settings.renderer_bytes,
            certificates=await asyncio.to_thread(self._egress.trust.certificates),
            open_gateway=partial(Gateway.open, self._egress),
        )

    async def _start(self, renderer: Renderer, *, for_screenshots: bool) -> "_Started":
        launch = await self._launch(for_screenshots=for_screenshots)
        chain = self._renderers()
        with chain.watch(renderer):
            async with asyncio.timeout(_START_SECONDS):
                browser = await renderer.start(launch)
            if not isinstance(browser, RunningBrowser):
                raise TypeError("start must return a RunningBrowser")
        return _Started(browser, renderer, chain)


@dataclass(frozen=True)
class _Started:
    """A plugin's browser, whose faults are recorded and go no further."""

    browser: RunningBrowser
    renderer: Renderer
    chain: Chain[Renderer]

    @property
    def alive(self) -> bool:
        with suppress(WebSearchError), self.chain.watch(self.renderer):
            return self.browser.alive
        return False

    async def aclose(self) -> None:
        with suppress(WebSearchError), self.chain.watch(self.renderer):
            await asyncio.wait_for(self.browser.aclose(), _CLOSING_SECONDS)


@dataclass(frozen=True)
class RoutedBrowser:
    """The browser as the host and plugins use it: along one route, and with HTTP for files."""

    browsers: Browsers
    route: Routing
    http: Http

    async def render(
        self, request: Request, *, ready: Readiness | None = None, actions: Sequence[Action] = ()
    ) -> Response:
        clock = asyncio.get_running_loop().time
        started = clock()
        if rendered := await self.browsers.render(request, self.route, ready, actions):
            return replace(rendered, request=request)
        # A PDF, JSON or download has no DOM of its own, so its bytes are the answer.
        return await self.http.send(replace(request, timeout=request.timeout - (clock() - started)))


@dataclass(frozen=True)
class _Order:
    """What a caller wants rendered, whichever renderer does it."""

    request: Request
    route: Routing
    ready: Readiness | None
    wait_until: WaitUntil
    actions: Sequence[Action]
    screenshot_from: int | None = None

    @property
    def url(self) -> Url:
        return Url.parse(self.request.url).with_params(self.request.params)

    @property
    def has_credentials(self) -> bool:
        return bool(self.url.userinfo or self.session)

    @property
    def session(self) -> Session | None:
        return session_of(self.request, self.url)


class _Visit:
    """Follows one page's main document, and applies the route, the guard and the limits to it.

    `api.rendering.Visit` describes what a renderer uses of it.
    """

    size_limits = limits.HTML_BYTES, limits.DOCUMENT_BYTES

    def __init__(self, order: _Order, egress: Egress, http: Http, deadline: float) -> None:
        self.url = str(order.url)
        self.deadline = deadline
        self.wait_until = order.wait_until
        self.screenshot_from = order.screenshot_from
        self.actions = order.actions
        self.may_click = not order.has_credentials
        self.changes_resources = bool(order.route.bases or order.session)
        self.login = order.session.login if order.session else None
        self._http = http
        self._session = order.session
        """None once another origin's page has been shown, which must not act with the login."""
        self._order, self._request, self._route = order, order.request, order.route
        self._egress = egress
        self._gateway: Gateway | None = None
        self._asked = self._shown = order.url
        """The document that was last asked for, and the last that arrived whole."""
        self._requests = 0
        self._redirected = self._answered = self._delivered = False

    @property
    def cookies(self) -> Sequence[tuple[str, str, str]]:
        origin = self._destination(self._order.url).origin
        own = self._request.cookies.items()
        return [(cookie_text(name), cookie_text(value), origin) for name, value in own]

    @property
    def secrets(self) -> Sequence[str]:
        return self._order.session.mask.secrets if self._order.session else ()

    @property
    def has_moved(self) -> bool:
        return self._requests > 1 or self._redirected

    async def proxy(self, opened: object = None) -> str:
        if not isinstance(opened, Gateway | None):
            raise TypeError("a gateway must come from Launch.open_gateway")
        self._gateway = self._gateway or opened or await Gateway.open(self._egress)
        self._gateway.route = self._route
        return self._gateway.address

    async def is_ready(self, rendered: Rendered) -> bool:
        ready = self._order.ready
        return ready is None or await asyncio.to_thread(ready, self._response(rendered))

    def prepare(self, url: str, *, main: bool) -> Request:
        if main:
            self._requests += 1
            self._answered = self._delivered = False
            if self._requests > limits.REDIRECTS + 1:
                raise failures.too_many_redirects()
        meant = self._meant(url, self._asked if main else self._shown)
        destination = self._route.destination(meant)
        if destination is None:
            self._egress.check(meant)
        headers = {}
        if main:
            self._asked = meant
            headers = outgoing(self._request, same_site=self._order.url.shares_secrets_with(meant))
        if authorization := (destination or meant).authorization:
            headers.setdefault("Authorization", authorization)
        return Request(url=str(destination) if destination else url, headers=headers)

    async def send_signed(self, request: Request) -> Response | None:
        url, session = Url.parse(request.url), self._session
        if session is None or self._gateway is None or url.origin != session.login.origin:
            return None
        seconds = self.deadline - asyncio.get_running_loop().time()
        request = replace(request, follow_redirects=False, timeout=seconds)
        reply = await self._http.send(session.sign(request))
        self._gateway.reached.add((url.host, url.port))
        headers = {name: value for name, value in reply.headers.items() if name != "set-cookie"}
        return replace(reply, headers=headers)

    def receive(self, status: int, headers: Iterable[tuple[str, str]]) -> "_MainDocument":
        request = self._request
        reception = Reception(follow_redirects=request.follow_redirects, reads=request.reads)
        fields = ((name.encode(), value.encode(errors="replace")) for name, value in headers)
        reception.head(status, fields)
        if reception.location is None:
            self._answered = True
        else:
            self._redirected = True
            self._route.follow(self._asked, reception.location)  # Refuses another scheme.
        return _MainDocument(reception, partial(self._deliver, reception, self._asked))

    def failure(self, kind: LoadFailure, detail: str = "") -> WebSearchError:
        url = self._destination(self._asked)
        if self._gateway and (refusal := self._gateway.refusals.get((url.host, url.port))):
            return refusal
        if kind == "certificate":
            return self._egress.trust.refusal(url.host, detail)
        if kind == "handshake":
            return failures.handshake_failed(url, detail)
        if kind == "cut short":
            return failures.cut_short(url)
        return FetchError(f"the browser could not load {url.host} ({detail})")

    def accept(self, rendered: Rendered) -> RenderedResponse:
        """Return what a renderer made, if it came through the gateway and is within the limit."""
        if not isinstance(rendered, Rendered):
            raise TypeError("render must return a Rendered or None")
        gateway = self._gateway
        if gateway is None or not (gateway.reached or gateway.refusals):
            raise RuntimeError("its page did not come through visit.proxy()")
        response = self._response(rendered)
        # A browser that was refused shows an error page of its own, which is not the site's.
        for url in map(self._destination, (self._order.url, Url.parse(response.url))):
            peer = url.host, url.port
            if peer in gateway.refusals and peer not in gateway.reached:
                raise gateway.refusals[peer]
        if len(response.body) > limits.HTML_BYTES:
            raise failures.too_large("rendered page", limits.HTML_BYTES)
        return response

    def timed_out(self, waiting_for: str) -> FetchError:
        """Return the error that says how far the visit had come."""
        if self._gateway is None:
            return StalledError(f"timed out waiting for the browser to {waiting_for}")
        seconds, url = self._request.timeout, self._destination(self._asked)
        if self._delivered:
            return StalledError(
                f"timed out: the page from {self._shown.host} kept the browser's CPU busy "
                f"for all of {round(seconds, 1):g} s"
            )
        if not self._requests:
            return StalledError(f"timed out waiting for the browser to render {url.host}")
        connected = (url.host, url.port) in self._gateway.reached
        return failures.timed_out(url, seconds, connected=connected, answered=self._answered)

    def close(self) -> None:
        if self._gateway:
            self._gateway.close()

    def _deliver(self, reception: Reception, url: Url) -> bytes:
        body, declared = reception.body(), reception.headers.get("content-length", "")
        is_encoded = "content-encoding" in reception.headers
        if not is_encoded and declared.isdecimal() and len(body) < int(declared):
            raise failures.cut_short(self._destination(url))
        if body:
            self._shown, self._delivered = url, True
            self._session = self._session if url.origin == self._order.url.origin else None
        return body

    def _response(self, rendered: Rendered) -> RenderedResponse:
        reply = partial(RenderedResponse, status=rendered.status, rendered=rendered)
        headers = rendered.headers
        if not rendered.html:
            return reply(url=str(self._asked), headers=headers)
        url = self._shown
        with suppress(WebSearchError):  # Scripts can change the address without a request.
            url = self._meant(rendered.url, url) if rendered.url else url
        headers = {name: value for name, value in headers.items() if name not in _ABOUT_THE_SOURCE}
        headers["content-type"] = "text/html; charset=utf-8"
        body = rendered.html.encode(errors="replace")
        return reply(url=str(url), headers=headers, body=body)

    def _meant(self, address: str, document: Url) -> Url:
        """The URL that an address stands for, where a base URL serves the document's origin."""
        return self._route.follow(replace(document, fragment=""), address)

    def _destination(self, url: Url) -> Url:
        return self._route.destination(url) or url


class _MainDocument:
    """A reply for the top frame, as `api.rendering.Reception` describes it."""

    def __init__(self, reception: Reception, finish: Callable[[], bytes]) -> None:
        self.status, self.headers = reception.status, reception.headers
        self.feed, self.finish = reception.feed, finish
        self._is_redirect = reception.location is not None

    @property
    def kind(self) -> Literal["page", "redirect", "other"]:
        if self._is_redirect:
            return "redirect"
        status, headers = self.status, self.headers
        is_download = headers.get("content-disposition", "").lower().startswith("attachment")
        asks_for_login = status == 401 and "www-authenticate" in headers
        has_page = status not in (204, 205) and status // 100 != 3 and not asks_for_login
        is_html = Response(url="", headers=headers).media_type in HTML_TYPES
        return "page" if has_page and is_html and not is_download else "other"

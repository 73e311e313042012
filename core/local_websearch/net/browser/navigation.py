"""Follows a tab's main document through redirects, and applies the route and the limits to it."""

import asyncio
import base64
import re
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from playwright.async_api import CDPSession, Error, Page
from playwright.async_api import Request as PageRequest

from local_websearch.api.errors import FetchError, GuardError, StalledError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.api.text import HTML_TYPES
from local_websearch.config import limits
from local_websearch.net import failures
from local_websearch.net.browser.gateway import Gateway
from local_websearch.net.egress import Egress
from local_websearch.net.guard import blocked_redirect
from local_websearch.net.headers import cookie_text, outgoing
from local_websearch.net.hop import Reception
from local_websearch.net.route import Route
from local_websearch.net.urls import Url

_Event = dict[str, Any]
_Command = tuple[str, _Event]

_CONTINUE: _Command = "Fetch.continueRequest", {}
_ABORT: _Command = "Fetch.failRequest", {"errorReason": "Aborted"}
_READ_BYTES = 1_000_000  # Each read is a round trip, and most pages fit in one.
_NET_ERROR = re.compile(r"net::(ERR_\w+)")
_CUT_SHORT = re.compile(r"ERR_(EMPTY_RESPONSE|CONNECTION_|CONTENT_LENGTH|INCOMPLETE_CHUNKED)")
_ABOUT_THE_SOURCE = ("content-length", "content-encoding", "transfer-encoding")


class Navigation:
    def __init__(
        self,
        request: Request,
        route: Route,
        egress: Egress,
        page: Page,
        session: CDPSession,
        frame: str,
        gateway: Gateway,
    ) -> None:
        self.url = self._first = Url.parse(request.url).with_params(request.params)
        self.count = 0
        """How many requests the main frame has made."""
        self.delivered = asyncio.Event()
        """Set once the latest document has been downloaded."""
        self.parsing = asyncio.Event()
        """Set once the page's process has taken it in."""
        self.verdict: asyncio.Future[Response | None] = asyncio.get_running_loop().create_future()
        """Settled when there is no point in rendering any further."""
        self._request = request
        self._route = route
        self._egress = egress
        self._page = page
        self._session = session
        self._frame = frame
        self._gateway = gateway
        self._shown: Response | None = None
        self._redirected = self._answered = False
        self._document_id = ""
        self._total_bytes = 0

    async def begin(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        self._session.on("Network.dataReceived", self._count_bytes)
        self._session.on("Network.loadingFinished", self._finished)
        self._page.on("requestfailed", self._failed)
        self._page.on("crash", lambda _: self.fail(failures.TabCrashedError()))
        patterns = [{"resourceType": "Document", "requestStage": "Response"}]
        # Otherwise the gateway sees to subresources, without a round trip to this process.
        types = ({},) if self._route.bases else ({"resourceType": t} for t in ("Document", "Media"))
        await self._session.send("Fetch.enable", {"patterns": [*patterns, *types]})
        outgoing(self._request, same_site=True)  # Refuses a header that cannot be sent.
        if cookies := self._request.cookies.items():
            site = self._sent_to.origin
            await self._page.context.add_cookies(
                [{"name": cookie_text(k), "value": cookie_text(v), "url": site} for k, v in cookies]
            )
        await self._page.goto(str(self.url), wait_until="commit")

    def response(self, body: bytes) -> Response:
        assert self._shown is not None
        url = self._shown.url
        with suppress(WebSearchError):  # Scripts can change the address without a request.
            url = str(self._logical(self._page.url))
        headers = {k: v for k, v in self._shown.headers.items() if k not in _ABOUT_THE_SOURCE}
        headers["content-type"] = "text/html; charset=utf-8"
        return Response(url=url, status=self._shown.status, headers=headers, body=body)

    def fail(self, error: WebSearchError) -> None:
        if isinstance(error, GuardError) and (self.count > 1 or self._redirected):
            error = blocked_redirect(error)
        if not self.verdict.done():
            self.verdict.set_exception(error)

    def explain(self, message: str) -> WebSearchError:
        """The cause behind one of Chromium's errors."""
        url = self._sent_to
        code = found[1] if (found := _NET_ERROR.search(message)) else ""
        if not code:
            return failures.BrowserLostError()
        if refusal := self._gateway.refusals.get((url.host, url.port)):
            return refusal
        if code.startswith("ERR_CERT"):
            return self._egress.trust.refusal(url.host, code)
        if code.startswith("ERR_SSL"):
            return failures.handshake_failed(url, code)
        if _CUT_SHORT.match(code):
            return failures.cut_short(url)
        return FetchError(f"the browser could not load {url.host} ({code})")

    def timed_out(self) -> FetchError:
        url = self._sent_to
        connected = (url.host, url.port) in self._gateway.reached
        if self.delivered.is_set():
            return StalledError(
                f"timed out: the page from {self.url.host} kept the browser's CPU busy "
                f"for all of {round(self._request.timeout, 1):g} s"
            )
        return failures.timed_out(
            url, self._request.timeout, connected=connected, answered=self._answered
        )

    @property
    def _sent_to(self) -> Url:
        return self._route.destination(self.url) or self.url

    def _logical(self, address: str) -> Url:
        return self._route.follow(replace(self.url, fragment=""), address)

    async def _paused(self, event: _Event) -> None:
        main = event["frameId"] == self._frame and event["resourceType"] == "Document"
        answer = _ABORT
        try:
            if main and "responseStatusCode" in event:
                follow, reads = self._request.follow_redirects, self._request.reads
                with closing(Reception(follow_redirects=follow, reads=reads)) as reply:
                    answer = await self._receive(event, reply)
            elif "responseStatusCode" in event or "responseErrorReason" in event:
                answer = _CONTINUE
            elif event["resourceType"] != "Media":
                answer = "Fetch.continueRequest", self._prepare_request(event, main=main)
        except WebSearchError as error:
            if main:
                self.fail(error)
        command, arguments = answer
        with suppress(Exception):  # The tab may be closing.
            await self._session.send(command, {"requestId": event["requestId"], **arguments})

    def _prepare_request(self, event: _Event, *, main: bool) -> _Event:
        asked = event["request"]
        if main:
            self.count += 1
            self._answered, self._document_id = False, event["networkId"]
            self.delivered.clear()
            self.parsing.clear()
            if self.count > limits.REDIRECTS + 1:
                raise failures.too_many_redirects()
        url = self._logical(asked["url"] + asked.get("urlFragment", ""))
        destination = self._route.destination(url)
        if destination is None:
            self._egress.check(url)
        added = {}
        if main:
            self.url = url
            added = outgoing(self._request, same_site=self._first.shares_secrets_with(url))
        if authorization := (destination or url).authorization:
            added.setdefault("Authorization", authorization)
        changes: _Event = {"url": str(destination)} if destination else {}
        if added:
            headers = {name.title(): value for name, value in asked["headers"].items()} | added
            changes["headers"] = [{"name": key, "value": value} for key, value in headers.items()]
        return changes

    async def _receive(self, event: _Event, reply: Reception) -> _Command:
        fields = event.get("responseHeaders", ())
        reply.head(
            event["responseStatusCode"],
            ((f["name"].encode(), f["value"].encode(errors="replace")) for f in fields),
        )
        if reply.location is not None:
            self._redirected = True
            self._route.follow(self.url, reply.location)  # Refuses another scheme in our words.
            return _CONTINUE
        self._answered = True
        head = Response(url=str(self.url), status=reply.status, headers=reply.headers)
        if _is_rendered(head) and (body := await self._download(event, reply)):
            self._shown = head
            self.delivered.set()
            return "Fetch.fulfillRequest", {
                "responseCode": reply.status,
                "responsePhrase": event.get("responseStatusText") or "Status",
                "responseHeaders": [
                    f for f in fields if f["name"].lower() not in _ABOUT_THE_SOURCE
                ],
                "body": base64.b64encode(body).decode(),
            }
        if event["networkId"] != self._document_id:
            return _ABORT
        if self._shown:  # A page that starts a download stays on the screen.
            self.url = Url.parse(self._shown.url)
            self.delivered.set()
            self.parsing.set()
        elif not self.verdict.done():
            self.verdict.set_result(None if reply.status < 300 else head)
        return _ABORT

    async def _download(self, event: _Event, reply: Reception) -> bytes:
        """The document is held to the size limit here, before the page's process sees any of it."""
        send = self._session.send
        try:
            taken = await send("Fetch.takeResponseBodyAsStream", {"requestId": event["requestId"]})
            while True:
                piece = await send("IO.read", {"handle": taken["stream"], "size": _READ_BYTES})
                data = piece["data"]
                reply.feed(base64.b64decode(data) if piece.get("base64Encoded") else data.encode())
                if piece["eof"]:
                    break
        except WebSearchError:
            raise
        except Exception as error:  # A driver that died raises a bare Exception.
            if event["networkId"] != self._document_id:  # The page has moved on.
                return b""
            raise failures.cut_short(self._sent_to) from error
        body, declared = reply.body(), reply.headers.get("content-length", "")
        encoded = "content-encoding" in reply.headers
        if not encoded and declared.isdecimal() and len(body) < int(declared):
            raise failures.cut_short(self._sent_to)
        return body

    def _count_bytes(self, event: _Event) -> None:
        self._total_bytes += event["dataLength"]
        if self._total_bytes > limits.DOCUMENT_BYTES:
            self.fail(failures.too_large("page with its resources", limits.DOCUMENT_BYTES))

    def _finished(self, event: _Event) -> None:
        if event["requestId"] == self._document_id:
            self.parsing.set()

    def _failed(self, request: PageRequest) -> None:
        with suppress(Error):  # A service worker's request has no frame.
            if not request.is_navigation_request() or request.frame != self._page.main_frame:
                return
            failure = request.failure or ""
            if "ERR_ABORTED" not in failure and request.url.startswith("http"):
                self.fail(self.explain(failure))


def _is_rendered(head: Response) -> bool:
    download = head.headers.get("content-disposition", "").lower().startswith("attachment")
    asks_for_login = head.status == 401 and "www-authenticate" in head.headers
    has_page = head.status not in (204, 205) and head.status // 100 != 3 and not asks_for_login
    return has_page and head.media_type in HTML_TYPES and not download

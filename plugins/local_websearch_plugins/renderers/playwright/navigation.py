"""Holds a tab's requests and replies until the host has judged them."""

import asyncio
import base64
import re
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import CDPSession, Error, Page
from playwright.async_api import Request as PageRequest

from local_websearch import (
    BrowserLostError,
    FetchError,
    LimitError,
    Reception,
    Rendered,
    Request,
    Response,
    Visit,
    WebSearchError,
)

_Event = dict[str, Any]
_Command = tuple[str, _Event]
_Fields = list[tuple[str, str]]

_CONTINUE: _Command = "Fetch.continueRequest", {}
_ABORT: _Command = "Fetch.failRequest", {"errorReason": "Aborted"}
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_READ_BYTES = 1_000_000  # Each read is a round trip, and most pages fit in one.
_NET_ERROR = re.compile(r"net::(ERR_\w+)")
_CUT_SHORT = re.compile(r"ERR_(EMPTY_RESPONSE|CONNECTION_|CONTENT_LENGTH|INCOMPLETE_CHUNKED)")
_ABOUT_THE_SOURCE = ("content-length", "content-encoding", "transfer-encoding")


class TabCrashedError(FetchError):
    def __init__(self) -> None:
        super().__init__("the page crashed the browser tab")


def too_large(what: str, limit: int) -> LimitError:
    return LimitError(f"the {what} is larger than the limit of {limit // 1_000_000} MB")


def _fulfilment(status: int, fields: _Fields, body: bytes) -> _Command:
    kept = (field for field in fields if field[0].lower() not in _ABOUT_THE_SOURCE)
    return "Fetch.fulfillRequest", {
        "responseCode": status,
        "responsePhrase": "Status",  # Chromium refuses a status that it has no phrase for.
        "responseHeaders": [{"name": name, "value": value} for name, value in kept],
        "body": base64.b64encode(body).decode(),
    }


class Navigation:
    """Opens a visit's address, and follows the main document wherever it leads."""

    def __init__(self, visit: Visit, page: Page, session: CDPSession, frame: str) -> None:
        self.count = 0
        """How many requests the main frame has made."""
        self.shown_count = 0
        """How many of them gave a page."""
        self.met_file = False
        """Since the last click, the page has led to something that is no page."""
        self.stopped_sending = False
        """Since the last click, the page has tried to send its site something."""
        self.delivered = asyncio.Event()
        """Set once the latest document has been downloaded."""
        self.parsing = asyncio.Event()
        """Set once the page's process has taken it in."""
        self.verdict: asyncio.Future[Rendered | None] = asyncio.get_running_loop().create_future()
        """Settled when there is no point in rendering any further."""
        self._visit = visit
        self._page = page
        self._session = session
        self.frame = frame
        self._shown: Reception | None = None
        self._document_id = ""
        self._total_bytes = 0
        self._methods: tuple[str, ...] | None = None
        """Those that the page may still use, once it has been clicked."""

    async def begin(self) -> None:
        self._session.on("Fetch.requestPaused", self._paused)
        self._session.on("Network.dataReceived", self._count_bytes)
        self._session.on("Network.loadingFinished", self._finished)
        self._page.on("requestfailed", self._failed)
        self._page.on("crash", lambda _: self.fail(TabCrashedError()))
        await self._hold_requests(every=self._visit.changes_resources)
        if self._visit.login:  # A worker's requests would not be held, and so go without it.
            await self._session.send("Network.setBypassServiceWorker", {"bypass": True})
        if cookies := self._visit.cookies:
            await self._page.context.add_cookies(
                [{"name": name, "value": value, "url": origin} for name, value, origin in cookies]
            )
        await self._page.goto(self._visit.url, wait_until="commit")

    async def only_read(self, *, allows_post: bool) -> None:
        """Stop the requests by which a click could change something. Some lists load by POST."""
        if self._methods is None:
            await self._hold_requests(every=True)
        self._methods = (*_READING_METHODS, *(["POST"] if allows_post else []))
        self.met_file = self.stopped_sending = False

    def rendered(self, html: str) -> Rendered:
        """Put the page's HTML together with its address, status and headers."""
        shown = self._shown
        assert shown is not None
        return Rendered(html=html, url=self._page.url, status=shown.status, headers=shown.headers)

    def fail(self, error: WebSearchError) -> None:
        if not self.verdict.done():
            self.verdict.set_exception(error)

    def explain(self, message: str) -> WebSearchError:
        """Return the cause behind one of Chromium's errors."""
        code = found[1] if (found := _NET_ERROR.search(message)) else ""
        if not code:
            return BrowserLostError()
        if code.startswith("ERR_CERT"):
            return self._visit.failure("certificate", code)
        if code.startswith("ERR_SSL"):
            return self._visit.failure("handshake", code)
        return self._visit.failure("cut short" if _CUT_SHORT.match(code) else "other", code)

    async def _hold_requests(self, *, every: bool) -> None:
        patterns = [{"resourceType": "Document", "requestStage": "Response"}]
        if every:
            patterns.append({})
        else:  # The gateway sees to subresources, without a round trip to this process.
            patterns += [{"resourceType": "Document"}, {"resourceType": "Media"}]
        await self._session.send("Fetch.enable", {"patterns": patterns})

    def _would_send(self, event: _Event) -> bool:
        """Say whether a clicked page's request is a form's, or may change something."""
        is_document = event["resourceType"] == "Document"
        allowed = self._methods and (_READING_METHODS if is_document else self._methods)
        return bool(allowed and event["request"]["method"] not in allowed)

    async def _paused(self, event: _Event) -> None:
        main = event["frameId"] == self.frame and event["resourceType"] == "Document"
        answer = _ABORT
        try:
            if main and "responseStatusCode" in event:
                answer = await self._receive(event)
            elif "responseStatusCode" in event or "responseErrorReason" in event:
                answer = _CONTINUE
            elif self._would_send(event):
                # What goes to other sites is mostly a tracker's, and not worth a note.
                site = urlsplit(event["request"]["url"]).netloc
                self.stopped_sending |= site == urlsplit(self._page.url).netloc
            elif event["resourceType"] != "Media":
                answer = "Fetch.continueRequest", self._changes(event, main=main)
                if event["frameId"] == self.frame and (reply := await self._signed(event)):
                    answer = await self._receive_signed(event, reply, main=main)
        except WebSearchError as error:
            if main:
                self.fail(error)
        command, arguments = answer
        with suppress(Exception):  # The tab may be closing.
            await self._session.send(command, {"requestId": event["requestId"], **arguments})

    def _changes(self, event: _Event, *, main: bool) -> _Event:
        """Return what the host changes in a request, as Chromium takes it."""
        if main:
            self.count += 1
            self._document_id = event["networkId"]
            self.delivered.clear()
            self.parsing.clear()
        asked = event["request"]
        url = asked["url"] + asked.get("urlFragment", "")
        request = self._visit.prepare(url, main=main)
        changes: _Event = {} if request.url == url else {"url": request.url}
        if request.headers:
            own = {name.title(): value for name, value in asked["headers"].items()}
            headers = {**own, **request.headers}
            changes["headers"] = [{"name": key, "value": value} for key, value in headers.items()]
        return changes

    async def _signed(self, event: _Event) -> Response | None:
        """Have the host send a request that is to carry the user's login."""
        asked = event["request"]
        if not self._visit.login or asked["method"] not in ("GET", "POST"):
            return None
        pieces = (
            base64.b64decode(each.get("bytes", "")) for each in asked.get("postDataEntries", ())
        )
        body = b"".join(pieces) if asked["method"] == "POST" else None
        request = Request(
            url=asked["url"], method=asked["method"], headers=asked["headers"], body=body
        )
        return await self._visit.send_signed(request)

    async def _receive_signed(self, event: _Event, signed: Response, *, main: bool) -> _Command:
        fields = list(signed.headers.items())
        reply = self._visit.receive(signed.status, fields) if main else None
        if reply is None or reply.kind == "redirect":
            return _fulfilment(signed.status, fields, signed.body)
        if reply.kind == "page":
            reply.feed(signed.body)
        return self._show(event, reply, fields, reply.finish() if reply.kind == "page" else b"")

    async def _receive(self, event: _Event) -> _Command:
        fields = [(each["name"], each["value"]) for each in event.get("responseHeaders", ())]
        reply = self._visit.receive(event["responseStatusCode"], fields)
        if reply.kind == "redirect":
            return _CONTINUE
        body = await self._download(event, reply) if reply.kind == "page" else b""
        return self._show(event, reply, fields, body)

    def _show(self, event: _Event, reply: Reception, fields: _Fields, body: bytes) -> _Command:
        """Hand the main document to the page's process, or settle what follows without one."""
        status = reply.status
        if body:
            self._shown = reply
            self.shown_count += 1
            self.delivered.set()
            return _fulfilment(status, fields, body)
        if event["networkId"] != self._document_id:
            return _ABORT
        if self._shown:  # A page that starts a download stays on the screen.
            self.met_file = True
            self.delivered.set()
            self.parsing.set()
        elif not self.verdict.done():
            pageless = Rendered(html="", status=status, headers=reply.headers)
            self.verdict.set_result(None if status < 300 else pageless)
        return _ABORT

    async def _download(self, event: _Event, reply: Reception) -> bytes:
        """Read the document here, so that it meets the size limit before the page's process."""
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
            raise self._visit.failure("cut short") from error
        return reply.finish()

    def _count_bytes(self, event: _Event) -> None:
        _, limit = self._visit.size_limits
        self._total_bytes += event["dataLength"]
        if self._total_bytes > limit:
            self.fail(too_large("page with its resources", limit))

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

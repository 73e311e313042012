"""Gets a page from the web by the cheapest way: a fast path, plain HTTP, or the browser.

A page that refuses us is asked for again, as another kind of client.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial

from local_websearch.api.context import Browser, Http
from local_websearch.api.documents import Source
from local_websearch.api.errors import (
    FetchError,
    GuardError,
    NotReadyError,
    SignInError,
    StatusError,
    UnreadableError,
    WebSearchError,
)
from local_websearch.api.http import ArchivedCopy, Readiness, Request, Response
from local_websearch.api.rendering import Rendered
from local_websearch.api.text import HTML_TYPES
from local_websearch.config.limits import LEAST_FRESH_SECONDS, REDIRECTS
from local_websearch.fetch import freshness
from local_websearch.fetch.fast_paths import Failure, FastPaths
from local_websearch.fetch.in_worker import Parsed, Redirect, ScriptShellError, WallError
from local_websearch.fetch.model import PageRequest, source_of
from local_websearch.fetch.parser import Parser, first_portion, new_page
from local_websearch.logs import step
from local_websearch.net import failures
from local_websearch.net.browser import RenderedResponse
from local_websearch.net.client import PRODUCT
from local_websearch.net.logins import Credentials, SavedLogins, Session, WithCredentials
from local_websearch.net.robots import Robots
from local_websearch.net.urls import Address, Url
from local_websearch.store.pages import Page
from local_websearch.store.privacy import needs_of
from local_websearch.supervision import Languages
from local_websearch.text import one_line
from local_websearch.timing import Deadline

# Each leaves time in a call for the parse, or for a stored copy to stand in.
_HTTP_SECONDS = 25
_BROWSER_SECONDS = 30
_ACCEPT_HTML = "text/html,application/xhtml+xml,*/*;q=0.8"
_ACCEPT_MARKDOWN = "text/markdown,text/html;q=0.9,application/xhtml+xml;q=0.9,*/*;q=0.8"

RESPECTED_STATUSES = (401, 429)
"""Sign in, and slow down: neither is about the kind of client that we are."""

_REFUSING_STATUSES = (403, 406)  # Some firewalls give 406 to a client that they do not know.
_REMEMBERED_SECONDS = 3600  # Then the cheapest way is tried again, since walls come and go.
_SITES_KEPT = 512  # More than a conversation reads in that time.
_CONTROL_CHARACTERS = 60  # Room for a label, but hardly for an instruction.
_LEAST_SECONDS = 1  # With less, a further try could only time out.


class Way(StrEnum):
    """From the cheapest. Each is coherent: its name, headers and TLS handshake agree."""

    OWN_NAME = "our own name"
    HANDSHAKE = "a browser's handshake"
    BROWSER = "the browser"


class WalledStatusError(StatusError):
    """An error status whose page is a bot challenge."""

    def __init__(self, status: int, *, retry_after: float | None = None) -> None:
        super().__init__(status, retry_after=retry_after)
        self.args = (f"{self}: a bot challenge (CAPTCHA), not the page",)


class BrowserRefusedError(FetchError):
    """The page needs its scripts run, and refuses the browser. No other way can help."""


@dataclass(frozen=True)
class WithBrowserHeaders:
    """A client with a browser's handshake must send that browser's `Accept` too."""

    http: Http

    async def send(self, request: Request) -> Response:
        headers = {name: value for name, value in request.headers.items() if name != "Accept"}
        return await self.http.send(replace(request, headers=headers))


class Refusals:
    """Tries the ways in turn, and remembers for each site the one that worked."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._worked: dict[str, tuple[Way, float]] = {}

    async def read(
        self, site: str, ways: Mapping[Way, Callable[[], Awaitable[Page]]], deadline: Deadline
    ) -> Page:
        remembered = self._remembered(site)
        refusal: WebSearchError | None = None
        tried: list[str] = []
        for way in sorted(ways, key=lambda way: way is not remembered):
            if refusal and deadline.remaining < _LEAST_SECONDS:
                tried.append(f"no time was left for {way}")
                break
            try:
                page = await ways[way]()
            except WebSearchError as error:
                if is_refusal(error):
                    refusal = refusal or error
                    tried.append(way)
                elif _is_mishap(error) and (refusal or way is not Way.OWN_NAME):
                    tried.append(f"{way} failed: {error}")
                else:
                    raise
            else:
                if way is not remembered:
                    self._remember(site, way)
                return page
        self._worked.pop(site, None)
        assert refusal is not None  # Our own name is always tried, and needs nothing installed.
        raise refusal.extended(f" (tried {'; '.join(tried)})")

    def _remembered(self, site: str) -> Way:
        way, until = self._worked.get(site, (Way.OWN_NAME, 0.0))
        return way if self._clock() < until else Way.OWN_NAME

    def _remember(self, site: str, way: Way) -> None:
        self._worked.pop(site, None)
        self._worked[site] = way, self._clock() + _REMEMBERED_SECONDS
        if len(self._worked) > _SITES_KEPT:
            del self._worked[next(iter(self._worked))]


@dataclass(frozen=True, kw_only=True)
class Web:
    http: Http
    impersonating: Http | None
    """With a browser's handshake, for a page that refuses `http`."""
    crawler: Http
    crawler_name: str
    browser: Browser
    fast_paths: FastPaths
    parser: Parser
    languages: Languages
    robots: Robots | None
    force_browser: bool
    refusals: Refusals | None = field(default_factory=Refusals)
    """None takes a refusal as final."""
    browser_headers: Mapping[str, str] = field(default_factory=dict)
    logins: SavedLogins
    credentials: Credentials | None = None

    def as_crawler(self) -> "Web":
        """Return a `Web` that says who it is, in the browser too, and takes a refusal as final."""
        name = {"User-Agent": self.crawler_name}
        return replace(self, http=self.crawler, refusals=None, browser_headers=name)

    def signed_in(self, address: Address, *, with_login: bool = True) -> "Web":
        """Return a `Web` that sends an address's password, or else its origin's login, there."""
        session = self.logins.find(address.url) if with_login and not address.userinfo else None
        if not (address.userinfo or session):
            return self
        credentials = Credentials(address, session)
        return replace(
            self,
            credentials=credentials,
            http=WithCredentials(self.http, credentials),
            crawler=WithCredentials(self.crawler, credentials),
            impersonating=self.impersonating and WithCredentials(self.impersonating, credentials),
        )

    def sign(self, request: Request) -> Request:
        return self.credentials.sign(request) if self.credentials else request

    def private(self, page: Page) -> Page:
        """Take our credentials out of a page that was read with them, and mark it as theirs."""
        if self.credentials is None:
            return page
        mask, session = self.credentials.mask, self.credentials.session
        shown = ("final_url", "document", "links", "controls", "etag", "last_modified")
        page = replace(page, **{name: mask(getattr(page, name)) for name in shown})
        if session and session.login.has_expired:
            expired = f"The login has expired, so this was read without it. {_renew(session)}."
            page = page if expired in page.document.notes else page.with_note(expired)
        return replace(page, needs=needs_of(session)) if session else page

    async def get(self, request: PageRequest) -> Page:
        url, mode = request.address.url, request.mode
        self.parser.warm()
        await self.check_robots(url)
        needs_browser = mode == "render" or request.actions
        if needs_browser or (self.force_browser and mode != "raw"):
            try:
                return await self._render(request, url)
            except NotReadyError as error:
                if needs_browser:
                    raise
                return (await self.download(request)).with_note(f"Read without a browser: {error}.")
        if mode != "auto":  # Markdown's own links and ids differ, so these modes get HTML.
            return await self.download(request)
        failed: list[Failure] = []
        try:
            # A fast path would tell another service of the page, and could not open it.
            new = None if self.credentials else await self._fast_path(request, failed)
            new = new or await self.download(request, _ACCEPT_MARKDOWN)
        except WebSearchError as error:
            causes = "".join(f". {each}" for each in failed if each.cause != str(error))
            raise error.extended(causes) from error
        for failure in failed:
            instead = ", so this is the page itself" if new.extractor else ""
            new = new.with_note(f"{failure}{instead}.").provisional()
        return new

    async def download(
        self, request: PageRequest, accept: str = _ACCEPT_HTML, received: Response | None = None
    ) -> Page:
        """Get the page itself, without fast paths. `received` is its reply to our own name."""
        url, headers = request.address.url, {"Accept": accept, **_conditions(request.known)}

        async def read(web: Web, response: Response | None = None) -> Page:
            return await web._read(request, response or await web.send(request, url, headers))

        if self.refusals is None:
            return await read(self)
        ways = {Way.OWN_NAME: partial(read, self, received)}
        if self.impersonating:
            disguised = replace(self, http=WithBrowserHeaders(self.impersonating))
            ways[Way.HANDSHAKE] = partial(read, disguised)
        if request.mode != "raw":  # What a browser gives is not the source.
            ways[Way.BROWSER] = partial(self._render, request, url)
        return await self.refusals.read(Url.parse(url).origin, ways, request.deadline)

    async def recover_or_raise(self, request: PageRequest, error: WebSearchError) -> Page:
        """Ask the fetchers, such as the Internet Archive's, for a page that is gone, or raise."""
        is_gone = isinstance(error, failures.UnknownNameError) or (
            isinstance(error, StatusError) and error.status in (404, 410)
        )
        is_private = self.signed_in(request.address).credentials is not None
        may_ask = is_gone and not (is_private or request.actions)
        for fetcher in self.fast_paths.fetchers if may_ask else ():
            copy = await self.fast_paths.recover(fetcher, request)
            if isinstance(copy, ArchivedCopy):
                try:
                    new = await self._parse(request, copy.response, fetcher.name)
                except WebSearchError as unreadable:
                    copy = Failure(fetcher.name, str(unreadable))
                else:
                    note = f"This is the copy that {copy.archive} made on {copy.captured}"
                    return new.with_note(f"{note}, as the page is gone: {error}.").provisional()
            if copy:
                error = error.extended(f". {copy}")
        raise error

    async def check_robots(self, url: str) -> None:
        if self.robots and not await self.robots.allows(url):
            raise FetchError("the site's robots.txt disallows it, and RESPECT_ROBOTS_TXT is on")

    async def send(self, request: PageRequest, url: str, headers: dict[str, str]) -> Response:
        seconds = request.deadline.allow(_HTTP_SECONDS)
        with step("http", url=url) as facts:
            response = await self.http.send(
                Request(url=url, headers=headers, timeout=seconds, reads=self.parser.reads)
            )
            facts["status"] = response.status
        return response

    def readiness(self, deadline: Deadline) -> Readiness:
        """Make the test by which the browser, from a thread, learns that a page has its content."""
        loop = asyncio.get_running_loop()

        def has_content(response: Response) -> bool:
            if response.status in RESPECTED_STATUSES:
                return True
            inspecting = self.parser.inspect(source_of(response), deadline)
            page = asyncio.run_coroutine_threadsafe(inspecting, loop).result()
            # Many walls are a script that lets a real browser through after a moment.
            return not (page and (page.challenge or (page.blank and response.status < 300)))

        return has_content

    async def _fast_path(self, request: PageRequest, failed: list[Failure]) -> Page | None:
        url = request.address.url
        async for name, found in self.fast_paths.ask(request, local=False, failures=failed):
            if isinstance(found, Parsed):
                new = self._page(request, found, Response(url=url), name)
                return new if found.document.complete else new.provisional()
            # The page itself, if the fetcher had to download it, stands for plain HTTP.
            if found.request and found.request.url == url:
                return await self.download(request, received=found)
            try:
                return await self._parse(request, found, name)
            except (StatusError, UnreadableError) as error:
                if found.url == url:  # It is the very file, from a better source.
                    raise
                failed.append(Failure(name, str(error)))
        return None

    async def _read(self, request: PageRequest, response: Response) -> Page:
        """Read a reply of plain HTTP, going on to where it redirects, or to the browser."""
        for _ in range(REDIRECTS + 1):
            if response.status == 304 and request.known:
                return self._confirmed(request, request.known, response)
            with self.advising(request, response):
                await self._check_status(request, response)
            source = first_portion(source_of(response), request.first_page, request.deadline)
            try:
                parsed = await self.parser.parse(
                    source,
                    request.deadline,
                    mode=request.mode,
                    rendered=False,
                    headers=response.headers,
                    redirected=_is_redirected(request, response),
                )
            except ScriptShellError as shell:
                return await self._render_shell(request, response.url, shell)
            except SignInError as error:
                raise error.extended(self._advice(request, response)) from None
            if not isinstance(parsed, Redirect):
                new = self._page(request, parsed, response, "http", source)
                etag, modified = response.headers.get("etag"), response.headers.get("last-modified")
                new = replace(new, etag=etag, last_modified=modified)
                return new.provisional() if parsed.unfinished else new
            response = await self.send(request, parsed.url, {"Accept": _ACCEPT_HTML})
        raise failures.too_many_redirects()

    async def _render_shell(self, request: PageRequest, url: str, shell: Exception) -> Page:
        try:
            return await self._render(request, url)
        except NotReadyError as error:
            raise UnreadableError(f"{shell}, and {error}") from error
        except WebSearchError as error:
            if is_refusal(error):
                raise BrowserRefusedError(f"{error} (in the browser, as {shell})") from error
            raise

    async def _render(self, request: PageRequest, url: str) -> Page:
        seconds = request.deadline.allow(_BROWSER_SECONDS)
        asked = Request(
            url=url, headers=self.browser_headers, timeout=seconds, reads=self.parser.reads
        )
        with step("browser", url=url):
            response = await self.browser.render(
                self.sign(asked),
                ready=self.readiness(request.deadline),
                actions=request.actions,
            )
        # The browser hands anything but a page, such as a PDF, back to plain HTTP.
        via = "browser" if response.media_type in HTML_TYPES else "http"
        rendered = response.rendered if isinstance(response, RenderedResponse) else None
        try:
            with self.advising(request, response):
                page = await self._parse(request, response, via)
        except ScriptShellError as shell:
            raise UnreadableError(f"{shell}, but it is not served as HTML") from shell
        except UnreadableError as error:
            notes = rendered.notes if rendered else ()
            raise error.extended("".join(f". {note.removesuffix('.')}" for note in notes)) from None
        if rendered:
            return _as_rendered(page, rendered)
        unused = "It is no web page, so the actions were not done."
        return page.with_note(unused) if request.actions else page

    async def _parse(self, request: PageRequest, response: Response, via: str) -> Page:
        """Read a reply that leads no further."""
        await self._check_status(request, response)
        source = first_portion(source_of(response), request.first_page, request.deadline)
        parsed = await self.parser.parse(
            source,
            request.deadline,
            mode=request.mode,
            rendered=via == "browser",
            # A fast path's reply comes from another address by design.
            redirected=via in ("http", "browser") and _is_redirected(request, response),
        )
        assert isinstance(parsed, Parsed)
        return self._page(request, parsed, response, via, source)

    async def _check_status(self, request: PageRequest, response: Response) -> None:
        try:
            response.raise_for_status()
        except StatusError as error:
            page = response.body and await self.parser.inspect(
                source_of(response), request.deadline
            )
            if page and page.challenge:
                raise WalledStatusError(error.status, retry_after=error.retry_after) from None
            raise

    @contextmanager
    def advising(self, request: PageRequest, response: Response) -> Iterator[None]:
        """Add what the user can do to the error for a reply that asks them to sign in."""
        try:
            yield
        except (SignInError, StatusError) as error:
            # A site that knows no visitor's name often says 403 to one whose session has ended.
            statuses = (401, 403) if self.credentials and type(error) is StatusError else (401,)
            if isinstance(error, StatusError) and error.status not in statuses:
                raise
            raise error.extended(self._advice(request, response)) from None

    def _advice(self, request: PageRequest, response: Response) -> str:
        asked, answered = Url.parse(request.address.url), Url.parse(response.url)
        session = self.credentials.session if self.credentials else None
        # Another site's sign-in form is the way into this one, but its 401 is about itself.
        is_upgrade = answered.host == asked.host and answered.scheme != asked.scheme
        origin = (answered if response.status == 401 or is_upgrade else asked).origin
        if session and session.login.origin == origin:
            is_sure = response.status != 403 or session.login.has_expired
            state = "has expired, or is not accepted" if is_sure else "may have expired"
            return f". The login {state}. {_renew(session)}"
        advice = f". The user can sign in with `{PRODUCT} login {origin}`"
        if not self.logins.enabled:
            return f"{advice}, but this server uses logins only with ENABLE_LOGINS=true"
        if self.logins.find(origin):
            return (
                f". The login for {origin} is used only for an address there that is fetched "
                f"itself, or that the user adds with `{PRODUCT} library add`"
            )
        return advice

    def _confirmed(self, request: PageRequest, known: Page, response: Response) -> Page:
        now = time.time()
        life = max(LEAST_FRESH_SECONDS, known.expires_at - known.fetched_at)
        expires_at = now + freshness.bounded(life, response.headers)
        return replace(
            known,
            in_library=False,
            fetched_at=now,
            expires_at=expires_at,
            userinfo=request.address.userinfo,
        )

    def _page(
        self,
        request: PageRequest,
        parsed: Parsed,
        response: Response,
        via: str,
        source: Source | None = None,
    ) -> Page:
        """Make the page of a reply, with the life that its kind and its headers allow."""
        meanings = self.languages.page_words
        guess = freshness.guess(response.url, parsed.document, parsed.media_type, meanings)
        life = freshness.bounded(guess, response.headers)
        page = new_page(request.address, parsed, response.url, via, mode=request.mode, life=life)
        return replace(page, actions=request.actions, original=source if page.is_portion else None)


def _renew(session: Session) -> str:
    return f"The user can renew it with `{PRODUCT} login {session.login.origin}`"


def _as_rendered(page: Page, rendered: Rendered) -> Page:
    """Add what the renderer says of a page. One that had not settled serves only for paging."""
    is_whole = rendered.complete and rendered.settled
    document = replace(
        page.document,
        complete=page.document.complete and is_whole,
        notes=(*page.document.notes, *rendered.notes),
    )
    controls = (one_line(each, _CONTROL_CHARACTERS) for each in rendered.controls)
    page = replace(page, document=document, controls=tuple(filter(None, controls)))
    if not rendered.settled:
        return replace(page, expires_at=page.fetched_at)
    return page if is_whole else page.provisional()


def _is_redirected(request: PageRequest, response: Response) -> bool:
    """Say whether the reply is another page's, and not the same one under https or a slash."""
    return Address.lenient(response.url).merge_key != request.address.merge_key


def _conditions(known: Page | None) -> dict[str, str]:
    if known is None:
        return {}
    validators = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value for name, value in validators.items() if value}


def is_refusal(error: WebSearchError) -> bool:
    if isinstance(error, StatusError):
        walled = isinstance(error, WalledStatusError) and error.status not in RESPECTED_STATUSES
        return walled or error.status in _REFUSING_STATUSES
    return isinstance(error, WallError)


def _is_mishap(error: WebSearchError) -> bool:
    """Say whether a way of asking got no answer at all. Any answer but a refusal is final."""
    final = StatusError | GuardError | SignInError | BrowserRefusedError
    return isinstance(error, FetchError | NotReadyError) and not isinstance(error, final)

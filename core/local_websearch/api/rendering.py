"""Renderers, which run a page's scripts in a browser, and what the host hands to them.

The renderer drives the browser. The host decides what it may contact, what is sent to whom, how
much may arrive and how long it all takes.
"""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Literal, Protocol, Self

from local_websearch.api.documents import Image
from local_websearch.api.errors import FetchError, NotReadyError, WebSearchError
from local_websearch.api.fields import wrong_type
from local_websearch.api.http import Request, Response
from local_websearch.api.logins import Login
from local_websearch.api.plugins import Plugin

WaitUntil = Literal["networkidle", "domcontentloaded"]
LoadFailure = Literal["certificate", "handshake", "cut short", "other"]


class BrowserLostError(FetchError):
    """The browser has ended. The host starts another, and tries the page once more."""

    def __init__(self) -> None:
        super().__init__("the browser stopped unexpectedly")


class ActionError(FetchError):
    """An action cannot be done. `controls` are those that the page has, in the page's words."""

    def __init__(self, message: str, controls: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.controls = tuple(controls)


@dataclass(frozen=True)
class Action:
    """One step of `actions`: to click a text, to scroll to the end so often, or to await a text."""

    MOST_TIMES: ClassVar[int] = 100

    kind: Literal["click", "scroll", "wait"]
    text: str = ""
    times: int = 0

    @classmethod
    def parse(cls, given: str) -> Self:
        kind, _, text = (part.strip() for part in " ".join(given.split()).partition(":"))
        kind = kind.lower()
        while len(text) > 1 and text[0] + text[-1] in ('""', "''", "“”"):
            text = text[1:-1].strip()
        if kind == "scroll":
            times = int(text) if text.isdecimal() and len(text) < 9 else 0 if text else 1
            if not 1 <= times <= cls.MOST_TIMES:
                raise ValueError(f"scroll takes a number of times, from 1 to {cls.MOST_TIMES}")
            return cls("scroll", times=times)
        if kind in ("click", "wait") and text:
            return cls("click" if kind == "click" else "wait", text)
        raise ValueError('expected "click: VISIBLE TEXT", "scroll: TIMES" or "wait: TEXT"')

    def __str__(self) -> str:
        return f"{self.kind}: {self.text or self.times}"


@dataclass(frozen=True, kw_only=True)
class Screenshot:
    """A picture of the page from `top` to `bottom`, which count pixels from its start."""

    image: Image
    title: str
    top: int
    bottom: int
    page_height: int


@dataclass(frozen=True, kw_only=True)
class Rendered:
    """A page once its scripts have run."""

    html: str
    """Empty for an error status or a redirect that came without a page."""
    url: str | None = None
    """The address that the browser shows, if it is known."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    """The document's, with names in lower case."""
    screenshot: Screenshot | None = None
    controls: Sequence[str] = ()
    """The visible text of what can be clicked to show more."""
    notes: Sequence[str] = ()
    """Short remarks for the reader, in the renderer's own words: never text from the page."""
    complete: bool = True
    """False if scrolling on would load more."""
    settled: bool = True
    """False if it was read before its content had come. The next call then reads it anew."""

    def __post_init__(self) -> None:
        if not isinstance(self.html, str):
            raise wrong_type(self, "html", "str")


class Gateway(Protocol):
    """An HTTP proxy on loopback that applies the guard. It refuses all until it serves a visit."""

    @property
    def address(self) -> str:
        """Such as `http://127.0.0.1:40213`."""

    def close(self) -> None:
        """Stop listening, and end every connection."""


@dataclass(frozen=True, kw_only=True)
class Launch:
    """What a browser is started with."""

    for_screenshots: bool
    """Otherwise it is asked only for text, and need not load images or fonts."""
    memory_bytes: int
    """What one page may take."""
    certificates: Sequence[bytes]
    """The authorities to trust, as DER: the system's and those of `SSL_CERT_FILE`."""
    open_gateway: Callable[[], Awaitable[Gateway]]
    """For the browser's own requests, or for a page that is opened before its visit."""


class Reception(Protocol):
    """The reply to a request for the main document, as it arrives."""

    @property
    def status(self) -> int: ...

    @property
    def headers(self) -> Mapping[str, str]: ...

    @property
    def kind(self) -> Literal["page", "redirect", "other"]:
        """Show a page and follow a redirect. Anything else, such as a PDF, is not to be loaded."""

    def feed(self, chunk: bytes) -> None:
        """Take a piece of a page's decompressed body, or raise `LimitError`."""

    def finish(self) -> bytes:
        """Return the whole body, or raise if it was cut short."""


class Visit(Protocol):
    """One page to render. A renderer needs only `url` and `proxy`."""

    @property
    def url(self) -> str:
        """The address to open."""

    @property
    def deadline(self) -> float:
        """When the page must have been read, by the event loop's clock."""

    @property
    def wait_until(self) -> WaitUntil:
        """The state of loading at which the page is to be read."""

    @property
    def screenshot_from(self) -> int | None:
        """How many pixels down the page a picture is to start, or None for no picture."""

    @property
    def actions(self) -> Sequence[Action]:
        """What to do, in order, before the page is read. One that fails raises `ActionError`."""

    @property
    def may_click(self) -> bool:
        """False with the user's credentials, in whose name not even a dialog is to be declined."""

    @property
    def login(self) -> Login | None:
        """The user's login for this page. Give its scripts `storage`, and the cookies to read.

        Put none in the browser's jar, which ignores ports: `send_signed` sends them.
        """

    @property
    def secrets(self) -> Sequence[str]:
        """The texts that a picture must not show. The host hides them in the HTML."""

    @property
    def cookies(self) -> Sequence[tuple[str, str, str]]:
        """The cookies to set before the page is opened: name, value and origin."""

    @property
    def size_limits(self) -> tuple[int, int]:
        """The most bytes of the rendered HTML, and of the page with all its resources."""

    @property
    def changes_resources(self) -> bool:
        """Whether `prepare` must see every request, and not only those for documents."""

    async def proxy(self, opened: Gateway | None = None) -> str:
        """Return the address of the proxy that must carry all that the page sends.

        It is a new gateway's, unless one is given. The host closes it after the visit.
        """

    async def is_ready(self, rendered: Rendered) -> bool:
        """Whether the page has its content. If not, it is worth a few seconds more."""

    def prepare(self, url: str, *, main: bool) -> Request:
        """Return the address to send a request to and the headers to add, or raise to stop it.

        `main` is for the top frame's document, and each redirect of it.
        """

    async def send_signed(self, request: Request) -> Response | None:
        """Send a request of the top frame with the login, once it is prepared, and follow nothing.

        None: it is not to carry the login, so the browser sends it.
        """

    def receive(self, status: int, headers: Iterable[tuple[str, str]]) -> Reception:
        """Judge the head of the main document's reply, or raise to stop it."""

    def failure(self, kind: LoadFailure, detail: str = "") -> WebSearchError:
        """Return the error for a main document that did not load. The gateway may know why."""


class RunningBrowser(ABC):
    """A browser that a renderer has started. It is given up to four visits at once."""

    @property
    def alive(self) -> bool:
        """False makes the host close it and start another."""
        return True

    @abstractmethod
    async def render(self, visit: Visit) -> Rendered | None:
        """Open the page, and keep nothing of it. None: it is no page, and the host downloads it."""

    async def aclose(self) -> None:  # noqa: B027 (a browser may have nothing to end)
        """End the browser. The host calls it after five idle minutes, and when it stops."""


class Renderer(Plugin, ABC):
    """Starts a browser for the pages that need one."""

    takes_screenshots: ClassVar[bool] = False
    """Its browser heeds `Visit.screenshot_from`."""
    takes_actions: ClassVar[bool] = False
    """Its browser heeds `Visit.actions`."""
    takes_logins: ClassVar[bool] = False
    """Its browser heeds `Visit.login`, and it has `sign_in`."""

    @abstractmethod
    async def start(self, launch: Launch) -> RunningBrowser:
        """Start the browser, on first need. `NotReadyError` passes to the next renderer."""

    async def sign_in(
        self, url: str, launch: Launch, gateway: Gateway, finished: Awaitable[object]
    ) -> Login:
        """Show a page in a window until it is closed or `finished`, and return its session."""
        raise NotReadyError(f"{self.name} opens no window")

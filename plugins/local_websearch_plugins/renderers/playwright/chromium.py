"""The running Chromium. Every page gets a context and a gateway of its own, used once."""

import asyncio
import base64
import json
import os
import re
import shutil
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import Self

import psutil
from filelock import FileLock, Timeout
from playwright.async_api import (
    Browser,
    BrowserContext,
    CDPSession,
    Error,
    Playwright,
    async_playwright,
)

from local_websearch import (
    BrowserLostError,
    Gateway,
    Launch,
    LimitError,
    NotReadyError,
    Rendered,
    RunningBrowser,
    Visit,
)
from local_websearch_plugins.renderers.playwright.install import check_driver
from local_websearch_plugins.renderers.playwright.navigation import TabCrashedError
from local_websearch_plugins.renderers.playwright.tab import Tab, proxy_settings

# This list replaces Playwright's own, so it repeats what matters of that.
_DISABLED_FEATURES = (
    # Every context opens a window, and these more than double what that costs.
    "InitialWebUI,PreloadTopChromeWebUI,SpareRendererForSitePerProcess,WebUIReloadButton",
    "WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,WebUIOmniboxPopup",
    # These make requests that no page asked for.
    "AimEnabled,AutofillServerCommunication,LensOverlay,MediaRouter,NetworkTimeServiceQuerying",
    "OptimizationHints,PreconnectToSearch,HttpsFirstBalancedModeAutoEnable,HttpsUpgrades",
    # These upset automation.
    "AvoidCorsURLLoaderRestartOnRedirect,AvoidUnnecessaryBeforeUnloadCheckSync,PaintHolding",
    "DestroyProfileOnBrowserClose,TcpPortRandomizationWin,msForceBrowserSignIn",
)
_ARGUMENTS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",  # Its UDP would bypass the gateway.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",  # The gateway resolves names.
    "--disable-gpu",
    "--disable-blink-features=AutomationControlled",
)
_TEXT_ONLY = ("--blink-settings=imagesEnabled=false", "--disable-remote-fonts")
_START_SECONDS = 30.0
"""A start takes about 2 s, and a first one under a virus scanner ten times that."""
_WATCH_SECONDS = 0.1
"""A script fills memory at 1 to 2 GB a second, and each look is a round trip to the browser."""
_PREFIX = "local-websearch-"
_LOCK = "in-use"


class Chromium(RunningBrowser):
    def __init__(
        self,
        browser: Browser,
        launch: Launch,
        agent: str,
        memory_cap: "_MemoryCap",
        parts: AsyncExitStack,
    ) -> None:
        self._lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._browser = browser
        self._open_gateway = launch.open_gateway
        self._agent = agent
        self._memory_cap = memory_cap
        self._parts = parts
        self._spare: asyncio.Task[Tab] | None = None
        self._tabs: set[Tab] = set()
        self._closing: set[asyncio.Task[None]] = set()
        browser.on("disconnected", lambda _: self._give_up())

    @property
    def alive(self) -> bool:
        return not self._lost.done()

    @classmethod
    async def start(cls, program: Path, launch: Launch) -> Self:
        async with AsyncExitStack() as parts:
            browser = await open_browser(program, launch, parts)
            async with _starting(program):
                session = await browser.new_browser_cdp_session()
                agent = (await session.send("Browser.getVersion"))["userAgent"]
            cap = _MemoryCap(session, launch.memory_bytes)
            return cls(browser, launch, agent.replace("Headless", ""), cap, parts.pop_all())

    async def render(self, visit: Visit) -> Rendered | None:
        opening, self._spare = self._spare or asyncio.create_task(self._open()), None
        try:
            # Playwright never finishes opening a page in a browser that has died.
            await asyncio.wait((opening, self._lost), return_when=asyncio.FIRST_COMPLETED)
            if not self.alive:
                raise BrowserLostError
            tab = opening.result()
            tab.loaded.add_done_callback(lambda _: self._open_spare())
            with self._memory_cap.watch():
                return await tab.render(visit)
        finally:
            # In a task of its own, which the caller's cancellation cannot cut short.
            closing = asyncio.create_task(self._close(opening))
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)

    async def aclose(self) -> None:
        self._give_up()
        pending = [task for task in (self._spare, *self._closing) if task]
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        with suppress(Exception):  # A driver that died raises a bare Exception.
            await self._parts.aclose()

    def _open_spare(self) -> None:
        """Open the next visit's tab while a page settles. Sooner, each would slow the other."""
        if self.alive and self._spare is None:
            self._spare = asyncio.create_task(self._open())

    def _give_up(self) -> None:
        if self.alive:
            self._lost.set_result(None)
        for tab in self._tabs:
            tab.abandon()

    async def _open(self) -> Tab:
        with ExitStack() as on_failure:
            on_failure.callback(self._give_up)
            gateway = await self._open_gateway()
            on_failure.callback(gateway.close)
            tab = await Tab.open(self._browser, gateway, self._agent)
            on_failure.pop_all()
        self._tabs.add(tab)
        return tab

    async def _close(self, opening: asyncio.Task[Tab]) -> None:
        try:
            tab = await asyncio.wait_for(opening, _START_SECONDS)
            self._tabs.discard(tab)
            await asyncio.wait_for(tab.aclose(), _START_SECONDS)
        except Exception:  # noqa: BLE001 (whatever the cause, this browser cannot be relied on)
            self._give_up()


class _MemoryCap:
    """Ends a page's process when it takes too much memory.

    Chromium's own flag bounds only the script heap, not buffers or the DOM, and no system limit on
    resident memory is portable. So the processes are watched.
    """

    def __init__(self, session: CDPSession, memory_bytes: int) -> None:
        self._session = session
        self._memory_bytes = memory_bytes
        self._pages = 0
        self._ended = 0
        self._watching: asyncio.Task[None] | None = None

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Watch while a page is open, and turn the crash that the cap causes into a clear error."""
        ended = self._ended
        self._pages += 1
        self._watching = self._watching or asyncio.create_task(self._watch())
        try:
            yield
        except (TabCrashedError, BrowserLostError) as error:
            if self._ended == ended:
                raise
            limit = f"{self._memory_bytes / 1e6:,.0f} MB"
            cause = f"the page needs more than {limit} of the browser's memory (WORKER_MEMORY_MB)"
            raise LimitError(cause) from error
        finally:
            self._pages -= 1
            if not self._pages and self._watching:
                self._watching.cancel()
                self._watching = None

    async def _watch(self) -> None:
        with suppress(Exception):  # The browser has gone, and its driver raises a bare Exception.
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                listed = (await self._session.send("SystemInfo.getProcessInfo"))["processInfo"]
                self._enforce([each["id"] for each in listed if each["type"] == "renderer"])

    def _enforce(self, ids: list[int]) -> None:
        sizes = {}
        for pid in ids:
            with suppress(psutil.Error):
                # A browser behind a sandbox such as Flatpak's reports ids that are not ours.
                if psutil.Process() in (process := psutil.Process(pid)).parents():
                    sizes[process] = process.memory_info().rss
        # A page with frames from many sites has many processes, so their sum counts too.
        allowed = self._memory_bytes * (self._pages + 1)
        if sizes and (max(sizes.values()) > self._memory_bytes or sum(sizes.values()) > allowed):
            self._ended += 1
            with suppress(psutil.Error):
                max(sizes, key=sizes.__getitem__).kill()


@contextmanager
def profile_folder() -> Iterator[Path]:
    """Make a temporary profile, under a lock that the system drops however its owner ends."""
    with (
        tempfile.TemporaryDirectory(prefix=_PREFIX, ignore_cleanup_errors=True) as folder,
        FileLock(Path(folder, _LOCK), thread_local=False),
    ):
        yield Path(folder)


def remove_abandoned() -> None:
    """Delete the profiles that killed servers left behind."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/{_LOCK}"):
        # Only a folder that has its profile: a new one may not have been locked yet.
        with suppress(Timeout, OSError):
            if (lock.parent / "Default").is_dir() and not lock.parent.is_symlink():
                with FileLock(lock, timeout=0):
                    pass
                shutil.rmtree(lock.parent, ignore_errors=True)


async def open_browser(
    program: Path, launch: Launch, parts: AsyncExitStack, *, headless: bool = True
) -> Browser:
    """Start Chromium with a profile of its own. Closing `parts` ends it."""
    arguments: tuple[str, ...] = _ARGUMENTS + (() if launch.for_screenshots else _TEXT_ONLY)
    if not headless:  # The cookies are read once more after the user has closed the window.
        arguments = (*arguments, "--keep-alive-for-test")
    async with _starting(program):
        await asyncio.to_thread(remove_abandoned)
        profile = parts.enter_context(profile_folder())
        # It serves no visit, so what Chromium asks for by itself goes nowhere.
        dead_end = await launch.open_gateway()
        parts.callback(dead_end.close)
        await asyncio.to_thread(_write_preferences, profile, launch.certificates)
        playwright = await async_playwright().start()
        parts.push_async_callback(playwright.stop)
        own = await _launch(playwright, program, arguments, profile, dead_end, headless=headless)
        assert own.browser is not None
        return own.browser


@asynccontextmanager
async def _starting(program: Path) -> AsyncIterator[None]:
    try:
        yield
    except Exception as error:  # A driver that dies raises a bare Exception.
        await asyncio.to_thread(check_driver)
        raise NotReadyError(
            f"the browser {program} did not start ({_cause(error)}); "
            "run `local-websearch-mcp setup`, or set BROWSER_PATH"
        ) from error


async def _launch(
    playwright: Playwright,
    program: Path,
    arguments: tuple[str, ...],
    profile: Path,
    gateway: Gateway,
    *,
    headless: bool,
) -> BrowserContext:
    async def launch(*, sandbox: bool) -> BrowserContext:
        return await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=program,
            headless=headless,
            args=arguments,
            ignore_default_args=["--disable-popup-blocking"],
            proxy=proxy_settings(gateway),
            chromium_sandbox=sandbox,
            timeout=_START_SECONDS * 1000,
        )

    # The sandbox is unavailable to root, and in many containers.
    if os.name != "posix" or os.geteuid() != 0:
        with suppress(Error):
            return await launch(sandbox=True)
    return await launch(sandbox=False)


def _write_preferences(profile: Path, certificates: Sequence[bytes]) -> None:
    """Write what no flag can set."""
    # Chromium reads neither SSL_CERT_FILE nor, on Linux, the system's bundle.
    authorities = [base64.b64encode(each).decode() for each in certificates]
    preferences = {
        "certificates": {"ca_certificates": authorities},
        # Chromium would hand these to another program without asking.
        "policy": {"url_blocklist": ["mailto:*", "news:*", "snews:*"]},
        # These would ask Google's servers about the page, through the page's own gateway.
        "autofill": {"profile_enabled": False, "credit_card_enabled": False},
        "credentials_enable_service": False,
        "alternate_error_pages": {"enabled": False},
        "safebrowsing": {"enabled": False},
        "translate": {"enabled": False},
        "net": {"network_prediction_options": 2},
    }
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(json.dumps(preferences), encoding="ascii")


def _cause(error: Exception) -> str:
    """Return the browser's own first complaint, else Playwright's."""
    complaint = re.search(r"\[err\] (.*(?:error|fatal).*)", str(error), re.IGNORECASE)
    return (complaint[1] if complaint else str(error).partition("\n")[0])[:200]

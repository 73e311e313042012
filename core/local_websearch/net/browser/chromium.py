"""The running Chromium. Every page gets a context and a gateway of its own, used once."""

import asyncio
import base64
import json
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Self

from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

from local_websearch.api.errors import NotReadyError
from local_websearch.net import failures
from local_websearch.net.browser.gateway import Gateway
from local_websearch.net.browser.install import check_driver
from local_websearch.net.browser.profile_folder import profile_folder, remove_abandoned
from local_websearch.net.browser.renderers import Renderers
from local_websearch.net.browser.tab import Tab, proxy_settings
from local_websearch.net.egress import Egress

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


class Chromium:
    def __init__(
        self,
        browser: Browser,
        egress: Egress,
        agent: str,
        renderers: Renderers,
        parts: AsyncExitStack,
    ) -> None:
        self._lost: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._browser = browser
        self._egress = egress
        self._agent = agent
        self._renderers = renderers
        self._parts = parts
        self._spare: asyncio.Task[Tab] | None = None
        self._tabs: set[Tab] = set()
        self._closing: set[asyncio.Task[None]] = set()
        browser.on("disconnected", lambda _: self._give_up())

    @property
    def alive(self) -> bool:
        return not self._lost.done()

    @classmethod
    async def start(
        cls, program: Path, egress: Egress, memory_bytes: int, *, pictures: bool
    ) -> Self:
        arguments = _ARGUMENTS if pictures else (*_ARGUMENTS, *_TEXT_ONLY)
        try:
            async with AsyncExitStack() as parts:
                await asyncio.to_thread(remove_abandoned)
                profile = parts.enter_context(profile_folder())
                # It has no route, so what Chromium asks for by itself goes nowhere.
                dead_end = await Gateway(egress).start()
                parts.callback(dead_end.close)
                await asyncio.to_thread(_write_preferences, profile, egress)
                playwright = await async_playwright().start()
                parts.push_async_callback(playwright.stop)
                browser = (await _launch(playwright, program, arguments, profile, dead_end)).browser
                assert browser is not None
                session = await browser.new_browser_cdp_session()
                agent = (await session.send("Browser.getVersion"))["userAgent"]
                agent, renderers = agent.replace("Headless", ""), Renderers(session, memory_bytes)
                return cls(browser, egress, agent, renderers, parts.pop_all())
        except Exception as error:  # A driver that dies raises a bare Exception.
            await asyncio.to_thread(check_driver)
            raise NotReadyError(
                f"the browser {program} did not start ({_cause(error)}); "
                "run `local-websearch-mcp setup`, or set BROWSER_PATH"
            ) from error

    @asynccontextmanager
    async def tab(self) -> AsyncIterator[Tab]:
        opening, self._spare = self._spare or asyncio.create_task(self._open()), None
        try:
            # Playwright never finishes opening a page in a browser that has died.
            await asyncio.wait((opening, self._lost), return_when=asyncio.FIRST_COMPLETED)
            if not self.alive:
                raise failures.BrowserLostError
            tab = opening.result()
            tab.loaded.add_done_callback(lambda _: self._open_spare())
            with self._renderers.watch():
                yield tab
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
        """While a loaded page is left to settle. Sooner, the two would slow each other."""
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
            gateway = await Gateway(self._egress).start()
            on_failure.callback(gateway.close)
            tab = await Tab.open(self._browser, gateway, self._egress, self._agent)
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


async def _launch(
    playwright: Playwright,
    program: Path,
    arguments: tuple[str, ...],
    profile: Path,
    gateway: Gateway,
) -> BrowserContext:
    async def launch(*, sandbox: bool) -> BrowserContext:
        return await playwright.chromium.launch_persistent_context(
            profile,
            executable_path=program,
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


def _write_preferences(profile: Path, egress: Egress) -> None:
    """Chromium reads neither SSL_CERT_FILE nor, on Linux, the system's bundle."""
    authorities = [base64.b64encode(each).decode() for each in egress.trust.certificates()]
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
    """The browser's own first complaint, else Playwright's."""
    complaint = re.search(r"\[err\] (.*(?:error|fatal).*)", str(error), re.IGNORECASE)
    return (complaint[1] if complaint else str(error).partition("\n")[0])[:200]

"""The window in which the user signs in. Nothing of it is kept but one origin's session."""

import asyncio
import os
import sys
from collections.abc import Awaitable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext, Error

from local_websearch import Cookie, FetchError, Gateway, Launch, Login, NotReadyError
from local_websearch_plugins.renderers.playwright.chromium import open_browser
from local_websearch_plugins.renderers.playwright.tab import proxy_settings
from local_websearch_plugins.shared.cookies import is_sent_to

_LOOK_SECONDS = 0.5  # A page's storage cannot be read once it is closed, so it is read all along.
_LOADING_SECONDS = 10  # For a page that is still loading when the user says that they are done.
_STORAGE = "() => [location.origin, {...localStorage}]"
_STORED_CHARACTERS = 20_000  # A longer value is an application's cache, not its token.


async def sign_in(
    program: Path, url: str, launch: Launch, gateway: Gateway, finished: Awaitable[object]
) -> Login:
    has_screen = any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    if sys.platform.startswith("linux") and not has_screen:
        raise NotReadyError("there is no screen for a window", fix="use --header or --cookies")
    site = urlsplit(url)
    login = Login(origin=f"{site.scheme}://{site.netloc}")
    async with AsyncExitStack() as parts:
        browser = await open_browser(program, launch, parts, headless=False)
        (own,) = browser.contexts
        context = await browser.new_context(
            proxy=proxy_settings(gateway), no_viewport=True, accept_downloads=False
        )
        # Without a listener, Playwright would dismiss the page's dialogs for the user.
        context.on("dialog", lambda _: None)
        page = await context.new_page()
        for blank in own.pages:
            await blank.close()
        try:
            await page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            if "net::" in error.message and "ERR_ABORTED" not in error.message:
                cause = error.message.partition("net::")[2].split()[0]
                raise FetchError(f"the window could not open {login.origin} ({cause})") from None
        done = asyncio.ensure_future(finished)
        parts.callback(done.cancel)
        while context.pages and browser.is_connected() and not done.done():
            login = await _read(context, login)
            await asyncio.wait([done], timeout=_LOOK_SECONDS)
        for page in context.pages:
            with suppress(Error):
                await page.wait_for_load_state("networkidle", timeout=_LOADING_SECONDS * 1000)
        return await _read(context, login)


async def _read(context: BrowserContext, login: Login) -> Login:
    """Return the login with what the window holds for its origin now, as far as it can be read."""
    with suppress(Error):
        cookies = [
            Cookie(
                name=each["name"],
                value=each["value"],
                path=each["path"],
                expires=each["expires"] if each["expires"] > 0 else None,
                http_only=each["httpOnly"],
            )
            for each in await context.cookies()
            if is_sent_to(login.origin, each["domain"], secure=each["secure"])
        ]
        login = replace(login, cookies=cookies)
    for page in context.pages:
        with suppress(Error, TimeoutError):  # It is moving on, or a dialog holds it up.
            origin, stored = await asyncio.wait_for(page.evaluate(_STORAGE), 2 * _LOOK_SECONDS)
            if origin == login.origin:
                kept = {key: text for key, text in stored.items() if len(text) < _STORED_CHARACTERS}
                login = replace(login, storage=kept)
    return login

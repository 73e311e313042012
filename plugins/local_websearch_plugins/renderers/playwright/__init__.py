"""Renders pages in Chromium, Chrome or Edge, which Playwright drives."""

import asyncio
import os
from collections.abc import Awaitable
from importlib import import_module
from pathlib import Path

from local_websearch import (
    Gateway,
    Launch,
    Login,
    NotReadyError,
    Renderer,
    RunningBrowser,
    Setting,
    hookimpl,
)
from local_websearch_plugins.renderers.playwright import install

_SETUP = "run `local-websearch-mcp setup`"


class Playwright(Renderer):
    name = "playwright"
    takes_screenshots = True
    takes_actions = True
    takes_logins = True
    settings = (Setting("BROWSER_PATH", "The program of a Chromium, Chrome or Edge."),)

    async def start(self, launch: Launch) -> RunningBrowser:
        program = await asyncio.to_thread(self._installed)
        # The import takes long enough to hold up every other call.
        await asyncio.to_thread(import_module, f"{__name__}.chromium")
        from local_websearch_plugins.renderers.playwright.chromium import Chromium

        return await Chromium.start(program, launch)

    async def sign_in(
        self, url: str, launch: Launch, gateway: Gateway, finished: Awaitable[object]
    ) -> Login:
        from local_websearch_plugins.renderers.playwright import window

        return await window.sign_in(self._installed(), url, launch, gateway, finished)

    def setup(self) -> None:
        if self._program():
            install.check_driver()
        else:
            install.install_browser()

    def diagnose(self) -> str:
        if (chosen := self._chosen()) and not chosen.is_file():
            raise NotReadyError(f"BROWSER_PATH names no file ({chosen})", fix="correct or unset it")
        if (program := self._program()) is None:
            raise NotReadyError(
                "no browser is installed, so pages that need JavaScript cannot be read",
                fix=f"{_SETUP}, or set BROWSER_PATH",
            )
        install.check_driver()
        return install.describe(program)

    def _installed(self) -> Path:
        if (program := self._program()) is None:
            raise NotReadyError(f"no browser is installed: {_SETUP}")
        return program

    def _program(self) -> Path | None:
        chosen = self._chosen()
        return chosen if chosen and chosen.is_file() else install.find_browser()

    def _chosen(self) -> Path | None:
        path = self.context.settings.get("BROWSER_PATH")
        # `Path.expanduser` would raise for a name that merely starts with `~`.
        return Path(os.path.expanduser(path)) if path else None  # noqa: PTH111


@hookimpl
def register_renderers() -> list[type[Renderer]]:
    return [Playwright]

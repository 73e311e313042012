"""Finding, starting and ending the browser."""

import asyncio
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from local_websearch.api.errors import NotReadyError
from local_websearch.testing import build
from local_websearch_plugins.renderers.playwright import Playwright
from local_websearch_plugins.renderers.playwright.chromium import profile_folder, remove_abandoned
from local_websearch_plugins.renderers.playwright.install import find_browser, install_browser
from tests.support.command import environment, needs_posix, run
from tests.support.hostile import SPINNING_PAGE
from tests.support.networks import named, network_with, sender
from tests.support.processes import command_line, descendants, eventually, renderers, still_running


@pytest.fixture
def started():
    """Gives the processes that have started since the test began."""
    before = descendants()
    return lambda: descendants() - before


@pytest.fixture
def no_browser(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    if find_browser():
        pytest.skip("a browser is installed in a fixed place")


async def test_a_browser_that_is_off_or_missing_says_what_to_do(site, no_browser, started):
    for settings, advice in (
        ({"enable_browser": False}, "ENABLE_BROWSER=false"),
        ({}, "run `local-websearch-mcp setup`"),
        (
            {"renderers": [build(Playwright, settings={"BROWSER_PATH": sys.executable})]},
            "did not start.*BROWSER_PATH",
        ),
    ):
        async with network_with(**settings) as network:
            with pytest.raises(NotReadyError, match=advice):
                await sender(network, "browser")(named(site))
    assert started() == set()


def test_the_newest_complete_build_of_playwright_is_found(no_browser, tmp_path):
    for name in ("chromium-999", "chromium-1200", "chromium-1300"):
        (tmp_path / name / "chrome-linux64").mkdir(parents=True)
        (tmp_path / name / "chrome-linux64/chrome").touch()
        if name != "chromium-1300":
            (tmp_path / name / "INSTALLATION_COMPLETE").touch()
    assert find_browser() == tmp_path / "chromium-1200/chrome-linux64/chrome"


def test_edge_is_found_with_the_variables_that_clients_pass_on(no_browser, tmp_path, monkeypatch):
    edge = tmp_path / "Program Files (x86)/Microsoft/Edge/Application/msedge.exe"
    edge.parent.mkdir(parents=True)
    edge.touch()
    monkeypatch.setenv("PROGRAMFILES", str(tmp_path / "Program Files"))
    assert find_browser() == edge


def test_a_browser_path_that_names_no_file_is_reported(tmp_path):
    with pytest.raises(NotReadyError, match="BROWSER_PATH names no file"):
        build(Playwright, settings={"BROWSER_PATH": str(tmp_path / "gone")}).diagnose()


def test_a_failed_installation_gives_its_cause(site, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_DOWNLOAD_HOST", site.url)
    with pytest.raises(NotReadyError) as raised:
        install_browser()
    assert str(raised.value) == (
        "Playwright could not install Chromium (Download failed: server returned code 404); "
        "install Chromium, Chrome or Edge yourself, or set BROWSER_PATH"
    )
    printed = capfd.readouterr()
    assert printed.out == ""
    assert [line.split()[0] for line in printed.err.splitlines()] == ["Downloading"]


@needs_posix
def test_a_library_that_playwright_lacks_is_named(site, tmp_path, monkeypatch):
    complaint = "node: error while loading shared libraries: libatomic.so.1: cannot open"
    (node := tmp_path / "node").write_text(f"#!/bin/sh\necho '{complaint}' >&2; exit 127\n")
    node.chmod(0o755)
    broken = {"PLAYWRIGHT_NODEJS_PATH": str(node)}
    needs = "Playwright needs libatomic.so.1; install the system package"
    env = environment(tmp_path, ENABLE_BROWSER="true", BROWSER_PATH=sys.executable, **broken)
    for arguments in (["doctor"], ["fetch", "--mode", "render", site.add("/", "<p>a")]):
        ran = run(*arguments, env=env)
        assert needs in ran.stdout + ran.stderr
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", str(node))
    with pytest.raises(NotReadyError, match=needs):
        install_browser()


async def test_it_restarts_after_a_crash_and_leaves_nothing_when_closed(chromium, site, started):
    site.add("/", "<p>page</p>")
    seen = set()
    async with network_with() as network:
        render = sender(network, "browser")
        await render(named(site))
        for part in ("--remote-debugging-pipe", "run-driver"):
            seen |= started()
            victims = [p for p in started() if part in command_line(p)]
            min(victims, key=lambda process: len(process.parents())).kill()
            assert "page" in (await render(named(site))).text
        seen |= started()
        assert network.browsers.running
    assert not network.browsers.running
    assert await eventually(lambda: not still_running(seen))


async def test_cancelling_ends_the_page_and_idling_the_browser(chromium, site, started):
    site.add("/", SPINNING_PAGE.replace("<script>", "<script>navigator.sendBeacon('/began');"))
    async with network_with(idle_seconds=1) as network:
        call = asyncio.create_task(sender(network, "browser")(named(site)))
        assert await eventually(lambda: site.hits("/began"))
        seen = started()
        assert renderers(seen)
        call.cancel()
        assert await eventually(lambda: not still_running(seen))
        assert not network.browsers.running


async def test_closing_during_the_start_leaves_nothing(chromium, site, started):
    async with network_with() as network:
        call = asyncio.create_task(sender(network, "browser")(named(site)))
        assert await eventually(started)
        call.cancel()
    assert started() == set()


async def test_the_browser_ends_when_its_owner_is_killed(chromium, site, monkeypatch):
    owner_script = """
import sys
from local_websearch.testing import render
from local_websearch_plugins.renderers.playwright import Playwright
render(Playwright, sys.argv[1])
"""
    site.add("/", SPINNING_PAGE)
    with tempfile.TemporaryDirectory() as scratch:
        monkeypatch.setenv("TMPDIR", scratch)
        with subprocess.Popen([sys.executable, "-c", owner_script, site.url]) as owner:
            await eventually(lambda: site.hits("/"))
            seen = descendants(owner.pid)
            rendering = renderers(seen)
            owner.kill()
        assert rendering
        assert await eventually(lambda: not still_running(seen))
        (abandoned,) = Path(scratch).glob("local-websearch-*")
        monkeypatch.setattr(tempfile, "tempdir", scratch)
        with profile_folder() as in_use:
            (in_use / "Default").mkdir()
            remove_abandoned()
            assert (abandoned.exists(), in_use.exists()) == (False, True)

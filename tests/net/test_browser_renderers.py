"""What the host does for any renderer plugin, and what it does about a bad one."""

import asyncio
import re
import sys
from pathlib import Path

import pytest

from local_websearch import (
    GuardError,
    NotReadyError,
    Rendered,
    Renderer,
    RunningBrowser,
    StalledError,
)
from local_websearch.testing import build, render
from tests.support.command import needs_posix
from tests.support.networks import named, network_with, sender
from tests.support.packages import install_plugins
from tests.support.pages import article

pytestmark = needs_posix  # The test's browser is a script with a #! line.

GUIDE = (Path(__file__).parents[2] / "docs/plugins.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"(?s)## A renderer.*?```python\n(.*?)```", GUIDE)[1]
# Like a real browser, it shows a page of its own when the proxy hangs up.
PROGRAM = """
import http.client, sys
_, _, proxy, _, url = sys.argv
connection = http.client.HTTPConnection(proxy.removeprefix("http://"))
connection.request("GET", url)
try:
    print(connection.getresponse().read().decode().replace("harbour", "rendered harbour"))
except OSError:
    print("<p>This site cannot be reached</p>")
"""


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    program = tmp_path_factory.mktemp("mini") / "mini"
    program.write_text(f"#!{sys.executable} -S\n{PROGRAM}")
    program.chmod(0o755)
    return {"MINI_PATH": str(program)}


@pytest.fixture(scope="module")
def mini():
    names = {}
    exec(f"from local_websearch import *\n{EXAMPLE}", names)
    return names["Mini"]


def renderer_that(behaves):
    class Browser(RunningBrowser):
        async def render(self, visit):
            return await behaves(visit)

    class Odd(Renderer):
        name = "odd"

        async def start(self, launch):
            return Browser()

    return build(Odd)


def test_the_guide_s_renderer_runs_under_the_testing_helper(mini, settings, site):
    page = render(mini, site.add("/", "<p>harbour</p>"), settings=settings)
    assert (page.url, page.text.strip()) == (f"{site.url}/", "<p>rendered harbour</p>")


def test_an_installed_renderer_replaces_the_built_in_one(server, settings, site, tmp_path):
    hook = "register_renderers = hookimpl(lambda: [Mini])"
    session = server(PYTHONPATH=install_plugins(tmp_path, mini=EXAMPLE + hook), **settings)
    url = site.add("/", article())
    page = session.call("fetch_content", url=url, mode="render", format="json").json
    assert (page["via"], "rendered harbour" in page["content"]) == ("browser", True)


async def test_the_guard_s_refusal_is_not_hidden_by_a_browser_s_error_page(mini, settings, site):
    async with network_with(renderers=[build(mini, settings=settings)]) as network:
        with pytest.raises(GuardError, match="not public"):
            await sender(network, "browser")(named(site, name="inward.test"))
    assert site.requests == []


async def forgets_the_gateway(visit):
    return Rendered(html="<p>from elsewhere</p>")


async def returns_text(visit):
    return "<p>text</p>"


async def raises(visit):
    raise KeyError("tab")


@pytest.mark.parametrize(
    ("behaves", "fault"),
    [
        (forgets_the_gateway, r"did not come through visit\.proxy"),
        (returns_text, "must return a Rendered"),
        (raises, "KeyError: 'tab'"),
    ],
)
async def test_a_faulty_renderer_is_named_or_gives_way(behaves, fault, mini, settings, site):
    site.add("/", "<p>harbour</p>")
    async with network_with(renderers=[renderer_that(behaves)]) as network:
        with pytest.raises(NotReadyError, match=f"plugin odd raised .*{fault}"):
            await sender(network, "browser")(named(site))
    both = [renderer_that(behaves), build(mini, settings=settings)]
    async with network_with(renderers=both) as network:
        assert "rendered harbour" in (await sender(network, "browser")(named(site))).text


async def test_a_renderer_that_hangs_loses_its_gateway_at_the_deadline(site):
    proxies = []

    async def hangs(visit):
        proxies.append(await visit.proxy())
        await asyncio.Event().wait()

    async with network_with(renderers=[renderer_that(hangs)]) as network:
        with pytest.raises(StalledError, match=r"waiting for the browser to render site\.test"):
            await sender(network, "browser")(named(site), timeout=1)
        with pytest.raises(ConnectionRefusedError):
            await asyncio.open_connection("127.0.0.1", int(proxies[0].rpartition(":")[2]))


async def test_without_a_renderer_the_rest_works_and_says_what_is_missing(host, site):
    server = host(DISABLED_PLUGINS="playwright")
    url = site.add("/", article())
    assert "harbour" in (await server.fetch(url))["content"]
    assert "no renderer plugin is enabled" in (await server.fetch(url, mode="render"))["error"]
    picture = await server.fetch(url, view="image")
    assert "no renderer plugin that takes screenshots is enabled" in picture["error"]

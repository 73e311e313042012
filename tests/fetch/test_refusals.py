"""Who we say we are, and asking again as another client when a page refuses."""

import json

import pytest

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.command import engines_at
from tests.support.pages import article, listing
from tests.support.site import Reply

WALL = "<title>Just a moment...</title><form id='challenge-form'>Checking your browser.</form>"
NO_BROWSER = {"ENABLE_BROWSER": "false"}


def names(site):
    """Ours or Chrome's, for each request."""
    agents = [seen.headers["User-Agent"] for seen in site.requests]
    return ["ours" if agent.startswith("local-websearch-mcp/") else "chrome" for agent in agents]


def only_for_chrome(refusal):
    return lambda seen: article() if "Chrome/" in seen.headers["User-Agent"] else refusal


@pytest.mark.parametrize("refusal", [Reply("No", 403), Reply(WALL), Reply(WALL, 503)])
@pytest.mark.parametrize("path", ["/a", "/blog"])
async def test_a_refused_page_is_asked_for_as_chrome_which_is_remembered(
    host, sites, refusal, path
):
    site, server = sites(only_for_chrome(refusal)), host(**NO_BROWSER)
    for url in (site.url + path, f"{site.url}/b"):
        assert (await server.fetch(url))["title"] == "Tides"
    assert names(site) == ["ours", "chrome", "chrome"]
    assert "image/avif" in site.requests[-1].headers["Accept"]


async def test_a_remembered_way_that_stops_working_gives_way(host, sites):
    site, server = sites(only_for_chrome(Reply("No", 403))), host(**NO_BROWSER)
    await server.fetch(f"{site.url}/a")
    site.add("*", lambda seen: Reply("No", 403) if "Sec-Fetch-Mode" in seen.headers else article())
    for path in ("/b", "/c"):
        assert (await server.fetch(site.url + path))["title"] == "Tides"
    assert names(site)[2:] == ["chrome", "ours", "ours"]


@pytest.mark.parametrize("status", [401, 429])
async def test_a_request_to_sign_in_or_slow_down_is_respected(host, sites, status):
    site = sites(only_for_chrome(Reply(WALL, status)))
    assert f"HTTP {status}" in (await host().fetch(site.url))["error"]
    assert names(site) == ["ours"]


async def test_the_error_says_what_was_tried(host, sites):
    error = (await host(**NO_BROWSER).fetch(sites(Reply("No", 403)).url))["error"]
    assert "HTTP 403 (tried our own name; a browser's handshake; the browser failed: " in error


async def test_the_second_identity_is_guarded_too(host, sites):
    inner = sites(article())
    redirect = Reply(status=302, headers={"Location": inner.url})
    site = sites(lambda seen: redirect if "Sec-Fetch-Mode" in seen.headers else Reply("No", 403))
    reply = await host(FETCH_ALLOW_HOSTS=site.host).fetch(site.url)
    assert ("security reasons" in reply["error"], inner.requests) == (True, [])


async def test_a_wall_that_lets_a_browser_through_by_itself(host, site, require):
    require(find_browser(), "no browser is installed")
    script = "<script>setTimeout(() => {document.cookie='ok=1'; location.reload()}, 300)</script>"
    wall = Reply(WALL + script, 403)
    url = site.add("/", lambda seen: article() if seen.headers.get("Cookie") else wall)
    reply = await host(FETCH_WAIT_UNTIL="domcontentloaded").fetch(url)
    assert (reply["title"], reply["via"]) == ("Tides", "browser")


async def test_a_shell_that_refuses_the_browser_is_rendered_only_once(host, site, require):
    require(find_browser(), "no browser is installed")
    shell = "<title>App</title><script src='/app.js'></script><div id='root'></div>"
    url = site.add(
        "/", lambda seen: Reply("No", 403) if "Sec-Fetch-Mode" in seen.headers else shell
    )
    error = (await host(FETCH_WAIT_UNTIL="domcontentloaded").fetch(url))["error"]
    assert ("HTTP 403 (in the browser" in error, site.hits("/")) == (True, 2)


async def test_apis_and_the_crawler_give_the_contact_and_nobody_else_gets_it(host, sites):
    api, engine = sites(json.dumps({"hits": []})), sites(listing("brave", "https://a.example/"))
    crawled, read = sites(only_for_chrome(Reply("No", 403))), sites(article())
    contact = "Ayşe (me)\r\nX: a@b.example"
    server = host(CONTACT=contact, **engines_at(hackernews=api, brave=engine))
    await server.search(strategy="aggregate")
    await server.fetch(f"{read.url}/blog")
    assert [step.result for step in await server.add(f"{crawled.url}/", crawl=True)] == ["failed"]
    for site in (api, crawled):
        (agent,) = {seen.headers["User-Agent"] for seen in site.requests}
        assert agent.endswith(" (Ay%C5%9Fe %28me%29 X: a@b.example)")
    assert not any("b.example" in str(seen.headers) for seen in engine.requests + read.requests)

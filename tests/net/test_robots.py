import asyncio

import pytest

from local_websearch.api.errors import UnreachableError
from local_websearch.net.client import Routing
from local_websearch.net.robots import Robots
from tests.support.networks import named
from tests.support.site import Reply

pytestmark = pytest.mark.asyncio(loop_scope="module")

RULES = """User-agent: local-websearch-mcp
Disallow: /private
Allow: /private/open
Crawl-delay: 2.5

User-agent: *
Disallow: /

Sitemap: https://site.test/map.xml
"""


async def test_our_own_group_applies_and_is_downloaded_once(network, site):
    saved = RULES.replace("\n", "\r\n").encode("utf-8-sig")
    site.add("/robots.txt", Reply(saved, media_type="text/plain"))
    robots = Robots(network.client())
    paths = ("/", "/private/x", "/private/open")
    assert await asyncio.gather(*(robots.allows(named(site, p)) for p in paths)) == [
        True,
        False,
        True,
    ]
    assert await robots.crawl_delay(named(site)) == 2.5
    assert await robots.sitemaps(named(site)) == ["https://site.test/map.xml"]
    assert site.hits("/robots.txt") == 1


@pytest.mark.parametrize(
    ("token", "means_us"),
    [("local", False), ("local-websearch-mcp-2", False), ("Local-WebSearch-MCP/1.0", True)],
)
async def test_our_token_matches_whole(network, site, token, means_us):
    rules = f"User-agent: {token} # a robot\nDisallow: /\n\nUser-agent: *\nDisallow: /x"
    site.add("/robots.txt", Reply(rules, media_type="text/plain"))
    assert await Robots(network.client()).allows(named(site)) != means_us


@pytest.mark.parametrize(
    ("status", "allowed"), [(404, True), (403, True), (302, True), (503, False)]
)
async def test_a_missing_file_allows_and_a_failing_one_forbids(network, site, status, allowed):
    site.add("/robots.txt", Reply(RULES, status, headers={"Location": "/robots.txt"}))
    assert await Robots(network.client()).allows(named(site, "/private")) is allowed


async def test_an_unreachable_site_gives_its_cause(network, site):
    site.close()
    with pytest.raises(UnreachableError):
        await Robots(network.client()).allows(named(site))


async def test_a_failure_is_kept_briefly_and_rules_for_an_hour(network, site):
    now = 0
    robots = Robots(network.client(), clock=lambda: now)
    site.add("/robots.txt", Reply(status=500))
    seen = []
    for now in (0, 59, 61, 3600, 3700):  # noqa: B007 (the clock reads it)
        seen.append((await robots.allows(named(site)), site.hits("/robots.txt")))
        site.add("/robots.txt", RULES)
    assert seen == [(False, 1), (False, 1), (True, 2), (True, 2), (True, 3)]


async def test_the_least_recently_used_origin_is_forgotten(network, site):
    robots = Robots(network.client(Routing(base_url=site.url)))
    for number in (*range(257), 256, 0):
        await robots.allows(f"https://host{number}.example/")
    assert site.hits("/robots.txt") == 258

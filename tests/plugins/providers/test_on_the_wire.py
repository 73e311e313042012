"""The exchanges of several requests, through the real client and each engine's browser profile."""

from dataclasses import replace

import pytest

from local_websearch import BlockedError, Query
from local_websearch.net.client import Routing
from local_websearch.testing import build
from local_websearch_plugins.providers.bing import Bing
from local_websearch_plugins.providers.brave import Brave
from local_websearch_plugins.providers.google import Google
from local_websearch_plugins.providers.yahoo import Yahoo
from tests.support.engines import results_page
from tests.support.networks import network_with
from tests.support.site import Reply

ROW = ("Tides", "https://a.example/", "Twice a day")


async def links(provider, site):
    route = Routing(base_url=site.url, impersonate=provider.impersonate, keep_cookies=True)
    async with network_with() as network:
        plugin = provider(replace(build(provider).context, http=network.client(route)))
        results = await plugin.search(Query(text="çay & tides", language="tr", region="TR"))
    return [result.url for result in results]


def redirect(location, **headers):
    return Reply(status=307, headers={"Location": location, **headers})


@pytest.mark.parametrize("provider", [Brave, Yahoo, Bing])
async def test_headers_agree_with_the_browser_profile(site, provider):
    site.add("*", results_page(provider.name, [ROW]))
    await links(provider, site)
    headers = site.requests[-1].headers
    assert "br" in headers["Accept-Encoding"]
    assert headers["Sec-Fetch-Site"] == ("same-origin" if "Referer" in headers else "none")
    assert headers.keys()[0] == "Host" or not provider.impersonate.endswith("/http1")


async def test_yahoo_passes_its_cookie_check_and_keeps_its_preferences(site):
    def results(seen):
        if "YBV=v0.2" in seen.headers.get("Cookie", ""):
            return results_page("yahoo", [ROW])
        return redirect("/_bv/v.gif")

    site.add("/search", results)
    site.add("/_bv/v.gif", redirect("/search?p=x", **{"Set-Cookie": "YBV=v0.2; Path=/"}))
    assert await links(Yahoo, site) == [ROW[1]]
    assert site.requests[0].params["p"] == "çay & tides"
    assert "sB=v=1&vm=i&fl=1&vl=lang_tr&" in site.requests[-1].headers["Cookie"]


@pytest.mark.parametrize(
    ("location", "kind"),
    [("/search", "redirect loop"), ("https://consent.yahoo.com/v2/collectConsent", "consent")],
)
async def test_yahoos_redirects_are_refusals(site, location, kind):
    site.add("/search", redirect(location))
    site.add("*", "<p>Your privacy</p>")
    with pytest.raises(BlockedError, match=kind):
        await links(Yahoo, site)


async def test_bing_searches_with_its_home_pages_cookies(site):
    site.add("/", Reply(headers={"Set-Cookie": "MUID=1; Domain=.bing.com; Path=/"}))
    site.add("/search", results_page("bing", [ROW]))
    assert await links(Bing, site) == [ROW[1]]
    assert site.requests[-1].headers["Cookie"] == "MUID=1"


async def test_google_resolves_a_link_as_the_same_phone(site):
    site.add("/wml/search", '<div id="rso"><a href="/goto?url=A-_b"><h3>Tides</h3></a></div>')
    site.add("/goto", redirect(ROW[1]))
    assert await links(Google, site) == [ROW[1]]
    assert site.requests[1].params == {"url": "A-_b"}
    assert [seen.headers["User-Agent"][:5] for seen in site.requests] == ["Nokia", "Nokia"]

"""Nothing old passes for new."""

import apsw
import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document
from local_websearch.fetch.freshness import bounded, guess
from tests.support.command import engines_at
from tests.support.pages import PROSE, article, listing, manual
from tests.support.site import Reply

DAY = 86400


def age_the_store(tmp_path, seconds):
    db = apsw.Connection(str(tmp_path / "store.db"))
    db.set_busy_timeout(10_000)
    db.execute(
        "update pages set fetched_at = fetched_at - ?1, expires_at = expires_at - ?1;"
        "update queries set stored_at = stored_at - ?1, expires_at = expires_at - ?1",
        (seconds, seconds),
    )
    db.close()


@pytest.mark.parametrize(
    ("url", "title", "hours"),
    [
        ("https://docs.example.org/3/os", "os", 720),
        ("https://docs.example.org/changelog", "", 1),
        ("https://docs.example.org/pricing", "", 0.25),
        ("https://docs.example.org/p/7", "Latest news", 1),
        ("https://example.org/product/kettle", "", 0.25),
        ("https://forum.example.org/t/1", "", 72),
        ("https://example.org/p/1", "My blog", 120),
        ("https://example.org/workshop/renewsletter", "", 168),
    ],
)
def test_the_shortest_lived_kind_of_page_counts(url, title, hours):
    assert guess(url, Document(content=PROSE * 3, title=title), "text/html", {}) == hours * 3600


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({}, DAY),
        ({"cache-control": "private, No-Store"}, 60),
        ({"cache-control": "max-age=0, must-revalidate"}, 60),
        ({"cache-control": 'no-cache="set-cookie", max-age="600"'}, 600),
        ({"cache-control": "s-maxage=5, max-age=600", "age": "200"}, 400),
        ({"cache-control": "max-age=31536000, immutable", "expires": "0"}, DAY),
        ({"pragma": "no-cache"}, 60),
        ({"expires": "-1"}, 60),
        ({"date": "Thu, 01 Jan 2026 00:00:00 GMT", "expires": "Thu, 01 Jan 2026 02:00 GMT"}, 7200),
        ({"retry-after": "300"}, 60),
    ],
)
def test_headers_only_shorten_a_life(headers, seconds):
    assert bounded(DAY, headers) == seconds


@given(
    st.dictionaries(
        st.sampled_from(["cache-control", "age", "expires", "date"]),
        st.lists(st.sampled_from(["max-age=", "9" * 30, "-1", "٣", ",", " Jan ", "1:1 "])).map(
            "".join
        ),
    )
)
def test_any_headers_give_a_life_within_the_bounds(headers):
    assert 60 <= bounded(DAY, headers) <= DAY


PRODUCT = '<script type="application/ld+json">{"@graph": [{"@type": "Product"}]}</script></head>'


@pytest.mark.parametrize(
    ("first", "seconds"),
    [
        (Reply(article("Before"), headers={"Cache-Control": "no-store"}), 61),
        (Reply(article("Before").replace("</head>", PRODUCT)), 901),
        (Reply("<title>Before</title><p>Bakım çalışması sürüyor.</p>"), 61),
    ],
    ids=["no-store", "a declared product", "a short notice"],
)
async def test_it_is_read_once_for_a_run_of_calls_and_anew_soon(
    host, site, tmp_path, first, seconds
):
    server, url = host(), site.add("/docs/x", first)
    await server.fetch(url)
    site.add("/docs/x", article("After"))
    assert (await server.fetch(url, find="e"))["title"] == "Before"
    age_the_store(tmp_path, seconds)
    assert (await host(SEARCH_PROFILE="offline").fetch(url))["title"] == "Before"
    assert (await server.fetch(url, start_index=5))["title"] == "Before"
    assert (await server.fetch(url))["title"] == "After"


async def test_a_confirmation_brings_its_own_bound(host, site, tmp_path):
    server, url = host(), site.add("/docs/x", Reply(article(), headers={"ETag": '"1"'}))
    await server.fetch(url)
    site.add("/docs/x", Reply(status=304, headers={"Cache-Control": "no-cache"}))
    for seconds in (31 * DAY, 61):
        age_the_store(tmp_path, seconds)
        assert (await server.fetch(url))["notes"] == []
    assert [seen.headers["If-None-Match"] for seen in site.requests] == [None, '"1"', '"1"']


async def test_an_old_copy_says_its_age(host, site, sites, tmp_path):
    url = site.add("/docs/manual", manual())
    engine = sites(listing("duckduckgo", url))
    server = host(profile="intents: {general: {cache_ttl: 7d}}", **engines_at(duckduckgo=engine))
    question = {"query": "when was the lighthouse last painted", "deep": True}
    assert " ago" not in (await server.call("web_search", **question)).text
    age_the_store(tmp_path, 3 * DAY)
    assert (
        "Note: A stored copy, read 3 days ago."
        in (await server.call("fetch_content", url=url)).text
    )
    answer = (await server.call("web_search", **question)).text
    assert f'Source 1: {url}\n   "Harbour manual" (read 3 days ago)' in answer
    assert "Note: Results stored 3 days ago." in answer


async def test_deep_says_that_a_source_is_from_the_library(host, site, sites):
    engine = sites(listing("duckduckgo", site.add("/other", article())))
    server = host(**engines_at(duckduckgo=engine))
    await server.add(url := site.add("/manual", manual()))
    answer = (await server.call("web_search", query="lighthouse last painted", deep=True)).text
    assert f'Source 1: {url}\n   "Harbour manual" (from the library)' in answer


async def test_a_list_that_was_cut_short_says_so_and_is_soon_read_again(host, site, tmp_path):
    site.add("/docs/", article())
    listed = f"<urlset><url><loc>{site.url}/docs/keel</loc></url></urlset>"
    site.add("/sitemap.xml", Reply(listed, media_type="application/xml", delay=30))
    server = host()
    await server.fetch(url := f"{site.url}/docs/")
    server.allow(3)
    assert (await server.fetch(url, view="sitemap"))["complete"] is False
    server.allow(45)
    site.add("/sitemap.xml", Reply(listed, media_type="application/xml"))
    age_the_store(tmp_path, 61)
    whole = await server.fetch(url, view="sitemap")
    assert (whole["complete"], whole["links"][0]["url"]) == (True, f"{site.url}/docs/keel")

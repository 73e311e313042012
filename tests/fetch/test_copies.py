"""One address, one key; and which stored copy a call is given."""

import asyncio
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.net.urls import Address
from local_websearch.timing import Deadline, Permit
from tests.support.command import engines_at
from tests.support.host import urls
from tests.support.pages import article, listing, manual
from tests.support.site import Reply

OFFLINE = {"SEARCH_PROFILE": "offline"}


@pytest.mark.parametrize(
    "spellings",
    [
        ("tr.example/wiki/İstanbul", "HTTPS://TR.example:443/wiki/%c4%b0stanbul#Tarih"),
        ("http://a.example/~me/C_(x)'", "http://a.example/a/../%7Eme/./C_%28x%29%27"),
        ("https://bücher.example", "<https://xn--bcher-kva.example/>"),
        ("http://0x7f.1/a b", "http://127.0.0.1:80/a%20b"),
    ],
)
def test_spellings_of_one_address_are_equal(spellings):
    assert len({Address.parse(each) for each in spellings}) == 1


def test_what_a_server_can_tell_apart_stays_apart():
    paths = ("/a", "/A", "/a/", "/a%2Fb", "/a/b", "/a+b", "/a%2Bb", "/a?x=1", "/a#/route")
    others = ("http://a.example/a", "https://www.a.example/a", "https://me:pw@a.example/a")
    every = [*(f"https://a.example{path}" for path in paths), *others]
    assert len({Address.parse(each) for each in every}) == len(every)
    assert Address.parse("https://a.example/%7e?sig=%2f").url == "https://a.example/%7e?sig=%2f"


@given(st.text(st.sampled_from("aİ/.%2Ee7?#!'( \\:@"), max_size=14))
def test_a_key_is_its_own_key(path):
    key = Address.parse(f"https://a.example/{path}").key
    assert Address.parse(key).key == key


async def test_what_a_deep_search_read_opens_offline_under_any_spelling(host, sites, site):
    site.add("/wiki/%C4%B0stanbul", article("İstanbul", "Ferries cross the strait."))
    engine = sites(listing("duckduckgo", typed := f"{site.url}/wiki/İstanbul"))
    await host(**engines_at(duckduckgo=engine)).search("ferries", deep=True)
    offline = host(**OFFLINE)
    (listed,) = urls(await offline.search("ferries"))
    for url in (listed, typed):
        assert (await offline.fetch(url))["title"] == "İstanbul"


async def test_offline_a_copy_of_another_mode_serves(host, site):
    await host().fetch(url := site.add("/manual", manual()), mode="full")
    offline = host(**OFFLINE)
    reply = await offline.search("when was the lighthouse painted", deep=True)
    assert "1987" in reply["passages"][0]["text"]
    assert ", mode=full, or give" in (await offline.call("fetch_content", url=url)).text


async def test_a_library_pages_hint_can_be_followed(host, tmp_path):
    (path := tmp_path / "manual.html").write_text(manual())
    await (server := host(**OFFLINE)).add(path)
    first = (await server.call("fetch_content", url=path.as_uri())).text
    start = int(re.search(r"Continue with start_index=(\d+), or give a query", first)[1])
    following = await server.fetch(path.as_uri(), start_index=start)
    assert (following["start_index"], "Station 27" in following["content"]) == (start, True)


async def test_the_parts_of_a_page_never_come_from_two_copies(host, site):
    async def read_on(first):
        content, start = first["content"], first["next_start_index"]
        return content + (await server.fetch(url, start_index=start, max_length=99_000))["content"]

    server, url = host(), site.add("/manual", manual())
    await server.add(url)
    kept = (await server.fetch(url, max_length=99_000))["content"]
    site.add("/manual", manual().replace("Remark", "A later remark"))
    first = await server.fetch(url, force_refresh=True)
    later = (await server.fetch(url, max_length=99_000))["content"]
    site.add("/manual", manual())
    await server.add(url)
    assert await read_on(first) == later != kept

    site.add("/manual", manual().replace("Remark", "A later remark"))
    await server.fetch(url, force_refresh=True)
    site.add("/manual", Reply("", 404))
    assert await read_on(await server.fetch(url, force_refresh=True)) == kept


async def test_a_call_that_joins_a_read_keeps_its_own_deadline(host, site):
    server, url = host(), site.add("/slow", Reply(article(), delay=1.5))
    load = server.app.loader.load
    hurried = asyncio.create_task(load(Address.parse(url), Permit(), Deadline(1)))
    began = time.monotonic()
    while not (site.requests or hurried.done()) and time.monotonic() < began + 30:
        await asyncio.sleep(0.01)
    assert (await server.fetch(url))["title"] == "Tides"
    assert "timed out" in str(hurried.exception())


async def test_a_rate_limit_during_deep_keeps_the_results(host, sites, site):
    engine = sites(listing("duckduckgo", url := site.add("/a", article())))
    server = host(RATE_LIMIT_SEARCH_PER_MIN=1, **engines_at(duckduckgo=engine))
    await server.search()
    reply = await server.search(deep=True)
    assert (urls(reply), reply["answered"]) == ([url], False)
    assert reply["notes"][0].startswith("Not every page was read. Rate limit exceeded: web_search")


@given(st.text(st.sampled_from("aZ9/.-_~"), max_size=12), st.sampled_from(["", ":80", ".", ":81"]))
def test_a_plain_url_has_the_key_that_the_long_way_gives(path, port):
    url = f"http://a.example{port}/{path}"
    quick, slow = Address.parse(url), Address.parse(f" {url}")
    assert (quick.key, quick.url, quick.host) == (slow.key, slow.url, slow.host)

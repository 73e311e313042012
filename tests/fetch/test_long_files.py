"""A long PDF is read a portion at a time."""

import re

import pytest

from tests.support.command import engines_at
from tests.support.documents import pdf
from tests.support.pages import listing
from tests.support.site import Reply

PAGES = 450
BODY = pdf([f"Sounding {number} is {number * 7} fathoms." for number in range(1, PAGES + 1)])


@pytest.fixture
def url(site):
    return site.add("/long.pdf", Reply(BODY, media_type="application/pdf"))


def numbers(content):
    return [int(number) for number in re.findall(r"\[Page (\d+)\]", content)]


async def test_paging_reads_on_to_the_end_with_one_download(host, site, url):
    server = host()
    replies = [await server.fetch(url, max_length=3_000)]
    assert replies[0]["complete"] is False
    assert "pages 1 to 200 of 450" in replies[0]["notes"][0]
    while start := replies[-1]["next_start_index"]:
        replies.append(await server.fetch(url, start_index=start, max_length=3_000))
    whole = await server.fetch(url, max_length=100_000)
    assert "".join(reply["content"] for reply in replies) == whole["content"]
    assert numbers(whole["content"]) == list(range(1, PAGES + 1))
    assert (whole["complete"], whole["notes"], site.hits("/long.pdf")) == (True, [], 1)
    assert await server.app.store.database.rows("select count(*) from originals") == [(0,)]


async def test_a_far_page_is_read_first_and_its_offsets_stay_its_own(host, site, url):
    server = host()
    far = await server.fetch(f"{url}#page=400&zoom=50", max_length=200)
    assert (numbers(far["content"])[0], far["complete"]) == (400, False)
    text = (await server.call("fetch_content", url=f"{url}#page=400", max_length=200)).text
    assert f"start_index={far['next_start_index']}, #page=400 in the url" in text
    rest = {"start_index": far["next_start_index"], "max_length": 9_000}
    without_fragment = await server.fetch(url, **rest)
    assert numbers((await server.fetch(url))["content"])[0] == 1
    assert (await server.fetch(f"{url}#page=400", **rest))["content"] == without_fragment["content"]
    assert numbers(far["content"] + without_fragment["content"]) == list(range(400, PAGES + 1))
    assert (
        numbers((await host(SEARCH_PROFILE="offline").fetch(f"{url}#page=300"))["content"])[0]
        == 300
    )
    assert site.hits("/long.pdf") == 1


async def test_a_page_past_the_end_is_said_to_be_so(host, url):
    reply = await host().fetch(f"{url}#page=900")
    assert numbers(reply["content"])[0] == 1
    assert "the file has 450 pages" in reply["notes"][-1]


async def test_a_query_reads_all_of_it_and_a_deep_search_says_what_it_left(host, sites, url):
    server = host(**engines_at(duckduckgo=sites(listing("duckduckgo", url))))
    deep = await server.search("sounding 77", deep=True)
    assert "127.0.0.1: only pages 1 to 200 of 450 could be searched." in deep["notes"]
    reply = await server.fetch(url, query="sounding 444")
    assert ("3108 fathoms" in reply["content"], reply["complete"]) == (True, True)


async def test_the_library_reads_all_of_it(host, url, tmp_path):
    (path := tmp_path / "long.pdf").write_bytes(BODY)
    for source, address in ((path, path.as_uri()), (url, url)):
        assert [step.result for step in await host().add(source)] == ["added"]
        reply = await host(SEARCH_PROFILE="offline").fetch(f"{address}#page=449")
        assert (numbers(reply["content"]), reply["complete"]) == ([449, 450], True)


async def test_without_time_for_the_rest_it_says_so(host, url):
    await host().fetch(url)
    reply = await host(seconds=4).fetch(url, query="sounding 444")
    assert reply["complete"] is False
    assert reply["notes"][0] == "The rest was not read: time ran out; calling again reads on."


async def test_a_deep_search_reads_on_when_the_first_portion_does_not_answer(host, sites, url):
    server = host(**engines_at(duckduckgo=sites(listing("duckduckgo", url))))
    reply = await server.search("sounding 431", deep=True)
    assert ("3017 fathoms" in reply["passages"][0]["text"], reply["notes"]) == (True, [])

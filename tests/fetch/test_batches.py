"""Several pages in one call."""

import threading

from hypothesis import given
from hypothesis import strategies as st

from local_websearch.fetch.fetch import shares
from tests.support.pages import article, manual
from tests.support.site import Reply


@given(st.lists(st.integers(0, 300), min_size=1, max_size=10), st.integers(10, 1000))
def test_a_budget_is_spent_whole_and_evenly(needs, budget):
    given_out = shares(needs, budget)
    assert sum(given_out) == min(budget, sum(needs))
    for need, share in zip(needs, given_out, strict=True):
        assert share == need or share >= max(given_out) - 1


async def batch(server, urls, **arguments):
    return (await server.call("fetch_content", urls=urls, format="json", **arguments)).json


async def test_pages_are_read_at_once_and_come_back_in_order(host, site):
    together = threading.Barrier(10, timeout=30)
    site.add("*", lambda seen: (together.wait(), article(seen.path))[1])
    reply = await batch(host(), [f"{site.url}/{n}" for n in range(10)])
    assert [page["title"] for page in reply["pages"]] == [f"/{n}" for n in range(10)]


async def test_a_short_page_leaves_its_share_and_each_says_how_to_go_on(host, site):
    urls = [site.add("/a", manual()), site.add("/short", article()), site.add("/b", manual())]
    server = host()
    long, short, other = (await batch(server, urls, max_length=6_000))["pages"]
    assert short["next_start_index"] is None
    assert 5_000 < sum(len(page["content"]) for page in (long, short, other)) <= 6_000
    rest = await server.fetch(urls[2], start_index=other["next_start_index"], max_length=99_000)
    assert (
        other["content"] + rest["content"]
        == (await server.fetch(urls[2], max_length=99_000))["content"]
    )
    text = (await server.call("fetch_content", urls=urls, max_length=6_000)).text
    assert text.count(f"Continue with start_index={long['next_start_index']}, this url alone") == 2
    assert (f"Page 2 of 3: {urls[1]}\n<untrusted" in text, len(text) < 7_000) == (True, True)


async def test_a_page_that_fails_or_stalls_costs_only_itself(host, site):
    urls = [
        f"{site.url}/gone",
        "not a url",
        site.add("/slow", Reply("", delay=60)),
        site.add("/a", article()),
    ]
    await (server := host()).fetch(urls[3])
    server.allow(4)
    *failed, good = (await batch(server, urls))["pages"]
    assert [(page["url"], page["error"].split(":")[0]) for page in failed] == [
        (urls[0], "Could not fetch the page"),
        (urls[1], "Invalid arguments"),
        (urls[2], "Could not fetch the page"),
    ]
    assert ("timed out" in failed[2]["error"], good["title"]) == (True, "Tides")
    none = await server.call("fetch_content", urls=urls[:2])
    assert (none.is_error, none.text.startswith("Could not fetch any")) == (True, True)


async def test_each_page_that_uses_the_network_pays(host, site):
    urls = [site.add(f"/{n}", article()) for n in range(4)]
    await host().fetch(urls[3])
    pages = (await batch(host(RATE_LIMIT_FETCH_PER_MIN=2), urls))["pages"]
    errors = [page.get("error", "")[:19] for page in pages]
    assert (sorted(errors), errors[3]) == (["", "", "", "Rate limit exceeded"], "")


async def test_a_query_gives_the_best_excerpts_of_all(host, site):
    urls = [site.add("/a", article()), site.add("/manual", manual())]
    none, found = (await batch(host(), urls, query="lighthouse painted"))["pages"]
    assert (none["excerpts"], "1987" in found["excerpts"][0]["text"]) == ([], True)

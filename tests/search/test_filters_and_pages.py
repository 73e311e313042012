"""Filters, later pages and several queries, whatever the engines make of them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.net.urls import Address
from local_websearch.search.model import Filters, Site, without_site_operators
from tests.support.command import engines_at
from tests.support.engines import wall
from tests.support.host import outcomes, urls
from tests.support.pages import article, listing
from tests.support.site import Reply
from tests.support.web import engine

MIXED = [f"https://{'good' if n % 5 == 0 else 'www.spam'}.example/{n}" for n in range(60)]
GOOD = MIXED[::5]


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://docs.example/3", True),
        ("https://eu.docs.example/3/Caf%C3%A9?x", True),
        ("https://docs.example/3.12/", False),
        ("https://docs.example/3/old/a", False),
        ("https://notdocs.example/3/", False),
        ("https://docs.example/4/../3/a", True),
    ],
)
def test_a_path_counts_by_whole_steps(url, allowed):
    filters = Filters(
        included=(Site.parse("www.docs.example/3/"),), excluded=(Site.parse("docs.example/3/Old"),)
    )
    assert filters.allow(Address.parse(url), None) is allowed


@given(
    st.lists(
        st.sampled_from(["site:a.org", "(site:b.org", "OR", "site:c.org)", "tides", "-site:d"])
    )
)
def test_no_site_operator_is_left_in_the_text(tokens):
    rest, named = without_site_operators(" ".join(tokens))
    assert len(named) == sum("site:" in token and token[0] != "-" for token in tokens)
    assert [t for t in rest.split() if t != "OR"] == [
        t for t in tokens if t in ("tides", "-site:d")
    ]


async def test_an_excluded_site_is_sent_enforced_and_made_up_for(host, sites):
    searxng = sites(engine(MIXED))
    server = host(**engines_at(searxng=searxng))
    for cache in ("miss", "exact"):
        reply = await server.search(exclude_domains=["spam.example"])
        assert (urls(reply), reply["notes"], reply["cache"]) == (GOOD[:5], [], cache)
    assert [seen.params["q"] for seen in searxng.requests] == ["tide tables -site:spam.example"] * 3
    assert urls(await server.search()) == MIXED[:5]


async def test_another_engine_is_asked_when_the_first_has_no_more(host, sites):
    variables = engines_at(
        searxng=sites(engine(MIXED, paged=False)), brave=sites(listing("brave", *GOOD[1:4]))
    )
    reply = await host(**variables).search(include_domains=["good.example"])
    assert urls(reply) == GOOD[:4]
    assert reply["notes"] == [
        "The list has run out: the engines have no more than 4 results in all."
    ]


async def test_a_list_that_was_given_up_on_is_not_said_to_have_run_out(host, sites):
    rows = [f"https://{'good' if n in (0, 15, 35, 95) else 'spam'}.example/{n}" for n in range(99)]
    searxng = sites(engine(rows))
    reply = await host(**engines_at(searxng=searxng)).search(include_domains=["good.example"])
    assert (urls(reply), len(searxng.requests)) == ([rows[0], rows[15], rows[35]], 7)
    assert reply["notes"] == ["Only 3 results could be had for now; there may be more."]


@pytest.mark.parametrize(
    ("arguments", "sent"),
    [
        ({"include_domains": ["b.org/x", "a.org"]}, "tides (site:a.org OR site:b.org)"),
        ({"query": "tides site:x.a.org", "domain": "a.org"}, "tides site:x.a.org"),
        ({"query": "tides site:b.org", "include_domains": ["a.org"]}, "tides site:a.org"),
        (
            {"domain": "a.org", "exclude_domains": ["x.a.org", "b.org", "a.org/x"]},
            "tides site:a.org -site:x.a.org",
        ),
        ({"query": "tides site:b.org"}, "tides site:b.org"),
        ({"query": "tides site:x.b.org", "exclude_domains": ["b.org"]}, "tides -site:b.org"),
        (
            {"query": "tides site:a.org OR site:b.org", "exclude_domains": ["b.org"]},
            "tides site:a.org",
        ),
    ],
)
async def test_site_operators_never_conflict(host, sites, arguments, sent):
    searxng = sites(engine([]))
    await host(**engines_at(searxng=searxng)).search(**{"query": "tides", **arguments})
    assert searxng.requests[0].params["q"] == sent


async def test_dates_are_enforced_and_the_undated_are_said_to_be(host, sites):
    days = {
        "before": "2024-12-31",
        "first": "2025-01-01",
        "last": "2025-06-30",
        "after": "2025-07-01",
        "none": None,
    }
    rows = [
        {"url": f"https://a.example/{name}", "publishedDate": day} for name, day in days.items()
    ]
    server = host(**engines_at(searxng=sites(engine(rows))))
    reply = await server.search(start_date="2025-01-01", end_date="2025-06-30", max_results=3)
    assert [url.rpartition("/")[2] for url in urls(reply)] == ["first", "last", "none"]
    assert reply["notes"] == [
        "The dates were not applied by searxng: undated results may lie outside."
    ]
    nothing = await server.search(exclude_domains="a.example")
    assert nothing["notes"][0].startswith(
        "Every result was removed by a filter with exclude_domains"
    )


async def test_pages_follow_on_with_none_repeated_even_across_servers(host, sites):
    rows = [
        {"url": url, "title": "Tide tables" if n % 3 else "Other"}
        for n, url in enumerate(MIXED[:32])
    ]
    searxng = sites(engine(rows))
    pages = [
        await host(**engines_at(searxng=searxng)).search(page=n, max_results=7) for n in range(1, 6)
    ]
    assert sorted(url for page in pages for url in urls(page)) == sorted(MIXED[:32])
    assert [bool(page["notes"]) for page in pages] == [False] * 4 + [True]
    assert [seen.params.get("pageno", "1") for seen in searxng.requests] == list("12345")
    text = (
        await host(**engines_at(searxng=searxng)).call("web_search", query="tide tables", page=2)
    ).text
    assert '\n6. "' in text


async def test_a_list_that_changes_between_pages_repeats_nothing(host, sites):
    rows = MIXED[:10]
    server = host(
        profile="intents: {general: {cache_ttl: 0s}}", **engines_at(searxng=sites(engine(rows)))
    )
    first = urls(await server.search())
    rows.reverse()
    assert sorted(first + urls(await server.search(page=2))) == sorted(rows)


async def test_an_engine_that_refuses_a_later_page_is_named(host, sites):
    first = engine(MIXED)
    searxng = sites(
        lambda seen: Reply("", 429) if int(seen.params.get("pageno", 1)) > 1 else first(seen)
    )
    reply = await host(**engines_at(searxng=searxng)).search(page=2, max_results=8)
    assert urls(reply) == MIXED[8:10]
    assert reply["notes"][0].startswith("Only 10 results could be had for now (searxng: blocked")


async def test_queries_are_fused_and_each_keeps_its_best(host, sites):
    common = [f"https://common.example/{n}" for n in range(6)]
    lists = {"tides": common, "high water": common, "moorings": ["https://moorings.example/"]}
    server = host(**engines_at(searxng=sites(engine(lists.__getitem__))))
    reply = await server.search("tides", queries=["high water", "moorings"], max_results=3)
    assert urls(reply) == [common[0], "https://moorings.example/", common[1]]


async def test_a_query_that_fails_or_is_cut_off_costs_only_itself(host, sites):
    answer = engine(lambda query: [] if query == "zzz" else MIXED)
    searxng = sites(lambda seen: Reply("", 500) if seen.params["q"] == "bad" else answer(seen))
    reply = await host(**engines_at(searxng=searxng)).search("bad", queries=["tides", "zzz"])
    assert urls(reply) == MIXED[:5]
    assert reply["notes"][0].startswith('"bad" was not searched. Search is unavailable')
    assert reply["notes"][1].startswith('For "zzz": Nothing was found')
    limited = await host(RATE_LIMIT_SEARCH_PER_MIN=1, **engines_at(searxng=searxng)).search(
        "a", queries="b"
    )
    assert (len(urls(limited)), "Rate limit exceeded" in limited["notes"][0]) == (5, True)
    blocked = await host(**engines_at(brave=sites(wall("brave")))).search("a", queries="b")
    assert outcomes(blocked) == [("brave", "blocked")]


async def test_each_question_gets_its_own_quotations(host, sites, site):
    facts = {
        "when was the lighthouse painted": "The lighthouse was painted in 1987.",
        "what does a mooring cost": "A mooring costs nine pounds.",
        "violin varnish": "Nothing of the kind.",
    }
    pages = {
        q: [site.add(f"/{n}", article(fact=fact))] for n, (q, fact) in enumerate(facts.items())
    }
    server = host(**engines_at(searxng=sites(engine(pages.__getitem__))))
    query, *queries = facts
    reply = await server.search(query, queries=queries, deep=True)
    assert [each["answered"] for each in reply["questions"]] == [True, True, False]
    text = (await server.call("web_search", query=query, queries=queries, deep=True)).text
    opening, first, second, third = text.split("\n\nQuestion ")
    assert opening == "Answer: quoted for 2 of 3 questions."
    assert ("1987" in first, "nine pounds" in second, "none found" in third) == (True,) * 3

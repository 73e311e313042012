"""What a search does, and says, when engines are paced or cannot be reached."""

import asyncio

import pytest

from tests.support.command import engines_at, environment, run
from tests.support.engines import results_page, wall
from tests.support.host import outcomes
from tests.support.pages import listing
from tests.support.site import Reply

A = "https://a.example/tides"


async def test_after_its_burst_an_engine_passes_to_the_next(host, sites):
    brave, yahoo = sites(listing("brave", A)), sites(listing("yahoo", A))
    server = host(**engines_at(brave=brave, yahoo=yahoo) | {"BRAVE_RATE_PER_MIN": 4})
    replies = await asyncio.gather(*(server.search(f"tide tables {n}") for n in range(6)))
    assert all(reply["results"] for reply in replies)
    assert len(brave.requests) == 3


async def test_with_no_other_engine_a_search_waits_for_its_turn(host, sites):
    engine = sites(listing("yahoo", A))
    server = host(**engines_at(yahoo=engine) | {"YAHOO_RATE_PER_MIN": 200})
    replies = await asyncio.gather(*(server.search(f"tide tables {n}") for n in range(5)))
    assert [outcomes(reply) for reply in replies] == [[("yahoo", "ok")]] * 5


async def test_servers_on_one_store_keep_one_pace(host, sites):
    brave, yahoo = sites(listing("brave", A)), sites(listing("yahoo", A))
    variables = engines_at(brave=brave, yahoo=yahoo) | {"BRAVE_RATE_PER_MIN": 4}
    servers = [host(**variables) for _ in range(3)]
    replies = await asyncio.gather(*(servers[n % 3].search(f"tide tables {n}") for n in range(9)))
    assert all(reply["results"] for reply in replies)
    assert len(brave.requests) == 3


@pytest.mark.parametrize(
    ("rate", "other", "reserve_asked"), [(200, "", False), (3, "", False), (3, ", brave", True)]
)
async def test_a_reserve_is_not_asked_for_engines_that_are_only_paced(
    host, sites, rate, other, reserve_asked
):
    reserve = sites(listing("duckduckgo", A))
    engines = {"yahoo": sites(listing("yahoo", A)), "brave": sites(wall("brave"))}
    variables = engines_at(**engines, duckduckgo=reserve)
    server = host(
        profile=f"providers: [yahoo{other}]\nreserves: [duckduckgo]",
        **variables | {"SEARCH_PROVIDERS": None, "YAHOO_RATE_PER_MIN": rate},
    )
    reply = await server.search(queries=[f"tides {n}" for n in range(4)], strategy="aggregate")
    assert bool(reserve.requests) == reserve_asked
    assert len(engines["yahoo"].requests) == (5 if rate == 200 else 3)
    unasked = [note for note in reply["notes"] if "was not searched" in note and "paced" in note]
    assert len(unasked) == (2 if rate == 3 and not reserve_asked else 0)


async def test_a_redesigned_page_is_read_and_doctor_says_so_until_it_is_mended(
    host, site, tmp_path
):
    rows = [(f"Tides {n}", f"{A}{n}", "Tide tables for the harbour and the bar.") for n in range(3)]
    site.add("*", (page := results_page("yahoo", rows)).replace("algo-sr", "renamed"))
    server = host(**engines_at(yahoo=site))
    reply = await server.search()
    assert len(reply["results"]) == 3
    assert "read by structure" in reply["attempts"][0]["detail"]
    variables = environment(
        tmp_path,
        CACHE_DB_PATH=tmp_path / "store.db",
        ENABLE_BROWSER=False,
        **engines_at(yahoo=site),
    )
    assert "engine yahoo: it needs mending" in run("doctor", env=variables).stdout
    site.add("*", page)
    await server.search("harbour tides")
    assert "needsMending" not in (await host(**engines_at(yahoo=site)).status())["providers"][0]


@pytest.mark.parametrize(
    ("stopped", "down"), [(["searxng"], False), (["brave"], True), (["searxng", "brave"], True)]
)
async def test_a_stopped_server_of_ones_own_is_no_outage(host, site, stopped, down):
    site.close()
    error = (await host(**engines_at(**dict.fromkeys(stopped, site))).search())["error"]
    assert ("network seems to be down" in error) == down
    assert ("start it, or correct SEARXNG_BASE_URL" in error) == ("searxng" in stopped)


async def test_a_slow_engine_is_no_outage(host, sites):
    reply = await host(seconds=1, **engines_at(brave=sites(Reply(delay=30)))).search()
    assert outcomes(reply) == [("brave", "timeout")]
    assert "network" not in reply["error"]

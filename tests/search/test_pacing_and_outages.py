"""What a search does, and says, when engines are paced or cannot be reached."""

import asyncio

import pytest

from tests.support.command import engines_at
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

"""Reserves are asked in turn, and only when no planned provider answered."""

import pytest

from tests.support.command import engines_at
from tests.support.engines import ENGINES, empty_page, wall
from tests.support.host import outcomes, urls
from tests.support.pages import listing
from tests.support.reserves import reserve_body
from tests.support.site import Reply

A, B = "https://a.example/tides", "https://b.example/tides"
PROFILE = "providers: [duckduckgo]\nreserves: [brave, yahoo, bing]"


@pytest.fixture
def make(host, sites):
    def with_engines(profile=PROFILE, allowed=None, **replies):
        engines = engines_at(**{name: sites(reply) for name, reply in replies.items()})
        return host(profile=profile, **engines | {"SEARCH_PROVIDERS": allowed})

    return with_engines


@pytest.mark.parametrize("strategy", ["fallback", "aggregate", "auto"])
async def test_the_first_reserve_that_answers_is_named(make, strategy):
    server = make(duckduckgo=wall("duckduckgo"), brave=wall("brave"), yahoo=listing("yahoo", B))
    reply = await server.search(strategy=strategy)
    assert outcomes(reply) == [("duckduckgo", "blocked"), ("brave", "blocked"), ("yahoo", "ok")]
    again = await server.search(strategy=strategy)
    assert (urls(reply), urls(again), again["cache"]) == ([B], [B], "exact")
    assert "the reserve yahoo" in reply["notes"][0]
    assert again["notes"][0] == reply["notes"][0]


@pytest.mark.parametrize("answer", [listing("duckduckgo", A), empty_page("duckduckgo")])
async def test_an_answer_even_of_nothing_spares_the_reserves(make, answer):
    reply = await make(duckduckgo=answer).search(strategy="aggregate")
    assert [name for name, _ in outcomes(reply)] == ["duckduckgo"]


@pytest.mark.parametrize("profile", ["v1", "v2"])
async def test_the_default_profiles_have_three(host, sites, profile):
    replies = {name: wall(name) for name in ENGINES} | {
        "keenable": Reply("", 429),
        "exa": '{"error": {"code": -32000, "message": "rate limit"}}',
        "parallel": reserve_body("parallel", [("Tides", A, "")]),
    }
    engines = engines_at(**{name: sites(reply) for name, reply in replies.items()})
    reply = await host(SEARCH_PROFILE=profile, **engines | {"SEARCH_PROVIDERS": None}).search()
    assert outcomes(reply)[4:] == [("keenable", "blocked"), ("exa", "blocked"), ("parallel", "ok")]


async def test_whoever_chose_their_engines_is_sent_to_no_other(make, tmp_path):
    (tmp_path / "base.yaml").write_text(f"schema: 1\nname: base\n{PROFILE}")
    blocked = {"duckduckgo": wall("duckduckgo")}
    for server in (
        make(allowed="duckduckgo", **blocked),
        make("extends: base.yaml\nproviders: [duckduckgo]", **blocked),
    ):
        assert [name for name, _ in outcomes(await server.search())] == ["duckduckgo"]
    inherited = await make("extends: base.yaml").status()
    assert inherited["config"]["reserves"] == ["brave", "yahoo", "bing"]

"""`category` adds the profile's specialists to a search, and nothing else sends them a query."""

import json

import pytest

from tests.support.command import engines_at
from tests.support.engines import wall
from tests.support.host import outcomes, urls
from tests.support.pages import listing
from tests.support.site import Reply

WEB, PAPER = "https://a.example/tides", "https://doi.org/10.1/tides"


@pytest.fixture
def make(host, sites):
    works = {"results": [{"display_name": "Tide tables", "doi": PAPER}]}
    replies = {
        "duckduckgo": listing("duckduckgo", WEB),
        "brave": listing("brave", WEB),
        "openalex": json.dumps(works),
        "pubmed": json.dumps({"esearchresult": {"idlist": []}}),
        "arxiv": Reply(status=500),
    }

    def make(allowed=None, changed=(), **keywords):
        engines = {name: sites(reply) for name, reply in (replies | dict(changed)).items()}
        return host(**engines_at(**engines) | {"SEARCH_PROVIDERS": allowed}, **keywords)

    return make


@pytest.mark.parametrize("profile", ["v1", "v2"])
async def test_its_specialists_are_asked_beside_an_engine_and_only_when_named(make, profile):
    server = make(SEARCH_PROFILE=profile)
    assert outcomes(await server.search(category="any")) == [("duckduckgo", "ok")]
    reply = await server.search(category="papers")
    assert dict(outcomes(reply)) == {
        "openalex": "ok",
        "pubmed": "empty",
        "arxiv": "error",
        "duckduckgo": "ok",
    }
    assert (set(urls(reply)), reply["cache"]) == ({WEB, PAPER}, "miss")
    assert set((await server.status())["config"]["categories"]) == {"news", "papers", "code"}


async def test_the_next_engine_is_asked_if_nobody_has_anything(make):
    server = make(changed={"openalex": '{"results": []}', "duckduckgo": wall("duckduckgo")})
    assert outcomes(await server.search(category="papers"))[-1] == ("brave", "ok")


async def test_whoever_chose_their_engines_is_sent_to_no_specialist(make):
    for server in (make(allowed="duckduckgo"), make(profile="providers: [duckduckgo]")):
        reply = await server.search(category="papers")
        assert outcomes(reply) == [("duckduckgo", "ok")]
        assert "category=papers had no effect" in reply["notes"][-1]
    reply = await make(allowed="duckduckgo,brave,openalex").search(category="papers")
    assert outcomes(reply) == [("openalex", "ok"), ("duckduckgo", "ok")]


async def test_an_unknown_one_is_refused_and_the_library_alone_sends_nothing(make):
    server = make()
    assert "expected one of any, news, papers, code" in (await server.search(category="x"))["error"]
    reply = await server.search(category="papers", source="library")
    assert [name for name, _ in outcomes(reply)] == ["library"]
    assert "category was ignored" in reply["notes"][0]

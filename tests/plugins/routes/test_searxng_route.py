import asyncio
from dataclasses import replace

import pytest

from local_websearch import Request
from local_websearch.search.cache import QueryCache
from local_websearch.testing import ToolReplies, request_route
from local_websearch_plugins.routes.searxng import Searxng
from tests.support.command import engines_at
from tests.support.engines import results_page
from tests.support.host import routes_client
from tests.support.pages import article, listing
from tests.support.site import Reply

URLS = ["https://a.example/", "https://www.youtube.com/watch?v=F1xioXWb8CY", "https://c.example/"]
NOTHING = {"results": [], "attempts": [], "notes": []}


async def test_it_answers_as_searxng_and_shares_the_cache_with_mcp(host, sites):
    engine = sites(listing("duckduckgo", *URLS))
    server = host(**engines_at(duckduckgo=engine))
    client = routes_client(server)
    as_open_webui = "format=json&pageno=1&safesearch=1&language=all&time_range=&categories=&theme=x"
    reply = (await client.get(f"/searxng/search?q=tide+tables&{as_open_webui}")).json()
    results = sorted(reply["results"], key=lambda each: -each["score"])
    assert [each["url"] for each in results] == URLS
    assert (results[0]["title"], results[0]["content"]) == ("Tide tables 0", "Times of high water.")
    assert results[1]["iframe_src"].endswith("/embed/F1xioXWb8CY")
    assert reply["suggestions"] == []
    asked = len(engine.requests)
    posted = await client.post("/searxng/search", data={"q": "tide tables"})
    assert posted.json()["results"] == results
    assert ((await server.search())["cache"], len(engine.requests)) == ("exact", asked)


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("categories=news&engines=google,bing,duckduckgo", {"category": "news"}),
        ("categories=general&engines=google,bing,duckduckgo", {}),
        ("categories=general,images", {}),
        ("categories=IT", {"category": "code"}),
        ("engines=arxiv,google scholar,pubmed", {"category": "papers"}),
        ("engines=bing news", {"category": "news"}),
        ("engines=reddit", {"domain": "reddit.com"}),
        ("engines=reddit,google", {}),
        ("categories=videos&engines=google", {"domain": "youtube.com"}),
        ("pageno=2&language=de-DE", {"page": 2, "language": "de-DE"}),
        ("time_range=week", {"time_range": "week"}),
        ("categories=images&engines=google", None),
        ("engines=bing images,google images", None),
        ("pageno=6", None),
    ],
)
def test_filters_and_categories_become_ours(parameters, expected):
    tools = ToolReplies(web_search=NOTHING)
    reply = request_route(Searxng, Request(url=f"/searxng/search?q=a&{parameters}"), tools=tools)
    assert (reply.status, reply.json()["results"]) == (200, [])
    given = [{name: value for name, value in each.items() if value} for _, each in tools.calls]
    usual = {"query": "a", "max_results": 10, "page": 1}
    assert given == ([] if expected is None else [usual | expected])


async def test_a_failure_is_a_status_with_its_reason(host, sites):
    engines = engines_at(duckduckgo=sites(Reply("Down", 500)))
    client = routes_client(host(RATE_LIMIT_SEARCH_PER_MIN=1, **engines))
    for parameters, status, reason in (
        ("format=json", 400, "q: required"),
        ("q=a&pageno=two", 400, "pageno: expected a number"),
        ("q=a&time_range=decade", 400, "time_range: expected"),
        ("q=tides", 502, "duckduckgo"),
        ("q=moon", 429, "Rate limit exceeded"),
    ):
        reply = await client.get(f"/searxng/search?{parameters}")
        assert (reply.status_code, reason in reply.json()["error"]) == (status, True)
    assert 50 < int(reply.headers["Retry-After"]) <= 60


async def test_a_model_that_is_still_loading_does_not_use_up_a_short_deadline(host, sites):
    class Loading:
        embedder_name = "loading"

        async def embed(self, texts):
            waiting.append(texts)
            await asyncio.Event().wait()

    waiting = []
    app = host(**engines_at(duckduckgo=sites(listing("duckduckgo", *URLS)))).app
    cache = QueryCache(app.store.queries, Loading(), app.languages)
    app.search = replace(app.search, cache=cache)
    del app.tools  # They are built again, on that search.
    await app.tools.call("web_search", query="how to read tide tables")
    found = await app.tools.within(3).call("web_search", query="how do I read tide tables")
    assert (found["cache"], len(found["results"]), len(waiting)) == ("miss", 3, 1)


async def test_it_answers_offline_from_the_library(host, tmp_path):
    (folder := tmp_path / "notes").mkdir()
    (folder / "tides.md").write_text("# Tides\n\nSpring tides follow the new moon.")
    server = host(SEARCH_PROFILE="offline")
    await server.add(folder)
    client = routes_client(server)
    (result,) = (await client.get("/searxng/search?q=spring tides")).json()["results"]
    pages = await client.post("/tavily/extract", json={"urls": result["url"]})
    assert "follow the new moon" in pages.json()["results"][0]["raw_content"]


async def test_the_default_limits_let_a_chat_through(host, sites):
    def engine(seen):
        rows = [(seen.params.get("q", ""), "https://a.example/", "Times of high water.")]
        return results_page("duckduckgo", rows)

    site, unset = (
        sites(article()),
        {"RATE_LIMIT_SEARCH_PER_MIN": "", "RATE_LIMIT_FETCH_PER_MIN": ""},
    )
    client = routes_client(host(is_shared=True, **unset, **engines_at(duckduckgo=sites(engine))))
    searches = await asyncio.gather(*(client.get(f"/searxng/search?q=port {n}") for n in range(12)))
    assert {each.status_code for each in searches} == {200}
    urls = [f"{site.url}/{number}" for number in range(30)]
    assert (await client.post("/tavily/extract", json={"urls": urls})).json()[
        "failed_results"
    ] == []

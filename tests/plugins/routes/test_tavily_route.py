from datetime import UTC, datetime, timedelta

import pytest

from local_websearch import Request
from local_websearch.testing import ToolReplies, request_route
from local_websearch_plugins.routes.tavily import Extract, Search
from tests.support.command import engines_at
from tests.support.host import routes_client
from tests.support.pages import PROSE, article, listing, manual, page
from tests.support.site import Reply

NOTHING = {"results": [], "passages": [], "answered": None, "notes": []}
FACT = "Spring tides follow the new moon."


async def test_a_search_with_an_answer_and_pages(host, site, sites):
    urls = [site.add("/tides", article(fact=FACT)), f"{site.url}/gone"]
    client = routes_client(host(**engines_at(duckduckgo=sites(listing("duckduckgo", *urls)))))

    async def search(query, **fields):
        return (await client.post("/tavily/search", json={"query": query, **fields})).json()

    plain = await search("tide tables", max_results=1, unheard_of={"offline": True}, topic=None)
    assert [(each["url"], each["raw_content"]) for each in plain["results"]] == [(urls[0], None)]
    assert (plain["answer"], site.requests) == (None, [])
    full = await search(
        "what do spring tides follow?", include_answer="basic", include_raw_content="markdown"
    )
    read, gone = full["results"]
    assert [FACT in each for each in (full["answer"], read["content"], read["raw_content"])] == [
        True
    ] * 3
    assert gone["raw_content"] is None
    assert f"{urls[1]}: Could not fetch the page: HTTP 404" in full["notes"]
    assert (await search("tide tables for Zanzibar", include_answer=True))["answer"] is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"topic": "news", "time_range": "w", "days": 3}, {"category": "news", "time_range": "w"}),
        ({"topic": "finance", "search_depth": "advanced"}, {"deep": True}),
        ({"include_answer": "false", "max_results": "7"}, {"max_results": 7}),
        ({"days": 3}, {"start_date": str(datetime.now(UTC).date() - timedelta(days=3))}),
        ({"include_domains": ["a.example"]}, {"include_domains": ["a.example"]}),
        ({"exclude_domains": ["a.example"]}, {"exclude_domains": ["a.example"]}),
    ],
)
def test_filters_become_ours(fields, expected):
    tools = ToolReplies(web_search=NOTHING)
    request = Request(url="/tavily/search", method="POST", json={"query": "a", **fields})
    assert request_route(Search, request, tools=tools).status == 200
    ((_, given),) = tools.calls
    assert {name: value for name, value in given.items() if value} == {
        "query": "a",
        "max_results": 5,
        **expected,
    }


def test_an_uncertain_answer_says_so():
    passages = [{"url": "https://a.example/", "context": FACT}]
    tools = ToolReplies(
        web_search=NOTHING | {"answered": True, "confidence": "low", "passages": passages}
    )
    request = Request(url=Search.path, method="POST", json={"query": "a", "include_answer": True})
    answer = request_route(Search, request, tools=tools).json()["answer"]
    assert answer == f"This may not answer the question: {FACT}"


@pytest.mark.parametrize(
    ("route", "body", "reason"),
    [
        (Search, b"{", "must be a JSON object"),
        (Search, b'{"query": ["a"]}', "query: required"),
        (Search, b'{"query": "a", "max_results": 1e999}', "max_results: expected a number"),
        (Extract, b"{}", "urls: required"),
        (Extract, b'{"urls": [{}]}', "urls: expected a list of texts"),
        (Extract, b'{"urls": [%s"a"]}' % (b'"a",' * 100), "more than the limit of 100"),
    ],
)
def test_a_bad_request_gives_its_reason_where_tavilys_clients_look(route, body, reason):
    reply = request_route(route, Request(url=route.path, method="POST", body=body))
    assert (reply.status, reason in reply.json()["detail"]["error"]) == (400, True)


async def test_one_failed_page_fails_no_other(host, site):
    good = site.add("/a", page("Tides", f'<p>See <a href="/b">the moon</a>. {PROSE * 3}</p>'))
    client = routes_client(host())
    await client.post("/tavily/extract", json={"urls": good})  # The workers have started.
    failing = {
        f"{site.url}/gone": "HTTP 404",
        site.add("/slow", Reply(article(), delay=60)): "timed out",
        "file:///notes.txt": "Could not fetch",
        "no url": "Invalid arguments",
    }
    fields = {"urls": [*failing, good], "timeout": 2, "format": "text"}
    reply = (await client.post("/tavily/extract", json=fields)).json()
    (read,) = reply["results"]
    assert (read["url"], read["title"], "See the moon." in read["raw_content"]) == (
        good,
        "Tides",
        True,
    )
    assert [each["url"] for each in reply["failed_results"]] == list(failing)
    assert [
        each for each in reply["failed_results"] if failing[each["url"]] not in each["error"]
    ] == []


async def test_the_guard_holds(host, site):
    client = routes_client(host(FETCH_ALLOW_HOSTS=""))
    reply = await client.post("/tavily/extract", json={"urls": [site.add("/a", article())]})
    assert "blocked for security reasons" in reply.json()["failed_results"][0]["error"]
    assert site.requests == []


async def test_a_long_page_comes_whole_and_a_query_gives_excerpts(host, site):
    text = "".join(f"Line {number} of the log.\n" for number in range(12_000))
    log = site.add("/log.txt", Reply(text, media_type="text/plain"))
    client = routes_client(host())

    async def extract(url, **fields):
        reply = await client.post("/tavily/extract", json={"urls": [url], **fields})
        return reply.json()["results"][0]["raw_content"]

    assert (await extract(log)).strip() == text.strip()
    excerpts = await extract(site.add("/m", manual()), query="when was the lighthouse painted?")
    assert ("1987" in excerpts, len(excerpts) < 5_000) == (True, True)
    assert "Station 39" in await extract(f"{site.url}/m", query="Zanzibar")


async def test_a_spent_limit_is_a_429_unless_pages_would_be_lost(host, sites):
    site, client = sites(article()), routes_client(host(RATE_LIMIT_FETCH_PER_MIN=1))
    some = await client.post("/tavily/extract", json={"urls": [f"{site.url}/a", f"{site.url}/b"]})
    assert len(some.json()["results"]) == 1
    assert "Rate limit exceeded" in some.json()["failed_results"][0]["error"]
    none = await client.post("/tavily/extract", json={"urls": [f"{site.url}/c"]})
    assert (none.status_code, int(none.headers["Retry-After"]) > 50) == (429, True)

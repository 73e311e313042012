"""The keyless services: Keenable, and the two behind MCP."""

import json
from datetime import UTC, date, datetime

import pytest

from local_websearch import BlockedError, Query, SearchResult, UnrecognisedError, WebSearchError
from local_websearch.testing import build, reply, search
from local_websearch_plugins.providers.exa import Exa
from local_websearch_plugins.providers.keenable import Keenable
from local_websearch_plugins.providers.parallel import Parallel
from tests.support.reserves import as_event, reserve_body, tool_message

ALL = pytest.mark.parametrize("provider", [Keenable, Exa, Parallel])
MCP = pytest.mark.parametrize("provider", [Exa, Parallel])
ROWS = [
    ("Çay\u2028& tides", "https://a.example/", "## Twice\n\n---\n\na [day](https://b.example/)"),
    (None, "https://c.example/x", "The rate limit: No search results found"),
]


def request(provider, query, **settings):
    return build(provider, settings=settings).build_request(query)


@ALL
def test_results_have_plain_snippets_and_a_title_in_any_case(provider):
    assert search(provider, "q", reply(reserve_body(provider.name, ROWS))) == [
        SearchResult(
            title=ROWS[0][0], url=ROWS[0][1], snippet="Twice --- a day", published=date(2024, 2, 3)
        ),
        SearchResult(
            title="c.example", url=ROWS[1][1], snippet=ROWS[1][2], published=date(2024, 2, 3)
        ),
    ]


@ALL
def test_only_its_own_word_makes_a_reply_empty(provider):
    assert search(provider, "q", reply(reserve_body(provider.name, []))) == []
    for body in ("", "{}", "<html>Sign in</html>", json.dumps(tool_message("A new format"))):
        with pytest.raises(UnrecognisedError):
            search(provider, "q", reply(body))


@ALL
def test_a_reply_cut_anywhere_is_not_a_success(provider):
    body = reserve_body(provider.name, ROWS).rstrip()
    plugin = build(provider)
    for end in range(0, len(body), 11):
        with pytest.raises(UnrecognisedError):
            plugin.parse(reply(body[:end]))


@ALL
def test_a_429_gives_the_wait_and_the_variable(provider):
    with pytest.raises(BlockedError, match=f"{provider.name.upper()}_API_KEY") as refusal:
        search(provider, "q", reply(status=429, headers={"Retry-After": "90"}))
    assert refusal.value.retry_after == 90


@ALL
def test_a_key_is_sent_in_a_header_and_named_when_it_is_refused(provider):
    settings = {f"{provider.name.upper()}_API_KEY": "s3cret"}
    sent = request(provider, Query(text="q"), **settings)
    assert "s3cret" in " ".join(sent.headers.values())
    assert not sent.url.endswith("/public")
    with pytest.raises(BlockedError, match="_API_KEY was not accepted"):
        search(provider, "q", reply(status=401), settings=settings)


@MCP
@pytest.mark.parametrize("wrap", [json.dumps, as_event])
@pytest.mark.parametrize(
    ("message", "error"),
    [
        ({"error": {"code": -32000, "message": "The free rate limit is reached"}}, BlockedError),
        (tool_message("Search error (402): no credits", isError=True), BlockedError),
        ({"error": {"code": -32602, "message": "Unknown argument"}}, WebSearchError),
        (tool_message("Title: Oops\nURL: https://a.example/", isError=True), WebSearchError),
    ],
)
def test_a_failure_under_http_200(provider, wrap, message, error):
    with pytest.raises(WebSearchError) as raised:
        search(provider, "q", reply(wrap(message)))
    assert raised.type is error


def test_exa_may_refuse_with_only_a_flag():
    message = tool_message("Make a key", _meta={"ai.exa/rateLimited": True})
    with pytest.raises(BlockedError, match="rate limit"):
        search(Exa, "q", reply(as_event(message)))


@MCP
def test_notifications_and_comments_in_a_stream_are_skipped(provider):
    message = reserve_body(provider.name, ROWS).removeprefix("event: message\ndata: ")
    stream = f": ping\n\n{as_event({'method': 'notifications/message'})}data: {message}"
    assert len(search(provider, "q", reply(stream.replace("\n", "\r\n")))) == 2


def test_parallel_may_give_its_results_only_as_text():
    found = {"results": [{"url": "https://a.example/", "title": "Tides", "excerpts": ["a", "b"]}]}
    (result,) = search(Parallel, "q", reply(json.dumps(tool_message(json.dumps(found)))))
    assert result.snippet == "a ... b"


def test_each_is_sent_only_the_arguments_that_it_knows():
    since = datetime(2025, 1, 1, tzinfo=UTC)
    query = Query(text="q", domain="a.example", since=since, end_date=date(2025, 2, 1), limit=7)
    assert request(Keenable, query).json == {
        "query": "q",
        "max_results": 7,
        "snippet_max_length": 400,
        "site": "a.example",
        "published_after": "2025-01-01",
        "published_before": "2025-02-01",
    }
    assert request(Exa, query).json["params"] == {
        "name": "web_search_exa",
        "arguments": {
            "query": "q site:a.example",
            "objective": "q site:a.example",
            "numResults": 7,
        },
    }
    arguments = request(Parallel, query).json["params"]["arguments"]
    assert arguments.keys() == {"objective", "search_queries", "session_id"}
    assert arguments["search_queries"] == ["q site:a.example"]

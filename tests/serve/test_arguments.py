import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.search.model import SearchRequest
from local_websearch.serve.arguments import ArgumentError, Arguments
from local_websearch.serve.fetch_tool import fetch_call
from local_websearch.serve.mcp import instructions
from local_websearch.serve.search_tool import search_request
from local_websearch.serve.tools import declarations
from local_websearch.supervision import Chain, Languages
from local_websearch.testing import build
from local_websearch_plugins.languages import Common

LANGUAGES = Languages(Chain([build(Common)]))
TOOLS = declarations(online=True, plugins=Chain([]))
OPTIONAL = [name for name in TOOLS[0]["inputSchema"]["properties"] if name != "query"]


def search(given):
    return search_request(Arguments(given), LANGUAGES)


def fetch(given):
    return fetch_call(Arguments(given)).request


def notes(read, given):
    arguments = Arguments(given)
    search_request(arguments, LANGUAGES) if read is search else fetch_call(arguments)
    return arguments.notes


@pytest.mark.parametrize("count", ["5", 5.0, " 5 ", [5]])
def test_values_take_their_evident_meaning(count):
    given_arguments = {
        "query": 2026,
        "max_results": count,
        "deep": "True",
        "timeRange": "Week",
        "strategy": "AUTO",
        "domain": ["Example.org"],
        "language": "DE_de",
        "unknown": {},
    }
    assert search(given_arguments) == SearchRequest(
        query="2026",
        deep=True,
        time_range="week",
        strategy="auto",
        domain="example.org",
        language=("de", "DE"),
    )


@pytest.mark.parametrize("nothing", [None, "", "null", ["null"], [], "None", '["null"]'])
def test_nothing_is_as_if_omitted_but_the_word_null_is_a_query(nothing):
    given = {"query": "null", **dict.fromkeys(OPTIONAL, nothing)}
    assert (search(given), notes(search, given)) == (SearchRequest(query="null"), [])


def test_counts_past_a_limit_are_clamped_with_a_note():
    given = {"query": "q", "max_results": 99}
    assert (search(given).max_results, notes(search, given)) == (
        20,
        ["max_results was clamped to 20."],
    )
    assert search({"query": "q", "max_results": 0}).max_results == 1
    assert fetch({"url": "a.b", "max_length": 1e9}).max_length == 100_000


@pytest.mark.parametrize(
    ("read", "tool", "given"), [(search, 0, {"query": "q"}), (fetch, 1, {"url": "a.b"})]
)
def test_a_strict_client_can_send_every_argument_and_choose_nothing(read, tool, given):
    empty = {"string": "", "array": []}
    every = {
        name: each["default"] if "default" in each else empty[each["type"]]
        for name, each in TOOLS[tool]["inputSchema"]["properties"].items()
    }
    assert (read(every | given), notes(read, every | given)) == (read(given), [])


@pytest.mark.parametrize(
    ("habit", "meant"),
    [
        ({"query": ["q", "r", "Q"]}, {"queries": ["r"]}),
        ({"query": "", "queries": '["q", "r"]'}, {"queries": "r"}),
        ({"count": 3}, {"max_results": 3}),
        ({"numResults": "3"}, {"limit": 3}),
        ({"domain": ["b.org", "https://www.a.org/x"]}, {"include_domains": ["a.org", "b.org"]}),
        ({"allowed_domains": "a.org, b.org/Docs/"}, {"includeDomains": ["b.org/docs/*", "a.org"]}),
        ({"blocked_domains": ["*.a.org"]}, {"exclude_domains": "a.org"}),
        (
            {"domain": "a.org", "include_domains": ["x.a.org", "b.org"]},
            {"include_domains": "x.a.org"},
        ),
        ({"freshness": "pw"}, {"time_range": "past week"}),
        ({"freshness": "2025-01-01to2025-02-28"}, {"start_date": "2025", "end_date": "2025-02"}),
        ({"startDate": "2025-01-01T00:00:00Z", "page": 0}, {"start_date": "2025/1/1"}),
    ],
)
def test_habits_are_understood(habit, meant):
    assert (
        search({"query": "q", **habit}) == search({"query": "q", **meant}) != search({"query": "q"})
    )
    assert notes(search, {"query": "q", **habit}) == []


@pytest.mark.parametrize(
    "given",
    [
        {"url": ["a.b/1,2", "c.d"]},
        {"url": "a.b/1,2", "urls": ["a.b/1,2", "c.d"]},
        {"url": "null", "urls": "a.b/1,2, c.d"},
        {"urls": "https://a.b/1,2,https://c.d"},
    ],
)
def test_several_urls_however_they_are_sent(given):
    assert [each.url for each in fetch(given).addresses] == ["https://a.b/1,2", "https://c.d/"]


@pytest.mark.parametrize(
    ("read", "given", "note"),
    [
        (search, {"safe_search": True, "topic": ""}, "Ignored, as unknown: safe_search, topic."),
        (search, {"max_results": 3, "count": 9}, "count was ignored: max_results was given too."),
        (search, {"queries": list("abcdef")}, "Only the first 5 of 7 queries were asked"),
        (search, {"time_range": "day", "end_date": "2020"}, "time_range was ignored"),
        (search, {"domain": "a.org", "include_domains": "b.org"}, "domain and include_domains"),
        (fetch, {"find": "x"}, "query was ignored: find was given too."),
        (fetch, {"start_index": 5}, "start_index was ignored"),
        (fetch, {"view": "image"}, "query was ignored: view=image"),
        (
            fetch,
            {"urls": [f"a.b/{n}" for n in range(11)]},
            "The limit is 10 URLs a call: 2 more, from a.b/9",
        ),
    ],
)
def test_nothing_is_ignored_in_silence(read, given, note):
    (said,) = notes(read, {"query": "q", **({"url": "a.b"} if read is fetch else {}), **given})
    assert said.startswith(note)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " "}, "query: required"),
        ({"query": "x" * 2001}, "query: is longer than the limit of 2,000 characters"),
        ({"query": {"text": "a"}}, "query: expected text, or a list of texts"),
        ({"query": "q", "page": 6}, "page: the limit is 5"),
        ({"query": "q", "start_date": "2026-02-30"}, "start_date: expected a date such as"),
        ({"query": "q", "end_date": "03/04/2026"}, "end_date: expected a date such as"),
        (
            {"query": "q", "start_date": "2026", "end_date": "2025"},
            "start_date: 2026-01-01 is after",
        ),
        (
            {"query": "q", "domain": "x.a.org", "exclude_domains": "a.org"},
            "exclude_domains: it excludes",
        ),
        ({"url": "a.b", "view": "section"}, "view: section needs a #fragment"),
        ({"query": "q", "max_results": True}, 'max_results: expected a whole number (got "true")'),
        ({"query": "q", "domain": "a@!"}, "domain: expected one host name"),
        (
            {"query": "q", "strategy": "best", "deep": 2},
            'strategy: expected one of fallback, aggregate, auto (got "best"); deep: expected true',
        ),
        ({"url": "not a url"}, "url: expected a URL"),
        ({"url": "a.b/" + "x" * 8200}, "url: is longer than the limit of 8,192"),
        ({"url": "a.b", "start_index": -1}, "start_index: expected a whole number from 0"),
    ],
)
def test_a_value_that_cannot_be_understood_names_the_argument(arguments, message):
    read = fetch if "url" in arguments else search
    with pytest.raises(ArgumentError, match=re.escape(f"Invalid arguments: {message}")):
        read(arguments)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)
names = st.sampled_from([name for tool in TOOLS for name in tool["inputSchema"]["properties"]])


@given(st.dictionaries(names, values))
def test_any_arguments_give_a_request_within_limits_or_a_short_error(arguments):
    try:
        within_limits = 1 <= search({"query": "q", **arguments}).max_results <= 20
        within_limits &= fetch({"url": "a.b", **arguments}).wanted.start_index >= 0
    except ArgumentError as error:
        within_limits = len(str(error)) < 1_500
    assert within_limits


def test_the_schemas_are_portable_and_small():
    assert len(json.dumps(TOOLS)) < 6_000
    for tool in TOOLS:
        schema = tool["inputSchema"]
        assert {"type", "properties"} <= set(schema) <= {"type", "properties", "required"}
        for each in schema["properties"].values():
            assert set(each) <= {
                "type",
                "description",
                "enum",
                "minimum",
                "maximum",
                "default",
                "items",
            }
            assert each["type"] in ("string", "integer", "boolean", "array")
            assert each.get("items") == ({"type": "string"} if each["type"] == "array" else None)
            assert "enum" not in each or each["default"] in each["enum"]
            assert each.get("default", "") is not None
            assert all(option.isalpha() for option in each.get("enum", ()))


def test_offline_nothing_promises_the_web():
    for online in (True, False):
        said = f"{instructions(online=online)} {declarations(online=online, plugins=Chain([]))}"
        assert ("the web" in said) == online

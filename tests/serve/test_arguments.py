import json
import re
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.languages import Languages
from local_websearch.search.model import SearchRequest
from local_websearch.serve.arguments import ArgumentError, Arguments
from local_websearch.serve.schemas import TOOLS
from local_websearch.supervision import Chain
from local_websearch.testing import build
from local_websearch_plugins.languages import Common

LANGUAGES = Languages(Chain([build(Common)]))
OPTIONAL = [name for name in TOOLS[0]["inputSchema"]["properties"] if name != "query"]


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
    assert Arguments(given_arguments).search(LANGUAGES) == SearchRequest(
        query="2026",
        deep=True,
        time_range="week",
        strategy="auto",
        domain="example.org",
        language=("de", "DE"),
    )


@pytest.mark.parametrize("nothing", [None, "", "null", ["null"], [], "None", '["null"]'])
def test_nothing_is_as_if_omitted_but_the_word_null_is_a_query(nothing):
    arguments = Arguments({"query": "null", **dict.fromkeys(OPTIONAL, nothing)})
    assert arguments.search(LANGUAGES) == SearchRequest(query="null")


def test_counts_past_a_limit_are_clamped_with_a_note():
    search, fetch = Arguments({"query": "q", "max_results": 99}), {"url": "a.b", "max_length": 1e9}
    assert (search.search(LANGUAGES).max_results, search.notes) == (
        20,
        ["max_results was clamped to 20."],
    )
    assert Arguments({"query": "q", "max_results": 0}).search(LANGUAGES).max_results == 1
    assert Arguments(fetch).fetch().max_length == 100_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"query": " "}, "query: required"),
        ({"query": "x" * 2001}, "query: is longer than the limit of 2,000 characters"),
        ({"query": ["a", "b"]}, "query: expected one value"),
        ({"query": "q", "max_results": True}, 'max_results: expected a whole number (got "true")'),
        ({"query": "q", "domain": "a.org, b.org"}, "domain: expected one host name"),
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
    read = (
        Arguments(arguments).fetch
        if "url" in arguments
        else partial(Arguments(arguments).search, LANGUAGES)
    )
    with pytest.raises(ArgumentError, match=re.escape(f"Invalid arguments: {message}")):
        read()


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)
names = st.sampled_from([name for tool in TOOLS for name in tool["inputSchema"]["properties"]])


@given(st.dictionaries(names, values))
def test_any_arguments_give_a_request_within_limits_or_a_short_error(arguments):
    try:
        within_limits = (
            1 <= Arguments({"query": "q", **arguments}).search(LANGUAGES).max_results <= 20
        )
        within_limits &= Arguments({"url": "a.b", **arguments}).fetch().start_index >= 0
    except ArgumentError as error:
        within_limits = len(str(error)) < 1_500
    assert within_limits


def test_the_schemas_are_portable_and_small():
    assert len(json.dumps(TOOLS)) < 3_900
    for tool in TOOLS:
        schema = tool["inputSchema"]
        assert {"type", "properties"} <= set(schema) <= {"type", "properties", "required"}
        for each in schema["properties"].values():
            assert set(each) <= {"type", "description", "enum", "minimum", "maximum", "default"}
            assert each["type"] in ("string", "integer", "boolean")
            assert each.get("default", "") is not None
            assert all(option.isalpha() for option in each.get("enum", ()))

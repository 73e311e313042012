import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evals.material import ROOT
from local_websearch.testing import build
from local_websearch_plugins.intents.rules import Rules

LINES = (ROOT / "evals/search-routing/queries.jsonl").read_text(encoding="utf-8").splitlines()
ROWS = [json.loads(line) for line in LINES]
DECIDED = {"technical", "research", "news", "commercial", "shopping", "local", "navigational"}


def classify(query):
    return asyncio.run(build(Rules).classify(query))


def test_the_routing_set_covers_every_intent():
    assert {row["intent"] for row in ROWS} == DECIDED | {"general"}
    assert len({row["query"] for row in ROWS}) == len(ROWS) >= 160


def test_the_rules_return_what_each_row_records():
    assert [row for row in ROWS if classify(row["query"]) != row["heuristic"]] == []


def test_the_rules_decide_half_of_the_set_and_nearly_always_rightly():
    verdicts = [found == row["intent"] for row in ROWS if (found := classify(row["query"]))]
    assert len(ROWS) / 2 <= len(verdicts) < len(ROWS)
    assert sum(verdicts) / len(verdicts) >= 0.97


@pytest.mark.parametrize(
    ("query", "intent"),
    [
        ("POSTGRESQL CONNECTION POOLING BEST PRACTICES", "technical"),
        ("latest python version", "technical"),
        ("React 19 breaking changes", "technical"),
        ("sqlite wal mode", "technical"),
        ("postgres vs mysql benchmark", "research"),
        ("c++ template syntax", "technical"),
        ("C# async streams", "technical"),
        (".NET 9 migration", "technical"),
        ("ŞİRKETLERİN listesi", "commercial"),
        ("çevremde veteriner", "local"),
        ("buzdolabı FİYATLARINDA", "shopping"),
        ("buzdolabi fiyatlari", "shopping"),
        ("  Example.COM/pricing ", "navigational"),
        ("https://socket.io/docs", "navigational"),
    ],
)
def test_evident_wording_decides(query, intent):
    assert classify(query) == intent


@pytest.mark.parametrize(
    "query",
    [
        "",
        "latest",
        "latest iphone",
        "asp.net",
        "socket.io",
        "node.js",
        "main.py",
        "how to clean windows",
        "nearest star to the sun",
        "how to study",
        "why did egg prices rise",
        "go kart tracks list",
        "how to become a java developer",
        "price elasticity of demand",
        "felsefeye giriş",
    ],
)
def test_a_lookalike_does_not_decide(query):
    assert classify(query) is None


@pytest.mark.parametrize("query", ["buy flowers near me", "docker install news", "ucuz firmalar"])
def test_two_intents_defer(query):
    assert classify(query) is None


@given(st.text(max_size=200))
def test_any_text_gives_an_intent_or_none(query):
    assert classify(query) in DECIDED | {None}

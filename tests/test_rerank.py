import asyncio
import math
import time

import pytest

from local_websearch import NotReadyError, Reranker
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain
from local_websearch.testing import build
from tests.support.models import Bm25, CrossEncoder, local_models, rerankers

NO_MODELS = local_models(enabled=False)
TEXTS = ["Ferry fares", "Harbour history", "Parking", "High tide times at Whitby harbour today"]
QUERY = "high tide times whitby"


def one_engine(count):
    return [1 / (61 + place) for place in range(count)]


def scoring(answer, share=0.7):
    class Scripted(Reranker):
        name = "scripted"
        weight = share

        async def score(self, query, texts):
            if isinstance(answer, Exception):
                raise answer
            return await asyncio.sleep(60) if answer == "never" else answer

    return Scripted


async def order(*plugins, query=QUERY, texts=TEXTS, prior=None, models=NO_MODELS, **keywords):
    prior = prior or one_engine(len(texts))
    return await rerankers(models, *plugins).order(query, texts, prior, **{"seconds": 5} | keywords)


async def test_with_models_switched_off_words_decide_and_nothing_is_said():
    ordering = await order(CrossEncoder, Bm25)
    assert (ordering.indexes[0], ordering.reranker, ordering.notes) == (3, "bm25", [])


async def test_an_absent_model_is_worth_a_note(tmp_path):
    ordering = await order(CrossEncoder, Bm25, models=local_models(cache_dir=tmp_path))
    assert ordering.reranker == "bm25"
    assert "the reranking model is not installed" in ordering.notes[0]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (NotReadyError("still warming"), "still warming"),
        (KeyError("oops"), "KeyError"),
        ([1, 2], "2 scores for 4 texts"),
        ([1, math.nan, 2, 3], "not a finite number"),
        (None, "TypeError"),
        ("never", "ran out of time"),
    ],
)
async def test_a_failing_reranker_passes_to_the_next(answer, cause):
    ordering = await order(scoring(answer), Bm25, seconds=1)
    assert (ordering.indexes[0], ordering.reranker) == (3, "bm25")
    (note,) = ordering.notes
    assert cause in note


async def test_a_weight_out_of_range_is_the_plugins_fault():
    assert "weight" in (await order(scoring([1, 2, 3, 4], share=-1), Bm25)).notes[0]


async def test_without_any_reranker_the_engines_order_stands():
    ordering = await order(CrossEncoder)
    assert (ordering.indexes, ordering.reranker) == ([0, 1, 2, 3], None)
    assert (await order(Bm25, texts=[])).indexes == []


@pytest.mark.parametrize(("weight", "indexes"), [(0, [0, 1, 2, 3]), (1, [3, 2, 1, 0])])
@pytest.mark.parametrize("scale", [1e-6, 1e6])
async def test_the_weight_decides_whatever_the_scale(weight, indexes, scale):
    scores = [scale * score for score in (-2, -1, 0, 1)]
    assert (await order(scoring(scores, weight))).indexes == indexes


async def test_agreement_between_engines_outweighs_a_small_lead():
    close = scoring([0, 8.7, 0, 10])
    assert (await order(close)).indexes[0] == 3
    assert (await order(close, prior=[3 / 61, 3 / 62, 1 / 63, 1 / 64])).indexes[0] == 1


@pytest.mark.parametrize(
    ("query", "url", "first"),
    [
        ("ferry fares", "", 0),
        ("Sea Link official site", "https://www.sealink.example/", 0),
        ("sealink ferry fares", "https://sealink.example/", 0),
        ("sealink", "https://other.example/", 3),
        ("why did sealink raise ferry fares", "https://sealink.example/", 3),
    ],
)
async def test_a_first_hit_that_the_query_names_stays_first(query, url, first):
    assert (await order(scoring([0, 1, 2, 9]), query=query, first_url=url)).indexes[0] == first


async def test_a_reranker_that_ran_out_of_time_is_rested():
    now, asked = [0.0], []

    class Starved(Reranker):
        name = "starved"

        async def score(self, query, texts):
            asked.append(now[0])
            await asyncio.sleep(60 if len(asked) == 1 else 0)
            return range(len(texts))

    chain = Rerankers(Chain([plugin := build(Starved)]), lambda: now[0], fair_seconds=0.1)
    with pytest.raises(TimeoutError):
        await chain.score(plugin, QUERY, TEXTS, time.monotonic() + 0.2)
    with pytest.raises(NotReadyError, match="too slow"):
        await chain.score(plugin, QUERY, TEXTS, time.monotonic() + 30)
    now[0] = 60
    assert await chain.score(plugin, QUERY, TEXTS, time.monotonic() + 30) == [0, 1, 2, 3]
    assert asked == [0, 60]

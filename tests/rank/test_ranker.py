import asyncio
import math
import time
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document, NotReadyError, Reranker
from local_websearch.rank.rerankers import Rerankers
from local_websearch.supervision import Chain
from local_websearch.testing import build
from tests.support.models import Bm25, CrossEncoder, local_models, ranker

NO_MODELS = local_models(enabled=False)
TEXTS = ["Ferry fares", "Harbour history", "Parking", "High tide times at Whitby harbour today"]
QUERY = "high tide times whitby"

NAMES = ("fill", "copy", "swap16", "poolSize", "allocUnsafe")
MANUAL = Document(
    content="# Bytes\n\n"
    + "\n".join(f"- [`bytes.{name}`](#{name})" for name in NAMES)
    + "".join(
        f"\n\n## `bytes.{name}`\n\n{text}"
        for name, text in zip(
            NAMES,
            (
                "Sets every byte to a value.",
                "Moves bytes to a target. To fill it instead, see above.",
                "Throws if the length is odd.",
                "The default is 8192.",
                "The memory is not cleared, so it may hold old secrets.",
            ),
            strict=True,
        )
    )
)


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


async def order(*rerankers, query=QUERY, texts=TEXTS, prior=None, models=NO_MODELS, **keywords):
    prior = prior or one_engine(len(texts))
    return await ranker(models, *rerankers).order(query, texts, prior, **{"seconds": 5} | keywords)


async def select(query, *pages, characters=3_000, seconds=30):
    chosen = ranker(NO_MODELS, CrossEncoder, Bm25)
    return await chosen.passages(query, pages, characters=characters, seconds=seconds)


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


@pytest.mark.parametrize(
    ("query", "heading"),
    [
        ("bytes.fill", "bytes.fill"),
        ("SWAP16", "bytes.swap16"),
        ("what is the pool size", "bytes.poolSize"),
        ("is memory cleared", "bytes.allocUnsafe"),
    ],
)
async def test_words_alone_find_a_name_or_a_fact_and_not_the_table_of_contents(query, heading):
    selection = await select(query, Document(content="Nothing to see."), MANUAL)
    best = selection.passages[0]
    assert (best.page, best.heading, selection.answered) == (1, heading, True)


async def test_passages_are_given_even_when_none_answers():
    selection = await select("when do swallows migrate", MANUAL)
    assert not selection.answered
    assert [passage.answers for passage in selection.passages] == [False] * 4
    assert (await select("anything", Document(content=" "))).passages == []


async def test_a_mirrored_passage_is_quoted_once():
    selection = await select("length is odd", MANUAL, MANUAL)
    assert [each.page for each in selection.passages if each.heading == "bytes.swap16"] == [0]


async def test_an_example_given_in_two_dialects_is_quoted_once():
    example = (
        "const tide = new Tide();\n" + "tide.rise(by, a, metre, each, hour, until, noon);\n" * 8
    )
    dialects = (f"```{name}\n{example}```" for name in ("mjs", "cjs"))
    page = Document(content="## Tide\n\n" + "\n\n".join(dialects))
    assert len((await select("tide rise", page)).passages) == 1


async def test_quotations_keep_to_the_budget_and_each_opens_at_its_offset():
    entry = "`gauge_{0}`\n: The [depth](http://a.example/{0}) of gauge {0}. " + "More on it. " * 12
    page = Document(content="\n\n".join(map(entry.format, range(40))))
    for characters in (500, 1_500):
        passages = (await select("gauge depth", page, characters=characters)).passages
        quotes = {each.quote for each in passages if each.answers}
        assert characters / 2 < sum(len(each.text) for each in quotes) <= characters
        assert all(page.content.startswith(each.text[:10], each.start) for each in quotes)
        assert not any("http" in each.text for each in quotes)


async def test_a_later_part_of_an_entry_is_quoted_under_its_name():
    more = "It does a good deal more besides. " * 16
    entries = (
        f"`{name}()`\n: {more}\n\n  Parameters:\n  : {more}\n\n    Waits {wait} seconds. {more}"
        for name, wait in (("connect", "five"), ("close", "nine"))
    )
    page = Document(content="# API\n\n" + "\n\n".join(entries))
    best = (await select("five seconds", page, characters=1)).passages[0]
    assert best.quote.text.startswith("`connect()`\nParameters:\nWaits five seconds.")


@pytest.mark.parametrize(("share", "scale"), [(0.7, 1e-6), (0.7, 1e300), (1, 1)])
async def test_a_reranker_of_any_scale_chooses_the_passage(share, scale):
    class Contrary(Reranker):
        name = "contrary"
        weight = share

        async def score(self, query, texts):
            return [scale * ("Moves" in text) for text in texts]

    chosen = ranker(NO_MODELS, Contrary)
    selection = await chosen.passages("bytes", [MANUAL], characters=500, seconds=30)
    assert (selection.reranker, selection.passages[0].heading) == ("contrary", "bytes.copy")


async def test_a_reranker_that_ran_out_of_time_is_rested():
    now, asked = [0.0], []

    class Starved(Reranker):
        name = "starved"

        async def score(self, query, texts):
            asked.append(now[0])
            await asyncio.sleep(60 if len(asked) == 1 else 0)
            return range(len(texts))

    rerankers = Rerankers(Chain([plugin := build(Starved)]), lambda: now[0], fair_seconds=0.1)
    with pytest.raises(TimeoutError):
        await rerankers.score(plugin, QUERY, TEXTS, time.monotonic() + 0.2)
    with pytest.raises(NotReadyError, match="too slow"):
        await rerankers.score(plugin, QUERY, TEXTS, time.monotonic() + 30)
    now[0] = 60
    assert await rerankers.score(plugin, QUERY, TEXTS, time.monotonic() + 30) == [0, 1, 2, 3]
    assert asked == [0, 60]


async def test_a_huge_page_neither_overruns_nor_crowds_out_the_others():
    huge = Document(content="".join(f"Filler paragraph number {n}.\n\n" for n in range(100_000)))
    selection = await select("swap16", huge, MANUAL, seconds=0.05)
    assert (selection.passages[0].page, selection.answered) == (1, True)
    assert "Time ran out" in selection.notes[0]


texts = st.lists(st.sampled_from(["# Tide\n", "\n\n", "High tide. " * 20]) | st.text()).map("".join)


@given(st.text() | st.just("tide"), st.lists(texts, max_size=3))
def test_passages_are_short_and_do_not_overlap(query, contents):
    pages = [Document(content=content) for content in contents]
    passages = asyncio.run(select(query, *pages)).passages
    assert all(0 < len(contents[p.page][p.start : p.end]) <= 600 for p in passages)
    for a, b in combinations(passages, 2):
        assert a.page != b.page or a.end <= b.start or b.end <= a.start

"""The built-in quoter as the host runs it, with no models."""

import asyncio
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document, Reranker
from local_websearch.quoting import quoted
from tests.support.models import Bm25, CrossEncoder, local_models, quoting

NO_MODELS = local_models(enabled=False)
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


async def select(query, *pages, characters=3_000, seconds=30):
    chosen = quoting(NO_MODELS, CrossEncoder, Bm25)
    return await chosen.quote(query, pages, characters=characters, seconds=seconds)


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
    found = await select(query, Document(content="Nothing to see."), MANUAL)
    best = found.passages[0]
    assert (best.document, best.heading, found.confidence) == (1, heading, "high")


async def test_passages_are_given_even_when_none_answers():
    found = await select("when do swallows migrate", MANUAL)
    assert found.confidence == "none"
    assert [passage.quoted for passage in found.passages] == [False] * 4
    assert (await select("anything", Document(content=" "))).passages == []


async def test_a_mirrored_passage_is_quoted_once():
    found = await select("length is odd", MANUAL, MANUAL)
    assert [each.document for each in found.passages if each.heading == "bytes.swap16"] == [0]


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
        quotes = quoted(passages)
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
    assert best.text.startswith("`connect()`\nParameters:\nWaits five seconds.")


@pytest.mark.parametrize(("share", "scale"), [(0.7, 1e-6), (0.7, 1e300), (1, 1)])
async def test_a_reranker_of_any_scale_chooses_the_passage(share, scale):
    class Contrary(Reranker):
        name = "contrary"
        weight = share

        async def score(self, query, texts):
            return [scale * ("Moves" in text) for text in texts]

    chosen = quoting(NO_MODELS, Contrary)
    found = await chosen.quote("bytes", [MANUAL], characters=500, seconds=30)
    assert found.passages[0].heading == "bytes.copy"


async def test_a_huge_page_neither_overruns_nor_crowds_out_the_others():
    huge = Document(content="".join(f"Filler paragraph number {n}.\n\n" for n in range(100_000)))
    found = await select("swap16", huge, MANUAL, seconds=0.05)
    assert (found.passages[0].document, found.confidence) == (1, "high")
    assert "Time ran out" in found.notes[0]


texts = st.lists(st.sampled_from(["# Tide\n", "\n\n", "High tide. " * 20]) | st.text()).map("".join)


@given(st.text() | st.just("tide"), st.lists(texts, max_size=3))
def test_passages_are_short_and_do_not_overlap(query, contents):
    pages = [Document(content=content) for content in [*contents, "The tide turns at noon."]]
    found = asyncio.run(select(query, *pages))
    spans = [(each.document, *each.focus) for each in found.passages]
    assert spans
    assert all(0 < len(pages[page].content[start:end]) <= 600 for page, start, end in spans)
    for (page, _, end), (later_page, start, _) in combinations(sorted(spans), 2):
        assert page != later_page or end <= start
    if query == "tide":
        assert "tide" in quoted(found.passages)[0].text.lower()


async def test_a_prepared_page_is_not_scored_again_and_the_answer_is_the_same():
    read = []

    class Models:
        warm = warm_words = staticmethod(lambda *kind: None)

        async def compare_words(self, texts, words):
            return None

        async def embed_passages(self, texts):
            return [[1.0, "odd" in text] for text in texts]

    class Counting(Reranker):
        name, answers_above = "counting", 0.5

        async def score(self, query, texts):
            read.extend(texts)
            return ["odd" in text for text in texts]

    pages, limits = [MANUAL, Document(content="Even tides.")], {"characters": 900, "seconds": 30}
    unprepared = await quoting(Models(), Counting).quote("odd length", pages, **limits)
    read.clear()
    chosen = quoting(Models(), Counting)
    await chosen.prepare("odd length", MANUAL, **limits)
    assert any("odd" in text for text in read)
    assert await chosen.quote("odd length", pages, **limits) == unprepared
    assert len(read) == len(set(read))

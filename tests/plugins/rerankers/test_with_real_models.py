import asyncio

import pytest

from local_websearch import Document
from tests.support.models import (
    NOT_INSTALLED,
    CrossEncoder,
    Embedding,
    local_models,
    models_installed,
    quoting,
    rerankers,
)

FACT = "Honeybees tell each other where flowers are by performing a waggle dance."
STOCK = Document(
    content="".join(f"## Shelf {n}\n\nIt holds {n + 2} tins of paint.\n\n" for n in range(40))
    + f"## Insects\n\n{FACT}"
)


@pytest.fixture(scope="module")
def models(require):
    require(models_installed(), NOT_INSTALLED)
    running = local_models()
    quoting(running, CrossEncoder).warm()
    yield running
    asyncio.run(running.aclose())


@pytest.mark.parametrize("plugin", [CrossEncoder, Embedding])
async def test_the_result_that_answers_rises_to_the_top(models, plugin):
    texts = ["Cheap tyres fitted today", "Share prices fell on Monday", "Learn the tango", FACT]
    prior = [1 / (61 + place) for place in range(4)]
    ordering = await rerankers(models, plugin).order(
        "how do bees communicate", texts, prior, seconds=60
    )
    assert (ordering.indexes[0], ordering.reranker) == (3, plugin.name)


@pytest.mark.parametrize("plugin", [CrossEncoder, Embedding])
async def test_a_turkish_question_finds_an_english_answer_with_no_word_in_common(models, plugin):
    question = "Bal arıları çiçeklerin yerini birbirine nasıl anlatır?"
    found = await quoting(models, plugin).quote(question, [STOCK], characters=3_000, seconds=60)
    best = found.passages[0]
    assert STOCK.content[best.start : best.end] == FACT
    assert [passage.quoted for passage in found.passages] == [True, False, False, False]


async def test_it_abstains_when_nothing_answers(models):
    question = "who won the battle of Hastings"
    found = await quoting(models, CrossEncoder).quote(
        question, [STOCK], characters=3_000, seconds=60
    )
    assert (found.confidence, len(found.passages)) == ("none", 4)


async def test_word_vectors_know_meaning_across_languages(models):
    words = ["delete", "processor", "directory", "banana", "weather", "network", "printer"]
    cosines = await models.compare_words(["löschen", "işlemci", "folder"], words)
    assert cosines.argmax(axis=1).tolist() == [0, 1, 2]

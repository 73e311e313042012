import asyncio
import json
import zlib
from collections import Counter

import numpy as np
import pytest

from evals.material import ROOT
from local_websearch import NotReadyError, words
from local_websearch.testing import build
from local_websearch_plugins.intents.embedding import EmbeddingClassifier
from local_websearch_plugins.intents.embedding.examples import load_examples
from tests.support.models import NOT_INSTALLED, local_models, models_installed, until


class WordEmbedder:
    """Another embedder altogether. It stalls once it has made `allowance` vectors."""

    def __init__(self, name="words", width=64, allowance=10_000):
        self.embedder_name, self.width, self.allowance = name, width, allowance
        self.made = 0

    async def embed(self, texts):
        self.made += len(texts)
        if self.made > self.allowance:
            await asyncio.Event().wait()
        vectors = np.zeros((len(texts), self.width), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            vector[[zlib.crc32(word.encode()) % self.width for word in words(text)]] = 1
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def classifier(models, folder):
    return build(EmbeddingClassifier, models=models, data_dir=folder / "data")


def test_there_are_a_hundred_examples_an_intent_and_none_is_in_the_evaluation():
    examples = load_examples()
    lines = (ROOT / "evals/search-routing/queries.jsonl").read_bytes().splitlines()
    rows = [json.loads(line) for line in lines]
    assert Counter(examples.values()) == {row["intent"]: 100 for row in rows}
    known = {frozenset(words(query)) for query in examples}
    assert [row["query"] for row in rows if frozenset(words(row["query"])) in known] == []


async def test_it_knows_unobvious_queries(require, tmp_path):
    require(models_installed(), NOT_INSTALLED)
    models = local_models()
    learnt = classifier(models, tmp_path)
    learnt.setup()
    expected = {
        "my script hangs when two threads write to the socket": "technical",
        "do school uniforms improve grades according to studies": "research",
        "who manufactures aluminium cans for breweries": "commercial",
        "somewhere to get a key cut around here": "local",
        "EN UCUZ BULAŞIK MAKİNESİ": "shopping",
        "zürafaların boynu neden uzundur": "general",
    }
    assert {query: await learnt.classify(query) for query in expected} == expected
    await models.aclose()


async def test_runs_too_short_to_finish_add_up(tmp_path):
    slow = WordEmbedder(allowance=500)
    short_run = asyncio.create_task(classifier(slow, tmp_path).classify("pharmacy near me"))
    await until(lambda: slow.made > 500)
    short_run.cancel()
    second, third = WordEmbedder(), WordEmbedder()
    for models in (second, third):
        assert await classifier(models, tmp_path).classify("pharmacy near me") == "local"
    assert (second.made < 400, third.made) == (True, 2)


@pytest.mark.parametrize("change", ["name", "width", "damage"])
async def test_what_another_embedder_taught_is_not_used(tmp_path, change):
    await classifier(WordEmbedder(), tmp_path).classify("a")
    if change == "damage":
        next(tmp_path.rglob("*.npy")).write_bytes(b"\x93NUMPY")
    other = WordEmbedder(**{"name": {"name": "other"}, "width": {"width": 48}}.get(change, {}))
    assert await classifier(other, tmp_path).classify("pharmacy near me") == "local"
    assert other.made > 800


async def test_without_an_embedder_it_is_not_ready(tmp_path):
    unready = classifier(local_models(cache_dir=tmp_path), tmp_path)
    unready.setup()
    with pytest.raises(NotReadyError, match="not installed"):
        await unready.classify("anything")

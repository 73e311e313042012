import asyncio
import math
import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from tokenizers import Tokenizer

from local_websearch import NotReadyError
from tests.support.command import needs_posix
from tests.support.hub import WORDS, save, tiny_model, tiny_weights
from tests.support.models import local_models, model_processes, until
from tests.support.processes import still_running


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    root = tmp_path_factory.mktemp("tiny")
    settings = {
        "cache_dir": root / "cache",
        "embedding_model": str(save(tiny_model(), root / "embedder")),
        "reranker_model": str(save(tiny_model(classifier=True), root / "reranker")),
    }
    for kind in ("embedder", "cross_encoder"):
        local_models(**settings).install(kind)
    return settings


@pytest.fixture
def alone(tiny, tmp_path):
    """The same models in another folder, so that no other test's client keeps them loaded."""
    return {**tiny, "cache_dir": shutil.copytree(tiny["cache_dir"], tmp_path / "cache")}


@pytest.fixture(scope="module")
def models(tiny):
    running = local_models(**tiny)
    yield running
    asyncio.run(running.aclose())


def plain_bert(first, second="", weights=None):
    """The tiny model's token states and logit, in exact arithmetic."""
    weights = weights or tiny_weights(classifier=True)

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def normalise(x, name):
        x = (x - x.mean(-1, keepdims=True)) / x.std(-1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    ids = [WORDS.index(word) for word in f"{first} {second}".split()]
    types = [0] * len(first.split()) + [1] * len(second.split())
    rows = {"word": ids, "position": range(len(ids)), "token_type": types}
    x = sum(weights[f"embeddings.{name}_embeddings.weight"][rows[name]] for name in rows)
    x, layer = normalise(x, "embeddings"), "encoder.layer.0"
    query, key, value = (
        dense(x, f"{layer}.attention.self.{part}").reshape(len(x), 2, 8).swapaxes(0, 1)
        for part in ("query", "key", "value")
    )
    attention = np.exp(query @ key.swapaxes(1, 2) / math.sqrt(8))
    mixed = (attention / attention.sum(-1, keepdims=True) @ value).swapaxes(0, 1).reshape(x.shape)
    x = normalise(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
    wide = dense(x, f"{layer}.intermediate.dense")
    wide *= (1 + np.vectorize(math.erf)(wide / math.sqrt(2))) / 2
    x = normalise(x + dense(wide, f"{layer}.output.dense"), f"{layer}.output")
    return x, dense(np.tanh(dense(x[0], "pooler.dense")), "classifier")[0]


async def test_a_converted_model_computes_what_its_checkpoint_does(models):
    models.warm("cross_encoder")
    (vector,) = await models.embed(["tide tables for the harbour"])
    pooled = plain_bert("tide tables for the harbour")[0].mean(axis=0)
    assert vector == pytest.approx(pooled / np.linalg.norm(pooled), abs=0.02)
    texts = ["the harbour", "tide tables for the harbour", "for"]
    expected = [plain_bert("tide tables", text)[1] for text in texts]
    assert await models.cross_encode("tide tables", texts) == pytest.approx(expected, abs=0.05)


async def test_a_loud_channel_costs_a_reranker_no_precision(tiny, tmp_path):
    weights, attention = tiny_weights(classifier=True), "encoder.layer.0.attention"
    # As in real models, one channel is far larger than the rest and says little.
    weights["embeddings.LayerNorm.bias"][0] += 1_000
    weights[f"{attention}.output.dense.bias"][0] -= 1_000
    for part in ("query", "key", "value"):
        weights[f"{attention}.self.{part}.weight"][:, 0] = 0
    folder = save(tiny_model(weights=weights), tmp_path)
    models = local_models(**{**tiny, "reranker_model": str(folder)})
    models.install("cross_encoder")
    texts = ["the harbour", "tide tables for the harbour", "for"]
    scores = await models.cross_encode("tide tables", texts)
    await models.aclose()
    expected = [plain_bert("tide tables", text, weights)[1] for text in texts]
    assert scores == pytest.approx(expected, abs=0.05)


async def test_a_bfloat16_model_that_pools_its_first_token_is_converted_too(tiny, tmp_path):
    files = tiny_model(bfloat16=True)
    files["1_Pooling/config.json"] = b'{"pooling_mode_cls_token": true}'
    tokenizer = Tokenizer.from_buffer(files["tokenizer.json"])
    tokenizer.enable_padding(pad_to_multiple_of=16)
    files["tokenizer.json"] = tokenizer.to_str().encode()
    models = local_models(**{**tiny, "embedding_model": str(save(files, tmp_path))})
    models.install("embedder")
    (vector,) = await models.embed(["tide tables for the harbour"])
    await models.aclose()
    first = plain_bert("tide tables for the harbour")[0][0]
    assert vector == pytest.approx(first / np.linalg.norm(first), abs=0.02)


async def test_a_vector_does_not_depend_on_its_batch(models):
    texts = ["tide", "the harbour " * 9_000, "lone \ud800 surrogate", *WORDS, *WORDS]
    together = await models.embed(texts)
    assert together.dtype == np.float32
    assert np.array_equal(together, [(await models.embed([text]))[0] for text in texts])
    assert len(await models.embed([])) == 0


async def test_a_long_batch_neither_starves_a_search_nor_outlives_its_cancellation(models):
    indexing = asyncio.create_task(models.embed(["tide tables"] * 1_000_000))
    await asyncio.sleep(0.05)
    before = await models.embed(["harbour"])
    assert not indexing.done()
    indexing.cancel()
    assert np.array_equal(await models.embed(["harbour"]), before)


async def test_a_killed_process_is_replaced_for_all_its_clients(alone):
    others, clients = {*model_processes()}, [local_models(**alone) for _ in range(2)]
    before = [await each.embed(["tide"]) for each in clients]
    (shared,) = {*model_processes()} - others
    shared.kill()
    assert np.array_equal(await asyncio.gather(*(each.embed(["tide"]) for each in clients)), before)
    assert len({*model_processes()} - others) == 1
    await asyncio.gather(*(each.aclose() for each in clients))


async def test_an_idle_model_is_unloaded_and_comes_back(alone):
    others = {*model_processes()}
    models = local_models(**alone, idle_seconds=0.2)
    models.warm("embedder")
    assert models.states()["embedder"]["state"] == "loading"
    await models.embed(["tide"])
    assert models.states()["embedder"]["state"] == "loaded"
    await until(lambda: models.states()["embedder"]["state"] == "on disk")
    await until(lambda: {*model_processes()} <= others)
    await models.embed(["tide"])
    await models.aclose()
    with pytest.raises(NotReadyError, match="stopping"):
        await models.embed(["tide"])
    await until(lambda: {*model_processes()} <= others)


async def test_an_embedder_set_as_the_reranker_is_refused(tiny):
    models = local_models(**{**tiny, "reranker_model": tiny["embedding_model"]})
    with pytest.raises(NotReadyError, match="it is not a cross-encoder"):
        await models.cross_encode("tide", ["tables"])
    assert models.states()["cross_encoder"]["state"] == "failed"
    await models.aclose()


PARENT = """
import asyncio, pathlib, sys
from local_websearch.config.settings import ModelSettings, NetworkSettings
from local_websearch.models.service import LocalModels
settings = ModelSettings(cache_dir=pathlib.Path(sys.argv[1]), embedding_model=sys.argv[2])
models = LocalModels(settings, NetworkSettings())
asyncio.run(models.embed(["tide"]))
print(input(), flush=True)
asyncio.run(models.embed(["tide tables"] * 1_000_000))
"""


@needs_posix
async def test_servers_share_a_model_until_the_last_has_gone(alone):
    command = [sys.executable, "-c", PARENT, alone["cache_dir"], alone["embedding_model"]]
    streams = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, **streams, process_group=0) as first:
        first.stdin.write(b"for the parent\n")
        first.stdin.flush()
        assert first.stdout.readline().strip() == b"for the parent"
        (shared,), running = model_processes(first.pid), {*model_processes()}
        second = local_models(**alone)
        before = await asyncio.wait_for(second.embed(["harbour"]), 20)
        assert first.poll() is None
        assert {*model_processes()} <= running
        os.killpg(first.pid, signal.SIGKILL)
        assert first.stdout.read() == b""
    assert np.array_equal(await second.embed(["harbour"]), before)
    assert still_running([shared])
    await second.aclose()
    await until(lambda: not still_running([shared]), 5)


async def test_an_embedder_with_too_few_words_gives_no_word_vectors_and_still_embeds(models):
    assert await models.compare_words(["tide"], ["water"]) is None
    assert len(await models.embed(["tide"])) == 1

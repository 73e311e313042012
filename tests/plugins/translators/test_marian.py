import asyncio
import json
import shutil
from pathlib import Path

import pytest

from local_websearch import LimitError, NotReadyError
from local_websearch.testing import build
from local_websearch_plugins.translators.marian import Marian
from local_websearch_plugins.translators.marian_model import MarianModel
from tests.support.models import local_models, until

# Made by scripts/train_tiny_marian.py, which also records what transformers does with it.
TINY = Path(__file__).with_name("tiny-marian")
EXPECTED = json.loads((TINY / "expected.json").read_bytes())


def marian(folder=TINY, **settings):
    settings["TRANSLATION_MODEL"] = str(folder / "{language}-en")
    return build(Marian, models=local_models(), settings=settings)


@pytest.mark.parametrize("case", EXPECTED, ids=range(len(EXPECTED)))
def test_it_matches_transformers_token_for_token(case):
    model = MarianModel(TINY / "tr-en")
    assert model.tokenise(case["text"]) == case["source_ids"]
    assert model.generate(case["source_ids"]) == case["target_ids"]
    assert model.translate(case["text"]) == case["translation"]


async def test_it_translates_several_at_once_and_lets_go_when_idle():
    translator = marian(MODEL_IDLE_SECONDS="0.1")
    queries = ("python ile dosya nasıl okunur", "kara delik nedir")
    translations = await asyncio.gather(*(translator.translate(each, "tr") for each in queries))
    assert translations == ["how to read a file in python", "what is a black hole"]
    await until(lambda: translator.model is None, 5)
    assert await translator.translate("yerçekimi nedir", "tr") == "what is gravity"


@pytest.mark.parametrize("language", ["en", "", "../tr"])
async def test_english_and_what_is_no_language_are_not_covered(language):
    assert await marian().translate("text", language) is None


async def test_the_default_is_the_published_model_of_the_language(tmp_path):
    translator = build(Marian, models=local_models(cache_dir=tmp_path))
    with pytest.raises(NotReadyError, match="Xenova/opus-mt-de-en is not installed"):
        await translator.translate("Wetter", "de")


async def test_faults_are_named(tmp_path):
    with pytest.raises(NotReadyError, match="de-en cannot be used: no such folder"):
        await marian().translate("Wetter", "de")
    with pytest.raises(LimitError, match="64 tokens"):
        await marian().translate("dosya " * 300, "tr")
    shutil.copytree(TINY / "tr-en", tmp_path / "tr-en")
    (tmp_path / "tr-en/onnx/decoder_model_quantized.onnx").write_bytes(b"cut short")
    with pytest.raises(NotReadyError, match="damaged"):
        await marian(tmp_path).translate("kara delik nedir", "tr")

"""Loads and runs a model, in the child process that holds it."""

import json
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from local_websearch.api.context import ModelKind
from local_websearch.models.files import POOLING_FILE, Installed, text_splitter

if TYPE_CHECKING:
    from local_websearch.models.word_vectors import Vectors, WordVectors

_NAME = "local/model"
_MOST_THREADS = 4
"""A turn has eight texts, and the user's machine has other work."""

Run = Callable[[str, str], Any]


_loaded: list[tuple[Run, ThreadPoolExecutor]] = []
"""The one model of this child."""
_word_vectors: list["WordVectors"] = []
"""Those of that model, if it is an embedder."""


def load(kind: ModelKind, model: Installed) -> None:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it on import.
    if damaged := model.damaged_file():
        raise ValueError(f"{damaged} is damaged")
    loader = load_embedder if kind == "embedder" else load_cross_encoder
    threads = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    _loaded[:] = [(loader(model.folder, model.onnx_file), threads)]
    _return_free_memory()


def run(query: str, texts: Sequence[str]) -> list[Any]:
    """Embed or score the texts: each alone on a single thread, and several at a time.

    That is faster than padded batches, and an int8 result then depends on no other text.
    """
    ((model, threads),) = _loaded
    # The longest go first, so that no thread is left with one while the others idle.
    jobs = {
        text: threads.submit(model, query, text) for text in sorted({*texts}, key=len, reverse=True)
    }
    return [jobs[text].result() for text in texts]


def compare_words(saved: Path, texts: Sequence[str], words: Sequence[str]) -> "Vectors | None":
    (vectors,) = _word_vectors
    if vectors.load(saved):
        _return_free_memory()
    return vectors.compare(texts, words) if words else None


def load_embedder(folder: Path, onnx_file: str) -> Run:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    from local_websearch.models.word_vectors import WordVectors

    pooling = folder / POOLING_FILE
    first = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    TextEmbedding.add_custom_model(
        _NAME,
        pooling=PoolingType.CLS if first else PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=_NAME),
        dim=0,  # It is only a description: the model decides.
        model_file=onnx_file,
    )
    model, prepare = TextEmbedding(_NAME, **_options(folder)), text_splitter(folder)
    _never_pad(model.model)

    def embed(query: str, text: str) -> Any:
        return next(iter(model.embed([prepare(text)]))).tolist()

    if not isinstance(embed("", "trial")[0], float):
        raise TypeError("it is not an embedder")
    _word_vectors[:] = [WordVectors(model, folder / onnx_file, prepare)]
    return embed


def load_cross_encoder(folder: Path, onnx_file: str) -> Run:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    TextCrossEncoder.add_custom_model(_NAME, sources=ModelSource(hf=_NAME), model_file=onnx_file)
    model, prepare = TextCrossEncoder(_NAME, **_options(folder)), text_splitter(folder)
    _never_pad(model.model)

    def score(query: str, text: str) -> float:
        return float(next(iter(model.rerank(prepare(query), [prepare(text)]))))

    try:
        score("trial", "trial")
    except TypeError as error:
        raise TypeError("it is not a cross-encoder") from error
    return score


def _never_pad(model: Any) -> None:
    """Keep a tokenizer from padding a text that is alone, which a converted model cannot take."""
    model.tokenizer.enable_padding(**model.tokenizer.padding | {"pad_to_multiple_of": None})


def _options(folder: Path) -> dict[str, Any]:
    return {
        "specific_model_path": str(folder),
        "cache_dir": str(folder),
        "local_files_only": True,
        "providers": ["CPUExecutionProvider"],
        "threads": 1,
    }


def _return_free_memory() -> None:
    """Give back the memory that loading has freed, which glibc keeps unless it is told."""
    if sys.platform == "linux":
        import ctypes

        with suppress(AttributeError):
            ctypes.CDLL(None).malloc_trim(0)

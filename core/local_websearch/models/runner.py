"""Loads and runs models, in the process that holds them. Several clients may call at once."""

from __future__ import annotations

import json
import os
import sys
import threading
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from local_websearch.api.context import ModelKind
from local_websearch.api.errors import NotReadyError
from local_websearch.models.files import POOLING_FILE, Installed, text_splitter
from local_websearch.workers.process import first_line

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from local_websearch.models.word_vectors import Vectors, WordVectors

_MOST_THREADS = 4
"""A turn has eight texts, and the user's machine has other work."""


class BadModelError(NotReadyError):
    """A model's files do not load."""


@dataclass(frozen=True)
class Loaded:
    """A model in memory."""

    run: Callable[[str, str], Any]
    """Takes a query and a text. An embedder ignores the query."""
    tokenizer: Tokenizer
    word_vectors: WordVectors | None = None


_loaded: dict[str, Loaded] = {}
_loading = threading.Lock()
# One queue for all clients and models. Each has a turn in it at most, so none can starve another.
_threads = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))


def run(kind: ModelKind, model: Installed, query: str, texts: Sequence[str]) -> list[Any]:
    """Embed or score the texts: each alone on a single thread, and several at a time.

    That is faster than padded batches, and an int8 result then depends on no other text.
    """
    loaded = _load_once(kind, model)
    # The longest go first, so that no thread is left with one while the others idle.
    ordered = sorted({*texts}, key=len, reverse=True)
    jobs = {text: _threads.submit(loaded.run, query, text) for text in ordered}
    return [jobs[text].result() for text in texts]


def compare_words(
    kind: ModelKind, model: Installed, saved: Path, texts: Sequence[str], words: Sequence[str]
) -> Vectors | None:
    """Compare texts with words, by an embedder's word vectors, which are kept in `saved`."""
    vectors = _load_once(kind, model).word_vectors
    assert vectors is not None
    if vectors.load(saved):
        _return_free_memory()
    # Not in the client's own thread, each of which would keep the 20 MB that this takes.
    return _threads.submit(vectors.compare, texts, words).result() if words else None


def _load_once(kind: ModelKind, model: Installed) -> Loaded:
    key = f"{kind} {model}"
    if key not in _loaded:  # Without the lock, so that no call waits for another model to load.
        with _loading:
            if key not in _loaded:
                _loaded[key] = _load(kind, model)
                _return_free_memory()
    return _loaded[key]


def _load(kind: ModelKind, model: Installed) -> Loaded:
    import_runtime()
    try:
        if damaged := model.damaged_file():
            raise BadModelError(f"{damaged} is damaged")
        loader = load_embedder if kind == "embedder" else load_cross_encoder
        loaded = loader(model.folder, model.onnx_file)
    except Exception as error:  # onnxruntime's errors share no narrower base.
        raise BadModelError(first_line(error)) from error
    if model.vocabulary:
        share_vocabulary(loaded.tokenizer, [each.tokenizer for each in _loaded.values()])
    return loaded


def import_runtime() -> None:
    """Import onnxruntime, or raise with what it lacks."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # It is read on import.
    try:
        import onnxruntime  # noqa: F401
    except ImportError as error:
        fix = "install the package again"
        if sys.platform == "win32":
            fix = "install the Microsoft Visual C++ Redistributable"
        raise NotReadyError(f"onnxruntime does not load ({first_line(error)})", fix=fix) from error


def load_embedder(folder: Path, onnx_file: str) -> Loaded:
    from fastembed import TextEmbedding
    from fastembed.common.model_description import ModelSource, PoolingType

    from local_websearch.models.word_vectors import WordVectors

    name, pooling = _new_name(), folder / POOLING_FILE
    first = pooling.is_file() and json.loads(pooling.read_bytes()).get("pooling_mode_cls_token")
    TextEmbedding.add_custom_model(
        name,
        pooling=PoolingType.CLS if first else PoolingType.MEAN,
        normalization=True,
        sources=ModelSource(hf=name),
        dim=0,  # It is only a description: the model decides.
        model_file=onnx_file,
    )
    model, prepare = TextEmbedding(name, **_options(folder)), text_splitter(folder)
    tokenizer = _without_padding(model.model)

    def embed(query: str, text: str) -> Any:
        return next(iter(model.embed([prepare(text)]))).tolist()

    if not isinstance(embed("", "trial")[0], float):
        raise TypeError("it is not an embedder")
    return Loaded(embed, tokenizer, WordVectors(model, folder / onnx_file, prepare))


def load_cross_encoder(folder: Path, onnx_file: str) -> Loaded:
    from fastembed.common.model_description import ModelSource
    from fastembed.rerank.cross_encoder import TextCrossEncoder

    name = _new_name()
    TextCrossEncoder.add_custom_model(name, sources=ModelSource(hf=name), model_file=onnx_file)
    model, prepare = TextCrossEncoder(name, **_options(folder)), text_splitter(folder)
    tokenizer = _without_padding(model.model)

    def score(query: str, text: str) -> float:
        return float(next(iter(model.rerank(prepare(query), [prepare(text)]))))

    try:
        score("trial", "trial")
    except TypeError as error:
        raise TypeError("it is not a cross-encoder") from error
    return Loaded(score, tokenizer)


def share_vocabulary(tokenizer: Tokenizer, others: Sequence[Tokenizer]) -> None:
    """Give a tokenizer another's table of pieces, if they are equal. One takes 60 MB."""
    size = tokenizer.get_vocab_size(with_added_tokens=False)
    for other in others:
        own, theirs = tokenizer.model, other.model
        if own.unk_token == theirs.unk_token and all(
            own.id_to_token(number) == theirs.id_to_token(number) for number in range(size + 1)
        ):
            tokenizer.model = theirs
            return


def _new_name() -> str:
    """Make a name for fastembed, which takes each only once."""
    return f"local/{uuid.uuid4()}"


def _without_padding(model: Any) -> Tokenizer:
    """Keep a model's tokenizer from padding a lone text, which a converted model cannot take."""
    tokenizer: Tokenizer = model.tokenizer
    tokenizer.enable_padding(**model.tokenizer.padding | {"pad_to_multiple_of": None})
    return tokenizer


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

"""Vectors for single words at a hundredth of the embedder's cost, distilled from any embedder.

A model's first layer has a row for each piece of a word. A linear map, fitted on a sample of words,
takes those rows close to what the whole model makes of them. A word is the sum of its pieces.
"""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Vectors = NDArray[np.float32]

# Some eight words for each number that the map fits, which takes a few seconds, once.
_SAMPLE = 3_000
# Vocabularies list common pieces first. The rest are mostly scraps and rare characters.
_COMMON_PIECES = 60_000
# The usual guard against overfitting, for rows of unit length. Its size hardly matters.
_RIDGE = 0.3
# A third of the default model's, to keep the file at 64 MB.
_DIMENSIONS = 128
# Batches that are large enough to be quick, and take a few megabytes.
_WORDS_AT_ONCE, _ROWS_AT_ONCE = 64, 10_000
# The vocabulary of a few dozen manual pages.
_REMEMBERED_WORDS = 50_000


class WordVectors:
    """Compares texts with words. Its table has a row for each dimension, then for each piece."""

    def __init__(self, embedder: Any, onnx_file: Path, prepare: Callable[[str], str]) -> None:
        """`embedder` is fastembed's."""
        self._embedder = embedder
        self._tokenizer: Tokenizer = embedder.model.tokenizer
        self._onnx_file = onnx_file
        self._prepare = prepare
        self._tried = False
        self._loading = threading.Lock()
        self._pieces = lru_cache(_REMEMBERED_WORDS)(self._split)
        self._table: NDArray[np.float16] | None = None

    def load(self, saved: Path) -> bool:
        """Read the saved vectors or else distil them, once. Returns whether it tried to distil."""
        with self._loading:
            tried, self._tried = self._tried, True
            return not tried and self._read_or_distil(saved)

    def _read_or_distil(self, saved: Path) -> bool:
        with suppress(OSError, ValueError, EOFError):
            self._table = np.asarray(np.load(saved, mmap_mode="r"))
            return False
        if (rows := first_layer(self._onnx_file, self._tokenizer.get_vocab_size())) is not None:
            self._table = self._distil(rows)
        if self._table is not None:
            with suppress(OSError):
                _save(self._table, saved)
                self._table = np.asarray(np.load(saved, mmap_mode="r"))
        return True

    def compare(self, texts: Sequence[str], words: Sequence[str]) -> Vectors | None:
        """Return the cosine of each text, read by the whole model, with each word."""
        if self._table is None:
            return None
        wanted = self._embed(texts)
        basis, rows = np.split(self._table, [wanted.shape[1]])
        vectors = self._pooled(rows, words)
        # All words share one direction, which would make each look like every other.
        common = vectors.mean(axis=0)
        return _unit(_unit(wanted @ basis) - common) @ _unit(vectors - common).T

    def _embed(self, texts: Sequence[str], at_once: int = 1) -> Vectors:
        return np.array(list(self._embedder.embed(map(self._prepare, texts), at_once)), np.float32)

    def _distil(self, rows: NDArray[Any]) -> NDArray[np.float16] | None:
        last = min(_COMMON_PIECES, self._tokenizer.get_vocab_size())
        pieces = (self._tokenizer.id_to_token(number) or "" for number in range(last))
        words = [word for piece in pieces if (word := piece.lstrip("▁Ġ")).isalpha() and word[2:]]
        # Texts of one length need no padding, which a converted model cannot take.
        words = [word for word in words if len(self._split(word)[0]) == 1]
        # Half are in the alphabet of code and of most manuals.
        latin = [word for word in words if word.isascii() and word.islower()]
        words = sorted({*_spread(latin), *_spread(words)})
        if len(words) < rows.shape[1]:
            return None
        embedded = self._embed(words, _WORDS_AT_ONCE)
        basis = np.linalg.svd(embedded, full_matrices=False)[2][:_DIMENSIONS].T
        zero = np.float32(rows[:_ROWS_AT_ONCE].mean())  # Quantised rows may be shifted.

        def inputs(some: NDArray[Any]) -> Vectors:
            return np.pad(_unit(some - zero), ((0, 0), (0, 1)), constant_values=1)

        known = inputs(rows[[self._split(word)[0][0] for word in words]])
        guard = _RIDGE * np.eye(known.shape[1], dtype=np.float32)
        mapping = np.linalg.solve(known.T @ known + guard, known.T @ embedded @ basis)
        parts = np.array_split(rows, len(rows) // _ROWS_AT_ONCE + 1)
        mapped = [(inputs(part) @ mapping).astype(np.float16) for part in parts]
        return np.concatenate([basis.astype(np.float16), *mapped])

    def _pooled(self, rows: NDArray[np.float16], words: Sequence[str]) -> Vectors:
        """Sum each word's pieces, by length: a longer one says more than an ending does."""
        numbers, lengths = zip(*map(self._pieces, words), strict=True)
        weighted = rows[[number for each in numbers for number in each]].astype(np.float32)
        weighted *= np.array([length for each in lengths for length in each], np.float32)[:, None]
        return _unit(np.add.reduceat(weighted, np.cumsum([0, *map(len, numbers[:-1])])))

    def _split(self, word: str) -> tuple[list[int], list[int]]:
        found = self._tokenizer.encode(self._prepare(word), add_special_tokens=False)
        return found.ids or [0], [len(piece.lstrip("▁Ġ#")) for piece in found.tokens] or [0]


def first_layer(model: Path, pieces: int) -> NDArray[Any] | None:
    """Read the ONNX file's widest constant that has a row for each piece, if it has one."""
    import onnx

    constants = onnx.load_model(model, load_external_data=False).graph.initializer
    tables = [each for each in constants if len(each.dims) == 2 and each.dims[0] >= pieces]
    if not tables:
        return None
    return onnx.numpy_helper.to_array(max(tables, key=lambda each: each.dims[1]), str(model.parent))


def _spread(words: list[str]) -> list[str]:
    return words[:: max(1, 2 * len(words) // _SAMPLE)]


def _save(table: NDArray[np.float16], path: Path) -> None:
    """Write the table, under another name at first, since servers may share the folder."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}.npy")
    try:
        np.save(partial, table)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _unit(vectors: NDArray[Any]) -> Vectors:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-9), np.float32)

"""Kernel ridge regression from a query's embedding and its words to its intent."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from local_websearch import words

Vector = NDArray[np.float32]

# Set with the examples in view; `evals.intent` shows their effect.
_RIDGE = 0.3
_SHARPNESS = 1.5
_WORDS_WEIGHT = 0.25
_STEM_LENGTH = 5  # A stemmer that needs no language, as usual for Turkish.
_SAME_VECTOR = 0.99  # The same model gives this on any processor, and another does not.


class IntentModel:
    """The embedding knows what a query is about, and the words catch how it asks."""

    def __init__(self, examples: Mapping[str, str], vectors: Sequence[Vector]) -> None:
        self._intents = sorted(set(examples.values()))
        self._vectors = np.array(vectors)
        cues = sorted({cue for query in examples for cue in _cues(query)})
        self._columns = {cue: column for column, cue in enumerate(cues)}
        self._wordings = np.array([self._wording(query) for query in examples])
        wanted = [[label == each for each in self._intents] for label in examples.values()]
        likeness = self._likeness(self._vectors, self._wordings) + _RIDGE * np.eye(len(examples))
        self._weights = np.linalg.solve(likeness, np.array(wanted, float))

    def predict(self, query: str, vector: Vector) -> str:
        scores = self._likeness(vector, self._wording(query)) @ self._weights
        return self._intents[int(scores.argmax())]

    def _likeness(self, vectors: Vector, wordings: Vector) -> Vector:
        """To each example."""
        meaning = np.exp(_SHARPNESS * (vectors @ self._vectors.T - 1))
        likeness: Vector = 1 + meaning + _WORDS_WEIGHT * (wordings @ self._wordings.T)
        return likeness

    def _wording(self, query: str) -> Vector:
        cues = _cues(query)
        row = np.zeros(len(self._columns), np.float32)
        row[[self._columns[cue] for cue in cues & self._columns.keys()]] = len(cues) ** -0.5
        return row


def _cues(query: str) -> set[str]:
    found = words(query)
    return {word[:_STEM_LENGTH] for word in found} | {f"{min(len(found), 4)} words"}


class SavedVectors:
    """The examples' vectors so far. It is only a cache: any fault means starting afresh."""

    def __init__(self, folder: Path, key: Sequence[str]) -> None:
        digest = hashlib.sha256(ascii(key).encode()).hexdigest()
        self._path = folder / f"examples-{digest[:16]}.npy"

    def load(self, first: Vector) -> list[Vector]:
        """`first` is the first vector made anew, which shows a model changed under its name."""
        with suppress(OSError, ValueError, EOFError, IndexError):
            vectors = np.load(self._path)
            if vectors[0] @ first > _SAME_VECTOR:
                return list(vectors)
        return []

    def save(self, vectors: Sequence[Vector]) -> None:
        draft = self._path.with_suffix(f".{os.getpid()}.npy")
        with suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            np.save(draft, np.array(vectors))
            draft.replace(self._path)

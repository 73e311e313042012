"""How likely each block is to be content, by boosted trees and a small neural network.

Each is about as good as the other, but they err on different pages, so their mean is better.
Both run on numpy alone.
"""

from __future__ import annotations

from dataclasses import dataclass, fields
from importlib.resources import files
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from local_websearch_plugins.html.main.features import Features

FILE_NAME = "model.npz"
LEAVES = 16
"""A power of two, so that halving spells a leaf's number."""
_BATCH, _TESTS_AT_ONCE = 1024, 512
"""Small steps stay in the processor's cache."""

_Floats = NDArray[np.float32]


@dataclass(frozen=True, slots=True)
class Model:
    feature_names: NDArray[np.str_]
    trees: Trees
    network: Network

    @classmethod
    def shipped(cls) -> Model:
        with files(__package__).joinpath(FILE_NAME).open("rb") as file, np.load(file) as arrays:
            return cls(
                arrays["feature_names"],
                Trees(*(arrays[field.name] for field in fields(Trees))),
                Network(*(arrays[field.name] for field in fields(Network))),
            )

    def predict(self, features: Features) -> NDArray[np.float64]:
        """The likelihood that each block is content."""
        columns = [features[name] for name in self.feature_names.tolist()]
        count = np.size(features["length"])
        odds = np.empty((2, count))
        for start in range(0, count, _BATCH):
            end = min(count, start + _BATCH)
            batch = np.zeros((len(columns), -(-(end - start) // 64) * 64), dtype=np.float32)
            rows = batch[:, : end - start]
            for number, column in enumerate(columns):
                is_cut = count > _BATCH and isinstance(column, np.ndarray)
                rows[number] = column[start:end] if is_cut else column  # type: ignore[index]
            odds[0, start:end] = self.trees.log_odds(batch)[: end - start]
            odds[1, start:end] = self.network.log_odds(rows)
        return np.asarray((0.5 / (1 + np.exp(-odds))).sum(axis=0))


@dataclass(frozen=True, slots=True)
class Trees:
    """Each test is answered for all blocks at once, as one bit a block.

    A leaf's blocks are then the AND of the answers on the way to it, so no tree is ever stepped
    down block by block.
    """

    test_feature: NDArray[np.int16]
    test_threshold: _Floats
    """Test `n` asks whether its feature is above its threshold."""
    paths: NDArray[np.int16]
    """By step, leaf and tree, the answer needed: `n` for yes, or `n` + the number of tests for no.

    A short path repeats its last step.
    """
    leaf_values: _Floats
    """By tree and leaf, in log odds."""

    def log_odds(self, batch: _Floats) -> _Floats:
        """`batch` is by feature and block, and has a multiple of 64 blocks."""
        yes = np.empty((len(self.test_feature), batch.shape[1] // 64), dtype=np.uint64)
        for start in range(0, len(yes), _TESTS_AT_ONCE):
            tests = slice(start, start + _TESTS_AT_ONCE)
            above = batch.take(self.test_feature[tests], axis=0) > self.test_threshold[tests, None]
            yes[tests] = np.packbits(above, axis=1).view(np.uint64)
        answers = np.concatenate((yes, ~yes))
        reached = answers.take(self.paths[0], axis=0)
        for step in self.paths[1:]:
            reached &= answers.take(step, axis=0)
        # A block reaches one leaf of each tree. Halving the leaves spells its number, bit by bit.
        leaf = np.zeros((len(self.leaf_values), batch.shape[1]), dtype=np.uint8)
        while half := len(reached) // 2:
            upper = np.bitwise_or.reduce(reached[half:])
            leaf += leaf + np.unpackbits(upper.view(np.uint8), axis=1)
            reached = reached[:half] | reached[half:]
        first_leaf = np.arange(0, self.leaf_values.size, LEAVES, dtype=np.uint16)[:, None]
        return np.asarray(self.leaf_values.take(first_leaf + leaf).sum(axis=0))


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer, over the `compressed` features."""

    lowest: _Floats
    highest: _Floats
    """Each feature is kept between these, so that a page unlike any other gets no wild score."""
    hidden_weights: _Floats
    """By feature and unit."""
    hidden_biases: _Floats
    output_weights: _Floats
    output_bias: _Floats

    def log_odds(self, batch: _Floats) -> _Floats:
        """`batch` is by feature and block."""
        rows = compressed(batch).T.clip(self.lowest, self.highest)
        hidden = np.maximum(rows @ self.hidden_weights + self.hidden_biases, 0)
        return np.asarray(hidden @ self.output_weights + self.output_bias)


def compressed(values: _Floats) -> _Floats:
    """Puts values on a logarithmic scale, since lengths and counts span many powers of ten."""
    return np.asarray(np.copysign(np.log(1 + np.abs(values)), values))

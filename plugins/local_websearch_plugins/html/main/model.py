"""Boosted decision trees, run with numpy alone.

Each test is answered for all blocks at once, as one bit a block. A leaf's blocks are then the AND
of the answers on the way to it, so no tree is ever stepped down block by block.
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
LEAVES = 32
"""A power of two, so that halving spells a leaf's number."""
_BATCH, _TESTS_AT_ONCE = 1024, 512
"""Small steps stay in the processor's cache."""


@dataclass(frozen=True, slots=True)
class Model:
    feature_names: NDArray[np.str_]
    test_feature: NDArray[np.int16]
    test_threshold: NDArray[np.float32]
    """Test `n` asks whether its feature is above its threshold."""
    paths: NDArray[np.int16]
    """By step, leaf and tree, the answer needed: `n` for yes, or `n` + the number of tests for no.

    A short path repeats its last step.
    """
    leaf_values: NDArray[np.float32]
    """By tree and leaf, in log odds."""

    @classmethod
    def shipped(cls) -> Model:
        with files(__package__).joinpath(FILE_NAME).open("rb") as file, np.load(file) as arrays:
            return cls(**{field.name: arrays[field.name] for field in fields(cls)})

    def predict(self, features: Features) -> NDArray[np.float64]:
        """The likelihood that each block is content."""
        columns = [features[name] for name in self.feature_names.tolist()]
        count = np.size(features["length"])
        odds = np.empty(count)
        for start in range(0, count, _BATCH):
            end = min(count, start + _BATCH)
            batch = np.zeros((len(columns), -(-(end - start) // 64) * 64), dtype=np.float32)
            rows = batch[:, : end - start]
            for number, column in enumerate(columns):
                is_cut = count > _BATCH and isinstance(column, np.ndarray)
                rows[number] = column[start:end] if is_cut else column  # type: ignore[index]
            odds[start:end] = self._log_odds(batch)[: end - start]
        return np.asarray(1 / (1 + np.exp(-odds)))

    def _log_odds(self, batch: NDArray[np.float32]) -> NDArray[np.float32]:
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

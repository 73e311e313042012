"""Places in a text as bytes, by which SQLite can read a part of it without the rest."""

from collections.abc import Iterable
from itertools import pairwise


def byte_offsets(text: str, indexes: Iterable[int]) -> dict[int, int]:
    offsets = {0: 0}
    for before, index in pairwise([0, *sorted(indexes)]):
        offsets[index] = offsets[before] + len(text[before:index].encode())
    return offsets

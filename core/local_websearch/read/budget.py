"""Shares one budget of characters among several pages. Pure."""

from collections.abc import Sequence


def shares(needs: Sequence[int], budget: int) -> list[int]:
    """Equal shares, except that what a short page does not need goes to the longer ones."""
    given = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        given[index] = min(needs[index], max(1, budget // (len(needs) - served)))
        budget -= given[index]
    return given

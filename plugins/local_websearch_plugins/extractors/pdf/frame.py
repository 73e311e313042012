"""Turns a PDF's coordinates so that the text runs to the right, and y down the page."""

import math

from local_websearch_plugins.extractors.layout.model import Box

SLANTED = 4
"""In place of a number of quarter turns, for text at another angle, such as a watermark."""
_SKEW = 0.1
"""In quarter turns: nine degrees, more than a careless scan is off by."""


def quarter_turns(x: float, y: float) -> int:
    """How far a direction is turned, anticlockwise."""
    turns = math.atan2(y, x) / (math.pi / 2)
    return round(turns) % 4 if abs(turns - round(turns)) < _SKEW else SLANTED


def point(x: float, y: float, turns: int) -> tuple[float, float]:
    if turns == 1:
        return y, x
    if turns == 2:
        return -x, y
    return (-y, -x) if turns == 3 else (x, -y)


def box(left: float, bottom: float, right: float, top: float, turns: int) -> Box:
    (x0, y0), (x1, y1) = point(left, bottom, turns), point(right, top, turns)
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

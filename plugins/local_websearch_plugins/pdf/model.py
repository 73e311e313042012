"""What a page is made of. Lengths are points; x grows along a line, and y down the page."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# How far the letters of common typefaces reach above and below the baseline, in ems.
ASCENT = 0.75
DESCENT = 0.2
SMALL_TYPE = 0.95
"""Below this share of a size, type is a step smaller, and not the same size rounded."""

SLANTED = 4
"""In place of a number of quarter turns, for text at another angle, such as a watermark."""
_SKEW = 0.1
"""In quarter turns: nine degrees, more than a careless scan is off by."""


@dataclass(slots=True, eq=False)
class Font:
    name: str = ""
    bold: bool = False
    italic: bool = False
    monospaced: bool = False
    grey: bool = False
    """Looked up only for a number that begins a line."""
    is_named: bool = True
    """A font of bitmaps is not."""
    of_symbols: bool = False


@dataclass(slots=True, eq=False)
class Word:
    text: str
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    index: int = 0
    """Its turn in the order in which the file draws the page."""

    @property
    def middle(self) -> float:
        return self.baseline - self.size * (ASCENT - DESCENT) / 2


class Span:
    """Words that follow each other on a line, with no more than a space between them."""

    __slots__ = ("baseline", "bottom", "index", "left", "right", "size", "top", "words")

    def __init__(self, words: list[Word]) -> None:
        self.words = words
        self.left, self.right, self.index = words[0].left, words[-1].right, words[0].index
        # A symbol may be of any size, and stand off the line.
        usual = words[len(words) // 2]
        if not words[0].size == usual.size == words[-1].size or len(usual.text) == 1:
            usual = max(words, key=lambda word: len(word.text))
        self.baseline, self.size = usual.baseline, usual.size
        self.top = self.baseline - ASCENT * self.size
        self.bottom = self.baseline + DESCENT * self.size


class Rule(NamedTuple):
    """A level or upright line."""

    position: float
    start: float
    end: float


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


_NOWHERE = Box(0, 0, 0, 0)


@dataclass(slots=True, eq=False)
class Table:
    rows: list[list[str]]
    left: float
    top: float
    right: float
    bottom: float
    index: int


@dataclass(slots=True, kw_only=True)
class Drawing:
    """What a page's graphics say about its text."""

    level: Sequence[Rule] = ()
    upright: Sequence[Rule] = ()
    dots: Sequence[Box] = ()
    """Browsers draw a list's bullets as shapes."""


@dataclass(slots=True, kw_only=True)
class Page:
    box: Box = _NOWHERE
    words: list[Word] = field(default_factory=list)
    drawing: Drawing = field(default_factory=Drawing)
    asides: Sequence[str] = ()
    """Text that runs another way than the rest, such as a chart's axis or a stamp."""
    links: Sequence[str] = ()
    """The addresses of the links that are marked in its words."""
    printed_number: str = ""
    """The number in its header or footer. It is known only once the page is laid out."""


# Turning a PDF's coordinates, so that the text runs to the right and y down the page.


def quarter_turns(x: float, y: float) -> int:
    """Returns how far a direction is turned, anticlockwise."""
    turns = math.atan2(y, x) / (math.pi / 2)
    return round(turns) % 4 if abs(turns - round(turns)) < _SKEW else SLANTED


def turned_point(x: float, y: float, turns: int) -> tuple[float, float]:
    if turns == 1:
        return y, x
    if turns == 2:
        return -x, y
    return (-y, -x) if turns == 3 else (x, -y)


def turned_box(left: float, bottom: float, right: float, top: float, turns: int) -> Box:
    (x0, y0), (x1, y1) = turned_point(left, bottom, turns), turned_point(right, top, turns)
    return Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))

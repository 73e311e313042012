"""Finds code by its monospaced type, and restores its indentation from where the words stand."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

from local_websearch_plugins.extractors.layout.lines import BULLET, UNSPACED, Line
from local_websearch_plugins.extractors.layout.model import SMALL_TYPE, Word

_SIGNS = re.compile(r"[=(){}\[\]<>_#$|\\]")
_FEWEST_SIGNS = 0.02
"""Their share of a program's characters. Typewritten prose has only a bracket now and then."""
_COMMENT = re.compile(r"#+|//|/\*|--|%|;+")
_DEEPEST = 120
"""The most spaces that one gap is given: a wide page of small type."""


@dataclass(slots=True, eq=False)
class Listing:
    lines: list[Line]

    def text(self) -> str:
        words = [word for line in self.lines for word in line.words if word.font.monospaced]
        pitch = median((word.right - word.left) / len(word.text) for word in words) or 1
        margin = min(_code_words(line)[0].left for line in self.lines)
        drops = [line.baseline - above.baseline for above, line in pairwise(self.lines)]
        # An empty line doubles the spacing, which in code is at most 1.4 ems.
        spacing = min([*drops, 1.4 * self.lines[0].size])
        rows = [_spaced(self.lines[0], margin, pitch)]
        for line, drop in zip(self.lines[1:], drops, strict=True):
            rows += [""] * (drop > 1.5 * max(spacing, line.size)) + [_spaced(line, margin, pitch)]
        return "\n".join(rows)


def with_listings(lines: list[Line], *, is_typewritten: bool) -> Iterator[Listing | list[Line]]:
    """The lines in turn, as listings and as runs of other lines."""
    right, lines = max(line.right for line in lines), list(_without_blank_numbers(lines))
    for is_code, group in groupby(enumerate(lines), key=lambda each: _is_code(each[1])):
        indexes, run = map(list, zip(*group, strict=True))
        text = "".join(line.text for line in run) if is_code and is_typewritten else ""
        is_prose = len(_SIGNS.findall(text)) < _FEWEST_SIGNS * len(text)
        if is_code and not is_prose and not _ends_sentence(lines, indexes, right):
            yield Listing(run)
        else:
            yield run


def is_numbered_code(line: Line) -> bool:
    """Whether a line's number stands before it, in grey or smaller type."""
    first, last = line.words[0], line.words[-1]
    if not first.text.isdecimal() or len(line.words) < 2 or not line.words[1].font.monospaced:
        return False
    return last.font.monospaced and (first.font.grey or first.size < SMALL_TYPE * last.size)


def _code_words(line: Line) -> list[Word]:
    return line.words[1:] if is_numbered_code(line) else line.words


def _is_code(line: Line) -> bool:
    """Comments are often set in another font. Latin letters in Asian fonts have one width."""
    words = _code_words(line)
    if not words[0].font.monospaced or UNSPACED.match(line.text) or BULLET.match(line.text):
        return False
    for word in words:
        if not word.font.monospaced and any(map(str.isalnum, word.text)):
            return False
        if _COMMENT.fullmatch(word.text):
            return True
    return True


def _without_blank_numbers(lines: list[Line]) -> Iterator[Line]:
    """A numbered listing's empty lines show only their numbers."""
    last: Word | None = None
    for line in lines:
        if last and line.text.isdecimal() and (line.font, line.size) == (last.font, last.size):
            continue
        if is_numbered_code(line):
            last = line.words[0]
        elif not line.font.monospaced:
            last = None
        yield line


def _ends_sentence(lines: list[Line], indexes: list[int], right: float) -> bool:
    """Whether it is only a name or an address that wrapped onto a line of its own."""
    if len(indexes) > 1 or not indexes[0]:
        return False
    above, line = lines[indexes[0] - 1], lines[indexes[0]]
    is_close = line.top - above.bottom < line.size / 2 and not above.text.endswith(":")
    return is_close and above.right + line.words[0].right - line.left + line.size > right


def _spaced(line: Line, margin: float, pitch: float) -> str:
    pieces: list[str] = []
    end = margin
    for word in _code_words(line):
        spaces = min(round((word.left - end) / pitch), _DEEPEST)
        pieces.append(" " * max(spaces, bool(pieces)) + word.text)
        end = word.right
    return "".join(pieces)

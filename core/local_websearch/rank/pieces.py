"""The smallest parts of a text that can be quoted, and how to find them in code and data."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.rank.sections import LONGEST_HEADING, cut
from local_websearch.rank.structure import Block

# Deeper than real code or data is nested, and it bounds the recursion.
_DEEPEST = 20

LINE = re.compile(r"^[^\S\n]*+\S(?:[^\S\n]*+\S++)*+", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Piece:
    kind: Literal["text", "code", "row", "term"]
    start: int
    end: int
    terms: tuple[str, ...] = ()
    """What it defines or describes, outermost first."""
    lead: str = ""
    """Its table's header, or the words that introduce its list."""
    fence: str = ""
    """The fence of the code that it is only a part of."""


def verbatim_pieces(
    text: str, start: int, end: int, terms: tuple[str, ...] = (), size: int = QUOTATION_CHARACTERS
) -> Iterator[Piece]:
    """Code, data or plain text. What is indented under a line stays with it, if it fits."""
    lines = [match.span() for match in LINE.finditer(text, start, end)]
    for group in _by_indentation(text, lines):
        (first, opened), last = group[0], group[-1][1]
        if last - first <= size:
            yield Piece("code", first, last, terms)
        elif len(group) > 1 and opened - first <= size and len(terms) < _DEEPEST:
            inner = (*terms, label(text[first:opened]))
            yield Piece("term", first, opened, inner)
            yield from verbatim_pieces(text, opened, last, inner, size)
        else:
            for span in cut(text, Block("text", first, last), size):
                yield Piece("code", *span, terms)


def _by_indentation(text: str, lines: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """A line with the deeper ones after it and its closing bracket, or a run of level lines."""
    group: list[tuple[int, int]] = []
    level, nested = 0, False
    for start, end in lines:
        bare = text[start:end].lstrip()
        indent = end - start - len(bare)
        if group and indent <= level and bare[0] not in ")]}":
            runs_on = not nested and text[group[-1][1] - 1].isalnum()
            if not runs_on or text.count("\n", group[-1][1], start) > 1:
                yield group
                group = []
        if not group:
            level, nested = indent, False
        nested = nested or indent > level
        group.append((start, end))
    if group:
        yield group


def label(text: str, most: int = LONGEST_HEADING) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"

"""What ruled and aligned tables share: the text of a cell, and what kind of text it is."""

import re
from collections.abc import Iterable, Sequence
from operator import attrgetter

from local_websearch_plugins.extractors.layout.lines import (
    Line,
    lines_of,
    spans_of,
    text_of,
    unwrap,
)
from local_websearch_plugins.extractors.layout.model import Word

LEADER = re.compile(r"\.(?: ?\.){3,}+")
"""The dots that lead the eye along a row. An ellipsis has only three."""
_NUMBER = re.compile(r"[-–−+±<>≤≥~$€£¥(\[ .]*+\d[-–−\d.,:/%‰)\](\[*†‡§ ±+$€£]*+(?:[a-zA-Z]|\^.*)?")
_LONGEST_REPEATED = 60
"""A label is repeated in each cell that it spans, so that a row stands alone. A sentence is not."""


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text))


def cell_text(words: list[Word]) -> str:
    if len(words) < 2:
        text = text_of(words)
    else:
        spans = spans_of(sorted(words, key=attrgetter("index")))
        text = unwrap(line.text for line in lines_of(spans))
    return LEADER.sub("", text).strip() if ".." in text or ". ." in text else text


def spread(rows: list[list[str]], text: str, places: Iterable[tuple[int, int]]) -> None:
    """Write a cell that spans several (row, column) places."""
    for row, column in places:
        rows[row][column] = f"{rows[row][column]} {text}".strip()
        if len(text) > _LONGEST_REPEATED:
            return


def rows_of(lines: Sequence[Line], texts: Sequence[list[str]]) -> list[list[str]]:
    """Make rows of a table's lines, joining each line that only goes on with the one above."""
    rows: list[list[str]] = []
    for index, cells in enumerate(texts):
        # Values that are centred beside a label of two lines overlap both.
        if rows and (lines[index].top < lines[index - 1].baseline or _goes_on(rows[-1], cells)):
            rows[-1] = [unwrap(pair) for pair in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def _goes_on(above: list[str], line: list[str]) -> bool:
    shared = [(a, b) for a, b in zip(above, line, strict=True) if a and b]
    if any(is_number(a) and is_number(b) for a, b in shared):
        return False
    if not line[0]:
        is_partial = sum(map(bool, line)) < sum(map(bool, above))
        return is_partial and not any(is_number(b) for _, b in shared)
    if shared and all(a[0].isupper() and " " in a and b[0].islower() for a, b in shared):
        return True
    is_unfinished = above[0].endswith(("-", ",", "/", " and", " or", " of", "&"))
    starts_lower = line[0].lstrip("(")[:1].islower() and not above[0].endswith(":")
    is_label_only = not any(above[1:]) or not any(line[1:])
    return is_label_only and (is_unfinished or starts_lower or line[0].startswith("("))

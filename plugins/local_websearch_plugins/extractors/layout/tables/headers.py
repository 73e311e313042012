"""Reads the header of a table that has no upright rules."""

from collections.abc import Sequence
from itertools import pairwise

from local_websearch_plugins.extractors.layout.lines import Line
from local_websearch_plugins.extractors.layout.model import Rule, Span, Word
from local_websearch_plugins.extractors.layout.tables.cells import (
    cell_text,
    is_number,
    spread,
)
from local_websearch_plugins.extractors.layout.tables.columns import Column, covered_by, nearest

_MOST_HEADER_LINES = 4
"""Over columns of words, a first rule that comes later than this closes a group of rows."""


def header_height(lines: list[Line], texts: list[list[str]], ruled: list[bool]) -> int:
    """How many lines the header has: those above the first rule, or the first labelled values."""
    first_values = None
    for index, (above, row) in enumerate(pairwise(texts), 1):
        is_beside_label = lines[index].top < lines[index - 1].baseline and not any(above[1:])
        values = [cell for cell in row[1:] if cell]
        if (row[0] or is_beside_label) and 2 * sum(map(is_number, values)) >= len(values) > 0:
            first_values = index
            break
    if first_values is None:
        return ruled.index(True) + 1 if True in ruled[:_MOST_HEADER_LINES] else 1
    if True in ruled[:first_values]:
        return ruled.index(True) + 1
    height = first_values
    while height > 1 and not any(texts[height - 1][1:]):  # The label of the first group.
        height -= 1
    # A title of the labels has a line or two. More are rows that hold no numbers.
    return height if sum(bool(row[0]) for row in texts[:height]) < 3 else 1


def header_rows(
    lines: list[list[Span]], columns: list[Column], rules: Sequence[Rule]
) -> list[list[str]]:
    """One row of the columns' own titles, under a row for each level of shared titles."""
    own: list[list[Word]] = [[] for _ in columns]
    rows = []
    for number, line in enumerate(lines, 1):
        row = [""] * len(columns)
        for span in line:
            covered = covered_by(span, columns)
            if number < len(lines):
                covered = _underlined(span, line, columns, rules) or covered
            if len(covered) > 1 and number < len(lines):
                spread([row], cell_text(span.words), [(0, column) for column in covered])
            elif len(covered) > 1:
                for word in span.words:
                    own[nearest(word, columns)].append(word)
            else:
                own[covered[0] if covered else nearest(span, columns)] += span.words
        if any(row):
            rows.append(row)
    return [*rows, [cell_text(words) for words in own]]


def _underlined(
    span: Span, line: list[Span], columns: list[Column], rules: Sequence[Rule]
) -> list[int]:
    """The columns that a short rule gathers under a title."""
    for y, start, end in rules:
        if 0 < y - span.baseline < span.size and [span] == [
            each for each in line if start < each.right and each.left < end
        ]:
            under = [
                i for i, (left, right) in enumerate(columns) if start < (left + right) / 2 < end
            ]
            return under if 0 not in under else []
    return []

"""Finds the columns of a table that has no upright rules, and what stands in each."""

from bisect import bisect
from collections import Counter, defaultdict
from itertools import pairwise

from local_websearch_plugins.extractors.layout.lines import Line
from local_websearch_plugins.extractors.layout.model import Span, Word
from local_websearch_plugins.extractors.layout.tables.cells import (
    cell_text,
    is_number,
)

Column = tuple[float, float]
"""Its left and right edges."""


def find_columns(rows: list[list[Span]]) -> list[Column]:
    """Where the cells of the fullest rows stand, and any others that fit between them."""
    counts = Counter(len(row) for row in rows if len(row) > 1)
    usual = max(counts, key=lambda count: (counts[count] * count, count))
    columns = _overlaid([span for row in rows if len(row) == usual for span in row])
    for span in (span for row in rows if len(row) > usual for span in row):
        if not covered_by(span, columns):
            columns = sorted([*columns, (span.left, span.right)])
    strays = [span for row in rows if 1 < len(row) < usual for span in row]
    for column in _overlaid([span for span in strays if not covered_by(span, columns)]):
        inside = [span for span in strays if column[0] <= span.left and span.right <= column[1]]
        if len(inside) > 2 or column[1] < columns[0][0]:
            columns = sorted([*columns, column])
    return _subdivided(columns, [row for row in rows if len(row) > 1])


def covered_by(span: Span | Word | Line, columns: list[Column]) -> list[int]:
    return [i for i, (left, right) in enumerate(columns) if span.left < right and left < span.right]


def straddles(span: Span, columns: list[Column]) -> bool:
    """Whether it is one text across several columns, rather than cells set close together."""
    if len(covered_by(span, columns)) < 2 or is_number(span.words[-1].text):
        return False
    return any(len(covered_by(word, columns)) != 1 for word in span.words)


def nearest(span: Span | Word, columns: list[Column]) -> int:
    edges = [(before[1] + after[0]) / 2 for before, after in pairwise(columns)]
    return bisect(edges, (span.left + span.right) / 2)


def cells_of(row: list[Span], columns: list[Column]) -> list[str]:
    cells: list[list[Word]] = [[] for _ in columns]
    for span in row:
        covered = covered_by(span, columns)
        if len(covered) > 1 and len(row) > 1 and not straddles(span, columns):
            for word in span.words:
                cells[nearest(word, columns)].append(word)
        else:
            cells[covered[0] if covered else nearest(span, columns)] += span.words
    return [cell_text(cell) for cell in cells]


def _subdivided(columns: list[Column], rows: list[list[Span]]) -> list[Column]:
    """Columns only a space apart show by a common edge after words of unequal length."""
    gaps: dict[int, list[tuple[float, float]]] = defaultdict(list)
    words = [[word for span in row for word in span.words] for row in rows]
    for before, after in (pair for row in words for pair in pairwise(row)):
        gaps[round(after.left)].append((before.right, after.left))
    for ends in gaps.values():
        (shortest, _), (end, start) = min(ends), max(ends)
        # Two words may line up by chance; three, in two thirds of the rows, seldom do.
        if len(ends) < 3 or 3 * len(ends) < 2 * len(rows) or end - shortest < 1:
            continue
        x = (end + start) / 2
        for index, (left, right) in enumerate(columns):
            if left < x < right and not any(w.left < x < w.right for row in words for w in row):
                columns[index : index + 1] = [(left, end), (start, right)]
                break
    return columns


def _overlaid(spans: list[Span]) -> list[Column]:
    columns: list[Column] = []
    for left, right in sorted((span.left, span.right) for span in spans):
        if columns and left < columns[-1][1]:
            columns[-1] = (columns[-1][0], max(right, columns[-1][1]))
        else:
            columns.append((left, right))
    return columns

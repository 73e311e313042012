"""Finds the numbers that bills, court papers and manuscripts print beside each line."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from statistics import median

from local_websearch_plugins.pdf.model import Span

_FEWEST = 3
_STEPS = (1, 5, 10)
"""Every line may be numbered, or every fifth or tenth."""
_SHORTEST_LINE = 12
"""In ems. A table's cell beside its row's number is shorter."""
_RULED_PAPER = range(24, 33)
"""The lines of a court's paper, which are numbered from 1 whether they hold text or not."""


def without_line_numbers(spans: list[Span]) -> list[Span]:
    """Drops the columns of numbers that count lines of prose, and so would break its sentences."""
    numbers = [
        span
        for span in spans
        if len(span.words) == 1 and len(text := span.words[0].text) < 6 and text.isdecimal()
    ]
    if len(numbers) < _FEWEST:
        return spans
    runs = list(_counting_runs(numbers))
    counting = {span for run in runs for span in run}
    texts = sorted((span for span in spans if span not in counting), key=attrgetter("baseline"))
    dropped = {span for run in runs if _counts_lines(run, texts) for span in run}
    return [span for span in spans if span not in dropped]


def _counting_runs(numbers: list[Span]) -> Iterator[list[Span]]:
    """Yields the columns of numbers that rise by one step from the top down."""
    columns: list[list[Span]] = []
    for span in sorted(numbers, key=attrgetter("left")):
        if not columns or span.left > columns[-1][-1].right:
            columns.append([])
        columns[-1].append(span)
    for column in columns:
        column.sort(key=attrgetter("baseline"))
        for step in _STEPS:
            breaks = [
                index
                for index, (above, below) in enumerate(pairwise(map(_value, column)), 1)
                if below != above + step
            ]
            runs = (column[start:stop] for start, stop in pairwise([0, *breaks, len(column)]))
            yield from (run for run in runs if len(run) >= _FEWEST + (step == 1))


def _counts_lines(run: list[Span], texts: list[Span]) -> bool:
    left, right = min(span.left for span in run), max(span.right for span in run)
    baselines, size = [span.baseline for span in texts], run[0].size
    beside = texts[bisect(baselines, run[0].top) : bisect(baselines, run[-1].bottom)]
    if not beside or any(span.left < right and left < span.right for span in beside):
        return False
    rows = [_near(texts, baselines, number) for number in run]
    lines = [
        min(row, key=lambda span: min(abs(span.left - right), abs(left - span.right)))
        for row in rows
        if row
    ]
    if not lines:
        return False
    if 2 * sum(_has_cells(row) for row in rows) > len(lines):
        return False
    widths = [span.right - span.left for span in lines]
    is_long = median(widths) > _SHORTEST_LINE * size
    if _value(run[0]) == 1 and len(run) in _RULED_PAPER and _is_even(run):
        return len(lines) < len(run) - 1 or (is_long and _runs_on(lines, 10))
    is_full = median(widths) > 0.7 * max(widths)
    return is_long and is_full and _runs_on(lines, 3)


def _near(spans: Sequence[Span], baselines: Sequence[float], number: Span) -> Sequence[Span]:
    """Returns the spans on a number's line, from those that are sorted by baseline."""
    reach = number.size / 2
    return spans[
        bisect(baselines, number.baseline - reach) : bisect(baselines, number.baseline + reach)
    ]


def _has_cells(row: Sequence[Span]) -> bool:
    """Tells whether a line ends in something short that stands apart, as a table's row does."""
    last = max(row, key=attrgetter("right"), default=None)
    return len(row) > 1 and last is not None and last.right - last.left < _SHORTEST_LINE * last.size


def _runs_on(lines: list[Span], one_in: int) -> bool:
    """Tells whether so many lines begin in the middle of a sentence."""
    firsts = (line.words[0].text[0] for line in lines)
    return one_in * sum(first.isalpha() and not first.isupper() for first in firsts) >= len(lines)


def _is_even(run: list[Span]) -> bool:
    drops = [below.baseline - above.baseline for above, below in pairwise(run)]
    return max(drops) - min(drops) < 1


def _value(number: Span) -> int:
    return int(number.words[0].text)

"""Cuts a page into regions of one column each, in the order of reading."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from statistics import median

from local_websearch_plugins.pdf.lines import lines_of
from local_websearch_plugins.pdf.model import Rule, Span, Table
from local_websearch_plugins.pdf.ruled_tables import is_number

Item = Span | Table
_Band = list[Item]
"""Items that no level cut can part."""

_GUTTER = (0.7, 0.25)
"""The strip before a column's edge that must be clear. LaTeX's gutter, the narrowest, is 1 em."""
_EDGES_TRIED = 8
"""Column edges have the most text beginning at them, so the rest need not be tried."""
_NARROWEST_COLUMN = 8
"""About three words. Anything narrower is a table's column, or a list's labels."""
_FEWEST_LINES = 2
"""One line beside another is a row."""
_BREAK = 1.0
"""A clear strip across all columns, as high as a line, may part them from what is not theirs."""
_TALLEST_ROW = 15
"""A dozen lines. A page's columns, between the rules of its header and footer, are longer."""
_DEEPEST = 12
"""More cuts within cuts than a newspaper has. It bounds the work on a page of scattered labels."""


def regions(
    items: Sequence[Item], rules: Sequence[Rule], *, right_to_left: bool, depth: int = 0
) -> list[list[Item]]:
    sizes = [item.size for item in items if isinstance(item, Span)]
    parts = _cut(items, rules, median(sizes)) if sizes and depth < _DEEPEST else None
    if not parts:
        return [list(items)] if items else []
    above, left, right, below = parts
    return [
        region
        for part in ((above, right, left, below) if right_to_left else parts)
        for region in regions(part, rules, right_to_left=right_to_left, depth=depth + 1)
    ]


def _cut(items: Sequence[Item], rules: Sequence[Rule], em: float) -> tuple[list[Item], ...] | None:
    """Returns what is above, left of, right of and below the longest gutter."""
    bands = _bands(items)
    edges = _edges(items, em) if len(bands) < len(items) else ()
    gutters = [(x, run) for x in edges for run in _clear_runs(bands, rules, x, em)]
    gutters.sort(key=lambda gutter: bands[gutter[1][0]][0].top - bands[gutter[1][-1]][-1].bottom)
    for x, whole in gutters:
        run = _trimmed(bands, whole, x, em)
        left, right = _sides(bands[run.start : run.stop], x)
        if _are_columns(left, right, em):
            above = [item for band in bands[: run.start] for item in band]
            return above, left, right, [item for band in bands[run.stop :] for item in band]
    return None


def _bands(items: Sequence[Item]) -> list[_Band]:
    bands: list[_Band] = []
    bottom = float("-inf")
    for item in sorted(items, key=attrgetter("top")):
        if item.top >= bottom:
            bands.append([])
        bands[-1].append(item)
        bottom = max(bottom, item.bottom)
    return bands


def _edges(items: Sequence[Item], em: float) -> list[float]:
    """Returns places that may lie in a gutter: just before much text begins, or after it ends."""
    margin = min(item.left for item in items) + _NARROWEST_COLUMN * em
    limit = max(item.right for item in items) - _NARROWEST_COLUMN * em
    step = em * _GUTTER[1]
    weights: Counter[int] = Counter()
    for item in items:
        if margin < item.left < limit:
            weights[int(item.left // step)] += int(item.right - item.left)
        if margin < item.right < limit:
            weights[int((item.right + em) // step)] += int(item.right - item.left) // 2
    return [edge * step for edge, _ in weights.most_common(_EDGES_TRIED)]


def _clear_runs(bands: list[_Band], rules: Sequence[Rule], x: float, em: float) -> Iterator[range]:
    """Yields runs of bands that leave the strip before `x` clear, with text on both sides."""
    start, end = x - _GUTTER[0] * em, x - _GUTTER[1] * em
    blocked = sorted(
        {
            i
            for i, band in enumerate(bands)
            for item in band
            if item.right > start and item.left < end
        }
    )
    tops = [band[0].top for band in bands]
    across = [rule.position for rule in rules if rule.start < start and end < rule.end]
    for before, after in pairwise([-1, *blocked, len(bands)]):
        if after == before + 1:
            continue
        # A rule across the gutter ends the columns above it.
        cuts = sorted({bisect(tops, y, before + 1, after) for y in across} | {before + 1, after})
        for first, stop in pairwise(cuts):
            if all(_sides(bands[first:stop], x)) and not _is_row(bands[first:stop], across, em):
                yield range(first, stop)


def _is_row(bands: list[_Band], rules: list[float], em: float) -> bool:
    """Tells whether a few lines stand close between two rules, as a row of long cells does."""
    top, bottom = bands[0][0].top, bands[-1][-1].bottom
    is_ruled = all(any(abs(y - edge) < 2 * em for y in rules) for edge in (top, bottom))
    return is_ruled and bottom - top < _TALLEST_ROW * em


def _sides(bands: Sequence[_Band], x: float) -> tuple[list[Item], list[Item]]:
    items = [item for band in bands for item in band]
    return [i for i in items if i.right < x], [i for i in items if i.right >= x]


def _trimmed(bands: list[_Band], run: range, x: float, em: float) -> range:
    """Cuts off a title, a footer or a wide table at either end that happens to miss the gutter."""
    breaks = [
        index
        for index in run[1:]
        if bands[index][0].top - max(item.bottom for item in bands[index - 1]) > _BREAK * em
    ]
    chunks = [range(*ends) for ends in pairwise([run.start, *breaks, run.stop])]
    edge = min(item.left for item in _sides(bands[run.start : run.stop], x)[1])
    for end in (0, -1):
        while len(chunks) > 1:
            chunk = chunks[end]
            left, right = _sides(bands[chunk.start : chunk.stop], x)
            drawn = [item.index for index in run for item in bands[index]]
            if left and right:
                are_titles = len(left) == len(right) == 1 and right[0].left < edge + em
                is_table = _is_drawn_across(left, right) and not _is_prose(left + right, em)
                is_foreign = is_table and not are_titles
            elif len(chunk) > 1:
                is_foreign = False
            elif end == 0:  # A line at the top right, unless it is drawn with that column.
                is_foreign = not left and right[0].index <= median(drawn)
            else:  # A line at the bottom left, if it is drawn after both columns.
                is_foreign = not right and max(item.index for item in left) == max(drawn)
            if not is_foreign:
                break
            del chunks[end]
    return range(chunks[0].start, chunks[-1].stop)


def _are_columns(left: list[Item], right: list[Item], em: float) -> bool:
    if not all(_is_column_sized(side, em) for side in (left, right)):
        return False
    if _is_drawn_across(left, right):
        return _is_prose(left, em) and _is_prose(right, em)
    # Some programs draw a table column by column.
    if not (_is_numeric(left) or _is_numeric(right)):
        return True
    return (_is_prose(left, em) or _is_prose(right, em)) and not _are_level(left, right)


def _is_column_sized(items: list[Item], em: float) -> bool:
    if not items:
        return False
    width = max(item.right for item in items) - min(item.left for item in items)
    height = max(item.bottom for item in items) - min(item.top for item in items)
    return width >= _NARROWEST_COLUMN * em and height >= _FEWEST_LINES * em


def _is_drawn_across(left: list[Item], right: list[Item]) -> bool:
    """Tells whether the file goes back and forth, as in a table, and not one side first."""
    drawn = sorted([(item.index, 0) for item in left] + [(item.index, 1) for item in right])
    crossings = sum(a[1] != b[1] for a, b in pairwise(drawn))
    # A footnote or a figure that is drawn out of turn adds two crossings to a long column.
    lines = min(len({round(item.top) for item in side}) for side in (left, right))
    return crossings > 1 + lines // 3 or lines == 1


def _is_prose(items: list[Item], em: float) -> bool:
    """Tells whether most lines are long and full, and a third of them go on with a sentence."""
    spans = [item for item in items if isinstance(item, Span)]
    if not spans:
        return True
    long = [span for span in spans if span.right - span.left >= _NARROWEST_COLUMN * em]
    going_on = sum(_goes_on(span) for span in long)
    is_long = 2 * sum(len(span.words) for span in long) > sum(len(span.words) for span in spans)
    # Wrapping fills a line but for one word, where a table's cells are of any length.
    widths = [span.right - span.left for span in long]
    is_full = is_long and median(widths) > 0.7 * max(widths)
    return is_full and 3 * going_on >= len(long)


def _goes_on(span: Span) -> bool:
    first = span.words[0].text[0]
    return first.isalpha() and not first.isupper()


def _are_level(left: list[Item], right: list[Item]) -> bool:
    """Tells whether two thirds of the lines have a line beside them."""
    spans = [[item for item in side if isinstance(item, Span)] for side in (left, right)]
    first, second = (len(lines_of(side)) for side in spans)
    shared = first + second - len(lines_of(spans[0] + spans[1]))
    return 3 * shared > 2 * max(first, second)


def _is_numeric(items: list[Item]) -> bool:
    words = [word for item in items if isinstance(item, Span) for word in item.words]
    return 2 * sum(is_number(word.text) for word in words) > len(words)

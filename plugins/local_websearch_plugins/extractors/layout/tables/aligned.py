"""Finds tables with few rules or none, by the gaps that line up from row to row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from local_websearch_plugins.extractors.layout.lines import BULLET, Line, text_of, unwrap
from local_websearch_plugins.extractors.layout.listings import is_numbered_code
from local_websearch_plugins.extractors.layout.model import Rule, Span, Table, Word
from local_websearch_plugins.extractors.layout.tables.cells import (
    LEADER,
    is_number,
    rows_of,
)
from local_websearch_plugins.extractors.layout.tables.columns import (
    Column,
    cells_of,
    covered_by,
    find_columns,
    straddles,
)
from local_websearch_plugins.extractors.layout.tables.headers import header_height, header_rows

_WIDEST_ROW_GAP = 2.6
"""Clear space between rows: padding, or an empty line or two between groups."""
_PADDING = 0.6
"""More clear space than between the lines of one cell."""
_MOST_LONE_LINES = 4
"""Lines of one cell in a row: a group's label, or a cell that wraps."""
_LONGEST_CELL = 6
"""In words. Most of a table's lines have shorter cells than this; two columns of prose do not."""
_MARKER = re.compile(rf"{BULLET.pattern}|[-–*o]|[(\[]?(?:\d{{1,3}}|[a-z]|[ivx]+)[.)\]]|\[[ x]\]")
_CURRENCY = re.compile("[$€£¥]")
_SECTION = re.compile(r"\d{1,2}(?:\.\d{1,2})* [^\W\d]")
_CAPTION = re.compile(r"(?:Table|Figure|Fig\.|Exhibit|Source|Notes?)\b[ :.]", re.IGNORECASE)


def with_tables(lines: list[Line], rules: Sequence[Rule]) -> Iterator[Line | Table]:
    """A region's lines, with a table in place of those that form one."""
    pieces = [_pieces(line) for line in lines]
    done = 0
    for run in _runs(lines, pieces):
        columns = find_columns([pieces[index] for index in run])
        if len(columns) < 2:
            continue
        start, stop = max(run.start, done), run.stop
        while start > done and _adjoins(lines, start - 1, start, columns, rules):
            start -= 1
        while stop < len(lines) and len(pieces[stop]) == 1 and _wraps(lines, stop, columns, rules):
            stop += 1
        if table := _table(lines[start:stop], pieces[start:stop], columns, rules):
            yield from lines[done:start]
            yield table
            done = stop
    yield from lines[done:]


def _pieces(line: Line) -> list[Span]:
    """What may be the line's cells. A list's marker is none, and leading dots are a gap."""
    spans = line.spans
    if len(spans) > 1 and is_numbered_code(line):
        return [Span(line.words)]
    if ". ." in line.text or "...." in line.text:
        if LEADER.search(line.text) and sum(is_number(word.text) for word in line.words[-2:]) < 2:
            return [Span(line.words)]
        spans = [
            Span(list(words))
            for span in spans
            for is_dots, words in groupby(span.words, key=lambda word: not word.text.strip("."))
            if not is_dots
        ] or spans
    if len(spans) < 2:
        return spans
    if (_MARKER if len(spans) == 2 else BULLET).fullmatch(text_of(spans[0].words)):
        spans = [Span(spans[0].words + spans[1].words), *spans[2:]]
    if _CURRENCY.search(line.text):
        spans = _with_currencies(spans)
    if len(spans) == 2 and line.bold and _SECTION.match(line.text):
        return [Span(line.words)]
    if len(spans) > 2 and _is_justified(spans):
        return [Span(line.words)]
    return spans


def _with_currencies(spans: list[Span]) -> list[Span]:
    """Accounts set the sign at the left of its column, next to the amount before."""
    groups: list[list[Word]] = []
    sign = None
    for span in spans:
        words = list(span.words)
        if sign and not is_number(words[0].text):
            return spans
        if sign:
            words[0] = replace(words[0], text=sign.text + words[0].text, left=sign.left)
        sign = words.pop() if _CURRENCY.fullmatch(words[-1].text) else None
        groups.append(words)
    return spans if sign else [Span(words) for words in groups if words]


def _is_justified(spans: list[Span]) -> bool:
    """Whether the gaps are only stretched spaces: all alike, and between words of a sentence."""
    gaps = [after.left - before.right for before, after in pairwise(spans)]
    lower = sum(span.words[0].text[0].islower() for span in spans)
    # Even a loose line's spaces stay under an em and a half, and a full stop's is a third wider.
    are_spaces = max(gaps) < 1.5 * spans[0].size and max(gaps) < 1.35 * min(gaps)
    return are_spaces and 2 * lower > len(spans)


def _runs(lines: list[Line], pieces: list[list[Span]]) -> Iterator[range]:
    """Stretches that begin and end with a line of several cells."""
    start = last = -1
    for index, line in enumerate(lines):
        is_row = len(pieces[index]) > 1 and not _CAPTION.match(line.text)
        if start >= 0:
            is_far = line.top - lines[index - 1].bottom > _WIDEST_ROW_GAP * line.size
            is_prose = not is_row and (
                index - last > _MOST_LONE_LINES
                or _CAPTION.match(line.text)
                or _runs_across(line, pieces[last])
            )
            if is_far or is_prose:
                if last > start:
                    yield range(start, last + 1)
                start = -1
        if is_row:
            start, last = index if start < 0 else start, index
    if last > start >= 0:
        yield range(start, last + 1)


def _runs_across(line: Line, row: list[Span]) -> bool:
    """Whether a line starts in the row's first cell and covers half of the row."""
    is_long = 2 * (line.right - line.left) > row[-1].right - row[0].left
    return is_long and line.left < row[0].right and line.right > row[1].left


def _between(rules: Sequence[Rule], above: float, below: float, columns: list[Column]) -> bool:
    """Whether a rule runs the width of the table, between two baselines."""
    left, right = columns[0][1], columns[-1][0]
    return any(above < y < below and start < left and end > right for y, start, end in rules)


def _adjoins(
    lines: list[Line], index: int, first: int, columns: list[Column], rules: Sequence[Rule]
) -> bool:
    """Whether a line above the first row is part of the header."""
    line, below = lines[index], lines[first]
    return (
        below.top - line.bottom < line.size
        and line.left > columns[0][1]
        and line.right < columns[-1][1] + 2 * line.size
        and not _CAPTION.match(line.text)
        and not _between(rules, line.baseline, below.baseline, columns)
        and (len(covered_by(line, columns)) < len(columns) - 1 or len(line.words) < _LONGEST_CELL)
    )


def _wraps(lines: list[Line], index: int, columns: list[Column], rules: Sequence[Rule]) -> bool:
    """Whether a line below the last row is the rest of one of its cells."""
    above, line = lines[index - 1], lines[index]
    covered = covered_by(line, columns)
    return (
        line.top - above.bottom < line.size / 2
        and len(covered) == 1
        and (covered[0] > 0 or line.text[0].islower())
        and not _between(rules, above.baseline, line.baseline, columns)
    )


def _table(
    lines: list[Line], pieces: list[list[Span]], columns: list[Column], rules: Sequence[Rule]
) -> Table | None:
    if len(lines) < 2:
        return None
    ruled = [_between(rules, a.baseline, b.baseline, columns) for a, b in pairwise(lines)]
    texts = [cells_of(row, columns) for row in pieces]
    if not _is_table(lines, pieces, texts, columns, has_rules=any(ruled)):
        return None
    header = header_height(lines, texts, ruled)
    empty = [i for i in range(1, len(columns)) if not any(row[i] for row in texts[header:])]
    if empty and header > 1 and len(columns) > 2:  # A justified title has a gap in it.
        *before, (left, _), (_, right) = columns[: empty[0] + 1]
        return _table(lines, pieces, [*before, (left, right), *columns[empty[0] + 1 :]], rules)
    rows = header_rows(pieces[:header], columns, rules)
    rows += _body(lines[header:], texts[header:], ruled[header:])
    left, right = min(line.left for line in lines), max(line.right for line in lines)
    return Table(rows, left, lines[0].top, right, lines[-1].bottom, lines[0].words[0].index)


def _is_table(
    lines: list[Line],
    pieces: list[list[Span]],
    texts: list[list[str]],
    columns: list[Column],
    *,
    has_rules: bool,
) -> bool:
    """Whether it has three rows or a rule, is over half full, and is no formula, code or prose."""
    rows = [row for row in texts if sum(map(bool, row)) > 1]
    cells = [cell for row in rows for cell in row if cell]
    values = [cell for row in rows for cell in row[1:] if cell]
    if len(rows) < 3 - has_rules or 2 * len(cells) <= len(rows) * len(columns):
        return False
    spans = [span for row in pieces if len(row) > 1 for span in row]
    # Only a header's few cells lie across columns.
    if 4 * sum(straddles(span, columns) for span in spans) > len(spans):
        return False
    if 2 * sum(map(is_number, values)) > len(values):
        is_labelled = sum(any(map(str.isalpha, cell)) for cell in cells) > 1
        is_output = all(line.font.monospaced for line in lines)
        return is_labelled and (has_rules or not is_output)
    if 2 * sum(not any(map(str.isalnum, cell)) or "=" in cell for cell in cells) > len(cells):
        return has_rules
    is_code = 2 * sum(line.font.monospaced for line in lines) > len(lines)
    is_short = 3 * sum(len(cell.split()) > _LONGEST_CELL for cell in cells) < len(cells)
    return has_rules or (not is_code and is_short and (len(columns) > 2 or lines[0].bold))


def _body(lines: list[Line], texts: list[list[str]], ruled: list[bool]) -> list[list[str]]:
    """Rules or padding part the rows, if they leave one entry in each. Else each line is a row."""
    padded = [below.top - above.bottom > _PADDING * below.size for above, below in pairwise(lines)]
    for breaks in filter(any, (ruled, padded)):
        starts = [0, *(index for index, is_break in enumerate(breaks, 1) if is_break), len(lines)]
        groups = [texts[start:stop] for start, stop in pairwise(starts)]
        if len(groups) < len(lines) and all(map(_is_one_row, groups)):
            return [[unwrap(cell) for cell in zip(*group, strict=True)] for group in groups]
        if breaks is ruled and len(groups) == len(lines):
            return texts
    return rows_of(lines, texts)


def _is_one_row(lines: list[list[str]]) -> bool:
    columns = list(zip(*lines, strict=True))
    if any(sum(map(is_number, column)) > 1 for column in columns):
        return False
    # A line that goes on is in lower case, or fills few cells. Names in lower case are one word.
    entries = [line for line in lines if line[0] and any(line[1:])]
    capitals = sum(
        not line[0][0].islower() and any(c[:1].isupper() for c in line[1:]) for line in entries
    )
    return capitals < 2 and sum(" " not in line[0] for line in entries) < 2

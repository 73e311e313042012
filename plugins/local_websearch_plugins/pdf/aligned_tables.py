"""Finds tables with few rules or none, by the gaps that line up from row to row."""

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, groupby, pairwise

from local_websearch_plugins.pdf.lines import BULLET, Line, text_of, unwrap
from local_websearch_plugins.pdf.model import Rule, Span, Table, Word
from local_websearch_plugins.pdf.paragraphs import is_numbered_code
from local_websearch_plugins.pdf.ruled_tables import (
    LEADER,
    cell_text,
    is_number,
    rows_of,
    spread,
    wrapped_rows,
)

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
_RELATIONS = frozenset("=≤≥<>≈≡")
_TABLE_CAPTION = re.compile(
    r"(?i:tab(?:le|elle|leau|l[ao]|\.)) ?[A-Z]?[\dIVX][\d.IVX-]*(?:[:.—–]| [-–—A-Z]|$)"
)
_CAPTION = re.compile(r"(?:Table|Figure|Fig\.|Exhibit|Source|Notes?)\b[ :.]", re.IGNORECASE)

Column = tuple[float, float]
"""Its left and right edges."""

_MOST_HEADER_LINES = 4
"""Over columns of words, a first rule that comes later than this closes a group of rows."""


def with_tables(lines: list[Line], rules: Sequence[Rule]) -> Iterator[Line | Table]:
    """Yields a region's lines, with a table in place of those that form one."""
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
        around = (*lines[max(start - 2, 0) : start], *lines[stop : stop + 1])
        is_captioned = any(_TABLE_CAPTION.match(line.text) for line in around)
        if table := _table(
            lines[start:stop], pieces[start:stop], columns, rules, is_captioned=is_captioned
        ):
            yield from lines[done:start]
            yield table
            done = stop
    yield from lines[done:]


def _pieces(line: Line) -> list[Span]:
    """Returns what may be the line's cells. A list's marker is none, and leading dots are a gap."""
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
    """Joins each currency sign to its amount. Accounts set it at the left of the column."""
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
    """Tells whether the gaps are only stretched spaces: all alike, and within a sentence."""
    gaps = [after.left - before.right for before, after in pairwise(spans)]
    lower = sum(span.words[0].text[0].islower() for span in spans)
    # Even a loose line's spaces stay under an em and a half, and a full stop's is a third wider.
    are_spaces = max(gaps) < 1.5 * spans[0].size and max(gaps) < 1.35 * min(gaps)
    return are_spaces and 2 * lower > len(spans)


def _runs(lines: list[Line], pieces: list[list[Span]]) -> Iterator[range]:
    """Yields stretches that begin and end with a line of several cells."""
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
            if is_row and last > start + 1 and _is_sentence_across(pieces[index], pieces[last]):
                is_row, is_prose = False, True
            if is_far or is_prose:
                if last > start:
                    yield range(start, last + 1)
                start = -1
        if is_row:
            start, last = index if start < 0 else start, index
    if last > start >= 0:
        yield range(start, last + 1)


def _runs_across(line: Line, row: list[Span]) -> bool:
    """Tells whether a line starts in the row's first cell and covers half of the row."""
    is_long = 2 * (line.right - line.left) > row[-1].right - row[0].left
    return is_long and line.left < row[0].right and line.right > row[1].left


def _is_sentence_across(spans: list[Span], row: list[Span]) -> bool:
    """Tells whether a line is text with a gap in it, whose words run over a row's cells."""
    cells = [(span.left, span.right) for span in row]
    return any(
        len(span.words) > _LONGEST_CELL and len(covered_by(span, cells)) > 1 for span in spans
    )


def _between(rules: Sequence[Rule], above: float, below: float, columns: list[Column]) -> bool:
    """Tells whether a rule runs the width of the table, between two baselines."""
    left, right = columns[0][1], columns[-1][0]
    return any(above < y < below and start < left and end > right for y, start, end in rules)


def _adjoins(
    lines: list[Line], index: int, first: int, columns: list[Column], rules: Sequence[Rule]
) -> bool:
    """Tells whether a line above the first row is part of the header."""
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
    """Tells whether a line below the last row is the rest of one of its cells."""
    above, line = lines[index - 1], lines[index]
    covered = covered_by(line, columns)
    return (
        line.top - above.bottom < line.size / 2
        and len(covered) == 1
        and (covered[0] > 0 or line.text[0].islower())
        and not _between(rules, above.baseline, line.baseline, columns)
    )


def _table(
    lines: list[Line],
    pieces: list[list[Span]],
    columns: list[Column],
    rules: Sequence[Rule],
    *,
    is_captioned: bool,
) -> Table | None:
    if len(lines) < 2:
        return None
    ruled = [_between(rules, a.baseline, b.baseline, columns) for a, b in pairwise(lines)]
    texts = [cells_of(row, columns) for row in pieces]
    if not _is_table(
        lines, pieces, texts, columns, has_rules=any(ruled), is_captioned=is_captioned
    ):
        return None
    header = header_height(lines, texts, ruled)
    empty = [i for i in range(1, len(columns)) if not any(row[i] for row in texts[header:])]
    if empty and header > 1 and len(columns) > 2:  # A justified title has a gap in it.
        *before, (left, _), (_, right) = columns[: empty[0] + 1]
        return _table(
            lines,
            pieces,
            [*before, (left, right), *columns[empty[0] + 1 :]],
            rules,
            is_captioned=is_captioned,
        )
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
    is_captioned: bool,
) -> bool:
    """Tells whether it has three rows or a rule, is half full, and is no formula, code or prose."""
    rows = [row for row in texts if sum(map(bool, row)) > 1]
    cells = [cell for row in rows for cell in row if cell]
    values = [cell for row in rows for cell in row[1:] if cell]
    if len(rows) < 3 - has_rules or 2 * len(cells) <= len(rows) * len(columns):
        return False
    spans = [span for row in pieces if len(row) > 1 for span in row]
    # Only a header's few cells lie across columns.
    if 4 * sum(straddles(span, columns) for span in spans) > len(spans):
        return False
    if not has_rules and (_are_equations(rows) or _are_contents(rows)):
        return False
    if 2 * sum(map(is_number, values)) > len(values):
        is_labelled = sum(any(map(str.isalpha, cell)) for cell in cells) > 1
        is_output = all(line.font.monospaced for line in lines)
        return is_labelled and (has_rules or not is_output)
    if 2 * sum(not any(map(str.isalnum, cell)) or "=" in cell for cell in cells) > len(cells):
        return has_rules
    is_code = 2 * sum(line.font.monospaced for line in lines) > len(lines)
    is_short = 3 * sum(len(cell.split()) > _LONGEST_CELL for cell in cells) < len(cells)
    is_plain = is_captioned or (is_short and (len(columns) > 2 or lines[0].bold))
    return has_rules or (is_plain and not is_code)


def _are_equations(rows: list[list[str]]) -> bool:
    return any(all(cell in _RELATIONS for cell in column) for column in zip(*rows, strict=True))


def _are_contents(rows: list[list[str]]) -> bool:
    """Tells whether every row is a section's number, its title, and a page that is no earlier."""
    if not all(
        len(row) == 3 and _SECTION.match(f"{row[0]} {row[1]}") and row[2].isdecimal()
        for row in rows
    ):
        return False
    return all(len(a[2]) < 5 and int(a[2]) <= int(b[2][:5]) for a, b in pairwise(rows))


def _body(lines: list[Line], texts: list[list[str]], ruled: list[bool]) -> list[list[str]]:
    """Makes rows by the rules or the padding, if each then has one entry; else of each line."""
    if rows := not all(ruled) and wrapped_rows(lines, texts):
        return rows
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


# Columns.


def find_columns(rows: list[list[Span]]) -> list[Column]:
    """Returns where the cells of the fullest rows stand, and any others that fit between them."""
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
    rows = [row for row in rows if len(row) > 1]
    return _subdivided(_with_titles_joined(columns, rows), rows)


def _with_titles_joined(columns: list[Column], rows: list[list[Span]]) -> list[Column]:
    """Joins a column that holds only a title to the untitled one beside it.

    In a wide column, a centred title stands clear of the values at its left or right.
    """
    used = [
        {
            number
            for number, row in enumerate(rows)
            if any(covered_by(span, [column]) for span in row)
        }
        for column in columns
    ]
    index = 0
    while index < len(columns):
        is_title = len(rows) > 2 and used[index] <= {0, 1}
        free = [
            other
            for other in (index - 1, index + 1)
            if is_title
            and 0 <= other < len(columns)
            and used[index].isdisjoint(used[other])
            and not used[other] <= {0, 1}
            and 2 * len(used[other]) >= len(rows) - 1
        ]
        if not free:
            index += 1
            continue
        free = [other for other in free if 0 not in used[other]] or free
        # Numbers stand at the right of their column, and words at the left.
        other = free[-1] if _holds_numbers(columns[free[-1]], rows) else free[0]
        index = min(index, other)
        columns[index : index + 2] = [(columns[index][0], columns[index + 1][1])]
        used[index : index + 2] = [used[index] | used[index + 1]]
    return columns


def _holds_numbers(column: Column, rows: list[list[Span]]) -> bool:
    spans = [span for row in rows for span in row if covered_by(span, [column])]
    return 2 * sum(span.words[0].text.lstrip("-(")[:1].isdigit() for span in spans) > len(spans)


def covered_by(span: Span | Word | Line, columns: list[Column]) -> list[int]:
    return [i for i, (left, right) in enumerate(columns) if span.left < right and left < span.right]


def straddles(span: Span, columns: list[Column]) -> bool:
    """Tells whether it is one text across several columns, rather than cells set close together."""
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
    """Splits columns that are a space apart, by a common edge after words of unequal length."""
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


# Headers.


def header_height(lines: list[Line], texts: list[list[str]], ruled: list[bool]) -> int:
    """Counts the header's lines: those above the first rule, or the first labelled values."""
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
    """Returns one row of the columns' own titles, under a row for each level of shared titles."""
    own: list[list[Word]] = [[] for _ in columns]
    rows = []
    for number, line in enumerate(lines, 1):
        row = [""] * len(columns)
        for span in line:
            covered = covered_by(span, columns)
            if number < len(lines):
                covered = (
                    _underlined(span, line, columns, rules)
                    or _centred_over(span, line, lines[-1], columns)
                    or covered
                )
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


def _centred_over(
    span: Span, line: list[Span], titles: list[Span], columns: list[Column]
) -> list[int]:
    """Returns the columns over whose titles a shared title is centred, unless it is over one."""

    def middle(first: Span, last: Span) -> float:
        return (first.left + last.right) / 2

    own = middle(span, span)
    for title in titles:
        offsets = (title.left - span.left, title.right - span.right, middle(title, title) - own)
        if min(map(abs, offsets)) < span.size / 4:
            return []
    nearest_titles = [
        title
        for title in titles
        if min(line, key=lambda each: abs(middle(each, each) - middle(title, title))) is span
    ]
    groups = [group for group in combinations(nearest_titles, 2) if nearest(group[0], columns) > 0]
    centred = [group for group in groups if abs(middle(*group) - own) < 1.5 * span.size]
    if not centred:
        return []
    first, last = max(centred, key=lambda group: group[1].right - group[0].left)
    return list(range(nearest(first, columns), nearest(last, columns) + 1))


def _underlined(
    span: Span, line: list[Span], columns: list[Column], rules: Sequence[Rule]
) -> list[int]:
    """Returns the columns that a short rule gathers under a title."""
    for y, start, end in rules:
        if 0 < y - span.baseline < span.size and [span] == [
            each for each in line if start < each.right and each.left < end
        ]:
            under = [
                i for i, (left, right) in enumerate(columns) if start < (left + right) / 2 < end
            ]
            return under if 0 not in under else []
    return []

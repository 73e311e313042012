"""Finds tables whose cells are drawn, where rules that cross make a grid, and reads cells' text."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from operator import attrgetter

from local_websearch_plugins.pdf.lines import (
    Line,
    lines_of,
    spans_of,
    text_of,
    unwrap,
)
from local_websearch_plugins.pdf.model import Drawing, Rule, Table, Word

_Place = tuple[int, int]
"""A row and a column."""

_TOUCH = 3.5
"""Points within which rules are one: a double rule's gap, and less than any line of text."""
_MOST_RULES = 600
"""In each direction. A page holds no table with more rows than this; a map may."""
_WIDEST_LEADING = 1.5
"""Lines of one cell are seldom further apart."""
_LEAST_FULL = 0.3
"""A chart's grid is emptier than this."""

LEADER = re.compile(r"\.(?: ?\.){3,}+")
"""The dots that lead the eye along a row. An ellipsis has only three."""
_NUMERIC = re.compile(
    r"[-–−+±<>≤≥~$€£¥(\[ .]*+\d[-–−\d.,:/%‰)\](\[*†‡§ ±+$€£]*+(?:[a-zA-Z]|\^.*)?(?:~~)?"
)
_LONGEST_REPEATED = 60
"""A label is repeated in each cell that it spans, so that a row stands alone. A sentence is not."""


def ruled_tables(words: list[Word], drawing: Drawing) -> tuple[list[Table], list[Word]]:
    """Returns the tables, and the words outside them."""
    tables = []
    for level, upright in _grids(drawing.level, drawing.upright):
        grid = _Grid(level, upright, words)
        if table := grid.table():
            tables.append(table)
            taken = {word for cell in grid.words.values() for word in cell}
            words = [word for word in words if word not in taken]
    return tables, words


def joined(rules: Iterable[Rule]) -> list[Rule]:
    """Rules are often drawn a cell at a time."""
    lanes: list[list[Rule]] = []
    for rule in sorted(rules):
        if not lanes or rule.position - lanes[-1][0].position > _TOUCH:
            lanes.append([])
        lanes[-1].append(rule)
    whole: list[Rule] = []
    for lane in lanes:
        position = max(lane, key=lambda rule: rule.end - rule.start).position
        for number, (_, start, end) in enumerate(sorted(lane, key=lambda rule: rule.start)):
            if number and start <= whole[-1].end + _TOUCH:
                whole[-1] = Rule(position, whole[-1].start, max(end, whole[-1].end))
            else:
                whole.append(Rule(position, start, end))
    return [rule for rule in whole if rule.end - rule.start > _TOUCH]


def _grids(level: Sequence[Rule], upright: Sequence[Rule]) -> list[tuple[list[Rule], list[Rule]]]:
    """Finds sets of rules that touch, the smallest first, since a frame may hold a table."""
    level, upright = (
        [r for r in rules if r.end - r.start > 2 * _TOUCH] for rules in (level, upright)
    )
    if max(len(level), len(upright)) > _MOST_RULES:
        return []
    grids: list[tuple[set[Rule], list[Rule]]] = []
    for post in upright:
        x, top, bottom = post.position, post.start - _TOUCH, post.end + _TOUCH
        crossed = {
            rule
            for rule in level
            if top <= rule.position <= bottom and rule.start - _TOUCH <= x <= rule.end + _TOUCH
        }
        posts = [post]
        for grid in [grid for grid in grids if not crossed.isdisjoint(grid[0])]:
            grids.remove(grid)
            crossed |= grid[0]
            posts += grid[1]
        if crossed:
            grids.append((crossed, posts))
    found = [(sorted(rules), posts) for rules, posts in grids if len(rules) > 1]
    return sorted(found, key=lambda grid: grid[0][-1].position - grid[0][0].position)


def _boundaries(rules: list[Rule], across: list[Rule]) -> list[float]:
    """Returns where the rules stand, and where an open side ends."""
    places = sorted({rule.position for rule in rules})
    start, end = min(rule.start for rule in across), max(rule.end for rule in across)
    return [start] * (start < places[0] - _TOUCH) + places + [end] * (end > places[-1] + _TOUCH)


class _Grid:
    def __init__(self, level: list[Rule], upright: list[Rule], words: list[Word]) -> None:
        self._xs, self._ys = xs, ys = _boundaries(upright, level), _boundaries(level, upright)
        # A wall that begins within the header parts a shared title from the columns' own.
        starts = [
            rule.start for rule in upright if ys[0] + 2 * _TOUCH < rule.start < ys[1] - 2 * _TOUCH
        ]
        if starts and len(ys) > 2:
            ys.insert(1, min(starts))
        self._level, self._upright = _by_position(level), _by_position(upright)
        self.words: dict[_Place, list[Word]] = defaultdict(list)
        for word in words if len(xs) > 2 else ():
            if ys[0] < (y := word.middle) < ys[-1] and xs[0] < (x := _centre(word)) < xs[-1]:
                self.words[bisect(ys, y) - 1, bisect(xs, x) - 1].append(word)

    def table(self) -> Table | None:
        """Returns the grid's table, if it is one. `words` then holds only those that it took."""
        rows = self._rows_in_use()
        if not rows:
            return None
        cells = list(self._cells(rows))
        columns = sorted({places[0][1] for places, _ in cells if _is_narrow(places)})
        columns = sorted({*columns, *(p[0][1] for p, _ in cells if _misses(p, columns))})
        filled = sum(len(places) for places, _ in cells)
        if len(columns) < 2 or filled < _LEAST_FULL * len(rows) * (len(self._xs) - 1):
            return None
        if self._hides_columns(cells):
            return None
        texts = [[""] * (len(self._xs) - 1) for _ in self._ys]
        extra = {row: split for row in rows if (split := self._unruled_rows(row))}
        for places, words in cells:
            if places[0][0] in extra and places[0][0] == places[-1][0]:
                continue
            kept = [(row, column) for row, column in places if row in rows and column in columns]
            is_banner = len({column for _, column in kept}) == len(columns)
            spread(texts, cell_text(words), kept[:1] if is_banner else kept)
        body = [
            [cells[column] for column in columns]
            for row in rows
            for cells in extra.get(row, [texts[row]])
        ]
        body = [cells for cells in body if any(cells)]
        if sum(len(set(filter(None, cells))) > 1 for cells in body) < 2:
            return None
        first = min(word.index for _, words in cells for word in words)
        top, bottom = self._ys[rows[0]], self._ys[rows[-1] + 1]
        return Table(body, self._xs[0], top, self._xs[-1], bottom, first)

    def _rows_in_use(self) -> list[int]:
        """Returns the rows with text, but for a title or notes that share the table's frame."""
        rows = sorted({row for row, _ in self.words})
        for end in (0, -1):
            while rows and self._is_undivided(rows[end]):
                row = rows.pop(end)
                for column in range(len(self._xs)):
                    self.words.pop((row, column), None)
        return rows

    def _is_undivided(self, row: int) -> bool:
        used = [column for column in range(1, len(self._xs) - 1) if self._has_wall(row, column)]
        if used:
            return False
        lines = lines_of(spans_of(self._row_words(row)))
        return 2 * sum(len(line.spans) > 2 for line in lines) < len(lines)

    def _row_words(self, row: int) -> list[Word]:
        cells = (self.words.get((row, column), ()) for column in range(len(self._xs)))
        return sorted((word for cell in cells for word in cell), key=lambda word: word.index)

    def _has_wall(self, row: int, column: int) -> bool:
        """Tells whether a rule stands on the left of this place."""
        y = (self._ys[row] + self._ys[row + 1]) / 2
        return any(rule.start < y < rule.end for rule in self._upright[self._xs[column]])

    def _has_roof(self, row: int, column: int) -> bool:
        x = (self._xs[column] + self._xs[column + 1]) / 2
        return any(rule.start < x < rule.end for rule in self._level[self._ys[row]])

    def _cells(self, rows: list[int]) -> Iterator[tuple[list[_Place], list[Word]]]:
        """Yields each cell's places and words.

        A missing rule joins places, unless both hold entries.
        """
        above: dict[tuple[int, int], tuple[list[_Place], list[Word]]] = {}
        cells: list[tuple[list[_Place], list[Word]]] = []
        for row in range(rows[0], rows[-1] + 1):
            current = {}
            for start, stop in self._stretches(row):
                places = [(row, column) for column in range(start, stop)]
                words = [word for place in places for word in self.words.get(place, ())]
                cell = above.get((start, stop))
                if not cell or self._has_roof(row, start) or _are_entries(cell[1], words):
                    cells.append(cell := ([], []))
                cell[0].extend(places)
                cell[1].extend(words)
                current[start, stop] = cell
            above = current
        return (cell for cell in cells if cell[1])

    def _stretches(self, row: int) -> Iterator[tuple[int, int]]:
        count = len(self._xs) - 1
        walls = [0, *(column for column in range(1, count) if self._has_wall(row, column)), count]
        for start, stop in pairwise(walls):
            used = [column for column in range(start, stop) if (row, column) in self.words]
            apart = [b for a, b in pairwise(used) if self._are_apart((row, a), (row, b))]
            yield from pairwise([start, *apart, stop])

    def _are_apart(self, left: _Place, right: _Place) -> bool:
        last = max(self.words[left], key=lambda word: word.right)
        first = min(self.words[right], key=lambda word: word.left)
        are_numbers = is_number(last.text) and is_number(first.text)
        return first.left - last.right > last.size * (not are_numbers)

    def _hides_columns(self, cells: list[tuple[list[_Place], list[Word]]]) -> bool:
        """Tells whether a fifth of the cells' lines hold several numbers, which alignment parts."""
        crowded = total = 0
        for _, words in cells:
            if len(words) == 1:
                total += 1
                continue
            for line in lines_of(spans_of(words)):
                total += 1
                crowded += sum(is_number(text_of(span.words)) for span in line.spans) > 1
        return 5 * crowded > total

    def _unruled_rows(self, row: int) -> list[list[str]] | None:
        """Returns the rows between two rules, if lines there each hold numbers or stand apart."""
        words = self._row_words(row)
        baselines = [word.baseline for word in words]
        if max(baselines) - min(baselines) < words[0].size / 2:
            return None
        lines = lines_of(spans_of(words))
        rows: list[list[list[Word]]] = []
        for line in lines:
            rows.append([[] for _ in self._xs[1:]])
            for span in line.spans:
                is_text = not any(is_number(word.text) for word in span.words[1:])
                for word in span.words:
                    x = _centre(span.words[0] if is_text else word)
                    rows[-1][bisect(self._xs, x) - 1].append(word)
        texts = [[cell_text(cell) for cell in row] for row in rows]
        full = [
            row
            for row in texts
            if sum(map(bool, row)) > 1
            and 2 * sum(map(is_number, row[1:])) > sum(map(bool, row[1:]))
        ]
        has_more_columns = 2 * sum(len(line.spans) >= len(self._xs) for line in lines) > len(lines)
        if self._is_whole_body(row, texts) and not has_more_columns:
            return wrapped_rows(lines, texts) or rows_of(lines, texts)
        labelled = sum(bool(row[0]) for row in full)
        return (
            rows_of(lines, texts) if labelled > 1 or len(full) > 2 else _spaced_rows(lines, texts)
        )

    def _is_whole_body(self, row: int, texts: list[list[str]]) -> bool:
        """Tells whether no rules part the table's rows: this one is most of it, and has labels."""
        labels = [line[0] for line in texts if line[0] and not line[0][0].islower()]
        is_most = 2 * (self._ys[row + 1] - self._ys[row]) > self._ys[-1] - self._ys[0]
        entries = (
            sum(bool(cell) and not cell[0].islower() for cell in column)
            for column in zip(*texts, strict=True)
        )
        return is_most and len(labels) > 2 and sum(2 * count > len(labels) for count in entries) > 1


def _spaced_rows(lines: list[Line], texts: list[list[str]]) -> list[list[str]] | None:
    """Returns rows that begin with a label after an empty line in every column."""
    starts = [
        index
        for index, line in enumerate(lines)
        # Most of an em is clear only where a line was left empty.
        if not index or (texts[index][0] and line.top - lines[index - 1].bottom > line.size * 0.8)
    ]
    groups = (texts[start:stop] for start, stop in pairwise([*starts, len(lines)]))
    rows = [[unwrap(cell) for cell in zip(*group, strict=True)] for group in groups]
    return rows if sum(bool(row[0]) and any(row[1:]) for row in rows) > 1 else None


def _by_position(rules: list[Rule]) -> dict[float, list[Rule]]:
    found = defaultdict(list)
    for rule in rules:
        found[rule.position].append(rule)
    return found


def _centre(word: Word) -> float:
    return (word.left + word.right) / 2


def _is_narrow(places: list[_Place]) -> bool:
    return places[0][1] == places[-1][1]


def _misses(places: list[_Place], columns: list[int]) -> bool:
    return not any(column in columns for _, column in places)


def _are_entries(above: list[Word], below: list[Word]) -> bool:
    """Tells whether text with no rule between is two entries, rather than one that wraps."""
    if not above or not below:
        return False
    first = below[0]
    if is_number(text_of(above)) and is_number(text_of(below)):
        return True
    is_apart = first.baseline - above[-1].baseline > _WIDEST_LEADING * first.size
    return is_apart and not first.text[0].islower()


# The text of cells, in ruled and aligned tables alike.


def is_number(text: str) -> bool:
    return bool(_NUMERIC.fullmatch(text))


def cell_text(words: list[Word]) -> str:
    if len(words) < 2:
        text = text_of(words)
    else:
        spans = spans_of(sorted(words, key=attrgetter("index")))
        text = unwrap(line.text for line in lines_of(spans))
    return LEADER.sub("", text).strip() if ".." in text or ". ." in text else text


def spread(rows: list[list[str]], text: str, places: Iterable[tuple[int, int]]) -> None:
    """Writes a cell that spans several (row, column) places."""
    for row, column in places:
        rows[row][column] = f"{rows[row][column]} {text}".strip()
        if len(text) > _LONGEST_REPEATED:
            return


def rows_of(lines: Sequence[Line], texts: Sequence[list[str]]) -> list[list[str]]:
    """Makes rows of a table's lines, joining each line that only goes on with the one above."""
    rows: list[list[str]] = []
    for index, cells in enumerate(texts):
        # Values that are centred beside a label of two lines overlap both.
        if rows and (lines[index].top < lines[index - 1].baseline or _goes_on(rows[-1], cells)):
            rows[-1] = [unwrap(pair) for pair in zip(rows[-1], cells, strict=True)]
        else:
            rows.append(cells)
    return rows


def wrapped_rows(lines: Sequence[Line], texts: Sequence[list[str]]) -> list[list[str]] | None:
    """Makes rows of a table whose cells are sentences that wrap, or returns None for another.

    Each column's lines are first joined into cells. Cells that stand beside each other are then a
    row, whether they are set at its top or in its middle.
    """
    cells: list[tuple[int, int, int]] = []  # The first line, the last, and the column.
    for column, own in enumerate(zip(*texts, strict=True)):
        filled = [index for index, text in enumerate(own) if text]
        starts = [
            at
            for at, index in enumerate(filled)
            if not at
            or not _wraps(lines[filled[at - 1]], own[filled[at - 1]], lines[index], own[index])
        ]
        cells += (
            (filled[at], filled[end - 1], column) for at, end in pairwise([*starts, len(filled)])
        )
    if all(first == last for first, last, _ in cells):
        return None
    rows: list[list[str]] = []
    reach = float("-inf")
    for first, last, column in sorted(cells):
        if lines[first].top >= reach:
            rows.append([""] * len(texts[0]))
        elif rows[-1][column]:
            return None
        rows[-1][column] = unwrap(line[column] for line in texts[first : last + 1])
        reach = max(reach, lines[last].baseline)
    # A cell that goes on with a capital or a number was taken for a row of its own.
    return rows if all(row[0] for row in rows) else None


def _wraps(above: Line, before: str, line: Line, text: str) -> bool:
    is_close = line.baseline - above.baseline < _WIDEST_LEADING * line.size
    is_sentence = before.count(" ") > 1 or before.endswith("-")
    return is_close and is_sentence and text[0].islower()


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

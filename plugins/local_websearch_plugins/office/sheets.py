"""Finds the tables in a grid of cells, as people lay them out in a sheet or save them as CSV."""

from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import groupby, pairwise
from operator import or_

from local_websearch_plugins.shared.markdown import escape_blocks, pipe_table

_SEPARATOR = "\0"
"""No cell holds it: XML cannot, and CSV is read without it."""
_MOST_TITLE_ROWS = 20
"""Statistics offices put about a dozen lines of sources and notes above a table."""
_MOST_LABELLED_TITLES = 4
"""Such as "Updated, 2024". More rows of two cells are a table of their own."""


class Sheet:
    """A row is kept as one string and a bit for each filled cell. Lists take ten times as much."""

    def __init__(self, rows: Iterable[Sequence[str]]) -> None:
        self._rows: list[str] = []
        self._filled: list[int] = []
        for row in rows:
            cells = list(map(str.strip, row))
            self._rows.append(_SEPARATOR.join(cells).rstrip(_SEPARATOR))
            bits = (1 << column for column, cell in enumerate(cells) if cell)
            self._filled.append((1 << len(cells)) - 1 if all(cells) else sum(bits))

    def to_markdown(self) -> str:
        """Titles and notes become lines of text; empty rows and columns go."""
        rows = range(len(self._rows))
        return "\n\n".join(block for side in self._sides() for block in self._blocks(rows, side))

    def _sides(self) -> Iterator[int]:
        """Yields the columns of each table, where several stand side by side."""
        used = reduce(or_, self._filled, 0)
        columns = groupby(range(used.bit_length()), key=lambda column: used >> column & 1)
        side = 0
        for is_used, run in columns:
            if not is_used:
                continue
            following = sum(1 << column for column in run)
            if side.bit_count() > 1 and following.bit_count() > 1 and self._differ(side, following):
                yield side
                side = 0
            side |= following
        yield side

    def _differ(self, left: int, right: int) -> bool:
        """Tells whether the two begin in different rows, so that no one header serves both."""
        tops = (
            next(
                (row for row, filled in enumerate(self._filled) if (filled & side).bit_count() > 1),
                None,
            )
            for side in (left, right)
        )
        return len(set(tops)) > 1

    def _blocks(self, rows: range, side: int) -> Iterator[str]:
        table: list[int] = []
        notes: list[int] = []
        for is_used, run in groupby(rows, key=lambda row: bool(self._filled[row] & side)):
            if not is_used:
                continue
            group = list(run)
            if all(self._count(row, side) == 1 for row in group):
                notes += group
                continue
            if table and self._begins_table(table, group, side):
                yield from self._written(table, side)
                table = []
            table += notes + group
            notes = []
        if not table and len(notes) > 1 and len({self._filled[row] & side for row in notes}) == 1:
            table, notes = notes, []  # One column.
        yield from self._written(table, side)
        yield from (self._line(row, side) for row in notes)

    def _begins_table(self, table: list[int], group: list[int], side: int) -> bool:
        """Tells whether rows after a gap have their own header: words over the numbers before."""
        wide = [row for row in group[:_MOST_TITLE_ROWS] if self._count(row, side) > 1]
        if not wide or len(group) < 2:
            return False
        known = reduce(or_, (self._filled[row] for row in table[:_MOST_TITLE_ROWS] + table[-1:]))
        if self._filled[wide[0]] & side & ~known:
            is_narrow = 2 * (known & side).bit_count() <= self._count(wide[0], side)
            return not (is_narrow and len(table) <= _MOST_LABELLED_TITLES)
        above, first, last = (self._numbers(row, side) for row in (table[-1], wide[0], group[-1]))
        return bool(last and not first and above & self._filled[wide[0]])

    def _written(self, rows: list[int], side: int) -> Iterator[str]:
        if not rows:
            return
        top = self._header(rows, side)
        yield from (self._line(row, side) for row in rows[:top])
        used = reduce(or_, (self._filled[row] for row in rows[top:])) & side
        columns = [column for column in range(used.bit_length()) if used >> column & 1]
        yield pipe_table(self._cells(row, columns) for row in rows[top:])

    def _header(self, rows: list[int], side: int) -> int:
        """Returns how many rows above it are titles: lone cells, or short rows that a gap sets
        apart.
        """
        opening = rows[: _MOST_TITLE_ROWS + 1]
        widest = max(self._count(row, side) for row in opening)
        first = reduce(or_, (self._filled[row] & side for row in opening))
        top = 0
        for index, (row, below) in enumerate(pairwise(opening), 1):
            count, is_apart = self._count(row, side), below > row + 1
            if 2 * count > widest:
                break
            # A lone cell further right is a header, over the numbers and not their labels.
            is_title = count == 1 and (self._filled[row] & first & -first or widest > 2)
            if is_apart or (is_title and top == index - 1):
                top = index
        return top

    def _count(self, row: int, side: int) -> int:
        return (self._filled[row] & side).bit_count()

    def _numbers(self, row: int, side: int) -> int:
        cells = enumerate(self._rows[row].split(_SEPARATOR))
        return side & sum(
            1 << column for column, cell in cells if cell.lstrip("-+($€£")[:1].isdigit()
        )

    def _cells(self, row: int, columns: list[int]) -> list[str]:
        cells = self._rows[row].split(_SEPARATOR)
        if len(cells) == len(columns) == columns[-1] + 1:
            return cells
        return [cells[column] if column < len(cells) else "" for column in columns]

    def _line(self, row: int, side: int) -> str:
        cells = enumerate(self._rows[row].split(_SEPARATOR))
        return escape_blocks(
            " ".join(cell for column, cell in cells if cell and side >> column & 1)
        )

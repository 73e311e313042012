"""Tells tables of data from tables used for layout, and writes the former as pipe tables."""

from collections.abc import Callable
from itertools import chain

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.tags import CELLS

_WIDEST = 100
"""Spans are followed up to this column, so that they cannot multiply the size of a table."""
_LONGEST_CELL = 1500
"""Several paragraphs. A longer cell, with no header over it, is a column of the page."""
_LONGEST_REPEAT = 40
"""A name or a value. A sentence would cost too much if it were repeated down its rows."""
_AS_ABOVE = "(as above)"

Rows = list[list[LexborNode]]


def data_rows(table: LexborNode) -> Rows | None:
    """The cells of each row, or None if a pipe table would ruin what the table holds."""
    if table.attrs.get("role") in ("presentation", "none"):
        return None
    own = (row for group in table.iter() for row in group.iter() if row.tag == "tr")
    rows = [cells for row in own if (cells := [c for c in row.iter() if c.tag in CELLS])]
    headed = any(cell.tag == "th" for cell in chain(*rows)) or _has_head(table)
    if not rows or (not headed and (len(rows) < 2 or max(map(len, rows)) < 2)):
        return None
    if table.css_first("td table, th table") and not _can_hold_tables(rows, headed=headed):
        return None
    if any("\n" in pre.text().strip() or pre.css_first("br") for pre in table.css("pre")):
        return None
    if not headed and (table.css_first("h1, h2, h3, pre") or any(map(_is_long, chain(*rows)))):
        return None
    return rows


def _has_head(table: LexborNode) -> bool:
    return any(group.tag == "thead" for group in table.iter())


def _is_long(cell: LexborNode) -> bool:
    return len(cell.text(strip=True)) > _LONGEST_CELL


def _can_hold_tables(rows: Rows, *, headed: bool) -> bool:
    """A table of data may have small ones in some cells, which are then written on one line."""
    holders = [cell for cell in chain(*rows) if cell.css_first("table")]
    if not holders:  # The selector also matches a table that is itself in a cell.
        return True
    is_grid = len({len(row) for row in rows}) == 1 and 2 * len(holders) < len(rows)
    if len(rows) < 2 or max(map(len, rows)) < 2 or not (headed or is_grid):
        return False
    inner = [table for cell in holders for table in cell.css("table")]
    return not any(map(_is_long, holders)) and all(len(t.css("table")) == 1 for t in inner)


def pipe_table(rows: Rows, text_of: Callable[[LexborNode], str]) -> list[str]:
    """One line for each row, empty if the row is. The rule is part of the first."""
    grid = _grid(rows, text_of)
    width = max(map(len, grid))
    lines, ruled = [], False
    for cells in grid:
        if not any(cells):
            lines.append("")
            continue
        # Padding has a bound, or one wide row would multiply the size of all others.
        padded = cells + [""] * ((min(width, _WIDEST) if ruled else width) - len(cells))
        lines.append(f"| {' | '.join(padded)} |" + ("" if ruled else "\n|" + " --- |" * width))
        ruled = True
    return lines


def _grid(rows: Rows, text_of: Callable[[LexborNode], str]) -> list[list[str]]:
    """Every cell in its own column. A short one that spans rows is repeated in each."""
    grid: list[list[str]] = []
    spanning: dict[int, tuple[int, str]] = {}  # By column: the row it stops before, and its text.
    group = None
    for number, row in enumerate(rows):
        cells: list[str] = []
        # A span ends with its `<thead>`, `<tbody>` or `<tfoot>`.
        if (own := row[0].parent and row[0].parent.parent) and own.mem_id != group:
            group, spanning = own.mem_id, {}
        for cell in (*row, None):
            while (above := spanning.get(len(cells))) and above[0] > number:
                cells.append(above[1])
            if cell is None:
                break
            text = " ".join(text_of(cell).split()).replace("|", r"\|")
            attributes = cell.attributes
            if not attributes or len(cells) >= _WIDEST:
                cells.append(text)
                continue
            across = min(_span(attributes.get("colspan")) or 1, _WIDEST - len(cells))
            down = _span(attributes.get("rowspan")) or len(rows)
            for each in [text] + [""] * (across - 1):
                if down > 1:
                    repeated = each if len(each) <= _LONGEST_REPEAT else _AS_ABOVE
                    spanning[len(cells)] = (number + down, repeated)
                cells.append(each)
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
    return grid


def _span(value: str | None) -> int:
    digits = (value or "").strip()[:6]
    return int(digits) if digits.isdecimal() else 1

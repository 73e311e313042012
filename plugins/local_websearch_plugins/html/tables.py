"""Tells tables of data from tables used for layout, and writes the former as pipe tables.

The later rows of a very long table are kept out of the walk, where each cell would be a block. Its
first rows speak for it, and if it is kept, the others are written straight from the tree.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, pairwise

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.blocks import walk
from local_websearch_plugins.html.inline import Inline, escape_text
from local_websearch_plugins.html.links import Links
from local_websearch_plugins.html.nodes import CELLS, anchor_of
from local_websearch_plugins.shared.markdown import table_row

_WIDEST = 100
"""Spans are followed up to this column, so that they cannot multiply the size of a table."""
_LONGEST_CELL = 1500
"""Several paragraphs. A longer cell, with no header over it, is a column of the page."""
_LONGEST_REPEAT = 40
"""A name or a value. A sentence would cost too much if it were repeated down its rows."""
_AS_ABOVE = "(as above)"

Rows = list[list[LexborNode]]

_WALKED_ROWS = 2_000
"""Far more than it takes to judge a table, and more than nearly any page has."""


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
    """Whether a table is of data, though some cells hold small tables."""
    holders = [cell for cell in chain(*rows) if cell.css_first("table")]
    if not holders:  # The selector also matches a table that is itself in a cell.
        return True
    is_grid = len({len(row) for row in rows}) == 1 and 2 * len(holders) < len(rows)
    if len(rows) < 2 or max(map(len, rows)) < 2 or not (headed or is_grid):
        return False
    inner = [table for cell in holders for table in cell.css("table")]
    return not any(map(_is_long, holders)) and all(len(t.css("table")) == 1 for t in inner)


def table_lines(rows: Rows, text_of: Callable[[LexborNode], str]) -> list[str]:
    """Writes one line for each row, empty if the row is. The rule is part of the first."""
    grid = _grid(rows, text_of)
    width = max(map(len, grid))
    lines, ruled = [], False
    for cells in grid:
        if not any(cells):
            lines.append("")
            continue
        # Padding has a bound, or one wide row would multiply the size of all others.
        padded = cells + [""] * ((min(width, _WIDEST) if ruled else width) - len(cells))
        lines.append(table_row(padded, is_header=not ruled))
        ruled = True
    return lines


def _grid(rows: Rows, text_of: Callable[[LexborNode], str]) -> list[list[str]]:
    """Puts every cell in its own column. A short one that spans rows is repeated in each."""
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


@dataclass(frozen=True, slots=True)
class LongTable:
    rows: Rows
    """All of them."""
    later_anchors: list[tuple[str, int]]
    """The ids in the rows that were taken out, each with the number of its row."""


def shorten_tables(tables: list[LexborNode]) -> dict[int, LongTable]:
    """Take the later rows out of the tree. Returns the tables by `mem_id`."""
    shortened = {}
    for table in tables:
        if sum(1 for group in table.iter() for _ in group.iter()) <= _WALKED_ROWS:
            continue
        if len(rows := data_rows(table) or []) > _WALKED_ROWS:
            later = {row[0].parent: n for n, row in enumerate(rows) if n >= _WALKED_ROWS}
            named = ((anchor_of(node), _row_of(node)) for node in table.css("[id], a[name]"))
            anchors = [(name, later[row]) for name, row in named if name and row in later]
            shortened[table.mem_id] = LongTable(rows, anchors)
            for row in filter(None, later):
                row.decompose(recursive=False)
    return shortened


def cell_text(cell: LexborNode, links: Links) -> str:
    """The Markdown of a cell that was not walked with its page."""
    child = cell.first_child
    text = child.text_content if child is not None and child.next is None else None
    if text is not None and "*" not in text and "`" not in text:
        return escape_text(" ".join(text.split()))
    layout = walk(cell)
    inline = Inline(layout, links)
    return " ".join(inline.line(start, end) for start, end in pairwise(layout.block_edges))


def _row_of(node: LexborNode | None) -> LexborNode | None:
    while node is not None and node.tag not in ("tr", "table"):
        node = node.parent
    return node

"""Tells tables of data from tables used for layout, and writes the former as pipe tables."""

from collections.abc import Callable
from itertools import chain

from selectolax.lexbor import LexborNode

_WIDEST = 100
_LONGEST_CELL = 1500
_LONGEST_REPEAT = 40

Rows = list[list[LexborNode]]


def data_rows(table: LexborNode) -> Rows | None:
    """The cells of each row, or None if a pipe table would ruin what the table holds."""
    if table.attrs.get("role") in ("presentation", "none"):
        return None
    if table.css_first("td table, th table"):
        return None
    rows = [[cell for cell in row.iter() if cell.tag in ("td", "th")] for row in table.css("tr")]
    rows = [row for row in rows if row]
    headed = table.css_first("th") is not None
    if not rows or (not headed and (len(rows) < 2 or max(map(len, rows)) < 2)):
        return None
    if any("\n" in pre.text().strip() or pre.css_first("br") for pre in table.css("pre")):
        return None
    if not headed and (
        table.css_first("h1, h2, h3, pre")
        or any(len(cell.text(strip=True)) > _LONGEST_CELL for cell in chain(*rows))
    ):
        return None
    return rows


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
    for number, row in enumerate(rows):
        cells: list[str] = []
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
                    repeated = each if len(each) <= _LONGEST_REPEAT else ""
                    spanning[len(cells)] = (number + down, repeated)
                cells.append(each)
        while cells and not cells[-1]:
            cells.pop()
        grid.append(cells)
    return grid


def _span(value: str | None) -> int:
    digits = (value or "").strip()[:6]
    return int(digits) if digits.isdecimal() else 1

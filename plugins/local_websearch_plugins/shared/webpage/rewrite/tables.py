"""Makes tables of what only acts as one, and plain blocks of what only looks like one."""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import children, class_of, clear, short_text
from local_websearch_plugins.shared.webpage.rewrite.embeds import label_of
from local_websearch_plugins.shared.webpage.tags import LABEL

_ADMONITION = re.compile(
    r"(?i)admonition|(?<![a-z])(?:[a-z]?mbox|note|tip|warning|caution|important|danger)(?![a-z])"
)
_CELL_ROLES = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_CELLS = ", ".join(f"[role={role}]" for role in _CELL_ROLES)
_SPANS = ("colspan", "rowspan")


def tidy_tables(elements: Elements) -> None:
    for table in elements.tagged("table"):
        groups = children(table)
        for foot in (group for group in groups[:-1] if group.tag == "tfoot"):
            table.insert_child(foot, move=True)  # Where a browser shows it.
        if _is_admonition(table):
            _flatten_admonition(elements, table)
    roles = elements.by_value("role")
    for grid in (*roles.get("table", ()), *roles.get("grid", ())):
        if grid.tag != "table" and len(grid.css("table, [role=table], [role=grid]")) == 1:
            _build_table(elements, grid)


def _is_admonition(table: LexborNode) -> bool:
    """An icon or a word in one cell, and the text in another. DocBook adds a row for a title."""
    names = f"{class_of(table)} {table.attrs.get('summary')} {class_of(table.parent or table)}"
    if not _ADMONITION.search(names):
        return False
    rows = [children(row) for group in children(table) for row in children(group)]
    return [len(row) for row in rows if row and row[0].tag != "col"] in ([2], [2, 1], [1, 1])


def _flatten_admonition(elements: Elements, table: LexborNode) -> None:
    table.attrs["role"] = "presentation"
    cells = [cell for group in children(table) for row in children(group) for cell in children(row)]
    labels = [short_text(cell) for cell in cells[:-1]]
    if None in labels:
        return
    names = (label_of(icon).strip("[]") for icon in cells[0].css("*"))
    label = " ".join(filter(None, labels)) or next(filter(None, names), "")
    for cell in cells[:-1]:
        clear(cell)
    cells[0].insert_child(elements.create(LABEL, elements.create("b", label)), move=True)


def _build_table(elements: Elements, grid: LexborNode) -> None:
    """Of boxes that have the roles of rows and cells."""
    if grid.css_first("[role=row] [role=row]"):
        return
    rows = [cells for row in grid.css("[role=row]") if (cells := row.css(_CELLS))]
    if len(rows) < 2:
        return
    body = elements.create("tbody")
    for cells in rows:
        body.insert_child(row := elements.create("tr"), move=True)
        for cell in cells:
            spans = {name: cell.attrs.get(f"aria-{name}") or "1" for name in _SPANS}
            tag = _CELL_ROLES[(cell.attrs["role"] or "").lower()]
            row.insert_child(elements.create(tag, cell, **spans), move=True)
    grid.insert_child(elements.create("table", body), move=True)

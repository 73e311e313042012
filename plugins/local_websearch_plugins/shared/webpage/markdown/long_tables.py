"""Keeps the later rows of very long tables out of the walk, where each cell would be a block.

The first rows speak for the table. If it is kept, the others are written straight from the tree.
"""

from dataclasses import dataclass
from itertools import pairwise

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.layout import walk
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.markdown import syntax
from local_websearch_plugins.shared.webpage.markdown.inline import Inline
from local_websearch_plugins.shared.webpage.markdown.tables import Rows, data_rows
from local_websearch_plugins.shared.webpage.nodes import anchor_of

_WALKED_ROWS = 2_000
"""Far more than it takes to judge a table, and more than nearly any page has."""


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
        return syntax.escape_text(" ".join(text.split()))
    layout = walk(cell)
    inline = Inline(layout, links)
    return " ".join(inline.line(start, end) for start, end in pairwise(layout.block_edges))


def _row_of(node: LexborNode | None) -> LexborNode | None:
    while node is not None and node.tag not in ("tr", "table"):
        node = node.parent
    return node

"""Writes the blocks of a layout as Markdown."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.layout import BREAK, Layout, walk
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.markdown import syntax
from local_websearch_plugins.shared.webpage.markdown.anchors import Places
from local_websearch_plugins.shared.webpage.markdown.inline import EMPHASES, Inline
from local_websearch_plugins.shared.webpage.markdown.listings import Listing, read_listing
from local_websearch_plugins.shared.webpage.markdown.lists import item_markers
from local_websearch_plugins.shared.webpage.markdown.long_tables import (
    LongTable,
    cell_text,
    shorten_tables,
)
from local_websearch_plugins.shared.webpage.markdown.tables import Rows, data_rows, pipe_table
from local_websearch_plugins.shared.webpage.tags import CELLS, HEADINGS

_DEEPEST_INDENT = 12
"""Deeper than any real outline. Without a bound, nesting would multiply the size of each line."""
_INDENTS = {"blockquote": "> ", "dd": "  "}
_MARKERS = {"blockquote": "> ", "dd": ": ", "li": "- "}
_BEARING = HEADINGS | CELLS | {*_MARKERS, "ol", "table", "p", "pre"}
"""The boxes that bear on how the blocks inside them are written."""


class Markdown(NamedTuple):
    content: str
    anchors: dict[str, int]
    anchor_ends: dict[str, int]


class _Setting(NamedTuple):
    """What the boxes around a block mean for how it is written."""

    indents: tuple[int, ...] = ()
    """The list items, quotations and definitions around it, outermost first."""
    heading: int = 0
    table: int = 0
    cell: int = 0
    row: int = 0
    """The list item or inner table's row that holds it, within its cell."""


def write_all(root: LexborNode, links: Links) -> Markdown:
    long_tables = shorten_tables(root.css("table"))
    layout = walk(root)
    return write(layout, range(len(layout.block_box)), links, long_tables)


def write(
    layout: Layout, kept: Iterable[int], links: Links, long_tables: dict[int, LongTable]
) -> Markdown:
    writer = _Writer(layout, links, long_tables)
    placed = ((block, writer.setting(layout.block_box[block])) for block in kept)
    for table, group in groupby(placed, lambda pair: pair[1].table):
        if table:
            writer.add_table(table, group)
        else:
            for block, setting in group:
                writer.add_block(block, setting)
    return Markdown("\n".join(writer.lines), writer.places.anchors(), writer.places.anchor_ends())


class _Writer:
    def __init__(self, layout: Layout, links: Links, long_tables: dict[int, LongTable]) -> None:
        self.lines: list[str] = []
        self.places = Places(layout)
        self._layout = layout
        self._links = links
        self._long_tables = long_tables
        self._inline = Inline(layout, links)
        self._settings: list[_Setting | None] = [_Setting(), *[None] * len(layout.box_tag)]
        self._tables: dict[int, Rows] = {}  # A table's rows are let go once it is written.
        self._markers: dict[int, str] = {}  # Of the items of ordered lists, by `mem_id`.
        self._margins: dict[int, str] = {}  # By begun item, quotation or definition.
        self._previous: tuple[int, ...] = ()
        self._previous_tag = ""
        self._length = 0

    def setting(self, box: int) -> _Setting:
        unknown = []
        while (setting := self._settings[box]) is None:
            unknown.append(box)
            box = self._layout.box_parent[box]
        for box in reversed(unknown):
            tag = self._layout.box_tag[box]
            if setting.table:
                setting = setting._replace(row=box) if tag in ("tr", "li") else setting
            elif tag in _BEARING:
                setting = self._enter(box, tag, setting)
            self._settings[box] = setting
        return setting

    def _enter(self, box: int, tag: str, outer: _Setting) -> _Setting:
        if tag in ("p", "pre"):
            return _Setting(outer.indents) if outer.heading else outer
        if tag in HEADINGS:
            return _Setting(outer.indents, int(tag[1]))
        if tag in _MARKERS and len(outer.indents) < _DEEPEST_INDENT:
            return _Setting((*outer.indents, box))
        if tag in CELLS:
            parent = self._layout.box_parent
            table = parent[parent[parent[box]]]  # The parser supplies a missing `tr` and `tbody`.
            return _Setting(outer.indents, 0, table, box) if table in self._tables else outer
        if tag == "ol":
            self._markers |= item_markers(self._layout.box_node[box])
        if tag == "table" and (rows := data_rows(self._layout.box_node[box])):
            self._tables[box] = rows
        return outer

    def add_block(self, block: int, setting: _Setting) -> None:
        layout = self._layout
        box = layout.block_box[block]
        tag, start, end = layout.box_tag[box], *layout.block_edges[block : block + 2]
        if tag == "pre":
            self._add_listing(read_listing(layout.box_node[box]), setting, end)
        elif setting.heading:
            if text := self._inline.line(start, end, without=EMPHASES):
                # In a list or a quotation, a heading would be lost to the outline.
                self._add([(f"{'#' * setting.heading} {text}", end)], (), "heading")
        elif end - start == 1:
            if text := self._inline.line(start, end):
                self._add([(syntax.escape_line(text), end)], setting.indents, tag)
        else:
            lines = []
            styles = layout.run_style
            for stop in (*[run + 1 for run in range(start, end - 1) if styles[run] & BREAK], end):
                if text := self._inline.line(start, stop):
                    lines.append((syntax.escape_line(text), stop))
                start = stop
            self._add(lines, setting.indents, tag)

    def _add_listing(self, listing: Listing, setting: _Setting, end: int) -> None:
        if not listing.code:
            return
        lines = syntax.fenced(listing.code, listing.language).split("\n")
        first = self._add([(line, end) for line in lines], setting.indents, "pre")
        for name, line in listing.anchors:
            offset = self.places.starts[first + (min(line + 1, len(lines) - 2) if line else 0)]
            self.places.unwalked.setdefault(name, offset)

    def add_table(self, table: int, blocks: Iterable[tuple[int, _Setting]]) -> None:
        node = self._layout.box_node[table]
        rows, self._tables[table] = self._tables[table] or data_rows(node) or [], []
        texts, ends = self._cells(blocks)
        if long := self._long_tables.get(node.mem_id):
            rows = long.rows
            written = pipe_table(rows, lambda cell: cell_text(cell, self._links))
        else:
            written = pipe_table(rows, lambda cell: "".join(texts.pop(cell.mem_id, ())))
        lines: list[tuple[str, int]] = []
        first_lines, end = [], 0
        for row, text in zip(rows, written, strict=True):
            end = max(end, *[ends.get(cell.mem_id, 0) for cell in row])
            first_lines.append(len(lines))
            lines += [(line, end) for line in text.split("\n") if line]
        # Indented, it would not be a table to every reader of Markdown.
        first = self._add(lines, (), "table")
        for name, number in long.later_anchors if long and lines else ():
            offset = self.places.starts[first + min(first_lines[number], len(lines) - 1)]
            self.places.unwalked.setdefault(name, offset)

    def _cells(
        self, blocks: Iterable[tuple[int, _Setting]]
    ) -> tuple[dict[int, list[str]], dict[int, int]]:
        """By `mem_id`, the pieces of each cell's one line, and the run after its last."""
        layout = self._layout
        texts: defaultdict[int, list[str]] = defaultdict(list)
        ends: dict[int, int] = {}
        row = 0
        for block, setting in blocks:
            cell = layout.box_node[setting.cell].mem_id
            start, ends[cell] = layout.block_edges[block : block + 2]
            if not (text := self._inline.line(start, ends[cell])):
                continue
            if (pieces := texts[cell]) and row and setting.row:
                is_inner_cell = row == setting.row and layout.box_tag[row] == "tr"
                is_unmarked_end = row != setting.row and pieces[-1][-1] not in ".,;:!?"
                pieces.append(" /" if is_inner_cell else ";" if is_unmarked_end else "")
            pieces += (" ", text)
            row = setting.row
        return texts, ends

    def _add(self, lines: list[tuple[str, int]], indents: tuple[int, ...], tag: str) -> int:
        """Add a block's lines, each with the run after its last. Returns the first one's place."""
        places, first = self.places, len(self.places.runs)
        if not lines:
            return first
        gap = margin = rest = ""
        is_tight = not self.lines or (indents and self._is_tight(indents))
        for box in indents:
            gap += self._margins[box] if box in self._previous else ""
            margin += self._margins.get(box) or self._begin(box)
            rest += self._margins[box]
        length = self._length
        if not is_tight:
            self.lines.append(gap := gap.rstrip())
            length += len(gap) + 1
        for text, end in lines:
            self.lines.append(line := margin + text if text else margin.rstrip())
            places.runs.append(end)
            places.starts.append(length)
            length += len(line) + 1
            places.ends.append(length - 1)
            margin = rest
        self._length, self._previous, self._previous_tag = length, indents, tag
        return first

    def _is_tight(self, indents: tuple[int, ...]) -> bool:
        """No blank line comes between the items of a list, or a term and its definition."""
        if indents[-1] in self._margins:
            return False
        tag, parent = self._layout.box_tag, self._layout.box_parent
        if tag[indents[-1]] == "dd":
            return self._previous_tag == "dt"
        if tag[indents[-1]] != "li" or not self._previous or self._previous_tag == "pre":
            return False
        in_item = len(indents) > 1 and indents[-2] == self._previous[-1]
        return (in_item and tag[indents[-2]] == "li") or parent[indents[-1]] in [
            parent[box] for box in self._previous
        ]

    def _begin(self, box: int) -> str:
        """The marker on the first line of an item, quotation or definition."""
        tag = self._layout.box_tag[box]
        marker = self._markers.get(self._layout.box_node[box].mem_id) or _MARKERS[tag]
        self._margins[box] = _INDENTS.get(tag, " " * len(marker))
        return marker

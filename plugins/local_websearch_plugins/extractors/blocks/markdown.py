"""Writes the kept blocks as Markdown, and notes where each id lands."""

from array import array
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from local_websearch_plugins.extractors.blocks import walk
from local_websearch_plugins.extractors.blocks.inline import EMPHASES, Inline
from local_websearch_plugins.extractors.blocks.long_tables import LongTable, cell_text
from local_websearch_plugins.extractors.blocks.walk import Layout
from local_websearch_plugins.shared.webpage import syntax
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.listings import Listing, read_listing
from local_websearch_plugins.shared.webpage.tables import Rows, data_rows, pipe_table
from local_websearch_plugins.shared.webpage.tags import HEADINGS

_DEEPEST_INDENT = 12
_INDENTS = {"blockquote": "> ", "dd": "  "}


class _Setting(NamedTuple):
    """What the boxes around a block mean for how it is written."""

    indents: tuple[int, ...] = ()
    """The list items, quotations and definitions around it, outermost first."""
    heading: int = 0
    table: int = 0
    cell: int = 0


def write(
    layout: Layout, kept: Iterable[int], links: Links, long_tables: dict[int, LongTable]
) -> tuple[str, dict[str, int]]:
    writer = _Writer(layout, links, long_tables)
    placed = ((block, writer.setting(layout.block_box[block])) for block in kept)
    for table, group in groupby(placed, lambda pair: pair[1].table):
        if table:
            writer.add_table(table, group)
        else:
            for block, setting in group:
                writer.add_block(block, setting)
    return "\n".join(writer.lines), writer.anchors()


class _Writer:
    def __init__(self, layout: Layout, links: Links, long_tables: dict[int, LongTable]) -> None:
        self.lines: list[str] = []
        self._layout = layout
        self._links = links
        self._long_tables = long_tables
        self._inline = Inline(layout, links)
        self._settings: list[_Setting | None] = [_Setting(), *[None] * len(layout.box_tag)]
        self._tables: dict[int, Rows] = {}  # A table's rows are let go once it is written.
        self._numbers: dict[int, int] = {}  # Of the items of ordered lists, by `mem_id`.
        self._margins: dict[int, str] = {}  # By begun item, quotation or definition.
        self._previous: tuple[int, ...] = ()
        self._previous_tag = ""
        self._length = 0
        self._landing_runs = array("q")  # For each place to land: the run after its last,
        self._landing_offsets = array("q")  # and its offset.
        self._unwalked: dict[str, int] = {}  # Where ids in listings and long tables land.

    def setting(self, box: int) -> _Setting:
        unknown = []
        while (setting := self._settings[box]) is None:
            unknown.append(box)
            box = self._layout.box_parent[box]
        for box in reversed(unknown):
            setting = self._settings[box] = self._enter(box, setting)
        return setting

    def _enter(self, box: int, outer: _Setting) -> _Setting:
        tag = self._layout.box_tag[box]
        if tag in ("td", "th") and self._table_of(box) in self._tables:
            return _Setting(outer.indents, table=self._table_of(box), cell=box)
        if outer.table:
            return outer
        if tag in HEADINGS:
            return _Setting(outer.indents, heading=int(tag[1]))
        if (tag == "li" or tag in _INDENTS) and len(outer.indents) < _DEEPEST_INDENT:
            return _Setting((*outer.indents, box))
        if tag == "ol":
            self._numbers |= syntax.item_numbers(self._layout.box_node[box])
        if tag == "table" and (rows := data_rows(self._layout.box_node[box])):
            self._tables[box] = rows
        return _Setting(outer.indents) if outer.heading and tag in ("p", "pre") else outer

    def _table_of(self, cell: int) -> int:
        parent = self._layout.box_parent
        return parent[parent[parent[cell]]]  # The parser supplies a missing `tr` and `tbody`.

    def add_block(self, block: int, setting: _Setting) -> None:
        layout = self._layout
        box = layout.block_box[block]
        start, end = layout.block_edges[block : block + 2]
        if layout.box_tag[box] == "pre":
            self._add_listing(read_listing(layout.box_node[box]), setting, end)
        elif setting.heading:
            if text := self._inline.line(start, end, without=EMPHASES):
                # In a list or a quotation, a heading would be lost to the outline.
                self._add([(f"{'#' * setting.heading} {text}", end)], (), "heading")
        else:
            lines = []
            for run in range(start, end):
                if run == end - 1 or layout.run_style[run] & walk.BREAK:
                    lines.append((syntax.escape_line(self._inline.line(start, run + 1)), run + 1))
                    start = run + 1
            self._add([line for line in lines if line[0]], setting.indents, layout.box_tag[box])

    def _add_listing(self, listing: Listing, setting: _Setting, end: int) -> None:
        if not listing.code:
            return
        lines = syntax.fenced(listing.code, listing.language).split("\n")
        offsets = self._add([(line, end) for line in lines], setting.indents, "pre")
        for name, line in listing.anchors:
            self._unwalked.setdefault(name, offsets[min(line + 1, len(lines) - 2) if line else 0])

    def add_table(self, table: int, blocks: Iterable[tuple[int, _Setting]]) -> None:
        layout = self._layout
        rows, self._tables[table] = (
            self._tables[table] or data_rows(layout.box_node[table]) or [],
            [],
        )
        texts: defaultdict[int, list[str]] = defaultdict(list)
        ends: dict[int, int] = {}
        for block, setting in blocks:
            cell = layout.box_node[setting.cell].mem_id
            start, ends[cell] = layout.block_edges[block : block + 2]
            texts[cell].append(self._inline.line(start, ends[cell]))
        if long := self._long_tables.get(layout.box_node[table].mem_id):
            rows = long.rows
            written = pipe_table(rows, lambda cell: cell_text(cell, self._links))
        else:
            written = pipe_table(rows, lambda cell: " ".join(texts.pop(cell.mem_id, ())))
        lines: list[tuple[str, int]] = []
        first_lines, end = [], 0
        for row, text in zip(rows, written, strict=True):
            end = max(end, *(ends.get(cell.mem_id, 0) for cell in row))
            first_lines.append(len(lines))
            lines += [(line, end) for line in text.split("\n") if line]
        # Indented, it would not be a table to every reader of Markdown.
        offsets = self._add(lines, (), "table")
        for name, number in long.later_anchors if long and offsets else ():
            self._unwalked.setdefault(name, offsets[min(first_lines[number], len(offsets) - 1)])

    def _add(self, lines: list[tuple[str, int]], indents: tuple[int, ...], tag: str) -> list[int]:
        """Add a block's lines, each with the run after its last. Returns their offsets."""
        if not lines:
            return []
        gap = margin = rest = ""
        is_tight = not self.lines or self._is_tight(indents)
        for box in indents:
            gap += self._margins[box] if box in self._previous else ""
            margin += self._margins.get(box) or self._begin(box)
            rest += self._margins[box]
        if not is_tight:
            self._append(gap.rstrip())
        offsets = []
        for text, end in lines:
            offsets.append(self._length)
            self._landing_runs.append(end)
            self._append(margin + text if text else margin.rstrip())
            margin = rest
        self._landing_offsets.extend(offsets)
        self._previous, self._previous_tag = indents, tag
        return offsets

    def _append(self, line: str) -> None:
        self.lines.append(line)
        self._length += len(line) + 1

    def _is_tight(self, indents: tuple[int, ...]) -> bool:
        """No blank line comes between the items of a list, or a term and its definition."""
        if not indents or indents[-1] in self._margins:
            return False
        tag, parent = self._layout.box_tag, self._layout.box_parent
        if tag[indents[-1]] == "dd":
            return self._previous_tag == "dt"
        if tag[indents[-1]] != "li" or not self._previous or self._previous_tag == "pre":
            return False
        in_item = len(indents) > 1 and indents[-2] == self._previous[-1]
        return (in_item and tag[indents[-2]] == "li") or any(
            parent[box] == parent[indents[-1]] for box in self._previous
        )

    def _begin(self, box: int) -> str:
        """The marker on the first line of an item, quotation or definition."""
        layout = self._layout
        tag = layout.box_tag[box]
        marker = {"blockquote": "> ", "dd": ": "}.get(tag, "- ")
        if (number := self._numbers.get(layout.box_node[box].mem_id)) is not None:
            marker = f"{number}. "
        self._margins[box] = _INDENTS.get(tag, " " * len(marker))
        return marker

    def anchors(self) -> dict[str, int]:
        """An id lands on the first kept line at or after it, or failing that on the last."""
        runs, offsets = self._landing_runs, self._landing_offsets
        if not runs:
            return {}
        last = bisect_right(runs, runs[-1] - 1)
        in_reverse = reversed(self._layout.anchors)  # Of two equal ids, the first counts.
        landed = {name: offsets[min(bisect_right(runs, run), last)] for name, run in in_reverse}
        return landed | self._unwalked

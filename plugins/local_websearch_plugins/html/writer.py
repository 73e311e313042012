"""Writes the blocks of a layout as Markdown, and records where the page's ids land in it."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.blocks import BREAK, Layout, walk
from local_websearch_plugins.html.inline import (
    EMPHASES,
    Inline,
    Listing,
    escape_line,
    escape_marks,
    escape_text,
    read_listing,
)
from local_websearch_plugins.html.links import Links
from local_websearch_plugins.html.nodes import CELLS, HEADINGS
from local_websearch_plugins.html.repeats import unlink_repeats
from local_websearch_plugins.html.tables import (
    LongTable,
    Rows,
    cell_text,
    data_rows,
    shorten_tables,
    table_lines,
)
from local_websearch_plugins.shared.markdown import fenced

_DEEPEST_INDENT = 12
"""Deeper than any real outline. Without a bound, nesting would multiply the size of each line."""
_DEEPEST_REPLY = 8
"""Deeper replies name their parent instead, since each level costs tokens."""
_INDENTS = {"blockquote": "> ", "dd": "  "}
_MARKERS = {"blockquote": "> ", "dd": ": ", "li": "- "}
_BEARING = HEADINGS | CELLS | {*_MARKERS, "ol", "table", "p", "pre"}
"""The boxes that bear on how the blocks inside them are written."""

_INTEGER = re.compile(r"\s*+([-+]?[0-9]{1,8})")
_NUMERALS = (
    *((1000, "m"), (900, "cm"), (500, "d"), (400, "cd"), (100, "c"), (90, "xc"), (50, "l")),
    *((40, "xl"), (10, "x"), (9, "ix"), (5, "v"), (4, "iv"), (1, "i")),
)
_LAST_ROMAN = 3999
"""CSS goes back to digits after it."""


class Markdown(NamedTuple):
    content: str
    anchors: dict[str, int]
    anchor_ends: dict[str, int]

    def opened_with(self, paragraph: str) -> "Markdown":
        """Returns the text with a paragraph at its start, or under its title if it has one."""
        title, gap, _ = self.content.partition("\n\n")
        start = len(title + gap) if gap and title.startswith("# ") else 0
        added = len(paragraph) + 2
        return Markdown(
            f"{self.content[:start]}{paragraph}\n\n{self.content[start:]}",
            {name: at + added if at >= start else at for name, at in self.anchors.items()},
            {name: at + added if at > start else at for name, at in self.anchor_ends.items()},
        )


class Post(NamedTuple):
    """One of a thread's posts, which is written under its byline."""

    start: int
    end: int
    """Its range of blocks."""
    body: int | None
    box: int | None
    """The box of its text, and its own box around that, if it has them."""
    byline: str
    depth: int
    """How many posts it is a reply under."""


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
    layout: Layout,
    kept: Sequence[int],
    links: Links,
    long_tables: dict[int, LongTable],
    posts: Sequence[Post] = (),
) -> Markdown:
    """Writes the kept blocks. They are in the page's order, but for a heading that is moved up."""
    unlink_repeats(layout, sorted(kept))
    writer = _Writer(layout, links, long_tables)
    writer.set_posts(posts)
    return Markdown(writer.write(kept), writer.places.anchors(), writer.places.anchor_ends())


def write_text(
    layout: Layout, blocks: Sequence[int], links: Links, long_tables: dict[int, LongTable]
) -> str:
    """Writes blocks that are only to be searched, and so need no anchors."""
    return _Writer(layout, links, long_tables).write(blocks)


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
        self._posts: list[tuple[Post, tuple[int, ...]]] = []  # Yet to begin, the last first.
        self._post_end = 0
        self._replies: set[int] = set()  # The boxes that are written as items, for replies.
        self._byline: tuple[str, tuple[int, ...]] | None = None  # Yet to be written.

    def write(self, blocks: Sequence[int]) -> str:
        placed = ((block, self.setting(self._layout.block_box[block])) for block in blocks)
        for table, group in groupby(placed, lambda pair: pair[1].table):
            if table:
                self.add_table(table, group)
            else:
                for block, setting in group:
                    self.add_block(block, setting)
        return "\n".join(self.lines)

    def set_posts(self, posts: Sequence[Post]) -> None:
        """Has each post written under a heading, and each reply as an item under its parent.

        The lists, quotations and tables by which the page lays posts out count for nothing.
        """
        above: list[Post] = []
        for post in posts:
            del above[post.depth :]
            byline = post.byline
            if len(above) > _DEEPEST_REPLY:
                byline += f" (to {above[-1].byline.partition(' · ')[0]})"
            above.append(post)
            replies = [each.body or 0 for each in above[1:]]
            indents = (*replies[:-1][: _DEEPEST_REPLY - 1], *replies[-1:])
            self._replies.update(indents[-1:])
            self._posts.append((post._replace(byline=byline), indents))
            box = post.body
            while box:
                self._settings[box] = _Setting(indents)
                box = None if box == post.box else self._layout.box_parent[box]
        self._posts.reverse()

    def _enter_post(self, block: int) -> None:
        """Has the byline of the post that a block begins written before the next line."""
        while self._posts and self._posts[-1][0].start <= block:
            post, indents = self._posts.pop()
            byline = escape_text(escape_marks(post.byline))
            self._byline = (byline, indents) if block < post.end else None
            self._post_end = post.end

    def _with_byline(
        self,
        waiting: tuple[str, tuple[int, ...]],
        lines: list[tuple[str, int]],
        indents: tuple[int, ...],
        tag: str,
    ) -> list[tuple[str, int]]:
        """Writes the waiting byline, or returns the lines with it in front of a reply's first."""
        (byline, own), self._byline = waiting, None
        (text, end), *rest = lines
        if own and own == indents and tag not in ("pre", "table", "heading"):
            return [(f"**{byline}:** {text}", end), *rest]
        self._add([(f"**{byline}:**" if own else f"## {byline}", end)], own, "byline")
        return lines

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
        if self._posts:
            self._enter_post(block)
        box = layout.block_box[block]
        tag, start, end = layout.box_tag[box], *layout.block_edges[block : block + 2]
        if tag == "pre":
            self._add_listing(read_listing(layout.box_node[box]), setting, end)
        elif setting.heading:
            if text := self._inline.line(start, end, without=EMPHASES):
                # In a list or a quotation, a heading would be lost to the outline.
                level = max(setting.heading, 3) if block < self._post_end else setting.heading
                self._add([(f"{'#' * level} {text}", end)], (), "heading")
        elif end - start == 1:
            if text := self._inline.line(start, end):
                self._add([(escape_line(text), end)], setting.indents, tag)
        else:
            lines = []
            styles = layout.run_style
            for stop in (*[run + 1 for run in range(start, end - 1) if styles[run] & BREAK], end):
                if text := self._inline.line(start, stop):
                    lines.append((escape_line(text), stop))
                start = stop
            self._add(lines, setting.indents, tag)

    def _add_listing(self, listing: Listing, setting: _Setting, end: int) -> None:
        if not listing.code:
            return
        lines = fenced(listing.code, listing.language).split("\n")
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
            written = table_lines(rows, lambda cell: cell_text(cell, self._links))
        else:
            written = table_lines(rows, lambda cell: "".join(texts.pop(cell.mem_id, ())))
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
        """Returns, by `mem_id`, the pieces of each cell's one line and the run after its last."""
        layout = self._layout
        texts: defaultdict[int, list[str]] = defaultdict(list)
        ends: dict[int, int] = {}
        row = 0
        for block, setting in blocks:
            self._enter_post(block)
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
        places = self.places
        if not lines:
            return len(places.runs)
        if self._byline:
            lines = self._with_byline(self._byline, lines, indents, tag)
        first = len(places.runs)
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
            places.runs.append(max(end, places.runs[-1]) if places.runs else end)
            places.starts.append(length)
            length += len(line) + 1
            places.ends.append(length - 1)
            margin = rest
        self._length, self._previous, self._previous_tag = length, indents, tag
        return first

    def _is_tight(self, indents: tuple[int, ...]) -> bool:
        """Whether no blank line comes first, as between items, or a term and its definition."""
        if indents[-1] in self._margins or indents[-1] in self._replies:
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
        tag = "li" if box in self._replies else self._layout.box_tag[box]
        marker = self._markers.get(self._layout.box_node[box].mem_id) or _MARKERS[tag]
        self._margins[box] = _INDENTS.get(tag, " " * len(marker))
        return marker


class Places:
    """The lines that were written. They are added in the page's order."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.runs = array("q")
        """For each line, the run after its last."""
        self.starts = array("q")
        self.ends = array("q")
        self.unwalked: dict[str, int] = {}
        """Where the ids in listings and long tables land."""

    def anchors(self) -> dict[str, int]:
        """Says where each id lands: on the first kept line at or after it, else the last."""
        runs, starts = self.runs, self.starts
        if not runs:
            return {}
        last = bisect_left(runs, runs[-1])
        named = self._layout.anchors.items()
        return {n: starts[bisect_right(runs, run, 0, last)] for n, run in named} | self.unwalked

    def anchor_ends(self) -> dict[str, int]:
        """Says where each box or definition with an id ends, if any of it was written."""
        layout, runs = self._layout, self.runs
        edges, found = layout.block_edges, {}
        for name, box, end in (*self._named_boxes(), *self._named_terms()):
            first = bisect_right(runs, layout.anchors[name])
            last = bisect_right(runs, edges[end]) - 1
            if layout.box_tag[box] in ("td", "th"):  # A cell ends with its row's line.
                last = max(last, min(first, len(runs) - 1))
            if first <= last:
                found[name] = self.ends[last]
        return found

    def _named_boxes(self) -> Iterator[tuple[str, int, int]]:
        """Each id with its box and the block after it. A heading's id names the whole section."""
        layout = self._layout
        for box, name in enumerate(layout.box_id):
            end = layout.box_end[box]
            if not name or not end or self._is_heading(layout.block_box[end - 1]):
                continue
            if layout.anchors[name] == layout.block_edges[layout.box_start[box]]:  # The first one.
                yield name, box, end

    def _is_heading(self, box: int) -> bool:
        tags = self._layout.box_tag
        return tags[box] in HEADINGS or tags[self._layout.box_parent[box]] in HEADINGS

    def _named_terms(self) -> Iterator[tuple[str, int, int]]:
        """Yields the ids on, in or right before a term, which name it with its definition."""
        layout = self._layout
        if "dt" not in layout.box_tag:
            return
        of_boxes = dict(zip(layout.box_id, layout.box_tag, strict=True))
        names = [name for name in layout.anchors if of_boxes.get(name, "dt") == "dt"]
        runs = [layout.anchors[name] for name in names]
        following: dict[int, tuple[str, int]] = {}  # By list: the next item's tag and entry's end.
        for box in reversed(range(len(layout.box_tag))):
            if (tag := layout.box_tag[box]) not in ("dt", "dd"):
                continue
            after, end = following.get(layout.box_parent[box], ("", 0))
            if not after or (tag, after) == ("dd", "dt"):
                end = layout.box_end[box]
            following[layout.box_parent[box]] = tag, end
            if tag == "dt":
                first = bisect_left(runs, layout.block_edges[layout.box_start[box]])
                last = bisect_left(runs, layout.block_edges[layout.box_end[box]])
                yield from ((name, box, end) for name in names[first:last])


def item_markers(ordered_list: LexborNode) -> dict[int, str]:
    """The marker of each item, such as `3. ` or `c. `, by `mem_id`."""
    items, pending = [], list(ordered_list.iter())[::-1]
    while pending:
        if (node := pending.pop()).tag == "li":
            items.append(node)
        elif node.tag not in ("ol", "ul", "menu"):
            pending += list(node.iter())[::-1]
    get = ordered_list.attributes.get
    step = -1 if "reversed" in ordered_list.attrs else 1
    number = _integer(get("start"), 1 if step > 0 else len(items))
    markers = {}
    for item in items:
        own = item.attributes.get
        number = _integer(own("value"), number)
        markers[item.mem_id] = f"{_spelt(number, own('type') or get('type') or '1')}. "
        number += step
    return markers


def _spelt(number: int, kind: str) -> str:
    text = ""
    if kind in ("a", "A"):
        while number > 0:
            number, letter = divmod(number - 1, 26)
            text = chr(ord("a") + letter) + text
    elif kind in ("i", "I") and 0 < number <= _LAST_ROMAN:
        for value, numeral in _NUMERALS:
            count, number = divmod(number, value)
            text += numeral * count
    return (text.upper() if kind.isupper() else text) or str(number)


def _integer(value: str | None, default: int) -> int:
    found = _INTEGER.match(value) if value else None
    return int(found[1]) if found else default

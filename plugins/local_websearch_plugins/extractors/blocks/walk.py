"""One pass over the page, which flattens it into runs, blocks and boxes.

A *run* is a piece of text in one style. A *block* is the runs between two block-level tags. A *box*
is a block-level element, and holds a range of blocks. Each is a number: an index into the lists of
`Layout`, in the order of the page.
"""

from __future__ import annotations

import re
from array import array
from dataclasses import dataclass, field
from itertools import islice
from sys import intern

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage import tags
from local_websearch_plugins.shared.webpage.nodes import ancestors, anchor_of, class_of
from local_websearch_plugins.shared.webpage.syntax import alt_text

# A run's style is a set of these bits. The bits from LINK upwards hold the number of its link.
STRONG, EMPHASIS, STRUCK, CODE, FORMULA, CONTROL, TIME, SMALL, BREAK, IMAGE, LINK = (
    1 << bit for bit in range(11)
)

_STYLE_OF = {
    **dict.fromkeys(("b", "strong"), STRONG),
    **dict.fromkeys(("cite", "em", "i"), EMPHASIS),
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    **dict.fromkeys(tags.CODE, CODE),
    **dict.fromkeys(("button", "label"), CONTROL),
    "small": SMALL,
    "time": TIME,
    tags.TEX: FORMULA,
}
_CONTENT = "main, article, h1, pre, table"
_CONTENTS_TABLE = re.compile(r"(?<![a-z])toc|contents", re.IGNORECASE)
_WRAPPERS = 4
_LEAVES = tags.WITHOUT_PROSE | {"br", "img", "pre", "-comment", ""}


def _numbers(*first: int) -> array[int]:
    """A fifth the size of a list, and numpy reads it without copying."""
    return array("q", first)


@dataclass(slots=True)
class Layout:
    run_text: list[str] = field(default_factory=list)
    run_style: array[int] = field(default_factory=_numbers)
    block_box: array[int] = field(default_factory=_numbers)
    block_edges: array[int] = field(default_factory=lambda: _numbers(0))
    """Block `n` is the runs from edge `n` up to edge `n + 1`."""
    box_node: list[LexborNode] = field(default_factory=list)
    box_tag: list[str] = field(default_factory=list)
    box_parent: array[int] = field(default_factory=_numbers)
    """Box 0 is the body, and its own parent."""
    box_start: array[int] = field(default_factory=_numbers)
    box_end: array[int] = field(default_factory=_numbers)
    links: list[LexborNode] = field(default_factory=list)
    """Link 1 is the first."""
    images: dict[int, LexborNode] = field(default_factory=dict)
    """By run."""
    anchors: list[tuple[str, int]] = field(default_factory=list)
    """Each id, with the first run at or after its element."""

    def open_box(self, node: LexborNode, tag: str, parent: int) -> int:
        self.box_node.append(node)
        self.box_tag.append(intern(tag))
        self.box_parent.append(parent)
        self.box_start.append(len(self.block_box))
        self.box_end.append(0)
        return len(self.box_end) - 1

    def close_box(self, box: int) -> None:
        """A box that holds no block is forgotten."""
        if len(self.block_box) > self.box_start[box]:
            self.box_end[box] = len(self.block_box)
        else:
            del self.box_node[box], self.box_tag[box], self.box_parent[box]
            del self.box_start[box], self.box_end[box]

    def end_block(self, box: int) -> None:
        self.block_box.append(box)
        self.block_edges.append(len(self.run_text))

    def add_run(self, text: str, style: int) -> None:
        self.run_text.append(text)
        self.run_style.append(style)


def walk(body: LexborNode) -> Layout:  # noqa: C901 - the hot loop, where each call would show
    layout = Layout()
    texts, styles = layout.run_text, layout.run_style
    box, style, in_block = layout.open_box(body, "body", 0), 0, False
    above: list[tuple[LexborNode, int, int]] = []  # Open elements; the box and style around each.
    if name := body.id:
        layout.anchors.append((name, 0))
    node = body.first_child
    while True:
        if node is None:
            if not above:
                break
            node, outer, style = above.pop()
            if outer != box:
                if in_block:
                    layout.end_block(box)
                    in_block = False
                layout.close_box(box)
                box = outer
        elif (text := node.text_content) is not None:
            if in_block or text.strip():
                texts.append(text)
                styles.append(style)
                in_block = True
        else:
            tag = node.tag or ""
            if name := anchor_of(node) if tag == "a" else node.id:
                layout.anchors.append((name, len(texts)))
            if tag in _LEAVES or (tag == "nav" and _is_site_menu(node)):
                in_block = _add_leaf(layout, node, box, style, in_block)
            else:
                if is_box := tag in tags.BLOCK_LEVEL:
                    if in_block:
                        layout.end_block(box)
                    in_block = False
                if (child := node.first_child) is not None:
                    above.append((node, box, style))
                    if is_box:
                        box = layout.open_box(node, tag, box)
                    elif tag == "a" and "href" in node.attrs:
                        layout.links.append(node)
                        style = style % LINK + LINK * len(layout.links)
                    elif tag in _STYLE_OF:
                        style |= _STYLE_OF[tag]
                    elif in_block and not style & CODE and _is_set_apart(node, texts[-1]):
                        layout.add_run(" ", style)
                    node = child
                    continue
        node = node.next
    if in_block:
        layout.end_block(0)
    layout.close_box(0)
    return layout


def _is_site_menu(nav: LexborNode) -> bool:
    """Other `<nav>`s may be a table of contents, or were left open and hold the page."""
    if _CONTENTS_TABLE.search(f"{class_of(nav)} {nav.id} {nav.attrs.get('role')}"):
        return False
    in_main = any(up.tag in ("main", "article") for up in islice(ancestors(nav), _WRAPPERS))
    return not in_main and not nav.css_first(_CONTENT)


def _add_leaf(layout: Layout, node: LexborNode, box: int, style: int, in_block: bool) -> bool:
    """Add an element that is not walked into. Returns whether a block is under way after it."""
    tag = node.tag
    if tag == "img" and alt_text(node):
        layout.images[len(layout.run_text)] = node
        layout.add_run("", style | IMAGE)
        return True
    if tag == "br" and in_block:
        if _ends_in_break(layout):  # Two make a paragraph.
            layout.end_block(box)
            return False
        layout.add_run("\n", style | BREAK)
    elif tag in ("pre", "nav"):
        if in_block:
            layout.end_block(box)
        names = map(anchor_of, node.css("[id], a[name]"))
        layout.anchors.extend((name, len(layout.run_text)) for name in names if name)
        if tag == "pre" and (code := node.text()).strip():
            listing = layout.open_box(node, "pre", box)
            layout.add_run(code, CODE)
            layout.end_block(listing)
            layout.close_box(listing)
        return False
    return in_block


def _is_set_apart(node: LexborNode, before: str) -> bool:
    """Style sheets put room between spans, as in `<span>Boots</span><span>Size 9</span>`."""
    if len(before) < 2 or not before[-1].isalnum() or node.tag != "span":
        return False
    if node.prev is None or not node.prev.is_element_node:
        return False
    first = (node.first_child and node.first_child.text_content) or "A"
    return first[0].isupper() or first[0].isdigit()


def _ends_in_break(layout: Layout) -> bool:
    last = -2 if layout.run_text[-1].isspace() and not layout.run_style[-1] & BREAK else -1
    return bool(layout.run_style[last] & BREAK)

"""One pass over the page, which flattens it into runs, blocks and boxes.

A *run* is a piece of text in one style. A *block* is the runs between two block-level tags. A *box*
is a block-level element, and holds a range of blocks. Each is a number: an index into the lists of
`Layout`, in the order of the page.
"""

from __future__ import annotations

import re
from array import array
from collections.abc import Callable, Container
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import (
    BLOCK_LEVEL,
    CODE_TAGS,
    EMBED,
    HEADINGS,
    TEX,
    WITHOUT_PROSE,
    anchor_of,
    short_text,
)

# A run's style is a set of these bits. The bits from LINK upwards hold the number of its link.
STRONG, EMPHASIS, STRUCK, CODE, FORMULA, CONTROL, BREAK, IMAGE, LINK = (
    1 << bit for bit in range(9)
)

_STYLE_OF = {
    **dict.fromkeys(("b", "strong"), STRONG),
    **dict.fromkeys(("cite", "em", "i"), EMPHASIS),
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    **dict.fromkeys(CODE_TAGS, CODE),
    **dict.fromkeys(("button", "label"), CONTROL),
    TEX: FORMULA,
}
_BOXES = {tag: tag for tag in BLOCK_LEVEL - {"pre"}}
"""Each to itself, so that all boxes of a kind share one string."""
_SKIPPED = WITHOUT_PROSE | {"-comment", None}
_LEAVES = frozenset({"br", "img", "pre", EMBED})
_RUNNING_TEXT = HEADINGS | {"p", "dt", "b", "strong", "em", "i"}
_PHRASE = re.compile(r"\w\S*+ +\S")


def _numbers(*first: int) -> array[int]:
    """Makes an array of integers, a fifth the size of a list, which numpy reads without copying."""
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
    box_id: list[str | None] = field(default_factory=list)
    box_parent: array[int] = field(default_factory=_numbers)
    """Box 0 is the body, and its own parent. A box that holds no block is not listed."""
    box_start: array[int] = field(default_factory=_numbers)
    box_end: array[int] = field(default_factory=_numbers)
    links: list[str] = field(default_factory=list)
    """Their targets as written. Link 1 is the first."""
    images: dict[int, LexborNode] = field(default_factory=dict)
    """By run."""
    anchors: dict[str, int] = field(default_factory=dict)
    """Each id, with the first run at or after the first element that has it."""

    def add_box(self, node: LexborNode, tag: str, parent: int) -> int:
        self.box_node.append(node)
        self.box_tag.append(tag)
        self.box_id.append(node.id)
        self.box_parent.append(parent)
        self.box_start.append(len(self.block_box))
        self.box_end.append(0)
        return len(self.box_end) - 1

    def end_block(self, box: int) -> None:
        self.block_box.append(box)
        self.block_edges.append(len(self.run_text))

    def add_run(self, text: str, style: int) -> None:
        self.run_text.append(text)
        self.run_style.append(style)


def walk(  # noqa: C901
    root: LexborNode, suspects: Container[int] = (), skips: Callable[[LexborNode], bool] = bool
) -> Layout:
    """Flattens an element into runs, blocks and boxes.

    A box is passed over if its `mem_id` is among `suspects`, and `skips` says so.

    This is the hottest loop in reading a page, so what `Layout`'s methods do is written out in it.
    """
    layout = Layout()
    texts, styles, anchors = layout.run_text, layout.run_style, layout.anchors
    block_box, edges, links = layout.block_box, layout.block_edges, layout.links
    nodes, box_tags, ids = layout.box_node, layout.box_tag, layout.box_id
    parents, starts, ends = layout.box_parent, layout.box_start, layout.box_end
    box, style, in_block = layout.add_box(root, "body", 0), 0, False
    above: list[tuple[LexborNode, int, int]] = []  # Open elements; the box and style around each.
    if name := root.id:
        anchors[name] = 0
    node = root.first_child
    while True:
        if node is None:
            if not above:
                break
            node, outer, style = above.pop()
            if outer != box:
                if in_block:
                    block_box.append(box)
                    edges.append(len(texts))
                    in_block = False
                if len(block_box) > starts[box]:
                    ends[box] = len(block_box)
                else:
                    del nodes[box], box_tags[box], ids[box], parents[box], starts[box], ends[box]
                box = outer
        elif (text := node.text_content) is not None:
            if in_block or (text and not text.isspace()):
                texts.append(text)
                styles.append(style)
                in_block = True
        else:
            tag = node.tag
            if (name := node.id) and name not in anchors:
                anchors[name] = len(texts)
            if tag in _LEAVES:
                in_block = _add_leaf(layout, node, box, style, in_block)
            elif tag in _BOXES:
                if in_block:
                    block_box.append(box)
                    edges.append(len(texts))
                    in_block = False
                child = node.first_child
                if child is not None and not (node.mem_id in suspects and skips(node)):
                    above.append((node, box, style))
                    nodes.append(node)
                    box_tags.append(_BOXES[tag])
                    ids.append(name)
                    parents.append(box)
                    starts.append(len(block_box))
                    box = len(ends)
                    ends.append(0)
                    node = child
                    continue
            elif tag not in _SKIPPED:
                inner = style
                if tag == "a":
                    attributes = node.attrs
                    if "name" in attributes and (name := attributes["name"]):
                        anchors.setdefault(name, len(texts))
                    if "href" in attributes:
                        links.append(attributes["href"] or "")
                        inner = style % LINK + LINK * len(links)
                elif tag in _STYLE_OF:
                    inner |= _STYLE_OF[tag]
                    if in_block and inner & CONTROL > style & CONTROL:
                        layout.add_run(" ", style)
                elif in_block and texts[-1][-1:].isalnum() and _is_set_apart(node, layout):
                    layout.add_run(" ", style)
                if (child := node.first_child) is None:
                    pass
                elif in_block and child.next is None and (text := child.text_content):
                    texts.append(text)
                    styles.append(inner)
                else:
                    above.append((node, box, style))
                    node, style = child, inner
                    continue
        node = node.next
    if in_block:
        layout.end_block(0)
    ends[0] = len(block_box)
    return layout


def _add_leaf(layout: Layout, node: LexborNode, box: int, style: int, in_block: bool) -> bool:
    """Add an element that is not walked into. Returns whether a block is under way after it."""
    tag = node.tag
    if tag == EMBED or (tag == "img" and _is_described(node)):
        layout.images[len(layout.run_text)] = node
        layout.add_run("", style | IMAGE)
        return True
    if tag == "br" and in_block:
        if _ends_in_break(layout):  # Two make a paragraph.
            layout.end_block(box)
            return False
        layout.add_run("\n", style | BREAK)
    elif tag == "pre":
        if in_block:
            layout.end_block(box)
        for name in filter(None, map(anchor_of, node.css("[id], a[name]"))):
            layout.anchors.setdefault(name, len(layout.run_text))
        if (code := node.text()).strip():
            listing = layout.add_box(node, "pre", box)
            layout.add_run(code, CODE)
            layout.end_block(listing)
            layout.box_end[listing] = len(layout.block_box)
        return False
    return in_block


def _is_described(image: LexborNode) -> bool:
    """Whether an image has alt text, and is large enough to be seen."""
    get = image.attrs.get
    return bool((get("alt") or "").strip()) and {get("width"), get("height")}.isdisjoint("01")


def _is_set_apart(node: LexborNode, layout: Layout) -> bool:
    """Whether a span needs a space before it.

    Style sheets put room between spans, as in `<span>Boots</span><span>Size 9</span>`.

    In running text spans also colour the parts of one word, so there it takes a whole phrase.
    """
    previous, parent = node.prev, node.parent
    if node.tag != "span" or previous is None or parent is None or not previous.is_element_node:
        return False
    if len(layout.run_text[-1]) < 2 or layout.run_style[-1] & CODE:
        return False
    text = short_text(node) or "A"
    beside = (side.text_content or "" for side in (previous.prev, node.next) if side)
    if parent.tag in _RUNNING_TEXT or "".join(beside).strip():
        return text[0].isupper() and text[1:2].islower() and bool(_PHRASE.match(text))
    return text[0].isupper() or text[0].isdigit()


def _ends_in_break(layout: Layout) -> bool:
    last = -2 if layout.run_text[-1].isspace() and not layout.run_style[-1] & BREAK else -1
    return bool(layout.run_style[last] & BREAK)

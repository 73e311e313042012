"""Leaves each address once in an item of a list, which may link its picture, name and buttons."""

from collections.abc import Sequence
from typing import NamedTuple

from local_websearch_plugins.html.blocks import LINK, Layout
from local_websearch_plugins.html.nodes import HEADINGS, class_of

_ITEM_BLOCKS = 30
"""A card with a row of colours and a row of sizes has no more."""
_ITEM_CHARACTERS = 1_500
"""A teaser with a long excerpt. In a longer text a link is repeated for the reader's sake."""
_ITEM_TAGS = frozenset({"article", "li", "tr"})


class _Use(NamedTuple):
    """The runs that one link has in one block."""

    block: int
    runs: list[int]


def unlink_repeats(layout: Layout, kept: Sequence[int]) -> None:
    """Of an item's links to one address, leaves the one in its heading or with the most words."""
    for uses in _uses(layout, kept).values():
        if len(uses) < 2:
            continue
        items = [[uses[0]]]
        for use in uses[1:]:
            if _are_in_one_item(layout, items[-1][0].block, use.block):
                items[-1].append(use)
            else:
                items.append([use])
        for item in (item for item in items if len(item) > 1):
            item.remove(max(item, key=lambda use: _worth(layout, use)))
            for run in (run for use in item for run in use.runs):
                layout.run_style[run] %= LINK


def _uses(layout: Layout, kept: Sequence[int]) -> dict[str, list[_Use]]:
    """Lists the uses of each address that leads off the page."""
    styles, edges = layout.run_style, layout.block_edges
    found: dict[str, list[_Use]] = {}
    for block in kept:
        last = 0
        for run in range(edges[block], edges[block + 1]):
            if not (link := styles[run] // LINK):
                continue
            if link != last:
                last, use = link, _Use(block, [])
                if (href := layout.links[link - 1].strip())[:1] != "#":
                    found.setdefault(href, []).append(use)
            use.runs.append(run)
    return found


def _worth(layout: Layout, use: _Use) -> tuple[bool, int]:
    letters = sum(map(str.isalpha, "".join(layout.run_text[run] for run in use.runs)))
    return letters > 0 and layout.box_tag[layout.block_box[use.block]] in HEADINGS, letters


def _are_in_one_item(layout: Layout, first: int, second: int) -> bool:
    """Whether two blocks are in a small box, and not each in one of its own like the other's."""
    if second - first > _ITEM_BLOCKS:
        return False
    one, two = layout.block_box[first], layout.block_box[second]
    own, other = None, None  # The boxes right below the one that they share.
    while one != two:
        if one > two:  # A box has a higher number than those around it.
            own, one = one, layout.box_parent[one]
        else:
            other, two = two, layout.box_parent[two]
    start, end = layout.box_start[one], layout.box_end[one]
    if end - start > _ITEM_BLOCKS:
        return False
    runs = layout.run_text[layout.block_edges[start] : layout.block_edges[end]]
    if sum(len(text.strip()) for text in runs) > _ITEM_CHARACTERS:
        return False
    if own is None or other is None or layout.box_tag[own] != layout.box_tag[other]:
        return True
    is_alike = class_of(layout.box_node[own]) == class_of(layout.box_node[other])
    are_long = all(layout.box_end[box] - layout.box_start[box] > 1 for box in (own, other))
    return layout.box_tag[own] not in _ITEM_TAGS and not (is_alike and are_long)

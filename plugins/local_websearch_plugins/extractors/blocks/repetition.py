"""Features of what repeats: an article's paragraphs, a thread's posts, a list's cards."""

import numpy as np

from local_websearch_plugins.extractors.blocks import measures as kinds
from local_websearch_plugins.extractors.blocks.measures import Column, Measures, Named, share

_ITEM_BLOCKS = 8
"""A card has no more. Beyond it, holding more blocks does not make a box a likelier item."""


def repetition(page: Measures, title: int) -> Named:
    firsts: dict[str, int] = {}
    first = np.array([firsts.setdefault(text, block) for block, text in enumerate(page.text)])
    repeats = first < page.position
    yield "copies_of_text", np.bincount(first)[first]
    yield "repeats_earlier_text", repeats
    yield from _paths(page, repeats)
    yield from _lists(page, title, repeats)


def _paths(page: Measures, repeats: Column) -> Named:
    """A block is judged with all that are marked up as it is."""
    parent_path = page.box_path[page.box_parent[page.box]]
    for name, group in (("path", page.path), ("parent_path", parent_path)):
        count, length = np.bincount(group)[group], np.bincount(group, page.length)[group]
        prose = np.bincount(group, page.prose)
        yield f"same_{name}_blocks", count
        yield f"same_{name}_mean_length", length / count
        yield f"same_{name}_share_of_page", share(length, page.box_length[0])
        yield f"same_{name}_prose_against_best", share(prose[group], prose.max())
        yield f"same_{name}_link_share", share(np.bincount(group, page.linked)[group], length)
        if name == "path":
            is_sentence = page.last_character == kinds.STOP
            yield "same_path_repeated_share", np.bincount(group, repeats)[group] / count
            yield "same_path_sentence_share", np.bincount(group, is_sentence)[group] / count


def _items(page: Measures) -> tuple[Column, Column]:
    """The item that holds each block, or 0, and for each box how many are on its path.

    The items of a list share a path, though they be set out in rows.
    """
    blocks, boxes = page.box_end - page.box_start, len(page.box_start)
    alike = np.bincount(page.box_path)[page.box_path]
    # Three make a list. A part of an item repeats too, but hardly more often than the item does.
    is_item = (alike > 2) & (blocks > 1) & (alike > 1.5 * alike[page.box_parent])
    rank = (alike * np.minimum(blocks, _ITEM_BLOCKS) * boxes + np.arange(boxes)) * is_item
    return page.inherit(np.maximum, rank)[page.box] % boxes, alike


def _lists(page: Measures, title: int, repeats: Column) -> Named:
    item, alike = _items(page)
    in_list, group = item > 0, page.box_path[item]
    items, length = alike[item] * in_list, page.box_length[item] * in_list
    own_length = page.length * ~page.in_furniture
    sizes = np.bincount(group, own_length * in_list)
    yield "list_items", items
    yield "list_against_largest", share(sizes[group], sizes.max())
    yield "item_length", length
    yield "share_of_item", share(page.length * in_list, length)
    yield "item_link_share", share(page.box_linked[item] * in_list, length)
    yield "item_repeated_share", share(page.by_box(page.length * repeats)[item] * in_list, length)
    prices = page.characters[kinds.CURRENCY] > 0
    for name, counted in (
        ("prices", prices),
        ("images", page.images),
        ("headings", page.is_heading),
    ):
        yield f"{name}_per_item", share(np.bincount(group, counted * in_list)[group], items)
    first = np.zeros(len(sizes), dtype=np.intp)
    first[group[::-1]] = page.position[::-1]
    before = page.length.cumsum() - page.length
    yield "text_from_title_to_list", (before[first[group]] - before[title]) * in_list
    yield "text_since_list_began", (before - before[first[group]]) * in_list
    yield "text_since_title", before - before[title]
    start = first[sizes.argmax()]
    yield "largest_list_share_of_page", sizes.max() / max(1, own_length.sum())
    yield "largest_list_items", items[start]
    yield "text_from_title_to_largest_list", before[start] - before[title]

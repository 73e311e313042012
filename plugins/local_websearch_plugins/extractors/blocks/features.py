"""What the model knows about each block. A share is a fraction of characters, from 0 to 1."""

import re
from typing import Any

import numpy as np

from local_websearch_plugins.extractors.blocks import measures as kinds
from local_websearch_plugins.extractors.blocks import roles
from local_websearch_plugins.extractors.blocks.landmarks import (
    against_headings,
    against_landmarks,
    against_lead,
    title_block,
)
from local_websearch_plugins.extractors.blocks.measures import Column, Measures, Named, share
from local_websearch_plugins.extractors.blocks.repetition import repetition
from local_websearch_plugins.shared.webpage import layout
from local_websearch_plugins.shared.webpage.metadata import Metadata
from local_websearch_plugins.shared.webpage.tags import HEADINGS

Features = dict[str, Column | float]
"""By name: one value for each block, or one for them all."""

_FORUM_URL = re.compile(
    r"forum|discuss|communit|/(?:t|threads?|questions?|comments)/|topic\.php|thread\.php"
)
_SHOP_URL = re.compile(r"product|collection|categor|shop|/p/|/c/")
_NEIGHBOURS = 12
"""About a screenful of a menu or of a row of teasers."""
_STEPS = 200
"""Shares that are kept for every role and box are bytes, in this many steps."""


def describe(page: Measures, metadata: Metadata, url: str, only: Column | None = None) -> Features:
    """The features of all blocks, or `only` of those with these numbers."""
    title = title_block(page, metadata.title)
    return {
        name: value if only is None else _sampled(value, only)
        for group in (
            _own_text(page),
            _own_tag(page),
            _neighbours(page),
            _containers(page),
            _roles(page, title),
            against_landmarks(page, title),
            against_lead(page, title, _is_article(metadata, url)),
            against_headings(page),
            repetition(page, title),
            _whole_page(page),
            _declared(page, metadata, url),
        )
        for name, value in group
    }


def _sampled(value: Any, only: Column) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return value[only].astype(np.float32) if value.itemsize > 4 else value[only]


def is_discussion(metadata: Metadata, url: str) -> bool:
    says_so = "discussion" in metadata.kinds or "qapage" in metadata.kinds
    return says_so or bool(_FORUM_URL.search(url))


def _is_article(metadata: Metadata, url: str) -> bool:
    """Forums often call their threads articles as well."""
    says_so = "article" in metadata.kinds or "blogposting" in metadata.kinds
    return says_so and not is_discussion(metadata, url)


def _own_text(page: Measures) -> Named:
    length, style = page.length, page.run_style
    yield "length", length
    yield "link_share", share(page.linked, length)
    yield "sentence_marks", page.characters[kinds.STOP]
    yield "ends_as_a_sentence", page.last_character == kinds.STOP
    runs = page.run_length
    for name, bits in (
        ("code_share", layout.CODE),
        ("button_or_label_share", layout.CONTROL),
    ):
        yield name, share(page.by_block(runs * (style & bits).astype(bool)), length)


def _own_tag(page: Measures) -> Named:
    for name, tags in (
        ("is_paragraph", ("p",)),
        ("is_list_item", ("li", "dt", "dd")),
        ("is_top_heading", ("h1",)),
        ("is_heading", HEADINGS),
        ("is_cell", ("td", "th")),
        ("is_listing", ("pre",)),
        ("is_division", ("div",)),
        ("is_caption", ("figcaption",)),
    ):
        yield name, page.is_in(*tags)


def _neighbours(page: Measures) -> Named:
    reach, count = _NEIGHBOURS, len(page.length)
    running = np.zeros((2, count + 2 * reach + 1))
    running[:, reach + 1 : reach + 1 + count] = page.length, page.linked
    running = running.cumsum(axis=1)
    for span in (1, reach):
        for side, start in (("previous", reach - span), ("next", reach + 1)):
            end = start + span
            length, linked = running[:, end : end + count] - running[:, start : start + count]
            yield f"length_of_{side}_{span}", length
            yield f"link_share_of_{side}_{span}", share(linked, length)


def _containers(page: Measures) -> Named:
    """The boxes around a block, passing over wrappers that add no other block."""
    blocks = page.box_end - page.box_start
    length, prose = page.box_length, page.box_prose
    of_boxes = {
        "blocks": blocks,
        "share_of_page": share(length, length[0]),
        "share_of_page_prose": share(prose, prose[0]),
        "link_share": share(page.box_linked, length),
        "mean_block_length": length / blocks,
    }
    wider = page.box_parent[page.nearest(blocks[page.box_parent] > blocks)]
    container = np.where(blocks[page.box] > 1, page.box, wider[page.box])
    for level in ("parent", "grandparent"):
        for name, values in of_boxes.items():
            yield f"{level}_{name}", values[container]
        container = wider[container]


def _innermost_share(page: Measures, box_chosen: Column) -> Column:
    """By column, the page share of the innermost chosen box around each block, else over 1."""
    length = page.box_length
    steps = (np.sqrt(share(length, length[0])) * _STEPS).astype(np.uint8)
    shares = page.inherit(np.minimum, np.where(box_chosen, steps[:, None], np.uint8(255)))
    return shares.take(page.box, axis=0).T


def _roles(page: Measures, title: int) -> Named:
    sizes = _innermost_share(page, roles.unpacked(page.box_roles, len(roles.TELLING)))
    for name, size in zip(roles.TELLING, sizes, strict=True):
        yield f"size_of_enclosing_{name}", size
    yield "in_furniture", page.in_furniture
    beside_title = ~page.box_holds(title)
    for name, names in (
        ("comments", ("named_comment",)),
        ("footer", ("footer_element", "named_footer")),
        ("posts", ("named_post",)),
        ("products", ("named_product",)),
    ):
        inside = page.within(page.box_has_role(*names) & beside_title) * page.length
        yield f"page_share_of_{name}", inside.sum() / max(1, page.box_length[0])
        inside[:title] = 0
        yield f"length_of_{name}_since_title", inside.cumsum()


def _whole_page(page: Measures) -> Named:
    length = max(1, page.box_length[0])
    yield "page_length", length
    yield "page_blocks", len(page.length)
    yield "page_prose_share", page.prose.sum() / length
    yield "page_link_share", page.linked.sum() / length
    yield "page_prices_per_block", np.mean(page.characters[kinds.CURRENCY] > 0)


def _declared(page: Measures, metadata: Metadata, url: str) -> Named:
    """Training blanks these on some pages, so that the model does not lean on them."""
    yield "declared_article", _is_article(metadata, url)
    yield "declared_product", "product" in metadata.kinds
    yield "declared_discussion", is_discussion(metadata, url)
    yield "declared_date", metadata.published is not None
    yield "declared_url_of_a_shop", bool(_SHOP_URL.search(url))
    yield "declared_url_hyphens", url.count("-")

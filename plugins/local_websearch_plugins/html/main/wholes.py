"""Keeps the model from cutting into a thing: a table, a listing or a short page.

A score of words hardly misses a cell or a sentence, but a reader is misled by the gap.
"""

import numpy as np

from local_websearch_plugins.html.blocks import CODE, Layout
from local_websearch_plugins.html.main.measures import STOP, Column, Measures
from local_websearch_plugins.html.main.selection import beside, span_of
from local_websearch_plugins.html.tables import data_rows
from local_websearch_plugins.html.writer import Post

_LEAST_KEPT = 0.1
"""With less than this of a table or a list kept, and no kept text around it, none of it is."""
_SHORT_PAGE = 2_000
"""Characters of its own. All of such a page costs a reader less than missing a part would."""
_SLIVER = 0.5
_LONGEST_GAP = 6
"""Blocks. A longer run that the model left out is a section of something else."""
_BLOCKS_AN_OPERATION = 100
"""More than an operation has when it is opened. A guide that mentions one has more."""


def with_running_text(page: Measures, kept: Column) -> Column:
    """Keeps the prose between kept blocks, and all of a short page of which a sliver was kept."""
    own = ~page.in_furniture & (2 * page.linked <= page.length)
    if (in_main := page.within(page.box_is("main", "article"))).any():
        own &= in_main
    length = page.length[own].sum()
    if length < _SHORT_PAGE and page.length[kept].sum() < _SLIVER * length:
        return np.asarray(kept | own)
    if not kept.any():
        return kept
    before = np.maximum.accumulate(np.where(kept, page.position, -1))
    after = np.minimum.accumulate(np.where(kept, page.position, len(kept))[::-1])[::-1]
    is_amid = (before >= 0) & (after < len(kept)) & (after - before <= _LONGEST_GAP + 1)
    is_prose = (page.last_character == STOP) & (2 * page.linked < page.length)
    is_prose &= (page.is_in("p") | (page.prose > 0)) & ~page.in_furniture & is_amid & ~kept
    if not is_prose.any():
        return kept
    # It lies in the box of the text around it, or in a plain wrapper there.
    parent = page.box_parent[page.box]
    wrapper = np.where(page.box_length[parent] == page.length, page.box_parent[parent], parent)
    holders = (parent[before], parent[np.minimum(after, len(kept) - 1)])
    is_prose &= np.any([own == other for own in (parent, wrapper) for other in holders], axis=0)
    aside = page.box_has_role("named_caption", "named_byline", "named_advert", "named_signup")
    return np.asarray(kept | (is_prose & ~aside[page.box] & ~aside[parent]))


def api_viewer(page: Measures, operations: int) -> Column | None:
    """Returns all but the furniture of a page that is mostly a list of an API's operations."""
    if operations * _BLOCKS_AN_OPERATION < len(page.length):
        return None
    return np.asarray(~page.in_furniture | page.is_heading)


def with_whole_things(
    layout: Layout, page: Measures, kept: Column, unwanted: Column, posts: list[Post]
) -> Column:
    """Keeps each table, list of terms and listing whole, or leaves it whole.

    One that stands in the kept text stays too, unless its blocks are among the `unwanted`.
    """
    kept = _with_whole_listings(page, kept)
    is_thing = page.box_is("table", "dl")
    if posts:  # Of what a post has, only its text counts: the rest lays it out.
        is_body = np.isin(np.arange(len(is_thing)), [post.body for post in posts if post.body])
        in_post = np.zeros_like(kept)
        for post in (post for post in posts if post.body):
            in_post[post.start : post.end] = True
        is_thing &= (page.by_box(in_post) == 0) | (page.nearest(is_body) > 0)
    things = np.flatnonzero(is_thing)
    if not len(things) or not kept.any():
        return kept
    length, kept_length = page.box_length, page.by_box(page.length * kept)
    before, after = beside(page, kept)
    before, after = before[page.box_start], after[page.box_end - 1]
    may_join = span_of(page, kept) & ~page.in_furniture & ~unwanted
    may_join = may_join[page.box_start] & (page.box_linked < 0.8 * length)
    is_amid = may_join & np.where(page.box_is("table"), before | after, before & after)
    kept, done = kept.copy(), 0
    for box in things[(kept_length[things] > 0) | is_amid[things]].tolist():
        start, end = layout.box_start[box], layout.box_end[box]
        if start < done or kept[start:end].all() or not _is_thing(layout, box):
            continue
        least = _LEAST_KEPT * min(length[box], kept_length[0])
        kept[start:end], done = is_amid[box] or kept_length[box] >= least, end
    return kept


def _is_thing(layout: Layout, box: int) -> bool:
    """Whether a table or a list of terms holds data, and does not only lay the page out."""
    node = layout.box_node[box]
    if node.tag == "table":
        return data_rows(node) is not None
    return bool(node.css_first("dt") and node.css_first("dd"))


def _with_whole_listings(page: Measures, kept: Column) -> Column:
    """Completes a listing that is set as a block for each line."""
    coded = page.by_block(page.run_length * (page.run_style & CODE > 0))
    is_line = (coded == page.length) & (coded > 0) & page.is_in("pre", "div") & (page.linked == 0)
    if not (is_line & ~kept).any():
        return kept
    opens = np.concatenate(([True], ~is_line[:-1] | (np.diff(page.path) != 0)))
    listing = opens.cumsum()
    return np.asarray(kept | (is_line & (np.bincount(listing, kept & is_line) > 0)[listing]))

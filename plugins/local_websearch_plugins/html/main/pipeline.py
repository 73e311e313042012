"""From a page's bytes to its main content."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from local_websearch import Document, Source
from local_websearch_plugins.html.blocks import Layout
from local_websearch_plugins.html.links import called_by_controls
from local_websearch_plugins.html.main.cards import (
    with_index,
    with_named_prices,
    with_names_first,
    with_price,
    with_whole_items,
)
from local_websearch_plugins.html.main.features import (
    READER_COMMENTS,
    THREAD,
    describe,
    is_discussion,
    title_block,
)
from local_websearch_plugins.html.main.measures import Column, Measures
from local_websearch_plugins.html.main.model import Model
from local_websearch_plugins.html.main.selection import (
    favour_article,
    select,
    walk_without_menus,
    with_companions,
)
from local_websearch_plugins.html.main.threads import with_posts
from local_websearch_plugins.html.main.wholes import (
    api_viewer,
    with_running_text,
    with_whole_things,
)
from local_websearch_plugins.html.page import ParsedPage, read_page
from local_websearch_plugins.html.tables import shorten_tables
from local_websearch_plugins.html.writer import Post, write, write_text

COMMENTS_LEFT_OUT = "Readers' comments are left out; mode=full has them."
_NOTABLE_COMMENTS = 500
"""Characters of prose. Less than this is usually only the form for leaving one."""
_MOST_LEFT_OUT = 2_000
"""Blocks: more than the specifications and reviews of a shop's longest pages."""
_MOST_SCORED = 20_000
"""Blocks. The features of this many take about 20 MB, and few real pages have more."""


def extract(source: Source, model: Model) -> Document | None:
    page = read_page(source)
    long_tables = shorten_tables(page.elements.tagged("table"))
    layout = walk_without_menus(page.elements)
    if not layout.block_box:
        return None
    measures = Measures(layout, page.elements)
    kept, posts, notes = _content(page, layout, measures, model)
    document = page.document(write(layout, kept, page.links, long_tables, posts), notes)
    left_out = write_text(layout, _left_out(measures, kept, posts), page.links, long_tables)
    return document and replace(document, left_out=left_out)


def _left_out(page: Measures, kept: Sequence[int], posts: Sequence[Post]) -> Sequence[int]:
    """Choose the other blocks that may answer a question: those that are more than a link."""
    others = (page.linked < page.length) | page.is_heading
    others[np.asarray(kept, int)] = False
    for post in posts:  # Its byline has been written, and the rest is ranks and buttons.
        others[post.start : post.end] &= page.prose[post.start : post.end] > 0
    return np.flatnonzero(others)[:_MOST_LEFT_OUT].data


def _content(
    parsed: ParsedPage, layout: Layout, page: Measures, model: Model
) -> tuple[Sequence[int], list[Post], tuple[str, ...]]:
    """Returns the blocks to keep, the posts among them, and notes for the reader."""
    metadata, url = parsed.metadata, parsed.url
    if parsed.operations and (viewer := api_viewer(page, parsed.operations)) is not None:
        return np.flatnonzero(viewer).data, [], ()
    sample = _sample(page)
    title = title_block(page, metadata.title)
    features = describe(page, metadata, url, title, sample)
    # Comments are marked up just as a forum's posts are, so the model alone often keeps them.
    is_comment = np.asarray(features[READER_COMMENTS])
    likelihood = np.where(is_comment, 0, model.predict(features))
    if features[THREAD]:  # The model has learnt to drop what is under a declared article.
        replies = np.asarray(features["in_comments"]) & np.asarray(features["ends_as_a_sentence"])
        likelihood = np.where(replies, np.maximum(likelihood, 0.5), likelihood)
    if sample is not None:
        path = page.path
        scored = np.maximum(np.bincount(path[sample]), 1)
        likelihood = (np.bincount(path[sample], likelihood) / scored)[path]
    elif features["declared_article"] and not features[THREAD]:
        likelihood = favour_article(page, likelihood, np.asarray(features["same_path_as_lead"]))
    is_thread = bool(features[THREAD]) or is_discussion(metadata, url)
    kept = select(page, likelihood, is_discussion=is_thread)
    kept = with_running_text(page, kept)
    if metadata.fields.get("type") in ("Product", "ProductGroup"):
        kept = with_price(page, kept, title)
    elif not is_thread:
        kept = with_index(page, kept, title)
        if not features["declared_article"]:
            kept = with_whole_items(page, kept)
    comments = np.flatnonzero(is_comment) if sample is None else sample[is_comment]
    unwanted = np.zeros_like(kept)
    unwanted[comments] = True
    kept &= ~unwanted
    kept = with_companions(layout, page, kept, called_by_controls(parsed.elements))
    kept = with_named_prices(page, kept)
    posts: list[Post] = []
    if not is_comment.any():
        kept, posts = with_posts(layout, page, kept, metadata, title, is_forum=is_thread)
    kept = with_whole_things(layout, page, kept, unwanted, posts)
    left_out = page.prose[comments[~kept[comments]]].sum() > _NOTABLE_COMMENTS
    order = np.flatnonzero(kept) if posts else with_names_first(page, kept)
    return order.data, posts, (COMMENTS_LEFT_OUT,) if left_out else ()


def _sample(page: Measures) -> Column | None:
    """Picks the blocks to score on a huge page, which bounds memory.

    Each stands for all that are marked up alike.
    """
    count = len(page.box)
    if count <= _MOST_SCORED:
        return None
    _, firsts = np.unique(page.path, return_index=True)
    return np.union1d(firsts, np.linspace(0, count - 1, _MOST_SCORED, dtype=int))

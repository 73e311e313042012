"""Decides which blocks to keep, given the model's likelihoods."""

import numpy as np

from local_websearch_plugins.extractors.blocks.measures import Column, Measures
from local_websearch_plugins.extractors.webpage.tags import HEADINGS


def select(page: Measures, likelihood: Column) -> list[int]:
    kept = _best_cut(likelihood, page.length)
    kept = _with_whole_tables(page, kept)
    kept = _with_listings(page, kept, likelihood)
    kept = _with_headings(page, kept, likelihood)
    return list(np.flatnonzero(_with_images(page, kept)).tolist())


def _best_cut(likelihood: Column, length: Column) -> Column:
    """The likeliest blocks, as many as give the highest expected F1. Never none."""
    order = np.argsort(-likelihood, kind="stable")
    right = np.cumsum((likelihood * length)[order])
    expected_f1 = right / np.maximum(np.cumsum(length[order]) + right[-1], 1)
    return np.asarray((likelihood >= likelihood[order[expected_f1.argmax()]]) & (length > 0))


def _beside(page: Measures, kept: Column) -> tuple[Column, Column]:
    """Whether the nearest text before each block is kept, and the nearest after it."""
    has_text = page.length > 0
    padded = np.concatenate(([False], kept[has_text], [False]))
    texts_so_far = np.cumsum(has_text)
    return padded[texts_so_far - has_text], padded[texts_so_far + 1]


def _with_whole_tables(page: Measures, kept: Column) -> Column:
    """A table with cells missing would mislead."""
    is_table = page.box_is("table")
    if not is_table.any():
        return kept
    length, cells = page.by_box(page.length), page.box_is("td", "th")
    cell_starts = np.bincount(page.box_start[cells], minlength=len(kept))
    of_data = is_table & (page.box_end - page.box_start <= 3 * page.by_box(cell_starts))
    of_data[page.nearest(is_table)[page.box_parent[is_table]]] = False
    return kept | page.within(of_data & (page.by_box(page.length * kept) > 0.3 * length))


def _with_listings(page: Measures, kept: Column, likelihood: Column) -> Column:
    before, after = _beside(page, kept)
    return np.asarray(
        kept | (page.box_is("pre")[page.box] & (before | after) & (likelihood > 0.05))
    )


def _with_headings(page: Measures, kept: Column, likelihood: Column) -> Column:
    candidates = page.box_is(*HEADINGS)[page.box] & (likelihood > 0.05)
    for _ in range(2):  # A heading may stand right above another.
        kept = kept | (candidates & _beside(page, kept)[1])
    return kept


def _with_images(page: Measures, kept: Column) -> Column:
    """The labels say nothing of images. One stays if it is amid kept text."""
    before, after = _beside(page, kept)
    return np.asarray(np.where(page.length > 0, kept, before & after))

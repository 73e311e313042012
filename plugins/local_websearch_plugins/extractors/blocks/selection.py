"""Decides which blocks to keep, given the model's likelihoods.

The rules restore what a score of words hardly misses but a reader does, such as a row of a table.
The shares and likelihoods written in them were chosen on the labelled pages (`evals.extraction`).
"""

import numpy as np

from local_websearch_plugins.extractors.blocks import roles
from local_websearch_plugins.extractors.blocks.measures import Column, Measures
from local_websearch_plugins.shared.webpage.layout import LINK
from local_websearch_plugins.shared.webpage.tags import HEADINGS

_PLAIN_PAGE_LOOKS = 16
"""A page with fewer kinds of classed box than this has no template to speak of."""
_SHORT_LIST = 12
"""Items. Within a text, a list of steps or of sources is seldom longer, and a menu often is."""
_INTRODUCTION = 300
"""The most text that a page of contents has besides its links and headings."""
_CONTENTS = ("nav_element", "named_navigation", "named_contents_table")
_NO_CONTENTS = (*(r for r in roles.FURNITURE if r not in _CONTENTS), "named_pagination")
_NO_INSET = (*(r for r in roles.FURNITURE if r != "aside_element"), "named_byline", "named_comment")
_LONGEST_LINK_LIST = 40
"""More rows of links than this may be a site's menu, and are left to the model."""


def select(page: Measures, likelihood: Column, *, is_discussion: bool) -> Column:
    kept = _best_cut(likelihood, page.length)
    if page.classed_looks < _PLAIN_PAGE_LOOKS:
        kept = _whole_of_plain_page(page, kept, likelihood)
    kept = _with_their_like(page, kept, likelihood)
    if is_discussion:
        kept = _with_every_post(page, kept)
    kept = _with_contents(page, kept)
    kept = _with_insets(page, kept)
    kept = _with_whole_tables(page, kept, likelihood)
    kept = _with_lists(page, kept)
    kept = _with_listings(page, kept, likelihood)
    return _with_headings(page, kept, likelihood)


def favour_article(page: Measures, likelihood: Column, on_lead_path: Column) -> Column:
    """An article is one text. What lies outside the box of its paragraphs must be much likelier.

    Squaring gained 0.005 to 0.012 on `articles` with each of three models, and cost `wcxb` nothing.
    """
    paragraphs = on_lead_path & (likelihood > 0.5) & (page.prose > 0)
    if paragraphs.sum() < 2:
        return likelihood
    return np.where(_span_of(page, paragraphs), likelihood, likelihood**2)


def _best_cut(likelihood: Column, length: Column) -> Column:
    """The likeliest blocks, as many as give the highest expected F1. Never none."""
    order = np.argsort(-likelihood, kind="stable")
    right = np.cumsum((likelihood * length)[order])
    expected_f1 = right / np.maximum(np.cumsum(length[order]) + right[-1], 1)
    return np.asarray((likelihood >= likelihood[order[expected_f1.argmax()]]) & (length > 0))


def beside(page: Measures, kept: Column) -> tuple[Column, Column]:
    """Whether the nearest text before each block is kept, and the nearest after it."""
    has_text = page.length > 0
    padded = np.concatenate(([False], kept[has_text], [False]))
    texts_so_far = has_text.cumsum()
    return padded[texts_so_far - has_text], padded[texts_so_far + 1]


def _whole_of_plain_page(page: Measures, kept: Column, likelihood: Column) -> Column:
    """On a plain page all is content but its furniture, its banner and its rows of links."""
    in_main = page.within(page.box_has_role("main_element", "article_element"))
    is_title = page.is_in("h1") & (page.linked < page.length)
    banners = page.box_has_role("header_element", "named_header") & (page.box_parent == 0)
    banners &= page.box_length < 0.5 * page.box_length[0]  # Not a wrapper called `sticky-header`.
    around = page.in_furniture | (page.within(banners) & ~is_title)
    linked, length = page.box_linked, page.box_length
    is_link_row = (linked > 0.6 * length)[page.box] & ~page.is_heading
    body = ~around & ~is_link_row & (page.length > 0)
    if (body & in_main).any():
        body &= in_main | is_title | kept
    has_menus = (is_link_row & ~around).sum() > _LONGEST_LINK_LIST
    if has_menus and kept.any():
        body &= _span_of(page, kept)
    if not body.any():
        return kept
    first, last = np.flatnonzero(body)[[0, -1]]
    position = np.arange(len(body))
    follows = position >= first
    amid = follows & (position <= last)
    links = is_link_row & ~around & (in_main | (follows & _span_of(page, body)))
    vouched_for = kept & np.where(around, (in_main | amid) & (likelihood > 0.5), follows)
    return np.asarray(body | (links & ~has_menus) | vouched_for)


def _span_of(page: Measures, chosen: Column) -> Column:
    """The blocks of the smallest box that holds all the chosen ones."""
    first, last = np.flatnonzero(chosen)[[0, -1]]
    box = np.flatnonzero(page.box_holds(first) & page.box_holds(last))[-1]
    return page.within(np.arange(len(page.box_start)) == box)


def _with_their_like(page: Measures, kept: Column, likelihood: Column) -> Column:
    """A short reply or paragraph stays with the longer ones that are marked up as it is."""
    path = page.path
    mostly_kept = np.bincount(path, page.length * kept) > 0.7 * np.bincount(path, page.length)
    return np.asarray(kept | (mostly_kept[path] & (likelihood > 0.2)))


def _with_every_post(page: Measures, kept: Column) -> Column:
    """Question and answers lie on different paths, but their text is in boxes that look alike."""
    holder = np.where(page.is_in("div"), page.box, page.box_parent[page.box])
    look = page.box_look[holder]
    kept_prose = np.bincount(look, page.prose * kept, page.box_look.max() + 1)
    is_post = (kept_prose > 0.3 * kept_prose.sum())[page.box_look] & page.box_has_class
    return np.asarray(kept | (page.within(is_post) & ~page.in_furniture))


def _with_contents(page: Measures, kept: Column) -> Column:
    """A page of contents is its links."""
    text = (page.length - page.linked)[kept & ~page.is_heading]
    if text.sum() > _INTRODUCTION:
        return kept
    in_main = page.within(page.box_is("main", "article"))
    menus = page.box_has_role(*_CONTENTS) & in_main[page.box_start]
    menus |= page.box_has_role("named_contents_table")
    links = page.by_box(page.by_block((page.run_style >= LINK) & (page.run_length > 0)))
    start = (kept | page.is_in("h1")).argmax()
    menus &= (page.box_start >= start) & (links > 2)
    contents = page.within(menus) & ~page.within(page.box_has_role(*_NO_CONTENTS))
    if not contents.any():
        return kept
    # With no text to go by, the model may have taken the site's menu for the content.
    return np.asarray(contents | (kept & (in_main if in_main.any() else ~page.in_furniture)))


def _with_insets(page: Measures, kept: Column) -> Column:
    """An article's own `<aside>` of listed facts, such as a recipe's ingredients, belongs to it."""
    asides = page.box_is("aside")
    if not asides.any():
        return kept
    length, kept_length = page.box_length, page.by_box(page.length * kept)
    article = page.nearest(page.box_is("article", "main"))
    asides &= (article > 0) & (kept_length[article] > 0.5 * kept_length[0])
    listed = page.by_box(page.length * page.within(page.box_is("li", "dl", "table")))
    asides &= (listed > 0.5 * length) & (page.box_linked < 0.3 * length)
    asides &= page.by_box(page.within(page.box_has_role("named_filter", "form_element"))) == 0
    return np.asarray(kept | page.within(asides & ~page.box_has_role(*_NO_INSET)))


def _with_whole_tables(page: Measures, kept: Column, likelihood: Column) -> Column:
    """A table with cells missing would mislead. One with headers stays if it adjoins kept text."""
    is_table = page.box_is("table")
    if not is_table.any():
        return kept
    length, cells = page.box_length, page.box_is("td", "th")
    cell_starts = np.bincount(page.box_start[cells], minlength=len(kept))
    of_data = is_table & (page.box_end - page.box_start <= 3 * page.by_box(cell_starts))
    headed = page.by_box(page.within(page.box_is("th"))) > 0
    holds_table = np.zeros_like(is_table)
    holds_table[page.nearest(is_table)[page.box_parent[is_table]]] = True
    of_data &= headed | ~holds_table
    before, after = beside(page, kept)
    adjoins = before[page.box_start] | after[page.box_end - 1]
    plausible = page.by_box(page.length * likelihood) > 0.03 * length
    mostly_kept = page.by_box(page.length * kept) > np.where(headed & ~holds_table, 0, 0.3 * length)
    return kept | page.within(of_data & (mostly_kept | (headed & adjoins & plausible)))


def _with_lists(page: Measures, kept: Column) -> Column:
    """A short list between kept blocks stays, though it be all links."""
    before, after = beside(page, kept)
    amid = page.box_is("ul", "ol") & before[page.box_start] & after[page.box_end - 1]
    short = page.box_end - page.box_start <= _SHORT_LIST
    return np.asarray(kept | (page.within(amid & short) & ~page.in_furniture))


def _with_listings(page: Measures, kept: Column, likelihood: Column) -> Column:
    before, after = beside(page, kept)
    return np.asarray(kept | (page.is_in("pre") & (before | after) & (likelihood > 0.05)))


def _with_headings(page: Measures, kept: Column, likelihood: Column) -> Column:
    """A heading stays with the text under it. The title is given apart, so it needs more."""
    needed = np.where(page.box_is("h1"), 0.3, np.where(page.box_is(*HEADINGS), 0.05, 1))
    candidates = likelihood > needed[page.box]
    for _ in range(2):  # A heading may stand right above another.
        kept = kept | (candidates & beside(page, kept)[1])
    return kept

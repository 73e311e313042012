"""Decides which blocks to keep, given the model's likelihoods.

The rules restore what a score of words hardly misses but a reader does, such as a row of a table.
The shares and likelihoods written in them were chosen on the labelled pages (`evals.extraction`).
"""

import re
from bisect import bisect_right
from itertools import islice

import numpy as np
from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.blocks import LINK, Layout, walk
from local_websearch_plugins.html.links import MARK
from local_websearch_plugins.html.main.measures import FURNITURE, Column, Measures
from local_websearch_plugins.html.nodes import (
    EMBED,
    HEADINGS,
    LABEL,
    WRAPPERS,
    Elements,
    ancestors,
    class_of,
)

_PLAIN_PAGE_LOOKS = 16
"""A page with fewer kinds of classed box than this has no template to speak of."""
_SHORT_LIST = 12
"""Items. Within a text, a list of steps or of sources is seldom longer, and a menu often is."""
_INTRODUCTION = 300
"""The most text that a page of contents has besides its links and headings."""
_CONTENTS = ("nav_element", "named_navigation", "named_contents_table")
_NO_CONTENTS = (*(r for r in FURNITURE if r not in _CONTENTS), "named_pagination")
_NO_INSET = (*(r for r in FURNITURE if r != "aside_element"), "named_byline", "named_comment")
_LONGEST_LINK_LIST = 40
"""More rows of links than this may be a site's menu, and are left to the model."""

_LONGEST_NOTE = 12
"""Blocks. A mark that leads to a larger box leads to a section, and not to a note."""

_CONTENT = "main, article, h1, pre, table"
_CONTENTS_TABLE = re.compile(r"(?<![a-z])toc|contents", re.IGNORECASE)
_FEWEST_LINKS = 6
"""A shorter list saves no time, and is left to the model."""
_TEXT_PER_LINK = 30
"""A few words. With more, there is something besides the names of pages."""
_DEEPEST = 40
"""How far up the article may be. A box that is deeper than this is left to the model."""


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
    """Lowers the likelihood of what lies outside the box of an article's paragraphs.

    Squaring gained 0.005 to 0.012 on `articles` with each of three models, and cost `wcxb` nothing.
    """
    paragraphs = on_lead_path & (likelihood > 0.5) & (page.prose > 0)
    if paragraphs.sum() < 2:
        return likelihood
    return np.where(span_of(page, paragraphs), likelihood, likelihood**2)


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
    """Keeps all of a plain page but its furniture, its banner and its rows of links."""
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
        body &= span_of(page, kept)
    if not body.any():
        return kept
    first, last = np.flatnonzero(body)[[0, -1]]
    position = np.arange(len(body))
    follows = position >= first
    amid = follows & (position <= last)
    links = is_link_row & ~around & (in_main | (follows & span_of(page, body)))
    vouched_for = kept & np.where(around, (in_main | amid) & (likelihood > 0.5), follows)
    return np.asarray(body | (links & ~has_menus) | vouched_for)


def span_of(page: Measures, chosen: Column) -> Column:
    """The blocks of the smallest box that holds all the chosen ones."""
    first, last = np.flatnonzero(chosen)[[0, -1]]
    box = np.flatnonzero(page.box_holds(first) & page.box_holds(last))[-1]
    return page.within(np.arange(len(page.box_start)) == box)


def _with_their_like(page: Measures, kept: Column, likelihood: Column) -> Column:
    """Keeps a short reply or paragraph with the longer ones that are marked up as it is."""
    path = page.path
    mostly_kept = np.bincount(path, page.length * kept) > 0.7 * np.bincount(path, page.length)
    return np.asarray(kept | (mostly_kept[path] & (likelihood > 0.2)))


def _with_every_post(page: Measures, kept: Column) -> Column:
    """Keeps every post that looks like the kept ones.

    Question and answers lie on different paths, but their text is in boxes that look alike.
    """
    holder = np.where(page.is_in("div"), page.box, page.box_parent[page.box])
    look = page.box_look[holder]
    kept_prose = np.bincount(look, page.prose * kept, page.box_look.max() + 1)
    is_post = (kept_prose > 0.3 * kept_prose.sum())[page.box_look] & page.box_has_class
    return np.asarray(kept | (page.within(is_post) & ~page.in_furniture))


def _with_contents(page: Measures, kept: Column) -> Column:
    """Keeps the links of a page that is only a table of contents."""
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
    """Keeps an article's own `<aside>` of listed facts, such as a recipe's ingredients."""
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
    """Completes the tables.

    A table with cells missing would mislead. One with headers stays if it adjoins kept text.
    """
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
    """Keeps a short list between kept blocks, though it be all links."""
    before, after = beside(page, kept)
    amid = page.box_is("ul", "ol") & before[page.box_start] & after[page.box_end - 1]
    short = page.box_end - page.box_start <= _SHORT_LIST
    return np.asarray(kept | (page.within(amid & short) & ~page.in_furniture))


def _with_listings(page: Measures, kept: Column, likelihood: Column) -> Column:
    before, after = beside(page, kept)
    return np.asarray(kept | (page.is_in("pre") & (before | after) & (likelihood > 0.05)))


def _with_headings(page: Measures, kept: Column, likelihood: Column) -> Column:
    """Keeps a heading with the text under it. The title is given apart, so it needs more."""
    needed = np.where(page.box_is("h1"), 0.3, np.where(page.box_is(*HEADINGS), 0.05, 1))
    candidates = likelihood > needed[page.box]
    for _ in range(2):  # A heading may stand right above another.
        kept = kept | (candidates & beside(page, kept)[1])
    return kept


def with_companions(layout: Layout, page: Measures, kept: Column, opened: set[str]) -> Column:
    """Adds the notes, tabs, frames and pictures that belong to the kept text.

    `opened` are the ids that the page's controls open.
    """
    kept = kept | _notes(layout, page, kept, opened) | _panels(page, kept)
    before, after = beside(page, kept)
    kept = np.where(page.is_in(LABEL), after, kept)
    # The labelled pages say nothing of images. One stays if it is amid kept text.
    return np.asarray(np.where(page.length > 0, kept, before & after) | _embeds(layout, page, kept))


def _panels(page: Measures, kept: Column) -> Column:
    """Keeps all the panels of a set of tabs, if one is kept or the text around them is."""
    labels = np.flatnonzero(page.box_is(LABEL))
    if not len(labels):
        return kept
    panels = page.box_parent[labels]
    sets = page.box_parent[panels]
    before, after = beside(page, kept)
    is_amid = before[page.box_start[sets]] & after[page.box_end[sets] - 1]
    is_kept = page.by_box(page.length * kept)[panels] > 0.5 * page.box_length[panels]
    chosen = np.zeros(len(page.box_start), dtype=bool)
    chosen[panels[np.isin(sets, sets[is_kept | is_amid])]] = True
    chosen &= page.box_linked < 0.5 * page.box_length
    return page.within(chosen) & ~page.in_furniture


def _notes(layout: Layout, page: Measures, kept: Column, opened: set[str]) -> Column:
    is_minor = page.box_length < 0.5 * page.box_length[0]  # Not an `article-and-footnotes`.
    notes = page.within(page.box_has_role("named_footnotes") & is_minor)
    called = _called(layout, page, kept) | opened
    if not called:
        return notes
    box_of = {name: box for box, name in enumerate(layout.box_id) if name in called}
    is_heading = page.is_heading
    for name in called & layout.anchors.keys():
        block = bisect_right(layout.block_edges, layout.anchors[name]) - 1
        if block < len(kept) and not is_heading[block]:
            end = layout.box_end[box_of[name]] if name in box_of else block + 1
            notes[block:end] |= end - block <= _LONGEST_NOTE
    notes[:-1] |= is_heading[:-1] & notes[1:]
    return notes


def _called(layout: Layout, page: Measures, kept: Column) -> set[str]:
    """The ids to which the marks in kept prose lead."""
    within_page = [n for n, href in enumerate(layout.links, 1) if href.startswith("#")]
    if not within_page:
        return set()
    is_within_page = np.zeros(len(layout.links) + 1, dtype=bool)
    is_within_page[within_page] = True
    in_text = np.repeat(kept & (page.length > 2 * page.linked), np.diff(layout.block_edges))
    runs = np.flatnonzero(is_within_page[page.run_style // LINK] & in_text).tolist()
    marks = (run for run in runs if MARK.fullmatch(layout.run_text[run].strip()))
    return {layout.links[layout.run_style[run] // LINK - 1][1:] for run in marks}


def _embeds(layout: Layout, page: Measures, kept: Column) -> Column:
    """Keeps a frame or a diagram that begins or ends the content, or is all of it."""
    found = np.zeros_like(kept)
    runs = [run for run, node in layout.images.items() if node.tag == EMBED]
    if not runs:
        return found
    found[np.searchsorted(layout.block_edges, runs, side="right") - 1] = True
    if not kept.any():
        return found
    is_heading = page.is_heading
    before, after = beside(page, kept)
    follows_heading, _ = beside(page, is_heading & beside(page, kept)[0])
    found &= (before | after | follows_heading) & ~page.in_furniture & (page.length == 0)
    found[:-1] |= is_heading[:-1] & found[1:]
    return found


def walk_without_menus(elements: Elements) -> Layout:
    suspects = (
        *elements.tagged("nav", "header", "footer"),
        *elements.having("role", "navigation", "contentinfo", "banner"),
        *elements.of_class(("footer", "menu", "nav", "navbar", "sub-menu", "submenu")),
    )
    return walk(elements.body, {node.mem_id for node in suspects}, _is_menu)


def _is_menu(box: LexborNode) -> bool:
    """Whether a box is one of the site's menus, which need no model to judge them.

    Others may be a table of contents, or were left open and hold the page.
    """
    is_nav = box.tag == "nav"
    around = [up.tag for up in islice(ancestors(box), WRAPPERS + 1 if is_nav else _DEEPEST)]
    if "main" in around or "article" in around or len(around) == _DEEPEST:
        return False
    if not is_nav and not _is_all_links(box):
        return False
    is_contents = _CONTENTS_TABLE.search(f"{class_of(box)} {box.id} {box.attrs.get('role')}")
    return not is_contents and not box.css_first(_CONTENT)


def _is_all_links(box: LexborNode) -> bool:
    links = len(box.css("a"))
    return links >= _FEWEST_LINKS and len(box.text(strip=True)) <= _TEXT_PER_LINK * links

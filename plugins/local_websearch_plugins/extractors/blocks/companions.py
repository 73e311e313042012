"""Keeps what belongs to kept text, whatever the model makes of it: notes, labels and pictures."""

from bisect import bisect_right

import numpy as np

from local_websearch_plugins.extractors.blocks.measures import Column, Measures
from local_websearch_plugins.extractors.blocks.selection import beside
from local_websearch_plugins.shared.webpage.footnotes import MARK
from local_websearch_plugins.shared.webpage.layout import LINK, Layout
from local_websearch_plugins.shared.webpage.tags import EMBED, LABEL

_LONGEST_NOTE = 12
"""Blocks. A mark that leads to a larger box leads to a section, and not to a note."""


def with_companions(layout: Layout, page: Measures, kept: Column, opened: set[str]) -> Column:
    """`opened` are the ids that the page's controls open."""
    kept = kept | _notes(layout, page, kept, opened) | _panels(page, kept)
    before, after = beside(page, kept)
    kept = np.where(page.is_in(LABEL), after, kept)
    # The labelled pages say nothing of images. One stays if it is amid kept text.
    return np.asarray(np.where(page.length > 0, kept, before & after) | _embeds(layout, page, kept))


def _panels(page: Measures, kept: Column) -> Column:
    """Tabs are alternatives, so one that stays brings the others. So does the text around them."""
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
    """A frame or a diagram may also begin or end the content, or be all of it."""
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

"""Features of where a block lies: against the title, the first paragraphs and the headings."""

import re

import numpy as np

from local_websearch_plugins.extractors.blocks.measures import Column, Measures, Named, share

READER_COMMENTS = "declared_article_comments"
THREAD = "replies_outweigh_start_of_thread"

_WORD = re.compile(r"\w+")
_PHRASES = {
    "pointer_elsewhere": r"related|more |you (?:may|might)|read (?:more|next|also)|most "
    r"|see (?:more|also)|recommended|popular|trending|latest|recent|similar|(?:people|customers) ",
    "comments_heading": r"(?:[\d,]+ )?(?:comments?|responses?|thoughts on)\b|leave a ",
    "appeal": r"subscribe|sign up|follow|share|join|get in touch|contact|ready to|about the author",
    "credit": r"by |written by|posted|published|updated|photo|image|source|©|copyright",
}
_PHRASE = re.compile("|".join(f"({phrase})" for phrase in _PHRASES.values()))
_REPLIES = re.compile(r"[\d,]+ (?:replies|reply|answers?)\W*", re.IGNORECASE)
_PHRASE_LENGTH = len("100,000 thoughts on ")
_TITLE_CANDIDATES = 40
"""A title comes after the headings of a large menu, but not after more than these."""
_LEAD_BLOCKS = 3
"""The first may be a standfirst or a caption, so the longest of these is the lead."""
_SHORT_BLOCK = 120
"""A heading, a credit or an appeal fits on a line or two."""
_FAR = 999
"""Blocks: the distance to what is not there."""


def title_block(page: Measures, title: str) -> int:
    """The heading most like the declared title; failing that, the first prose."""
    wanted = set(_WORD.findall(title.lower()))
    is_h1 = page.is_in("h1")
    lesser = np.flatnonzero(page.is_in("h2", "h3"))[:_TITLE_CANDIDATES]
    # A lesser heading must share a third of its words with the title. Any `<h1>` will do.
    best, best_score = int(np.argmax(page.prose > 0)), 0.3
    for block in (*np.flatnonzero(is_h1)[:_TITLE_CANDIDATES].tolist(), *lesser.tolist()):
        words = set(_WORD.findall(page.text[block][:300].lower()))
        score = len(words & wanted) / (len(words | wanted) or 1) + 0.35 * bool(is_h1[block])
        if words and score > best_score:
            best, best_score = block, score
        if best_score > 1:  # No lesser heading can beat it.
            break
    return best


def against_landmarks(page: Measures, title: int) -> Named:
    """Where a block lies, against the title and the box that holds the most prose directly."""
    position = page.position
    prose = page.prose * ~page.in_furniture
    prose_before = share(prose.cumsum() - prose, prose.sum())
    yield "position", position / len(position)
    yield "text_before_share", share(page.length.cumsum() - page.length, page.box_length[0])
    yield "prose_before_share", prose_before
    yield "blocks_after_title", position - title
    yield "prose_since_title_share", prose_before - prose_before[title]
    yield "blocks_since_prose", position - np.maximum.accumulate(np.where(prose, position, -_FAR))
    upcoming = np.where(prose, position, len(position) + _FAR)[::-1]
    yield "blocks_until_prose", np.minimum.accumulate(upcoming)[::-1] - position

    parent, boxes = page.box_parent[page.box], len(page.box_parent)
    held = (
        np.bincount(parent, prose, boxes) + np.bincount(page.box_parent[parent], prose, boxes) / 2
    )
    densest = int(held.argmax())
    start, end = page.box_start[densest], page.box_end[densest]
    yield "blocks_after_densest_box_starts", position - start
    yield "blocks_after_densest_box_ends", position - end
    yield "densest_box_share_of_prose", prose[start:end].sum() / max(1, prose.sum())
    yield "parent_density_against_densest", share(held[parent], held[densest])
    box_prose = page.by_box(prose)
    around_densest = (page.box_start <= start) & (end <= page.box_end)
    for name, box_around in (("title", page.box_holds(title)), ("densest_box", around_densest)):
        common = page.nearest(box_around)[page.box]
        yield f"prose_share_of_box_shared_with_{name}", share(box_prose[common], box_prose[0])
        blocks = page.box_end[common] - page.box_start[common]
        yield f"block_share_of_box_shared_with_{name}", blocks / len(position)
        yield f"levels_up_to_box_shared_with_{name}", np.cumsum(box_around[::-1])[::-1][common]


def against_lead(page: Measures, title: int, is_article: bool) -> Named:
    """How a block compares with the first paragraphs after the title, and what follows them."""
    position = page.position
    in_comments = page.within(page.box_has_role("named_comment") & ~page.box_holds(title))
    prose = page.prose * (~page.in_furniture & (position > title))
    opening = np.flatnonzero(prose)[:_LEAD_BLOCKS]
    opening = opening[in_comments[opening] <= in_comments[opening[:1]]]
    lead = int(opening[prose[opening].argmax()]) if len(opening) else title
    parent = page.box_parent[page.box]
    same_path = page.path == page.box_path[page.box[lead]]
    common = page.nearest(page.box_holds(lead))[page.box]
    yield "same_path_as_lead", same_path
    yield "same_parent_look_as_lead", page.box_look[parent] == page.box_look[parent[lead]]
    yield "parents_on_lead_path", len(set(parent[same_path].tolist()))
    yield "prose_on_lead_path", prose[same_path].sum()
    yield "blocks_after_lead", position - lead
    yield "blocks_after_lead_path_ends", position - position[same_path][-1]
    yield "prose_added_by_box_shared_with_lead", page.by_box(prose)[common] - prose[same_path].sum()
    yield "in_comments", in_comments
    yield "in_comments_apart_from_lead", in_comments & ~in_comments[lead]
    yield "prose_outside_comments", prose[~in_comments].sum()
    # Size alone cannot tell: a short article may draw many times its length in comments.
    are_many = is_article and prose[in_comments].sum() > prose[~in_comments].sum()
    is_thread = are_many and _opens_thread(page, lead, in_comments)
    yield THREAD, bool(is_thread)
    is_article = is_article and not is_thread
    under_article = is_article and not in_comments[lead] and prose[~in_comments].sum() > 0
    yield READER_COMMENTS, in_comments & (position > lead) & under_article
    article = page.nearest(page.box_is("article", "main"))[page.box]
    yield "in_article_of_lead", (article == article[lead]) * 1 + (article[lead] > 0) * 2


def _opens_thread(page: Measures, lead: int, in_comments: Column) -> bool:
    """The lead is in a box named as a thread, is marked up as the replies are, or has "answers"."""
    if (page.box_has_role("named_thread") & page.box_holds(lead)).any():
        return True
    holder = np.where(page.is_in("div"), page.box, page.box_parent[page.box])
    is_alike = (page.box_look[holder] == page.box_look[holder[lead]]) & page.box_has_class[holder]
    if page.prose[is_alike & in_comments].sum() > 0.5 * page.prose[in_comments].sum():
        return True
    return any(_REPLIES.fullmatch(page.text[block]) for block in np.flatnonzero(page.is_heading))


def against_headings(page: Measures) -> Named:
    """What the nearest heading above says, and what a short block says itself."""
    position = page.position
    is_heading = page.is_heading
    heading = np.maximum.accumulate(position * is_heading)
    length = np.bincount(heading, page.length)[heading]
    yield "blocks_since_heading", position - heading
    yield "section_length", length
    yield "section_link_share", share(np.bincount(heading, page.linked)[heading], length)
    yield "section_heading_link_share", share(page.linked, page.length)[heading]
    says = np.zeros((len(_PHRASES), len(position)), dtype=bool)
    for block in np.flatnonzero(
        (page.length < _SHORT_BLOCK) & (page.length > page.linked)
    ).tolist():
        if phrase := _PHRASE.match(page.text[block][:_PHRASE_LENGTH].lower()):
            says[(phrase.lastindex or 0) - 1, block] = True
    since = position - np.maximum.accumulate(np.where(says, position, -_FAR), axis=1)
    yield from zip([f"blocks_since_{name}" for name in _PHRASES], since, strict=True)

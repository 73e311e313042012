"""What the model knows about each block. A share is a fraction of characters, from 0 to 1."""

import re
from typing import Any

import numpy as np

from local_websearch_plugins.html.blocks import CODE, CONTROL
from local_websearch_plugins.html.main.measures import (
    CURRENCY,
    FEATURE_ROLES,
    STOP,
    Column,
    Measures,
    Named,
    role_columns,
    share,
)
from local_websearch_plugins.html.metadata import Metadata
from local_websearch_plugins.html.nodes import HEADINGS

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


def describe(
    page: Measures, metadata: Metadata, url: str, title: int, only: Column | None = None
) -> Features:
    """The features of all blocks, or `only` of those with these numbers. `title` is a block."""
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
    """Whether the page declares itself an article, and is no forum's thread."""
    says_so = "article" in metadata.kinds or "blogposting" in metadata.kinds
    return says_so and not is_discussion(metadata, url)


def _own_text(page: Measures) -> Named:
    length, style = page.length, page.run_style
    yield "length", length
    yield "link_share", share(page.linked, length)
    yield "sentence_marks", page.characters[STOP]
    yield "ends_as_a_sentence", page.last_character == STOP
    runs = page.run_length
    for name, bits in (
        ("code_share", CODE),
        ("button_or_label_share", CONTROL),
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
    """Describes the boxes around a block, passing over wrappers that add no other block."""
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
    sizes = _innermost_share(page, role_columns(page.box_roles, len(FEATURE_ROLES)))
    for name, size in zip(FEATURE_ROLES, sizes, strict=True):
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
    yield "page_prices_per_block", np.mean(page.characters[CURRENCY] > 0)


def _declared(page: Measures, metadata: Metadata, url: str) -> Named:
    """Describes what the page declares.

    Training blanks these on some pages, so that the model does not lean on them.
    """
    yield "declared_article", _is_article(metadata, url)
    yield "declared_product", "product" in metadata.kinds
    yield "declared_discussion", is_discussion(metadata, url)
    yield "declared_date", metadata.published is not None
    yield "declared_url_of_a_shop", bool(_SHOP_URL.search(url))
    yield "declared_url_hyphens", url.count("-")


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
    """Whether the lead opens a thread.

    The lead is in a box named as a thread, is marked up as the replies are, or has "answers".
    """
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


def repetition(page: Measures, title: int) -> Named:
    firsts: dict[str, int] = {}
    first = np.array([firsts.setdefault(text, block) for block, text in enumerate(page.text)])
    repeats = first < page.position
    yield "copies_of_text", np.bincount(first)[first]
    yield "repeats_earlier_text", repeats
    yield from _paths(page, repeats)
    yield from _lists(page, title, repeats)


def _paths(page: Measures, repeats: Column) -> Named:
    """Describes each block together with all that are marked up as it is."""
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
            is_sentence = page.last_character == STOP
            yield "same_path_repeated_share", np.bincount(group, repeats)[group] / count
            yield "same_path_sentence_share", np.bincount(group, is_sentence)[group] / count


def _lists(page: Measures, title: int, repeats: Column) -> Named:
    item, alike = page.item, page.box_alike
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
    prices = page.characters[CURRENCY] > 0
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

"""What the model knows about each block. A share is a fraction of characters, from 0 to 1."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from local_websearch_plugins.extractors.blocks import measures as kinds
from local_websearch_plugins.extractors.blocks import roles
from local_websearch_plugins.extractors.blocks.measures import Column, Measures
from local_websearch_plugins.shared.webpage import layout
from local_websearch_plugins.shared.webpage.metadata import Metadata
from local_websearch_plugins.shared.webpage.tags import HEADINGS

Features = dict[str, Column | float]
"""By name: one value for each block, or one for them all."""
_Named = Iterator[tuple[str, Column | float]]

READER_COMMENTS = "declared_article_comments"
THREAD = "replies_outweigh_start_of_thread"

_WORD = re.compile(r"\w+")
_FORUM_URL = re.compile(
    r"forum|discuss|communit|/(?:t|threads?|questions?|comments)/|topic\.php|thread\.php"
)
_SHOP_URL = re.compile(r"product|collection|categor|shop|/p/|/c/")
_PHRASES = {
    "pointer_elsewhere": r"related|more |you (?:may|might)|read (?:more|next|also)|most "
    r"|see (?:more|also)|recommended|popular|trending|latest|recent|similar|(?:people|customers) ",
    "comments_heading": r"(?:[\d,]+ )?(?:comments?|responses?|thoughts on)\b|leave a ",
    "appeal": r"subscribe|sign up|follow|share|join|get in touch|contact|ready to|about the author",
    "credit": r"by |written by|posted|published|updated|photo|image|source|©|copyright",
}
_PHRASE = re.compile("|".join(f"({phrase})" for phrase in _PHRASES.values()), re.IGNORECASE)
_TITLE_CANDIDATES = 40
_LEAD_BLOCKS = 3
_STEPS = 200
"""Shares that are kept for every role and box are bytes, in this many steps."""


def describe(page: Measures, metadata: Metadata, url: str, only: Column | None = None) -> Features:
    """The features of all blocks, or `only` of those with these numbers."""
    title = _title_block(page, metadata.title)
    return {
        name: value if only is None else _sampled(value, only)
        for group in (
            _own_text(page),
            _own_tag(page),
            _neighbours(page),
            _containers(page),
            _roles(page, title),
            _landmarks(page, title),
            _lead(page, title, _is_article(metadata, url)),
            _sections(page),
            _repetition(page),
            _whole_page(page),
            _declared(page, metadata, url),
        )
        for name, value in group
    }


def _sampled(value: Any, only: Column) -> Any:
    if not isinstance(value, np.ndarray):
        return value
    return value[only].astype(np.float32) if value.itemsize > 4 else value[only]


def _share(part: Column, whole: Column | int) -> Column:
    return np.asarray(part / np.maximum(whole, 1))


def is_discussion(metadata: Metadata, url: str) -> bool:
    says_so = "discussion" in metadata.kinds or "qapage" in metadata.kinds
    return says_so or bool(_FORUM_URL.search(url))


def _is_article(metadata: Metadata, url: str) -> bool:
    """Forums often call their threads articles as well."""
    says_so = "article" in metadata.kinds or "blogposting" in metadata.kinds
    return says_so and not is_discussion(metadata, url)


def _title_block(page: Measures, title: str) -> int:
    """The heading most like the declared title; failing that, the first prose."""
    wanted = set(_WORD.findall(title.lower()))
    is_h1 = page.box_is("h1")[page.box]
    lesser = np.flatnonzero(page.box_is("h2", "h3")[page.box])[:_TITLE_CANDIDATES]
    best, best_score = int(np.argmax(page.prose > 0)), 0.3
    for block in (*np.flatnonzero(is_h1)[:_TITLE_CANDIDATES].tolist(), *lesser.tolist()):
        words = set(_WORD.findall(page.text[block][:300].lower()))
        score = len(words & wanted) / (len(words | wanted) or 1) + 0.35 * bool(is_h1[block])
        if words and score > best_score:
            best, best_score = block, score
    return best


def _own_text(page: Measures) -> _Named:
    length, style = page.length, page.run_style
    yield "length", length
    yield "link_share", _share(page.linked, length)
    yield "runs", page.by_block(np.ones_like(style))
    yield "line_breaks", page.by_block(style & layout.BREAK > 0)
    yield "images", page.by_block(style & layout.IMAGE > 0)
    yield "sentence_marks", page.characters[kinds.STOP]
    yield "commas", page.characters[kinds.COMMA]
    yield "currency_signs", page.characters[kinds.CURRENCY]
    yield "ends_as_a_sentence", page.last_character == kinds.STOP
    yield "ends_in_a_symbol", page.last_character == kinds.SYMBOL
    yield "capital_share", _share(page.characters[kinds.CAPITAL], length)
    yield "digit_share", _share(page.characters[kinds.DIGIT], length)
    yield "symbol_share", _share(page.characters[kinds.SYMBOL], length)
    for name, bits in (
        ("strong_share", layout.STRONG),
        ("emphasis_share", layout.EMPHASIS),
        ("code_share", layout.CODE),
        ("button_or_label_share", layout.CONTROL),
        ("time_or_small_print_share", layout.TIME | layout.SMALL),
    ):
        yield name, _share(page.by_block(page.run_length * (style & bits > 0)), length)


def _own_tag(page: Measures) -> _Named:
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
        yield name, page.box_is(*tags)[page.box]


def _neighbours(page: Measures) -> _Named:
    reach, count = 12, len(page.length)
    running = np.zeros((2, count + 2 * reach + 1))
    running[:, reach + 1 : reach + 1 + count] = page.length, page.linked
    running = running.cumsum(axis=1)
    for span in (1, 3, reach):
        for side, start in (("previous", reach - span), ("next", reach + 1)):
            end = start + span
            length, linked = running[:, end : end + count] - running[:, start : start + count]
            yield f"length_of_{side}_{span}", length
            yield f"link_share_of_{side}_{span}", _share(linked, length)


def _containers(page: Measures) -> _Named:
    """The boxes around a block, passing over wrappers that add no other block."""
    blocks = page.box_end - page.box_start
    length, prose = page.box_length, page.box_prose
    of_boxes = {
        "blocks": blocks,
        "share_of_page": _share(length, length[0]),
        "share_of_page_prose": _share(prose, prose[0]),
        "link_share": _share(page.box_linked, length),
        "mean_block_length": length / blocks,
    }
    wider = page.box_parent[page.nearest(blocks[page.box_parent] > blocks)]
    container = np.where(blocks[page.box] > 1, page.box, wider[page.box])
    for level in ("parent", "grandparent", "great_grandparent"):
        for name, values in of_boxes.items():
            yield f"{level}_{name}", values[container]
        container = wider[container]


def _innermost_share(page: Measures, box_chosen: Column) -> Column:
    """By column, the page share of the innermost chosen box around each block, else over 1."""
    length = page.box_length
    steps = (np.sqrt(_share(length, length[0])) * _STEPS).astype(np.uint8)
    shares = page.inherit(np.minimum, np.where(box_chosen, steps[:, None], np.uint8(255)))
    return shares.take(page.box, axis=0).T


def _roles(page: Measures, title: int) -> _Named:
    shares = _innermost_share(page, roles.unpacked(page.box_roles))
    for name, share in zip(roles.NAMES, shares, strict=True):
        yield f"size_of_enclosing_{name}", share
    yield "in_furniture", page.in_furniture
    beside_title = ~page.box_holds(title)
    for name, names in (
        ("comments", ("named_comment",)),
        ("teasers", ("named_related", "named_teaser")),
        ("footer", ("footer_element", "named_footer")),
        ("posts", ("named_post",)),
        ("other_articles", ("article_element",)),
        ("products", ("named_product",)),
    ):
        inside = page.within(page.box_has_role(*names) & beside_title) * page.length
        yield f"page_share_of_{name}", inside.sum() / max(1, page.length.sum())
        inside[:title] = 0
        yield f"length_of_{name}_since_title", np.cumsum(inside)


def _landmarks(page: Measures, title: int) -> _Named:
    """Where a block lies, against the title and the box that holds the most prose directly."""
    position = np.arange(len(page.length))
    prose = page.prose * ~page.in_furniture
    prose_before = _share(np.cumsum(prose) - prose, prose.sum())
    yield "position", position / len(position)
    yield "text_before_share", _share(np.cumsum(page.length) - page.length, page.length.sum())
    yield "prose_before_share", prose_before
    yield "blocks_after_title", position - title
    yield "prose_since_title_share", prose_before - prose_before[title]
    yield "blocks_since_prose", position - np.maximum.accumulate(np.where(prose, position, -999))
    upcoming = np.where(prose, position, len(position) + 999)[::-1]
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
    yield "parent_density_against_densest", _share(held[parent], held[densest])
    box_prose = page.by_box(prose)
    around_densest = (page.box_start <= start) & (end <= page.box_end)
    for name, box_around in (("title", page.box_holds(title)), ("densest_box", around_densest)):
        common = page.nearest(box_around)[page.box]
        yield f"prose_share_of_box_shared_with_{name}", _share(box_prose[common], box_prose[0])
        blocks = page.box_end[common] - page.box_start[common]
        yield f"block_share_of_box_shared_with_{name}", blocks / len(position)
        yield f"levels_up_to_box_shared_with_{name}", np.cumsum(box_around[::-1])[::-1][common]


def _lead(page: Measures, title: int, is_article: bool) -> _Named:
    """How a block compares with the first paragraphs after the title, and what follows them."""
    position = np.arange(len(page.length))
    in_comments = page.within(page.box_has_role("named_comment") & ~page.box_holds(title))
    prose = page.prose * (~page.in_furniture & (position > title))
    opening = np.flatnonzero(prose)[:_LEAD_BLOCKS]
    opening = opening[in_comments[opening] <= in_comments[opening[:1]]]
    lead = int(opening[prose[opening].argmax()]) if len(opening) else title
    parent = page.box_parent[page.box]
    same_path = page.box_path[page.box] == page.box_path[page.box[lead]]
    common = page.nearest(page.box_holds(lead))[page.box]
    yield "same_path_as_lead", same_path
    yield "same_parent_look_as_lead", page.box_look[parent] == page.box_look[parent[lead]]
    yield "parents_on_lead_path", len(np.unique(parent[same_path]))
    yield "prose_on_lead_path", prose[same_path].sum()
    yield "blocks_after_lead", position - lead
    yield "blocks_after_lead_path_ends", position - position[same_path][-1]
    yield "prose_added_by_box_shared_with_lead", page.by_box(prose)[common] - prose[same_path].sum()
    yield "in_comments", in_comments
    yield "in_comments_apart_from_lead", in_comments & ~in_comments[lead]
    yield "prose_outside_comments", prose[~in_comments].sum()
    # Size alone cannot tell: a short article may draw many times its length in comments.
    opens_thread = (page.box_has_role("named_thread") & page.box_holds(lead)).any()
    is_thread = is_article and opens_thread and prose[in_comments].sum() > prose[~in_comments].sum()
    yield THREAD, bool(is_thread)
    is_article = is_article and not is_thread
    under_article = is_article and not in_comments[lead] and prose[~in_comments].sum() > 0
    yield READER_COMMENTS, in_comments & (position > lead) & under_article
    article = page.nearest(page.box_is("article", "main"))[page.box]
    yield "in_article_of_lead", (article == article[lead]) * 1 + (article[lead] > 0) * 2


def _sections(page: Measures) -> _Named:
    """What the nearest heading above says, and what a short block says itself."""
    position = np.arange(len(page.length))
    is_heading = page.box_is(*HEADINGS)[page.box]
    heading = np.maximum.accumulate(position * is_heading)
    length = np.bincount(heading, page.length)[heading]
    yield "blocks_since_heading", position - heading
    yield "section_length", length
    yield "section_link_share", _share(np.bincount(heading, page.linked)[heading], length)
    yield "section_heading_link_share", _share(page.linked, page.length)[heading]
    says = np.zeros((len(_PHRASES), len(position)), dtype=bool)
    for block in np.flatnonzero((page.length < 120) & (page.length > page.linked)).tolist():
        if phrase := _PHRASE.match(page.text[block]):
            says[(phrase.lastindex or 0) - 1, block] = True
    for name, said in zip(_PHRASES, says, strict=True):
        yield (
            f"blocks_since_{name}",
            position - np.maximum.accumulate(np.where(said, position, -999)),
        )


def _repetition(page: Measures) -> _Named:
    """Templates repeat: an article's paragraphs, a thread's posts, a list's cards."""
    path = page.box_path
    for name, group in (("path", path[page.box]), ("parent_path", path[page.box_parent[page.box]])):
        count, length = np.bincount(group)[group], np.bincount(group, page.length)[group]
        prose = np.bincount(group, page.prose)
        yield f"same_{name}_blocks", count
        yield f"same_{name}_mean_length", length / count
        yield f"same_{name}_share_of_page", _share(length, page.length.sum())
        yield f"same_{name}_prose_against_best", _share(prose[group], prose.max())
        yield f"same_{name}_link_share", _share(np.bincount(group, page.linked)[group], length)

    family = page.box_parent * len(path) + page.box_look
    _, family, sizes = np.unique(family, return_inverse=True, return_counts=True)
    blocks, length = page.box_end - page.box_start, page.box_length
    record = page.nearest((sizes[family] > 2) & (blocks > 1))[page.box]
    records_length = np.bincount(family, length)[family[record]]
    yield "like_siblings", sizes[family[page.box]]
    yield "record_like_siblings", sizes[family[record]]
    yield "record_length", length[record] * (record > 0)
    yield "record_link_share", _share(page.box_linked, length)[record]
    yield "records_share_of_page", _share(records_length, length[0])
    yield "position_in_record", (np.arange(len(record)) - page.box_start[record]) / blocks[record]

    copies = Counter(page.text)
    first = dict(zip(reversed(page.text), range(len(page.text) - 1, -1, -1), strict=True))
    repeats = np.array([first[text] for text in page.text]) < np.arange(len(page.text))
    yield "copies_of_text", np.array([copies[text] for text in page.text])
    yield "repeats_earlier_text", repeats
    yield "record_repeated_share", _share(page.by_box(page.length * repeats), length)[record]


def _whole_page(page: Measures) -> _Named:
    length = max(1, page.length.sum())
    yield "page_length", length
    yield "page_blocks", len(page.length)
    yield "page_prose_share", page.prose.sum() / length
    yield "page_link_share", page.linked.sum() / length
    yield "page_prices_per_block", np.mean(page.characters[kinds.CURRENCY] > 0)


def _declared(page: Measures, metadata: Metadata, url: str) -> _Named:
    """Training blanks these on some pages, so that the model does not lean on them."""
    opening = metadata.description[:40]
    yield "declared_as_description", np.array([bool(opening) and opening in t for t in page.text])
    yield "declared_article", _is_article(metadata, url)
    yield "declared_product", "product" in metadata.kinds
    yield "declared_discussion", is_discussion(metadata, url)
    yield "declared_date", metadata.published is not None
    yield "declared_url_of_a_shop", bool(_SHOP_URL.search(url))
    yield "declared_url_hyphens", url.count("-")

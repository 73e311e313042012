"""Measures a page's layout as columns of numbers, and reads each box's role from its names.

The shares that mark a box as furniture or as prose were chosen on the labelled pages.
"""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from string import digits
from typing import Any

import numpy as np
from numpy.typing import NDArray

from local_websearch_plugins.html.blocks import IMAGE, LINK, Layout
from local_websearch_plugins.html.nodes import BLOCK_LEVEL, HEADINGS, Elements

_BY_TAG = {
    "main_element": "main",
    "article_element": "article",
    "section_element": "section",
    "nav_element": "nav menu",
    "aside_element": "aside",
    "header_element": "header",
    "footer_element": "footer",
    "form_element": "form fieldset search",
    "list_element": "ul ol",
    "table_element": "table",
}
_BY_WORD = {
    "named_content": "content contents",
    "named_main": "main primary",
    "named_article": "article story entry blog news",
    "named_body": "body text copy prose markdown rich richtext rte wysiwyg editor",
    "named_post": "post posts message msg question thread topic postbody discussion forum",
    "named_thread": "thread topic discussion forum",
    "named_comment": "comment comments disqus respond commentlist",
    "named_reply": "reply replies answer answers",
    "named_documentation": "doc docs document documentation api reference manual section sect",
    "named_navigation": "nav navbar navigation menu menus submenu megamenu subnav topbar",
    "named_breadcrumb": "breadcrumb breadcrumbs crumbs crumb",
    "named_contents_table": "toc tableofcontents quickview jump",
    "named_pagination": "pagination pager paging prev next previous",
    "named_header": "header masthead banner head top",
    "named_footer": "footer foot bottom colophon contentinfo copyright legal",
    "named_sidebar": "sidebar aside side rail complementary secondary",
    "named_widget": "widget widgets module",
    "named_related": "related recommended recommendations recommend popular trending similar"
    " recent latest also recirc upsell suggested",
    "named_teaser": "teaser card cards tile excerpt preview thumb thumbnail snippet",
    "named_listing": "list listing listings grid results result feed items collection archive",
    "named_item": "item",
    "named_sharing": "share sharing social follow facebook twitter",
    "named_advert": "ad ads advert advertisement sponsor sponsored promo promotion affiliate",
    "named_signup": "newsletter subscribe subscription signup login signin register paywall optin",
    "named_call_to_action": "cta button btn buttons action actions toolbar controls tools",
    "named_consent": "cookie cookies consent gdpr privacy",
    "named_overlay": "modal popup dialog overlay drawer tooltip popover lightbox offcanvas flyout",
    "named_byline": "author byline bio profile user avatar signature username contributor",
    "named_meta": "meta metadata date time timestamp published info stats dateline",
    "named_tags": "tag tags category categories label badge topics",
    "named_caption": "caption credit credits figcaption",
    "named_media": "image img photo gallery video media player embed figure",
    "named_slider": "carousel slider slide swiper slick",
    "named_title": "title heading headline",
    "named_summary": "description desc summary intro lead subtitle dek standfirst abstract",
    "named_product": "product products pdp sku",
    "named_details": "details detail specs spec specifications features feature",
    "named_review": "review reviews rating ratings testimonial testimonials",
    "named_filter": "filter filters facet facets sort search refine",
    "named_panel": "faq faqs accordion tab tabs tabpanel collapse panel",
    "named_form": "form input field contact",
    "named_notice": "notice alert disclaimer disclosure note warning announcement error tip"
    " caution callout admonition footnote footnotes sidenote marginnote",
    "named_footnotes": "footnote footnotes endnote endnotes sidenote marginnote",
    "named_quote": "quote blockquote pullquote tweet",
    "named_price": "price prices pricing",
    "named_mobile": "mobile hide print noprint sticky",
}

_ONLY_FOR_RULES = (
    *("nav_element", "named_breadcrumb", "named_contents_table", "named_pagination"),
    *("named_related", "named_sharing", "named_advert", "named_signup", "named_consent"),
    *("named_overlay", "named_footnotes", "named_price"),
)
FEATURE_ROLES = tuple(name for name in (*_BY_TAG, *_BY_WORD) if name not in _ONLY_FOR_RULES)
"""The roles that are features. The others did not improve the model's score."""
ROLES = (*FEATURE_ROLES, *_ONLY_FOR_RULES)
FURNITURE = (
    "nav_element",
    "aside_element",
    "footer_element",
    "named_navigation",
    "named_breadcrumb",
    "named_footer",
    "named_sidebar",
    "named_related",
    "named_sharing",
    "named_advert",
    "named_signup",
    "named_consent",
    "named_overlay",
)
"""The roles of what surrounds a page's content."""
ALSO_SUBJECTS = ("named_related", "named_sidebar", "named_navigation", "named_sharing")
"""Their words also name what a text is about, as in `related-work` or `social-history`."""
NEVER_PROSE = ("named_advert", "named_signup", "named_consent", "named_overlay", "named_byline")

_NAME_BITS = {name: 1 << number for number, name in enumerate(ROLES)}
_ROLES_OF_TAGS = {t: _NAME_BITS[role] for role, tags in _BY_TAG.items() for t in tags.split()}
_ROLE_WORDS = {_NAME_BITS[role]: frozenset(words.split()) for role, words in _BY_WORD.items()}
_WORD_BITS = {
    word: sum(bit for bit, words in _ROLE_WORDS.items() if word in words)
    for word in frozenset().union(*_ROLE_WORDS.values())
}
# These also count inside a longer word, as in `leftsidebar` or `navfooter`.
_PART = re.compile(r"sidebar|footer|header|comment(?!ary)|related|content|share|menu|cookie|^nav")
_LONGEST_SIMPLE_WORD = len("header")
_RELATING = frozenset({"beside", "has", "no", "with", "without"})
"""What follows these is not the box's own role, as in `page-with-sidebar`."""
_LONGEST_LABEL = 1000
"""Utility frameworks give a box dozens of classes, but not this many."""
_CACHED_TOKENS = 8192
"""A page has a few hundred, and the pages of one site share them."""
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")

Column = NDArray[Any]
Named = Iterator[tuple[str, Column | float]]
"""Features by name: one value for each block, or one for them all."""

STOP, CURRENCY, LETTER, SPACE, IDEOGRAPH = range(5)
_COUNTED_KINDS = LETTER
_WIDTH_OF = np.array([1] * SPACE + [0, 3], dtype=np.uint8)
"""Spaces add no length. A Chinese, Japanese or Korean character says as much as three letters."""
_TAG_BITS = {tag: 1 << number for number, tag in enumerate(sorted(BLOCK_LEVEL))}
_SHORTEST_PROSE = 60
"""About a dozen words: a sentence, where anything shorter may be a label."""
_SHORT_ASIDE = 500
"""A paragraph. An aside or a dialog that short is never the content, though it be all the prose."""
_ITEM_BLOCKS = 8
"""A card has no more. Beyond it, holding more blocks does not make a box a likelier item."""
_FEW_BOXES = 16
"""Up to about this many, marking each box's blocks is quicker than counting over the page."""
_PIECE = 1 << 18
"""Characters: two megabytes of indices at a time."""


def _roles_of_tag(tag: str) -> int:
    """Returns the roles that a tag gives, as a bit for each of `ROLES`."""
    return _ROLES_OF_TAGS.get(tag, 0)


def _roles_of_label(label: str) -> int:
    """Returns the roles that a class, id, role or itemprop gives, as bits."""
    bits = 0
    for token in label[:_LONGEST_LABEL].split():
        bits |= _token_bits(token)
    return bits


def role_columns(packed: NDArray[np.uint64], count: int) -> NDArray[np.bool_]:
    """Unpacks the bits into a column for each of the first `count` of `ROLES`."""
    octets = packed.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=count, bitorder="little").view(np.bool_)


@cache
def _role_mask(*names: str) -> np.uint64:
    return np.uint64(sum(_NAME_BITS[name] for name in names))


@lru_cache(maxsize=_CACHED_TOKENS)
def _token_bits(token: str) -> int:
    bits = 0
    # Utility classes (`text-sm`, `md:top-0`) and a post's own tags say nothing of its role.
    if ":" not in token and not token.startswith(("text-", "tag-", "category-", "top-")):
        for word in _WORD.findall(token):
            if (word := word.lower()) in _RELATING:
                break
            if not (known := _WORD_BITS.get(word, 0)) and len(word) > _LONGEST_SIMPLE_WORD:
                known = _WORD_BITS[part[0]] if (part := _PART.search(word)) else 0
            bits |= known
    return bits


def _character_kinds() -> NDArray[np.uint8]:
    kinds = np.full(0x10000, LETTER, dtype=np.uint8)
    kinds[0x3040:0xA000] = kinds[0xAC00:0xD7B0] = IDEOGRAPH
    for kind, characters in (
        (SPACE, " \t\n\r\f\xa0\u200b\u3000"),
        (STOP, ".!?。！？؟۔।"),
        (CURRENCY, "$€£¥₹₺"),
    ):
        kinds[[ord(character) for character in characters]] = kind
    kinds.flags.writeable = False
    return kinds


_KIND_OF = _character_kinds()


def share(part: Column, whole: Column | float) -> Column:
    found: Column = part / np.maximum(whole, 1)
    return found


def _kinds(text: str) -> NDArray[np.uint8]:
    """Classifies each character, in pieces, since numpy widens each index to eight bytes."""
    pieces = (text[start : start + _PIECE] for start in range(0, len(text) + 1, _PIECE))
    codes = (np.frombuffer(piece.encode("utf-32-le"), dtype="<u4") for piece in pieces)
    return np.concatenate([_KIND_OF.take(piece, mode="clip") for piece in codes])


@cache
def _tag_mask(tags: tuple[str, ...]) -> np.int64:
    return np.int64(sum(_TAG_BITS[tag] for tag in tags))


def _other_roles(layout: Layout, elements: Elements) -> Column:
    """What each box's id, role and itemprop say."""
    declared: dict[int, int] = {}
    for attribute in ("role", "itemprop"):
        for value, nodes in elements.by_value(attribute).items():
            for node in nodes if (bits := _roles_of_label(value)) else ():
                declared[node.mem_id] = declared.get(node.mem_id, 0) | bits
    # Numbered boxes share one label.
    found = [_roles_of_label(name.rstrip(digits)) if name else 0 for name in layout.box_id]
    if declared:
        pairs = zip(layout.box_node, found, strict=True)
        found = [declared.get(node.mem_id, 0) | bits for node, bits in pairs]
    return np.array(found, dtype=np.uint64)


class Measures:
    """Attributes hold one value a block, unless they are named `box_…` or `run_…`."""

    def __init__(self, layout: Layout, elements: Elements) -> None:
        self.box = np.asarray(layout.block_box)
        self.box_parent = np.asarray(layout.box_parent)
        self.box_start = np.asarray(layout.box_start)
        self.box_end = np.asarray(layout.box_end)
        self._starts, self._ends = layout.box_start, layout.box_end
        self.run_style = np.asarray(layout.run_style)
        self._first_run = np.asarray(layout.block_edges)[:-1]
        self._measure_text(layout)
        self._read_labels(layout, elements)
        self._leaps = [self.box_parent]  # Each box's parent, 2nd ancestor, 4th, 8th…
        while self._leaps[-1].any():
            self._leaps.append(self._leaps[-1][self._leaps[-1]])
        self.position = np.arange(len(self.box))
        self.is_heading = self.is_in(*HEADINGS)
        self.images = self.by_block(self.run_style & IMAGE > 0)
        self.path = self.box_path[self.box]
        self.box_length, self.box_linked = self.by_box(self.length), self.by_box(self.linked)
        self.box_prose = self.by_box(self.prose)
        self.box_roles[self._box_is_own_prose()] &= ~_role_mask(*ALSO_SUBJECTS)
        self.in_furniture = self.within(self._box_is_furniture())
        self.box_alike = np.bincount(self.box_path)[self.box_path]
        """How many boxes are on its path."""
        self.item = self._items()
        """The box of the list's item that holds it, or 0."""

    def _items(self) -> Column:
        """Find the items of lists, which share a path, though they be set out in rows."""
        blocks, boxes, alike = self.box_end - self.box_start, len(self.box_start), self.box_alike
        # Three make a list. A part of an item repeats too, but hardly more often than the item.
        is_item = (alike > 2) & (blocks > 1) & (alike > 1.5 * alike[self.box_parent])
        rank = (alike * np.minimum(blocks, _ITEM_BLOCKS) * boxes + np.arange(boxes)) * is_item
        return np.asarray(self.inherit(np.maximum, rank)[self.box] % boxes)

    def _box_is_own_prose(self) -> Column:
        """Whether each box is the article's own prose, though named `related` or `sidebar`."""
        named = self.box_has_role(*ALSO_SUBJECTS) & ~self.box_has_role(*NEVER_PROSE)
        is_sentence = self.is_in("p", "dd") & (self.last_character == STOP)
        named &= self.by_box(self.length * is_sentence) > 0.6 * self.box_length
        named &= self.box_linked < 0.3 * self.box_length
        if named.any():
            named &= self.within(self.box_is("article", "main"))[self.box_start]
            is_teaser = self.is_heading & (self.linked > 0)
            named &= (self.by_box(is_teaser) == 0) & ~self.box_is("aside", "footer", "nav")
        return named

    def _box_is_furniture(self) -> Column:
        """Whether each box is part of what surrounds the content.

        A wrapper of most of the page is not, whatever its name (`with-sidebar`).
        """
        length = self.box_length
        minor = self.box_prose <= 0.6 * self.prose.sum()
        apart = self.box_is("aside", "footer") | self.box_has_role("named_consent", "named_overlay")
        minor |= apart & (length < _SHORT_ASIDE)
        is_callout = self.box_is("aside") & self.box_has_role("named_notice")
        named = self.box_has_role(*FURNITURE)
        return np.asarray(named & minor & (length <= 0.9 * length[0]) & ~is_callout)

    def _measure_text(self, layout: Layout) -> None:
        whole = "".join(layout.run_text)
        run_edges = np.array([0, *map(len, layout.run_text)]).cumsum()
        edges = run_edges[layout.block_edges]
        kinds = _kinds(whole)
        widths = np.zeros(len(whole) + 1, dtype=np.int32)
        np.cumsum(_WIDTH_OF.take(kinds), dtype=np.int32, out=widths[1:])
        self.run_length = np.diff(widths[run_edges])
        counted = np.flatnonzero(kinds < _COUNTED_KINDS)
        block = np.repeat(np.arange(len(edges) - 1), np.diff(np.searchsorted(counted, edges)))
        cells = block * _COUNTED_KINDS + kinds[counted]
        counts = np.bincount(cells, minlength=len(self.box) * _COUNTED_KINDS).astype(np.int32)
        self.characters = counts.reshape(-1, _COUNTED_KINDS).T
        """How many of each counted kind."""
        self.length = self.by_block(self.run_length)
        self.linked = self.by_block(self.run_length * (self.run_style >= LINK))
        unlinked = self.length - self.linked
        self.prose = unlinked * (unlinked >= _SHORTEST_PROSE)
        self.text = [whole[start:end].strip() for start, end in pairwise(edges.tolist())]
        self.last_character = _kinds("".join([text[-1:] or " " for text in self.text]))

    def _read_labels(self, layout: Layout, elements: Elements) -> None:
        known = elements.box_classes.get
        classes = [known(node.mem_id, "") for node in layout.box_node]
        labels: dict[tuple[str, str], int] = {}  # Most boxes share their tag and class with others.
        pairs = zip(layout.box_tag, classes, strict=True)
        label = np.array([labels.setdefault(pair, len(labels)) for pair in pairs])
        looks: dict[tuple[str, str], int] = {}
        look = [looks.setdefault((tag, c.partition(" ")[0]), len(looks)) for tag, c in labels]
        self.box_look = np.array(look)[label]
        """Equal for boxes with the same tag and first class."""
        self.box_has_class = np.array([bool(name) for _, name in labels])[label]
        self.classed_looks = sum(bool(name) for _, name in looks)
        paths: dict[int, int] = {}
        box_path, step = [0], len(looks)
        for parent, own in zip(layout.box_parent[1:], self.box_look[1:].tolist(), strict=True):
            box_path.append(paths.setdefault(box_path[parent] * step + own, len(paths) + 1))
        self.box_path = np.array(box_path)
        """Equal for boxes that look alike, and whose ancestors do."""
        self._box_tag = np.array([_TAG_BITS[tag] for tag, _ in labels])[label]
        self._block_tag = self._box_tag[self.box]
        bits = [_roles_of_tag(tag) | _roles_of_label(names) for tag, names in labels]
        self.box_roles = np.array(bits, dtype=np.uint64)[label] | _other_roles(layout, elements)
        self.box_roles[0] = 0  # The body's classes describe the whole page.

    def box_is(self, *tags: str) -> Column:
        found: Column = (self._box_tag & _tag_mask(tags)).astype(bool)
        return found

    def is_in(self, *tags: str) -> Column:
        """Whether each block's own box has one of these tags."""
        found: Column = (self._block_tag & _tag_mask(tags)).astype(bool)
        return found

    def box_has_role(self, *names: str) -> Column:
        found: Column = (self.box_roles & _role_mask(*names)).astype(bool)
        return found

    def box_holds(self, block: int) -> Column:
        return (self.box_start <= block) & (block < self.box_end)

    def by_block(self, of_runs: Column) -> Column:
        """Sum over the runs of each block."""
        return np.add.reduceat(of_runs, self._first_run, dtype=np.intp)

    def by_box(self, of_blocks: Column) -> Column:
        """Sum over the blocks in each box."""
        running = np.zeros(len(of_blocks) + 1, dtype=np.result_type(of_blocks, np.intp))
        np.add.accumulate(of_blocks, dtype=running.dtype, out=running[1:])
        return np.asarray(running[self.box_end] - running[self.box_start])

    def inherit(self, combine: np.ufunc, of_boxes: Column) -> Column:
        """Combine each box's value with those of all its ancestors, in log(depth) steps."""
        for ancestor in self._leaps:
            inherited = of_boxes.take(ancestor, axis=0)
            of_boxes = combine(of_boxes, inherited, out=inherited)
        return of_boxes

    def within(self, box_chosen: Column) -> Column:
        """Whether each block is inside any of the chosen boxes."""
        chosen = box_chosen.nonzero()[0]
        if len(chosen) > _FEW_BOXES:
            count = len(self.box) + 1
            opened = np.bincount(self.box_start[chosen], minlength=count)
            return (opened - np.bincount(self.box_end[chosen], minlength=count)).cumsum()[:-1] > 0
        inside = np.zeros(len(self.box), dtype=bool)
        for box in chosen.tolist():
            inside[self._starts[box] : self._ends[box]] = True
        return inside

    def nearest(self, box_chosen: Column) -> Column:
        """For each box, the innermost chosen one that is or holds it; 0 if there is none."""
        return self.inherit(np.maximum, np.arange(len(box_chosen)) * box_chosen)

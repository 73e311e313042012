"""What a box's tag, class, id and ARIA role say it is for."""

import re
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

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
    "named_mobile": "mobile hide print noprint sticky",
}

_ONLY_FOR_RULES = (
    *("nav_element", "named_breadcrumb", "named_contents_table", "named_pagination"),
    *("named_related", "named_sharing", "named_advert", "named_signup", "named_consent"),
    *("named_overlay", "named_footnotes"),
)
TELLING = tuple(name for name in (*_BY_TAG, *_BY_WORD) if name not in _ONLY_FOR_RULES)
"""The roles that are features. The trees made next to no use of the others."""
NAMES = (*TELLING, *_ONLY_FOR_RULES)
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

_NAME_BITS = {name: 1 << number for number, name in enumerate(NAMES)}
_TAG_BITS = {t: _NAME_BITS[role] for role, tags in _BY_TAG.items() for t in tags.split()}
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


def of_tag(tag: str) -> int:
    """A bit for each of `NAMES`."""
    return _TAG_BITS.get(tag, 0)


def of_label(label: str) -> int:
    """The same for a class, id, role or itemprop attribute."""
    bits = 0
    for token in label[:_LONGEST_LABEL].split():
        bits |= _token_bits(token)
    return bits


def unpacked(packed: NDArray[np.uint64], count: int) -> NDArray[np.bool_]:
    """A column for each of the first of `NAMES`."""
    octets = packed.astype("<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=count, bitorder="little").view(np.bool_)


@cache
def mask(*names: str) -> np.uint64:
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

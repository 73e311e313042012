"""What a box's tag, class, id and ARIA role say it is for."""

import re
from collections.abc import Iterable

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
    "figure_element": "figure",
    "list_element": "ul ol",
    "definition_list": "dl",
    "table_element": "table",
    "quotation": "blockquote",
    "details_element": "details",
}
_BY_WORD = {
    "named_content": "content contents",
    "named_main": "main primary",
    "named_article": "article story entry blog news",
    "named_body": "body text copy prose markdown rich richtext rte wysiwyg editor cooked",
    "named_post": "post posts message msg answer question thread topic postbody discussion forum",
    "named_comment": "comment comments disqus reply replies respond commentlist",
    "named_documentation": "doc docs document documentation api reference manual section sect",
    "named_navigation": "nav navbar navigation menu menus submenu megamenu subnav dropdown topbar",
    "named_breadcrumb": "breadcrumb breadcrumbs crumbs crumb",
    "named_contents_table": "toc tableofcontents quickview jump",
    "named_pagination": "pagination pager paging prev next previous navheader navfooter",
    "named_header": "header masthead banner head top",
    "named_footer": "footer foot bottom colophon contentinfo copyright legal",
    "named_sidebar": "sidebar aside side rail complementary secondary sphinxsidebar",
    "named_widget": "widget widgets module",
    "named_related": "related recommended recommendations recommend popular trending more similar"
    " recent latest also recirc outbrain taboola upsell suggested",
    "named_teaser": "teaser card cards tile excerpt preview thumb thumbnail snippet",
    "named_listing": "list listing listings grid results result feed items collection archive",
    "named_item": "item",
    "named_sharing": "share sharing social follow facebook twitter sharedaddy",
    "named_advert": "ad ads advert advertisement sponsor sponsored promo promotion affiliate",
    "named_signup": "newsletter subscribe subscription signup login signin register paywall optin",
    "named_call_to_action": "cta button btn buttons action actions toolbar controls tools",
    "named_consent": "cookie cookies consent gdpr privacy onetrust cky cmplz",
    "named_overlay": "modal popup dialog overlay drawer tooltip popover lightbox offcanvas flyout",
    "named_byline": "author byline bio profile user avatar signature username contributor",
    "named_meta": "meta metadata date time timestamp published info stats dateline",
    "named_tags": "tag tags category categories label badge topics",
    "named_caption": "caption credit credits figcaption",
    "named_media": "image img photo gallery video media player embed figure",
    "named_slider": "carousel slider slide swiper slick",
    "named_title": "title heading headline",
    "named_summary": "description desc summary intro lead subtitle dek standfirst abstract overview",
    "named_hero": "hero jumbotron",
    "named_product": "product products pdp sku",
    "named_price": "price prices pricing",
    "named_cart": "cart basket checkout shipping wishlist minicart",
    "named_details": "details detail specs spec specifications features feature",
    "named_review": "review reviews rating ratings testimonial testimonials",
    "named_filter": "filter filters facet facets sort search refine",
    "named_panel": "faq faqs accordion tab tabs tabpanel collapse panel",
    "named_form": "form input field contact",
    "named_notice": "notice alert disclaimer disclosure note warning announcement error",
    "named_quote": "quote blockquote pullquote tweet",
    "named_code": "code highlight example syntax",
    "named_mobile": "mobile hide print noprint sticky",
}

NAMES = (*_BY_TAG, *_BY_WORD)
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

_TAG_BITS = {t: 1 << NAMES.index(role) for role, tags in _BY_TAG.items() for t in tags.split()}
_WORD_BITS = {w: 1 << NAMES.index(role) for role, words in _BY_WORD.items() for w in words.split()}
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+")


def roles(tags: Iterable[str], labels: list[str]) -> NDArray[np.bool_]:
    """A row for each box and a column for each of `NAMES`. A label is its class, id and role."""
    by_token: dict[str, int] = {}
    by_label: dict[str, int] = {}
    for label in set(labels):
        bits = 0
        for token in label.split():
            if token not in by_token:
                by_token[token] = _token_bits(token)
            bits |= by_token[token]
        by_label[label] = bits
    packed = [_TAG_BITS.get(tag, 0) | by_label[x] for tag, x in zip(tags, labels, strict=True)]
    octets = np.array(packed, dtype="<u8").view(np.uint8).reshape(-1, 8)
    return np.unpackbits(octets, axis=1, count=len(NAMES), bitorder="little").view(np.bool_)


def _token_bits(token: str) -> int:
    bits = 0
    # Utility classes (`text-sm`, `md:top-0`) and a post's own tags say nothing of its role.
    if ":" not in token and not token.startswith(("text-", "tag-", "category-", "has-", "top-")):
        for word in _WORD.findall(token):
            bits |= _WORD_BITS.get(word.lower(), 0)
    return bits

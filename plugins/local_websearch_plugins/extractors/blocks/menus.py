"""Finds the site's menus, which are much of a page's markup and need no model to judge them."""

import re
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.layout import Layout, walk
from local_websearch_plugins.shared.webpage.nodes import WRAPPERS, ancestors, class_of

_CONTENT = "main, article, h1, pre, table"
_CONTENTS_TABLE = re.compile(r"(?<![a-z])toc|contents", re.IGNORECASE)
_FEWEST_LINKS = 6
"""A shorter list saves no time, and is left to the model."""
_TEXT_PER_LINK = 30
"""A few words. With more, there is something besides the names of pages."""
_DEEPEST = 40
"""How far up the article may be. A box that is deeper than this is left to the model."""


def walk_without_menus(elements: Elements) -> Layout:
    suspects = (
        *elements.tagged("nav", "header", "footer"),
        *elements.having("role", "navigation", "contentinfo", "banner"),
        *elements.of_class(("footer", "menu", "nav", "navbar", "sub-menu", "submenu")),
    )
    return walk(elements.body, {node.mem_id for node in suspects}, _is_menu)


def _is_menu(box: LexborNode) -> bool:
    """Others may be a table of contents, or were left open and hold the page."""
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

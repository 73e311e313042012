"""Recognises a page that shows a title and a lead, and leaves the body to its scripts."""

import re
from collections.abc import Callable

from selectolax.lexbor import LexborHTMLParser, LexborNode

_SLOTS = ":is(article, main, [role=main]) :is(div, section), h1 ~ :is(div, section, article)"
_FOR_THE_BODY = re.compile(
    r"(?:article|story|post|entry|main|page|doc)[-_]*(?:body|content|text|root)|skeleton"
    r"|(?:^| )(?:body|content|article|story|root|app)(?: |$)"
)
_SENTENCE = re.compile(
    r"(?<![\w,])(?:[^\W\d_]{1,20}+,? ){8,60}+[^\W\d_]{1,20}+[.!?]|[\u3040-\u9fff、，]{20,}+"
)
_LEAD = 1_000
"""Characters. A page with more of its own has shown more than a lead."""
_SLOTS_SEARCHED = 200
"""Reading one is linear in its size, and they nest. A page of so little text has fewer."""
_SCRIPTS_SEARCHED = 500_000
"""Characters: room for an article among the settings of its site."""


def is_unfinished(
    tree: LexborHTMLParser, own: int, scripts: str, is_stand_in: Callable[[str], bool]
) -> bool:
    """`tree` is the page's own part, which shows `own` characters. `scripts` are those inline."""
    if own > _LEAD:
        return False
    slots = [node for node in tree.css(_SLOTS)[:_SLOTS_SEARCHED] if _is_waiting(node, is_stand_in)]
    if any(map(_is_for_the_body, slots)):
        return True
    scripts = scripts[:_SCRIPTS_SEARCHED]
    if any(re.search(f"[\"'#]{re.escape(slot.id)}[\"']", scripts) for slot in slots if slot.id):
        return True
    carried = sum(map(len, set(_SENTENCE.findall(scripts)))) if slots else 0
    return carried > 1.5 * own  # The scripts usually carry what is shown as well.


def _is_waiting(node: LexborNode, is_stand_in: Callable[[str], bool]) -> bool:
    return is_stand_in(node.text(strip=True)) and not node.css_first("img, input, video, canvas")


def _is_for_the_body(slot: LexborNode) -> bool:
    """By its name, by an address to load, or by a "Loading…"."""
    get = slot.attributes.get
    names = f"{get('id')} {get('class')}".lower()
    has_source = any(map(get, ("data-src", "data-url", "data-endpoint", "hx-get")))
    is_busy = get("aria-busy") == "true" or bool(slot.text(strip=True))
    return has_source or is_busy or bool(_FOR_THE_BODY.search(names))

"""Spells out what a page says by position or by a control: indices, exponents and ticked boxes."""

import re
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.shared.webpage.nodes import ancestors, short_text

_LONGEST_SCRIPT = 24
_NEEDS_NO_SIGN = re.compile(r"\^(?:st|nd|rd|th|er|re|[eè]me|TM|SM)|.\[.*|.[^\w+−-]*")
"""Ordinals, marks and references, after the sign that they would get."""
_ONE_TERM = re.compile(r"[-−+]?\w*|\([^()]*\)")
_ITEM_WRAPPERS = 3


def spell_out(tree: LexborHTMLParser) -> None:
    for tag, sign in (("sub", "_"), ("sup", "^")):
        for node in reversed(tree.tags(tag)):  # Inner ones first.
            _mark_script(node, sign)
    for node in tree.tags("input"):
        if (node.attrs.get("type") or "").lower() == "checkbox" and _begins_item(node):
            node.insert_before("[x] " if "checked" in node.attrs else "[ ] ")


def _mark_script(node: LexborNode, sign: str) -> None:
    """`10^3` must not read as 103, nor `log_2 8` as log28."""
    text = short_text(node)
    if not text or len(text) > _LONGEST_SCRIPT or _NEEDS_NO_SIGN.fullmatch(sign + text):
        return
    is_small_print = not _edge(node.prev, -1).strip() and not text.isdecimal()
    if is_small_print or node.css_first("a[href]"):
        return
    if not _ONE_TERM.fullmatch(text):
        node.insert_before(f"{sign}(")
        node.insert_after(")")
        return
    node.insert_before(sign)
    if node.next is not None and node.next.tag == "sup":
        return
    meeting = text[-1] + _edge(node.next, 0)
    if len(meeting) == 2 and (meeting.isdecimal() or meeting.isalpha()):
        node.insert_after(" ")


def _edge(node: LexborNode | None, end: int) -> str:
    """The first or last character of a neighbour."""
    text = node and (short_text(node) if node.is_element_node else node.text_content)
    return text[end] if text else ""


def _begins_item(checkbox: LexborNode) -> bool:
    node = checkbox
    for parent in islice(ancestors(checkbox), _ITEM_WRAPPERS):
        before = node.prev
        if before is not None and not (before.is_empty_text_node and before.prev is None):
            break
        if parent.tag == "li":
            return True
        node = parent
    return False

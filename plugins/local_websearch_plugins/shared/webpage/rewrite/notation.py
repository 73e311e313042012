"""Spells out what a page says by position: indices, readings and quotations."""

import re
from contextlib import suppress

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import (
    clear,
    enclosing,
    prepend,
    short_text,
)

_LONGEST_SCRIPT = 24
"""An index or an exponent is shorter. Longer text is set so only to look small."""
_NEEDS_NO_SIGN = re.compile(r"\^(?:st|nd|rd|th|er|re|[eè]me|TM|SM)|.\[.*|.[^\w+−-]*")
"""Ordinals, marks and references, after the sign that they would get."""
_ONE_TERM = re.compile(r"[-−+]?\w*|\([^()]*\)")
_ADDRESS = re.compile(r"[\w.+%-]{1,64}@[\w.-]{1,64}")


def spell_out(elements: Elements, raised: list[LexborNode], lowered: list[LexborNode]) -> None:
    """`raised` and `lowered` are set as exponents and indices by their style."""
    for tag, styled, sign in (("sub", lowered, "_"), ("sup", raised, "^")):
        for node in (*reversed(elements.tagged(tag)), *styled):  # Inner ones first.
            _mark_script(node, sign)
    for tag, opening, closing in (("rt", "(", ")"), ("q", "“", "”")):
        for node in elements.tagged(tag):
            if (text := node.text(strip=True)) and text[0] not in "(（\"'“‘«":
                prepend(node, opening)
                node.insert_child(closing)
    for node in elements.of_class({"__cf_email__"}):
        _decode_address(node)


def _decode_address(node: LexborNode) -> None:
    """Cloudflare masks whatever has an `@`, even `git@host` in code, for a script to restore."""
    with suppress(ValueError):
        key, *masked = bytes.fromhex(node.attrs.get("data-cfemail") or "")
        if _ADDRESS.fullmatch(address := bytes(byte ^ key for byte in masked).decode()):
            clear(node)
            node.insert_child(address)
            if "href" in node.attrs:
                del node.attrs["href"]


def _mark_script(node: LexborNode, sign: str) -> None:
    """`10^3` must not read as 103, nor `log_2 8` as log28."""
    text = short_text(node)
    if not text or len(text) > _LONGEST_SCRIPT or _NEEDS_NO_SIGN.fullmatch(sign + text):
        return
    is_small_print = not _edge(node.prev, -1).strip() and not text.isdecimal()
    if _is_in_fraction(node):
        if sign == "^":
            node.insert_before(" ")
        return
    if is_small_print or _is_link(node):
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


def _is_in_fraction(node: LexborNode) -> bool:
    """As in `1<sup>1</sup>/<sub>2</sub>`, which is one and a half."""
    slash = node.next if node.tag == "sup" else node.prev
    if slash is None or slash.text_content not in ("/", "⁄") or not (slash.prev and slash.next):
        return False
    return (slash.prev.tag, slash.next.tag) == ("sup", "sub")


def _is_link(node: LexborNode) -> bool:
    """The brackets of a link set it apart already, if it leads anywhere."""
    is_alone = node.prev is None and node.next is None
    link = node.css_first("a[href]") or (enclosing(node, ("a",), 1) if is_alone else None)
    href = (link and link.attrs.get("href")) or "#"
    return href != "#" and not href.startswith("javascript:")


def _edge(node: LexborNode | None, end: int) -> str:
    """The first or last character of a neighbour."""
    text = node and (short_text(node) if node.is_element_node else node.text_content)
    return text[end] if text else ""

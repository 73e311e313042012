"""Saves short values that a page gives once for the eye and once for screen readers.

Each copy is hidden from someone, so both would go. Sentences are never saved.
"""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.hidden.styles import Concealment
from local_websearch_plugins.shared.webpage.nodes import (
    element_after,
    element_before,
    enclosing,
    short_text,
)
from local_websearch_plugins.shared.webpage.tags import CELLS

_LONGEST, _WORDS, _WORDS_WITH_FIGURE = 24, 2, 5
"""Room for "Not included" or "4.5 out of 5 stars", but not for an instruction."""
_FIGURE = re.compile(r"\d")
_MEANINGFUL = re.compile(r"[^\W_]|[✓✔✗✘✅❌★]")
_NO_ORNAMENT = re.compile(r"[✓✔✗✘✅❌]|[$€£¥₹₺] ?\d|\d ?[%€₺]")

_Hidden = dict[LexborNode, Concealment]


def sole_copies(hidden: _Hidden) -> Iterator[LexborNode]:
    """Of the hidden elements, those without which a value would be lost."""
    paired: set[LexborNode] = set()
    for seen in (node for node, how in hidden.items() if how is Concealment.UNSPOKEN):
        beside = [node for node in (element_before(seen), element_after(seen)) if node]
        twins = (n for n in beside if hidden.get(n) is Concealment.DISPLACED and n not in paired)
        if spoken := next(twins, None):
            # The spoken figure is plain, where the visible one may be set in pieces or as stars.
            if _FIGURE.search(_value(spoken)):
                yield spoken
            elif _MEANINGFUL.search(_value(seen)):
                yield seen
            else:
                continue
            paired |= {seen, spoken}
        elif not beside and _NO_ORNAMENT.search(_value(seen)):
            paired.add(seen)
            yield seen
    filled = set(map(_cell_of, paired))
    for node, how in hidden.items():
        if how in (Concealment.UNSPOKEN, Concealment.DISPLACED):
            cell = _cell_of(node)
            if cell and cell not in filled and _value(node) and short_text(cell, hidden) == "":
                filled.add(cell)
                yield node


def _value(node: LexborNode) -> str:
    """An element's text, if it is too short to be an instruction."""
    text = short_text(node) or ""
    most = _WORDS_WITH_FIGURE if _FIGURE.search(text) else _WORDS
    return text if len(text) <= _LONGEST and len(text.split()) <= most else ""


def _cell_of(node: LexborNode) -> LexborNode | None:
    return enclosing(node, CELLS)

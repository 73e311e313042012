"""Prepares an RTF file: hidden text out, superscripts marked."""

import re

from local_websearch import UnreadableError
from local_websearch_plugins.office.prepared import SUPERSCRIPT, TINY_POINTS, Prepared

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = frozenset(
    b"u tab line bullet emdash endash lquote rquote ldblquote rdblquote".split()
)
"""Control words that stand for text."""
_HIDING = frozenset({b"v", b"deleted", b"fs", b"footnote"})
"""Hidden; deleted with changes tracked; tiny; and within a footnote whose mark is one of those."""
_UP, _DOWN = (b"{\\uc0 %s}" % mark.encode() for mark in SUPERSCRIPT)


def prepare(body: bytes) -> Prepared:
    pieces: list[bytes] = []
    groups: list[frozenset[bytes]] = [frozenset()]  # The effects that are on in each open group.
    position, is_marked = 0, False
    while token := _TOKEN.match(body, position):
        text, word, position = token[0], token[1], token.end()
        is_hidden, is_raised = not _HIDING.isdisjoint(groups[-1]), b"super" in groups[-1]
        is_text = word in _CHARACTERS or not (
            word or text in (b"{", b"}", b"\\*") or text.isspace()
        )
        if is_text and is_hidden:
            continue
        if is_marked and not is_text and text.strip(b"\r\n") and text != b" ":
            pieces.append(_DOWN)
            is_marked = False
        if is_text and is_raised and not is_marked:
            pieces.append(_UP)
            is_marked = True
        pieces.append(text)
        if text == b"{":
            groups.append(groups[-1])
        elif text == b"}":
            groups.pop()
            if len(groups) < 2:
                return Prepared(b"".join(pieces))
        elif word == b"bin":
            position += max(int(token[2] or 0), 0)
            pieces.pop()
        elif word:
            groups[-1] = _changed(groups[-1], word, token[2])
    raise UnreadableError("the RTF file is damaged or incomplete")


def _changed(effects: frozenset[bytes], word: bytes, number: bytes | None) -> frozenset[bytes]:
    """Returns the effects that are on after a control word."""
    if word == b"plain":
        return effects & {b"footnote"}
    if word == b"footnote" and effects & _HIDING:
        return frozenset({word})
    if word in (b"footnote", b"sub", b"nosupersub"):
        return effects - {b"super"}
    if word == b"fs":
        is_on = 0 < int(number or 0) <= 2 * TINY_POINTS
    elif word in (b"v", b"deleted", b"super"):
        is_on = number != b"0"
    else:
        return effects
    return effects | {word} if is_on else effects - {word}

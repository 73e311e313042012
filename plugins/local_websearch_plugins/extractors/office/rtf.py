"""Prepares an RTF file: hidden text out, superscripts marked."""

import re

from local_websearch import UnreadableError
from local_websearch_plugins.extractors.office.prepared import SUPERSCRIPT, Prepared

_TOKEN = re.compile(rb"\\([a-zA-Z]+)(-?\d{1,10})? ?|\\'..|\\.|[{}]|[^\\{}]+", re.DOTALL)
_CHARACTERS = frozenset(
    b"u tab line bullet emdash endash lquote rquote ldblquote rdblquote".split()
)
"""Control words that stand for text."""
_UP, _DOWN = (b"{\\uc0 %s}" % mark.encode() for mark in SUPERSCRIPT)


def prepare(body: bytes) -> Prepared:
    pieces: list[bytes] = []
    # For each open group: whether its text is hidden, and whether it is raised.
    groups = [(False, False)]
    position, is_marked = 0, False
    while token := _TOKEN.match(body, position):
        text, word, position = token[0], token[1], token.end()
        is_hidden, is_raised = groups[-1]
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
            groups[-1] = _changed(word, token[2], is_hidden, is_raised)
    raise UnreadableError("the RTF file is damaged or incomplete")


def _changed(
    word: bytes, number: bytes | None, is_hidden: bool, is_raised: bool
) -> tuple[bool, bool]:
    if word in (b"plain", b"footnote"):
        return is_hidden and word != b"plain", False
    if word == b"v":
        return number != b"0", is_raised
    if word in (b"super", b"sub", b"nosupersub"):
        return is_hidden, word == b"super" and number != b"0"
    return is_hidden, is_raised

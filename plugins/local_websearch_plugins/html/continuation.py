"""Finds in a page's source the signs of a list that its scripts continue.

Every page that is read without a browser is searched, so this builds no tree.
"""

import re

_BUTTON_TEXT = re.compile(
    rb">\s*+(?:load more|(?:show|view|see) more (?:results|items|posts|products|reviews|articles))"
)
_BUTTON_START = 400  # Bytes before its text, with its attributes and an icon.
_MARKED_LIST = re.compile(rb"""hx-trigger=["']?(?:revealed|intersect)|data-infinite-?scroll""")
_SCRIPT_START = re.compile(rb"<script(?:\s[^<>]{0,200})?>")
_SCRIPT_BYTES = 3000  # A longer script is a library, which has all these words whatever it does.
_ON_SCROLL = re.compile(rb"""intersectionobserver|onscroll\s*=|addeventlistener\(\s*["']scroll""")
_ADDS_TEXT = re.compile(
    rb"insertadjacenthtml|innerhtml\s*\+=|\bfetch\(|createelement\(.(?:li|tr|p|article)\b"
)


def continues(body: bytes) -> bool:
    """Say whether the page has a "Load more" button, or adds text as it is scrolled."""
    text = body.lower()
    for label in _BUTTON_TEXT.finditer(text):
        before = text[max(0, label.start() - _BUTTON_START) : label.start()]
        if before.rfind(b"<button") > before.rfind(b"</button"):
            return True
    for start in _SCRIPT_START.finditer(text):
        end = text.find(b"</script", start.end(), start.end() + _SCRIPT_BYTES)
        script = text[start.end() : end] if end > 0 else b""
        if _ON_SCROLL.search(script) and _ADDS_TEXT.search(script):
            return True
    return (b"hx-trigger" in text or b"data-infinite" in text) and bool(_MARKED_LIST.search(text))

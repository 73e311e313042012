"""Recognises a sign-in page by its form, in whatever language it is written."""

import re
from urllib.parse import unquote

from selectolax.lexbor import LexborHTMLParser, LexborNode

_SECRET_FIELDS = "input:is([type=password i], [autocomplete~=username i])"
_ACCOUNT_FIELDS = (
    "form input:is([type=email i], [name*=user i], [name*=login i]):not([type=hidden i])"
)
# As in `?next=/wiki/plans`: where the reader is sent on to afterwards.
_RETURN_ADDRESS = re.compile(r"[?&][^=&]+=(?:/|https?://)")

_HELP_TEXT = 300
"""Characters besides a form and links: a heading, a line on why, and one on where to get help."""
_HELP_TEXT_WITH_RETURN = 1500
"""A few paragraphs, such as terms of use, where the address shows that the page is in between."""
_LANDING_TEXT = 3000
"""A front page with a form and a sales pitch. Beyond it, the form is a box beside some content."""


def judge_sign_in(tree: LexborHTMLParser, url: str) -> tuple[bool, bool]:
    """Return whether a sign-in form is all that the page offers, and whether it leads with one.

    `tree` has lost its hidden parts, its navigation and its asides.
    """
    returns = bool(_RETURN_ADDRESS.search(unquote(url)))
    # Single sign-on asks for the account first, and for the password on the next page.
    field = tree.css_first(f"{_SECRET_FIELDS}, {_ACCOUNT_FIELDS}" if returns else _SECRET_FIELDS)
    if field is None or tree.body is None or tree.css_first("pre"):  # A listing documents a form.
        return False, False
    around = _ancestors(field)
    beside = (each for each in tree.css("main, article, [role=main]") if each.mem_id not in around)
    if any(_length(each) for each in beside):
        return False, False
    controls = tree.css("a, label, button")
    prose = _length(tree.body) - sum(map(_length, controls))
    return prose < (_HELP_TEXT_WITH_RETURN if returns else _HELP_TEXT), prose < _LANDING_TEXT


def _ancestors(node: LexborNode) -> set[int]:
    found, parent = set(), node.parent
    while parent is not None:
        found.add(parent.mem_id)
        parent = parent.parent
    return found


def _length(node: LexborNode) -> int:
    return len(" ".join(node.text().split()))

"""Refuses a page that is nested past the stated limit, at once.

The parser's time grows with the square of the depth (5 s at 40,000), so without this such a page
would hold a worker until its deadline.
"""

import re

from selectolax.lexbor import LexborHTMLParser

from local_websearch import LimitError

MOST_DEPTH = 5_000
"""Ten times what Chromium lays out, and still parsed in a twentieth of a second."""
_PIECE = re.compile(r"(?:<[^<]*+){1,250}+")
"""So many tags parse in no time however they nest. The limit is exact to within that many."""


def check_depth(html: str) -> None:
    if (tags := html.count("<")) <= MOST_DEPTH or tags - html.count("</") <= MOST_DEPTH:
        return
    depth = 0
    for piece in _PIECE.finditer(html):
        depth += _depth_at_end(piece[0])
        # A piece cannot know what it closes, nor that it lies in a script: the sum is too high.
        if depth > MOST_DEPTH and (depth := _depth_at_end(html[: piece.end()])) > MOST_DEPTH:
            raise LimitError(f"elements are nested more than {MOST_DEPTH:,} deep, the limit")


def _depth_at_end(html: str) -> int:
    node, depth = LexborHTMLParser(html).body, 0
    while node and (node := node.last_child):
        depth += node.is_element_node
    return depth

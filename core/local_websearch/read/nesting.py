"""Refuses HTML nested so deep that parsing it, which cannot be cancelled, would take minutes.

The depth comes from one pass over the tags, with the few rules of the HTML standard that decide
whether an element stays open.
"""

import re
from collections import defaultdict

from local_websearch.api.errors import LimitError
from local_websearch.config.limits import NESTING_DEPTH

_ATTRIBUTES = r"""[^>=]*+(?:=\s*+(?:"[^"]*+"|'[^']*+')?[^>=]*+)*+"""
_NAME_END = r"(?![^\s/>])"
_RAW_TEXT = "script|style|textarea|title|xmp|iframe|noembed|noframes"
_VOID = "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr"
# Unfinished markup matches to the page's end, so that no stretch is scanned again and again.
_TOKEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))"
    rf"|(?P<raw>{_RAW_TEXT}){_NAME_END}{_ATTRIBUTES}(?<!/)"
    rf"(?P<text>.*?)(?:</(?P=raw){_NAME_END}|\Z)"
    rf"|(?:{_VOID}|html|head|body){_NAME_END}{_ATTRIBUTES}"
    rf"|/(?P<end>[a-z][^\s/>]*+){_ATTRIBUTES}"
    rf"|(?P<start>[a-z][^\s/>]*+){_ATTRIBUTES}(?P<empty>(?<=/))?(?P<leaf>>[^<]*+</(?P=start)>)?)",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)

_CELLS = ("td", "th")
_SECTIONS = ("tbody", "thead", "tfoot")
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
# Elements that end one another go by one name.
_ALIASES = {
    name: group[0]
    for group in (_CELLS, _SECTIONS, _HEADINGS, ("dd", "dt"), ("svg", "math"), ("rt", "rp"))
    for name in group
}
_TABLE_PARTS = frozenset({"table", "tbody", "tr", "td", "caption", "colgroup"})
# Their start tag ends an open element of the same name: any in scope, or only its parent.
_END_THEIR_LIKE = (_TABLE_PARTS - {"table"}) | {"li", "dd", "p", "a", "nobr", "button"}
_END_THEIR_PARENT = frozenset({"option", "optgroup", "rt", "h1", "form"})
_NEVER_THEIR_OWN_CHILD = _END_THEIR_LIKE | _END_THEIR_PARENT
_SCOPES = frozenset({"table", "td", "caption", "object", "marquee", "applet", "template"})
_BLOCKS = _SCOPES | _TABLE_PARTS | {
    "address", "article", "aside", "blockquote", "button", "center", "dd", "details", "dir", "div",
    "dl", "fieldset", "figcaption", "figure", "footer", "form", "h1", "header", "li", "main",
    "menu", "nav", "ol", "pre", "section", "select", "summary", "ul",
}  # fmt: skip
_FORMATTING = frozenset(
    {
        "a",
        "b",
        "big",
        "code",
        "em",
        "font",
        "i",
        "nobr",
        "s",
        "small",
        "strike",
        "strong",
        "tt",
        "u",
    }
)


def check_depth(html: str) -> None:
    """Raise `LimitError` if elements are nested past the limit."""
    if html.count("<") - html.count("</") <= NESTING_DEPTH:
        return
    elements = _OpenElements()
    # Inside SVG a <style> can hold elements, so there its every `<` is taken for one.
    allowed = NESTING_DEPTH
    for token in _TOKEN.finditer(html):
        kind = token.lastgroup
        if kind == "end":
            elements.end(token["end"].lower())
            continue
        if kind in ("start", "empty"):
            elements.start(token["start"].lower(), self_closing=kind == "empty")
        elif kind == "text" and elements.in_svg:
            allowed -= token["text"].count("<")
        else:
            continue
        if elements.depth > allowed:
            raise LimitError(f"elements are nested more than {NESTING_DEPTH:,} deep, the limit")


class _OpenElements:
    """The parser's stack, in which finding an element or a boundary takes constant time."""

    def __init__(self) -> None:
        self._stack: list[str] = []
        self._places: defaultdict[str, list[int]] = defaultdict(lambda: [-1])
        self._blocks = [-1]
        self._scopes = [-1]
        self.depth = 0

    @property
    def in_svg(self) -> bool:
        return self._places["svg"][-1] > self._blocks[-1]

    def start(self, name: str, *, self_closing: bool) -> None:
        name = _ALIASES.get(name, name)
        if self_closing and (name == "svg" or (self.in_svg and name not in _BLOCKS)):
            return
        if name == "optgroup":
            self.end("option")
        places = self._places[name]
        if name in _NEVER_THEIR_OWN_CHILD and places[-1] >= 0:
            if places[-1] == len(self._stack) - 1:
                return
            self._end_its_like(name, places[-1])
        place = len(self._stack)
        self._stack.append(name)
        places.append(place)
        self.depth += 1
        if name in _BLOCKS:
            self._blocks.append(place)
            if name in _SCOPES:
                self._scopes.append(place)

    def end(self, name: str) -> None:
        name = _ALIASES.get(name, name)
        place = self._places[name][-1]
        if place < 0:
            return
        if place >= self._blocks[-1] or (name in _BLOCKS and place >= self._boundary(name)):
            self._close_from(place)
        elif name in _FORMATTING and place > self._scopes[-1]:
            # Misnested, as in <b><div></b>: it ends, and the blocks inside it stay open.
            self._places[name].pop()
            self._stack[place] = ""
            self.depth -= 1

    def _boundary(self, name: str) -> int:
        """The place of the element that hides earlier ones from this tag."""
        if name in _TABLE_PARTS:
            return self._places["table"][-1]
        if name in ("li", "dd"):
            return max(self._scopes[-1], *(self._places[each][-1] for each in ("ul", "ol", "dl")))
        return self._scopes[-1]

    def _end_its_like(self, name: str, place: int) -> None:
        if name in _FORMATTING:
            self.end(name)
        elif name in _END_THEIR_LIKE and place >= self._boundary(name):
            self._close_from(place)

    def _close_from(self, place: int) -> None:
        while len(self._stack) > place:
            if name := self._stack.pop():
                self._places[name].pop()
                self.depth -= 1
                if name in _BLOCKS:
                    self._blocks.pop()
                    if name in _SCOPES:
                        self._scopes.pop()

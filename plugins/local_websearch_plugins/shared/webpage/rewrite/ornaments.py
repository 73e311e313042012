"""Removes what site generators add around content: permalinks, gutters and toolbars."""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.markdown.listings import language_of
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    children,
    class_of,
    clear,
    element_after,
    element_before,
)
from local_websearch_plugins.shared.webpage.tags import HEADINGS, LABEL

_PERMALINK_MARKS = " \n\t\xa0\u200b¶#§🔗⚓\ufe0e\ufe0f\uf0c1"
_PERMALINKS = ("headerlink", "permalink", "anchor", "hash-link")
_GUTTER = re.compile(
    r"line-?n(?:o|um|r)|gutter|(?:^|[\s-])lnt?(?:$|[\s-])|blob-num|line_?num", re.IGNORECASE
)
_GUTTER_CANDIDATES = '[class*="line" i], [class*="gutter"], [class*="ln"], .gl'
_LINE_NUMBERS = re.compile(r"[\d\s.:|]*+")
_COPY = re.compile(r"\s*+(?:copy(?: code| to clipboard)?|copied!?)\s*+", re.IGNORECASE)
_NO_TOOLBAR = HEADINGS | {"dl", "ol", "p", "pre", "section", "table", "ul"}
_ADMONITIONS = ("admonition", "caution", "important", "note", "tip", "warning")
_LONGEST_LABEL = 20
"""Longer than the name of any language."""


def remove_ornaments(elements: Elements, listings: list[LexborNode]) -> None:
    for node in [node for node, href, _ in elements.links if "#" in href]:
        if _is_permalink(node):
            clear(node)
        elif _links_heading_to_page(node):
            del node.attrs["href"]
    for node in elements.of_class({"mw-editsection"}):
        clear(node)
    for box in elements.of_class(_ADMONITIONS):
        _demote_title(elements, box)
    seen: set[int] = set()
    for pre in listings:
        _tidy_listing(pre, seen)


def _demote_title(elements: Elements, admonition: LexborNode) -> None:
    """As a heading, its "Note" would seem to own the text after the box."""
    title = next(iter(children(admonition)), None)
    if title is not None and title.tag in HEADINGS - {"h1"} and "title" in class_of(title):
        words = elements.create("b", *title.iter(include_text=True))
        title.replace_with(elements.create(LABEL, words, id=title.id or ""), move=True)


def _links_heading_to_page(anchor: LexborNode) -> bool:
    """Such a link leads to the heading itself, or back to the table of contents."""
    in_heading = anchor.parent is not None and anchor.parent.tag in HEADINGS
    return in_heading and (anchor.attrs.get("href") or "").startswith("#")


def _is_permalink(anchor: LexborNode) -> bool:
    text = anchor.text()
    if not text.strip(_PERMALINK_MARKS):
        return bool(text.strip()) or anchor.css_first("img") is None
    classes = class_of(anchor)
    return text.strip().lower() in ("link", "permalink") and any(p in classes for p in _PERMALINKS)


def _is_gutter(node: LexborNode) -> bool:
    named = _GUTTER.search(class_of(node))
    return bool(named and node.tag not in ("pre", "code") and _LINE_NUMBERS.fullmatch(node.text()))


def _tidy_listing(pre: LexborNode, seen: set[int]) -> None:
    """`seen` are the wrappers already tidied for the sake of another listing."""
    for inner in pre.css(f"button, {_GUTTER_CANDIDATES}"):
        if inner.tag == "button" or _is_gutter(inner):
            clear(inner)
    node: LexborNode | None = pre
    for _ in range(WRAPPERS):
        if node is None or node.tag in ("body", "html") or node.mem_id in seen:
            break
        seen.add(node.mem_id)
        for neighbour in filter(None, (element_before(node), element_after(node))):
            if _is_gutter(neighbour) or (node.tag == "td" and _counts_lines(neighbour)):
                clear(neighbour)
            elif neighbour.tag not in _NO_TOOLBAR:
                _remove_copy_buttons(neighbour)
                label = neighbour.text(strip=True).lower()
                if 0 < len(label) < _LONGEST_LABEL and label == language_of(pre):
                    clear(neighbour)
        node = node.parent


def _counts_lines(cell: LexborNode) -> bool:
    numbers = cell.text().split()
    return len(numbers) > 1 and numbers == [str(n + 1) for n in range(len(numbers))]


def _remove_copy_buttons(toolbar: LexborNode) -> None:
    for node in toolbar.css('button, [class*="copy" i]'):
        is_named_so = node.tag == "button" and "copy" in class_of(node).lower()
        if is_named_so or _COPY.fullmatch(node.text()):
            clear(node)

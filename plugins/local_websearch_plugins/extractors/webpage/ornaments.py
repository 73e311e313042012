"""Removes what site generators add around content: permalinks, gutters and copy buttons."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.extractors.webpage.tags import BLOCK_LEVEL, HEADINGS, clear

_PERMALINK_MARKS = " \n\t\xa0\u200b¶#§🔗⚓\ufe0e\ufe0f\uf0c1"
_PERMALINKS = ("headerlink", "permalink", "anchor", "hash-link")
_GUTTER = re.compile(
    r"line-?n(?:o|um|r)|gutter|(?:^|[\s-])lnt?(?:$|[\s-])|blob-num|line_?num", re.IGNORECASE
)
_GUTTER_CANDIDATES = '[class*="line" i], [class*="gutter"], [class*="ln"], .gl'
_LINE_NUMBERS = re.compile(r"[\d\s.:|]*+")
_COPY = re.compile(r"\s*+(?:copy(?: code| to clipboard)?|copied!?)\s*+", re.IGNORECASE)
_LINE_TABLES = "td.blob-code, td.code > div.container"


def remove_ornaments(tree: LexborHTMLParser, body: LexborNode) -> None:
    for node in body.css('a[href*="#"], .mw-editsection'):
        if node.tag != "a" or _is_permalink(node):
            clear(node)
        elif _is_own_heading(node):
            del node.attrs["href"]
    _rebuild_listings(tree, body)
    for pre in tree.tags("pre"):
        _tidy_listing(pre)


def _rebuild_listings(tree: LexborHTMLParser, body: LexborNode) -> None:
    """Put in a `<pre>` the code that is set as a table of lines, or as a lone `<code>`."""
    tables = (_enclosing_table(cell) for cell in body.css(_LINE_TABLES))
    for table in {table.mem_id: table for table in tables if table}.values():
        listing = tree.create_node("pre")
        table.insert_before(listing, move=True)
        for cell in table.css("td.blob-code, td.code div.line"):
            listing.insert_child(cell.text().strip("\n") + "\n")
        table.decompose(recursive=False)
    for code in tree.tags("code"):
        if _stands_alone(code) and (code.css_first("br") or "\n" in code.text().strip()):
            listing = tree.create_node("pre")
            code.insert_before(listing, move=True)
            listing.insert_child(code, move=True)


def _stands_alone(code: LexborNode) -> bool:
    if code.parent is None or code.parent.tag not in ("div", "p", "figure", "section"):
        return False
    return all(
        side is None or side.is_empty_text_node or side.tag in BLOCK_LEVEL
        for side in (code.prev, code.next)
    )


def _is_own_heading(anchor: LexborNode) -> bool:
    """All of a heading, linked to itself."""
    heading = anchor.parent
    if heading is None or heading.tag not in HEADINGS or anchor.prev or anchor.next:
        return False
    return (anchor.attrs["href"] or "").startswith("#")


def _is_permalink(anchor: LexborNode) -> bool:
    text = anchor.text()
    if not text.strip(_PERMALINK_MARKS):
        return bool(text.strip()) or anchor.css_first("img") is None
    classes = anchor.attrs.get("class") or ""
    return text.strip().lower() in ("link", "permalink") and any(p in classes for p in _PERMALINKS)


def _enclosing_table(node: LexborNode | None) -> LexborNode | None:
    while node is not None and node.tag != "table":
        node = node.parent
    return node


def _is_gutter(node: LexborNode) -> bool:
    named = _GUTTER.search(node.attrs.get("class") or "")
    return bool(named and node.tag not in ("pre", "code") and _LINE_NUMBERS.fullmatch(node.text()))


def _tidy_listing(pre: LexborNode) -> None:
    for inner in pre.css(f"button, {_GUTTER_CANDIDATES}"):
        if inner.tag == "button" or _is_gutter(inner):
            clear(inner)
    node: LexborNode | None = pre
    for _ in range(3):
        if node is None or node.tag in ("body", "html"):
            break
        for neighbour in _neighbours(node):
            if _is_gutter(neighbour) or (node.tag == "td" and _counts_lines(neighbour)):
                clear(neighbour)
            elif neighbour.tag not in ("p", "pre"):
                _remove_copy_buttons(neighbour)
        node = node.parent


def _neighbours(node: LexborNode) -> list[LexborNode]:
    """The nearest element on each side."""
    before, after = node.prev, node.next
    while before is not None and not before.is_element_node:
        before = before.prev
    while after is not None and not after.is_element_node:
        after = after.next
    return [each for each in (before, after) if each is not None]


def _counts_lines(cell: LexborNode) -> bool:
    numbers = cell.text().split()
    return len(numbers) > 1 and numbers == [str(n + 1) for n in range(len(numbers))]


def _remove_copy_buttons(toolbar: LexborNode) -> None:
    for node in toolbar.css('button, [class*="copy" i]'):
        if (
            "copy" in (node.attrs.get("class") or "").lower() and node.tag == "button"
        ) or _COPY.fullmatch(node.text()):
            clear(node)

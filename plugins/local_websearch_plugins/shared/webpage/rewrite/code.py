"""Makes `<pre>` of listings that are set some other way, and `<code>` of signatures."""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import (
    anchor_of,
    class_of,
    clear,
    enclosing,
)
from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL, HEADINGS, WITHOUT_PROSE

_HOLDS_LISTINGS = BLOCK_LEVEL - HEADINGS - {"caption", "dt", "pre", "summary", "td", "th"}
_LINE_CELLS = "td.blob-code, td.code div.line"
_EDITOR_LINES = frozenset({"cm-line", "view-line", "ace_line"})
_SIGNATURES = frozenset(
    """cmdsynopsis code-header func_signature funcprototype member-signature memname
    method-signature methodsynopsis sig signature tsd-signature""".split()  # noqa: SIM905
)
_CALL = re.compile(r"(?:[\w.:*&<>\[\]]+ ){0,3}[*&]*[\w.:$]+\(.*\)(?: ?(?:->|→|:) ?\S.*|;)?")
_LONGEST_SIGNATURE = 2_000
"""Room for a constructor with fifty typed parameters."""


def gather_listings(elements: Elements, styled: list[LexborNode]) -> list[LexborNode]:
    """Returns all the listings. `styled` are the elements that their style makes one."""
    listings = elements.tagged("pre")
    cells = elements.of_class({"blob-code", "code"})
    tables = (enclosing(cell, ("table",)) for cell in cells if cell.tag == "td")
    for table in dict.fromkeys(filter(None, tables)):
        if lines := [cell.text().strip("\n") + "\n" for cell in table.css(_LINE_CELLS)]:
            listings.append(elements.create("pre", *lines))
            table.replace_with(listings[-1], move=True)
    for area in elements.tagged("textarea"):
        if ("readonly" in area.attrs or "code" in class_of(area)) and "\n" in area.text().strip():
            listings.append(elements.create("pre", area.text()))
            area.insert_before(listings[-1], move=True)
    editors = filter(None, (line.parent for line in elements.of_class(_EDITOR_LINES)))
    for node in dict.fromkeys((*styled, *editors, *elements.tagged("xmp", "listing"))):
        if node.tag != "pre" and not node.css_first("pre") and not enclosing(node, ("pre",)):
            listings.append(elements.wrap_contents(node, "pre"))
    for code in elements.tagged("code"):
        if _stands_alone(code) and (code.css_first("br") or "\n" in code.text().strip()):
            listings.append(elements.create("pre"))
            code.insert_before(listings[-1], move=True)
            listings[-1].insert_child(code, move=True)
    return listings


def _stands_alone(code: LexborNode) -> bool:
    if code.parent is None or code.parent.tag not in _HOLDS_LISTINGS:
        return False
    return all(
        side is None or side.is_empty_text_node or side.tag in BLOCK_LEVEL
        for side in (code.prev, code.next)
    )


def write_signatures(elements: Elements) -> None:
    """Generators set each part of a signature in a style of its own. As code, it is exact."""
    named = {node for node in elements.of_class(_SIGNATURES) if _is_signature(node)}
    parts = elements.of_class({"descname", "sig-name"})
    named.update(filter(None, (enclosing(part, ("dt",)) for part in parts)))
    for node in (*named, *(t for t in elements.tagged("dt") if t not in named and _is_call(t))):
        if not node.css_first("pre, table") and not enclosing(node, ("pre", "code")):
            _as_code(elements, node)


def _is_signature(node: LexborNode) -> bool:
    """On a forum, a `signature` is what a member puts under each post."""
    text = " ".join(node.text().split())
    if len(text) > _LONGEST_SIGNATURE:
        return False
    is_doubtful = node.tag != "dt" and not {"sig", "signature"}.isdisjoint(class_of(node).split())
    return not is_doubtful or bool(_CALL.fullmatch(text))


def _is_call(term: LexborNode) -> bool:
    text = term.text()
    if "(" not in text or len(text) > _LONGEST_SIGNATURE:
        return False
    return bool(_CALL.fullmatch(" ".join(text.split())))


def _as_code(elements: Elements, node: LexborNode) -> None:
    """One span for each line. The ids inside it stay, and so does a link to the source."""
    lines, after = [""], []
    pending = [*reversed(list(node.iter(include_text=True)))]
    names = [name for inner in node.css("[id], a[name]") if (name := anchor_of(inner))]
    while pending:
        inner = pending.pop()
        if inner.tag == "a" and inner.text(strip=True) == "[source]":
            after.append(inner)
        elif inner.is_text_node:
            lines[-1] += inner.text_content or ""
        elif inner.tag not in WITHOUT_PROSE:
            if inner.tag in ("br", "p"):
                lines.append("")
            elif inner.tag in BLOCK_LEVEL:
                lines[-1] += " "
            pending += reversed(list(inner.iter(include_text=True)))
    clear(node)
    for name in names:
        node.insert_child(elements.create("span", id=name), move=True)
    for number, line in enumerate(filter(str.strip, lines)):
        if number:
            node.insert_child(elements.create("br"), move=True)
        node.insert_child(elements.create("code", " ".join(line.split())), move=True)
    for link in after:
        node.insert_child(elements.create("span", " ", link), move=True)

"""Writes out the icons that are values: the ticks and crosses of comparisons."""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.markdown.tables import data_rows
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    class_of,
    enclosing,
    short_text,
)
from local_websearch_plugins.shared.webpage.rewrite.embeds import label_of
from local_websearch_plugins.shared.webpage.tags import CELLS

_TICK, _CROSS = "✓", "✗"
_LIGATURES = {"check": _TICK, "done": _TICK, "close": _CROSS, "clear": _CROSS}
"""An icon font draws these words."""
_NO = re.compile(
    r"(?<![a-z])(?:cross|times|xmark|close|cancel|false|ban|minus|remove|excluded|no(?![-_])"
    r"|(?:un|not?[-_ ])(?:check(?:ed)?|available|supported|included)"
    r"|(?:icon|bi|lucide|feather|circle|square)[-_]x|x[-_](?:circle|mark|icon|lg|square))(?![a-z])"
)
_YES = re.compile(
    r"(?<![a-z])(?:check(?:ed|mark)?|tick|yes|true|done|ok|included|available|supported)(?![a-z])"
)
_ANSWERS = frozenset(
    {"yes", "no", "included", "not included", "available", "not available", "unavailable"}
    | {"supported", "not supported", "unsupported", "excluded"}
)
_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_ICONS = "svg, img, :is(i, span, div, b, em):empty, td[class]:empty"
_LONGEST_LABEL = 30
"""Room for "Not available in this plan", but not for an instruction."""


def write_icons(elements: Elements) -> None:
    for icon in elements.class_containing("material-icons", "material-symbols"):
        if (sign := _LIGATURES.get(icon.text(strip=True))) and _is_value(icon):
            icon.replace_with(f" {sign} ")
    unknown: dict[str, int] = {}
    for table in elements.tagged("table"):
        if not enclosing(table, CELLS) and table.css_first(_ICONS) and data_rows(table):
            for cell in table.css("td"):
                if short_text(cell) == "" and (value := _cell_value(cell, unknown)):
                    cell.insert_child(value)
    named = elements.class_containing("times", "xmark", "cross", "n-close", "n-x", "bi-x")
    marked: set[int] = set()
    for icon in (*elements.tagged("svg"), *named, *elements.having("role", "img")):
        item = enclosing(icon, ("li", "dd", "p", "a", "button", "td"))
        if item is not None and item.tag in ("li", "dd", "p") and item.mem_id not in marked:
            marked.add(item.mem_id)
            _mark_item(icon, item)


def _is_value(icon: LexborNode) -> bool:
    holder = enclosing(icon, ("td", "li", "a", "button"))
    return holder is not None and holder.tag in ("td", "li")


def _cell_value(cell: LexborNode, unknown: dict[str, int]) -> str:
    """Icons that say nothing of themselves are numbered, so that like can be told from unlike."""
    if cell.css_first('img[alt]:not([alt=""]), input, button, a[href]'):
        return ""
    nodes = cell.css("*")[: 2 * WRAPPERS]
    labels = filter(None, map(label_of, nodes))
    if label := next((label for label in labels if len(label) <= _LONGEST_LABEL), ""):
        return label
    if sign := next(filter(None, map(_sign, reversed(nodes))), ""):
        return sign
    drawing = cell.css_first("svg")
    return f"[icon {unknown.setdefault(drawing.html or '', len(unknown) + 1)}]" if drawing else ""


def _mark_item(icon: LexborNode, item: LexborNode) -> None:
    """In a list of features, what is crossed out would read as included."""
    if icon.tag not in ("svg", "i", "span") or (icon.tag != "svg" and short_text(icon) != ""):
        return
    label = label_of(icon).lower()
    if label in _ANSWERS:
        icon.insert_before(f" {_CROSS if _NO.search(label) else _TICK} ")
    elif item.tag == "li" and not label and _sign(icon) == _CROSS and short_text(item):
        icon.insert_before(f" {_CROSS} ")


def _sign(icon: LexborNode) -> str:
    """By its class, its file's name or the name of the symbol that it uses."""
    symbol = icon.css_first("use") if icon.tag == "svg" else None
    files = (*map(icon.attrs.get, ("src", "data-src", "data-icon", "data-testid", "name")),)
    files += (*symbol.attributes.values(),) if symbol else ()
    names = " ".join((class_of(icon), *(f.rpartition("/")[2][:100] for f in files if f)))
    names = _CAMEL_CASE.sub("-", names).lower()
    return _CROSS if _NO.search(names) else _TICK if _YES.search(names) else ""

"""Writes what a form shows: ticked boxes, chosen options and the values in its fields."""

from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import WRAPPERS, ancestors

_SHOWS_ITS_VALUE = frozenset(
    {"text", "number", "date", "time", "datetime-local", "month", "week", "url", "email", "tel"}
)
_LONGEST_VALUE = 200
"""A command or an address to copy. A field shows only the start of its value."""


def write_controls(elements: Elements) -> None:
    for node in elements.tagged("input"):
        kind = (node.attrs.get("type") or "text").lower()
        if kind == "checkbox" and _begins_item(node):
            node.insert_before("[x] " if "checked" in node.attrs else "[ ] ")
        elif kind in _SHOWS_ITS_VALUE:
            _write_value(node, node.attrs.get("value") or "")
    for node in elements.tagged("select"):
        # An option with an empty value is a prompt, such as "Choose one".
        chosen = node.css('option[selected]:not([value=""],[disabled])')
        _write_value(node, ", ".join(each.text().strip() for each in chosen))


def _write_value(control: LexborNode, value: str) -> None:
    if value := " ".join(value.split()):
        shown = value if len(value) <= _LONGEST_VALUE else f"{value[:_LONGEST_VALUE]}…"
        control.insert_before(f" [{shown}] ")


def _begins_item(checkbox: LexborNode) -> bool:
    node = checkbox
    for parent in islice(ancestors(checkbox), WRAPPERS):
        before = node.prev
        if before is not None and not (before.is_empty_text_node and before.prev is None):
            break
        if parent.tag in ("li", "td"):
            return True
        node = parent
    return False

"""Recognises notes, and the marks in the text that call them."""

import re
from collections.abc import Container, Iterable, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    ancestors,
    class_of,
    element_before,
    enclosing,
    short_text,
)

MARK = re.compile(r"(?i)[\[(]?(?:(?:note ?)?\d{1,3}|[a-z]|[ivx]{2,4}|[*†‡§⊕¹²³⁰⁴-⁹]{1,3})[\]).]?")
"""The text of a mark."""
_NOTE_NAME = re.compile(
    r"(?:foot|end|side|margin)[-_]?note|(?<![a-z])(?:fn|ftn|notes?|annotation)(?![a-z])"
)
_CALLS = ("href", "aria-describedby", "aria-details", "data-footnote", "data-note", "data-id")
_CALLERS = 'a[href^="#"], [aria-describedby], [aria-details], [data-footnote], [data-note]'
_CONTROLS = ("a", "button", "label", "sup")


def called_notes(
    elements: Elements, closed: list[LexborNode], hidden: Container[LexborNode]
) -> Iterator[LexborNode]:
    """Of the closed elements, the notes that a visible mark opens, and the lists of those."""
    body, linked = elements.body, {href[1:] for _, href, _ in elements.links if href[0] == "#"}
    closed = [n for n in closed if n.is_element_node and (n.id in linked or _is_named_as_note(n))]
    if not closed:
        return
    marks = [node for node in body.css(_CALLERS) if _is_mark(node, hidden)]
    called, surely_called = _targets(marks), _targets(filter(_is_surely_mark, marks))
    targets = (node for node in body.css("[id]") if node.id in called) if called else ()
    holders = {each for node in targets for each in (node, *islice(ancestors(node), WRAPPERS))}
    for node in closed:
        is_called = node in holders or follows_mark(node, hidden)
        if (is_called and _is_named_as_note(node)) or node.id in surely_called:
            yield node


def _targets(marks: Iterable[LexborNode]) -> set[str]:
    return {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in _CALLS} - {""}


def _is_surely_mark(mark: LexborNode) -> bool:
    is_raised = enclosing(mark, ("sup",), 1) or mark.css_first("sup")
    return bool(is_raised) or mark.attrs.get("role") == "doc-noteref"


def called_by_controls(elements: Elements) -> set[str]:
    """The ids that are opened by marks other than links."""
    if not [*elements.having("popover"), *elements.having("role", "note", "tooltip")]:
        return set()
    names = (*_CALLS[1:], "popovertarget", "aria-controls")
    controls = elements.body.css(", ".join(f"[{name}]" for name in names))
    marks = (control for control in controls if _is_mark(control, ()))
    return {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in names} - {""}


def _is_named_as_note(node: LexborNode) -> bool:
    role = node.attrs.get("role")
    names = f"{class_of(node)} {node.id} {role}".lower()
    may_be = "not" in names or "fn" in names or "ftn" in names  # Spares most the pattern.
    return role == "tooltip" or (may_be and bool(_NOTE_NAME.search(names)))


def _is_mark(node: LexborNode, hidden: Container[LexborNode]) -> bool:
    if not MARK.fullmatch(short_text(node) or "") and node.attrs.get("role") != "doc-noteref":
        return False
    return not any(each in hidden for each in (node, *ancestors(node)))


def follows_mark(note: LexborNode, hidden: Container[LexborNode]) -> bool:
    """A note within a line needs no id: it comes right after its control."""
    before = element_before(note)
    if before is not None and before.tag == "input":
        before = element_before(before)
    if note.tag != "span" or before is None or before.tag not in _CONTROLS:
        return False
    return _is_mark(before, hidden) or (before.tag == "label" and "for" in before.attrs)

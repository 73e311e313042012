"""Recognises notes, and the marks in the text that call them."""

import re
from collections.abc import Container, Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    ancestors,
    class_of,
    element_before,
    short_text,
)

MARK = re.compile(r"(?i)[\[(]?(?:(?:note ?)?\d{1,3}|[a-z]|[ivx]{2,4}|[*†‡§⊕¹²³⁰⁴-⁹]{1,3})[\]).]?")
"""The text of a mark."""
_NOTE_NAME = re.compile(
    r"(?i)(?:foot|end|side|margin)[-_]?note|(?<![a-z])(?:fn|ftn|notes?|annotation)(?![a-z])"
)
_CALLS = ("href", "aria-describedby", "aria-details", "data-footnote", "data-note", "data-id")
_CALLERS = 'a[href^="#"], [aria-describedby], [aria-details], [data-footnote], [data-note]'
_CONTROLS = ("a", "button", "label", "sup")


def called_notes(
    body: LexborNode, closed: list[LexborNode], hidden: Container[LexborNode]
) -> Iterator[LexborNode]:
    """Of the closed elements, the notes that a visible mark opens, and the lists of those."""
    named = [node for node in closed if _is_named_as_note(node)]
    if not named:
        return
    marks = (node for node in body.css(_CALLERS) if _is_mark(node, hidden))
    called = {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in _CALLS} - {""}
    targets = (node for node in body.css("[id]") if node.id in called)
    holders = {each for node in targets for each in (node, *islice(ancestors(node), WRAPPERS))}
    for node in named:
        if node in holders or _follows_mark(node, hidden):
            yield node


def called_by_controls(elements: Elements) -> set[str]:
    """The ids that are opened by marks other than links."""
    if not [*elements.having("popover"), *elements.having("role", "note", "tooltip")]:
        return set()
    names = (*_CALLS[1:], "popovertarget", "aria-controls")
    controls = elements.body.css(", ".join(f"[{name}]" for name in names))
    marks = (control for control in controls if _is_mark(control, ()))
    return {(mark.attrs.get(name) or "").lstrip("#") for mark in marks for name in names} - {""}


def _is_named_as_note(node: LexborNode) -> bool:
    role = node.attrs.get("role") if node.is_element_node else None
    return role == "tooltip" or bool(_NOTE_NAME.search(f"{class_of(node)} {node.id} {role}"))


def _is_mark(node: LexborNode, hidden: Container[LexborNode]) -> bool:
    if not MARK.fullmatch(short_text(node) or "") and node.attrs.get("role") != "doc-noteref":
        return False
    return not any(each in hidden for each in (node, *ancestors(node)))


def _follows_mark(note: LexborNode, hidden: Container[LexborNode]) -> bool:
    """A note within a line needs no id: it comes right after its control."""
    before = element_before(note)
    if before is not None and before.tag == "input":
        before = element_before(before)
    if note.tag != "span" or before is None or before.tag not in _CONTROLS:
        return False
    return _is_mark(before, hidden) or (before.tag == "label" and "for" in before.attrs)

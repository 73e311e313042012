"""Puts together what a browser would: streamed parts, shadow trees, inline frames."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import element_before
from local_websearch_plugins.shared.webpage.rewrite.embeds import is_visible_frame

# React sends a late part as `<div hidden id="S:1">`, for the place of `<template id="B:1">`.
_PART = re.compile(r"(.*)S:([0-9a-f]+)")
_LONGEST_STAND_IN = 50
"""Nodes. A spinner or a skeleton has few, and a missing end must not cost a scan of the page."""


def assemble(elements: Elements) -> None:
    templates = elements.tagged("template")
    parts = [node for node in elements.having("hidden") if node.tag != "template"]
    _place_parts(parts, {template.id: template for template in templates})
    shadows = [template for template in templates if "shadowrootmode" in template.attrs]
    for template in shadows:
        for fragment in template.template_fragments()[:1]:
            for child in list(fragment.iter(include_text=True)):
                template.insert_before(child, move=True)
    for fallback in elements.tagged("noscript"):
        _lend_source(fallback)
    frames = [frame for frame in elements.tagged("iframe") if frame.attrs.get("srcdoc")]
    for frame in frames:
        _inline(elements, frame)
    if shadows or frames or any("hidden" not in part.attrs for part in parts):
        elements.refresh()


def _lend_source(fallback: LexborNode) -> None:
    """A lazy image may have its address only in the copy for readers without scripts."""
    image = element_before(fallback)
    if image is None or image.tag != "img":
        return
    is_blank = (image.attrs.get("src") or "data:").startswith("data:")
    if is_blank and (copy := LexborHTMLParser(fallback.text()).css_first("img[src]")):
        image.attrs["src"] = copy.attrs["src"]


def _inline(elements: Elements, frame: LexborNode) -> None:
    """The stand-in keeps the frame's attributes, and so is hidden if the frame was."""
    if is_visible_frame(frame):
        attributes = {name: value or "" for name, value in frame.attributes.items()}
        page = elements.create("div")
        page.inner_html = attributes.pop("srcdoc")
        page.strip_tags(["style", "base"])  # They would bear on the page around it.
        frame.replace_with(elements.create("div", page, **attributes), move=True)


def _place_parts(parts: list[LexborNode], places: dict[str | None, LexborNode]) -> None:
    for part in parts:
        if named := _PART.fullmatch(part.id or ""):
            del part.attrs["hidden"]
            prefix, number = named.groups()
            if place := places.pop(f"{prefix}B:{number}", None):
                _remove_stand_in(place)
            if place := place or places.pop(f"{prefix}P:{number}", None):
                _move(part, place)


def _move(part: LexborNode, place: LexborNode) -> None:
    ancestor = place.parent
    while ancestor is not None:
        if ancestor.mem_id == part.mem_id:
            return
        ancestor = ancestor.parent
    place.insert_before(part, move=True)
    part.unwrap()


def _remove_stand_in(place: LexborNode) -> None:
    """The "Loading…" that runs from the place to its closing `<!--/$-->`."""
    stand_in: list[LexborNode] = []
    depth, node = 0, place.next
    while node is not None and len(stand_in) < _LONGEST_STAND_IN:
        comment = node.comment_content or ""
        depth += comment.startswith("$") - (comment == "/$")
        if depth < 0:
            for each in stand_in:
                each.decompose(recursive=False)
            return
        stand_in.append(node)
        node = node.next

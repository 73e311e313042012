"""Finishes what a browser would as the page arrives: streamed parts and shadow trees."""

import re

from selectolax.lexbor import LexborNode

# React sends a late part as `<div hidden id="S:1">`, for the place of `<template id="B:1">`.
_PART = re.compile(r"(.*)S:([0-9a-f]+)")
_LONGEST_STAND_IN = 50


def assemble(body: LexborNode) -> None:
    found = body.css('template, [hidden][id*="S:"]')
    templates = [node for node in found if node.tag == "template"]
    places = {template.id: template for template in templates}
    for part in (node for node in found if node.tag != "template"):
        if named := _PART.fullmatch(part.id or ""):
            del part.attrs["hidden"]
            prefix, number = named.groups()
            if place := places.pop(f"{prefix}B:{number}", None):
                _remove_stand_in(place)
            if place := place or places.pop(f"{prefix}P:{number}", None):
                _move(part, place)
    for template in templates:
        if "shadowrootmode" in template.attrs:
            for fragment in template.template_fragments()[:1]:
                for child in list(fragment.iter(include_text=True)):
                    template.insert_before(child, move=True)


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

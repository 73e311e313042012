"""Assembles a page as a browser would, removes its ornaments, and mends its tables."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.html.css import concealment
from local_websearch_plugins.html.inline import language_of
from local_websearch_plugins.html.links import PLACEHOLDER
from local_websearch_plugins.html.nodes import (
    HEADINGS,
    LABEL,
    WRAPPERS,
    Elements,
    children,
    class_of,
    clear,
    element_after,
    element_before,
    enclosing,
    short_text,
)
from local_websearch_plugins.html.widgets import is_visible_frame, label_of

# React sends a late part as `<div hidden id="S:1">`, for the place of `<template id="B:1">`.
_PART = re.compile(r"(.*)S:([0-9a-f]+)")
_OF_POSTS = frozenset({"author", "depth", "score"})
_LONGEST_STAND_IN = 50
"""Nodes. A spinner or a skeleton has few, and a missing end must not cost a scan of the page."""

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
_POPUP = re.compile(
    r"(?i)pop-?(?:up|over)|tool-?tip|quick-?info|hover[-_]*(?:card|info|doc|text|box)"
)
_POPUP_BODY = re.compile(
    r"(?i)(?:up|over|tip)[-_]*(?:text|content|body|box)|hover[-_]*(?:card|info)"
)
_CHANGE = re.compile(
    r"(?<![a-z])(?:(?P<added>add(?:ed|ition)?|ins(?:ert(?:ed|ion)?)?|plus)"
    r"|remov(?:ed?|al)|del(?:et(?:ed?|ion))?|minus)(?![a-z])"
)
_CODE_DEPTH = 8
"""How far within its listing a highlighter puts a token."""
_LONGEST_LABEL = 20
"""Longer than the name of any language."""

_ADMONITION = re.compile(
    r"(?i)admonition|(?<![a-z])(?:[a-z]?mbox|note|tip|warning|caution|important|danger)(?![a-z])"
)
_CELL_ROLES = {"cell": "td", "gridcell": "td", "columnheader": "th", "rowheader": "th"}
_CELLS = ", ".join(f"[role={role}]" for role in _CELL_ROLES)
_SPANS = ("colspan", "rowspan")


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
        _lend_source(elements, fallback)
    # A post that is a custom element would be taken for a run of text.
    posts = [node for node in elements.having("author") if "-" in (node.tag or "")]
    for post in posts:
        box = elements.wrap_contents(post, "div")
        box.attrs["class"] = post.tag
        for name in _OF_POSTS.intersection(post.attributes):
            box.attrs[name] = post.attrs[name]
    frames = [frame for frame in elements.tagged("iframe") if frame.attrs.get("srcdoc")]
    for frame in frames:
        _inline(elements, frame)
    if shadows or frames or posts or any("hidden" not in part.attrs for part in parts):
        elements.refresh()


def _lend_source(elements: Elements, fallback: LexborNode) -> None:
    """Restores a lazy image from its copy in `<noscript>`, which alone may have its address."""
    markup = fallback.text().strip()
    if not markup.startswith(("<img", "<picture")) or fallback.parent is None:
        return
    beside = [node for node in (element_before(fallback), element_after(fallback)) if node]
    wordless = (node for node in beside if short_text(node) == "")
    image = next(filter(None, (node.css_first("img") for node in wordless)), None)
    if image and image.attrs.get("alt") and _has_source(image):
        return
    copy = LexborHTMLParser(markup).css_first("img[src]")
    if (
        copy is None
        or not is_visible_frame(copy)
        or concealment(copy.attrs.get("style") or "")
        or "hidden" in copy.attrs
    ):
        return
    if image is None and copy.attrs.get("alt") and fallback.parent.tag not in ("head", "body"):
        fallback.insert_before(image := elements.create("img"), move=True)
    if image is not None:
        image.attrs["alt"] = image.attrs.get("alt") or copy.attrs.get("alt") or ""
        if not _has_source(image):
            image.attrs["src"] = copy.attrs["src"]


def _has_source(image: LexborNode) -> bool:
    source = image.attrs.get("src") or "data:"
    return not source.startswith("data:") and not PLACEHOLDER.search(source)


def _inline(elements: Elements, frame: LexborNode) -> None:
    """Replaces a frame by its `srcdoc`.

    The stand-in keeps the frame's attributes, and so is hidden if the frame was.
    """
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
    """Removes the "Loading…" that runs from the place to its closing `<!--/$-->`."""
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
    if listings or elements.tagged("code"):
        _remove_hover_text(elements)
    if listings:
        _mark_changed_lines(elements)


def _remove_hover_text(elements: Elements) -> None:
    """Removes the types and notes that pop up over a name in code."""
    named = elements.of_class(
        filter(_POPUP.search, elements.class_names_containing("pop", "tip", "info", "hover"))
    )
    for node in (*named, *elements.having("role", "tooltip")):
        if (holder := node.parent) is None or not enclosing(node, ("pre", "code"), _CODE_DEPTH):
            continue
        # The name that opens a popup is often classed as one too. It stands right in its line.
        beside = short_text(holder, {node}) or ""
        is_beside_name = holder.tag not in ("pre", "code") and "line" not in class_of(holder)
        is_beside_name &= bool(beside) and " " not in beside
        is_body = node.attrs.get("role") == "tooltip" or _POPUP_BODY.search(class_of(node))
        if is_beside_name or (is_body and beside):
            node.decompose(recursive=False)


def _mark_changed_lines(elements: Elements) -> None:
    """Notes which lines of a listing are shown as added or removed, by their colour alone."""
    names = elements.class_names_containing("add", "ins", "plus", "remov", "del", "minus")
    named = elements.of_class(filter(_CHANGE.search, names))
    for node in (*named, *elements.tagged("ins", "del"), *elements.having("data-diff")):
        if not enclosing(node, ("pre",), _CODE_DEPTH):
            continue
        change = _CHANGE.search(f"{node.attrs.get('data-diff')} {class_of(node)} {node.tag}")
        if change and _is_whole_line(node):
            node.attrs["data-diff"] = "+" if change["added"] else "-"
        elif node.tag in ("ins", "del"):  # As `git diff --word-diff` writes a part of a line.
            node.insert_before("{+" if node.tag == "ins" else "[-")
            node.insert_after("+}" if node.tag == "ins" else "-]")


def _is_whole_line(node: LexborNode) -> bool:
    if node.tag == "div" or "line" in class_of(node).lower():
        return True
    before, after = (side.text() if side else "\n" for side in (node.prev, node.next))
    opens = before.rstrip(" \t").endswith("\n")
    return opens and (after.startswith("\n") or node.text().endswith("\n"))


def _demote_title(elements: Elements, admonition: LexborNode) -> None:
    """Makes a label of an admonition's heading.

    As a heading, its "Note" would seem to own the text after the box.
    """
    title = next(iter(children(admonition)), None)
    if title is not None and title.tag in HEADINGS - {"h1"} and "title" in class_of(title):
        words = elements.create("b", *title.iter(include_text=True))
        title.replace_with(elements.create(LABEL, words, id=title.id or ""), move=True)


def _links_heading_to_page(anchor: LexborNode) -> bool:
    """Whether a link in a heading leads to that heading, or back to the table of contents."""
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
    """Removes a listing's gutter, buttons and language label.

    `seen` are the wrappers already tidied for the sake of another listing.
    """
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


def tidy_tables(elements: Elements) -> None:
    for table in elements.tagged("table"):
        groups = children(table)
        for foot in (group for group in groups[:-1] if group.tag == "tfoot"):
            table.insert_child(foot, move=True)  # Where a browser shows it.
        if _is_admonition(table):
            _flatten_admonition(elements, table)
    roles = elements.by_value("role")
    for grid in (*roles.get("table", ()), *roles.get("grid", ())):
        if grid.tag != "table" and len(grid.css("table, [role=table], [role=grid]")) == 1:
            _build_table(elements, grid)


def _is_admonition(table: LexborNode) -> bool:
    """Whether a table only lays out a note.

    An icon or a word in one cell, and the text in another. DocBook adds a row for a title.
    """
    names = f"{class_of(table)} {table.attrs.get('summary')} {class_of(table.parent or table)}"
    if not _ADMONITION.search(names):
        return False
    rows = [children(row) for group in children(table) for row in children(group)]
    return [len(row) for row in rows if row and row[0].tag != "col"] in ([2], [2, 1], [1, 1])


def _flatten_admonition(elements: Elements, table: LexborNode) -> None:
    table.attrs["role"] = "presentation"
    cells = [cell for group in children(table) for row in children(group) for cell in children(row)]
    labels = [short_text(cell) for cell in cells[:-1]]
    if None in labels:
        return
    names = (label_of(icon).strip("[]") for icon in cells[0].css("*"))
    label = " ".join(filter(None, labels)) or next(filter(None, names), "")
    for cell in cells[:-1]:
        clear(cell)
    cells[0].insert_child(elements.create(LABEL, elements.create("b", label)), move=True)


def _build_table(elements: Elements, grid: LexborNode) -> None:
    """Builds a table of the boxes that have the roles of rows and cells."""
    if grid.css_first("[role=row] [role=row]"):
        return
    rows = [cells for row in grid.css("[role=row]") if (cells := row.css(_CELLS))]
    if len(rows) < 2:
        return
    body = elements.create("tbody")
    for cells in rows:
        body.insert_child(row := elements.create("tr"), move=True)
        for cell in cells:
            spans = {name: cell.attrs.get(f"aria-{name}") or "1" for name in _SPANS}
            tag = _CELL_ROLES[(cell.attrs["role"] or "").lower()]
            row.insert_child(elements.create(tag, cell, **spans), move=True)
    grid.insert_child(elements.create("table", body), move=True)

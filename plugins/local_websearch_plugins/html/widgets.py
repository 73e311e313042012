"""Writes out what is shown but is not text: form fields, frames, drawings, icons and tabs."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import (
    CELLS,
    EMBED,
    HEADINGS,
    LABEL,
    TEX,
    WRAPPERS,
    Elements,
    ancestors,
    children,
    class_of,
    clear,
    element_after,
    enclosing,
    is_on_page,
    prepend,
    short_text,
)
from local_websearch_plugins.html.tables import data_rows

_SHOWS_ITS_VALUE = frozenset(
    {"text", "number", "date", "time", "datetime-local", "month", "week", "url", "email", "tel"}
)
_LONGEST_VALUE = 200
"""A command or an address to copy. A field shows only the start of its value."""

_KINDS = {
    **dict.fromkeys(("embed", "iframe", "object"), "Frame"),
    "audio": "Audio",
    "video": "Video",
}
_ADVERT = re.compile(r"(?<![a-z])ads?(?![a-z])|advert|doubleclick|tagmanager|captcha|/plugins/like")
_PIXELS = re.compile(r"\s*(\d{1,6})(?:\.\d*)?(?:px)?\s*")
_ICON_SIZE = 64
"""Pixels. Sets of icons go up to this size."""
_LONGEST_CAPTION = 40
"""A label in a diagram is a few words. A sentence may lie unseen, off the canvas or under a box."""
_MOST_LABELS = 50
"""More than the description that is written has room for."""
_GROUP_DEPTH = 12
"""Drawing programs nest groups less deeply."""
_UNDRAWN = frozenset({"defs", "symbol", "mask", "clipPath", "pattern", "metadata", "desc"})
_BLANKING = {"display": "none", "visibility": "hidden", "opacity": "0", "font-size": "0"}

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
_LONGEST_ICON_LABEL = 30
"""Room for "Not available in this plan", but not for an instruction."""

_HTTP_METHODS = frozenset({"GET", "PUT", "POST", "DELETE", "OPTIONS", "HEAD", "PATCH"})
_NO_OPERATION = HEADINGS | CELLS | {"a", "code", "dt", "p", "pre"}
"""In these a method and its path are text already."""

_TAB_ROWS = frozenset(
    """nav-pills nav-tabs tab tab-bar tab-buttons tab-header tab-headers tab-labels tab-links
    tab-list tab-nav tab-titles tabbed-labels tablist tabs tabs-header tabs-list tabs-nav
    tabs__list ui-tabs-nav""".split()  # noqa: SIM905
)
_PANELS = ("div", "section", "article", "li")
_PANEL_CLASSES = ("tab", "tab-content", "tab-item", "tab-pane", "tab-panel")
_TITLES = ("data-title", "data-label", "data-tab-title", "data-name")
_MOST_TITLE_WORDS = 4
"""Nobody may see an attribute, so it has room for a name and not for an instruction."""
_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href", "data-tab")
_LONGEST_TAB_LABEL = 80
"""A tab has room for a few words. With more, the elements are panels and not their tabs."""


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


def trace_embeds(elements: Elements) -> None:
    for tag, kind in _KINDS.items():
        for node in elements.tagged(tag):
            if node.parent and is_visible_frame(node) and (source := _source(node)):
                stand_in = elements.create(EMBED, kind=kind, alt=label_of(node), src=source)
                node.insert_before(stand_in, move=True)
    for frame in elements.tagged("frame"):
        if source := _source(frame):
            alt = label_of(frame) or frame.attrs.get("name") or ""
            stand_in = elements.create(EMBED, kind="Frame", alt=alt, src=source)
            elements.body.insert_child(elements.create("p", stand_in), move=True)
    for drawing in elements.tagged("svg", "canvas"):
        if description := _description(drawing):
            drawing.insert_before(elements.create(EMBED, alt=description), move=True)
    for image in elements.tagged("img"):
        if TEX in image.attrs:
            image.replace_with(elements.create(TEX, image.attrs["alt"] or ""), move=True)
        elif "alt" not in image.attrs and _is_amid_words(image) and is_visible_frame(image):
            image.attrs["alt"] = "image"


def is_visible_frame(node: LexborNode) -> bool:
    """Whether it is larger than a tracker, which has one pixel or none."""
    return all(size is None or size > 1 for size in _size(node))


def label_of(node: LexborNode) -> str:
    """The name that a screen reader would give it."""
    title = node.css_first("title") if node.tag == "svg" else None
    names = map(node.attrs.get, ("aria-label", "alt", "title"))
    return " ".join(next(filter(None, names), title.text() if title else "").split())


def _source(node: LexborNode) -> str:
    inner = node.css_first("source[src]") if node.tag in ("audio", "video") else None
    given = (*map(node.attrs.get, ("data-src", "data-lazy-src", "src", "data")),)
    source = next(filter(None, given), (inner and inner.attrs["src"]) or "").strip()
    is_blank = source.startswith(("about:", "javascript:", "data:", "blob:"))
    is_backdrop = node.tag == "video" and "autoplay" in node.attrs and "controls" not in node.attrs
    if is_blank or is_backdrop or _ADVERT.search(f"{source} {node.id} {label_of(node)}".lower()):
        return ""
    return source


def _size(node: LexborNode) -> Iterator[int | None]:
    for name in ("width", "height"):
        pixels = _PIXELS.fullmatch(node.attrs.get(name) or "")
        yield int(pixels[1]) if pixels else None


def _description(drawing: LexborNode) -> str:
    """A diagram's name and the words in it. An icon has none."""
    if "aria-hidden" in drawing.attrs or enclosing(drawing, ("a", "button", "svg", "td")):
        return ""
    sizes = [size for size in _size(drawing) if size is not None]
    box = (drawing.attrs.get("viewBox") or "").split()[2:]
    if sizes and max(sizes) <= _ICON_SIZE:
        return ""
    words = list(filter(None, map(_drawn_text, drawing.css("text, foreignObject")[:_MOST_LABELS])))
    is_figure = sizes or len(set(box)) > 1 or enclosing(drawing, ("figure",))  # Icons are square.
    name = label_of(drawing) if words or is_figure else ""
    return "; ".join(dict.fromkeys(filter(None, (name, *words))))


def _drawn_text(node: LexborNode) -> str:
    for each in (*node.css("*"), *islice(ancestors(node), _GROUP_DEPTH)):
        attributes = each.attributes
        if each.tag in _UNDRAWN or _BLANKING.items() & attributes.items():
            return ""
    text = " ".join(node.text(separator=" ").split())
    return text if len(text) <= _LONGEST_CAPTION else "…"


def _is_amid_words(image: LexborNode) -> bool:
    """Whether an image is between words, where it stands for a word, a symbol or a formula."""
    before, after = image.prev, image.next
    return bool(
        before
        and after
        and (before.text_content or "").strip()
        and (after.text_content or "").strip()
    )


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
    """Says what the icon in a cell means.

    Icons that say nothing of themselves are numbered, so that like can be told from unlike.
    """
    if cell.css_first('img[alt]:not([alt=""]), input, button, a[href]'):
        return ""
    nodes = cell.css("*")[: 2 * WRAPPERS]
    labels = filter(None, map(label_of, nodes))
    if label := next((label for label in labels if len(label) <= _LONGEST_ICON_LABEL), ""):
        return label
    if sign := next(filter(None, map(_sign, reversed(nodes))), ""):
        return sign
    drawing = cell.css_first("svg")
    return f"[icon {unknown.setdefault(drawing.html or '', len(unknown) + 1)}]" if drawing else ""


def _mark_item(icon: LexborNode, item: LexborNode) -> None:
    """Puts a tick or a cross before an item of a list.

    In a list of features, what is crossed out would read as included.
    """
    if icon.tag not in ("svg", "i", "span") or (icon.tag != "svg" and short_text(icon) != ""):
        return
    label = label_of(icon).lower()
    if label in _ANSWERS:
        icon.insert_before(f" {_CROSS if _NO.search(label) else _TICK} ")
    elif item.tag == "li" and not label and _sign(icon) == _CROSS and short_text(item):
        icon.insert_before(f" {_CROSS} ")


def _sign(icon: LexborNode) -> str:
    """Returns the tick or the cross that an icon's class, file or symbol names."""
    symbol = icon.css_first("use") if icon.tag == "svg" else None
    files = (*map(icon.attrs.get, ("src", "data-src", "data-icon", "data-testid", "name")),)
    files += (*symbol.attributes.values(),) if symbol else ()
    names = " ".join((class_of(icon), *(f.rpartition("/")[2][:100] for f in files if f)))
    names = _CAMEL_CASE.sub("-", names).lower()
    return _CROSS if _NO.search(names) else _TICK if _YES.search(names) else ""


def head_operations(elements: Elements) -> int:
    """Makes a heading, such as `GET /stations`, of each operation in a rendered API viewer.

    Its method and path are only the label of a control. Returns how many there are.
    """
    count = 0
    for method in elements.class_containing("-method", "http-verb", "__method", "__verb"):
        verb, beside = (short_text(method) or "").upper(), element_after(method)
        if verb not in _HTTP_METHODS or beside is None or enclosing(method, _NO_OPERATION):
            continue
        path = next(reversed(beside.css("[data-path]")), beside)
        address = path.attrs.get("data-path") or short_text(path) or ""
        if not address.startswith("/") or " " in address:
            continue
        clear(method)
        clear(path)
        control = enclosing(method, ("button",)) or method
        control.insert_before(elements.create("h3", f"{verb} {address}"), move=True)
        control.insert_before(elements.create("p", *control.iter(include_text=True)), move=True)
        count += 1
    return count


def label_panels(elements: Elements) -> None:
    rows = dict.fromkeys((*elements.having("role", "tablist"), *elements.of_class(_TAB_ROWS)))
    declared = (*elements.by_value("role").get("tab", ()), *elements.having("data-toggle", "tab"))
    rows |= dict.fromkeys(filter(None, (tab.parent for tab in declared)))
    labels: dict[LexborNode, str] = {}
    by_id: dict[str | None, LexborNode] = {}
    for row in rows:
        tabs = _tabs(row)
        if len(tabs) < 2 or not all(map(_label, tabs)) or not is_on_page(row):
            continue
        by_id = by_id or {node.id: node for node in reversed(elements.body.css("[id]"))}
        panels = _named_panels(tabs, by_id) or _following_panels(row, tabs)
        for tab, panel in zip(tabs, panels, strict=False):
            if panel not in labels and panel.text(strip=True) and not _is_above(tab, panel):
                labels[panel] = _label(tab)
                clear(tab)
    for panel in (*elements.having("role", "tabpanel"), *elements.of_class(_PANEL_CLASSES)):
        title = next(filter(None, map(panel.attrs.get, _TITLES)), "")  # A script makes its tab.
        if 0 < len(title.split()) <= _MOST_TITLE_WORDS and panel.text(strip=True):
            labels.setdefault(panel, title[:_LONGEST_TAB_LABEL])
    for panel, label in labels.items():
        prepend(panel, elements.create(LABEL, elements.create("b", label)))


def _tabs(row: LexborNode) -> list[LexborNode]:
    """Lists the tabs of a row, which may hold its panels as well."""
    inside = [node for node in children(row) if node.tag != "input"]
    controls = [node for node in inside if node.tag in ("button", "label")]
    return row.css("[role=tab]") or controls or inside


def _label(tab: LexborNode) -> str:
    text = short_text(tab) or ""
    return text if len(text) <= _LONGEST_TAB_LABEL else ""


def _is_above(tab: LexborNode, panel: LexborNode) -> bool:
    """Whether a tab stands right above its panel already, as in an accordion."""
    after = element_after(tab)
    return after is not None and after.mem_id == panel.mem_id


def _named_panels(tabs: list[LexborNode], by_id: dict[str | None, LexborNode]) -> list[LexborNode]:
    panels = []
    for tab in tabs:
        names = (node.attrs.get(name) for node in (tab, *children(tab)) for name in _TARGETS)
        found = (by_id.get(name.removeprefix("#")) for name in names if name)
        if (panel := next(filter(None, found), None)) is None or panel.tag not in _PANELS:
            return []
        panels.append(panel)
    return panels if len(set(panels)) == len(tabs) else []


def _following_panels(row: LexborNode, tabs: list[LexborNode]) -> list[LexborNode]:
    """Finds as many boxes as there are tabs, after their row or its wrapper."""
    if any(link.attrs["href"] and link.attrs["href"][0] != "#" for link in row.css("a[href]")):
        return []  # These tabs are other pages.
    node: LexborNode | None = tabs[-1] if element_after(tabs[-1]) else row
    for _ in range(WRAPPERS):
        if node is None:
            break
        after = node
        following: list[LexborNode] = []
        while len(following) <= len(tabs) and (sibling := element_after(after)):
            following.append(after := sibling)
        if following:
            declared = [panel for box in following for panel in box.css("[role=tabpanel]")]
            alike = [box for box in following if box.tag == following[0].tag]
            for panels in (declared, alike, children(following[0])):
                if len(panels) == len(tabs) and all(panel.tag in _PANELS for panel in panels):
                    return _in_order(panels, tabs)
            if node.mem_id != tabs[-1].mem_id:
                break
        node = node.parent
    return []


def _in_order(panels: list[LexborNode], tabs: list[LexborNode]) -> list[LexborNode]:
    by_tab = {panel.attrs.get("aria-labelledby"): panel for panel in panels}
    is_named = all(tab.id and tab.id in by_tab for tab in tabs)
    return [by_tab[tab.id] for tab in tabs] if is_named else panels

"""Prepares ODT, ODS and ODP files: hidden text and comments out, slides and superscripts marked."""

import re
from collections.abc import Callable
from typing import Any

from lxml import etree

from local_websearch_plugins.office.prepared import (
    SLIDE,
    SUPERSCRIPT,
    TINY_POINTS,
    Prepared,
    is_off_slide,
    shortened,
)
from local_websearch_plugins.office.zipped import Archive, remove

_OFFICE, _STYLE, _TEXT, _TABLE, _DRAW, _PRESENTATION = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "text", "table", "drawing", "presentation")
)
_SVG, _FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}-compatible:1.0}}" for name in ("svg", "xsl-fo")
)
_OWN_DRAW = "{http://openoffice.org/2010/draw}"
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_HIDING = {
    (f"{_TEXT}display", "none"),
    (f"{_TEXT}is-hidden", "true"),
    (f"{_TABLE}display", "false"),
    (f"{_TABLE}visibility", "collapse"),
    (f"{_TABLE}visibility", "filter"),
    *((f"{space}display", where) for space in (_DRAW, _OWN_DRAW) for where in ("none", "printer")),
    (f"{_PRESENTATION}visibility", "hidden"),
}
_CELLS = (f"{_TABLE}table-cell", f"{_TABLE}covered-table-cell")
_SHEET = re.compile(rb"(?=<table:table )")
_CELL = re.compile(rb"</table:table-cell>")
_ROW_END = b"</table:table-row>"
_REPEATS = f"{_TABLE}number-columns-repeated"


def prepare(archive: Archive) -> Prepared:
    if archive.tree("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise archive.encrypted()
    part = archive.read("content.xml")
    cut = shortened(_SHEET.split(part), _CELL, _ROW_END) if b"<office:spreadsheet" in part else None
    # A cut may leave a group of rows open.
    content = archive.parse(b"".join(cut) if cut else part, recover=bool(cut))
    common = archive.tree("styles.xml")
    body = content.find(f"{_OFFICE}body")
    if body is None:
        raise KeyError("content.xml")
    for number, page in enumerate(body.iter(f"{_DRAW}page"), 1):
        _remove_unseen_shapes(page, common)
        # As a title, since anydoc puts those first.
        frame = etree.Element(f"{_DRAW}frame", {f"{_PRESENTATION}class": "title"})
        box = etree.SubElement(frame, f"{_DRAW}text-box")
        etree.SubElement(box, f"{_TEXT}p").text = f"{SLIDE}{number}"
        page.insert(0, frame)
    for table in body.iter(f"{_TABLE}table"):
        _blank_hidden_columns(table)
    shared = common.findall(f"{_OFFICE}styles/{_STYLE}style")
    _clean(body, [*shared, *content.iter(f"{_STYLE}style")])
    _clean(common.find(f"{_OFFICE}master-styles"), list(common.iter(f"{_STYLE}style")))
    sheets = body.findall(f"{_OFFICE}spreadsheet/{_TABLE}table")
    is_text = body.find(f"{_OFFICE}text") is not None
    headers, footers = (_lines(common, part) if is_text else [] for part in ("header", "footer"))
    name = sheets[0].get(f"{_TABLE}name", "") if len(sheets) == 1 else ""
    return Prepared(
        archive.with_parts({"content.xml": content}), headers, footers, is_cut=bool(cut), sheet=name
    )


def _remove_unseen_shapes(page: Any, common: Any) -> None:
    """Removes the shapes that lie beside the slide, or in a layer that is off."""
    layers = common.iterfind(f"{_OFFICE}master-styles/{_DRAW}layer-set/{_DRAW}layer")
    off = {layer.get(f"{_DRAW}name") for layer in layers if not _HIDING.isdisjoint(layer.items())}
    for shape in page.findall(f".//*[@{_DRAW}layer]") if off else ():
        if shape.get(f"{_DRAW}layer") in off:
            remove(shape)
    master = _named(common, "master-page", page.get(f"{_DRAW}master-page-name"))
    layout = _named(common, "page-layout", master.get(f"{_STYLE}page-layout-name"))
    paper = next(iter(layout), layout)
    size = _points(paper.get(f"{_FO}page-width")), _points(paper.get(f"{_FO}page-height"))
    for shape in list(page):
        left, top, width, height = (
            _points(shape.get(f"{_SVG}{name}")) for name in ("x", "y", "width", "height")
        )
        if is_off_slide((left, top, left + width, top + height), size):
            remove(shape)


def _named(common: Any, kind: str, name: str | None) -> Any:
    """Finds a master page or a page layout, or returns an empty element."""
    found = (
        each for each in common.iterfind(f"*/{_STYLE}{kind}") if each.get(f"{_STYLE}name") == name
    )
    return next(found, etree.Element("absent"))


def _points(length: str | None) -> float:
    """Converts a length such as `2.5cm`. One that is absent or relative counts as 0."""
    match = _LENGTH.fullmatch(length or "")
    return float(match[1]) * _POINTS[match[2]] if match else 0


def _clean(root: Any, styles: list[Any]) -> None:
    if root is None:
        return
    hidden, raised = _styles_with(styles, _hides), _styles_with(styles, _raises)
    etree.strip_elements(root, f"{_OFFICE}annotation", f"{_TEXT}tracked-changes", with_tail=False)
    unseen = []
    for element in root.iter(etree.Element):
        for key, value in element.items():
            is_style = key.endswith("}style-name")
            if (key, value) in _HIDING or (is_style and value in hidden):
                unseen.append(element)
            elif is_style and value in raised and element.text and not len(element):
                element.text = element.text.join(SUPERSCRIPT)
    titles = _styles_with(styles, lambda style: style.get(f"{_STYLE}name") == "Title" or None)
    for paragraph in root.iterfind(f"{_OFFICE}text/{_TEXT}p"):
        if paragraph.get(f"{_TEXT}style-name") in titles:
            paragraph.tag = f"{_TEXT}h"
    for element in unseen:
        # A paragraph is hidden by a field within it.
        is_field = element.tag == f"{_TEXT}hidden-paragraph"
        remove(element.getparent() if is_field else element)


def _styles_with(styles: list[Any], effect: Callable[[Any], bool | None]) -> set[str]:
    """Returns the names of those that have an effect, themselves or by their parents."""
    named = {style.get(f"{_STYLE}name"): style for style in styles}
    found = set()
    for name, style in named.items():
        for _ in named:  # Styles may be based on each other in a circle.
            if style is None or (answer := effect(style)) is False:
                break
            if answer:
                found.add(name)
                break
            style = named.get(style.get(f"{_STYLE}parent-style-name"))  # noqa: PLW2901
    return found


def _hides(style: Any) -> bool | None:
    settings = {item for properties in style for item in properties.items()}
    is_span = style.get(f"{_STYLE}family") == "text"  # A paragraph's spans may be larger than it.
    if 0 < _points(dict(settings).get(f"{_FO}font-size")) <= TINY_POINTS and is_span:
        return True
    if (f"{_TEXT}display", "true") in settings:
        return False
    return True if settings & _HIDING else None


def _raises(style: Any) -> bool | None:
    positions = (properties.get(f"{_STYLE}text-position") for properties in style)
    position = next(filter(None, positions), None)
    return position and (position.startswith("super") or position[0] in "123456789")


def _blank_hidden_columns(table: Any) -> None:
    hidden, start = [], 0
    for column in table.iter(f"{_TABLE}table-column"):
        stop = start + _repeats(column)
        if not _HIDING.isdisjoint(column.items()):
            hidden.append(range(start, stop))
            del column.attrib[f"{_TABLE}visibility"]
        start = stop
    for row in table.iter(f"{_TABLE}table-row") if hidden else ():
        start = 0
        for cell in row.iterchildren(*_CELLS):
            count = _repeats(cell)
            if any(start in columns and start + count - 1 in columns for columns in hidden):
                cell.clear()
                cell.set(_REPEATS, str(count))
            start += count


def _repeats(element: Any) -> int:
    count = element.get(_REPEATS, "")
    return int(count) if count.isdecimal() else 1


def _lines(common: Any, part: str) -> list[str]:
    etree.strip_elements(common, f"{_TEXT}page-number", f"{_TEXT}page-count", with_tail=False)
    for gap in common.iter(f"{_TEXT}tab", f"{_TEXT}s", f"{_TEXT}line-break"):
        gap.text = " "
    shown = (
        each for each in common.iter(f"{_STYLE}{part}") if each.get(f"{_STYLE}display") != "false"
    )
    lines = (
        " ".join("".join(p.itertext()).split()) for each in shown for p in each.iter(f"{_TEXT}p")
    )
    return list(dict.fromkeys(filter(None, lines)))

"""Prepares Excel's and PowerPoint's XML files."""

import re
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

_SHEET = re.compile(r"xl/worksheets/[^/]+\.xml")
_CELL = re.compile(rb"<c[ >]")
_EMPTY_CELL = re.compile(rb'<c r="\w++"(?: s="\d++")?/>')
_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"


def prepare_workbook(archive: Archive) -> Prepared:
    """Prepares an XLSX file. anydoc leaves out hidden sheets, rows and columns by itself."""
    sheets = archive.tree("xl/workbook.xml").iter("{*}sheet")
    shown = [
        sheet.get("name", "") for sheet in sheets if sheet.get("state", "visible") == "visible"
    ]
    parts: dict[str, Any] = {}
    name = "xl/sharedStrings.xml"
    if name in archive.names and b"superscript" in archive.read(name):
        parts[name] = archive.tree(name)
        for run in parts[name].iterfind(".//{*}r/{*}rPr/{*}vertAlign[@val='superscript']/../.."):
            _raise(run)
    names = [name for name in archive.names if _SHEET.fullmatch(name)]
    # Cells that hold only a format can outnumber the others many times.
    grids = [_EMPTY_CELL.sub(b"", archive.read(name)) for name in names]
    cut = shortened(grids, _CELL, b"</row>")
    parts |= zip(names, cut or grids, strict=True)
    name = shown[0] if len(shown) == 1 else ""
    return Prepared(archive.with_parts(parts), is_cut=bool(cut), sheet=name)


def prepare_slides(archive: Archive) -> Prepared:
    main = "ppt/presentation.xml"
    parts, targets = {main: archive.tree(main)}, archive.relations(main)
    size = _pair(parts[main].find("{*}sldSz"), "cx", "cy")
    for number, entry in enumerate(parts[main].findall("{*}sldIdLst/{*}sldId"), 1):
        name = next((targets.get(v, "") for key, v in entry.items() if key.endswith("}id")), "")
        slide = parts[name] = archive.tree(name, recover=True)
        if slide.get("show") in ("0", "false"):
            remove(entry)
            continue
        _remove_unseen(slide, size)
        for notes in archive.relations(name).values():
            if "notesSlide" in notes and notes in archive.names:
                parts[notes] = archive.tree(notes, recover=True)
                _remove_unseen(parts[notes], (0, 0))
        for properties in slide.iterfind(".//{*}r/{*}rPr[@baseline]"):
            if properties.get("baseline")[:1] in "123456789":
                _raise(properties.getparent())
        if (shapes := slide.find("{*}cSld/{*}spTree")) is not None:
            shapes.insert(0, _text_box(etree.QName(shapes).namespace, f"{SLIDE}{number}"))
    return Prepared(archive.with_parts(parts))


def _remove_unseen(slide: Any, size: tuple[int, int]) -> None:
    for properties in list(slide.iter("{*}cNvPr")):
        if properties.get("hidden") in ("1", "true"):
            remove(properties.getparent().getparent())
    for shape in slide.findall("{*}cSld/{*}spTree/*"):
        places = (*shape.iterfind("{*}xfrm"), *shape.iterfind("*/{*}xfrm"))
        # A turned shape may reach the slide from outside it.
        if places and places[0].get("rot", "0") == "0":
            left, top = _pair(places[0].find("{*}off"), "x", "y")
            width, height = _pair(places[0].find("{*}ext"), "cx", "cy")
            if is_off_slide((left, top, left + width, top + height), size):
                remove(shape)
    for properties in slide.findall(".//{*}r/{*}rPr[@sz]"):
        if properties.get("sz").isdecimal() and int(properties.get("sz")) <= 100 * TINY_POINTS:
            remove(properties.getparent())


def _pair(element: Any, first: str, second: str) -> tuple[int, int]:
    """Reads two attributes that are whole numbers. Those that are not count as 0."""
    values = [element.get(name, "") if element is not None else "" for name in (first, second)]
    x, y = (int(value) if value.removeprefix("-").isdecimal() else 0 for value in values)
    return x, y


def _raise(run: Any) -> None:
    for text in run.iterchildren("{*}t"):
        text.text = (text.text or "").join(SUPERSCRIPT)


def _text_box(namespace: str, text: str) -> Any:
    shape = etree.Element(etree.QName(namespace, "sp"))
    element = etree.SubElement(shape, etree.QName(namespace, "txBody"))
    for name in ("p", "r", "t"):
        element = etree.SubElement(element, etree.QName(_DRAWING, name))
    element.text = text
    return shape

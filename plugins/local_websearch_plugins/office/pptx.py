"""Prepares a PPTX file: what is hidden out, charts as tables, and shapes in reading order."""

from collections.abc import Iterator
from typing import Any

from lxml import etree

from local_websearch_plugins.office.drawings import chart_markdown, spell_out_runs
from local_websearch_plugins.office.prepared import (
    SLIDE,
    TINY_POINTS,
    Gap,
    Prepared,
    margin_lines,
)
from local_websearch_plugins.office.reading_order import Box, Shape, in_reading_order, is_off_slide
from local_websearch_plugins.office.unread import survey
from local_websearch_plugins.office.zipped import (
    Archive,
    attribute,
    local_name,
    paragraphs_of,
    remove,
)

_DRAWING = "http://schemas.openxmlformats.org/drawingml/2006/main"
_MAIN = "ppt/presentation.xml"
_FOOTERS = ("ftr", "hdr", "dt")
_ON = ("1", "true")


def prepare(archive: Archive) -> Prepared:
    return _Deck(archive).prepare()


class _Deck:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._prepared = Prepared()
        self._parts = {_MAIN: archive.tree(_MAIN)}
        self._size = _pair(self._parts[_MAIN].find("{*}sldSz"), "cx", "cy")
        self._templates: dict[str, Any] = {}
        self._footers: list[str] = []

    def prepare(self) -> Prepared:
        archive, prepared = self._archive, self._prepared
        targets, done = archive.relations(_MAIN), set[str]()
        for number, entry in enumerate(self._parts[_MAIN].findall("{*}sldIdLst/{*}sldId"), 1):
            name = targets.get(attribute(entry, "id"), "")
            slide = self._parts[name] = archive.tree(name, recover=True)
            if slide.get("show") in ("0", "false"):
                remove(entry)
                prepared.gaps[Gap.HIDDEN_SLIDE] += 1
                done |= archive.owned_by(name)
            elif (shapes := slide.find("{*}cSld/{*}spTree")) is not None:
                done |= self._slide(name, shapes)
                shapes.insert(0, _text_box(shapes, f"{SLIDE}{number}"))
        prepared.footers = margin_lines(self._footers)
        survey(archive, self._parts, done, prepared)
        prepared.body = archive.with_parts(self._parts)
        return prepared

    def _slide(self, name: str, shapes: Any) -> set[str]:
        """Prepares a slide, and returns the parts that anydoc need not read for it."""
        archive, targets, done = self._archive, self._archive.relations(name), set[str]()
        for shape in _take_unseen(shapes, self._size):
            for identifier in {value for each in shape.iter() for value in each.values()}:
                done |= archive.owned_by(targets[identifier]) if identifier in targets else set()
        self._footers += _take_margins(shapes)
        spell_out_runs(shapes)
        templates = list(self._templates_of(name))
        self._footers += _lettering(shapes.getparent().getparent(), templates)
        _sort(shapes, templates)
        for frame in list(shapes.iter("{*}graphicFrame")):
            if chart := targets.get(attribute(frame.find(".//{*}chart"), "id")):
                mark = self._prepared.block(chart_markdown(archive, chart))
                whole = next(frame.iterancestors("{*}AlternateContent"), frame)
                if (holder := whole.getparent()) is not None:
                    holder.replace(whole, _text_box(shapes, mark))
                done |= archive.owned_by(chart)
        for part in targets.values():
            if "/notesSlides/" in part and part in archive.names:
                notes = self._parts[part] = archive.tree(part, recover=True)
                _take_unseen(notes, (0, 0))
                _take_margins(notes)
                spell_out_runs(notes)
            elif "/comments/" in part:
                comments = archive.tree(part, recover=True).iter("{*}cm", "{*}reply")
                self._prepared.gaps[Gap.COMMENT] += len(list(comments))
                done.add(part)
        self._prepared.gaps[Gap.CONTROL] += len(shapes.getparent().findall("{*}controls/*"))
        return done

    def _templates_of(self, name: str) -> Iterator[Any]:
        """Yields a slide's layout, and then the layout's master."""
        for folder in ("/slideLayouts/", "/slideMasters/"):
            name = next((p for p in self._archive.relations(name).values() if folder in p), "")
            if name not in self._archive.names:
                return
            if name not in self._templates:
                self._templates[name] = self._archive.tree(name, recover=True)
                _take_unseen(self._templates[name], (0, 0))
            yield self._templates[name]


def _take_unseen(shapes: Any, size: tuple[int, int]) -> list[Any]:
    """Removes hidden shapes, those beside the slide, and tiny text. Returns the shapes."""
    unseen = [
        properties.getparent().getparent()
        for properties in shapes.iterfind(".//*/{*}cNvPr")
        if properties.get("hidden") in _ON
    ]
    for shape in shapes:
        # A turned shape may reach the slide from outside it.
        is_turned = (place := _place(shape)) is not None and place.get("rot", "0") != "0"
        if (box := _box(shape)) and is_off_slide(box, size) and not is_turned:
            unseen.append(shape)
    for shape in unseen:
        remove(shape)
    for properties in shapes.findall(".//{*}r/{*}rPr[@sz]"):
        if properties.get("sz").isdecimal() and int(properties.get("sz")) <= 100 * TINY_POINTS:
            remove(properties.getparent())
    return unseen


def _take_margins(shapes: Any) -> list[str]:
    """Removes the placeholders for the footer, the date and the number. Returns the first two."""
    texts: list[str] = []
    for shape in list(shapes.iter("{*}sp")):
        if (kind := _placeholder(shape).get("type")) in (*_FOOTERS, "sldNum"):
            texts += paragraphs_of(shape) if kind in _FOOTERS else ()
            remove(shape)
    return texts


def _lettering(slide: Any, templates: list[Any]) -> Iterator[str]:
    """Yields the text that a slide's layout and master put on it, such as "Confidential"."""
    for above, template in zip([slide, *templates], templates, strict=False):
        if above.get("showMasterSp") in ("0", "false"):
            return
        for shape in template.iter("{*}sp"):
            if shape.find("*/{*}nvPr/{*}ph") is None and shape.find(".//{*}fld") is None:
                yield from paragraphs_of(shape)


def _sort(group: Any, templates: list[Any]) -> None:
    """Reorders a group's shapes. Those with no text or no known place keep their turn."""
    placed: list[Shape[Any]] = []
    turns = []
    for turn, shape in enumerate(group):
        if local_name(shape) == "grpSp":
            _sort(shape, templates)
        text = " ".join(paragraphs_of(shape))
        is_title = _placeholder(shape).get("type") in ("title", "ctrTitle")
        box = _box(shape) or _inherited_box(shape, templates)
        if box and not is_title and (text or local_name(shape) == "graphicFrame"):
            run = shape.find(".//{*}r/{*}rPr")
            look = (None, False) if run is None else (run.get("sz"), run.get("b") in _ON)
            placed.append(Shape(shape, box, text, look))
            turns.append(turn)
    children = list(group)
    for turn, shape in zip(turns, in_reading_order(placed), strict=True):
        children[turn] = shape
    group[:] = children


def _placeholder(shape: Any) -> Any:
    """Returns the attributes of the placeholder that a shape fills, if any."""
    found = shape.find("*/{*}nvPr/{*}ph")
    return {} if found is None else {"idx": "0", "type": "body", **found.attrib}


def _inherited_box(shape: Any, templates: list[Any]) -> Box | None:
    """Finds a placeholder's box in the layout, by its index, or in the master, by its type."""
    wanted = _placeholder(shape)
    for template, key in zip(templates if wanted else (), ("idx", "type"), strict=False):
        for other in template.iter("{*}sp"):
            if _placeholder(other).get(key) == wanted[key] and (box := _box(other)):
                return box
    return None


def _place(shape: Any) -> Any:
    if local_name(shape) == "AlternateContent":
        return shape.find(".//{*}xfrm")
    own = shape.find("{*}xfrm")
    return shape.find("*/{*}xfrm") if own is None else own


def _box(shape: Any) -> Box | None:
    if (place := _place(shape)) is None or local_name(shape) == "grpSpPr":
        return None
    left, top = _pair(place.find("{*}off"), "x", "y")
    width, height = _pair(place.find("{*}ext"), "cx", "cy")
    return left, top, left + width, top + height


def _pair(element: Any, first: str, second: str) -> tuple[int, int]:
    """Reads two attributes that are whole numbers. Those that are not count as 0."""
    values = [element.get(name, "") if element is not None else "" for name in (first, second)]
    x, y = (int(value) if value.removeprefix("-").isdecimal() else 0 for value in values)
    return x, y


def _text_box(shapes: Any, text: str) -> Any:
    namespace = etree.QName(shapes).namespace
    shape = etree.Element(etree.QName(namespace, "sp"))
    element = etree.SubElement(shape, etree.QName(namespace, "txBody"))
    for name in ("p", "r", "t"):
        element = etree.SubElement(element, etree.QName(_DRAWING, name))
    element.text = text
    return shape

"""Reads what an OpenDocument file draws: shapes with text, charts and form controls."""

import re
from collections.abc import Iterator
from typing import Any

from lxml import etree

from local_websearch_plugins.office.drawings import caption
from local_websearch_plugins.office.prepared import Gap, Prepared, tick
from local_websearch_plugins.office.reading_order import Box, Shape, in_reading_order, is_off_slide
from local_websearch_plugins.office.zipped import Archive, local_name, remove, resolved
from local_websearch_plugins.shared.markdown import pipe_table

OFFICE, STYLE, TEXT, TABLE, DRAW, PRESENTATION, CHART, FORM, SVG, FO = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in (
        *("office", "style", "text", "table", "drawing", "presentation", "chart", "form"),
        *("svg-compatible", "xsl-fo-compatible"),
    )
)
PARAGRAPHS = (f"{TEXT}p", f"{TEXT}h")
_LINK = "{http://www.w3.org/1999/xlink}href"
_LENGTH = re.compile(r"(-?\d*\.?\d+)(cm|mm|in|pt|pc|px)")
_POINTS = {"cm": 72 / 2.54, "mm": 72 / 25.4, "in": 72, "pt": 1, "pc": 12, "px": 0.75}
_SHIFT = re.compile(r"translate ?\((\S+) (\S+)\)")
_MOST_REPEATS = 1000
"""Of a cell in a chart's table."""


def points(length: str | None) -> float:
    """Converts a length such as `2.5cm`. One that is absent or relative counts as 0."""
    match = _LENGTH.fullmatch(length or "")
    return float(match[1]) * _POINTS[match[2]] if match else 0


def repeats(element: Any, what: str = "columns") -> int:
    count = element.get(f"{TABLE}number-{what}-repeated", "")
    return int(count) if count.isdecimal() else 1


def lines_of(root: Any) -> list[str]:
    """Returns the plain text of each paragraph in a tree that has any."""
    for gap in root.iter(f"{TEXT}tab", f"{TEXT}s", f"{TEXT}line-break"):
        gap.text = " "
    innermost = (each for each in root.iter(*PARAGRAPHS) if each.find(f".//{TEXT}p") is None)
    return [line for each in innermost if (line := " ".join("".join(each.itertext()).split()))]


def set_text(element: Any, text: str) -> None:
    """Turns an element within a paragraph into plain text."""
    element.clear(keep_tail=True)
    element.tag, element.text = f"{TEXT}span", text


def text_frame(text: str) -> Any:
    frame = etree.Element(f"{DRAW}frame")
    etree.SubElement(etree.SubElement(frame, f"{DRAW}text-box"), f"{TEXT}p").text = text
    return frame


def as_text_boxes(root: Any) -> None:
    """Moves the text of every shape and picture into a text box, which is all that anydoc reads."""
    for shape in list(root.iter(f"{DRAW}*")):
        texts = list(shape.iterchildren(*PARAGRAPHS, f"{TEXT}list"))
        if local_name(shape) == "text-box" or not any(map(lines_of, texts)):
            continue
        if local_name(shape) == "image":
            shape = shape.getparent()  # noqa: PLW2901
        shape.tag, shape[:] = f"{DRAW}frame", []
        etree.SubElement(shape, f"{DRAW}text-box").extend(texts)


def insert_objects(archive: Archive, body: Any, prepared: Prepared) -> None:
    """Puts each chart's Markdown in its frame, and counts other objects. anydoc reads formulas."""
    for drawn in list(body.iter(f"{DRAW}object", f"{DRAW}object-ole")):
        folder = resolved("", drawn.get(_LINK, "absent"))
        root = archive.tree(f"{folder}/content.xml", recover=True)
        if (chart := root.find(f"{OFFICE}body/{OFFICE}chart/{CHART}chart")) is not None:
            drawn.getparent()[:] = text_frame(
                prepared.block(
                    _chart(chart, in_sheet=drawn.get(f"{DRAW}notify-on-update-of-ranges"))
                )
            )
        elif local_name(root) != "math" and drawn.find(".//{*}math") is None:
            prepared.gaps[Gap.EMBEDDED_FILE] += 1


def _chart(chart: Any, *, in_sheet: str | None) -> str:
    """Returns a chart's titles, and its table unless that stands in a sheet already."""
    titles = chart.iterchildren(f"{CHART}title", f"{CHART}subtitle", f"{CHART}footer")
    axes = [line for axis in chart.iter(f"{CHART}axis") for line in lines_of(axis)]
    heading = caption("; ".join(line for title in titles for line in lines_of(title)), axes)
    rows = [] if in_sheet else [list(_cells(row)) for row in chart.iter(f"{TABLE}table-row")]
    width = max(map(len, rows), default=0)
    table = pipe_table(row + [""] * (width - len(row)) for row in rows) if width else ""
    return f"{heading}\n\n{table}".strip()


def _cells(row: Any) -> Iterator[str]:
    for cell in row:
        text = " ".join(lines_of(cell)) or cell.get(f"{OFFICE}value", "")
        yield from ["" if text == "NaN" else text] * min(repeats(cell), _MOST_REPEATS)


def insert_controls(body: Any) -> None:
    """Puts what each form control shows in its place: a tick, a choice or a text."""
    controls = {
        value: control
        for control in body.iter(f"{FORM}*")
        for key, value in control.items()
        if key.endswith("}id")
    }
    for shape in list(body.iter(f"{DRAW}control")):
        if (control := controls.get(shape.get(f"{DRAW}control"))) is None:
            continue
        if next(shape.iterancestors(*PARAGRAPHS), None) is not None:
            set_text(shape, _control_text(control))
        else:
            shape.tag, shape[:] = f"{DRAW}frame", text_frame(_control_text(control))
    # Word's form fields, as LibreOffice saves them.
    for mark in list(body.iter("{*}fieldmark")):
        settings = [tuple(each.values())[:2] for each in mark if len(each.values()) > 1]
        choices = [value for name, value in settings if name == "Dropdown_ListEntry"]
        if any("CHECKBOX" in value for value in mark.values()):
            set_text(mark, tick(is_on=("Checkbox_Checked", "true") in settings))
        elif choices:
            chosen = int(dict(settings).get("Dropdown_Selected", "0"))
            set_text(mark, "".join(choices[chosen : chosen + 1]))


def _control_text(control: Any) -> str:
    def setting(element: Any, name: str) -> str:
        return str(element.get(f"{FORM}current-{name}") or element.get(f"{FORM}{name}", ""))

    kind, label = local_name(control), control.get(f"{FORM}label", "")
    if kind in ("checkbox", "radio"):
        is_on = setting(control, "state") == "checked" or setting(control, "selected") == "true"
        return f"{tick(is_on=is_on)} {label}".strip()
    if kind == "listbox":
        chosen = (each for each in control if setting(each, "selected") == "true")
        return ", ".join(each.get(f"{FORM}label", "") for each in chosen)
    if kind in ("password", "hidden") or control.get(f"{FORM}echo-char"):
        return ""
    return label or setting(control, "value") or " ".join(lines_of(control))


def arrange(page: Any, size: tuple[float, float]) -> None:
    """Removes the shapes beside a slide or in a group there, and sorts those with text."""
    placed: list[Shape[Any]] = []
    for shape in list(page.iterchildren(f"{DRAW}*")):
        if local_name(shape) in ("g", "a"):
            arrange(shape, size)
        if (box := _box(shape)) and is_off_slide(box, size) and not shape.get(f"{DRAW}transform"):
            remove(shape)
        elif box and (text := " ".join(lines_of(shape))):
            styled = (each for each in shape.iter(f"{TEXT}span") if each.get(f"{TEXT}style-name"))
            look = next((each.get(f"{TEXT}style-name") for each in styled), None)
            placed.append(Shape(shape, box, text, look))
    children = list(page)
    turns = {shape.item for shape in placed}
    ordered = iter(in_reading_order(placed))
    page[:] = [next(ordered) if child in turns else child for child in children]


def _box(shape: Any) -> Box | None:
    if local_name(shape) in ("g", "a"):
        if not (boxes := list(filter(None, map(_box, shape)))):
            return None
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)
    shift = _SHIFT.search(shape.get(f"{DRAW}transform", ""))
    corner = (
        shift.groups()
        if shift
        else [shape.get(f"{SVG}{n}") or shape.get(f"{SVG}{n}1") for n in "xy"]
    )
    if None in corner:
        return None
    left, top = map(points, corner)
    width, height = (points(shape.get(f"{SVG}{name}")) for name in ("width", "height"))
    return left, top, left + width, top + height

"""Prepares ODT, ODS and ODP files: what is hidden out, and what anydoc drops spelt out as text."""

import re
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from lxml import etree

from local_websearch_plugins.office import fields, xlsx
from local_websearch_plugins.office.odf_drawings import (
    DRAW,
    FO,
    OFFICE,
    PARAGRAPHS,
    PRESENTATION,
    STYLE,
    SVG,
    TABLE,
    TEXT,
    arrange,
    as_text_boxes,
    insert_controls,
    insert_objects,
    lines_of,
    points,
    repeats,
    set_text,
    text_frame,
)
from local_websearch_plugins.office.prepared import (
    BLOCK,
    SHEET,
    SLIDE,
    SUPERSCRIPT,
    TINY_POINTS,
    Gap,
    Prepared,
    SheetExtras,
    margin_lines,
)
from local_websearch_plugins.office.unread import survey
from local_websearch_plugins.office.zipped import Archive, local_name, remove
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks

_T = TypeVar("_T")
_OWN_DRAW = "{http://openoffice.org/2010/draw}"
_VISIBILITY = f"{TABLE}visibility"
_HIDING = {
    (f"{TEXT}display", "none"),
    (f"{TEXT}is-hidden", "true"),
    (f"{TABLE}display", "false"),
    (_VISIBILITY, "collapse"),
    *((f"{space}display", where) for space in (DRAW, _OWN_DRAW) for where in ("none", "printer")),
    (f"{PRESENTATION}visibility", "hidden"),
}
_HIDDEN_GAPS = {"table": Gap.HIDDEN_SHEET, "page": Gap.HIDDEN_SLIDE, "table-row": Gap.HIDDEN_ROW}
_CELLS = (f"{TABLE}table-cell", f"{TABLE}covered-table-cell")
_ROW = f"{TABLE}table-row"
_SHEET = re.compile(rb"(?=<table:table )")
_CELL = re.compile(rb"</table:table-cell>")
_SECTIONS = [
    f"{TEXT}{name}" for name in ("table-index", "user-index", "object-index", "numbered-paragraph")
]
"""Holders of paragraphs that anydoc passes over."""
_CHANGING = [f"{TEXT}{name}" for name in ("page-number", "page-count", "sheet-name")]
"""Fields whose stored text is not what a page shows."""
_REFERENCE = re.compile(r"\[\$?\.?([^\]:]*)(?:(:)\.?([^\]]*))?\]")


def prepare(archive: Archive) -> Prepared:
    if archive.tree("META-INF/manifest.xml").find(".//{*}encryption-data") is not None:
        raise archive.encrypted()
    part, prepared = archive.read("content.xml"), Prepared()
    is_workbook = b"<office:spreadsheet" in part
    if cut := is_workbook and xlsx.shortened(_SHEET.split(part), _CELL, b"table-row"):
        prepared.is_cut = True
        prepared.notes.append(xlsx.CUT_NOTE)
    # A cut may leave a group of rows open.
    content = archive.parse(b"".join(cut) if cut else part, recover=bool(cut))
    common = archive.tree("styles.xml")
    if (body := content.find(f"{OFFICE}body")) is None:
        raise KeyError("content.xml")
    styles = _Styles(common, content)
    slides = list(body.iter(f"{DRAW}page"))
    sheets = body.findall(f"{OFFICE}spreadsheet/{TABLE}table")
    for table in body.iter(f"{TABLE}table"):
        _show_collapsed(table, prepared)
        _blank_hidden_columns(table, prepared)
    _remove_hidden(body, styles, common, prepared)
    _take_comments(body, prepared, keeps_text=bool(sheets))
    _spell_out(body, styles)
    insert_objects(archive, body, prepared)
    insert_controls(body)
    as_text_boxes(body)
    for text in body.iterchildren(f"{OFFICE}text"):
        _prepare_text(text, styles)
    for number, slide in enumerate(slides, 1):
        _prepare_slide(slide, number, common)
    for sheet in sheets:
        if sheet.getparent() is not None:
            _prepare_sheet(sheet, styles, prepared)
    _read_margins(body, common, styles, prepared)
    objects = {name for name in archive.names if name.startswith("Object")}
    survey(archive, {"content.xml": content}, objects, prepared)
    prepared.body = archive.with_parts({"content.xml": content})
    return prepared


class _Styles:
    """The names of the styles that have each effect, themselves or by their parents."""

    def __init__(self, common: Any, own: Any) -> None:
        styles = (*common.iterfind(f"{OFFICE}styles/{STYLE}style"), *own.iter(f"{STYLE}style"))
        self._named = {style.get(f"{STYLE}name"): style for style in styles}
        self._fonts = {
            face.get(f"{STYLE}name"): face.get(f"{SVG}font-family", "")
            for face in own.iter(f"{STYLE}font-face")
        }
        self.hidden = self._with(_hides)
        self.raised = self._with(_raises)
        self.struck = self._with(_strikes)
        self.titles = self._with(lambda style: style.get(f"{STYLE}name") == "Title" or None)
        self.masters = self._with(lambda style: style.get(f"{STYLE}master-page-name") or None)
        self.fonts = self._with(self._font)

    def _font(self, style: Any) -> str | None:
        name = _setting(style, f"{STYLE}font-name")
        return self._fonts.get(name, name) or _setting(style, f"{FO}font-family")

    def _with(self, effect: Callable[[Any], _T | None]) -> dict[str, _T]:
        """Returns each style's answer, from the nearest in its line that gives one, if true."""
        found = {}
        for name, style in self._named.items():
            for _ in self._named:  # Styles may be based on each other in a circle.
                if style is None or (answer := effect(style)) is not None:
                    break
                style = self._named.get(style.get(f"{STYLE}parent-style-name"))  # noqa: PLW2901
            if style is not None and answer:
                found[name] = answer
        return found


def _setting(style: Any, name: str) -> str | None:
    return next(filter(None, (properties.get(name) for properties in style)), None)


def _hides(style: Any) -> bool | None:
    is_span = style.get(f"{STYLE}family") == "text"  # A paragraph's spans may be larger than it.
    if is_span and 0 < points(_setting(style, f"{FO}font-size")) <= TINY_POINTS:
        return True
    if _setting(style, f"{TEXT}display") == "true":
        return False
    return any(not _HIDING.isdisjoint(properties.items()) for properties in style) or None


def _raises(style: Any) -> bool | None:
    position = _setting(style, f"{STYLE}text-position")
    return None if position is None else position.startswith("super") or position[0] in "123456789"


def _strikes(style: Any) -> bool | None:
    name = f"{STYLE}text-line-through"
    line = _setting(style, f"{name}-style") or _setting(style, f"{name}-type")
    return None if line is None else line != "none"


def _show_collapsed(table: Any, prepared: Prepared) -> None:
    """Shows what a filter or a collapsed outline hides, since a click does."""
    for group in table.iter(f"{TABLE}table-row-group", f"{TABLE}table-column-group"):
        if group.attrib.pop(f"{TABLE}display", "true") == "false":
            etree.strip_attributes(group, _VISIBILITY)
    for filtered in table.iterfind(f".//*[@{_VISIBILITY}='filter']"):
        del filtered.attrib[_VISIBILITY]
        prepared.notes.append(xlsx.FILTER_NOTE)


def _blank_hidden_columns(table: Any, prepared: Prepared) -> None:
    hidden, start, unseen = [], 0, set()
    for column in table.iter(f"{TABLE}table-column"):
        stop = start + repeats(column)
        if column.attrib.pop(_VISIBILITY, "") == "collapse":
            hidden.append(range(start, stop))
        start = stop
    for row in table.iter(_ROW) if hidden else ():
        start = 0
        for cell in row.iterchildren(*_CELLS):
            count = repeats(cell)
            if any(start in columns and start + count - 1 in columns for columns in hidden):
                unseen |= {start} if len(cell) else set()
                cell.clear()
                cell.set(f"{TABLE}number-columns-repeated", str(count))
            start += count
    prepared.gaps[Gap.HIDDEN_COLUMN] += len(unseen)


def _remove_hidden(root: Any, styles: _Styles, common: Any, prepared: Prepared) -> None:
    layers = common.iterfind(f"{OFFICE}master-styles/{DRAW}layer-set/{DRAW}layer")
    off = {layer.get(f"{DRAW}name") for layer in layers if not _HIDING.isdisjoint(layer.items())}
    hiding = _HIDING | {(f"{DRAW}layer", name) for name in off}
    etree.strip_elements(root, f"{TEXT}tracked-changes", f"{TABLE}tracked-changes", with_tail=False)
    unseen = [
        element
        for element in root.iter(etree.Element)
        if any(
            (key, value) in hiding or (value in styles.hidden and key.endswith("}style-name"))
            for key, value in element.items()
        )
    ]
    for element in unseen:
        if (gap := _HIDDEN_GAPS.get(local_name(element))) and lines_of(element):
            prepared.gaps[gap] += repeats(element, "rows")
        # A paragraph is hidden by a field within it.
        remove(element.getparent() if element.tag == f"{TEXT}hidden-paragraph" else element)


def _take_comments(body: Any, prepared: Prepared, *, keeps_text: bool) -> None:
    """Makes a cell's note part of its text, and counts the comments of reviewers."""
    for comment in list(body.iter("{*}annotation")):
        cell = comment.getparent()
        if "MathML" in comment.tag:
            continue
        if keeps_text and cell.tag in _CELLS:
            paragraphs = cell.findall(f"{TEXT}p") or [etree.SubElement(cell, f"{TEXT}p")]
            text = f" [Comment: {' '.join(lines_of(comment))}]"
            etree.SubElement(paragraphs[-1], f"{TEXT}span", {"is-comment": ""}).text = text
        else:
            prepared.gaps[Gap.COMMENT] += 1
        remove(comment)


def _spell_out(root: Any, styles: _Styles) -> None:
    """Marks superscripts, and makes plain text of symbols and ruby."""
    has_symbols = any(map(symbol_fonts.is_symbol_font, styles.fonts.values()))
    for span in root.iter(f"{TEXT}span", *PARAGRAPHS) if has_symbols else ():
        names = (
            each.get(f"{TEXT}style-name") or each.get(f"{TABLE}style-name")
            for each in (span, *span.iterancestors())
        )
        font = next(filter(None, map(styles.fonts.get, names)), "")
        if symbol_fonts.is_symbol_font(font) and span.get("is-comment") is None:
            span.text = symbol_fonts.decoded(span.text or "", font)
            for child in span:
                child.tail = symbol_fonts.decoded(child.tail or "", font)
    for span in root.iter(f"{TEXT}span") if styles.raised else ():
        if span.get(f"{TEXT}style-name") in styles.raised and span.text and not len(span):
            span.text = span.text.join(SUPERSCRIPT)
    for ruby in list(root.iter(f"{TEXT}ruby")):
        text, reading = (
            "".join(
                piece
                for each in ruby.iterchildren(f"{TEXT}ruby-{part}")
                for piece in each.itertext()
            )
            for part in ("base", "text")
        )
        set_text(ruby, fields.with_reading(text, reading))


def _prepare_text(text: Any, styles: _Styles) -> None:
    for paragraph in text.iterchildren(f"{TEXT}p"):
        if paragraph.get(f"{TEXT}style-name") in styles.titles:
            paragraph.tag = f"{TEXT}h"
    for holder in text.iter(*_SECTIONS):
        holder.tag = f"{TEXT}section"
    etree.strip_tags(text, f"{DRAW}g", f"{DRAW}a")
    for frame in text.findall(f"{DRAW}frame"):  # Anchored to a page, and not in a paragraph.
        frame.addprevious(paragraph := etree.Element(f"{TEXT}p"))
        paragraph.append(frame)


def _prepare_slide(slide: Any, number: int, common: Any) -> None:
    master = _named(common, "master-page", slide.get(f"{DRAW}master-page-name"))
    layout = _named(common, "page-layout", master.get(f"{STYLE}page-layout-name"))
    width, height = (points(_setting(layout, f"{FO}page-{name}")) for name in ("width", "height"))
    arrange(slide, (width, height))
    etree.strip_tags(slide, f"{DRAW}a")
    for frame in slide.findall(f".//*[@{PRESENTATION}class='page-number']"):
        remove(frame)
    frame = text_frame(f"{SLIDE}{number}")
    frame.set(f"{PRESENTATION}class", "title")  # anydoc puts those first.
    slide.insert(0, frame)


def _prepare_sheet(table: Any, styles: _Styles, prepared: Prepared) -> None:
    sheet = SheetExtras(table.get(f"{TABLE}name", ""))
    for frame in table.findall(f".//{DRAW}frame"):
        lines = lines_of(frame)
        if lines and lines[0].startswith(BLOCK):
            sheet.blocks.append(prepared.blocks[int(lines[0].removeprefix(BLOCK))])
        elif lines:
            sheet.blocks.append(escape_blocks("\n".join(lines)))
        if lines:
            remove(frame)
    for cell, style in _cells_with_styles(table):
        has_value = cell.get(f"{OFFICE}value-type") or len(cell)
        if (formula := cell.get(f"{TABLE}formula")) and not has_value:
            written = _REFERENCE.sub(r"\1\2\3", formula.partition("=")[2])
            etree.SubElement(cell, f"{TEXT}p").text = f"={written}"
            prepared.notes.append(xlsx.FORMULA_NOTE)
        if styles.struck:
            _mark_struck(cell, styles, is_struck=style in styles.struck)
    # Empty rows are repeated to the sheet's last, and anydoc would have to fill them in.
    for row in reversed(list(table.iter(_ROW))):
        if any(
            len(cell) or cell.get(f"{OFFICE}value-type") or cell.tag != _CELLS[0] for cell in row
        ):
            break
        remove(row)
    cell = etree.SubElement(etree.SubElement(table, _ROW), _CELLS[0])
    etree.SubElement(cell, f"{TEXT}p").text = f"{SHEET}{len(prepared.sheets)}"
    prepared.sheets.append(sheet)


def _mark_struck(cell: Any, styles: _Styles, *, is_struck: bool) -> None:
    """Marks a cell's struck text, since anydoc reads no styles in a sheet."""
    for part in cell.iter(f"{TEXT}p", f"{TEXT}span", f"{TEXT}a"):
        is_own = is_struck or part.get(f"{TEXT}style-name") in styles.struck
        if is_own and part.text and part.get("is-comment") is None:
            part.text = xlsx.run_text(part.text, "", is_struck=True, is_raised=False)
        if is_struck and part.tail:
            part.tail = xlsx.run_text(part.tail, "", is_struck=True, is_raised=False)


def _cells_with_styles(table: Any) -> Iterator[tuple[Any, str | None]]:
    """Yields each cell with the name of its style, which may be its column's."""
    defaults = [
        column.get(f"{TABLE}default-cell-style-name")
        for column in table.iter(f"{TABLE}table-column")
        for _ in range(min(repeats(column), 1024))
    ]
    for row in table.iter(_ROW):
        at = 0
        for cell in row.iterchildren(*_CELLS):
            yield (
                cell,
                cell.get(f"{TABLE}style-name") or (defaults[at] if at < len(defaults) else None),
            )
            at += repeats(cell)


def _read_margins(body: Any, common: Any, styles: _Styles, prepared: Prepared) -> None:
    """Reads the headers and footers of the master pages, and what a slide's master says on it."""
    masters = common.find(f"{OFFICE}master-styles")
    if masters is None:
        return
    own_styles = _Styles(common, common)
    _remove_hidden(masters, own_styles, common, Prepared())
    _take_comments(masters, prepared, keeps_text=False)
    _spell_out(masters, own_styles)
    etree.strip_elements(masters, *_CHANGING, with_tail=False)
    used = {slide.get(f"{DRAW}master-page-name") for slide in body.iter(f"{DRAW}page")}
    used |= {
        styles.masters.get(each.get(f"{TABLE}style-name"))
        for each in body.iterfind(f"*/{TABLE}table")
    }
    is_text = body.find(f"{OFFICE}text") is not None
    for master in masters:
        if not is_text and master.get(f"{STYLE}name") not in used:
            continue
        for part in master:
            name = local_name(part)
            if name.startswith(("header", "footer")) and part.get(f"{STYLE}display") != "false":
                (prepared.headers if name[0] == "h" else prepared.footers).extend(lines_of(part))
            elif part.tag.startswith(DRAW) and not part.get(f"{PRESENTATION}class"):
                prepared.footers += lines_of(part)
    for kind in ("header", "footer", "date-time"):
        for declared in body.findall(f"*/{PRESENTATION}{kind}-decl"):
            prepared.footers.append(declared.text or "")
    prepared.headers, prepared.footers = map(margin_lines, (prepared.headers, prepared.footers))


def _named(common: Any, kind: str, name: str | None) -> Any:
    """Finds a master page or a page layout, or returns an empty element."""
    found = (
        each for each in common.iterfind(f"*/{STYLE}{kind}") if each.get(f"{STYLE}name") == name
    )
    return next(found, etree.Element("absent"))

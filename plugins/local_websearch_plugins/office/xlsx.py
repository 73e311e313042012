"""Prepares an XLSX file: filtered rows shown, and what anydoc drops of each sheet set aside."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from lxml import etree

from local_websearch_plugins.office import serials
from local_websearch_plugins.office.drawings import chart_markdown, spell_out_runs
from local_websearch_plugins.office.prepared import (
    SHEET,
    SUPERSCRIPT,
    Gap,
    Prepared,
    SheetExtras,
    margin_lines,
)
from local_websearch_plugins.office.unread import survey
from local_websearch_plugins.office.zipped import (
    Archive,
    attribute,
    local_name,
    paragraphs_of,
    remove,
)
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks

MOST_CELLS = 200_000
"""anydoc takes about 2.5 KB for each, and a worker has 1 GB."""
CUT_NOTE = f"The longest sheets lack their last rows: the limit is {MOST_CELLS:,} cells a file."
FILTER_NOTE = "A sheet has a filter on. All its rows are given; a subtotal may count only some."
FORMULA_NOTE = "Formulas that the file stores no value for are given as they are written."

_MAIN, _STRINGS = "xl/workbook.xml", "xl/sharedStrings.xml"
_CELL = re.compile(rb"<(?:\w+:)?c[ >]")
_EMPTY_CELL = re.compile(rb'<c r="\w++"(?: s="\d++")?/>')
_REFERENCE = re.compile(r"(\$?)([A-Z]{1,3})(\$?)(\d{1,7})")
_IN_FORMULA = re.compile(rf""""[^"]*"|'[^']*'|(?<![\w.]){_REFERENCE.pattern}(?![\w(!])""")
_LINK_FORMULA = re.compile(
    r'\s*HYPERLINK\(\s*"([^"]+)"\s*(?:[,;]\s*"([^"]*)"\s*)?[,;)]', re.IGNORECASE
)
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K\w{2}[-+\w]\w{3}|\d+|[^LCR&])')
_LAST_ROW, _COLUMNS = 1_048_575, 16_384
MOST_LINKED = 1000
"""Cells that one link is given to. It may cover whole columns."""
_ON = ("1", "true")


@dataclass(frozen=True, slots=True)
class Style:
    """What a cell's format does that anydoc overlooks."""

    date_format: str = ""
    symbol_font: str = ""
    is_struck: bool = False

    def __bool__(self) -> bool:
        return bool(self.date_format or self.symbol_font or self.is_struck)

    def apply(
        self, sheet: SheetExtras, place: tuple[int, int], value: float | None, *, is_1904: bool
    ) -> None:
        cell = sheet.cell(*place)
        cell.font, cell.is_struck = self.symbol_font, self.is_struck
        if self.date_format and value is not None:
            cell.text = serials.written(value, self.date_format, is_1904=is_1904)


def run_text(text: str, font: str, *, is_struck: bool, is_raised: bool) -> str:
    """Returns part of a cell's text with the marks for its own formatting."""
    text = symbol_fonts.decoded(text, font)
    if is_raised:
        text = text.join(SUPERSCRIPT)
    core = text.strip()
    return text.replace(core, f"~~{core}~~", 1) if is_struck and core else text


def margin_texts(codes: str) -> list[str]:
    """Returns the left, centre and right of a printed page's header or footer, less their codes."""
    parts = re.split("&[LCR]|\n", _MARGIN_CODE.sub("", codes.replace("&&", "\0")))
    return [part.replace("\0", "&") for part in parts]


def shortened(sheets: Sequence[bytes], cell: re.Pattern[bytes], row: bytes) -> list[bytes] | None:
    """Cuts the sheets' XML to the limit, and leaves the small ones whole. None if all fit.

    `row` is the name of a row's element.
    """
    counts = [sum(1 for _ in islice(cell.finditer(sheet), MOST_CELLS + 1)) for sheet in sheets]
    if sum(counts) <= MOST_CELLS:
        return None
    kept, left = list(sheets), MOST_CELLS
    for done, index in enumerate(sorted(range(len(sheets)), key=counts.__getitem__)):
        sheet, share = sheets[index], left // (len(sheets) - done)
        left -= min(share, counts[index])
        if counts[index] > share:
            last = next(islice(cell.finditer(sheet), max(share - 1, 0), None))
            if end := re.compile(rb"</(?:\w+:)?%s>" % row).search(sheet, last.end()):
                kept[index] = sheet[: end.start()] + sheet[sheet.rfind(end[0]) :]
    return kept if kept != list(sheets) else None


def prepare(archive: Archive) -> Prepared:
    if _MAIN not in archive.names and "xl/workbook.bin" in archive.names:
        return _prepare_binary(archive)
    return _Workbook(archive).prepare()


class _Workbook:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._prepared = Prepared()
        self._root = archive.tree(_MAIN)
        settings = self._root.find("{*}workbookPr")
        self._is_1904 = settings is not None and settings.get("date1904") in _ON
        self._styles = _styles(archive.tree("xl/styles.xml", recover=True))
        self._shown = [
            each
            for each in self._root.iter("{*}sheet")
            if each.get("state", "visible") == "visible"
        ]
        self._done = {_STRINGS}

    def prepare(self) -> Prepared:
        archive, prepared, targets = self._archive, self._prepared, self._archive.relations(_MAIN)
        parts: dict[str, Any] = {}
        if _STRINGS in archive.names and b"rPr" in archive.read(_STRINGS):
            parts[_STRINGS] = archive.tree(_STRINGS)
            _spell_out(parts[_STRINGS])
        for entry in self._root.iter("{*}sheet"):
            if entry not in self._shown:
                prepared.gaps[Gap.HIDDEN_SHEET] += 1
                self._done |= archive.owned_by(targets.get(attribute(entry, "id"), ""))
        names = [targets.get(attribute(entry, "id"), "") for entry in self._shown]
        # Cells that hold only a format can outnumber the others many times.
        grids = [_EMPTY_CELL.sub(b"", archive.read(name)) for name in names]
        if cut := shortened(grids, _CELL, b"row"):
            prepared.is_cut = True
            prepared.notes.append(CUT_NOTE)
        for entry, name, grid in zip(self._shown, names, cut or grids, strict=True):
            root = archive.parse(grid)
            self._sheet(SheetExtras(entry.get("name", "")), name, root)
            parts[name] = root
        prepared.headers, prepared.footers = map(margin_lines, (prepared.headers, prepared.footers))
        survey(archive, parts, self._done, prepared)
        prepared.body = archive.with_parts(parts)
        return prepared

    def _sheet(self, sheet: SheetExtras, name: str, root: Any) -> None:
        namespace = etree.QName(root).namespace
        root.tag = etree.QName(namespace, "worksheet")  # anydoc passes over a chart's own sheet.
        if (data := root.find("{*}sheetData")) is None:
            data = etree.SubElement(root, etree.QName(namespace, "sheetData"))
        related = [
            part for part in self._archive.relations(name).values() if part in self._archive.names
        ]
        tables = [self._archive.tree(part, recover=True) for part in related if "/tables/" in part]
        self._find_hidden(sheet, root, [root, *tables])
        self._cells(sheet, data)
        _spell_out(data)
        self._links(sheet, name, root)
        self._comments(sheet, related)
        for part in related:
            if "/drawings/" in part and part.endswith(".xml"):
                sheet.blocks += self._drawing(part)
        for margin in root.iterfind("{*}headerFooter/{*}oddHeader"):
            self._prepared.headers += margin_texts(margin.text or "")
        for margin in root.iterfind("{*}headerFooter/{*}oddFooter"):
            self._prepared.footers += margin_texts(margin.text or "")
        merged = (_area(each.get("ref", ""))[0].stop for each in root.iter("{*}mergeCell"))
        sheet.end = min(max(sheet.end, *merged, 0), _LAST_ROW)
        self._mark(sheet, data)

    def _find_hidden(self, sheet: SheetExtras, root: Any, filter_holders: list[Any]) -> None:
        """Shows what a filter or a collapsed outline hides, since a click does. Counts the rest."""
        filters = (each for holder in filter_holders for each in holder.iterfind("{*}autoFilter"))
        filtered = [
            _area(each.get("ref", ""))[0]
            for each in filters
            if each.find("{*}filterColumn/*") is not None
        ]
        if root.find("{*}sheetPr[@filterMode='1']") is not None and not filtered:
            filtered = [range(_LAST_ROW)]
        for number, row in _rows(root.find("{*}sheetData")):
            sheet.end = max(sheet.end, number + 1)
            if row.get("hidden") not in _ON:
                continue
            if any(number in rows for rows in filtered):
                del row.attrib["hidden"]
                self._prepared.notes.append(FILTER_NOTE)
            elif row.get("outlineLevel", "0") != "0":
                del row.attrib["hidden"]
            else:
                sheet.hidden_rows.add(number)
                self._prepared.gaps[Gap.HIDDEN_ROW] += any(map(_has_content, row))
        for column in root.iterfind("{*}cols/{*}col[@hidden]"):
            if column.get("hidden") in _ON and column.get("outlineLevel", "0") == "0":
                first, last = (int(column.get(end, "1")) for end in ("min", "max"))
                sheet.hidden_columns.update(range(max(first - 1, 0), min(last, _COLUMNS)))
            else:
                del column.attrib["hidden"]

    def _cells(self, sheet: SheetExtras, data: Any) -> None:
        """Sets aside the styles that anydoc overlooks, and spells out formulas with no value."""
        formulas = {each.getparent(): each for each in data.iterfind("*/*/{*}f")}
        if not (formulas or self._styles or sheet.hidden_columns):
            return
        # XlsxWriter stores 0 for every formula, and asks Excel to work them out.
        is_unworked = self._root.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        if is_unworked and all(cell.findtext("{*}v") == "0" for cell in formulas):
            for cell in formulas:
                remove(cell.find("{*}v"))
        shared: dict[str, tuple[str, tuple[int, int]]] = {}
        unseen = set()
        for place, cell in _cells(data):
            if place[1] in sheet.hidden_columns and _has_content(cell):
                unseen.add(place[1])
            if style := self._styles.get(cell.get("s", "0")):
                style.apply(sheet, place, _number(cell), is_1904=self._is_1904)
            if (formula := formulas.get(cell)) is None:
                continue
            if formula.text and formula.get("si"):
                shared[formula.get("si")] = formula.text, place
            link = _LINK_FORMULA.match(formula.text or "")
            if link:
                sheet.cell(*place).link = link[1]
            # An empty string is a value.
            if cell.findtext("{*}v") or (cell.get("t") == "str" and cell.find("{*}v") is not None):
                continue
            if link and link[2]:
                _set_text(cell, link[2])
                continue
            text = formula.text or _moved(*shared.get(formula.get("si"), ("", place)), place)
            _set_text(cell, f"={text}")
            self._prepared.notes.append(FORMULA_NOTE)
        self._prepared.gaps[Gap.HIDDEN_COLUMN] += len(unseen)

    def _links(self, sheet: SheetExtras, name: str, root: Any) -> None:
        addresses = self._archive.addresses(name)
        for link in root.iterfind("{*}hyperlinks/{*}hyperlink"):
            if address := addresses.get(attribute(link, "id")):
                address += f"#{link.get('location')}" if link.get("location") else ""
                rows, columns = _area(link.get("ref", ""))
                for place in islice(product(rows[:MOST_LINKED], columns), MOST_LINKED):
                    sheet.cell(*place).link = address

    def _comments(self, sheet: SheetExtras, related: list[str]) -> None:
        """Reads the notes on cells. A thread is also saved as a note, for older versions."""
        texts: dict[str, dict[str, list[str]]] = {"comment": {}, "threadedComment": {}}
        for part in related:
            if "comment" in part.lower() and part.endswith(".xml"):
                self._done.add(part)
                for comment in self._archive.tree(part, recover=True).iter(
                    "{*}comment", "{*}threadedComment"
                ):
                    etree.strip_elements(comment, "{*}rPh")
                    text = "".join(comment.itertext("{*}t", "{*}text", with_tail=False))
                    texts[local_name(comment)].setdefault(comment.get("ref", ""), []).append(text)
        for reference, own in (texts["comment"] | texts["threadedComment"]).items():
            rows, columns = _area(reference)
            if rows:
                sheet.cell(rows[0], columns[0]).comment = " / ".join(own)

    def _drawing(self, name: str) -> Iterator[str]:
        """Yields a sheet's text boxes, charts and described pictures, from the top down."""
        archive, targets = self._archive, self._archive.relations(name)
        root = archive.tree(name, recover=True)
        etree.strip_elements(root, "{*}Fallback")
        self._done.add(name)
        for properties in root.findall(".//*/*/{*}cNvPr[@hidden]"):
            if properties.get("hidden") in _ON:
                remove(properties.getparent().getparent())
        for chart in targets.values():
            self._done |= archive.owned_by(chart) if "/charts/" in chart else set()
        for anchor in sorted(root, key=_corner):
            spell_out_runs(anchor)
            for shape in anchor.iter("{*}txBody", "{*}chart", "{*}pic"):
                if local_name(shape) == "txBody":
                    yield escape_blocks("\n".join(paragraphs_of(shape)))
                elif chart := targets.get(attribute(shape, "id"), ""):
                    yield chart_markdown(archive, chart, with_values=not self._shows_values(chart))
                for picture in shape.iterfind("{*}nvPicPr/{*}cNvPr[@descr]"):
                    if description := " ".join(picture.get("descr").split()):
                        yield f"[Image: {description}]"

    def _shows_values(self, chart: str) -> bool:
        """Tells whether all that a chart plots stands in sheets that are read."""
        names = {entry.get("name") for entry in self._shown}
        sources = [each.text or "" for each in self._archive.tree(chart, recover=True).iter("{*}f")]
        sheets = {
            each.lstrip("(").partition("!")[0].strip("'").replace("''", "'") for each in sources
        }
        return bool(sheets) and sheets <= names

    def _mark(self, sheet: SheetExtras, data: Any) -> None:
        namespace = etree.QName(data).namespace
        row = etree.SubElement(data, etree.QName(namespace, "row"), r=str(sheet.end + 1))
        place = f"{_letters(next(sheet.shown_columns()))}{sheet.end + 1}"
        cell = etree.SubElement(row, etree.QName(namespace, "c"), r=place)
        _set_text(cell, f"{SHEET}{len(self._prepared.sheets)}")
        self._prepared.sheets.append(sheet)


def _prepare_binary(archive: Archive) -> Prepared:
    """Leaves an XLSB file as it is, and counts its hidden rows, links and comments."""
    prepared = Prepared(archive.with_parts({}))
    row, link, comment, sheet = 0, 494, 635, 156  # The kinds of record, in [MS-XLSB].
    for name in archive.names:
        if re.fullmatch(r"xl/(?:workbook|worksheets/[^/]+|comments\d*)\.bin", name):
            for kind, data in _binary_records(archive.read(name)):
                if kind == row and len(data) > 11:
                    prepared.gaps[Gap.HIDDEN_ROW] += bool(data[11] & 0x10)
                elif kind == sheet and data:
                    prepared.gaps[Gap.HIDDEN_SHEET] += bool(data[0])
                elif kind in (link, comment):
                    prepared.gaps[Gap.LINK if kind == link else Gap.COMMENT] += 1
    survey(archive, {}, (), prepared)
    return prepared


def _binary_records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields each record's kind and data. Its kind and length take seven bits to a byte."""
    at = 0
    while at < len(part):
        numbers = []
        for _ in ("kind", "length"):
            value = 0
            for shift in range(0, 28, 7):
                value |= (part[at] & 0x7F) << shift
                at += 1
                if part[at - 1] < 0x80:
                    break
            numbers.append(value)
        kind, length = numbers
        yield kind, part[at : at + length]
        at += length


def _styles(root: Any) -> dict[str, Style]:
    """Returns the styles that anydoc overlooks something of, by the index that cells give."""
    fonts = root.findall("{*}fonts/{*}font")
    custom = {
        int(each.get("numFmtId", "0")): each.get("formatCode", "")
        for each in root.iterfind("{*}numFmts/{*}numFmt")
    }
    found = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/{*}xf")):
        number = int(style.get("fontId", "0"))
        font = fonts[number] if 0 <= number < len(fonts) else style
        name = _setting(font, "name")
        found[str(index)] = Style(
            serials.unknown_format(int(style.get("numFmtId", "0")), custom),
            name if symbol_fonts.is_symbol_font(name) else "",
            _is_on(font, "strike"),
        )
    return {index: style for index, style in found.items() if style}


def _spell_out(root: Any) -> None:
    """Marks the parts of cells' texts that are raised or struck, and decodes their symbols."""
    for properties in root.iterfind(".//{*}r/{*}rPr"):
        for text in properties.getparent().iterchildren("{*}t"):
            text.text = run_text(
                text.text or "",
                _setting(properties, "rFont"),
                is_struck=_is_on(properties, "strike"),
                is_raised=_setting(properties, "vertAlign") == "superscript",
            )


def _setting(properties: Any, name: str) -> str:
    found = properties.find(f"{{*}}{name}")
    return "" if found is None else str(found.get("val", "true"))


def _is_on(properties: Any, name: str) -> bool:
    return _setting(properties, name) in _ON


def _rows(data: Any) -> Iterator[tuple[int, Any]]:
    """Yields each row with its number from 0, which it may leave unsaid."""
    number = -1
    for row in data.iterchildren("{*}row"):
        number = int(row.get("r") or number + 2) - 1
        yield number, row


def _cells(data: Any) -> Iterator[tuple[tuple[int, int], Any]]:
    for number, row in _rows(data):
        column = -1
        for cell in row.iterchildren("{*}c"):
            letters = cell.get("r", "").rstrip("0123456789")
            column = _column(letters) if letters else column + 1
            yield (number, column), cell


def _has_content(cell: Any) -> bool:
    return any(cell.itertext())


def _number(cell: Any) -> float | None:
    try:
        return float(cell.findtext("{*}v", "")) if cell.get("t", "n") == "n" else None
    except ValueError:
        return None


def _set_text(cell: Any, text: str) -> None:
    cell[:] = []
    cell.set("t", "str")
    cell.attrib.pop("s", None)
    etree.SubElement(cell, etree.QName(etree.QName(cell).namespace, "v")).text = text


def _corner(anchor: Any) -> tuple[int, int]:
    row, column = (int(anchor.findtext(f"{{*}}from/{{*}}{name}") or 0) for name in ("row", "col"))
    return row, column


def _area(reference: str) -> tuple[range, range]:
    """Returns the rows and the columns of a reference such as `B2` or `A1:C9`."""
    if not (corners := _REFERENCE.findall(reference)):
        return range(0), range(0)
    (_, left, _, top), (_, right, _, bottom) = corners[0], corners[-1]
    return range(int(top) - 1, int(bottom)), range(
        _column(left), max(_column(left), _column(right)) + 1
    )


def _moved(formula: str, origin: tuple[int, int], place: tuple[int, int]) -> str:
    """Returns a formula that cells share as it reads in another of them."""

    def moved(found: re.Match[str]) -> str:
        if not found[2]:
            return found[0]
        column = _column(found[2]) + (0 if found[1] else place[1] - origin[1])
        row = int(found[4]) + (0 if found[3] else place[0] - origin[0])
        return f"{found[1]}{_letters(column)}{found[3]}{row}"

    return _IN_FORMULA.sub(moved, formula)


def _column(letters: str) -> int:
    number = 0
    for letter in letters[:3]:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number - 1


def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)

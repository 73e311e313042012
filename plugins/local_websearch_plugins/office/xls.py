"""Prepares an Excel 97-2003 file: filtered rows shown, and what anydoc drops of a sheet set aside.

xlrd reads the links, notes and fonts. Records' codes are those of the specification, [MS-XLS].
"""

import io
import struct
from collections.abc import Iterator
from itertools import islice, pairwise, product
from typing import Any

import xlrd

from local_websearch import UnreadableError
from local_websearch_plugins.office import compound, serials
from local_websearch_plugins.office.compound import Compound, number
from local_websearch_plugins.office.prepared import SHEET, Gap, Prepared, SheetExtras, margin_lines
from local_websearch_plugins.office.xlsx import (
    FILTER_NOTE,
    MOST_LINKED,
    Style,
    margin_texts,
    run_text,
)
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks

_BEGIN, _END, _SHEET_ENTRY, _PASSWORD = 0x0809, 0x000A, 0x0085, 0x002F
_ROW, _COLUMNS, _FILTER_ON, _LABEL = 0x0208, 0x007D, 0x009B, 0x0204
_HEADER, _FOOTER, _OBJECT, _TEXT, _CONTINUED = 0x0014, 0x0015, 0x005D, 0x01B6, 0x003C
_EXCEL_97 = 0x0600
_CHART, _SHAPES = 0x05, (0x02, 0x03, 0x04, 0x06, 0x09, 0x1E)
"""Kinds of object. Those shapes, from a rectangle to a free form, may hold text."""
_HIDDEN_ROW, _HIDDEN_COLUMNS = 0x20, 0x01
_LAST_ROW = 65_535

_Record = tuple[int, bytearray]


def prepare(file: Compound) -> Prepared:
    prepared = Prepared()
    if "Workbook" not in file.names:  # Excel 95 calls it Book, and anydoc reads it as it is.
        return Prepared(file.body)
    stream = file.read("Workbook")
    (_, opening), *rest = _substreams(stream)
    if any(kind == _PASSWORD for kind, _ in opening):
        raise UnreadableError("the spreadsheet is encrypted and needs a password")
    if number(opening[0][1], 0, 2) != _EXCEL_97:
        return Prepared(file.body)
    book, sheets = _opened(stream), dict(rest)
    entries = [data for kind, data in opening if kind == _SHEET_ENTRY]
    grids = iter(range(book.nsheets))
    body, offset = [], len(_packed(opening))
    for entry in entries:
        records, is_hidden, is_grid = sheets.pop(number(entry, 0)), entry[4] & 3, entry[5] == 0
        index = next(grids) if is_grid else None
        if is_hidden:
            prepared.gaps[Gap.HIDDEN_SHEET] += 1
        elif index is None:
            prepared.gaps[Gap.CHART] += entry[5] == 2
        else:
            _prepare_sheet(book, book.sheet_by_index(index), records, prepared)
        struct.pack_into("<I", entry, 0, offset)
        body.append(_packed(records))
        offset += len(body[-1])
    prepared.gaps[Gap.EMBEDDED_FILE] += sum(name.startswith("MBD") for name in file.folders)
    prepared.headers, prepared.footers = map(margin_lines, (prepared.headers, prepared.footers))
    prepared.body = compound.written({"Workbook": b"".join([_packed(opening), *body])})
    return prepared


def _opened(stream: bytes) -> Any:
    try:
        return xlrd.open_workbook(
            file_contents=stream, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
        )
    except Exception as error:  # xlrd also asserts what it expects.
        raise UnreadableError("the spreadsheet is damaged or incomplete") from error


def _substreams(stream: bytes) -> Iterator[tuple[int, list[_Record]]]:
    """Yields the offset and records of the workbook's settings, and then of each sheet."""
    at = start = depth = 0
    records: list[_Record] = []
    while at + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, at)
        if kind == _BEGIN and not depth:
            start, records = at, []
        depth += kind == _BEGIN  # A sheet's charts are nested in it.
        if depth:
            records.append((kind, bytearray(stream[at + 4 : at + 4 + length])))
            depth -= kind == _END
            if not depth:
                yield start, records
        at += 4 + length


def _packed(records: list[_Record]) -> bytes:
    return b"".join(struct.pack("<HH", kind, len(data)) + data for kind, data in records)


def _prepare_sheet(book: Any, grid: Any, records: list[_Record], prepared: Prepared) -> None:
    merged = (bottom for _, bottom, _, _ in grid.merged_cells)
    last = max(grid.nrows, *merged, *(row + 1 for row in grid.rowinfo_map), 0)
    sheet = SheetExtras(grid.name, min(last, _LAST_ROW))
    _find_hidden(sheet, records, prepared)
    _cells(book, grid, sheet, prepared)
    _objects(sheet, records, prepared)
    for link in grid.hyperlink_list:
        if link.type == "url":
            address = link.url_or_path + (f"#{link.textmark}" if link.textmark else "")
            rows, columns = range(link.frowx, link.lrowx + 1), range(link.fcolx, link.lcolx + 1)
            for place in islice(product(rows[:MOST_LINKED], columns[:MOST_LINKED]), MOST_LINKED):
                sheet.cell(*place).link = address
    for place, note in grid.cell_note_map.items():
        sheet.cell(*place).comment = note.text
    if grid.nrows > _LAST_ROW:  # No row is left for the mark.
        prepared.gaps[Gap.TEXT] += len(sheet.cells) + len(sheet.blocks)
        return
    mark = f"{SHEET}{len(prepared.sheets)}".encode()
    head = struct.pack("<4HB", sheet.end, next(sheet.shown_columns()), 0, len(mark), 0)
    records.insert(-1, (_LABEL, bytearray(head + mark)))
    prepared.sheets.append(sheet)


def _find_hidden(sheet: SheetExtras, records: list[_Record], prepared: Prepared) -> None:
    """Shows what a filter or a collapsed outline hides, since a click does."""
    is_filtered = any(kind == _FILTER_ON for kind, _ in records)
    for kind, data in records:
        if kind == _ROW and data[12] & _HIDDEN_ROW:
            if is_filtered:
                prepared.notes.append(FILTER_NOTE)
            if is_filtered or data[12] & 7:
                data[12] &= ~_HIDDEN_ROW
            else:
                sheet.hidden_rows.add(number(data, 0, 2))
        elif kind == _COLUMNS and data[8] & _HIDDEN_COLUMNS:
            if data[9] & 7:
                data[8] &= ~_HIDDEN_COLUMNS
            else:
                sheet.hidden_columns.update(
                    range(number(data, 0, 2), min(number(data, 2, 2), 255) + 1)
                )


def _cells(book: Any, grid: Any, sheet: SheetExtras, prepared: Prepared) -> None:
    custom = {key: each.format_str for key, each in book.format_map.items() if each.format_str}
    styles = []
    for style in book.xf_list:
        font = book.font_list[style.font_index]
        name = font.name if symbol_fonts.is_symbol_font(font.name) else ""
        date_format = serials.unknown_format(style.format_key, custom)
        styles.append(Style(date_format, name, bool(font.struck_out)))
    rows, columns = set(), set()
    for row in range(grid.nrows):
        for column, value in enumerate(grid.row_values(row)):
            if value == "":
                continue
            if row in sheet.hidden_rows:
                rows.add(row)
            if column in sheet.hidden_columns:
                columns.add(column)
            index = grid.cell_xf_index(row, column)
            if runs := grid.rich_text_runlist_map.get((row, column)):
                first = book.xf_list[index].font_index
                sheet.cell(row, column).text = _rich_text(book, value, [(0, first), *runs])
            elif style := styles[index]:
                serial = value if isinstance(value, float) else None
                style.apply(sheet, (row, column), serial, is_1904=bool(book.datemode))
    prepared.gaps.update({Gap.HIDDEN_ROW: len(rows), Gap.HIDDEN_COLUMN: len(columns)})


def _rich_text(book: Any, text: str, runs: list[tuple[int, int]]) -> str:
    pieces = []
    for (start, index), (stop, _) in pairwise([*runs, (len(text), 0)]):
        font = book.font_list[index]
        is_struck, is_raised = bool(font.struck_out), font.escapement == 1
        if start < stop:
            pieces.append(
                run_text(text[start:stop], font.name, is_struck=is_struck, is_raised=is_raised)
            )
    return "".join(pieces)


def _objects(sheet: SheetExtras, records: list[_Record], prepared: Prepared) -> None:
    """Reads a sheet's text boxes, and its printed header and footer. Counts its charts."""
    holder = 0
    for index, (kind, data) in enumerate(records):
        if kind == _OBJECT:
            holder = number(data, 4, 2)
            prepared.gaps[Gap.CHART] += holder == _CHART
        elif kind == _TEXT and holder in _SHAPES:
            text, length = "", number(data, 10, 2)
            while len(text) < length and records[index := index + 1][0] == _CONTINUED:
                text += _string(records[index][1])
            sheet.blocks.append(escape_blocks(text[:length].strip()))
        elif kind in (_HEADER, _FOOTER) and len(data) > 2:
            lines = prepared.headers if kind == _HEADER else prepared.footers
            lines += margin_texts(_string(data[2:]))


def _string(data: bytearray) -> str:
    """Decodes text whose first byte tells whether a character takes two."""
    return data[1:].decode("utf-16-le" if data[0] & 1 else "latin-1", "replace")

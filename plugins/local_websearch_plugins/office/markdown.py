"""Writes anydoc's model of a document as Markdown.

Its own writer escapes every `_` and `*`, keeps a sheet's empty rows and hides where slides begin.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, islice, pairwise

from anydoc import Block, Document, Inline, List, Table

from local_websearch_plugins.office.prepared import (
    BLOCK,
    ROWS,
    SHEET,
    SLIDE,
    SUPERSCRIPT,
    CellExtras,
    Prepared,
)
from local_websearch_plugins.office.sheets import Sheet
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks, fenced, pipe_table, raised
from local_websearch_plugins.shared.urls import link_target

_RAISED = re.compile("{}(.*?){}(?=(.?))".format(*SUPERSCRIPT), re.DOTALL)
_NUMERALS = dict(
    zip(
        (1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1),
        ["m", "cm", "d", "cd", "c", "xc", "l", "xl", "x", "ix", "v", "iv", "i"],
        strict=True,
    )
)
_LONGEST_REPEATED = 60
"""A label is repeated in each row that it spans, so that a row stands alone. A sentence is not."""


class Writer:
    def __init__(self, prepared: Prepared, url: str, *, is_sheet: bool) -> None:
        self._prepared = prepared
        self._url = url
        self._is_sheet = is_sheet
        self._notes: dict[str, int] = {}
        self._blank_notes: set[str] = set()
        """Those whose text was hidden."""
        self._anchors: list[str] = []
        """Those met since the last block was placed."""

    def document(self, document: Document) -> tuple[str, dict[str, int]]:
        """Returns the Markdown, and where each bookmark lands in it."""
        pieces: list[str] = []
        anchors: dict[str, int] = {}
        offset = 0
        stand_ins = {ord(sign): text for text, sign in self._prepared.stand_ins.items()}
        for piece in self._pieces(document):
            if piece := _with_powers(piece.translate(stand_ins) if stand_ins else piece).strip(
                "\n"
            ):
                anchors = (
                    dict.fromkeys(self._anchors, offset) | anchors if self._anchors else anchors
                )
                self._anchors.clear()
                pieces.append(piece)
                offset += len(piece) + 2
        return "\n\n".join(pieces), anchors

    def _pieces(self, document: Document) -> Iterator[str]:
        prepared, blocks = self._prepared, document.blocks
        self._blank_notes = {note.id for note in document.notes if _is_blank(note.blocks)}
        yield from map(escape_blocks, prepared.headers)
        if prepared.sheets:  # A sheet with a mark writes its own heading, unless it is empty.
            names = {sheet.name for sheet in prepared.sheets}
            blocks = [
                b for b in blocks if b.kind != "heading" or "".join(plain_lines([b])) not in names
            ]
        starts = [index for index, block in enumerate(blocks) if _marked(block, SLIDE)]
        for start, stop in pairwise([0, *starts, len(blocks)]):
            part = blocks[start:stop]
            if part and (number := _marked(part[0], SLIDE)):
                self._anchors.append(f"slide={number}")
                title = next((block for block in part[1:] if block.kind == "heading"), None)
                yield self._block(title) if title else f"## Slide {number}"
                part = [block for block in part[1:] if block is not title]
            yield from map(self._block, part)
        yield from prepared.appended
        notes = {note.id: note.blocks for note in document.notes}
        for name, mark in list(self._notes.items()):
            yield f"[^{mark}]: {self._blocks(notes.get(name, []), ' ')}"
        yield from map(escape_blocks, prepared.footers)

    def _blocks(self, blocks: Sequence[Block], between: str = "\n\n") -> str:
        return between.join(filter(None, map(self._block, blocks)))

    def _block(self, block: Block) -> str:
        if block.anchor:
            self._anchors.append(block.anchor)
        if (index := _marked(block, BLOCK)).isdecimal():
            return self._prepared.blocks[int(index)]
        match block.kind:
            case "heading":
                title = " ".join(self._text(block.content or (), emphasis=False).split())
                return title and f"{'#' * min(block.level or 1, 6)} {title}"
            case "list" if block.list:
                return "\n".join(self._items(block.list))
            case "table" if block.table:
                return self._table(block.table)
            case "block_quote":
                return "\n".join(
                    f"> {line}".rstrip() for line in self._blocks(block.blocks or ()).splitlines()
                )
            case "code_block":
                return fenced(block.text or "", block.lang or "")
            case "math":
                return f"$${block.text}$$"
        return escape_blocks(self._text(block.content or (), emphasis=True).strip())

    def _items(self, listing: List) -> Iterator[str]:
        for number, item in enumerate(listing.items, listing.start):
            marker = item.marker_label or _marker(listing.marker, number)
            if text := self._blocks(item.blocks, "\n"):
                yield f"{marker} " + text.replace("\n", "\n" + " " * min(len(marker) + 1, 4))

    def _table(self, table: Table) -> str:
        grid = table.grid
        if table.kind == "layout" and not self._is_sheet and not self._prepared.rows:
            return "\n\n".join(self._blocks(s.cell.blocks) for row in grid for s in row if s.cell)
        rows: list[list[str]] = []
        for slots in grid:
            rows.append(row := [])
            for column, slot in enumerate(slots):
                if cell := slot.cell:
                    row.append(self._cell(cell.blocks))
                elif slot.origin_col == column and slot.origin_row is not None:
                    above = rows[slot.origin_row][column]
                    row.append(above if len(above) <= _LONGEST_REPEATED else "")
                else:
                    row.append("")
        if self._is_sheet:
            return self._sheet(rows)
        rows = [row for row in self._restored(rows) if any(row)]
        width = max(map(len, rows), default=0)
        return pipe_table(row + [""] * (width - len(row)) for row in rows)

    def _sheet(self, rows: list[list[str]]) -> str:
        """Writes a sheet with what its preparer set aside. Its mark tells each cell's place."""
        if not rows or not rows[-1] or SHEET not in rows[-1][0]:
            return Sheet(rows).to_markdown()
        sheet = self._prepared.sheets[int(re.findall(rf"{SHEET}(\d+)", rows.pop()[0])[0])]
        shown = (row for row in range(sheet.end - 1, -1, -1) if row not in sheet.hidden_rows)
        places = dict(zip(shown, reversed(rows), strict=False))
        width = len(rows[0]) if rows else 0
        columns = {column: at for at, column in enumerate(islice(sheet.shown_columns(), width))}
        strays = []
        for (row, column), extras in sorted(sheet.cells.items()):
            if row in places and column in columns:
                cells = places[row]
                cells[columns[column]] = self._with_extras(cells[columns[column]], extras)
            elif row not in sheet.hidden_rows and column not in sheet.hidden_columns:
                strays.append(self._with_extras("", CellExtras(comment=extras.comment)))
        blocks = list(filter(None, (Sheet(rows).to_markdown(), *strays, *sheet.blocks)))
        return "\n\n".join([f"## {' '.join(sheet.name.split())}", *blocks]) if blocks else ""

    def _with_extras(self, text: str, extras: CellExtras) -> str:
        text = symbol_fonts.decoded(text if extras.text is None else extras.text, extras.font)
        if extras.is_struck and text and "~~" not in text:
            text = f"~~{text}~~"
        if extras.link and text:
            text = self._link(text, extras.link)
        comment = " ".join(extras.comment.split())
        return f"{text} [Comment: {comment}]".lstrip() if comment else text

    def _link(self, text: str, reference: str) -> str:
        if not (target := link_target(reference, self._url)):
            return text
        return target if text in ("", target) else f"[{text}]({target})"

    def _restored(self, rows: list[list[str]]) -> Iterator[list[str]]:
        for row in rows:
            if row and row[0].startswith(ROWS):
                yield from self._prepared.rows[int(row[0].removeprefix(ROWS))]
            else:
                yield row

    def _cell(self, blocks: Sequence[Block]) -> str:
        texts = []
        for block in blocks:
            if block.kind in ("paragraph", "heading") and not _marked(block, BLOCK):
                texts.append(self._text(block.content or (), emphasis=False).strip())
            elif block.list and block.list.marker == "bullet" and len(block.list.items) == 1:
                texts.append(self._cell(block.list.items[0].blocks))  # Impress bullets every cell.
            elif block.table:
                cells = (
                    (self._cell(s.cell.blocks) for s in row if s.cell) for row in block.table.grid
                )
                texts += (
                    "; ".join(filter(None, row)) for row in self._restored([list(c) for c in cells])
                )
            else:
                texts.append(self._block(block))
        return "\n".join(filter(None, texts))

    def _text(self, inlines: Sequence[Inline], *, emphasis: bool) -> str:
        pieces = []
        for mark, run in groupby(inlines, key=lambda inline: _mark(inline, emphasis=emphasis)):
            text = "".join(self._inline(inline, emphasis=emphasis) for inline in run)
            core = text.strip()
            pieces.append(text.replace(core, f"{mark}{core}{mark}", 1) if mark and core else text)
        return "".join(pieces)

    def _inline(self, inline: Inline, *, emphasis: bool) -> str:
        match inline.kind:
            case "link" if inline.target:
                text = self._text(inline.content or (), emphasis=emphasis)
                is_within = inline.target.kind == "anchor"
                return text if is_within else self._link(text, inline.target.value)
            case "image":
                return f"[Image: {' '.join(inline.alt.split())}]" if inline.alt else ""
            case "anchor":
                self._anchors.append(inline.anchor or "")
            case "note_ref" if inline.note_id not in self._blank_notes:
                return f"[^{self._notes.setdefault(inline.note_id or '', len(self._notes) + 1)}]"
            case "line_break":
                return "\n"
            case "math":
                return f"${inline.text}$"
            case "checkbox":
                return "[x] " if inline.checked else "[ ] "
        return inline.text or ""


def _mark(inline: Inline, *, emphasis: bool) -> str:
    style = inline.style
    if not style:
        return ""
    if style.strike:
        return "~~"
    if style.code:
        return "`"
    return "*" * (2 * style.bold + style.italic) if emphasis else ""


def _is_blank(blocks: Sequence[Block]) -> bool:
    return all(
        block.kind == "paragraph"
        and all(
            each.kind == "text" and not (each.text or "").strip() for each in block.content or ()
        )
        for block in blocks
    )


def plain_lines(blocks: Sequence[Block]) -> Iterator[str]:
    """Yields the text of each paragraph, in lists and tables too, without any markup."""
    for block in blocks:
        if block.content:
            parts = (part for inline in block.content for part in inline.content or [inline])
            yield "".join(part.text or " " for part in parts)
        cells = (slot.cell for row in block.table.grid for slot in row) if block.table else ()
        for holder in (*(block.list.items if block.list else ()), *cells):
            yield from plain_lines(holder.blocks if holder else ())


def _marked(block: Block, mark: str) -> str:
    """Returns the number after a preparer's mark, if the block is one, and else ""."""
    content = block.content
    text = (content[0].text or "") if content else ""
    return text.removeprefix(mark) if text.startswith(mark) else ""


def _with_powers(text: str) -> str:
    if SUPERSCRIPT[0] not in text:
        return text
    text = text.replace(SUPERSCRIPT[1] + SUPERSCRIPT[0], "")
    return _RAISED.sub(lambda power: raised(power[1], is_followed=power[2].isalnum()), text)


def _marker(kind: str, number: int) -> str:
    if kind == "bullet":
        return "-"
    label = str(number)
    if kind.endswith("alpha") and 0 < number < 1000:
        label = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif kind.endswith("roman") and 0 < number < 4000:
        label = ""
        for value, numeral in _NUMERALS.items():
            count, number = divmod(number, value)
            label += numeral * count
    return f"{label.upper() if kind.startswith('upper') else label}."

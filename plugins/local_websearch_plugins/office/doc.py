"""Prepares a Word 97-2003 file: hidden text out, and what anydoc drops spelt out as text.

Offsets and codes are those of Microsoft's specification, [MS-DOC]. The text is a list of pieces
of the main stream. A character has a position in the text, and an offset in that stream, by which
its formatting is looked up.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, groupby, pairwise

from local_websearch import UnreadableError
from local_websearch_plugins.office import compound, fields
from local_websearch_plugins.office.compound import Compound, number
from local_websearch_plugins.office.prepared import (
    SUPERSCRIPT,
    TINY_POINTS,
    Gap,
    Prepared,
    margin_lines,
    tick,
)
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks

_MAIN = "WordDocument"
_WORD_97 = 0xC0
"""The first version with this layout."""
_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200
# Where the main stream's header gives the place and the length of each table.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xA2, 0xFA, 0x102, 0x1A2
_FOOTNOTES, _ENDNOTES = (0xAA, 0xB2), (0x20A, 0x212)
_FONTS, _MARGINS, _COMMENTS = 0x112, 0xF2, 0xBA
_STORY_LENGTHS = 0x4C
_PAGE_BYTES = 512

# Properties of characters.
_DELETED, _HIDDEN, _STYLE, _HALF_POINTS = 0x0800, 0x083C, 0x4A30, 0x4A43
_POSITION, _FONT, _SYMBOL, _DATA_OFFSET = 0x2A48, 0x4A4F, 0x6A09, 0x6A03
_SHORT_FORMS = {0x41: _DELETED, 0x5C: _HIDDEN, 0x68: _POSITION}
"""A piece names one property by seven bits."""
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. None: the operand begins with its length."""
_UNLIKE_STYLE = 0x81
_NO_STYLE = 0xFFF
_AS_DEFAULT = 25
"""In place of a form field's own state."""

_NOT_STRUCTURE = re.compile("[^\r\x07\x0c\x0e\x13-\x15]")
"""All but the ends of paragraphs, cells and sections, and the brackets of fields."""
_NOTHING = "\x1f"
"""An optional hyphen, which anydoc drops."""
_PRINTED = re.compile("[^\0-\x1d\x1f\ud800-\udfff]")
_FIELD_MARK = re.compile("([\x13-\x15])")
"""A field's beginning, the end of its instruction, and the end of its result."""
_BARE_FIELD = re.compile("\x13([^\x13-\x15\r\x07]*+)\x14?\x15")
_FORM_FIELD = re.compile(r"\s*FORM(?:CHECKBOX|DROPDOWN)")
_DEEPEST_FIELD = 20
"""As deep as Word nests them."""
_LINE_END = re.compile("[\r\x07\x0b\x0c\x0e]")
_AS_PLAIN = dict.fromkeys((*range(7), 8, 0x1F), "") | {0x09: " ", 0x1E: "-"}

Properties = dict[int, int]


@dataclass(frozen=True, slots=True)
class _Run:
    """Characters that stand together in the stream and have the same properties."""

    position: int
    length: int
    offset: int
    width: int
    """Bytes to a character."""
    properties: Properties
    change: int = 0
    """How a piece names its own properties."""


def prepare(file: Compound) -> Prepared:
    main = file.read(_MAIN)
    flags = number(main, 0x0A, 2)
    if flags & _ENCRYPTED:
        raise UnreadableError("the Word file is encrypted and needs a password")
    if number(main, 0x02, 2) < _WORD_97:
        raise UnreadableError("the Word file is of Word 95 or older, which is not read")
    table = "1Table" if flags & _SECOND_TABLE else "0Table"
    word = _WordFile(main, file.read(table))
    data = file.read("Data") if "Data" in file.names else b""
    prepared = Prepared()
    text = _Text(word, data, prepared)
    _, _, margins, _, _, _, boxes, margin_boxes = word.stories()
    headers, footers = word.margins(margins)
    prepared.headers = margin_lines(
        line for part in (*headers, margin_boxes) for line in text.lines(part)
    )
    prepared.footers = margin_lines(line for part in footers for line in text.lines(part))
    prepared.appended += map(escape_blocks, text.lines(boxes))
    prepared.shown += text.lines(word.stories()[0])
    prepared.gaps[Gap.COMMENT] += word.comment_count()
    prepared.gaps[Gap.EMBEDDED_FILE] += sum(
        name.count("/") == 1 for name in file.folders if name.startswith("ObjectPool/")
    )
    main, pieces = word.with_changes(text.changes)
    prepared.body = compound.written({_MAIN: main, table: pieces, "Data": data})
    return prepared


class _Text:
    """A file's text, and the characters to change so that anydoc reads what Word shows."""

    def __init__(self, word: "_WordFile", data: bytes, prepared: Prepared) -> None:
        self._data = data
        self._prepared = prepared
        self._runs = list(word.runs())
        self._starts = [run.position for run in self._runs]
        self._text = "".join(map(word.text, self._runs))
        self.changes: dict[int, str] = {}
        fonts = word.fonts()
        for run in self._runs:
            self._spell_out(run, fonts)
        self._spell_out_fields()
        for mark, positions in word.notes():
            if _is_hidden(self._run_at(mark)):
                self._blank(positions)

    def lines(self, positions: range) -> list[str]:
        """Returns the paragraphs at these positions as plain text."""
        positions = range(len(self._text))[positions.start : positions.stop]
        text = "".join(self.changes.get(at, self._text[at]) for at in positions)
        text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        kept, in_instruction = [], [False]
        for piece in _FIELD_MARK.split(text):
            if piece == "\x13":
                in_instruction.append(True)
            elif piece == "\x14":
                in_instruction[-1] = False
            elif piece == "\x15":
                del in_instruction[max(len(in_instruction) - 1, 1) :]
            elif not any(in_instruction[-_DEEPEST_FIELD:]):
                kept.append(piece)
        lines = _LINE_END.split("".join(kept).translate(_AS_PLAIN))
        return [line.strip() for line in lines if line.strip()]

    def _run_at(self, position: int) -> _Run:
        return self._runs[bisect_right(self._starts, position) - 1]

    def _blank(self, positions: range) -> None:
        for character in _NOT_STRUCTURE.finditer(self._text, positions.start, positions.stop):
            self.changes[character.start()] = _NOTHING

    def _spell_out(self, run: _Run, fonts: list[str]) -> None:
        positions, properties = range(run.position, run.position + run.length), run.properties
        if _is_hidden(run):
            self._blank(positions)
            return
        code, index = divmod(properties.get(_SYMBOL, properties.get(_FONT, 0)), 1 << 16)
        font = fonts[index] if index < len(fonts) else ""
        is_raised = properties.get(_POSITION) == 1
        if not (code or is_raised or symbol_fonts.is_symbol_font(font)):
            return
        for character in _PRINTED.finditer(self._text, positions.start, positions.stop):
            shown = (
                symbol_fonts.sign(code, font) if code else symbol_fonts.decoded(character[0], font)
            )
            shown = shown.join(SUPERSCRIPT) if is_raised else shown
            self.changes[character.start()] = self._prepared.stand_in(shown)

    def _spell_out_fields(self) -> None:
        """Puts what a field shows in its place, where the file stores no result."""
        for field in _BARE_FIELD.finditer(self._text):
            if _is_hidden(self._run_at(field.start())):
                continue
            place = field.start() + field[0].find("\x01")
            offset = self._run_at(place).properties.get(_DATA_OFFSET)
            if offset is not None and _FORM_FIELD.match(field[1]):
                shown: str | None = _form_value(self._data, offset)
            else:
                own = range(*field.span(1))
                shown = fields.drawn_result(
                    "".join(self.changes.get(at, self._text[at]) for at in own)
                )
            if shown:
                self.changes |= dict.fromkeys(range(*field.span()), _NOTHING)
                self.changes[field.start()] = self._prepared.stand_in(shown)


def _is_hidden(run: _Run) -> bool:
    is_tiny = 0 < run.properties.get(_HALF_POINTS, 0) <= 2 * TINY_POINTS
    return bool(run.properties.get(_HIDDEN) or run.properties.get(_DELETED) or is_tiny)


def _form_value(data: bytes, offset: int) -> str:
    """Reads the state of a check box, or the choice of a list."""
    at = offset + number(data, offset + 4, 2) + 4  # After a picture's header, and a version.
    switches = number(data, at, 2)
    chosen = switches >> 2 & 0x1F
    at += 6
    at += 2 * number(data, at, 2) + 4  # Its name.
    chosen = number(data, at, 2) if chosen == _AS_DEFAULT else chosen
    if switches & 3 == 1:
        return tick(is_on=bool(chosen))
    at += 2
    for _ in ("format", "help", "status", "entry macro", "exit macro"):
        at += 2 * number(data, at, 2) + 4
    count, at = number(data, at + 2, 2), at + 6
    for _ in range(min(chosen, count)):
        at += 2 * number(data, at, 2) + 2
    length = 2 * number(data, at, 2) if chosen < count else 0
    return data[at + 2 : at + 2 + length].decode("utf-16-le", "replace")


class _WordFile:
    def __init__(self, main: bytes, table: bytes) -> None:
        self._main = main
        self._table = table
        self._styles = list(self._read_styles())
        self._style = cache(self._resolved_style)

    def runs(self) -> Iterator[_Run]:
        """Yields the whole text in order, cut wherever its properties may change."""
        characters = dict(self._formatting(_CHARACTER_PAGES))
        paragraphs = dict(self._formatting(_PARAGRAPH_PAGES))
        character_ends, paragraph_ends = sorted(characters), sorted(paragraphs)
        ends = sorted({*characters, *paragraphs})
        for piece in self._pieces():
            offset, stop = piece.offset, piece.offset + piece.length * piece.width
            for end in [*ends[bisect_right(ends, offset) : bisect_right(ends, stop - 1)], stop]:
                own = _properties(_covering(characters, character_ends, offset)) | piece.properties
                style = _covering(paragraphs, paragraph_ends, offset)[:2]
                yield _Run(
                    piece.position + (offset - piece.offset) // piece.width,
                    (end - offset) // piece.width,
                    offset,
                    piece.width,
                    self._with_styles(own, int.from_bytes(style, "little")),
                )
                offset = end

    def notes(self) -> Iterator[tuple[int, range]]:
        """Yields the position of each footnote's or endnote's mark, and those of its text."""
        stories = self.stories()
        for (marks, texts), start in (
            (_FOOTNOTES, stories[1].start),
            (_ENDNOTES, stories[5].start),
        ):
            listed, bounds = self._part(marks), self._part(texts)
            for at in range(0, (len(listed) - 4) // 6 * 4, 4):
                text = range(start + number(bounds, at), start + number(bounds, at + 4))
                yield number(listed, at), text

    def stories(self) -> list[range]:
        """Returns the positions of the body, footnotes, margins, macros, comments and endnotes.

        Those of the body's text boxes, and of the margins', follow.
        """
        ends = accumulate(struct.unpack_from("<8I", self._main, _STORY_LENGTHS), initial=0)
        return [range(start, stop) for start, stop in pairwise(ends)]

    def margins(self, story: range) -> tuple[list[range], list[range]]:
        """Returns the positions of the headers and of the footers of odd pages.

        Each section has six, after six separators. Whether the other four show is not looked up.
        """
        starts = (story.start + at for (at,) in struct.iter_unpack("<I", self._part(_MARGINS)))
        parts = [range(start, min(stop, story.stop)) for start, stop in pairwise(starts)]
        return parts[7::6], parts[9::6]

    def comment_count(self) -> int:
        return max(len(self._part(_COMMENTS)) - 4, 0) // 34

    def fonts(self) -> list[str]:
        part, at, names = self._part(_FONTS), 4, []
        while at < len(part):
            name = part[at + 40 : at + 1 + part[at]].decode("utf-16-le", "replace")
            names.append(name.partition("\0")[0])
            at += 1 + part[at]
        return names

    def text(self, run: _Run) -> str:
        """Returns a run's text, with a character for each position: half a pair is one too."""
        raw = self._main[run.offset : run.offset + run.length * run.width]
        if run.width == 1:
            return raw.decode("cp1252", "replace")
        return "".join(map(chr, struct.unpack(f"<{run.length}H", raw)))

    def with_changes(self, changes: dict[int, str]) -> tuple[bytes, bytes]:
        """Returns both streams with these characters in new pieces, appended to the main one."""
        main = bytearray(self._main + bytes(len(self._main) % 2))
        positions, places, end = [], [], 0
        for piece in self._pieces():
            end = piece.position + piece.length
            for is_changed, group in groupby(range(piece.position, end), changes.__contains__):
                own = list(group)
                offset = piece.offset + (own[0] - piece.position) * piece.width
                place = offset if piece.width == 2 else 2 * offset | 1 << 30
                positions.append(own[0])
                places.append(
                    struct.pack("<HIH", 0, len(main) if is_changed else place, piece.change)
                )
                if is_changed:
                    main += "".join(changes[at] for at in own).encode("utf-16-le")
        listed = struct.pack(f"<{len(positions) + 1}I", *positions, end) + b"".join(places)
        part = self._part(_PIECES)
        part = part[: _shared_properties(part)[1]] + struct.pack("<BI", 2, len(listed)) + listed
        struct.pack_into("<2I", main, _PIECES, len(self._table), len(part))
        return bytes(main), self._table + part

    def _part(self, entry: int) -> bytes:
        start, length = struct.unpack_from("<2I", self._main, entry)
        return self._table[start : start + length]

    def _pieces(self) -> Iterator[_Run]:
        part = self._part(_PIECES)
        shared, at = _shared_properties(part)
        listed = part[at + 5 : at + 5 + number(part, at + 1)]
        count, total = (len(listed) - 4) // 12, 0
        for index in range(count):
            start, stop = struct.unpack_from("<2I", listed, 4 * index)
            place, change = struct.unpack_from("<IH", listed, 4 * (count + 1) + 8 * index + 2)
            offset, width = ((place & 0x3FFFFFFF) // 2, 1) if place & 1 << 30 else (place, 2)
            total += stop - start
            if stop < start or max(total, offset + (stop - start) * width) > len(self._main):
                raise ValueError("a piece lies outside the stream")
            short = _SHORT_FORMS.get(change >> 1 & 0x7F)
            own = shared[change >> 1] if change & 1 else {short: change >> 8} if short else {}
            yield _Run(start, stop - start, offset, width, own, change)

    def _formatting(self, entry: int) -> Iterator[tuple[int, bytes]]:
        """Yields the offset at which each stretch of formatting ends, and its properties."""
        listed = self._part(entry)
        pages = struct.iter_unpack("<I", listed[4 * ((len(listed) - 4) // 8 + 1) :])
        for start in {(page & 0x3FFFFF) * _PAGE_BYTES for (page,) in pages}:
            page = self._main[start : start + _PAGE_BYTES]
            count = page[_PAGE_BYTES - 1]
            for index in range(count):
                end = number(page, 4 * index + 4)
                at = 2 * page[4 * count + 4 + index * (1 if entry == _CHARACTER_PAGES else 13)]
                if not at:
                    yield end, b""
                elif entry == _CHARACTER_PAGES:
                    yield end, page[at + 1 : at + 1 + page[at]]
                elif page[at]:
                    yield end, page[at + 1 : at + 2 * page[at]]
                else:
                    yield end, page[at + 2 : at + 2 + 2 * page[at + 1]]

    def _read_styles(self) -> Iterator[tuple[int, Properties]]:
        """Yields the number of the style that each is based on, and what it does to characters."""
        if not (part := self._part(_STYLES)):
            return
        header, count, fixed = struct.unpack_from("<3H", part)
        at = 2 + header
        for _ in range(count):
            style = part[at + 2 : at + 2 + number(part, at, 2)]
            at += 2 + len(style)
            if not style:
                yield _NO_STYLE, {}
                continue
            base, kind = divmod(number(style, 2, 2), 16)
            start = fixed + 2 * number(style, fixed, 2) + 4  # After its name.
            if kind == 1:  # A paragraph's style first has the properties of paragraphs.
                start += 2 + (number(style, start, 2) + 1) // 2 * 2
            length = int.from_bytes(style[start : start + 2], "little") if kind < 3 else 0
            yield base, _properties(style[start + 2 : start + 2 + length])

    def _resolved_style(self, index: int) -> Properties:
        chain: dict[int, Properties] = {}
        while index < len(self._styles) and index not in chain:
            base, chain[index] = self._styles[index]
            index = base
        found: Properties = {}
        for own in reversed(chain.values()):
            found = _applied(own, found)
        return found

    def _with_styles(self, own: Properties, paragraph_style: int) -> Properties:
        styled = self._style(paragraph_style) | self._style(own.get(_STYLE, _NO_STYLE))
        return _applied(own, styled)


def _shared_properties(part: bytes) -> tuple[list[Properties], int]:
    """Reads the properties that stand before the list of pieces, and tells where they end."""
    shared, at = [], 0
    while part[at] == 1:
        length = number(part, at + 1, 2)
        shared.append(_properties(part[at + 3 : at + 3 + length]))
        at += 3 + length
    return shared, at


def _applied(own: Properties, inherited: Properties) -> Properties:
    """Lays properties over others. A switch may say "as inherited", or "the opposite"."""
    found = inherited | own
    for code in (_HIDDEN, _DELETED):
        if own.get(code, 0) > 1:
            found[code] = bool(inherited.get(code)) != (own[code] == _UNLIKE_STYLE)
    return found


def _covering(stretches: dict[int, bytes], ends: list[int], offset: int) -> bytes:
    index = bisect_right(ends, offset)
    return stretches[ends[index]] if index < len(ends) else b""


def _properties(listed: bytes) -> Properties:
    found, at = {}, 0
    while at + 2 < len(listed):
        code = number(listed, at, 2)
        length = _OPERAND_BYTES[code >> 13] or listed[at + 2] + 1
        found[code] = int.from_bytes(listed[at + 2 : at + 2 + length], "little")
        at += 2 + length
    return found

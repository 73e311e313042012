"""Prepares a Word 97-2003 file: hidden and deleted text out.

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

from local_websearch import UnreadableError
from local_websearch_plugins.office.compound import Compound, number
from local_websearch_plugins.office.prepared import TINY_POINTS, Prepared

_MAIN = "WordDocument"
_WORD_97 = 0xC0
"""The first version with this layout."""
_ENCRYPTED, _SECOND_TABLE = 0x100, 0x200
# Where the main stream's header gives the place and the length of each table.
_STYLES, _CHARACTER_PAGES, _PARAGRAPH_PAGES, _PIECES = 0xA2, 0xFA, 0x102, 0x1A2
_FOOTNOTES, _ENDNOTES = (0xAA, 0xB2), (0x20A, 0x212)
_STORY_LENGTHS = 0x4C
"""Of the body, footnotes, headers, macros, comments and endnotes, which follow each other."""
_PAGE_BYTES = 512

# Properties of characters.
_DELETED, _HIDDEN, _STYLE, _HALF_POINTS = 0x0800, 0x083C, 0x4A30, 0x4A43
_SHORT_FORMS = {0x41: _DELETED, 0x5C: _HIDDEN}
"""A piece names one property by seven bits."""
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, None, 3)
"""By the top three bits of a property's code. None: the operand begins with its length."""
_UNLIKE_STYLE = 0x81
_NO_STYLE = 0xFFF

_NOT_STRUCTURE = re.compile("[^\r\x07\x0c\x0e\x13-\x15]")
"""All but the ends of paragraphs, cells and sections, and the brackets of fields."""
_NOTHING = "\x1f"
"""An optional hyphen, which anydoc drops."""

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


def prepare(file: Compound) -> Prepared:
    main = bytearray(file.read(_MAIN))
    flags = number(main, 0x0A, 2)
    if flags & _ENCRYPTED:
        raise UnreadableError("the Word file is encrypted and needs a password")
    if number(main, 0x02, 2) < _WORD_97:
        raise UnreadableError("the Word file is of Word 95 or older, which is not read")
    word = _WordFile(bytes(main), file.read("1Table" if flags & _SECOND_TABLE else "0Table"))
    runs = list(word.runs())
    starts = [run.position for run in runs]
    hidden = [range(run.position, run.position + run.length) for run in runs if _is_hidden(run)]
    hidden += (
        text for mark, text in word.notes() if _is_hidden(runs[bisect_right(starts, mark) - 1])
    )
    for positions in hidden:
        first = max(bisect_right(starts, positions.start) - 1, 0)
        for run in runs[first : bisect_right(starts, positions.stop - 1)]:
            _blank(main, run, positions)
    return Prepared(file.with_streams({_MAIN: bytes(main)}))


def _is_hidden(run: _Run) -> bool:
    is_tiny = 0 < run.properties.get(_HALF_POINTS, 0) <= 2 * TINY_POINTS
    return bool(run.properties.get(_HIDDEN) or run.properties.get(_DELETED) or is_tiny)


def _blank(main: bytearray, run: _Run, positions: range) -> None:
    """Overwrites those of a run's characters that are at these positions."""
    start = run.offset + run.width * max(positions.start - run.position, 0)
    stop = run.offset + run.width * min(positions.stop - run.position, run.length)
    units = memoryview(bytes(main[start:stop])).cast("B" if run.width == 1 else "H")
    text = _NOT_STRUCTURE.sub(_NOTHING, "".join(map(chr, units)))
    main[start:stop] = text.encode("latin-1" if run.width == 1 else "utf-16-le")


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
        lengths = struct.unpack_from("<6I", self._main, _STORY_LENGTHS)
        for (marks, texts), start in ((_FOOTNOTES, lengths[0]), (_ENDNOTES, sum(lengths[:5]))):
            listed, bounds = self._part(marks), self._part(texts)
            for at in range(0, (len(listed) - 4) // 6 * 4, 4):
                text = range(start + number(bounds, at), start + number(bounds, at + 4))
                yield number(listed, at), text

    def _part(self, entry: int) -> bytes:
        start, length = struct.unpack_from("<2I", self._main, entry)
        return self._table[start : start + length]

    def _pieces(self) -> Iterator[_Run]:
        part, at, shared = self._part(_PIECES), 0, []
        while part[at] == 1:
            length = number(part, at + 1, 2)
            shared.append(_properties(part[at + 3 : at + 3 + length]))
            at += 3 + length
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
            yield _Run(start, stop - start, offset, width, own)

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

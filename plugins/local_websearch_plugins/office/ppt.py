"""Prepares a PowerPoint 97-2003 file: what is hidden out, tables made, and text in order.

The file is a tree of records, whose codes are those of Microsoft's specification, [MS-PPT]. Each
save appends the objects that it changed, and so does this module.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from local_websearch import UnreadableError
from local_websearch_plugins.office import compound
from local_websearch_plugins.office.compound import Compound, number
from local_websearch_plugins.office.prepared import (
    SLIDE,
    SUPERSCRIPT,
    TINY_POINTS,
    Gap,
    Prepared,
    margin_lines,
)
from local_websearch_plugins.office.reading_order import Box, Shape, in_reading_order, is_off_slide
from local_websearch_plugins.shared import symbol_fonts
from local_websearch_plugins.shared.markdown import escape_blocks, pipe_table
from local_websearch_plugins.shared.urls import link_target

_MAIN, _USER = "PowerPoint Document", "Current User"
_ENCRYPTED = 0xF3D1C4DF

# Kinds of record.
_EDIT, _DIRECTORY, _FONT, _EMBEDDED, _COMMENT = 0x0FF5, 0x1772, 0x0FB7, 0x0FCC, 0x2EE0
_DOCUMENT_SETTINGS, _NOTES_SETTINGS, _SHOW_SETTINGS = 0x03E9, 0x03F1, 0x03F9
_PAGE_LIST, _PAGE_ENTRY, _MARGINS, _STRING = 0x0FF0, 0x03F3, 0x0FD9, 0x0FBA
_TEXT_START, _TEXT_REFERENCE, _TEXT_STYLES = 0x0F9F, 0x0F9E, 0x0FA1
_LINK, _LINK_IDENTIFIER, _LINK_EXTENT, _ACTION = 0x0FD7, 0x0FD3, 0x0FDF, 0x0FF3
_SLIDE_SETTINGS, _PLACEHOLDER, _FIELDS = 0x03EF, 0x0BC3, (0x0FD8, *range(0x0FF7, 0x0FFB))
_WIDE_TEXT, _NARROW_TEXT, _TAG_DATA = 0x0FA0, 0x0FA8, 0x138B
_DRAWING, _SHAPES, _GROUP, _SHAPE, _TEXT_BOX = 0x040C, 0xF002, 0xF003, 0xF004, 0xF00D
_ANCHOR, _ANCHOR_IN_GROUP, _OPTIONS = 0xF010, 0xF00F, (0xF00B, 0xF122)

_SLIDES, _MASTERS, _NOTES = 0, 1, 2
"""Which list of pages it is."""
_OTHER_TEXT = 4
"""Neither a title nor a body."""
_SHAPE_SWITCHES, _HIDDEN_SHAPE, _TABLE_SWITCHES = 0x03BF, 0x20002, 0x039F
_HIDDEN_SLIDE = 0x4

# The fields of a run's properties, in order: the bits that say it is there, and its size.
_PARAGRAPH_FIELDS = (
    *((0xF, 2), (0x80, 2), (0x10, 2), (0x40, 2), (0x20, 4), (0x800, 2), (0x1000, 2), (0x2000, 2)),
    *((0x4000, 2), (0x100, 2), (0x400, 2), (0x8000, 2), (0x100000, 0), (0x10000, 2), (0xE0000, 2)),
    (0x200000, 2),
)
"""A size of 0 is that of the tab stops, which begin with their number."""
_LATIN_FONT, _SYMBOL_FONT, _POINTS, _RISE = 0x10000, 0x800000, 0x20000, 0x80000
_CHARACTER_FIELDS = (
    *((0xFFFF, 2), (_LATIN_FONT, 2), (0x200000, 2), (0x400000, 2), (_SYMBOL_FONT, 2)),
    *((_POINTS, 2), (0x40000, 4), (_RISE, 2)),
)


@dataclass(frozen=True, slots=True)
class _Record:
    stream: bytes
    offset: int
    kind: int
    instance: int
    is_container: bool
    length: int

    @classmethod
    def at(cls, stream: bytes, offset: int) -> "_Record":
        head, kind, length = struct.unpack_from("<HHI", stream, offset)
        return cls(stream, offset, kind, head >> 4, head & 0xF == 0xF or kind == _TAG_DATA, length)

    @property
    def data(self) -> bytes:
        return self.stream[self.offset + 8 : self.offset + 8 + self.length]

    @property
    def whole(self) -> bytes:
        return self.stream[self.offset : self.offset + 8 + self.length]

    def children(self, *kinds: int) -> Iterator["_Record"]:
        """Yields those of these kinds, or all."""
        offset, end = self.offset + 8, self.offset + 8 + self.length
        while self.is_container and offset + 8 <= end:
            child = _Record.at(self.stream, offset)
            if not kinds or child.kind in kinds:
                yield child
            offset += 8 + child.length

    def descendants(self, kind: int) -> Iterator["_Record"]:
        for child in self.children():
            if child.kind == kind:
                yield child
            yield from child.descendants(kind)


@dataclass(slots=True)
class _Page:
    """A slide, or its notes."""

    entry: _Record
    identifier: int
    drawing: _Record
    texts: list[list[_Record]]
    """The records of each placeholder's text, which are kept apart from the drawing."""


def prepare(file: Compound) -> Prepared:
    stream, user = file.read(_MAIN), file.read(_USER)
    if number(user, 12) == _ENCRYPTED:
        raise UnreadableError("the presentation is encrypted and needs a password")
    deck = _Deck(stream, number(user, 16))
    stream, edit = deck.saved_again()
    user = user[:16] + struct.pack("<I", edit) + user[20:]
    deck.prepared.body = compound.written({_MAIN: stream, _USER: user})
    return deck.prepared


class _Deck:
    def __init__(self, stream: bytes, edit: int) -> None:
        self.prepared = Prepared()
        self._stream, self._edit = stream, edit
        self._document, self._objects = _latest_objects(stream, edit)
        self._size = (0, 0)
        for settings in self._document.children(_DOCUMENT_SETTINGS):
            self._size = struct.unpack_from("<2i", settings.data)
        self._fonts = {
            font.instance: font.data[:64].decode("utf-16-le", "replace").partition("\0")[0]
            for font in self._document.descendants(_FONT)
        }
        self._masters = {
            master.identifier: master for master in _pages(self._document, self._objects, _MASTERS)
        }
        self._addresses = {
            number(identifier.data, 0): string.data.decode("utf-16-le", "replace")
            for link in self._document.descendants(_LINK)
            for identifier in link.children(_LINK_IDENTIFIER)
            for string in link.children(_STRING)
            if string.instance == 1
        }

    def saved_again(self) -> tuple[bytes, int]:
        """Returns the stream with one more save, and that save's offset.

        In it each slide's text is all in the list of slides, in order, and its drawing is empty.
        """
        stream, prepared = bytearray(self._stream), self.prepared
        lists, hidden = {_SLIDES: b"", _NOTES: b""}, set()
        for which in lists:
            texts = []
            for count, page in enumerate(_pages(self._document, self._objects, which), 1):
                owners = (number(each.data, 0) for each in page.drawing.children(_NOTES_SETTINGS))
                shows = page.drawing.children(_SHOW_SETTINGS)
                if which == _SLIDES and any(number(s.data, 10, 2) & _HIDDEN_SLIDE for s in shows):
                    hidden.add(page.identifier)
                elif hidden.isdisjoint(owners):
                    texts += [
                        page.entry.whole,
                        _new_text(f"{SLIDE}{count}") if which == _SLIDES else b"",
                    ]
                    texts += self._page_texts(page, self._size if which == _SLIDES else (0, 0))
                for drawing in page.drawing.children(_DRAWING):
                    stream[drawing.offset : drawing.offset + 4] = bytes(4)
            lists[which] = _packed(_PAGE_LIST, b"".join(texts), which << 4 | 0xF)
        prepared.gaps[Gap.HIDDEN_SLIDE] += len(hidden)
        prepared.gaps[Gap.EMBEDDED_FILE] += len(list(self._document.descendants(_EMBEDDED)))
        prepared.footers = margin_lines(prepared.footers)
        kept = (
            each.whole
            for each in self._document.children()
            if each.kind != _PAGE_LIST or each.instance not in lists
        )
        document = len(stream)
        stream += _packed(self._document.kind, b"".join((*kept, *lists.values())), 0xF)
        directory, edit = len(stream), bytearray(_Record.at(self._stream, self._edit).data)
        stream += _packed(_DIRECTORY, struct.pack("<2I", 1 << 20 | number(edit, 16), document))
        struct.pack_into("<2I", edit, 8, self._edit, directory)
        return bytes(stream + _packed(_EDIT, bytes(edit))), len(stream)

    def _page_texts(self, page: _Page, size: tuple[int, int]) -> Iterator[bytes]:
        self.prepared.gaps[Gap.COMMENT] += len(list(page.drawing.descendants(_COMMENT)))
        for margins in page.drawing.children(_MARGINS) if all(size) else ():
            strings = margins.children(_STRING)
            self.prepared.footers += (each.data.decode("utf-16-le", "replace") for each in strings)
        self.prepared.footers += self._lettering(page)
        for drawing in page.drawing.children(_DRAWING):
            for group in drawing.children(_SHAPES):
                yield from self._group_texts(group, page, size)
        # Placeholders' texts that no shape refers to.
        used = {number(each.data, 0) for each in page.drawing.descendants(_TEXT_REFERENCE)}
        for index, text in enumerate(page.texts):
            if index not in used:
                yield self._spelt_out(text)[1]

    def _group_texts(self, group: _Record, page: _Page, size: tuple[int, int]) -> Iterator[bytes]:
        shapes: list[Shape[bytes]] = []
        for child in group.children(_SHAPE, _GROUP):
            # A group's first shape is the group itself.
            own = next(child.children(_SHAPE), child) if child.kind == _GROUP else child
            box = _box(own)
            if _is_hidden(own) or (any(own.children(_ANCHOR)) and is_off_slide(box, size)):
                continue
            if child.kind == _SHAPE:
                text, records = self._spelt_out(_text_records(child, page))
            elif _option(own, _TABLE_SWITCHES) & 1:
                text, records = "table", _new_text(self.prepared.block(self._table(child, page)))
            else:
                text, records = "group", b"".join(self._group_texts(child, page, size))
            if text.strip() and records:
                shapes.append(Shape(records, box, text))
        yield from in_reading_order(shapes)

    def _table(self, group: _Record, page: _Page) -> str:
        """Writes a table, which is a group with a rectangle for each cell and lines between."""
        cells = {}
        for shape in list(group.children(_SHAPE))[1:]:
            left, top, right, bottom = _box(shape)
            if left < right and top < bottom:
                cells[top, left] = self._spelt_out(_text_records(shape, page))[0]
        tops, lefts = (sorted({place[axis] for place in cells}) for axis in (0, 1))
        if len(tops) * len(lefts) > 4 * len(cells):  # No grid, whatever it says.
            return escape_blocks("\n\n".join(cells.values()))
        return pipe_table(
            [cells.get((top, left), "").replace("\v", "\n") for left in lefts] for top in tops
        )

    def _spelt_out(self, records: list[_Record]) -> tuple[str, bytes]:
        """Returns a text, and its records, with stand-ins for its symbols and superscripts."""
        units = b""
        for record in records:
            if record.kind in (_WIDE_TEXT, _NARROW_TEXT):
                is_wide = record.kind == _WIDE_TEXT
                units = (
                    record.data if is_wide else record.data.decode("latin-1").encode("utf-16-le")
                )
        letters = [chr(unit) for (unit,) in struct.iter_unpack("<H", units)]
        styles = [record for record in records if record.kind == _TEXT_STYLES]
        shown = list(letters)
        for positions, look in _runs(styles[0].data, len(letters)) if styles else ():
            for at in positions:
                shown[at] = self._shown(letters[at], look)
        for positions, address in self._links(records):
            _enclose(shown, positions, "[", f"]({address})")
        letters = [
            old if new == old else self.prepared.stand_in(new)
            for old, new in zip(letters, shown, strict=True)
        ]
        units = "".join(letters).encode("utf-16-le", "surrogatepass")
        text = units.decode("utf-16-le", "replace")
        self.prepared.shown.append(text)
        starts = (record.whole for record in records if record.kind == _TEXT_START)
        return text, b"".join(
            (*starts, _packed(_WIDE_TEXT, units), *(each.whole for each in styles))
        )

    def _shown(self, letter: str, look: dict[int, int]) -> str:
        if letter < " " or "\ud800" <= letter <= "\udfff":
            return letter
        if 0 < look.get(_POINTS, 0) <= TINY_POINTS:
            return " "
        symbols = self._fonts.get(look.get(_SYMBOL_FONT, -1), "")
        shown = symbol_fonts.decoded_private(letter, symbols)
        if shown == letter:
            shown = symbol_fonts.decoded(letter, self._fonts.get(look.get(_LATIN_FONT, -1), ""))
        return shown.join(SUPERSCRIPT) if 0 < look.get(_RISE, 0) <= 100 else shown

    def _links(self, records: list[_Record]) -> Iterator[tuple[range, str]]:
        """Yields the positions and the address of each link in a text."""
        for action, extent in pairwise(records):
            for settings in action.children(_ACTION) if extent.kind == _LINK_EXTENT else ():
                if address := link_target(self._addresses.get(number(settings.data, 4), ""), ""):
                    yield range(number(extent.data, 0), number(extent.data, 4)), address

    def _lettering(self, slide: _Page) -> Iterator[str]:
        """Yields the text that a slide's master puts on it, such as "Confidential"."""
        for settings in slide.drawing.children(_SLIDE_SETTINGS):
            shows_master = number(settings.data, 20, 2) & 1
            if shows_master and (master := self._masters.pop(number(settings.data, 12), None)):
                for shape in master.drawing.descendants(_SHAPE):
                    records = _text_records(shape, master)
                    is_own = any(
                        each.kind == _TEXT_START and number(each.data, 0) == _OTHER_TEXT
                        for each in records
                    )
                    is_field = any(each.kind in _FIELDS for each in records)
                    if (
                        is_own
                        and not is_field
                        and not _is_hidden(shape)
                        and not any(shape.descendants(_PLACEHOLDER))
                    ):
                        yield from self._spelt_out(records)[0].splitlines()


def _enclose(shown: list[str], positions: range, before: str, after: str) -> None:
    """Puts marks around the printed characters at these positions."""
    own = range(len(shown))[positions.start : positions.stop]
    if printed := [at for at in own if shown[at] > " " and not "\ud800" <= shown[at] <= "\udfff"]:
        shown[printed[0]] = before + shown[printed[0]]
        shown[printed[-1]] += after


def _is_hidden(shape: _Record) -> bool:
    return _option(shape, _SHAPE_SWITCHES) & _HIDDEN_SHAPE == _HIDDEN_SHAPE


def _runs(styles: bytes, length: int) -> Iterator[tuple[range, dict[int, int]]]:
    """Yields the positions of each run of characters, and its properties by their bits."""
    at = covered = 0
    while covered <= length and at + 10 <= len(styles):  # Those of paragraphs come first.
        count, _, mask = struct.unpack_from("<IHI", styles, at)
        at, covered = at + 10, covered + count
        for bits, size in _PARAGRAPH_FIELDS:
            if mask & bits:
                at += size or 2 + 4 * number(styles, at, 2)
    covered = 0
    while covered < length and at + 8 <= len(styles):
        count, mask = struct.unpack_from("<2I", styles, at)
        at, look = at + 8, {}
        for bits, size in _CHARACTER_FIELDS:
            if mask & bits:
                look[bits] = int.from_bytes(styles[at : at + size], "little")
                at += size
        yield range(covered, min(covered + count, length)), look
        covered += count


def _packed(kind: int, data: bytes, head: int = 0) -> bytes:
    return struct.pack("<HHI", head, kind, len(data)) + data


def _new_text(text: str) -> bytes:
    start = _packed(_TEXT_START, struct.pack("<I", _OTHER_TEXT))
    return start + _packed(_WIDE_TEXT, text.encode("utf-16-le"))


def _latest_objects(stream: bytes, edit: int) -> tuple[_Record, dict[int, int]]:
    """Returns the document, and each object's offset. Every save may append newer ones."""
    objects: dict[int, int] = {}
    document, seen = number(stream, edit + 24), set()
    while edit and edit not in seen:
        seen.add(edit)
        directory, at = _Record.at(stream, number(stream, edit + 20)).data, 0
        while at < len(directory):
            count, first = divmod(number(directory, at), 1 << 20)
            for index in range(count):
                objects.setdefault(first + index, number(directory, at + 4 + 4 * index))
            at += 4 + 4 * count
        edit = number(stream, edit + 16)
    return _Record.at(stream, objects[document]), objects


def _pages(document: _Record, objects: dict[int, int], which: int) -> list[_Page]:
    pages: list[_Page] = []
    for listed in document.children(_PAGE_LIST):
        for record in listed.children() if listed.instance == which else ():
            if record.kind == _PAGE_ENTRY:
                drawing = _Record.at(document.stream, objects[number(record.data, 0)])
                pages.append(_Page(record, number(record.data, 12), drawing, []))
            elif pages and record.kind == _TEXT_START:
                pages[-1].texts.append([record])
            elif pages and pages[-1].texts:
                pages[-1].texts[-1].append(record)
    return pages


def _text_records(shape: _Record, page: _Page) -> list[_Record]:
    for reference in shape.descendants(_TEXT_REFERENCE):
        index = number(reference.data, 0)
        return page.texts[index] if index < len(page.texts) else []
    return [record for box in shape.children(_TEXT_BOX) for record in box.children()]


def _option(shape: _Record, wanted: int) -> int:
    found = 0
    for options in shape.children(*_OPTIONS):
        for code, value in struct.iter_unpack("<HI", options.data[: 6 * options.instance]):
            found |= value if code == wanted else 0
    return found


def _box(shape: _Record) -> Box:
    """Returns a shape's place on the slide, or in its group."""
    for anchor in shape.children(_ANCHOR):
        top, left, right, bottom = struct.unpack(
            "<4h" if anchor.length == 8 else "<4i", anchor.data
        )
        return left, top, right, bottom
    for anchor in shape.children(_ANCHOR_IN_GROUP):
        return struct.unpack("<4i", anchor.data)
    return 0, 0, 0, 0

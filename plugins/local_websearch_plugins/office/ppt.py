"""Prepares a PowerPoint 97-2003 file: hidden slides and shapes out.

The file is a tree of records, whose codes are those of Microsoft's specification, [MS-PPT].
A record is taken out by giving it a kind that nothing reads, so that no offset changes.
"""

import struct
from collections.abc import Iterator
from dataclasses import dataclass

from local_websearch import UnreadableError
from local_websearch_plugins.office.compound import Compound, number
from local_websearch_plugins.office.prepared import Prepared, is_off_slide

_MAIN = "PowerPoint Document"
_ENCRYPTED = 0xF3D1C4DF
_DOCUMENT_SETTINGS, _NOTES_SETTINGS, _SHOW_SETTINGS = 0x03E9, 0x03F1, 0x03F9
_PAGE_LIST, _PAGE_ENTRY = 0x0FF0, 0x03F3
_SLIDES, _NOTES = 0, 2
"""Which list of pages it is."""
_TEXT_START, _TEXT_REFERENCE = 0x0F9F, 0x0F9E
_GROUP, _SHAPE, _ANCHOR, _OPTIONS = 0xF003, 0xF004, 0xF010, (0xF00B, 0xF122)
_SHAPE_SWITCHES, _HIDDEN_SHAPE = 0x03BF, 0x20002
_HIDDEN_SLIDE = 0x4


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
        return cls(stream, offset, kind, head >> 4, head & 0xF == 0xF, length)

    @property
    def data(self) -> bytes:
        return self.stream[self.offset + 8 : self.offset + 8 + self.length]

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

    identifier: int
    drawing: _Record
    texts: list[list[_Record]]
    """The records of each placeholder's text, which are kept apart from the drawing."""


def prepare(file: Compound) -> Prepared:
    stream, user = file.read(_MAIN), file.read("Current User")
    if number(user, 12) == _ENCRYPTED:
        raise UnreadableError("the presentation is encrypted and needs a password")
    document, objects = _latest_objects(stream, number(user, 16))
    size = (0, 0)
    for settings in document.children(_DOCUMENT_SETTINGS):
        size = struct.unpack_from("<2i", settings.data)
    unseen: list[_Record] = []
    hidden_slides = set()
    for slide in _pages(document, objects, _SLIDES):
        shows = slide.drawing.children(_SHOW_SETTINGS)
        if any(number(each.data, 10, 2) & _HIDDEN_SLIDE for each in shows):
            hidden_slides.add(slide.identifier)
            unseen += _whole(slide)
            continue
        for shape in _unseen_shapes(slide.drawing, size):
            unseen.append(shape)
            for reference in shape.descendants(_TEXT_REFERENCE):
                index = number(reference.data, 0)
                unseen += slide.texts[index] if index < len(slide.texts) else ()
    for notes in _pages(document, objects, _NOTES):
        owners = (number(each.data, 0) for each in notes.drawing.children(_NOTES_SETTINGS))
        if not hidden_slides.isdisjoint(owners):
            unseen += _whole(notes)
    changed = bytearray(stream)
    for record in unseen:
        changed[record.offset : record.offset + 4] = bytes(4)
    return Prepared(file.with_streams({_MAIN: bytes(changed)}))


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
                pages.append(_Page(number(record.data, 12), drawing, []))
            elif pages and record.kind == _TEXT_START:
                pages[-1].texts.append([record])
            elif pages and pages[-1].texts:
                pages[-1].texts[-1].append(record)
    return pages


def _whole(page: _Page) -> list[_Record]:
    return [*page.drawing.children(), *(record for text in page.texts for record in text)]


def _unseen_shapes(holder: _Record, size: tuple[int, int]) -> Iterator[_Record]:
    for child in holder.children():
        # A group's first shape is the group itself.
        shape = next(child.children(_SHAPE), child) if child.kind == _GROUP else child
        if shape.kind == _SHAPE and _is_unseen(shape, size):
            yield child
        else:
            yield from _unseen_shapes(child, size)


def _is_unseen(shape: _Record, size: tuple[int, int]) -> bool:
    for options in shape.children(*_OPTIONS):
        for code, value in struct.iter_unpack("<HI", options.data[: 6 * options.instance]):
            if code == _SHAPE_SWITCHES and value & _HIDDEN_SHAPE == _HIDDEN_SHAPE:
                return True
    for anchor in shape.children(_ANCHOR):
        top, left, right, bottom = struct.unpack(
            "<4h" if anchor.length == 8 else "<4i", anchor.data
        )
        return is_off_slide((left, top, right, bottom), size)
    return False

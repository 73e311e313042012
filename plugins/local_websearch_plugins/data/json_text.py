"""Finds where JSON's values lie in its text.

Parsing it would round numbers and drop repeated keys, so the text is only cut between values.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from local_websearch import Document, Heading, Source
from local_websearch_plugins.data import Path, label_of, pointer_of, steps_of
from local_websearch_plugins.shared.markdown import verbatim

_PIECE = 500
"""In characters. Values are gathered up to this, which one excerpt holds. Larger ones are cut."""
_MOST_PIECES = 20_000
"""The outline is stored and loaded with the page, so a larger file gets larger pieces."""
_DEEPEST = 12
"""Each level reads its values once more, and a longer path would not fit a label."""
_GAP = re.compile(r"[\s,:]*+")
# Numbers are not converted, since only their ends are wanted.
_DECODER = json.JSONDecoder(strict=False, parse_int=len, parse_float=len, object_pairs_hook=len)


def json_document(source: Source) -> Document:
    """Makes a document of the text as it is, with an outline of its paths if it is long."""
    found = pieces(source.text)
    whole = {pointer_of(piece.path): piece for piece in found}
    return replace(
        verbatim(source),
        outline=tuple(Heading(title=p.label, level=1, start_index=p.start) for p in found),
        anchors={pointer: piece.start for pointer, piece in whole.items()},
        anchor_ends={pointer: piece.end for pointer, piece in whole.items()},
    )


def locate_in_json(text: str, pointer: str) -> tuple[int, int] | None:
    """Returns where the value that a JSON Pointer names starts and ends, with its key."""
    try:
        value = _skip(text, 0)
        # Several values in a row count as an array.
        is_row = _skip(text, _DECODER.raw_decode(text, value)[1]) < len(text)
        span = None
        for step in steps_of(pointer):
            if not is_row and text[value] not in "[{":
                return None
            members = _members(
                text, value + (not is_row), is_object=not is_row and text[value] == "{"
            )
            if (found := next((each for each in members if str(each[0]) == step), None)) is None:
                return None
            _, start, value, end = found
            span, is_row = (start, end), False
    except (ValueError, RecursionError):
        return None
    return span


@dataclass(frozen=True, slots=True)
class Piece:
    path: Path
    """Of the first value."""
    last: str | int | None
    """The key or index of the last, if there are several."""
    start: int
    end: int

    @property
    def label(self) -> str:
        """The path as JSONPath: `$.items[3]`, `$.items[3:7]`, or for members their object's."""
        if self.last is None:
            return label_of(self.path)
        parent = label_of(self.path[:-1])
        return (
            f"{parent}[{self.path[-1]}:{self.last + 1}]" if isinstance(self.last, int) else parent
        )


def pieces(text: str) -> list[Piece]:
    """Cuts JSON text between whole values.

    A short text, or one that is not JSON, gives none. Several values in a row count as an array.
    """
    size = max(_PIECE, 2 * len(text) // _MOST_PIECES)
    try:
        start = _skip(text, 0)
        if len(text) <= size:
            return []
        if _skip(text, _DECODER.raw_decode(text, start)[1]) < len(text):
            return list(_cut(text, start, (), size, is_object=False))
        if text[start] in "[{":
            return list(_cut(text, start + 1, (), size, is_object=text[start] == "{"))
    except (ValueError, RecursionError):
        pass
    return []


def _cut(text: str, position: int, path: Path, size: int, *, is_object: bool) -> Iterator[Piece]:
    held: Piece | None = None
    for key, start, value, end in _members(text, position, is_object=is_object):
        # An object has a path of its own, as long as that leaves few enough pieces.
        is_record = text[value] == "{" and (end - start) * _MOST_PIECES > len(text)
        if held and not is_record and end - held.start <= size:
            held = Piece(held.path, key, held.start, end)
            continue
        if held:
            yield held
        held = Piece((*path, key), None, start, end)
        if text[value] in "[{" and end - start > size and len(path) < _DEEPEST:
            yield from _cut(text, value + 1, held.path, size, is_object=text[value] == "{")
            held = None
        elif is_record:
            yield held
            held = None
    if held:
        yield held


def _members(
    text: str, position: int, *, is_object: bool
) -> Iterator[tuple[str | int, int, int, int]]:
    """Each one's key or index, its start, and its value's start and end."""
    index = 0
    while (start := _skip(text, position)) < len(text) and text[start] not in "]}":
        key, value = index, start
        if is_object:
            key, value = _DECODER.raw_decode(text, start)
            value = _skip(text, value)
        position = _DECODER.raw_decode(text, value)[1]
        yield key, start, value, position
        index += 1


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position

"""JSON as it was sent, with an outline of its paths.

Parsing it would round numbers and drop repeated keys, so the text is only cut between values.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from types import MappingProxyType

from local_websearch import Document, Extractor, Heading, Source, hookimpl
from local_websearch_plugins.extractors.notebook import Notebook
from local_websearch_plugins.shared.markdown import verbatim
from local_websearch_plugins.shared.sniffing import is_doubtful, opening

_PIECE = 500
"""In characters. Values are gathered up to this, which one excerpt holds. Larger ones are cut."""
_MOST_PIECES = 20_000
"""The outline is stored and loaded with the page, so a larger file gets larger pieces."""
_DEEPEST = 12
"""Each level reads its values once more, and a longer path would not fit a label."""
_GAP = re.compile(r"[\s,:]*+")
_NAME = re.compile(r"[^\W\d]\w*+")
# Numbers are not converted, since only their ends are wanted.
_DECODER = json.JSONDecoder(strict=False, parse_int=len, parse_float=len, object_pairs_hook=len)

_Path = tuple[str | int, ...]


class Json(Extractor):
    name = "json"
    media_types = ("application/json", "text/json", "*+json")
    suffixes = MappingProxyType(dict.fromkeys((".json", ".jsonl", ".ndjson"), "application/json"))
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if not (is_doubtful(source.media_type) and opening(source).startswith(("{", "["))):
            return None
        try:
            json.loads(source.body)
        except (ValueError, RecursionError):
            return None
        return None if Notebook.sniff(source) else "application/json"

    def extract(self, source: Source) -> Document:
        found = pieces(source.text)
        whole = {piece.pointer: piece for piece in found}
        return replace(
            verbatim(source),
            outline=tuple(Heading(title=p.label, level=1, start_index=p.start) for p in found),
            anchors={pointer: piece.start for pointer, piece in whole.items()},
            anchor_ends={pointer: piece.end for pointer, piece in whole.items()},
        )


@dataclass(frozen=True, slots=True)
class Piece:
    path: _Path
    """Of the first value."""
    last: str | int | None
    """The key or index of the last, if there are several."""
    start: int
    end: int

    @property
    def label(self) -> str:
        """The path as JSONPath: `$.items[3]`, `$.items[3:7]`, or for members their object's."""
        if self.last is None:
            return _written(self.path)
        parent = _written(self.path[:-1])
        return (
            f"{parent}[{self.path[-1]}:{self.last + 1}]" if isinstance(self.last, int) else parent
        )

    @property
    def pointer(self) -> str:
        """The path as a JSON Pointer, which is how a fragment names a value."""
        return "".join("/" + str(key).replace("~", "~0").replace("/", "~1") for key in self.path)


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


def _cut(text: str, position: int, path: _Path, size: int, *, is_object: bool) -> Iterator[Piece]:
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


def _written(path: _Path) -> str:
    steps = (
        f".{key}"
        if isinstance(key, str) and _NAME.fullmatch(key)
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in path
    )
    return "$" + "".join(steps)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Json]

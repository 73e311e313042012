"""Reads YAML, and where each of its values lies in the text.

The values are built from the parser's events, so no tag is ever run, an alias costs nothing, and
`200`, `1.10` and `no` stay the text that they are.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import yaml

from local_websearch import Document, Heading, Source
from local_websearch_plugins.data import Path, label_of, pointer_of, steps_of
from local_websearch_plugins.shared.markdown import verbatim

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_LINE_END = re.compile(r"\r\n|[\r\n\x85\u2028\u2029]")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_DEEPEST = 200
"""Far deeper than any real file. The parser's time grows with the square of the depth."""
_MOST_MERGED = 1_000_000
"""Keys that `<<` may copy, all together."""
_SECTION = 500
"""Characters. A value with more has its own members in the outline. An excerpt holds this much."""
_MOST_HEADINGS = 20_000

_Span = tuple[int, int]


@dataclass(slots=True)
class _Open:
    """A mapping or a sequence whose end is yet to come."""

    value: Any
    start: int
    key: tuple[str, int] | None = None
    """The key that awaits its value, and where that key starts."""


class Yaml:
    """A parsed text. Several documents in a row count as a list. Raises `ValueError`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._lines = [0, *(end.end() for end in _LINE_END.finditer(text)), len(text)]
        self._spans: dict[int, dict[Any, _Span]] = {}  # By a container's id, and then by key.
        self._merged = 0
        documents: list[Any] = []
        try:
            self._build(documents)
        except yaml.YAMLError as error:
            raise ValueError("it is not YAML") from error
        self._documents = documents  # It keeps its id in use.
        self.value = documents[0] if len(documents) == 1 else documents

    def locate(self, pointer: str) -> _Span | None:
        """Returns where the value that a JSON Pointer names starts and ends, with its key."""
        value, span = self.value, None
        for step in steps_of(pointer):
            is_index = isinstance(value, list) and step.isdecimal() and len(step) < 10
            key: Any = int(step) if is_index else step
            if (span := self._spans.get(id(value), {}).get(key)) is None:
                return None
            value = value[key]
        return span

    def sections(self) -> Iterator[tuple[Path, _Span]]:
        """Yields the top values, and the containers within long ones, the outer ones first."""
        pending: list[tuple[Path, Any]] = [((), self.value)]
        seen = set()
        for path, value in pending:
            for key, (start, end) in self._spans.get(id(value), {}).items():
                is_container = isinstance(value[key], dict | list)
                if start not in seen and (is_container or not path):
                    seen.add(start)
                    yield (*path, key), (start, end)
                    if end - start > _SECTION:
                        pending.append(((*path, key), value[key]))

    def _build(self, documents: list[Any]) -> None:
        anchors: dict[str, Any] = {}
        above, end = [_Open(documents, 0)], 0
        self._spans[id(documents)] = {}
        for event in yaml.parse(self._text, _LOADER):
            start = self._offset(event.start_mark)
            if isinstance(event, yaml.CollectionEndEvent):
                # A block ends where the next thing starts, which is after any comments.
                if self._offset(event.end_mark) > start:
                    end = self._offset(event.end_mark)
                closed = above.pop()
                self._add(above[-1], closed.value, closed.start, end)
            elif isinstance(event, yaml.NodeEvent):
                value = _value(event, anchors, is_key=_awaits_key(above[-1]))
                if event.anchor:
                    anchors[event.anchor] = value
                if not isinstance(event, yaml.CollectionStartEvent):
                    end = self._offset(event.end_mark)
                    self._add(above[-1], value, start, end)
                elif len(above) > _DEEPEST:
                    raise ValueError("it is nested too deeply")
                else:
                    self._spans[id(value)] = {}
                    above.append(_Open(value, start))

    def _add(self, holder: _Open, value: Any, start: int, end: int) -> None:
        spans = self._spans[id(holder.value)]
        if isinstance(holder.value, list):
            spans[len(holder.value)] = start, end
            holder.value.append(value)
        elif holder.key is None:
            holder.key = value if isinstance(value, str) else self._text[start:end], start
        else:
            (key, start), holder.key = holder.key, None
            if key == "<<":
                self._merge(holder.value, value)
            else:
                holder.value[key], spans[key] = value, (start, end)

    def _merge(self, mapping: dict[str, Any], others: Any) -> None:
        for other in others if isinstance(others, list) else [others]:
            if isinstance(other, dict) and other is not mapping:
                self._merged += len(other)
                if self._merged > _MOST_MERGED:
                    raise ValueError("it merges too much")
                for key in (key for key in other if key not in mapping):
                    mapping[key] = other[key]
                    self._spans[id(mapping)][key] = self._spans[id(other)][key]

    def _offset(self, mark: Any) -> int:
        return int(self._lines[min(mark.line, len(self._lines) - 1)] + mark.column)


def _awaits_key(holder: _Open) -> bool:
    return isinstance(holder.value, dict) and holder.key is None


def _value(event: yaml.NodeEvent, anchors: dict[str, Any], *, is_key: bool) -> Any:
    if isinstance(event, yaml.ScalarEvent):
        is_word = not (event.style or is_key) and len(event.value) <= len("false")
        return _WORDS.get(event.value.lower(), event.value) if is_word else event.value
    if isinstance(event, yaml.AliasEvent):
        return anchors.get(event.anchor or "")
    return {} if isinstance(event, yaml.MappingStartEvent) else []


def yaml_document(source: Source) -> Document:
    """Makes a document of the text as it is, with an outline of its paths if it is long."""
    document = verbatim(source)
    if len(source.text) <= _SECTION:
        return document
    try:
        sections = Yaml(source.text).sections()
    except ValueError:  # A template, perhaps. It is still text.
        return document
    found = sorted(islice(sections, _MOST_HEADINGS), key=lambda each: each[1])
    return replace(
        document,
        outline=tuple(
            Heading(title=label_of(path), level=len(path), start_index=start)
            for path, (start, _) in found
        ),
        anchors={pointer_of(path): start for path, (start, _) in found},
        anchor_ends={pointer_of(path): end for path, (_, end) in found},
    )


def locate_in_yaml(text: str, pointer: str) -> _Span | None:
    try:
        return Yaml(text).locate(pointer)
    except ValueError:
        return None

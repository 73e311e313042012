"""Words the schemas of an API description as nested lists of fields, with `$ref` followed."""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any
from urllib.parse import quote, unquote

from local_websearch_plugins.data import steps_of
from local_websearch_plugins.shared.markdown import code_span
from local_websearch_plugins.shared.urls import is_web_link, split

Object = dict[str, Any]

_MOST_FOLLOWED = 4
"""Schemas within one another. The fields of a deeper one are behind the link to it."""
_DEEPEST = 16
"""Levels of fields, which is more than any real body has."""
_MOST_HOPS = 16
"""From one `$ref` to the next, and the most parts of an `allOf` that are merged."""
_MOST_CHOICES = 30
_LONGEST_VALUE = 80
_BOUNDS = {
    "minimum": "at least {}",
    "maximum": "at most {}",
    "minLength": "length at least {}",
    "maxLength": "length at most {}",
    "minItems": "at least {} items",
    "maxItems": "at most {} items",
}
_FLAGS = {
    "nullable": "may be null",
    "readOnly": "read-only",
    "writeOnly": "write-only",
    "deprecated": "deprecated",
}
_CHOICES = {"oneOf": "one of", "anyOf": "any of"}


def as_object(value: object) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: object) -> str:
    """Returns a string or a number on one line, and nothing for any other value."""
    return " ".join(str(value).split()) if type(value) in (str, int, float) else ""


def as_code(value: object) -> str:
    """Writes a value as a code span. Of a list or an object, only a small flat one is written."""
    members = value.values() if isinstance(value, dict) else as_list(value)
    if len(members) > _MOST_CHOICES or any(isinstance(each, dict | list) for each in members):
        return "`…`"
    text = as_text(value) or json.dumps(value, ensure_ascii=False)
    return code_span(text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…")


class Schemas:
    def __init__(self, root: Object, url: str, describe: Callable[[object], str]) -> None:
        """`describe` makes one safe line of a description."""
        self._root, self._url, self._describe = root, url, describe
        self._lines: dict[tuple[str, int, str], str] = {}  # A field recurs in many operations.
        self._merged: dict[int, tuple[object, Object]] = {}

    def resolve(self, value: object) -> Object:
        """Follows `$ref` within the file. One that leads nowhere, or elsewhere, stays."""
        found = as_object(value)
        for _ in range(_MOST_HOPS):
            if (target := self._target(found.get("$ref"))) is None:
                break
            beside = {key: each for key, each in found.items() if key != "$ref"}
            found = target | beside if beside else target
        return found

    def _target(self, reference: object) -> Object | None:
        if not isinstance(reference, str) or not reference.startswith("#"):
            return None
        value: object = self._root
        for step in steps_of(unquote(reference[1:])):
            is_index = isinstance(value, list) and step.isdecimal() and len(step) < 10
            at = as_list(value)[int(step) :][:1] if is_index else [as_object(value).get(step)]
            value = at[0] if at else None
        return value if isinstance(value, dict) else None

    def whole(self, value: object) -> Object:
        """Resolves a schema, and merges the parts of its `allOf`."""
        if id(value) not in self._merged:
            merged: Object = {}
            properties: Object = {}
            required: list[Any] = []
            parts = [self.resolve(value)]
            for part in islice(parts, _MOST_HOPS):
                parts += map(self.resolve, as_list(part.get("allOf"))[:_MOST_HOPS])
                merged = part | merged
                properties |= {
                    name: each
                    for name, each in as_object(part.get("properties")).items()
                    if name not in properties
                }
                required += as_list(part.get("required"))
            merged |= {"properties": properties, "required": set(map(as_text, required))}
            self._merged[id(value)] = value, merged  # With the value, so that its id stays its own.
        return self._merged[id(value)][1]

    def link(self, reference: str) -> str:
        """Writes a reference as a link, under the name of what it leads to."""
        name = re.sub(r"[\[\]\s]", "", unquote(reference.rpartition("/")[2]))[:_LONGEST_VALUE]
        if reference.startswith("#"):
            is_found = self._target(reference) is not None
            target = quote(reference, safe="#/%~", errors="replace")
            return f"[{name}]({target})" if is_found else f"{name}, which the file does not define"
        address = quote(split(reference, self._url).geturl(), safe="#/%~:?&=@", errors="replace")
        return f"[{name}]({address})" if is_web_link(address) else f"{name}, in another file"

    def type_of(self, value: object, depth: int = 0) -> str:
        """Names a schema's type, such as `array of [Station](#/components/schemas/Station)`."""
        schema, reference = self.whole(value), _reference(value)
        declared = schema.get("type")
        kind = " or ".join(map(as_text, as_list(declared)[:8])) or as_text(declared)
        has_parts = schema["properties"] or any(key in schema for key in ("$ref", *_CHOICES))
        if reference and (has_parts or depth > 2):
            return self.link(reference)
        if "items" in schema and depth <= 2:
            return f"array of {self.type_of(schema['items'], depth + 1)}"
        if isinstance(values := schema.get("additionalProperties"), dict) and values and depth <= 2:
            return "object" if has_parts else f"map of {self.type_of(values, depth + 1)}"
        for key, words in _CHOICES.items():
            if (choices := as_list(schema.get(key))) and depth < 2:
                named = (self.type_of(each, depth + 1) for each in choices[:_MOST_CHOICES])
                return f"{words} {', '.join(dict.fromkeys(named))}"
        form = as_text(schema.get("format"))
        return f"{kind or ('object' if has_parts else 'any')} {form}".strip()

    def particulars(self, value: object) -> Iterator[str]:
        """Yields a schema's choices, default, bounds and flags."""
        schema = self.whole(value)
        choices = as_list(schema.get("enum") or self.whole(schema.get("items")).get("enum"))
        if choices:
            more = len(choices) - _MOST_CHOICES
            listed = ", ".join(map(as_code, choices[:_MOST_CHOICES]))
            yield f"one of {listed}" + (f" and {more} more" if more > 0 else "")
        for key, word in (("const", "always"), ("default", "default"), ("pattern", "matches")):
            if key in schema:
                yield f"{word} {as_code(schema[key])}"
        for key, words in _BOUNDS.items():
            exclusive = schema.get(f"exclusive{key.capitalize()}")
            if bound := as_text(exclusive) or (as_text(schema.get(key)) if exclusive else ""):
                yield f"{'above' if key == 'minimum' else 'below'} {bound}"
            elif bound := as_text(schema.get(key)):
                yield words.format(bound)
        yield from (words for key, words in _FLAGS.items() if schema.get(key) is True)

    def line(self, name: str, value: object, *marks: str, description: object = None) -> str:
        """Writes one field or parameter, without its indent."""
        facts = "; ".join(filter(None, (self.type_of(value), *marks, *self.particulars(value))))
        # A named schema's description stands in its own section.
        is_linked = "](" in facts and "description" not in as_object(value)
        about = self._describe(
            description or (not is_linked and self.whole(value).get("description"))
        )
        return f"- {name} ({facts})" + (f": {about}" if about else "")

    def fields(self, value: object, most: int, shown: set[int]) -> list[str]:
        """Lists a schema's fields, and those of the schemas that they name, as far as `most` lines.

        Fields that have no schema of their own to link to are all listed, however many they are.
        `shown` are the schemas whose fields the section has already. These are added to it.
        """
        seen = set(shown)
        lines = list(self._fields(value, 0, seen))
        for hops in range(1, _MOST_FOLLOWED + 1):
            trial = set(shown)
            deeper = list(islice(self._fields(value, hops, trial), most + 1))
            if not len(lines) < len(deeper) <= most:
                break
            lines, seen = deeper, trial
        shown |= seen
        return lines

    def _fields(self, value: object, hops: int, shown: set[int], depth: int = 0) -> Iterator[str]:
        """Yields the fields, following references `hops` deep below the schema itself."""
        is_named = False
        for _ in range(3):  # The fields of an array or a map are those of its members.
            is_named |= bool(_reference(value))
            schema = self.whole(value)
            inner = schema.get("items") or as_object(schema.get("additionalProperties"))
            if schema["properties"] or not inner:
                break
            value = inner
        hops -= is_named and depth > 0
        identity = id(self._target(_reference(value)) or value)
        if hops < 0 or depth > _DEEPEST or identity in shown:
            return
        shown.add(identity)
        required = schema["required"]
        parts = [
            (as_code(name), field, "required" if name in required else "")
            for name, field in schema["properties"].items()
        ]
        choices = [each for key in _CHOICES for each in as_list(schema.get(key))[:_MOST_CHOICES]]
        numbered = enumerate(choices, 1)
        parts += (
            (f"Option {n}", each, "") for n, each in numbered if self.whole(each)["properties"]
        )
        for name, part, mark in parts:
            if (key := (name, id(part), mark)) not in self._lines:
                self._lines[key] = self.line(name, part, mark)
            yield self._lines[key]
            yield from (f"  {line}" for line in self._fields(part, hops, shown, depth + 1))


def _reference(value: object) -> str:
    """Returns a schema's `$ref`, also where an `allOf` only wraps it to add a description."""
    schema = as_object(value)
    parts = as_list(schema.get("allOf"))
    wrapped = as_object(parts[0]) if len(parts) == 1 and "properties" not in schema else {}
    return as_text(schema.get("$ref") or wrapped.get("$ref"))

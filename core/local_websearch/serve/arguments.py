"""Declares tools' arguments, and reads them for their evident meaning, as models send them.

Schemas keep to the subset that every model provider accepts: flat, with one type a property. Some
clients must send every argument, so each has a value that means "no choice".
"""

import json
import math
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import QUERY_CHARACTERS
from local_websearch.config.settings import boolean, hide_credentials
from local_websearch.text import one_line

FORMATS = ("text", "json")

_T = TypeVar("_T")
_SCALARS = ("string", "integer", "number", "boolean")
_NOTHING = ("", "null", "none", "undefined")
_AT_HOME = re.compile(r"(only|use)?(offline|local|library|cached?|sou?r?ces?)(only|name|id)?")
_NAMED_IN_A_NOTE = 10
"""More unknown arguments than this are a mistake of another kind."""


class ArgumentError(WebSearchError):
    def __init__(self, *problems: str) -> None:
        super().__init__(f"Invalid arguments: {'; '.join(problems)}")


class Arguments:
    """Collects every problem, so that one reply names them all, and notes what nothing read.

    An argument goes by its name and then its aliases, in any case and with or without `_`.
    """

    def __init__(self, given: Mapping[str, Any], *, has_format: bool = True) -> None:
        self._given = {_loosely(name): value for name, value in given.items()}
        self._unread = {_loosely(name): name for name in given}
        self.problems: list[str] = []
        self.notes: list[str] = []
        self.as_json = has_format and self.one(("format",), choice(FORMATS), "text") == "json"

    def raw(self, name: str) -> Any:
        self._unread.pop(_loosely(name), None)
        return self._given.get(_loosely(name))

    def one(self, names: Sequence[str], parser: Callable[[str], _T], default: _T) -> _T:
        texts = {name: _as_text(self.raw(name)) for name in names}
        given = [name for name, text in texts.items() if not means_nothing(text)]
        if not given:
            return default
        if overruled := [name for name in given if texts[name] != texts[given[0]]]:
            self.ignored(", ".join(overruled), f"{given[0]} was given too")
        value = self.parse(given[0], texts[given[0]], parser)
        return default if value is None else value

    def many(self, names: Sequence[str], separator: re.Pattern[str] | None = None) -> list[str]:
        """Read the texts under all these names. Each may be a list, a list as JSON, or one text."""
        texts: list[str] = []
        for name in names:
            value = self.raw(name)
            if isinstance(value, str) and value.lstrip().startswith('["'):
                with suppress(ValueError, RecursionError):
                    value = json.loads(value)
            for item in value if isinstance(value, list) else [value]:
                if (text := _as_text(item)) is None:
                    self.problems.append(f"{name}: expected text, or a list of texts")
                    break
                texts += separator.split(text) if separator else [text]
        return [text for text in texts if text]

    def clamped(self, names: Sequence[str], least: int | None, most: int, default: int) -> int:
        """Read a number, and clamp it with a note. With no `least`, one under 1 is an error."""
        asked = self.one(names, count(1 if least is None else None), default)
        value = min(max(asked, least or 1), most)
        if value != asked:
            self.notes.append(f"{names[0]} was clamped to {value}.")
        return value

    def by_schema(
        self, schemas: Mapping[str, Mapping[str, Any]], required: Sequence[str]
    ) -> dict[str, Any]:
        """Read the arguments that JSON Schemas declare, each as its type, with their defaults."""
        values = {}
        for name, schema in schemas.items():
            problems = len(self.problems)
            if (value := self._as_declared(name, schema)) is not None:
                values[name] = value
            elif "default" in schema:
                values[name] = schema["default"]
            elif name in required and len(self.problems) == problems:
                self.problems.append(f"{name}: required, and must not be empty")
        return values

    def _as_declared(self, name: str, schema: Mapping[str, Any]) -> Any:
        items = schema.get("items", {}) if schema["type"] == "array" else schema
        if items.get("type") not in _SCALARS:  # Nested data is the tool's own to read.
            return self.raw(name)
        if schema["type"] == "array":
            return [self.parse(name, each, _scalar(items)) for each in self.many((name,))] or None
        given = self.raw(name)
        if schema["type"] == "string" and "enum" not in schema and isinstance(given, str):
            return given or None  # Free text keeps its spaces, and may be the word "null".
        return self.one((name,), _scalar(schema), None)

    def parse(self, name: str, text: str | None, parser: Callable[[str], _T]) -> _T | None:
        try:
            if text is None:
                raise ValueError("expected one value, not a list or an object")
            return parser(text)
        except ValueError as error:
            shown = hide_credentials(text) if text and len(text) < 200 else ""
            got = f' (got "{one_line(shown, 40)}")' if shown else ""
            self.problems.append(f"{name}: {error}{got}")
            return None

    def ignored(self, name: str, reason: str) -> None:
        self.notes.append(f"{name} was ignored: {reason}.")

    def finish(self) -> None:
        for loose, name in self._unread.items():
            if _asks_to_stay_home(loose, _as_text(self._given[loose])):
                self.problems.append(
                    f"{one_line(name, 40)}: unknown, so nothing was sent; "
                    "web_search with source=library keeps a query on this machine"
                )
        if unknown := [one_line(name, 40) for name in self._unread.values()]:
            self.notes.append(f"Ignored, as unknown: {', '.join(unknown[:_NAMED_IN_A_NOTE])}.")
        if self.problems:
            raise ArgumentError(*list(dict.fromkeys(self.problems))[:_NAMED_IN_A_NOTE])


def means_nothing(text: str | None) -> bool:
    """Say whether this is how models spell an argument that they meant to leave out."""
    return text is not None and text.lower().strip("[]\"'") in _NOTHING


def _asks_to_stay_home(name: str, value: str | None) -> bool:
    """Say whether an unknown argument seems to forbid the network, and must not be ignored."""
    said = "several" if value is None else value.lower()
    if name in ("network", "online", "web", "usenetwork"):
        return said in ("false", "0", "no", "off")
    is_set = not means_nothing(said) and said not in ("false", "0", "all", "any", "web", "news")
    return said in ("library", "offline") or (is_set and bool(_AT_HOME.fullmatch(name)))


def _loosely(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _as_text(value: Any) -> str | None:
    """Return a value as text, or None if it cannot be one value."""
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value and not means_nothing(str(value[0])) else None
    if isinstance(value, list | dict):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


def query_text(text: str) -> str:
    if len(text) > QUERY_CHARACTERS:
        raise ValueError(f"is longer than the limit of {QUERY_CHARACTERS:,} characters")
    if query := one_line(text, QUERY_CHARACTERS):
        return query
    raise ValueError("must not be empty")


def choice(options: Sequence[Any]) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        if text.lower() not in options:
            raise ValueError(f"expected one of {', '.join(options)}")
        return text.lower()

    return parse


def _scalar(schema: Mapping[str, Any]) -> Callable[[str], Any]:
    """Make a parser for a schema's type, choices and bounds."""

    def parse(text: str) -> Any:
        if options := {str(each).lower(): each for each in schema.get("enum", ())}:
            return options[choice(list(options))(text)]
        parsers: dict[str, Callable[[str], Any]] = {
            "integer": count(None), "number": _number, "boolean": boolean
        }  # fmt: skip
        value = parsers.get(schema["type"], str)(text)
        if "minimum" in schema and value < schema["minimum"]:
            raise ValueError(f"expected at least {schema['minimum']}")
        if "maximum" in schema and value > schema["maximum"]:
            raise ValueError(f"expected at most {schema['maximum']}")
        return value

    return parse


def _number(text: str) -> float:
    with suppress(ValueError):
        if math.isfinite(value := float(text)):
            return value
    raise ValueError("expected a number")


def count(least: int | None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        whole = re.fullmatch(r"[+-]?\d{1,30}(\.0*|(\.\d+)?e\+\d\d)?", text)
        if not whole or (least is not None and float(text) < least):
            raise ValueError(
                "expected a whole number" + ("" if least is None else f" from {least}")
            )
        return int(float(text))

    return parse


def declare_tool(
    name: str,
    description: str,
    properties: dict[str, Any],
    *,
    required: Sequence[str] = (),
    open_world: bool,
    read_only: bool = True,
) -> dict[str, Any]:
    """Declare a tool as `tools/list` gives it."""
    schema: dict[str, Any] = {"type": "object", "properties": properties}
    return {
        "name": name,
        "description": description,
        "inputSchema": {**schema, "required": list(required)} if required else schema,
        "annotations": {"readOnlyHint": read_only, "openWorldHint": open_world}
        | ({} if read_only else {"destructiveHint": False}),
    }


def text_argument(description: str) -> dict[str, Any]:
    return {"type": "string", "description": description}


def texts_argument(description: str) -> dict[str, Any]:
    return {"type": "array", "items": {"type": "string"}, "description": description}


def flag_argument(description: str) -> dict[str, Any]:
    return {"type": "boolean", "description": description, "default": False}


def choice_argument(description: str, options: tuple[str, ...]) -> dict[str, Any]:
    """Declare a choice, of which the first option is the default."""
    return {**text_argument(description), "enum": list(options), "default": options[0]}


def number_argument(description: str, least: int, most: int | None, default: int) -> dict[str, Any]:
    bounds = {"minimum": least} | ({} if most is None else {"maximum": most})
    return {"type": "integer", "description": description, **bounds, "default": default}

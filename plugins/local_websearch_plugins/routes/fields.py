"""Reads the fields of another service's request. What we do not know of is passed over."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

SECONDS = 9.5
"""LibreChat and Vane give up after 10 s."""


class Fields:
    """A request's fields. `null` and an empty text count as left out."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = {name: value for name, value in given.items() if value not in (None, "")}

    @classmethod
    async def of_json(cls, request: Request) -> Fields:
        try:
            given = json.loads(await request.body())
        except (ValueError, RecursionError):
            given = None
        if not isinstance(given, dict):
            refuse("the body must be a JSON object")
        return cls(given)

    def get(self, name: str) -> Any:
        return self._given.get(name)

    def text(self, name: str) -> str:
        """Return a text that must be given."""
        value = self.get(name)
        if not isinstance(value, str) or not value.strip():
            refuse(f"{name}: required, and must be text")
        return value

    def word(self, name: str) -> str:
        """Return a choice or a switch, in lower case."""
        return str(self._given.get(name, "")).strip().lower()

    def is_on(self, name: str) -> bool:
        """Say whether a switch is on. Some take a kind, such as `"markdown"`, in place of true."""
        return self.word(name) not in ("", "false", "0")

    def number(self, name: str, default: int) -> int:
        """Return a whole number from 1. 0 is how some clients leave one out."""
        try:
            number = int(float(self._given.get(name, 0)))
        except (ValueError, TypeError, OverflowError):
            number = -1
        if number < 0:
            refuse(f"{name}: expected a number from 1")
        return number or default

    def items(self, name: str, most: int) -> list[Any]:
        """Return a list that must be given. One text is a list of one."""
        value = self.get(name)
        value = [value] if isinstance(value, str) else value
        if not isinstance(value, list):
            refuse(f"{name}: required, and must be a list")
        if len(value) > most:
            refuse(f"{name}: {len(value):,} are more than the limit of {most:,}")
        return value


def refuse(problem: str) -> NoReturn:
    from starlette.exceptions import HTTPException

    raise HTTPException(400, f"Invalid arguments: {problem}")


def as_json(reply: Mapping[str, Any]) -> Response:
    """Make a reply, in ASCII: a request's text may hold half an emoji, which UTF-8 cannot."""
    from starlette.responses import Response

    return Response(json.dumps(reply), media_type="application/json")


def score_at(place: int) -> float:
    """Score a result by its place from 0, for the clients that sort by score or set a floor."""
    return round(20 / (20 + place), 4)

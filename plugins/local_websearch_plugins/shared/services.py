"""For talking to an API: its refusals, its pace, and JSON read without trust in its shape."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime

from local_websearch import BlockedError, Response, SearchResult, UnrecognisedError, WebSearchError
from local_websearch_plugins.shared.urls import is_web_link


class Record:
    """A JSON object in which a field that is missing or of another type reads as empty."""

    def __init__(self, value: object) -> None:
        self._fields = value if isinstance(value, dict) else {}

    @classmethod
    def of_json(cls, text: str) -> "Record":
        """Text that may not be JSON at all, such as the body of an error reply."""
        try:
            return cls(json.loads(text))
        except (ValueError, RecursionError):
            return cls(None)

    def __contains__(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def names(self) -> list[str]:
        return list(self._fields)

    def child(self, name: str) -> "Record":
        return Record(self._fields.get(name))

    def text(self, name: str) -> str:
        value = self._fields.get(name)
        return value if isinstance(value, str) else ""

    def number(self, name: str) -> int:
        value = self._fields.get(name)
        return value if isinstance(value, int) else 0

    def flag(self, name: str) -> bool:
        return self._fields.get(name) is True

    def records(self, name: str) -> list["Record"]:
        return [Record(value) for value in self.values(name)]

    def required(self, name: str) -> list["Record"]:
        """A list without which the reply means nothing: absent is not the same as empty."""
        if not isinstance(self._fields.get(name), list):
            raise UnrecognisedError(f'the reply has no list "{name}"')
        return self.records(name)

    def values(self, name: str) -> list[object]:
        value = self._fields.get(name)
        return value if isinstance(value, list) else []

    def epoch_date(self, name: str) -> date | None:
        try:
            return datetime.fromtimestamp(self._fields[name], UTC).date()
        except (KeyError, TypeError, ValueError, OverflowError, OSError):
            return None

    def results(self, name: str, read: Callable[["Record"], SearchResult]) -> list[SearchResult]:
        """Read a list of hits. Only a list that is there and empty means "nothing found"."""
        return readable([read(entry) for entry in self.required(name)])


class Spacing:
    """Keeps a fast path's calls `seconds` apart. A call waits up to `patience` for its turn."""

    def __init__(
        self, seconds: float, patience: float, clock: Callable[[], float] = time.monotonic
    ) -> None:
        self._seconds = seconds
        self._patience = patience
        self._clock = clock
        self._free_at = -math.inf

    async def wait_turn(self) -> None:
        wait = max(0.0, self._free_at - self._clock())
        if wait > self._patience:
            raise BlockedError("too many calls at once", retry_after=wait)
        self._free_at = self._clock() + wait + self._seconds
        await asyncio.sleep(wait)


def check_throttling(response: Response, *, fix: str = "") -> None:
    """Raise for an error status. A 429 is a `BlockedError`, so that the host rests the service."""
    if response.status == 429:
        raise BlockedError("rate limit (HTTP 429)", retry_after=response.retry_after, fix=fix)
    response.raise_for_status()


def rejected_key(variable: str, response: Response) -> BlockedError:
    message = f"{variable} was not accepted (HTTP {response.status})"
    return BlockedError(message, fix="correct it, or unset it")


def cause_of(error: WebSearchError) -> str:
    """For a note on a part that could not be read, with the wait if there is one."""
    wait = error.retry_after if isinstance(error, BlockedError) else None
    if not wait:
        return str(error)
    return f"{error}; retry in {f'{wait / 60:.0f} minutes' if wait >= 120 else f'{wait:.0f} s'}"


def readable(results: list[SearchResult]) -> list[SearchResult]:
    """Drop the odd broken hit. If all are broken, the format has changed."""
    kept = usable(results)
    if results and not kept:
        raise UnrecognisedError("no entry in the reply has a title and a link")
    return kept


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def describe(text: str, facts: Iterable[str]) -> str:
    """A snippet: the hit's own words, then what the engine knows about it."""
    return f"{text} ({', '.join(filter(None, facts))})".lstrip()


def usable(results: Iterable[SearchResult]) -> list[SearchResult]:
    return [result for result in results if result.title and is_web_link(result.url)]

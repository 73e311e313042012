"""For talking to an API: an honest name, and JSON read without trust in its shape."""

from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime
from types import MappingProxyType

from local_websearch import Response, SearchResult, UnrecognisedError
from local_websearch_plugins.shared.urls import is_web_link

IDENTITY = MappingProxyType({"User-Agent": "local-websearch-mcp/1 (search client for one user)"})


class Record:
    """A JSON object in which a field that is missing or of another type reads as empty."""

    def __init__(self, value: object) -> None:
        self._fields = value if isinstance(value, dict) else {}

    @classmethod
    def of_error(cls, response: Response) -> "Record":
        """The body of an error reply, which may not be JSON at all."""
        try:
            return cls(response.json())
        except UnrecognisedError:
            return cls(None)

    def __contains__(self, name: str) -> bool:
        return self._fields.get(name) is not None

    def child(self, name: str) -> "Record":
        return Record(self._fields.get(name))

    def text(self, name: str) -> str:
        value = self._fields.get(name)
        return value if isinstance(value, str) else ""

    def number(self, name: str) -> int:
        value = self._fields.get(name)
        return value if isinstance(value, int) else 0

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
        entries = self._fields.get(name)
        if not isinstance(entries, list):
            raise UnrecognisedError(f'the reply has no list "{name}"')
        return readable([read(Record(entry)) for entry in entries])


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

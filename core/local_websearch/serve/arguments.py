"""Reads tool arguments for their evident meaning, as models really send them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar, get_args

from local_websearch.api.errors import WebSearchError
from local_websearch.api.search import TimeRange
from local_websearch.config.limits import PART_CHARACTERS, QUERY_CHARACTERS, RESULTS
from local_websearch.config.profile import normalise_domain
from local_websearch.config.settings import boolean
from local_websearch.languages import Languages
from local_websearch.net.address import Address
from local_websearch.read.fetch import FetchRequest
from local_websearch.read.lines import one_line
from local_websearch.search.model import SearchRequest, Strategy
from local_websearch.serve.schemas import DEFAULT_LENGTH, DEFAULT_RESULTS, FORMATS, MODES

_T = TypeVar("_T")
_NOTHING = ("", "null", "none", "undefined")


class ArgumentError(WebSearchError):
    def __init__(self, *problems: str) -> None:
        super().__init__(f"Invalid arguments: {'; '.join(problems)}")


class Arguments:
    """Collects every problem, so that one reply names them all. Unknown arguments are ignored."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self._given = {_loosely(name): _as_text(value) for name, value in given.items()}
        self._problems: list[str] = []
        self.notes: list[str] = []
        self.as_json = self._optional("format", _choice(FORMATS), "text") == "json"

    def search(self, languages: Languages) -> SearchRequest:
        request = SearchRequest(
            query=self._required("query", _query) or "",
            max_results=self._clamped("max_results", 1, RESULTS, DEFAULT_RESULTS),
            strategy=self._optional("strategy", _choice(get_args(Strategy)), "fallback"),
            domain=self._optional("domain", normalise_domain, None),
            deep=self._optional("deep", boolean, False),
            time_range=self._optional("time_range", _time_range, None),
            language=self._optional("language", partial(_language, languages), None),
        )
        self._check()
        return request

    def fetch(
        self, *, longest: int = PART_CHARACTERS, length: int = DEFAULT_LENGTH
    ) -> FetchRequest:
        address = self._required("url", Address.parse) or Address("", "")
        query = self._read("query", _query) if self._given.get("query") else None
        request = FetchRequest(
            address=address,
            query=query,
            query_is_doubtful=means_nothing(query),
            start_index=self._optional("start_index", _count(0), 0),
            max_length=self._clamped("max_length", None, longest, length),
            mode=self._optional("mode", _choice(MODES), "auto"),
            force_refresh=self._optional("force_refresh", boolean, False),
        )
        self._check()
        return request

    def _required(self, name: str, parser: Callable[[str], _T]) -> _T | None:
        if self._given.get(_loosely(name), "") == "":
            self._problems.append(f"{name}: required, and must not be empty")
            return None
        return self._read(name, parser)

    def _optional(self, name: str, parser: Callable[[str], _T], default: _T) -> _T:
        if means_nothing(self._given.get(_loosely(name), "")):
            return default
        value = self._read(name, parser)
        return default if value is None else value

    def _clamped(self, name: str, least: int | None, most: int, default: int) -> int:
        """With no `least`, a value under 1 is an error."""
        asked = self._optional(name, _count(1 if least is None else None), default)
        value = min(max(asked, least or 1), most)
        if value != asked:
            self.notes.append(f"{name} was clamped to {value}.")
        return value

    def _read(self, name: str, parser: Callable[[str], _T]) -> _T | None:
        text = self._given[_loosely(name)]
        try:
            if text is None:
                raise ValueError("expected one value, not a list or an object")
            return parser(text)
        except ValueError as error:
            got = f' (got "{one_line(text, 40)}")' if text and len(text) < 200 else ""
            self._problems.append(f"{name}: {error}{got}")
            return None

    def _check(self) -> None:
        if self._problems:
            raise ArgumentError(*self._problems)


def means_nothing(text: str | None) -> bool:
    """How models spell an optional argument that they meant to leave out."""
    return text is not None and text.lower().strip("[]\"'") in _NOTHING


def _loosely(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def _as_text(value: Any) -> str | None:
    """None for what cannot be one value."""
    if isinstance(value, list) and len(value) <= 1:
        value = value[0] if value and not means_nothing(str(value[0])) else None
    if isinstance(value, list | dict):
        return None
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value).encode(errors="replace").decode().strip()


def _query(text: str) -> str:
    if len(text) > QUERY_CHARACTERS:
        raise ValueError(f"is longer than the limit of {QUERY_CHARACTERS:,} characters")
    if query := one_line(text, QUERY_CHARACTERS):
        return query
    raise ValueError("must not be empty")


def _choice(options: Sequence[Any]) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        if text.lower() not in options:
            raise ValueError(f"expected one of {', '.join(options)}")
        return text.lower()

    return parse


def _count(least: int | None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        whole = re.fullmatch(r"[+-]?\d{1,30}(\.0*|(\.\d+)?e\+\d\d)?", text)
        if not whole or (least is not None and float(text) < least):
            raise ValueError(
                "expected a whole number" + ("" if least is None else f" from {least}")
            )
        return int(float(text))

    return parse


def _time_range(text: str) -> Any:
    word = re.sub(r"^(past|last|this)[ _-]", "", text.lower())
    if word in ("any", "all"):
        return None
    initials = {name[0]: name for name in get_args(TimeRange)}
    return _choice(get_args(TimeRange))(initials.get(word, word))


def _language(languages: Languages, text: str) -> tuple[str, str | None] | None:
    if text.lower() in ("auto", "any", "all"):
        return None
    if locale := languages.locale(text):
        return locale
    raise ValueError(
        "expected a two-letter language code such as tr, one with a region such as de-DE, "
        "or a name such as Turkish"
    )

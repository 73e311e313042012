"""Reads the schema.org things that a page declares, in JSON-LD or microdata.

Nobody sees this data, so `Thing` gives only typed values and short names, never free prose.
"""

from __future__ import annotations

import html
import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.nodes import Elements, ancestors, short_text

_LONGEST_REPAIRED = 100_000
"""Characters. Repair runs in Python, at about half a second for this many."""
_MOST_SCOPES, _MOST_PROPERTIES, _DEEPEST_PROPERTY = 100, 400, 40
"""Bounds on microdata. A subject's own properties come before those of its hundreds of reviews."""
_VALUE_ATTRIBUTES = ("content", "datetime", "value")
_NAME_WORDS, _NAME_CHARACTERS = 6, 60
"""Room for "Royal Festival Hall, Southbank Centre", and little for an instruction."""
_NOT_IN_A_NAME = re.compile(r"[<>\[\]{}`*|\\]|://|[a-z]{4}[.!?:] \w")
_AMOUNT = re.compile(r"[^\d-]{0,5}?(\d[\d.,'\s]{0,16}?)(?:[.,]-)?\s*+([^\d\s.,]{0,4})")
_SCALE = re.compile(r"[kK](?![^\W\d])|[千万萬만]")
_SCALES = {"k": 1_000, "千": 1_000, "万": 10_000, "萬": 10_000, "만": 10_000}
_UNSURE_SCALE = re.compile(
    r"(?i)(?:m|m[mn]|mill?|mio|mln|bn?|l|lacs?|lakh|lpa|cr|tsd|tys|тыс|млн|jt|rb|tr)\b|[億亿억]"
)
"""Each may multiply the number, by a factor that depends on the language."""
_RANGE = re.compile(r"(.{1,24}?)(?: ?[-–—~] ?| to )(.{1,24})")
_POINT_GROUPED = re.compile(r"[1-9]\d{0,2}\.\d{3}")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{2,3})*,\d{3}|[1-9]\d{0,2}(?:\.\d{3}){2,}")


@dataclass(frozen=True)
class Thing:
    """An object of schema.org. Keys are in lower case, without their vocabulary's address."""

    data: Mapping[str, Any]
    by_id: Mapping[str, Mapping[str, Any]]
    """The page's objects by `@id`, through which one refers to another."""

    @cached_property
    def _values(self) -> dict[str, Any]:
        named = self.by_id.get(str(self.data.get("@id")), {})
        own = {**named, **self.data}.items()
        return {(last_word(key) if ":" in key else key).lower(): value for key, value in own}

    @cached_property
    def types(self) -> list[str]:
        names = (last_word(name) for value in self.texts("@type") for name in value.split())
        return [name[:1].upper() + name[1:] for name in names if name.isalnum()]

    def properties(self) -> list[str]:
        return list(self._values)

    def has(self, *keys: str) -> bool:
        return any(self._values.get(key) for key in keys)

    def values(self, *keys: str) -> list[Any]:
        """Lists the values of these keys, whether each has one or a list of them."""
        if not (found := [self._values[key] for key in keys if key in self._values]):
            return found
        for _ in ("a list", "a list of lists"):
            found = [each for v in found for each in (v if isinstance(v, list) else [v])]
        found = [v.get("@value", v) if isinstance(v, dict) else v for v in found]
        return [value for value in found if value not in (None, "")]

    def things(self, *keys: str) -> list[Thing]:
        return [Thing(each, self.by_id) for each in self.values(*keys) if isinstance(each, dict)]

    def texts(self, *keys: str) -> list[str]:
        """Lists the values that are text or numbers, as they stand. They may be free prose."""
        plain = (value for value in self.values(*keys) if type(value) in (str, int, float))
        return [" ".join(html.unescape(str(value)).split()) for value in plain]

    def text(self, *keys: str) -> str:
        return next(iter(self.texts(*keys)), "")

    def names(self, *keys: str) -> list[str]:
        """Lists the short names among the values, or of the things that they are."""
        named = (
            value if isinstance(value, dict) else {"name": value} for value in self.values(*keys)
        )
        given = (Thing(each, self.by_id).text("name") for each in named)
        return list(dict.fromkeys(filter(None, map(short_name, given))))

    def name(self, *keys: str) -> str:
        return next(iter(self.names(*keys)), "")

    def amount(self, *keys: str) -> Decimal | None:
        amounts = map(read_amount, self.texts(*keys))
        return next((amount for amount in amounts if amount is not None), None)

    def count(self, *keys: str) -> int | None:
        """Reads a whole number. It has no fraction, so `1.204` is 1,204."""
        if (amount := self.amount(*keys)) is None:
            return None
        amount = ungrouped(amount)
        return int(amount) if amount == int(amount) else None

    def term(self, key: str) -> str:
        """Returns a member of an enumeration, such as `instock` for `schema.org/InStock`."""
        given = self.text(key) or "".join(each.text("@id") for each in self.things(key)[:1])
        return re.sub(r"[\W_]", "", last_word(given)).lower()


def last_word(address: str) -> str:
    """Returns `Product` for `https://schema.org/Product` and for `schema:Product`."""
    return address.rstrip("/").rpartition("/")[2].rpartition(":")[2]


def short_name(text: str, words: int = _NAME_WORDS) -> str:
    """Returns the text if it is a few words with no markup or sentence break, and else nothing."""
    most = _NAME_CHARACTERS * words // _NAME_WORDS
    # A character of a script without spaces says as much as three letters, and takes three bytes.
    is_short = len(text.encode(errors="replace")) <= most and len(text.split()) <= words
    return text if is_short and not _NOT_IN_A_NAME.search(text) else ""


def read_amount(text: str) -> Decimal | None:
    """Reads `34.50`, `34,50`, `$1,299.00`, `1.299,00 €` or `45k`. A lone point is a decimal one."""
    if not (found := _AMOUNT.fullmatch(text)) or _UNSURE_SCALE.match(found[2]):
        return None
    digits = re.sub(r"['\s]", "", found[1]).rstrip(".,")
    point = -1 if _GROUPED.fullmatch(digits) else max(digits.rfind("."), digits.rfind(","))
    whole, fraction = (digits, "") if point < 0 else (digits[:point], digits[point + 1 :])
    amount = Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}")
    if scale := _SCALE.match(found[2]):
        return Decimal(round(amount * _SCALES[scale[0].lower()]))
    return amount


def read_amounts(text: str) -> list[Decimal]:
    """Reads one amount, or both ends of a range such as `£30,000 - £40,000` or `30-40k`."""
    if (amount := read_amount(text)) is not None:
        return [amount]
    if not (found := _RANGE.fullmatch(text)):
        return []
    low, high = map(read_amount, found.groups())
    if low is None or high is None:
        return []
    if (scale := _SCALE.search(found[2])) and (scaled := low * _SCALES[scale[0].lower()]) <= high:
        low = Decimal(round(scaled))
    # In `30-40,000` the first figure is short for another.
    return [low, high] if high / 100 < low <= high or low == 0 else []


def ungrouped(amount: Decimal) -> Decimal:
    """Takes the point of `1.204` for a separator of thousands, where no fraction can be meant."""
    return Decimal(int(amount * 1_000)) if _POINT_GROUPED.fullmatch(str(amount)) else amount


def linked_data(elements: Elements) -> list[Thing]:
    """Lists the things that JSON-LD describes at its top level, or as the page's main entity."""
    by_id: dict[str, dict[str, Any]] = {}
    things: list[Thing] = []
    for script in elements.tagged("script"):
        if (script.attrs.get("type") or "").strip().lower().startswith("application/ld+json"):
            for root in Thing({"root": _parse(script.text())}, by_id).things("root"):
                things += (root, *Thing(root.data, {}).things("@graph"))
    for thing in things:
        if isinstance(name := thing.data.get("@id"), str):
            by_id.setdefault(name, {}).update(thing.data)
    things = [Thing(thing.data, by_id) for thing in things]
    return [each for thing in things for each in (thing, *thing.things("mainentity"))]


def _parse(text: str) -> object:
    """Parses JSON as sites write it: with comments, stray commas and quotes, or escaped as HTML."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if "{" not in text or len(text) > _LONGEST_REPAIRED:
            return None
    import json_repair

    try:
        return json_repair.loads(text if '"' in text else html.unescape(text))
    except (ValueError, RecursionError):
        return None


def microdata(elements: Elements, wanted: re.Pattern[str]) -> Iterator[tuple[LexborNode, Thing]]:
    """Yields the wanted items, each with its element, less those that are another's property."""
    for kind, scopes in elements.by_value("itemtype").items():
        if any(wanted.fullmatch(last_word(name)) for name in kind.split()):
            for scope in scopes[:_MOST_SCOPES]:
                if (scope.attrs.get("itemprop") or "mainEntity") == "mainEntity":
                    yield scope, Thing(_item(scope), {})


def _item(root: LexborNode) -> dict[str, Any]:
    items: dict[int, dict[str, Any]] = {root.mem_id: {"@type": root.attrs.get("itemtype")}}
    for node in root.css("[itemprop]")[:_MOST_PROPERTIES]:
        scopes = (up for up in islice(ancestors(node), _DEEPEST_PROPERTY) if _is_scope(up))
        if (scope := next(scopes, None)) is None or scope.mem_id not in items:
            continue
        value: object
        if _is_scope(node):
            value = items.setdefault(node.mem_id, {"@type": node.attrs.get("itemtype")})
        else:
            value = property_value(node)
        for name in (node.attrs.get("itemprop") or "").split():
            if not name.startswith("@"):
                items[scope.mem_id].setdefault(name, []).append(value)
    return items[root.mem_id]


def _is_scope(node: LexborNode) -> bool:
    return "itemscope" in node.attrs or "itemtype" in node.attrs


def property_value(node: LexborNode) -> str:
    """Returns the value of an element that has an `itemprop`."""
    attributes = node.attributes
    is_address = node.tag == "link" or attributes.get("itemprop") == "url"
    given = map(attributes.get, (*_VALUE_ATTRIBUTES, "href") if is_address else _VALUE_ATTRIBUTES)
    return next(filter(None, given), "") or short_text(node) or ""

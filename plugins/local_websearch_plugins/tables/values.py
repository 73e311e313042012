"""Gives a column its type, from numbers and dates as people write them.

A column is judged as a whole: `1,200` is a thousand and more unless its neighbours show that the
comma is a decimal mark. Where nothing shows which of two readings is meant, it stays text.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal

Value = str | int | float | None
Mark = Literal[".", ","]

_MISSING = frozenset(
    {
        "",
        "-",
        "--",
        "–",
        "—",
        ".",
        "..",
        "...",
        "…",
        "?",
        ":",
        "n/a",
        "n.a.",
        "na",
        "nan",
        "null",
        "none",
        "#n/a",
    }
)
_ERRORS = frozenset({"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"})
_REMARKS = re.compile(
    r"~~[^~\n]*+~~|\[Comment: .*\]$|\[\^?\w{1,3}\]|\^[a-z]$|[*†‡]++$", re.MULTILINE
)
"""A struck value, a cell's note, and the marks of footnotes."""
_SPACES = " \u00a0\u202f\u2009'’"
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-−–+])?\s?(?P<before>[A-Z]{0,3}[$€£¥₹₺₽₩]|[A-Z]{3} |kr\.?|%)?\s?"
    rf"(?P<inner>[-−–(])?(?P<digits>[.,]?\d(?:[\d.,]|[{_SPACES}](?=\d{{3}}(?!\d)))*+)"
    r"(?P<power>[eE][-+]?\d{1,3})?(?P<close>\))?\s?"
    r"(?P<after>[%‰$€£¥₹₺₽₩]|[°µμ]?[^\W\d_][^\W\d_]{0,5}(?:/\w{1,3})?\.?|°)?(?P<last>[-)])?"
)
_DIGITS = {
    mark: re.compile(
        rf"(?:\d*+|[1-9]\d{{0,2}}(?:[{group}{_SPACES}]\d{{2,3}})*(?<=\d{{3}}))(?:[{mark}]\d*+)?"
    )
    for mark, group in (".,", ",.")
}
_UNGROUPED = {
    ".": str.maketrans("", "", f",{_SPACES}"),
    ",": str.maketrans(",", ".", f".{_SPACES}"),
}
_NARROW = str.maketrans("０１２３４５６７８９．，－＋％／￥", "0123456789.,-+%/¥")
_FIRST_ZERO = re.compile(r"0(?<![\d.,]0)")
_AS_SHAPE = str.maketrans("\x00023456789", "0111111111")
"""Every digit becomes 1, but for a zero that begins a number."""
_CODE = re.compile(r"0\d[\d-]*|\+\d{9,}|\d{16,}")
"""Such as 007, a telephone number, or more digits than a number keeps."""
_VERSION = re.compile(r"\d+\.\d+")
_NINE_AND_TEN = re.compile(r"\n(\d+)\.(?:9\n\1\.10|10\n\1\.9)\n")
_FEW_WORDS = 20
"""Different words among a column's numbers, however few shapes those have."""
_OF_VERSIONS = re.compile(r"\b(?:version|release)s?\b", re.IGNORECASE)

_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<minute>\d\d)(?P<second>:\d\d(?:\.\d+)?)?"
    r" ?(?P<half>[AaPp][Mm])?)?"
)
_MONTHS = {
    name[:length]: number
    for number, name in enumerate(
        [
            "january",
            "february",
            "march",
            "april",
            "may",
            "june",
            "july",
            "august",
            "september",
            "october",
            "november",
            "december",
        ],
        1,
    )
    for length in (3, 4, 9)
}
_DATES = [
    re.compile(pattern + _TIME)
    for pattern in (
        r"(?P<year>\d{4})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)日?",
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",
        r"(?P<first>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4}|\d\d)",
        (
            r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- ](?P<month>[A-Za-z]{3,9})\.?"
            r"[-, ] ?(?P<year>\d{4}|\d\d)"
        ),
        r"(?P<month>[A-Za-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]
_LAST_CENTURY = 69
"""Years of two digits from this one on are 19xx, as POSIX has it."""

_UNSURE_MARK = (
    "stays text, since its point or comma may be a decimal mark or may part thousands; "
    "number(column, ',') reads it with that decimal mark"
)
_UNSURE_DAY = "stays text, since its dates may have the day or the month first"
_MIXED_UNITS = (
    "stays text, since its amounts are in several units; number(column) reads them without"
)
_MIXED = "stays text, since not all of it is numbers; number(column) reads those that are"
_THREE_DECIMALS = "is read with a decimal point, though all its numbers have three digits after it"


@dataclass(frozen=True)
class Column:
    kind: Literal["text", "number", "date"]
    values: list[Value]
    unit: str = ""
    remark: str = ""
    """What the reader should know. It goes on from "The column"."""


@dataclass(frozen=True, slots=True)
class _Written:
    """How a number is written, whose decimal mark is not yet known."""

    digits: str
    place: slice
    """Of the digits and any power of ten."""
    sign: int = 1
    unit: str = ""

    def value(self, text: str, mark: Mark) -> int | float:
        """Reads a text that is written in this way."""
        plain = text[self.place].translate(_UNGROUPED[mark])
        return self.sign * (int(plain) if plain.isdecimal() and len(plain) < 19 else float(plain))


def typed(name: str, cells: Sequence[str], usual_mark: Mark | None = None) -> Column:
    """Reads a column. `usual_mark` is the decimal mark that the rest of its table shows.

    A long column has only a few shapes, such as `$1,111`, and each is parsed once.
    """
    joined = "\n".join(cells).translate(_NARROW)
    if any(sign in joined for sign in "~[^*†‡"):
        joined = "\n".join(map(str.strip, _REMARKS.sub("", joined).split("\n")))
    texts = joined.split("\n")
    shapes = _FIRST_ZERO.sub("\0", joined).translate(_AS_SHAPE).split("\n")
    if not (distinct := {shape for shape in set(shapes) if not is_missing(shape)}):
        return _text(cells)
    if written := _numbers(distinct):
        return _number_column(name, cells, zip(texts, shapes, strict=True), written, usual_mark)
    return _date_column(cells, dict(zip(texts, shapes, strict=True)), distinct) or _text(cells)


def decimal_mark(cells: Iterable[str]) -> Mark | None:
    """Returns the decimal mark that some of these cells show, unless others show the other."""
    numbers = filter(None, (_written(_bare(cell)) for cell in cells))
    shown = {marks[0] for each in numbers if len(marks := _marks(each.digits)) == 1}
    return shown.pop() if len(shown) == 1 else None


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING or cell in _ERRORS


def looks_like_value(cell: str) -> bool:
    text = _bare(cell)
    return bool(_written(text) or _date_parts(text))


def number(cell: object = None, mark: object = None, /, *_: object) -> int | float | None:
    """The SQL function: reads one cell's number whatever its unit, or gives NULL."""
    if not isinstance(cell, str):
        return cell if isinstance(cell, int | float) else None
    written = _written(_bare(cell))
    marks = [each for each in _marks(written.digits) if mark in (None, each)] if written else []
    return written.value(_bare(cell), marks[0]) if written and marks else None


def _text(cells: Sequence[str], remark: str = "") -> Column:
    return Column("text", [cell or None for cell in cells], remark=remark)


def _bare(cell: str) -> str:
    return _REMARKS.sub("", cell.translate(_NARROW)).strip()


def _written(text: str) -> _Written | None:
    if len(text) > 60:
        return None
    if text.isdecimal():
        return _Written(text, slice(None))
    if not (found := _NUMBER.fullmatch(text)) or not _marks(found["digits"]):
        return None
    is_opened = "(" in (found["open"], found["inner"])
    if is_opened != (")" in (found["close"], found["last"])):
        return None
    is_negative = (
        is_opened or found["sign"] not in (None, "+") or bool(found["inner"] or found["last"])
    )
    unit = " ".join(filter(None, ((found["before"] or "").strip(), found["after"])))
    place = slice(found.start("digits"), max(found.end("digits"), found.end("power")))
    return _Written(found["digits"], place, -1 if is_negative else 1, unit)


def _marks(digits: str) -> list[Mark]:
    """Returns the decimal marks with which these digits are a number."""
    marks: list[Mark] = [".", ","]
    return (
        marks if digits.isdecimal() else [each for each in marks if _DIGITS[each].fullmatch(digits)]
    )


def _numbers(shapes: set[str]) -> dict[str, _Written | None]:
    """Parses a column's shapes, or returns none if most are not of numbers."""
    written, others = {}, 0
    for shape in shapes:
        written[shape] = _written(shape)
        others += written[shape] is None
        if 2 * others > len(shapes) + _FEW_WORDS or others == len(shapes):
            return {}
    return written


def _number_column(
    name: str,
    cells: Sequence[str],
    shaped: Iterable[tuple[str, str]],
    shapes: dict[str, _Written | None],
    usual_mark: Mark | None,
) -> Column:
    """Reads a column of numbers, or says why it stays text."""
    written = {shape: each for shape, each in shapes.items() if each}
    if any(map(_CODE.fullmatch, written)):
        return _text(cells)
    if len(written) < len(shapes):
        is_mostly = 2 * sum(shape in written for _, shape in shaped) > sum(map(bool, cells))
        return _text(cells, _MIXED if is_mostly else "")
    if all(map(_VERSION.fullmatch, written)) and _are_versions(name, cells):
        return _text(cells)
    units = {each.unit for each in written.values()} - {""}
    if len(units) > 1:
        return _text(cells, _MIXED_UNITS)
    unit = units.pop() if units else ""
    # A letter on only some of them makes them names, such as 12a, or scales them, such as 3k.
    if unit[-1:].isalpha() and not all(
        each.unit or each.digits == "0" for each in written.values()
    ):
        return _text(cells, _MIXED)
    mark, remark = _decimal_mark_of({each.digits for each in written.values()}, usual_mark)
    if mark is None:
        return _text(cells, remark)
    values: list[Value] = [
        written[shape].value(text, mark) if shape in written else None for text, shape in shaped
    ]
    return Column("number", values, unit, remark)


def _decimal_mark_of(numbers: set[str], usual: Mark | None) -> tuple[Mark | None, str]:
    """Decides a column's decimal mark, and returns it with any remark."""
    marked = [digits for digits in numbers if "." in digits or "," in digits]
    possible = [mark for mark in _marks("0") if all(map(_DIGITS[mark].fullmatch, marked))]
    if len(possible) < 2 or not marked:
        return (possible[0], "") if possible else (None, _UNSURE_MARK)
    # Each has one point or one comma, and three digits after it.
    if len({"," in digits for digits in marked}) > 1:
        return (usual, "") if usual else (None, _UNSURE_MARK)
    if usual or "," in marked[0]:
        return usual or ".", ""
    has_hundreds = any(len(digits) == 3 for digits in numbers)
    return (None, _UNSURE_MARK) if has_hundreds else (".", _THREE_DECIMALS)


def _are_versions(name: str, cells: Sequence[str]) -> bool:
    """Tells whether 3.10 comes after 3.9 here."""
    is_counted = _NINE_AND_TEN.search("\n".join(["", *cells, ""]))
    return bool(is_counted or _OF_VERSIONS.search(name))


def _date_parts(text: str) -> re.Match[str] | None:
    return next(filter(None, (pattern.fullmatch(text) for pattern in _DATES)), None)


def _date_column(cells: Sequence[str], shaped: dict[str, str], shapes: set[str]) -> Column | None:
    """Reads a column of dates. `shaped` has the shape of each text. None: it is not of dates."""
    patterns = {}
    for shape in shapes:
        if not (found := _date_parts(shape)):
            return None
        patterns[shape] = found.re
    parts = {
        text: found.groupdict()
        for text, shape in shaped.items()
        if shape in patterns and (found := patterns[shape].fullmatch(text))
    }
    pairs = {(int(each["first"]), int(each["other"])) for each in parts.values() if "first" in each}
    is_day_first, is_month_first = (any(pair[at] > 12 for pair in pairs) for at in (0, 1))
    if not (is_day_first or is_month_first) and any(first != other for first, other in pairs):
        return _text(cells, _UNSURE_DAY)
    try:
        dates = {text: _iso(each, is_day_first=is_day_first) for text, each in parts.items()}
    except (ValueError, KeyError):
        return None
    return Column("date", [dates.get(cell) or dates.get(_bare(cell)) for cell in cells])


def _iso(parts: dict[str, str], *, is_day_first: bool) -> str:
    """Writes a date as SQLite's functions take it, and as sorts rightly."""
    if "first" not in parts:
        day, month = parts["day"], parts["month"]
    elif is_day_first:
        day, month = parts["first"], parts["other"]
    else:
        day, month = parts["other"], parts["first"]
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _LAST_CENTURY else 2000
    text = date(
        year, int(month) if month.isdecimal() else _MONTHS[month.lower()], int(day)
    ).isoformat()
    if not parts["hour"]:
        return text
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + (12 if parts["half"].lower() == "pm" else 0)
    return f"{text} {hour:02}:{parts['minute']}{parts['second'] or ':00'}"

"""Reads dates."""

import re
from datetime import date

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_MONTH = rf"(?P<name>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|t?ember|o?ber)?\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d(?= \d\d?:))"
_SPELLINGS = (
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\d{6})?",
    rf"{_DAY}[-. /]+{_MONTH}[-, /]+{_YEAR}",
    rf"{_MONTH} +{_DAY},? +(?:[\d:]{{8}} +(?:[a-z]+ +|[-+]\d{{4}} +)?)?{_YEAR}",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4})",
)
_WEEKDAY = r"\s*(?:[^\W\d]+\.?,? +)??"
_FIRST_YEAR = 1000
"""Programs write `0001-01-01` for no date."""


def iso_date(value: object) -> date | None:
    """The day with which an ISO 8601 timestamp begins."""
    try:
        return date.fromisoformat(value[:10]) if isinstance(value, str) else None
    except ValueError:
        return None


def written_date(value: object) -> date | None:
    """The day with which a timestamp begins, in any usual spelling. No part is ever guessed."""
    if not isinstance(value, str):
        return None
    for spelling in _SPELLINGS:
        if found := re.match(rf"{_WEEKDAY}{spelling}(?!\d)", value[:100].lower()):
            return _day(found.groupdict())
    return None


def _day(parts: dict[str, str]) -> date | None:
    if "either" in parts:
        month, day = sorted((int(parts["either"]), int(parts["other"])))
        if month != day <= len(_MONTHS):  # `3/4/2026` is in March or in April.
            return None
    else:
        month = _MONTHS.index(parts["name"]) + 1 if "name" in parts else int(parts["month"])
        day = int(parts["day"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:  # As RFC 5322 reads it.
        year += 2000 if year < 50 else 1900
    try:
        return date(year, month, day) if year > _FIRST_YEAR else None
    except ValueError:
        return None

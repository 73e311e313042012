"""Reads dates."""

import re
from datetime import date

from local_websearch import fold

# English, Turkish, German, French, Spanish, Italian, Portuguese, Dutch, Polish, Russian and the
# Scandinavian languages, folded.
_MONTHS = """
    january jan ocak oca januar janvier janv enero ene gennaio gen janeiro januari stycznia sty
        января янв;
    february feb subat sub februar fevrier fevr febrero febbraio fevereiro fev februari lutego lut
        февраля февр фев;
    march mar mart marts marz mrz mars marzo marco maart mrt marca марта мар;
    april apr nisan nis avril avr abril abr aprile kwietnia kwi апреля апр;
    may mayis mai mayo maggio mag maio mei maja maj мая маи;
    june jun haziran haz juni juin junio giugno giu junho czerwca cze июня июн;
    july jul temmuz tem juli juillet juil julio luglio lug julho lipca lip июля июл;
    august aug agustos agu aout agosto ago augustus augusti sierpnia sie августа авг;
    september sep sept eylul eyl septembre septiembre settembre set setembro wrzesnia wrz сентября
        сент сен;
    october oct ekim eki oktober okt octobre octubre ottobre ott outubro out pazdziernika paz
        октября окт;
    november nov kasim kas novembre noviembre novembro listopada lis ноября нояб ноя;
    december dec des desember aralik ara dezember dez decembre diciembre dic dicembre
        dezembro grudnia gru декабря дек
"""
MONTH_NUMBERS = {name: n for n, row in enumerate(_MONTHS.split(";"), 1) for name in row.split()}
_MONTH = r"(?P<name>[^\W\d]{3,12})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|er)?", r"(?P<year>\d{4}|\d\d(?= \d\d?:))"
_SPELLINGS = (
    r"(?P<year>\d{4}) ?[-/.年년] ?(?P<month>\d\d?) ?[-/.月월] ?(?P<day>\d\d?)",
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)(?:\d{6})?",
    rf"{_DAY}[-. /]+(?:de |of )?{_MONTH}[-, /]+(?:de )?{_YEAR}",
    rf"{_MONTH} +{_DAY},? +(?:[\d:]{{8}} +(?:[a-z]+ +|[-+]\d{{4}} +)?)?{_YEAR}",
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",
    r"(?P<either>\d\d?)[-/](?P<other>\d\d?)[-/](?P<year>\d{4})",
)
_WEEKDAY = r"\s*(?:[^\W\d]+(?:-feira)?\.?,? +)??"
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
        if found := re.match(rf"{_WEEKDAY}{spelling}(?!\d)", fold(value[:100])):
            return _day(found.groupdict())
    return None


def _day(parts: dict[str, str]) -> date | None:
    if "either" in parts:
        month, day = sorted((int(parts["either"]), int(parts["other"])))
        if month != day <= 12:  # `3/4/2026` is in March or in April.
            return None
    else:
        month = MONTH_NUMBERS.get(parts["name"], 0) if "name" in parts else int(parts["month"])
        day = int(parts["day"])
    year = int(parts["year"])
    if len(parts["year"]) == 2:  # As RFC 5322 reads it.
        year += 2000 if year < 50 else 1900
    try:
        return date(year, month, day) if year > _FIRST_YEAR else None
    except ValueError:
        return None

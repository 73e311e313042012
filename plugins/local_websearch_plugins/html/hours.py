"""Words the opening hours that a business declares and that its page's text lacks."""

import re
from itertools import groupby

from local_websearch_plugins.html.schema import Thing, last_word
from local_websearch_plugins.html.shown import Text
from local_websearch_plugins.shared.dates import written_date

_DAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
_DAY_NAME = r"(?:Mo|Tu|We|Th|Fr|Sa|Su)(?:n|e|d|u|i|t)?(?:day|sday|nesday|rsday|urday)?"
_HOURS = re.compile(
    rf"(?:{_DAY_NAME}|\d\d?(?:[:.]\d\d){{0,2}}|[ap]m|closed|[-–,;: ])++", re.IGNORECASE
)
CLOCK = re.compile(r"(?:^|[T ])(\d\d?:\d\d)(?::[\d.]+)?( ?[AaPp][Mm])?(Z|[-+]\d\d:?\d\d)?$")
_TERMS = re.compile(
    rf"\b(?P<day>{_DAY_NAME})\b\.?(?P<through> ?(?:[-–—]|to\b|through\b))?"
    r"|\b0?(?P<time>\d\d?[:.]\d\d(?: ?pm)?|\d\d? ?[ap]m)|\b(?P<closed>closed)\b",
    re.IGNORECASE,
)
_MOST_SPANS, _MOST_SEASONS = 40, 3
_SHORTEST_SEASON = 28
"""Days. Hours that hold for fewer are a holiday's."""


def opening_hours(business: Thing, text: Text) -> str:
    """Words the hours, unless the text gives the same times for the same days."""
    if not (hours := _specified(business) or _written(business)):
        return ""
    terms = _terms(hours)
    # After a dash, the first day would only be the end of a longer run.
    is_shown = terms and re.search(rf"(?<!-) {re.escape(terms)} ", f" {_terms(text.content)} ")
    return "" if is_shown else f"open {hours}"


def clock_time(text: str) -> str:
    found = CLOCK.search(text)
    return found[1] + (found[2] or "") if found else ""


def _terms(text: str) -> str:
    """Reduces a text to its days and times, such as `mo- fr 9:00 17:00`."""
    terms = (
        found["day"][:2] + ("-" if found["through"] else "")
        if found["day"]
        else (found["time"] or found["closed"]).replace(" ", "").replace(".", ":")
        for found in _TERMS.finditer(text)
    )
    return " ".join(terms).lower()


def _written(business: Thing) -> str:
    spans = [each[:200] for each in business.texts("openinghours")[: len(_DAYS) * 2]]
    return ", ".join(s for s in spans if _HOURS.fullmatch(s) and re.search(r"\d|(?i:closed)", s))


def _specified(business: Thing) -> str:
    seasons: dict[str, dict[int, list[str]]] = {}
    for each in business.things("openinghoursspecification", "openinghours")[:_MOST_SPANS]:
        opens, closes = clock_time(each.text("opens")), clock_time(each.text("closes"))
        names = each.texts("dayofweek") + [day.text("@id") for day in each.things("dayofweek")]
        days = {last_word(name)[:3].title() for name in names}
        if opens and closes and (season := _season(each)) is not None:
            for day in days.intersection(_DAYS):
                span = "closed" if opens == closes == "00:00" else f"{opens}–{closes}"
                seasons.setdefault(season, {}).setdefault(_DAYS.index(day), []).append(span)
    weeks = [_week(by_day) + season for season, by_day in seasons.items()]
    return "; ".join(weeks[:_MOST_SEASONS] + ["and other seasons"] * (len(weeks) > _MOST_SEASONS))


def _season(hours: Thing) -> str | None:
    """Words the dates between which hours hold. Returns None for a holiday's, or unclear ones."""
    if not hours.has("validfrom", "validthrough"):
        return ""
    start, end = (written_date(hours.text(key)) for key in ("validfrom", "validthrough"))
    if start and end:
        return f" ({start} to {end})" if (end - start).days >= _SHORTEST_SEASON else None
    return f" (from {start})" if start else f" (until {end})" if end else None


def _week(by_day: dict[int, list[str]]) -> str:
    spans = []
    for times, alike in groupby(range(len(_DAYS)), by_day.get):
        first, *later = (_DAYS[day] for day in alike)
        if times:
            spans.append(f"{'–'.join([first, *later[-1:]])} {' and '.join(times)}")
    return ", ".join(spans)

"""The date that a search result carries in its text, as engines spell it in many locales."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache

from local_websearch import fold
from local_websearch_plugins.shared.dates import MONTH_NUMBERS

_EARLIEST_YEAR = 1990
"""An earlier date is something that the page tells of, not the page's own."""
_SEARCHED_CHARACTERS = 2000
"""More than a title and a snippet hold."""

# Each unit of time, after the months and days that it stands for.
_UNITS = """
    0 0 second seconds minute minutes min mins hour hours hr hrs saniye dakika saat
        minuten stunde stunden std heure heures minuto minutos hora horas minuti ora ore
        uur phut gio минут минуты час часа часов 分钟 分鐘 分 小时 小時 時間 분 시간;
    0 1 day days gun tag tagen jour jours dia dias giorno giorni dag dagen ngay день дня
        днеи 天 日 일;
    0 7 week weeks hafta woche wochen semaine semaines semana semanas settimana
        settimane weken tuan неделю недели недель 周 週 週間 주;
    1 0 month months ay monat monaten mois mes meses mese mesi maand maanden thang месяц
        месяца месяцев 个月 個月 か月 ヶ月 개월;
    12 0 year years yil sene jahr jahren an ans ano anos anno anni jaar nam год года лет
        年 년
"""
_SPANS = {
    name: (int(months), int(days))
    for months, days, *names in map(str.split, _UNITS.split(";"))
    for name in names
}


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    day, year = r"(?P<day>\d\d?)", r"(?P<year>(?:19|20)\d\d)"
    month, name = r"(?P<month>\d\d?)", r"(?P<name>[^\W\d]{3,12})\.?"
    # Digits joined to a word or to more digits are a version or an identifier.
    start, end = r"(?<![a-z\d./_=-])(?<!version )", r"(?![a-z\d]|[./_-]\d)"
    count = r"(?P<count>\d{1,3}|(?:an?|one|bir|einem|einer|une?)(?= )) ?"
    unit = f"(?P<unit>{'|'.join(sorted(_SPANS, key=len, reverse=True))})"
    # Prose says "66 years ago" too. An engine's label is set apart by a separator.
    apart = r"(?= ?(?:[·—–•|\n-]|\.\.\.|…|$))"
    spellings = (
        rf"{start}{year}-(?P<month>\d\d)-(?P<day>\d\d)(?:(?=t\d)|{end})",
        rf"{start}{year}/{month}/{day}{end}",
        rf"{start}{year}\. {month}\. {day}\.",
        rf"(?<!\d){year} ?[年년] ?{month} ?[月월] ?{day} ?[日일]",
        rf"\b{name} {day}(?:st|nd|rd|th)?,? {year}{end}",
        rf"{start}{day}(?:st|nd|rd|th|er|\.)? (?:de |of )?{name},? (?:de )?{year}{end}",
        rf"{start}{day} (?:thg|thang) {month},? (?:nam )?{year}{end}",
        rf"{start}(?P<day>\d\d)\.(?P<month>\d\d)\.{year}{end}",
        rf"{start}{day}\.{month}\.{year}{apart}",
        rf"{start}(?P<either>\d\d?)/(?P<other>\d\d?)/{year}{end}",
        rf"{start}{count}{unit} ?(?:ago|once|fa|geleden|truoc|atras|назад|之?前|전){apart}",
        rf"\b(?:vor|il y a|hace|ha) {count}{unit}{apart}",
        rf"(?m:^){count}{unit} ago\b",
    )
    return tuple(map(re.compile, spellings))


def find_date(text: str, today: date) -> date | None:
    """The first date in a result's text that can be the page's own."""
    plain = re.sub(r"[^\S\n]+", " ", fold(text[:_SEARCHED_CHARACTERS]))
    plain = re.sub("[\u200e\u200f]", "", plain)
    return min(_dates(plain, today), default=(0, 0, None))[2]


def _dates(text: str, today: date) -> Iterator[tuple[int, int, date]]:
    """Each date with its rank: an engine's label comes before a date in a title or in prose."""
    for pattern in _patterns():
        for match in pattern.finditer(text):
            labelled = text[match.end() : match.end() + 2].strip() in ("·", "—")
            found = _read(match.groupdict(), today, labelled=labelled)
            if found and found.year >= _EARLIEST_YEAR and found <= today:
                yield (0 if labelled else 1), match.start(), found


def _read(parts: dict[str, str], today: date, *, labelled: bool) -> date | None:
    if "unit" in parts:
        count = int(parts["count"]) if parts["count"].isdecimal() else 1
        months, days = _SPANS[parts["unit"]]
        return _months_before(today, count * months) - timedelta(days=count * days)
    if "either" in parts:
        # An engine's label has the month first, as in the default market. A page's may not.
        month, day = int(parts["either"]), int(parts["other"])
        if month > 12:
            month, day = day, month
        elif month != day <= 12 and not labelled:
            return None
    else:
        month = MONTH_NUMBERS.get(parts["name"], 0) if "name" in parts else int(parts["month"])
        day = int(parts["day"])
    try:
        return date(int(parts["year"]), month, day)
    except ValueError:
        return None


def _months_before(day: date, months: int) -> date:
    year, month = divmod(day.year * 12 + day.month - 1 - months, 12)
    return date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))

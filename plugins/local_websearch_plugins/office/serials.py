"""Writes Excel's dates and times, which are numbers of days, in formats that anydoc misreads."""

import re
from datetime import datetime, timedelta

_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]|general|g/\w+|e[-+]', re.IGNORECASE)
"""Quoted and escaped text, colours and locales, and the letters that number formats have."""
_DATE, _TIME = re.compile("[ydegb]|a{3}"), re.compile("[hs]")
_WESTERN = re.compile(r"(?:am/pm|a/p|[ymdhs\[\]\s/:.,-])*")
_FRACTION = re.compile(r"s\]?[.,](0+)")
_EITHER = "m/d h:mm?"
"""For the built-in formats that are a date in Japan and a time in China."""
_BUILT_IN = {
    **dict.fromkeys((*range(27, 32), 36, *range(50, 55), 57, 58, *range(71, 75), 81), "e/m/d"),
    **dict.fromkeys((32, 33, 75, 76, 78), "h時mm"),
    **dict.fromkeys((34, 35, 55, 56), _EITHER),
    47: "mm:ss.0",
    77: "e/m/d h:mm",
    79: "[h]時mm",
    80: "mm:ss.0",
}
"""The formats that a file names by number alone, and anydoc lacks: East Asian, Thai, and tenths."""
_DAY_SECONDS = 86_400


def bare(code: str) -> str:
    """Returns a format's codes for a positive number, without its literal text."""
    return _LITERALS.sub("", code).partition(";")[0].lower()


def is_date_format(code: str) -> bool:
    codes = bare(code)
    has_digits = re.search("[0#?]", _FRACTION.sub("s", codes))
    return not has_digits and bool(_DATE.search(codes) or _TIME.search(codes) or "m" in codes)


def unknown_format(number: int, custom: dict[int, str]) -> str:
    """Returns the code of a date's format that anydoc would misread, and else ""."""
    if number not in custom:
        return _BUILT_IN.get(number, "")
    code = custom[number]
    is_usual = _WESTERN.fullmatch(bare(code)) and "[dbnum" not in code.lower()
    return code if is_date_format(code) and not is_usual else ""


def written(value: float, code: str, *, is_1904: bool) -> str | None:
    """Returns a date as `2024-03-09` and a time as `14:30:00`, or None for an impossible one."""
    codes = bare(code)
    if code == _EITHER:
        codes = "h" if value < 1 else "d" if value % 1 == 0 else "dh"
    if not 0 <= value < 2_900_000:  # The year 9999.
        return None
    places = len(fraction[1]) if (fraction := _FRACTION.search(codes)) else 0
    seconds, part = divmod(round(value * _DAY_SECONDS * 10**places), 10**places)
    days, within = divmod(seconds, _DAY_SECONDS)
    hours, rest = divmod(seconds if "[" in codes else within, 3600)
    time = f"{hours:02}:{rest // 60:02}:{rest % 60:02}" + (f".{part:0{places}}" if places else "")
    if _TIME.search(codes) and not _DATE.search(codes):
        return time
    # Excel takes 1900 for a leap year.
    epoch = datetime(1904, 1, 1) if is_1904 else datetime(1899, 12, 30 if days > 60 else 31)  # noqa: DTZ001
    day = (epoch + timedelta(days)).date().isoformat()
    return f"{day} {time}" if _TIME.search(codes) else day

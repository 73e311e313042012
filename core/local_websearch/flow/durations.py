"""Durations as people write and read them."""

import math
import re

_UNITS = {
    "ms": 0.001,
    **dict.fromkeys(("", "s", "sec", "secs", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3600),
    **dict.fromkeys(("d", "day", "days"), 86400),
}


def parse_duration(text: str) -> float:
    match = re.fullmatch(r"(\d{0,9}\.?\d{1,9}) *([a-z]*)", text.strip().lower())
    if not match or match[2] not in _UNITS:
        raise ValueError("expected a duration such as 500ms, 2.5s, 15m, 24h or 7d")
    return float(match[1]) * _UNITS[match[2]]


def describe_duration(seconds: float) -> str:
    for unit, size in (("days", 86400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size)} {unit}"
    return f"{max(0, math.ceil(seconds))} s"

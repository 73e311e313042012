"""Keeps a plugin's `published` to what the host stores and shows."""

from datetime import date, datetime


def as_date(value: object) -> date | None:
    if value is None or isinstance(value, date):
        return value.date() if isinstance(value, datetime) else value
    raise TypeError(f"published must be a date or None, not {type(value).__name__}")

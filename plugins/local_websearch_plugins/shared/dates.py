"""Reads dates."""

from datetime import date


def iso_date(value: object) -> date | None:
    """The day with which an ISO 8601 timestamp begins."""
    try:
        return date.fromisoformat(value[:10]) if isinstance(value, str) else None
    except ValueError:
        return None

"""Checks what a plugin puts in a result or a document, so that a mistake names its field."""

from datetime import date, datetime


def settle(record: object, *texts: str) -> None:
    """`published` becomes a plain date, and a text that is None, as an API's null is, empty."""
    for name in texts:
        value = getattr(record, name)
        if value is None:
            object.__setattr__(record, name, "")
        elif not isinstance(value, str):
            raise wrong_type(record, name, "a str")
    published = getattr(record, "published", None)
    if isinstance(published, datetime):
        object.__setattr__(record, "published", published.date())
    elif not isinstance(published, date | None):
        raise wrong_type(record, "published", "a date or None")


def wrong_type(record: object, name: str, wanted: str) -> TypeError:
    given = type(getattr(record, name)).__name__
    return TypeError(f"{type(record).__name__}.{name} must be {wanted}, not {given}")

"""How long a stored page stays fresh, by the kind of page that it looks like."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from local_websearch.api.text import words

_MINUTE, _HOUR, _DAY = 60, 3600, 86400

# The first kind whose word stands in the URL wins; only then is the title asked.
_KINDS = (
    (30 * _DAY, "docs doc documentation manual reference guide tutorial handbook spec rfc"),
    (15 * _MINUTE, "shop store product products price prices pricing cart deals"),
    (_HOUR, "news breaking live weather status releases changelog"),
    (3 * _DAY, "forum forums community thread discussion discussions questions issues pull"),
    (5 * _DAY, "blog blogs post posts article articles"),
)
_DATA_TYPES = ("json", "rss+xml", "atom+xml")


def lifetime(url: str, title: str, media_type: str, in_english: Mapping[str, str]) -> float:
    """`in_english` has the meaning of words of other languages."""
    parts = urlsplit(url)
    if media_type.endswith(_DATA_TYPES):
        return 15 * _MINUTE
    for text in (f"{parts.hostname} {parts.path}", title):
        present = {in_english.get(word, word) for word in words(text)}
        for seconds, signs in _KINDS:
            if present.intersection(signs.split()):
                return seconds
    front_page = parts.path in ("", "/")
    return _HOUR if front_page else 7 * _DAY

"""How long a stored page stays fresh: our guess from its kind, bounded by what its site says."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from urllib.parse import urlsplit

from local_websearch.api.documents import Document
from local_websearch.api.text import HTML_TYPES, words
from local_websearch.config.limits import LEAST_FRESH_SECONDS

_MINUTE, _HOUR, _DAY = 60, 3600, 86400

_BY_WORD = (
    (15 * _MINUTE, "shop store product products price prices pricing cart deals"),
    (_HOUR, "news breaking live weather status releases changelog"),
    (3 * _DAY, "forum forums community thread discussion discussions questions issues pull"),
    (5 * _DAY, "blog blogs post posts article articles"),
    (30 * _DAY, "docs doc documentation manual reference guide tutorial handbook spec rfc"),
)
_BY_DECLARED_TYPE = (
    (15 * _MINUTE, ("product", "productgroup", "offer", "liveblogposting")),
    (_HOUR, ("newsarticle", "event", "jobposting", "collectionpage")),
    (3 * _DAY, ("discussionforumposting", "qapage")),
)
_DATA_TYPES = ("json", "yaml", "rss+xml", "atom+xml")
_NOTICE_CHARACTERS = 400
"""A web page with less text than this paragraph's worth may be a notice of maintenance."""
_NEVER_REUSE = re.compile(r"\bno-(?:store|cache)\b(?!\s*=)")  # With `=`, it is about some headers.
_MAX_AGE = re.compile(r"""(?<![\w-])max-age\s*=\s*"?(\d{1,10}|)""")


def guess(url: str, document: Document, media_type: str, in_english: Mapping[str, str]) -> float:
    """Return the shortest life, in seconds, that a page's address, title, type or size suggests.

    `in_english` has the meaning of words of other languages.
    """
    parts = urlsplit(url)
    named = f"{parts.hostname} {parts.path} {document.title}"
    present = {in_english.get(word, word) for word in words(named)}
    declared = document.metadata.get("type", "").lower()
    lives = [seconds for seconds, signs in _BY_WORD if present.intersection(signs.split())]
    lives = lives or [_HOUR if parts.path in ("", "/") else 7 * _DAY]
    lives += [seconds for seconds, types in _BY_DECLARED_TYPE if declared in types]
    if media_type.endswith(_DATA_TYPES):
        lives.append(15 * _MINUTE)
    if media_type in HTML_TYPES and len(document.content) < _NOTICE_CHARACTERS:
        lives.append(LEAST_FRESH_SECONDS)
    return min(lives)


def bounded(seconds: float, headers: Mapping[str, str]) -> float:
    """Shorten a life to what a reply's headers allow by RFC 9111, down to a minute."""
    control = (headers.get("cache-control") or headers.get("pragma", "")).lower()
    if _NEVER_REUSE.search(control) or "retry-after" in headers:
        return LEAST_FRESH_SECONDS
    if ages := _MAX_AGE.findall(control):
        allowed: float = min(int(age or 0) for age in ages)
    elif "expires" in headers:
        sent = _moment(headers.get("date", "")) or time.time()
        allowed = _moment(headers["expires"]) - sent
    else:
        return seconds
    spent = re.match(r"\d{1,10}", headers.get("age", ""))
    return max(LEAST_FRESH_SECONDS, min(seconds, allowed - (int(spent[0]) if spent else 0)))


def _moment(date: str) -> float:
    """Read an HTTP date as a timestamp. One that makes no sense, such as `-1`, is long past."""
    try:
        return mktime_tz(parsed) if (parsed := parsedate_tz(date)) else 0
    except (ValueError, OverflowError):
        return 0

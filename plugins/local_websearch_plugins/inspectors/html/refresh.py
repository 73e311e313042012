"""Where a `Refresh` header, or the `<meta>` that stands for one, sends the reader."""

import re
from collections.abc import Mapping
from urllib.parse import urldefrag

from selectolax.lexbor import LexborHTMLParser

from local_websearch import Source
from local_websearch_plugins.shared.urls import is_web_link, split

_PROMPT_SECONDS = 10
"""A page that waits longer is meant to be read first."""
_MAY_REFRESH = re.compile(r"""-equiv\s*+=\s*+["']?refresh""", re.IGNORECASE)
_META = re.compile(
    r"<(?:!--.*?(?:-->|\Z)|(script|style|noscript|template|textarea)\b.*?(?:</\1|\Z)"
    r"|(?P<meta>meta\s[^>]*+))",
    re.IGNORECASE | re.DOTALL,
)
_REFRESH = re.compile(
    r"\s*+(\d{1,9})[\d.]*+[\s;,]++(?:url\s*+=\s*+)?(.+)", re.IGNORECASE | re.DOTALL
)


def refresh_target(source: Source, headers: Mapping[str, str]) -> str | None:
    refresh = _REFRESH.match(headers.get("refresh") or _declared(source.text))
    if not refresh or int(refresh[1]) > _PROMPT_SECONDS:
        return None
    target = split(refresh[2].strip().strip("'\""), source.url).geturl()
    is_elsewhere = is_web_link(target) and urldefrag(target).url != urldefrag(source.url).url
    return target if is_elsewhere else None


def _declared(html: str) -> str:
    if not _MAY_REFRESH.search(html):
        return ""
    tags = (match["meta"] for match in _META.finditer(html) if match["meta"])
    tag = next(filter(_MAY_REFRESH.search, tags), None)
    element = LexborHTMLParser(f"<{tag}>").css_first("meta[content]") if tag else None
    return (element and element.attributes["content"]) or ""

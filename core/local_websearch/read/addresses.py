"""The URL that a caller evidently means, spelt one way so that it can key the store."""

import re
from urllib.parse import quote, unquote

from local_websearch.config.limits import URL_CHARACTERS

# `example.com:8080` has a port, not a scheme.
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_WEB_URL = re.compile(r"(https?):/*((?:[^/?#]*@)?)([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
_KEPT = "%/:?@!$&'()*+,;=[]~"


def split_address(text: str) -> tuple[str, str]:
    """The URL, and its fragment. A script's route (`#/`, `#!`) stays part of the URL."""
    if len(text) > URL_CHARACTERS:
        raise ValueError(f"is longer than the limit of {URL_CHARACTERS:,} characters")
    url = text.strip().strip("<>\"'`").strip()
    if not (scheme := _SCHEME.match(url)):
        url = f"https://{url.removeprefix('//')}"
    url, _, fragment = url.partition("#")
    route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""
    if web := _WEB_URL.fullmatch(url):
        if not web[3] or re.search(r"[\s<>\"]", web[3]):
            raise ValueError("expected a URL such as https://example.com/page")
        path = web[4] if web[4].startswith("/") else f"/{web[4]}"
        url = f"{web[1].lower()}://{web[2]}{web[3].lower()}{quote(path, safe=_KEPT)}{route}"
    elif scheme and scheme[1].lower() == "file":
        url = f"file:{quote(unquote(url[5:]), safe='/:')}"
    return url, "" if route else unquote(fragment)

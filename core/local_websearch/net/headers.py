"""The headers of a request: safe to send, and only to whom they were meant for."""

import re
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from local_websearch.api.errors import FetchError
from local_websearch.api.http import Request

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_BREAKS_COOKIE = re.compile(r"[^ -:<-~]")
# Any other header may be a credential: API keys go by many names.
_FOR_ANY_SITE = re.compile(
    r"accept(-.*)?|sec-.*|user-agent|cache-control|content-type|range", re.IGNORECASE
)


def outgoing(request: Request, jar: Sequence[str] = (), *, same_site: bool) -> dict[str, str]:
    """The request's headers and cookies for one hop, with the jar's cookies."""
    headers = {
        name.title(): value
        for name, value in request.headers.items()
        if same_site or _FOR_ANY_SITE.fullmatch(name)
    }
    own = request.cookies if same_site else {}
    pairs = [headers.pop("Cookie", "")]
    pairs += [pair for pair in jar if pair.partition("=")[0] not in own]
    pairs += [f"{cookie_text(name)}={cookie_text(value)}" for name, value in own.items()]
    if cookies := "; ".join(filter(None, pairs)):
        headers["Cookie"] = cookies
    _validate(headers)
    return headers


def cookie_text(text: str) -> str:
    return _BREAKS_COOKIE.sub(lambda found: quote(found[0], errors="replace"), text)


def _validate(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not _TOKEN.fullmatch(name) or _UNSENDABLE.search(value):
            raise FetchError(f"the header {name[:60]!a} holds a character that cannot be sent")

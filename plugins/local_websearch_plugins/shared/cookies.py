"""Which of a browser's cookies belong to an origin, and the file that browsers export them in."""

import re
from urllib.parse import urlsplit

from local_websearch import Cookie, WebSearchError

_HTTP_ONLY = "#HttpOnly_"
_COOKIE_LINE = re.compile(
    r"(?P<domain>\S++)\s++(?P<wide>true|false)\s++(?P<path>\S+)\s++(?P<secure>true|false)"
    r"\s+(?:(?P<expires>-?\d{1,20})(?:\.\d*)?\s+)?(?P<name>[^\s=;]+)(?:\s++(?P<value>.*))?",
    re.IGNORECASE,
)
_LOOPBACK = re.compile(r"(?:.*\.)?localhost|127(?:\.\d+){3}|::1")


def is_secure(origin: str) -> bool:
    site = urlsplit(origin)
    return site.scheme == "https" or bool(_LOOPBACK.fullmatch(site.hostname or ""))


def is_sent_to(origin: str, domain: str, *, secure: bool) -> bool:
    """Say whether a browser sends a cookie to an origin. A leading dot takes in subdomains."""
    site, domain = urlsplit(origin), domain.lower()
    is_own = domain.lstrip(".").strip("[]") in (site.hostname, site.netloc)
    is_above = domain.startswith(".") and f".{site.hostname}".endswith(domain)
    return (is_own or is_above) and (is_secure(origin) or not secure)


def read_cookies(text: str, origin: str) -> list[Cookie]:
    """Return the cookies of a Netscape cookie file that a browser would send to an origin.

    `http.cookiejar` refuses a file with a BOM or without its first line, and quotes a bad line.
    """
    lines, found = 0, dict[tuple[str, str], Cookie]()
    for line in map(str.strip, text.splitlines()):
        fields = _COOKIE_LINE.fullmatch(line.removeprefix(_HTTP_ONLY))
        if not fields or fields["domain"].startswith("#"):
            continue
        lines += 1
        domain = (
            f".{fields['domain'].lstrip('.')}"
            if fields["wide"].lower() == "true"
            else fields["domain"]
        )
        if not is_sent_to(origin, domain, secure=fields["secure"].lower() == "true"):
            continue
        if len(fields["name"] + (fields["value"] or "")) > Cookie.LONGEST:
            raise WebSearchError(
                f"has a cookie longer than browsers allow: {Cookie.LONGEST} characters"
            )
        expires = int(fields["expires"] or 0)
        cookie = Cookie(
            name=fields["name"],
            value=fields["value"] or "",
            path=fields["path"],
            expires=expires if expires > 0 else None,
            http_only=line.startswith(_HTTP_ONLY),
        )
        if not cookie.has_expired or (cookie.name, cookie.path) not in found:
            found[cookie.name, cookie.path] = cookie
    if not lines:
        raise WebSearchError("is no Netscape cookie file, which has a cookie's 7 fields a line")
    if not found:
        raise WebSearchError(f"has no cookie that a browser would send to {origin}")
    if not (current := [each for each in found.values() if not each.has_expired]):
        raise WebSearchError(f"has only expired cookies for {origin}")
    return current

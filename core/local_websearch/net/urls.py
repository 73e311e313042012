"""URLs. `Url` is what is sent, and `Address` is what a page goes by.

`Url` has one spelling of each host, so that the guard and every client agree on it. `Address` has
the one normal form that keys the store and tells copies of a page.
"""

import base64
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self
from urllib.parse import quote, unquote, unquote_to_bytes, urlencode, urljoin, urlsplit

from local_websearch.api.errors import FetchError, GuardError, LimitError, WebSearchError
from local_websearch.api.text import lazy_pattern
from local_websearch.config import limits
from local_websearch.config.limits import URL_CHARACTERS

DEFAULT_PORTS = {"http": 80, "https": 443}

_LEFT_AS_WRITTEN = "!$%&'()*+,/:;=?@[\\]^`{|}"
_NAME = lazy_pattern(r"(?=.{1,254}$)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_NUMBER = lazy_pattern(r"0x[0-9a-f]*|[0-9]+")
_QUOTED = lazy_pattern(r"""(?s)['"].*['"]""")
_BEFORE_QUERY = lazy_pattern(r"[^?#]*")

# `example.com:8080` has a port, not a scheme.
_SCHEME = lazy_pattern(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_WEB_URL = lazy_pattern(r"(https?):/*((?:[^/?#]*@)?)([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
# Most URLs are normal already, and a sitemap has 50,000 of them.
_DATA_FILE = lazy_pattern(r"^[^?]*\.(?:jsonl?|ndjson|ya?ml)(?:\?|$)", re.IGNORECASE)
"""In one of these, `#/a/b` is a JSON Pointer."""
_PLAIN_URL = lazy_pattern(r"(https?://[a-z0-9.-]+(?::\d+)?)((?:/(?!\.)[A-Za-z0-9._~-]*)+)")
_PLAIN_FILE = lazy_pattern(r"file:///[A-Za-z0-9._~/-]*+")
_UNESCAPED_PASSWORD = "is malformed; in a password, write / as %2F, ? as %3F and # as %23"
# As in a browser, a backslash ends the host.
_TO_THE_PATH = lazy_pattern(r"^https?:[/\\]*[^/?#]*", re.IGNORECASE)
_KEPT = "%/:?@!$&'()*+,;=[]~"
_ESCAPE = lazy_pattern(r"%([0-9A-Fa-f]{2})")
_STRAY = lazy_pattern(r"%[0-9A-Fa-f]?$")
# Engines and browsers disagree on escaping these, and no server tells the spellings apart.
_NEEDS_NO_ESCAPE = lazy_pattern(r"[A-Za-z0-9._~!'()*-]")
_TRACKING = lazy_pattern(
    r"(?:utm_[^=]*|(?:fb|g|d)clid|msclkid|mc_[ce]id|srsltid)(?:=|$)", re.IGNORECASE
)


@dataclass(frozen=True, kw_only=True)
class Url:
    """An http(s) URL in ASCII. As a string it has no credentials."""

    scheme: str
    host: str
    port: int
    path: str = "/"
    query: str = ""
    fragment: str = ""
    userinfo: str = field(default="", repr=False)

    @classmethod
    @lru_cache(maxsize=64)  # One fetch parses its URL in five places.
    def parse(cls, text: str) -> Self:
        if len(text) > limits.URL_CHARACTERS:
            raise LimitError(f"the URL is longer than {limits.URL_CHARACTERS:,} characters")
        try:
            parts = urlsplit(_with_forward_slashes(text.strip()))
            if parts.scheme and parts.scheme not in DEFAULT_PORTS:
                raise GuardError(
                    "URL blocked for security reasons (only http and https are allowed): "
                    + _encode(parts.hostname or f"{parts.scheme}:")[:254]
                )
            if not parts.scheme or not parts.hostname:
                raise ValueError("expected http:// or https:// and a host")
            return cls(
                scheme=parts.scheme,
                host=canonical_host(parts.hostname),
                port=DEFAULT_PORTS[parts.scheme] if parts.port is None else parts.port,
                path=_encode(parts.path) or "/",
                query=_encode(parts.query),
                fragment=_encode(parts.fragment),
                userinfo=parts.netloc.rpartition("@")[0],
            )
        except ValueError as error:
            raise FetchError(f"malformed URL: {_cause(error)}") from error

    @property
    def origin(self) -> str:
        port = "" if self.port == DEFAULT_PORTS[self.scheme] else f":{self.port}"
        return f"{self.scheme}://{bracketed(self.host)}{port}"

    @property
    def target(self) -> str:
        """Path and query, as on a request line."""
        return f"{self.path}?{self.query}" if self.query else self.path

    @property
    def authorization(self) -> str | None:
        return basic_authorization(self.userinfo) if self.userinfo else None

    def __str__(self) -> str:
        return self.origin + self.target + (f"#{self.fragment}" if self.fragment else "")

    def with_params(self, params: Mapping[str, str]) -> Self:
        added = urlencode(params, errors="replace")
        return replace(self, query="&".join(filter(None, (self.query, added))))

    def join(self, location: str) -> Self:
        """Resolve a `Location` header. Credentials last only within the origin."""
        try:
            url = self.parse(urljoin(str(self), _with_forward_slashes(location)))
        except ValueError as error:
            raise FetchError("malformed URL in a redirect") from error
        userinfo = url.userinfo or (self.userinfo if url.origin == self.origin else "")
        return replace(url, fragment=url.fragment or self.fragment, userinfo=userinfo)

    def shares_secrets_with(self, other: Self) -> bool:
        """Say whether what was meant for this URL may follow a redirect to `other`."""
        upgraded = (self.port, other.port, other.scheme) == (80, 443, "https")
        same_service = upgraded or (self.scheme, self.port) == (other.scheme, other.port)
        return same_service and f".{other.host}".endswith(f".{self.host.removeprefix('www.')}")


def _cause(error: ValueError) -> str:
    """Word an error without the part of the URL that Python quotes: a page may have written it."""
    return ascii(_QUOTED.sub("it", str(error)))[1:-1][:200]


def canonical_host(host: str) -> str:
    """Spell a host as a browser reads it: IDNA for names, and one form for each address."""
    if ":" in host:
        return str(ipaddress.IPv6Address(host.partition("%")[0]))
    host = unquote(host).lower()
    if not host.isascii():
        from yarl import URL

        host = URL.build(host=host).raw_host or ""
    if not _NAME.fullmatch(host):
        raise ValueError("the host is not a valid name or address")
    labels = host.removesuffix(".").split(".")
    return _dotted_quad(labels) if _NUMBER.fullmatch(labels[-1]) else host


def bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def basic_authorization(userinfo: str) -> str:
    user, _, password = userinfo.encode(errors="replace").partition(b":")
    return "Basic " + base64.b64encode(unquote_to_bytes(user + b":" + password)).decode()


def _dotted_quad(labels: list[str]) -> str:
    """Read up to four decimal, octal or hexadecimal numbers. The last fills what is left."""
    if len(labels) <= 4 and all(map(_NUMBER.fullmatch, labels)):
        *leading, last = map(_number, labels)
        room = 4 - len(leading)
        if all(number < 256 for number in leading) and last < 256**room:
            return str(ipaddress.IPv4Address(bytes(leading) + last.to_bytes(room)))
    raise ValueError("the host is not a valid IPv4 address")


def _number(label: str) -> int:
    if label.startswith("0x"):
        return int(label[2:] or "0", 16)
    return int(label, 8 if label.startswith("0") else 10)


def _with_forward_slashes(text: str) -> str:
    return _BEFORE_QUERY.sub(lambda found: found[0].replace("\\", "/"), text, count=1)


def _encode(text: str) -> str:
    """Escape only what cannot be sent. Bytes of a header that were not UTF-8 pass unchanged."""
    return quote(text, safe=_LEFT_AS_WRITTEN, errors="surrogateescape")


@dataclass(frozen=True)
class Address:
    """Addresses are equal when their keys and their credentials are."""

    key: str
    """The normal form, without the fragment."""
    url: str = field(compare=False)
    """What to ask for. It keeps the caller's escapes, which a signed URL depends on."""
    fragment: str = field(default="", compare=False)
    host: str = field(default="", compare=False)
    """In ASCII and lower case. Empty unless this is a sound http(s) URL."""
    userinfo: str = field(default="", repr=False)
    """The `user:password` that it was given with. No other field has them."""

    @classmethod
    def parse(cls, text: str) -> Self:
        """What the caller evidently means. A script's route (`#/`, `#!`) stays part of the URL."""
        if len(text) > URL_CHARACTERS:
            raise ValueError(f"is longer than the limit of {URL_CHARACTERS:,} characters")
        if (plain := _PLAIN_URL.fullmatch(text)) and (site := _normal_origin(plain[1])):
            return cls(site.origin + plain[2], text, host=site.host.removesuffix("."))
        if _PLAIN_FILE.fullmatch(text):
            return cls(text, text)
        url = _unwrapped(text.strip())
        if not (scheme := _SCHEME.match(url)):
            url = f"https://{url.removeprefix('//')}"
        url, _, fragment = url.partition("#")
        is_route = fragment.startswith(("/", "!")) and not _DATA_FILE.search(url)
        route = f"#{fragment}" if is_route else ""
        fragment = "" if route else unquote(fragment)
        if scheme and scheme[1].lower() == "file":
            url = f"file:{quote(unquote(url[5:]), safe='/:')}"
        url = _TO_THE_PATH.sub(lambda found: found[0].replace("\\", "/"), url)
        if not (web := _WEB_URL.fullmatch(url)):
            return cls(url, url, fragment)
        if not web[3] or re.search(r"[\s<>\"]", web[3]):
            raise ValueError("expected a URL such as https://example.com/page")
        path = web[4] if web[4].startswith("/") else f"/{web[4]}"
        url = f"{web[1].lower()}://{web[3].lower()}{quote(path, safe=_KEPT)}{route}"
        try:
            parts = Url.parse(url)
        except WebSearchError:
            if "@" in text:
                raise ValueError(_UNESCAPED_PASSWORD) from None
            return cls(url, url, fragment)  # Sending it gives the cause.
        return cls(_normal(parts), url, fragment, parts.host.removesuffix("."), web[2][:-1])

    @classmethod
    def lenient(cls, text: str) -> Self:
        """Read a URL from an engine or a page. A malformed one has no host, and equals itself."""
        try:
            return cls.parse(text)
        except ValueError:
            return cls(text.strip(), text.strip())

    @property
    def is_web(self) -> bool:
        return self.url.startswith(("http://", "https://"))

    @property
    def pointer(self) -> str:
        """The fragment or the route, if it may be a JSON Pointer."""
        written = self.fragment or unquote(self.url.partition("#")[2])
        return written if written.startswith("/") else ""

    def signed(self, url: str) -> str:
        """Return a URL with this address's credentials in it, if it has the same origin."""
        if self.userinfo and Url.parse(url).origin == Url.parse(self.url).origin:
            return url.replace("://", f"://{self.userinfo}@", 1)
        return url

    def is_on(self, domain: str) -> bool:
        return f".{self.host}".endswith(f".{domain}")

    @property
    def merge_key(self) -> str:
        """Looser than `key`: equal for what are most likely copies of one page."""
        if not self.host:
            return self.key
        parts = Url.parse(self.key)
        port = "" if parts.port == DEFAULT_PORTS[parts.scheme] else f":{parts.port}"
        path = "/".join(quote(unquote(step), safe="") for step in parts.path.rstrip("/").split("/"))
        fields = [each for each in parts.query.split("&") if each and not _TRACKING.match(each)]
        fields.sort(key=lambda each: each.partition("=")[0])
        return f"//{self.host.removeprefix('www.')}{port}{path}?{'&'.join(fields)}#{parts.fragment}"


def _normal_origin(origin: str) -> Url | None:
    try:
        return Url.parse(origin)
    except WebSearchError:
        return None


def _unwrapped(text: str) -> str:
    """Strip the quotes or brackets round a URL. A lone apostrophe at the end is its own."""
    return (text.strip("<>\"'`") if text.startswith(tuple("<\"'`")) else text.rstrip('>"`')).strip()


def _normal(url: Url) -> str:
    path, query, route = (
        _ESCAPE.sub(_respelt, each) for each in (url.path, url.query, url.fragment)
    )
    return str(replace(url, path=_without_dots(path), query=query, fragment=route))


def _respelt(escape: re.Match[str]) -> str:
    character = chr(int(escape[1], 16))
    # After a stray `%`, as in `%b%61`, the bare character would complete another escape.
    follows_stray = _STRAY.search(escape.string, max(0, escape.start() - 2), escape.start())
    is_bare = _NEEDS_NO_ESCAPE.match(character) and not follows_stray
    return character if is_bare else escape[0].upper()


def _without_dots(path: str) -> str:
    kept: list[str] = []
    for step in (steps := path.split("/")[1:]):
        if step == "..":
            del kept[-1:]
        elif step != ".":
            kept.append(step)
    return "/" + "/".join([*kept, ""] if steps[-1] in (".", "..") else kept)

"""URLs in one canonical form, so that the guard and every client agree on the host."""

import base64
import ipaddress
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Self
from urllib.parse import quote, unquote, unquote_to_bytes, urlencode, urljoin, urlsplit

from local_websearch.api.errors import FetchError, GuardError, LimitError
from local_websearch.config import limits

DEFAULT_PORTS = {"http": 80, "https": 443}

_LEFT_AS_WRITTEN = "!$%&'()*+,/:;=?@[\\]^`{|}"
_NAME = re.compile(r"(?=.{1,254}$)([a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_NUMBER = re.compile(r"0x[0-9a-f]*|[0-9]+")
_QUOTED = re.compile(r"""(?s)['"].*['"]""")
_BEFORE_QUERY = re.compile(r"[^?#]*")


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
        """Where a `Location` header leads. Credentials last only within the origin."""
        try:
            url = self.parse(urljoin(str(self), _with_forward_slashes(location)))
        except ValueError as error:
            raise FetchError("malformed URL in a redirect") from error
        userinfo = url.userinfo or (self.userinfo if url.origin == self.origin else "")
        return replace(url, fragment=url.fragment or self.fragment, userinfo=userinfo)

    def shares_secrets_with(self, other: Self) -> bool:
        """Whether what was meant for this URL may follow a redirect to `other`."""
        upgraded = (self.port, other.port, other.scheme) == (80, 443, "https")
        same_service = upgraded or (self.scheme, self.port) == (other.scheme, other.port)
        return same_service and f".{other.host}".endswith(f".{self.host.removeprefix('www.')}")


def _cause(error: ValueError) -> str:
    """Without the part of the URL that Python quotes, which a page may have written."""
    return ascii(_QUOTED.sub("it", str(error)))[1:-1][:200]


def canonical_host(host: str) -> str:
    """A host as a browser reads it: IDNA for names, and one spelling for each address."""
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
    """Up to four decimal, octal or hexadecimal numbers, of which the last fills what is left."""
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

"""What a page goes by: the one normal form of a URL, which keys the store and tells copies."""

import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import quote, unquote

from local_websearch.api.errors import WebSearchError
from local_websearch.config.limits import URL_CHARACTERS
from local_websearch.net.urls import DEFAULT_PORTS, Url

# `example.com:8080` has a port, not a scheme.
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_WEB_URL = re.compile(r"(https?):/*((?:[^/?#]*@)?)([^/?#]*)(.*)", re.IGNORECASE | re.DOTALL)
# Most URLs are normal already, and a sitemap has 50,000 of them.
_PLAIN_URL = re.compile(r"(https?://[a-z0-9.-]+(?::\d+)?)((?:/(?!\.)[A-Za-z0-9._~-]*)+)")
_UNESCAPED_PASSWORD = "is malformed; in a password, write / as %2F, ? as %3F and # as %23"
# As in a browser, a backslash ends the host.
_TO_THE_PATH = re.compile(r"^https?:/*[^/?#]*", re.IGNORECASE)
_KEPT = "%/:?@!$&'()*+,;=[]~"
_ESCAPE = re.compile(r"%([0-9A-Fa-f]{2})")
_STRAY = re.compile(r"%[0-9A-Fa-f]?$")
# Engines and browsers disagree on escaping these, and no server tells the spellings apart.
_NEEDS_NO_ESCAPE = re.compile(r"[A-Za-z0-9._~!'()*-]")
_TRACKING = re.compile(
    r"(?:utm_[^=]*|(?:fb|g|d)clid|msclkid|mc_[ce]id|srsltid)(?:=|$)", re.IGNORECASE
)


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
        url = _unwrapped(text.strip())
        if not (scheme := _SCHEME.match(url)):
            url = f"https://{url.removeprefix('//')}"
        url, _, fragment = url.partition("#")
        route = f"#{fragment}" if fragment.startswith(("/", "!")) else ""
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
        """For a URL from an engine or a page. A malformed one has no host, and equals itself."""
        try:
            return cls.parse(text)
        except ValueError:
            return cls(text.strip(), text.strip())

    @property
    def is_web(self) -> bool:
        return self.url.startswith(("http://", "https://"))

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
    """Without the quotes or brackets round it. A lone apostrophe at the end is the URL's own."""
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

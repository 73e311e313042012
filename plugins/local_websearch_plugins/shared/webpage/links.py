"""Link targets as a reader can use them."""

import re
from collections.abc import Iterator
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborNode

_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_BREAKS = re.compile(r"[\t\r\n]")
_UNSAFE = re.compile(r"[\x00-\x20<>()\\|`]")
_PARENTHESISED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_PLAIN_PATH = re.compile(r"((?:\.\./)*+)((?:\w[\w.-]*+/)*+\w[\w.-]*+)")
_LONGEST = 8192
"""Common servers refuse a longer address."""
_LAZY_SOURCE = re.compile(r"data-(?:[\w-]*src(?:set)?|original|lazy|url|image)")
_PLACEHOLDER = re.compile(r"placeholder|loading|spinner|blank|spacer|pixel|lazy", re.IGNORECASE)
_BUDGET = 15_000_000
"""Characters of targets on one page, or a long base would be multiplied by every link."""


class Links:
    """Makes targets absolute, except that one on the same page is only its `#fragment`."""

    def __init__(self, url: str, base: str | None) -> None:
        self._page = url.partition("#")[0]
        declared = _join(self._page, base.strip()) if base and len(base) <= _LONGEST else ""
        self._base = declared if declared.startswith(("http://", "https://")) else self._page
        self._origin = "{}://{}".format(*urlsplit(self._base))
        # Only a local page may lead to other files.
        self._schemes = (*_SCHEMES, "file://") if self._base.startswith("file:") else _SCHEMES
        self._resolved: dict[str, str] = {}
        self._spent = 0

    def target(self, href: str | None) -> str:
        """Empty for what cannot be followed, such as `javascript:` and `data:`."""
        if not href or len(href) > _LONGEST or self._spent > _BUDGET:
            return ""
        plain = href if href.isprintable() else _BREAKS.sub("", href)
        path, _, fragment = plain.strip().partition("#")
        if (url := self._resolved.get(path)) is None:
            url = self._resolved[path] = self._absolute(path)
        if url == self._page and (fragment or not path):
            url = ""
        elif not url[:8].lower().startswith(self._schemes):
            return ""
        self._spent += len(url) + len(fragment)
        return _quote(f"{url}#{fragment}" if fragment else url)

    def image(self, node: LexborNode) -> str:
        """Lazy loaders put a placeholder in `src`, and the picture in an attribute of their own."""
        return next(filter(None, map(self.target, _sources(node))), "")

    def rebased(self, href: str) -> str:
        """A link that still leads to its target when it is resolved against the page's address."""
        if self._base != self._page or not href.startswith(("/", "#", "http")):
            is_path = self._base == self._page and ":" not in href
            return href.strip() if is_path else self.target(href)
        return href

    def _absolute(self, path: str) -> str:
        if path.startswith(_SCHEMES):
            return path
        if path.startswith("/") and not path.startswith("//") and "/." not in path:
            return self._origin + path
        if plain := _PLAIN_PATH.fullmatch(path):  # `urljoin` is slow, so it only finds the folder.
            if (folder := self._resolved.get(up := plain[1] or "./")) is None:
                folder = self._resolved[up] = _join(self._base, up)
            return folder + plain[2]
        return _join(self._base, path)


def _sources(image: LexborNode) -> Iterator[str | None]:
    attributes = image.attributes
    for name in (*sorted(filter(_LAZY_SOURCE.fullmatch, attributes), key=len), "src", "srcset"):
        value = (attributes.get(name) or "").strip()
        if name in ("src", "srcset") or "." in value or "/" in value:  # Not `data-lazy="true"`.
            is_stand_in = name == "src" and "srcset" in attributes and _PLACEHOLDER.search(value)
            yield None if is_stand_in else _first_of(value) if name.endswith("set") else value
    if image.parent is not None and image.parent.tag == "picture":
        for source in image.parent.css("source"):
            yield _first_of(source.attrs.get("data-srcset") or source.attrs.get("srcset") or "")


def _first_of(candidates: str) -> str:
    return next(iter(candidates.split()), "").rstrip(",")


def _join(base: str, path: str) -> str:
    try:
        return urljoin(base, path).partition("#")[0]
    except ValueError:
        return "invalid:"


def _quote(url: str) -> str:
    """Percent-encode what would end a Markdown link or a table cell early."""
    if not _UNSAFE.search(url):
        return url
    spared = "()" if _PARENTHESISED.fullmatch(url) else ""
    return _UNSAFE.sub(lambda m: m[0] if m[0] in spared else f"%{ord(m[0]):02X}", url)

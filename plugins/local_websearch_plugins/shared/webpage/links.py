"""Link targets as a reader can use them."""

import re
from urllib.parse import urljoin, urlsplit

from selectolax.lexbor import LexborNode

_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_BREAKS = re.compile(r"[\t\r\n]")
_UNSAFE = re.compile(r"[\x00-\x20<>()\\|`]")
_PARENTHESISED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_LONGEST = 8192
_BUDGET = 15_000_000
"""Characters of targets on one page, or a long base would be multiplied by every link."""


class Links:
    """Makes targets absolute, except that one on the same page is only its `#fragment`."""

    def __init__(self, url: str, base: str | None) -> None:
        self._page = url.partition("#")[0]
        declared = _join(self._page, base.strip()) if base and len(base) <= _LONGEST else ""
        self._base = declared if declared.startswith(("http://", "https://")) else self._page
        self._origin = "{}://{}".format(*urlsplit(self._base))
        self._resolved: dict[str, str] = {}
        self._spent = 0

    def target(self, href: str | None) -> str:
        """Empty for what cannot be followed, such as `javascript:` and `data:`."""
        if not href or len(href) > _LONGEST or self._spent > _BUDGET:
            return ""
        path, _, fragment = _BREAKS.sub("", href).strip().partition("#")
        if (url := self._resolved.get(path)) is None:
            url = self._resolved[path] = self._absolute(path)
        if url == self._page and (fragment or not path):
            url = ""
        elif not url[:8].lower().startswith(_SCHEMES):
            return ""
        self._spent += len(url) + len(fragment)
        return _quote(f"{url}#{fragment}" if fragment else url)

    def image(self, node: LexborNode) -> str:
        """Lazy loaders keep the real source in `data-src`."""
        return self.target(node.attrs.get("data-src")) or self.target(node.attrs.get("src"))

    def _absolute(self, path: str) -> str:
        if path.startswith(_SCHEMES):
            return path
        if path.startswith("/") and not path.startswith("//") and "/." not in path:
            return self._origin + path
        return _join(self._base, path)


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

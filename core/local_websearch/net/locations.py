"""How the library spells a URL or a path, and which pages a crawl takes. Plugins use these too."""

import re
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from local_websearch.api.errors import WebSearchError
from local_websearch.config.settings import expand_home
from local_websearch.net.urls import Address

_ASSET = re.compile(
    r"\.(?:png|jpe?g|gif|webp|avif|svg|ico|css|js|map|woff2?|ttf|zip|gz|tgz|bz2|xz|tar|whl|exe|dmg"
    r"|mp[34]|webm|epub|xml|rss|atom|json)$",
    re.IGNORECASE,
)
# `guide`, `guide/`, `guide/index.html` and `guide.md` are one page.
_SPELLING = re.compile(r"(?:/index)?(?:\.html?)?(?:\.md)?/?$")


def page_key(url: str) -> str:
    """Return the form under which a page is stored: one for all spellings, with no fragment."""
    return Address.lenient(url).key


def web_url(text: str) -> str:
    """Return the URL that a user means, with a scheme and without a password or a fragment."""
    try:
        return Address.parse(text).url
    except ValueError as error:
        raise WebSearchError(str(error)) from error


def local_path(text: str) -> Path:
    """Return the path that a user or a `file:` URL means. Links in it are not followed."""
    if text.lower().startswith("file:"):
        from urllib.request import url2pathname  # It takes 20 ms to import.

        parts = urlsplit(text)
        if re.fullmatch("[a-z]:", parts.netloc, re.IGNORECASE):  # As in `file://C:/notes`.
            return Path(url2pathname(f"/{parts.netloc}{parts.path}"))
        server = "" if parts.netloc.lower() in ("", "localhost") else f"//{parts.netloc}"
        return Path(server + url2pathname(parts.path))
    return expand_home(text)


class Frontier:
    """The pages under the start page's path, or under `root`, each once, first found first."""

    def __init__(self, start: str, root: str | None = None) -> None:
        parts = urlsplit(root or start)
        folder, _, last = parts.path.rpartition("/")
        names_a_file = not last or re.search(r"\.[A-Za-z]{2,5}$", last)
        self.root = f"{parts.scheme}://{parts.netloc}{folder if names_a_file else parts.path}/"
        self._bare_root = _bare(Address.lenient(self.root))
        self.waiting: deque[str] = deque()
        self._seen = {page_identity(start)}

    def covers(self, url: str) -> bool:
        return self._covers(Address.lenient(url))

    def _covers(self, address: Address) -> bool:
        return f"{_bare(address).partition('?')[0]}/".startswith(self._bare_root)

    def within(self, base: str, links: Iterable[str]) -> list[str]:
        found = []
        for link in links:
            with suppress(ValueError):
                is_whole = link.startswith(self.root) and "/." not in link
                address = Address.parse(link if is_whole else urljoin(base, link.strip()))
                if self._covers(address) and not _ASSET.search(address.url.partition("?")[0]):
                    found.append(address.url)
        return list(dict.fromkeys(found))

    def extend(self, urls: Iterable[str]) -> None:
        for url in urls:
            if (identity := page_identity(url)) not in self._seen:
                self._seen.add(identity)
                self.waiting.append(url)


def _bare(address: Address) -> str:
    return address.key.removeprefix("https://").removeprefix("http://")


def page_identity(url: str) -> str:
    """Return a form that is looser than `page_key`: one for `guide`, `guide/` and `guide.md`."""
    path, _, query = _bare(Address.lenient(url)).partition("?")
    return f"{_SPELLING.sub('', path, count=1)}?{query}"

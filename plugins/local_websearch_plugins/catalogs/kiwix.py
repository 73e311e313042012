"""Kiwix's archives, Wikipedia among them: `library add kiwix:wikipedia_en_all_nopic`."""

import re
from dataclasses import dataclass, replace

from local_websearch import (
    Catalog,
    CatalogEntry,
    Context,
    RemoteFile,
    Request,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.catalogs.listing import Recent, matching
from local_websearch_plugins.shared.markup import parse_strict_xml
from local_websearch_plugins.shared.services import check_throttling

_ENTRIES = "https://opds.library.kiwix.org/catalog/v2/entries"
_SECONDS = 30  # The whole catalogue is thousands of entries.
_DATED_NAME = re.compile(r"(?:_\d{4}-\d\d[a-z]?)?(?:\.zim)?$")
_FLAVOURS = {"mini": "introductions only", "nopic": "no pictures", "maxi": "with pictures"}


@dataclass(frozen=True)
class _Book:
    entry: CatalogEntry
    family: str
    """Its name without the flavour."""
    about: str
    link: str


class Kiwix(Catalog):
    name = "kiwix"
    has_archives = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._books = Recent(self._list)

    async def search(self, words: str) -> list[CatalogEntry]:
        """In the whole list: the service's own search does not look at names or languages."""
        books = matching(words, await self._books.get(), lambda b: (b.entry.name, b.about))
        return [book.entry for book in books]

    async def find(self, name: str) -> CatalogEntry:
        name = _DATED_NAME.sub("", name.lower(), count=1)
        family = await self._list(name) or await self._list(name.rpartition("_")[0] or name)
        books = [each for each in family if each.entry.name.lower() == name]
        books = books or [each for each in family if each.family.lower() == name]
        if (
            len(names := dict.fromkeys(each.entry.name for each in books or family)) != 1
            or not books
        ):
            choice = f"choose one of {', '.join(names)}" if names else "see `library catalog`"
            cause = "it comes in several flavours" if books else "Kiwix has no archive of that name"
            raise WebSearchError(f"{cause}; {choice}")
        book = max(books, key=lambda each: each.entry.version)
        file = await self._file(book.link)
        return replace(book.entry, size=file.size, files=(file,))

    async def _list(self, name: str = "") -> list[_Book]:
        params = {"count": "-1"} | ({"name": name} if name else {})
        response = await self.context.http.send(
            Request(url=_ENTRIES, params=params, timeout=_SECONDS)
        )
        check_throttling(response)
        books = await self.context.workers.run(_books, response.body)
        return [each for each in books if not name or each.family.lower() == name]

    async def _file(self, link: str) -> RemoteFile:
        """From the Metalink, since the catalogue's own size is not exact."""
        url = link.removesuffix(".meta4")
        response = await self.context.http.send(Request(url=f"{url}.meta4", timeout=_SECONDS))
        check_throttling(response)
        metalink = await self.context.workers.run(_metalink, response.body)
        return RemoteFile(
            url=url, name=url.rpartition("/")[2], size=metalink[0], sha256=metalink[1]
        )


def _books(body: bytes) -> list[_Book]:
    if (feed := parse_strict_xml(body)).tag != "feed":
        raise UnrecognisedError("the reply is not Kiwix's catalogue")
    books = []
    for entry in feed.iterfind("entry"):
        fields = {each.tag: (each.text or "").strip() for each in entry}
        link = entry.find("link[@type='application/x-zim']")
        if link is None or not fields.get("name"):
            continue
        flavour, day = fields.get("flavour", "").lstrip("_"), fields.get("updated", "")[:10]
        facts = fields.get("title"), fields.get("language"), _FLAVOURS.get(flavour, flavour), day
        length = link.get("length", "")
        listed = CatalogEntry(
            name="_".join(filter(None, (fields["name"], flavour))),
            title=", ".join(filter(None, facts)),
            size=int(length) if length.isdecimal() else None,
            version=day,
        )
        about = " ".join(
            fields.get(key, "") for key in ("title", "summary", "language", "category")
        )
        books.append(_Book(listed, fields["name"], about, link.get("href", "")))
    return books


def _metalink(body: bytes) -> tuple[int, str]:
    metalink = parse_strict_xml(body)
    size = metalink.findtext("file/size", "").strip()
    digest = metalink.findtext("file/hash[@type='sha-256']", "").strip()
    if not (size.isdecimal() and digest):
        raise UnrecognisedError("Kiwix gave no size and checksum for the file")
    return int(size), digest


@hookimpl
def register_catalogs() -> list[type[Catalog]]:
    return [Kiwix]

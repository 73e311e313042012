"""The catalogues that offer sources by name, such as `devdocs:python~3.12`."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from local_websearch.api.errors import UnreachableError, WebSearchError
from local_websearch.api.library import Catalog, CatalogEntry
from local_websearch.flow.tasks import outcome_of
from local_websearch.supervision import Chain

_SHOWN = 12
"""Of each catalogue: the versions of one product, or one language's Wikipedias."""


@dataclass(frozen=True)
class Offer:
    """What one catalogue has for some words."""

    catalog: Catalog
    entries: Sequence[CatalogEntry] = ()
    left_out: int = 0
    problem: str = ""


class Catalogs:
    def __init__(self, plugins: Chain[Catalog], *, online: bool) -> None:
        self.plugins = plugins
        self._online = online

    def named_by(self, source: str) -> Catalog | None:
        """The catalogue whose name stands before the colon."""
        by_name: Mapping[str, Catalog] = {each.name: each for each in self.plugins}
        prefix, colon, _ = source.partition(":")
        return by_name.get(prefix.strip().lower()) if colon else None

    async def find(self, catalog: Catalog, source: str) -> CatalogEntry:
        self._check_online()
        if not (name := source.partition(":")[2].strip()):
            raise WebSearchError("a name must follow the colon; the catalogue lists them")
        with self.plugins.watch(catalog):
            return await catalog.find(name)

    async def search(self, words: str) -> list[Offer]:
        """A catalogue that fails costs only itself. `devdocs:python` asks only that one."""
        self._check_online()
        catalogs = list(self.plugins)
        if only := self.named_by(words):
            catalogs, words = [only], words.partition(":")[2]
        found = await asyncio.gather(*(outcome_of(self._ask(each, words)) for each in catalogs))
        return [
            Offer(catalog, problem=str(entries))
            if isinstance(entries, WebSearchError)
            else Offer(catalog, entries[:_SHOWN], len(entries[_SHOWN:]))
            for catalog, entries in zip(catalogs, found, strict=True)
        ]

    async def _ask(self, catalog: Catalog, words: str) -> list[CatalogEntry]:
        with self.plugins.watch(catalog):
            return list(await catalog.search(words))

    def _check_online(self) -> None:
        if not self._online:
            raise UnreachableError("the profile has `network: false`")

"""Lets a profile list the stored pages among its providers, as `offline` does."""

from local_websearch import Provider, Query, SearchResult, hookimpl


class StoredPages(Provider):
    name = "library"
    rate_per_min = 0
    uses_network = False

    async def search(self, query: Query) -> list[SearchResult]:
        return await self.context.library.search(query)


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [StoredPages]

"""A page, or a site that is crawled: `library add --crawl https://docs.example.org/guide/`."""

import re
from collections.abc import AsyncIterator

from local_websearch import (
    LibraryJob,
    LibrarySource,
    NewSource,
    SourceItem,
    SourceKind,
    hookimpl,
    local_path,
    page_key,
    web_url,
)

# Without a scheme it takes a host name and a path to tell a URL from a mistyped file.
_BARE_URL = re.compile(r"([\w-]+\.)+[a-z]{2,}(:\d+)?/|\d+(\.\d+){3}(:\d+)?/", re.IGNORECASE)


class Site(SourceKind):
    name = "site"
    takes = "an http(s) URL"
    is_local = False

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        if not given.lower().startswith(("http://", "https://")) and (
            not _BARE_URL.match(given) or (not job.by_tool and local_path(given).exists())
        ):
            return None
        url = web_url(given)
        known = [each.location for each in await job.sources() if each.kind == self.name]
        alike = (each for each in known if url not in known and page_key(each) == page_key(url))
        return [NewSource(location=next(alike, url))]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        from local_websearch_plugins.sources.crawl import Crawl

        async for item in Crawl(source, job, await job.held(source), self.context.workers).items():
            yield item


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [Site]

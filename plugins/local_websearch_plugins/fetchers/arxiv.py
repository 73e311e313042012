"""An arXiv paper's abstract, authors and link to the PDF, from the API."""

import re
from types import MappingProxyType

from local_websearch import Context, Document, Fetcher, Request, hookimpl
from local_websearch_plugins.fetchers.layout import details, name_list
from local_websearch_plugins.shared import arxiv_api
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import text_of
from local_websearch_plugins.shared.services import Spacing

_URL = re.compile(
    r"https?://(?:www\.|export\.)?arxiv\.org/abs/(?:arxiv:)?"
    r"((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?)/?(?:\?.*)?",
    re.IGNORECASE | re.ASCII,
)
# The API allows one call in 3 s. The paper's page says nearly as much, so neither a third call
# in line nor a slow reply is waited for.
_SPACING_SECONDS, _PATIENCE_SECONDS, _REPLY_SECONDS = 3, 4, 8


class Arxiv(Fetcher):
    name = "arxiv"
    origins = MappingProxyType({"ARXIV_BASE_URL": arxiv_api.ORIGIN})
    example = "https://arxiv.org/abs/1706.03762"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._spacing = Spacing(_SPACING_SECONDS, _PATIENCE_SECONDS)

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        await self._spacing.wait_turn()
        request = Request(url=arxiv_api.URL, params={"id_list": match[1]}, timeout=_REPLY_SECONDS)
        response = await arxiv_api.send(self.context.http, request)
        arxiv_api.check_status(response)
        return await self.context.workers.run(_paper, response.body, match[1])


def _paper(feed: bytes, identifier: str) -> Document | None:
    entry = arxiv_api.read_feed(feed).find("entry")
    # An unknown paper comes back as no entry, an empty one, or one that describes the error.
    if not entry or "/abs/" not in text_of(entry.find("id")) or not text_of(entry.find("summary")):
        return None
    authors = [text_of(author.find("name")) for author in entry.find_all("author")]
    submitted = iso_date(text_of(entry.find("published")))
    revised = iso_date(text_of(entry.find("updated")))
    known = {
        "Authors": name_list(authors),
        "Submitted": submitted,
        "Revised": revised if revised != submitted else None,
        "Subjects": ", ".join(str(each.get("term")) for each in entry.find_all("category")),
        "Comments": text_of(entry.find("comment")),
        "Journal": text_of(entry.find("journal_ref")),
        "DOI": text_of(entry.find("doi")),
        "PDF": f"https://arxiv.org/pdf/{identifier}",
    }
    return Document(
        content=f"{details(known)}\n\n## Abstract\n\n{text_of(entry.find('summary'))}",
        title=text_of(entry.find("title")),
        published=submitted,
    )


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [Arxiv]

"""An arXiv paper's abstract, authors and link to the PDF, from the API."""

import asyncio
import re
from types import MappingProxyType

from local_websearch import Document, Fetcher, Request, hookimpl
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import parse_xml, text_of
from local_websearch_plugins.shared.services import IDENTITY

_ORIGIN = "https://export.arxiv.org"
_URL = re.compile(
    r"https?://(?:www\.|export\.)?arxiv\.org/abs/(?:arxiv:)?"
    r"((?:\d{4}\.\d{4,5}|[a-z-]+(?:\.[a-z]{2})?/\d{7})(?:v\d+)?)/?(?:\?.*)?",
    re.IGNORECASE | re.ASCII,
)
# Some collaborations list thousands.
_MOST_AUTHORS = 50


class Arxiv(Fetcher):
    name = "arxiv"
    origins = MappingProxyType({"ARXIV_BASE_URL": _ORIGIN})

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        request = Request(
            url=f"{_ORIGIN}/api/query", params={"id_list": match[1]}, headers=IDENTITY
        )
        response = await self.context.http.send(request)
        response.raise_for_status()
        return await asyncio.to_thread(_paper, response.body, match[1])


def _paper(feed: bytes, identifier: str) -> Document | None:
    entry = parse_xml(feed).find("entry")
    # An unknown paper comes back as no entry, an empty one, or one that describes the error.
    if not entry or "/abs/" not in text_of(entry.find("id")) or not text_of(entry.find("summary")):
        return None
    authors = [text_of(author.find("name")) for author in entry.find_all("author")]
    more = f" and {len(authors) - _MOST_AUTHORS:,} more" if len(authors) > _MOST_AUTHORS else ""
    submitted = iso_date(text_of(entry.find("published")))
    revised = iso_date(text_of(entry.find("updated")))
    details = {
        "Authors": ", ".join(authors[:_MOST_AUTHORS]) + more,
        "Submitted": submitted,
        "Revised": revised if revised != submitted else None,
        "Subjects": ", ".join(str(each.get("term")) for each in entry.find_all("category")),
        "Comments": text_of(entry.find("comment")),
        "Journal": text_of(entry.find("journal_ref")),
        "DOI": text_of(entry.find("doi")),
        "PDF": f"https://arxiv.org/pdf/{identifier}",
    }
    listed = "\n".join(f"- {label}: {value}" for label, value in details.items() if value)
    return Document(
        content=f"{listed}\n\n## Abstract\n\n{text_of(entry.find('summary'))}",
        title=text_of(entry.find("title")),
        published=submitted,
    )


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [Arxiv]

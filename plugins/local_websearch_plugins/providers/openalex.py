"""Scholarly works of every field, through OpenAlex's API."""

import re

from local_websearch import (
    BlockedError,
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    Setting,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.wording import paper_keywords, published_between
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import plain, shorten
from local_websearch_plugins.shared.services import Record, counted, describe, rejected_key

_KEY = "OPENALEX_API_KEY"
_FIELDS = (
    "id,doi,ids,display_name,publication_date,primary_location,open_access,cited_by_count,"
    "is_retracted,abstract_inverted_index"
)
_ARXIV_DOI = re.compile(r"10\.48550/arxiv\.(.+)", re.IGNORECASE)


class OpenAlex(Provider):
    name = "openalex"
    settings = (Setting(_KEY, "Raises OpenAlex's daily allowance.", secret=True),)
    rate_per_min = 10  # Its allowance is about 100 searches a day without a key.
    burst = 5
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    def build_request(self, query: Query) -> Request:
        # It refuses `?` and `*`, and reads brackets and capital AND, OR and NOT as syntax.
        phrases = (each.lower() for each in paper_keywords(query.text))
        params = {
            "search": " ".join(f'"{each}"' if " " in each else each for each in phrases),
            "per_page": str(query.limit),
            "page": str(query.page),
            "select": _FIELDS,
        }
        if days := published_between(query):
            params["filter"] = "from_publication_date:{},to_publication_date:{}".format(*days)
        if key := self.context.settings.get(_KEY):
            params["api_key"] = key
        return Request(url="https://api.openalex.org/works", params=params)

    async def search(self, query: Query) -> list[SearchResult]:
        """With no words it would list every work."""
        return await super().search(query) if paper_keywords(query.text) else []

    def check_status(self, response: Response) -> None:
        has_key = _KEY in self.context.settings
        if response.status == 429:
            raise BlockedError(
                "its daily allowance is spent (HTTP 429)",
                retry_after=response.retry_after,
                fix="" if has_key else f"set {_KEY}, which is free",
            )
        if response.status == 401 and has_key:
            raise rejected_key(_KEY, response)
        reply = Record.of_json(response.text) if response.status in (400, 403) else Record(None)
        if "query parameters" in reply.text("error"):  # Our fault, and no cause for a rest.
            raise WebSearchError(shorten(f"API error: {reply.text('message')}"))
        super().check_status(response)

    def parse(self, response: Response) -> list[SearchResult]:
        return Record(response.json()).results("results", _result)


def _result(work: Record) -> SearchResult:
    doi = work.text("doi").removeprefix("https://doi.org/")
    facts = [
        work.child("primary_location").child("source").text("display_name")[:50],
        counted(work.number("cited_by_count"), "citation"),
        doi and f"doi:{doi}",
    ]
    retracted = "RETRACTED. " if work.flag("is_retracted") else ""
    abstract = _abstract(work.child("abstract_inverted_index"))
    return SearchResult(
        title=plain(work.text("display_name")),
        url=_readable_address(work, doi),
        snippet=describe(shorten(retracted + abstract), facts),
        published=iso_date(work.text("publication_date")),
    )


def _readable_address(work: Record, doi: str) -> str:
    """Where the work can best be read. A DOI most often leads to a publisher's wall."""
    if arxiv := _ARXIV_DOI.fullmatch(doi):
        return f"https://arxiv.org/abs/{arxiv[1]}"
    if pubmed := work.child("ids").text("pmid"):
        return f"{pubmed.rstrip('/')}/"
    landing = work.child("primary_location").text("landing_page_url")
    open_copy = work.child("open_access").text("oa_url")
    return open_copy or work.text("doi") or landing or work.text("id")


def _abstract(index: Record) -> str:
    """It comes as each word with the places where it stands."""
    places = {at: word for word in index.names() for at in index.values(word) if type(at) is int}
    return plain(" ".join(word for _, word in sorted(places.items())[:100]))


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [OpenAlex]

"""Papers in medicine and the life sciences, through NCBI's E-utilities."""

from __future__ import annotations

from typing import TYPE_CHECKING

from local_websearch import (
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.providers.wording import paper_keywords, published_between
from local_websearch_plugins.shared.markup import parse_strict_xml, shorten
from local_websearch_plugins.shared.pubmed_api import ORIGIN, PUBMED, date_in, text_in
from local_websearch_plugins.shared.services import Record, describe, readable

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element


class PubMed(Provider):
    name = "pubmed"
    rate_per_min = 30  # NCBI allows three calls a second. A search is two, beside the fast path's.
    burst = 1
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    async def search(self, query: Query) -> list[SearchResult]:
        """One call gives the papers' numbers, and a second their titles and abstracts."""
        if not paper_keywords(query.text):
            return []
        found = await self.context.http.send(self.build_request(query))
        self.check_status(found)
        if not (numbers := _numbers(found)):
            return []
        params = {"db": "pubmed", "id": ",".join(numbers), "retmode": "xml"}
        request = Request(url=f"{ORIGIN}/entrez/eutils/efetch.fcgi", params=params)
        results = await self.parse_in_thread(await self.context.http.send(request))
        places = {f"{PUBMED}{number}/": place for place, number in enumerate(numbers)}
        return sorted(results, key=lambda result: places.get(result.url, len(places)))

    def build_request(self, query: Query) -> Request:
        # Unquoted, since quotes would turn off its mapping of words to subject headings.
        params = {
            "db": "pubmed",
            "term": " ".join(paper_keywords(query.text)).lower(),
            "sort": "relevance",
            "retmode": "json",
            "retmax": str(query.limit),
            "retstart": str((query.page - 1) * query.limit),
        }
        if days := published_between(query):
            first, last = (f"{day:%Y/%m/%d}" for day in days)
            params |= {"datetype": "pdat", "mindate": first, "maxdate": last}
        return Request(url=f"{ORIGIN}/entrez/eutils/esearch.fcgi", params=params)

    def parse(self, response: Response) -> list[SearchResult]:
        root = parse_strict_xml(response.body)
        records = [*root.findall("PubmedArticle"), *root.findall("PubmedBookArticle")]
        if not records:
            raise UnrecognisedError("NCBI's reply has none of the papers that it had found")
        return readable([_result(record) for record in records])


def _numbers(response: Response) -> list[str]:
    reply = Record(response.json())
    found = reply.child("esearchresult")
    if error := found.text("ERROR") or reply.text("error"):
        raise WebSearchError(shorten(f"API error: {error}"))
    found.required("idlist")
    return [each for each in found.values("idlist") if isinstance(each, str) and each.isdecimal()]


def _result(record: Element) -> SearchResult:
    number = text_in(record, "MedlineCitation/PMID", "BookDocument/PMID")
    parts = record.findall(".//Abstract/AbstractText")
    # A structured abstract opens with the background, and says what was found at its end.
    parts.sort(key=lambda part: part.get("NlmCategory") != "CONCLUSIONS")
    retracted = record.find(".//CommentsCorrections[@RefType='RetractionIn']") is not None
    abstract = ("RETRACTED. " if retracted else "") + " ".join(map(text_in, parts))
    facts = [
        text_in(record, ".//Journal/ISOAbbreviation", ".//Journal/Title", ".//Book/BookTitle")[:50],
        text_in(record, ".//PubDate/Year", ".//PubDate/MedlineDate"),
    ]
    return SearchResult(
        title=text_in(record, ".//ArticleTitle", ".//VernacularTitle", ".//Book/BookTitle"),
        url=f"{PUBMED}{number}/" if number.isdecimal() else "",
        snippet=describe(shorten(abstract.strip()), facts),
        published=date_in(record.find(".//ArticleDate")) or date_in(record.find(".//PubDate")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [PubMed]

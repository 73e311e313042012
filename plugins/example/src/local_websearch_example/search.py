"""A provider: it builds a request and parses the reply. The host does the rest."""

from local_websearch import Provider, Query, Request, Response, SearchResult, UnrecognisedError

MDN = "https://developer.mozilla.org"


class MdnSearch(Provider):
    name = "mdn"

    def build_request(self, query: Query) -> Request:
        return Request(url=f"{MDN}/api/v1/search", params={"q": query.text, "locale": "en-US"})

    def parse(self, response: Response) -> list[SearchResult]:
        try:
            return [
                SearchResult(
                    title=page["title"],
                    url=MDN + page["mdn_url"],
                    snippet=page.get("summary") or "",
                )
                for page in response.json()["documents"]
            ]
        except (KeyError, TypeError) as error:
            raise UnrecognisedError("the reply has no list of documents") from error

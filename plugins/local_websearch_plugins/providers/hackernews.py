"""Stories on Hacker News, through Algolia's API."""

from local_websearch import Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.wording import epoch_range, keywords
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markup import plain, shorten
from local_websearch_plugins.shared.services import Record, counted, describe


class HackerNews(Provider):
    name = "hackernews"
    rate_per_min = 60  # Well under its 10,000 an hour.
    time_ranges = ("day", "week", "month", "year")
    applies_dates = True
    applies_page = True

    def build_request(self, query: Query) -> Request:
        text = " ".join(keywords(query.text))
        params = {
            # Algolia takes 512 bytes.
            "query": text.encode(errors="replace")[:512].decode(errors="ignore"),
            "tags": "story",
            "hitsPerPage": str(query.limit),
        }
        if query.page > 1:
            params["page"] = str(query.page - 1)
        bounds = zip((">=", "<="), epoch_range(query), strict=True)
        if filters := [f"created_at_i{sign}{time}" for sign, time in bounds if time is not None]:
            params["numericFilters"] = ",".join(filters)
        return Request(url="https://hn.algolia.com/api/v1/search", params=params)

    def parse(self, response: Response) -> list[SearchResult]:
        return Record(response.json()).results("hits", _result)


def _result(entry: Record) -> SearchResult:
    story = entry.text("objectID")
    thread = f"https://news.ycombinator.com/item?id={story}" if story.isdecimal() else ""
    comments = counted(entry.number("num_comments"), "comment")
    facts = [
        counted(entry.number("points"), "point"),
        f"{comments} at {thread}" if entry.text("url") and thread else comments,
    ]
    return SearchResult(
        title=entry.text("title"),
        url=entry.text("url") or thread,
        snippet=describe(shorten(plain(entry.text("story_text"))), facts),
        published=iso_date(entry.text("created_at")),
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [HackerNews]

"""Answers as Tavily's search and extract do."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Any, NamedTuple

from local_websearch import (
    RateLimitError,
    Route,
    StalledError,
    WebSearchError,
    hookimpl,
    readable_text,
)
from local_websearch_plugins.routes.fields import SECONDS, Fields, as_json, refuse, score_at

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_FILTERS = ("include_domains", "exclude_domains", "time_range", "start_date", "end_date")
_RAW_CONTENT_SECONDS = 3  # Kept back from the search. A healthy page comes well within it.
_LONGEST_WAIT = 43  # A route has 45 s.
_MOST_URLS = 100  # Five times Tavily's own limit.
_MOST_DAYS = 36_500
_PART = 100_000  # The most that `fetch_content` gives at once.
_MOST_CHARACTERS = 1_000_000  # Of one page: a book, and more than any application embeds.
_BETWEEN_CHUNKS = " [...] "  # As Tavily joins them.


class _Page(NamedTuple):
    title: str
    text: str
    notes: list[str]


class _Tavily(Route):
    methods = ("POST",)

    def error_body(self, message: str) -> Any:
        return {"error": message, "detail": {"error": message}}  # Its clients read the second.

    async def read_all(
        self, urls: Sequence[str], seconds: float, *, patience: float, query: Any = None
    ) -> list[_Page | WebSearchError]:
        """Read pages at once. After `patience`, the slow ones are given up if another is there."""
        if not (unique := dict.fromkeys(urls)):
            return []
        tasks = {url: asyncio.create_task(self._read(url, seconds, query)) for url in unique}
        try:
            done, late = await asyncio.wait(tasks.values(), timeout=patience)
            if late and not any(isinstance(task.result(), _Page) for task in done):
                _, late = await asyncio.wait(late)
        finally:
            for task in tasks.values():
                task.cancel()
        slow = StalledError(f"Could not fetch the page: timed out after {patience:.0f} s")
        return [slow if tasks[url] in late else tasks[url].result() for url in urls]

    async def _read(self, url: str, seconds: float, query: Any) -> _Page | WebSearchError:
        """Read a whole page, or with a query its excerpts, or say why not."""
        call = self.context.tools.within(seconds).call
        try:
            async with asyncio.timeout(seconds):
                page = await call("fetch_content", url=url, query=query, max_length=_PART)
                if page.get("excerpts") == []:  # Tavily gives something of every page.
                    page = await call("fetch_content", url=url, max_length=_PART)
                if excerpts := page.get("excerpts"):
                    text = _BETWEEN_CHUNKS.join(each["context"] for each in excerpts)
                    return _Page(page["title"], text, page["notes"])
                text, notes = page["content"], page["notes"]
                while (start := page["next_start_index"]) and len(text) < _MOST_CHARACTERS:
                    page = await call("fetch_content", url=url, start_index=start, max_length=_PART)
                    text, notes = text + page["content"], page["notes"]
        except TimeoutError:
            return StalledError(f"Could not fetch the page: timed out after {seconds:.0f} s")
        except WebSearchError as error:
            return error
        cut = [f"The page was cut after {len(text):,} characters."] if start else []
        return _Page(page["title"], text, notes + cut)


class Search(_Tavily):
    name = "tavily_search"
    path = "/tavily/search"

    async def handle(self, request: Request) -> Response:
        began, fields = time.monotonic(), await Fields.of_json(request)
        query, wants_pages = fields.text("query"), fields.is_on("include_raw_content")
        arguments = _arguments(fields)
        # A deep search has read the best pages already.
        kept_back = wants_pages * _RAW_CONTENT_SECONDS / (3 if arguments["deep"] else 1)
        found = await self.context.tools.within(SECONDS - kept_back).call(
            "web_search", query=query, **arguments
        )
        quoted = _quotations(found)
        results = [_result(each, place, quoted) for place, each in enumerate(found["results"])]
        notes = list(found["notes"])
        if wants_pages:
            left = SECONDS - (time.monotonic() - began)
            pages = await self.read_all([each["url"] for each in results], left, patience=left)
            for result, page in zip(results, pages, strict=True):
                if isinstance(page, _Page):
                    result["raw_content"] = _formatted(page, fields.word("include_raw_content"))
                remarks = page.notes if isinstance(page, _Page) else [page]
                notes += [f"{result['url']}: {each}" for each in remarks]
        return as_json(
            {
                "query": query,
                "answer": _answer(found) if fields.is_on("include_answer") else None,
                "images": [],
                "results": results,
                "notes": notes,
                "response_time": round(time.monotonic() - began, 2),
            }
        )


class Extract(_Tavily):
    name = "tavily_extract"
    path = "/tavily/extract"

    async def handle(self, request: Request) -> Response:
        began, fields = time.monotonic(), await Fields.of_json(request)
        urls = fields.items("urls", _MOST_URLS)
        if not all(isinstance(url, str) for url in urls):
            refuse("urls: expected a list of texts")
        # The client's own clock has started already.
        seconds = min(fields.number("timeout", 10) - 0.5, _LONGEST_WAIT)
        pages = await self.read_all(urls, seconds, patience=SECONDS, query=fields.get("query"))
        read, failed = [], []
        for url, page in zip(urls, pages, strict=True):
            if isinstance(page, _Page):
                text = _formatted(page, fields.word("format"))
                read.append(
                    {
                        "url": url,
                        "title": page.title,
                        "raw_content": text,
                        "images": [],
                        "notes": page.notes,
                    }
                )
            else:
                failed.append({"url": url, "error": str(page)})
        # An error status would lose the pages that were read.
        if not read and (limits := [each for each in pages if isinstance(each, RateLimitError)]):
            raise limits[0]
        took = round(time.monotonic() - began, 2)
        return as_json({"results": read, "failed_results": failed, "response_time": took})


def _arguments(fields: Fields) -> dict[str, Any]:
    """Turn a search's fields into the arguments of `web_search`, which checks them."""
    arguments = {name: fields.get(name) for name in _FILTERS}
    arguments["max_results"] = fields.number("max_results", 5)
    arguments["deep"] = fields.word("search_depth") == "advanced" or fields.is_on("include_answer")
    if fields.word("topic") == "news":
        arguments["category"] = "news"
    if (days := fields.number("days", 0)) and not (
        fields.get("time_range") or fields.get("start_date")
    ):
        first = datetime.now(UTC).date() - timedelta(days=min(days, _MOST_DAYS))
        arguments["start_date"] = first.isoformat()
    return arguments


def _quotations(found: Mapping[str, Any]) -> dict[str, str]:
    """Gather what a deep search quoted from each page, if it found an answer."""
    by_url: dict[str, dict[str, None]] = {}
    for passage in found["passages"] if found["answered"] else ():
        by_url.setdefault(passage["url"], {})[passage["context"]] = None
    return {url: _BETWEEN_CHUNKS.join(texts) for url, texts in by_url.items()}


def _answer(found: Mapping[str, Any]) -> str | None:
    """Return the best quotation, and say so if it is uncertain."""
    if not (found["answered"] and found["passages"]):
        return None
    doubt = "This may not answer the question: " if found.get("confidence") == "low" else ""
    return f"{doubt}{found['passages'][0]['context']}"


def _result(found: Mapping[str, Any], place: int, quoted: Mapping[str, str]) -> dict[str, Any]:
    texts = filter(None, (found["snippet"], quoted.get(found["url"])))
    return {
        "title": found["title"],
        "url": found["url"],
        "content": _BETWEEN_CHUNKS.join(texts),
        "score": score_at(place),
        "raw_content": None,
        "published_date": found["published"],
    }


def _formatted(page: _Page, kind: str) -> str:
    return readable_text(page.text) if kind == "text" else page.text


@hookimpl
def register_routes() -> list[type[Route]]:
    return [Search, Extract]

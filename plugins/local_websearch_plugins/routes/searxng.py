"""Answers as SearXNG does with `format=json`."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from local_websearch import Route, hookimpl
from local_websearch_plugins.routes.fields import SECONDS, Fields, as_json, score_at

if TYPE_CHECKING:
    from starlette.requests import Request
    from starlette.responses import Response

_PAGE_SIZE = 10  # About what one engine gives at once, so a page costs one request.
_LAST_PAGE = 5  # `web_search` gives no more.

# The arguments of `web_search` for SearXNG's categories and engines. Any other is the whole web.
_SUBJECTS: list[tuple[str, dict[str, str]]] = [
    (r"(.* )?news", {"category": "news"}),
    (
        r"science|scientific publications|arxiv|pubmed|crossref|openalex|.* scholar",
        {"category": "papers"},
    ),
    (r"it|repos|packages|q&a|github|stackoverflow", {"category": "code"}),
    (r"(.* )?videos|youtube", {"domain": "youtube.com"}),
    (r"reddit", {"domain": "reddit.com"}),
]
_NOT_SEARCHED = r"(.* )?images|map|music|files"
_VIDEO = r"https://(?:www\.|m\.)?youtube\.com/(?:watch\?v=|shorts/)([\w-]{11})"
_ANSWERED = ("ok", "empty", "filtered")


class Searxng(Route):
    name = "searxng"
    path = "/searxng/search"
    methods = ("GET", "POST")

    async def handle(self, request: Request) -> Response:
        form = parse_qsl((await request.body()).decode(errors="replace"))
        fields = Fields({**request.query_params, **dict(form)})
        query, page = fields.text("q"), fields.number("pageno", 1)
        subject = _subject(fields)
        if subject is None:
            return as_json(_reply(query, notes=["Only pages and videos are searched for."]))
        if page > _LAST_PAGE:  # Clients turn pages until one is empty.
            return as_json(_reply(query, notes=[f"There are at most {_LAST_PAGE} pages."]))
        found = await self.context.tools.within(SECONDS).call(
            "web_search",
            query=query,
            max_results=_PAGE_SIZE,
            page=page,
            language=fields.get("language"),
            time_range=fields.get("time_range"),
            **subject,
        )
        category, first = subject.get("category", "general"), (page - 1) * _PAGE_SIZE
        results = [
            _result(each, place, category) for place, each in enumerate(found["results"], first)
        ]
        unresponsive = [
            [each["provider"], each["detail"] or each["outcome"]]
            for each in found["attempts"]
            if each["outcome"] not in _ANSWERED
        ]
        return as_json(
            _reply(query, results=results, unresponsive_engines=unresponsive, notes=found["notes"])
        )


def _subject(fields: Fields) -> dict[str, str] | None:
    """Choose what narrows the search. None: only what we do not search for was asked for.

    LibreChat always names general engines, so the categories come first.
    """
    for field in ("categories", "engines"):
        names = [name.strip() for name in fields.word(field).split(",") if name.strip()]
        searched = [name for name in names if not re.fullmatch(_NOT_SEARCHED, name)]
        if names and not searched:
            return None
        for pattern, arguments in _SUBJECTS:
            if searched and all(re.fullmatch(pattern, name) for name in searched):
                return arguments
    return {}


def _result(found: Mapping[str, Any], place: int, category: str) -> dict[str, Any]:
    result = {
        "url": found["url"],
        "title": found["title"],
        "content": found["snippet"],
        "score": score_at(place),
        "publishedDate": found["published"] and f"{found['published']}T00:00:00",
        "engine": next(iter(found["providers"]), ""),
        "engines": found["providers"],
        "category": category,
    }
    if video := re.match(_VIDEO, found["url"]):  # Vane shows no video without these.
        result["thumbnail"] = f"https://i.ytimg.com/vi/{video[1]}/hqdefault.jpg"
        result["iframe_src"] = f"https://www.youtube-nocookie.com/embed/{video[1]}"
    return result


def _reply(query: str, **lists: list[Any]) -> dict[str, Any]:
    """Make a whole reply: clients read each of SearXNG's lists without looking first."""
    always = "results", "answers", "corrections", "infoboxes", "suggestions", "unresponsive_engines"
    return {
        "query": query,
        "number_of_results": len(lists.get("results", ())),
        **{name: [] for name in always},
        **lists,
    }


@hookimpl
def register_routes() -> list[type[Route]]:
    return [Searxng]

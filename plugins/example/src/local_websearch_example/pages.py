"""A fast path: beside each MDN page lies an `index.json` with the article and no menus."""

import re
from html import escape
from types import MappingProxyType
from typing import Any

from local_websearch import Fetcher, Request, Response, UnrecognisedError
from local_websearch_example.search import MDN

_PAGE = re.compile(rf"{re.escape(MDN)}(/[\w-]+/docs(?:/[^/?.%][^/?]*)+)/?(?:\?.*)?")


class MdnPages(Fetcher):
    name = "mdn"
    origins = MappingProxyType({"MDN_BASE_URL": MDN})

    async def fetch(self, url: str) -> Response | None:
        page = _PAGE.fullmatch(url)
        if not page:
            return None
        response = await self.context.http.send(Request(url=f"{MDN}{page[1]}/index.json"))
        response.raise_for_status()
        try:
            html = _article(response.json()["doc"])
        except (KeyError, TypeError) as error:
            raise UnrecognisedError("the reply is not an MDN document") from error
        # The host's extractors make Markdown of it, with absolute links and anchors.
        headers = {"content-type": "text/html; charset=utf-8"}
        return Response(url=url, headers=headers, body=html.encode())


def _article(doc: dict[str, Any]) -> str:
    prose = (_section(each["value"]) for each in doc["body"] if each["type"] == "prose")
    return f"<title>{escape(doc['title'])}</title><main><article>{''.join(prose)}</article></main>"


def _section(section: dict[str, Any]) -> str:
    """MDN gives a section's title and content as HTML. The first has no title."""
    tag = "h3" if section.get("isH3") else "h2"
    title, anchor = section.get("title"), escape(section.get("id") or "")
    heading = f'<{tag} id="{anchor}">{title}</{tag}>' if title else ""
    return f"{heading}{section['content']}"

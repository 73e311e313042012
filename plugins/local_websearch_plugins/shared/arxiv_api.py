"""arXiv's API, for the provider and the fast path: how it throttles, and its feed."""

from __future__ import annotations

from typing import TYPE_CHECKING

from local_websearch import BlockedError, Http, Request, Response, StalledError, UnrecognisedError
from local_websearch_plugins.shared.markup import parse_xml

if TYPE_CHECKING:
    from bs4 import Tag

ORIGIN = "https://export.arxiv.org"
URL = f"{ORIGIN}/api/query"


async def send(http: Http, request: Request) -> Response:
    """Its 429 can take two minutes to arrive, so silence counts as one."""
    try:
        return await http.send(request)
    except StalledError as error:
        raise BlockedError(f"{error}, which is how arXiv's rate limit shows") from error


def check_status(response: Response) -> None:
    if response.status in (403, 429) or response.body.startswith(b"Rate exceeded"):
        message = f"arXiv's rate limit is spent (HTTP {response.status})"
        raise BlockedError(message, retry_after=response.retry_after)
    response.raise_for_status()


def read_feed(body: bytes) -> Tag:
    if b"</feed>" not in body:  # The parser would forgive half an abstract.
        raise UnrecognisedError("the reply is neither a whole feed nor a no-match notice")
    return parse_xml(body)

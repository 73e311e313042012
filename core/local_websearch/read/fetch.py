"""A fetch from end to end: address, source, parse, store, view."""

import math
from dataclasses import dataclass
from urllib.parse import unquote

from local_websearch.api.errors import WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit, RateLimit
from local_websearch.net.address import Address
from local_websearch.rank.ranker import Ranker
from local_websearch.read import portions
from local_websearch.read.loader import Loaded, Loader
from local_websearch.read.views.excerpts import excerpts
from local_websearch.read.views.part import part
from local_websearch.read.views.view import View

_EXCERPT_SECONDS = 15
"""Time to load the models and rank a very long page."""
_READING_SHARE = 0.7
"""Of the time left, for the unread pages of a long file. The rest is for the view."""


class PastTheEndError(WebSearchError):
    """`start_index` lies beyond the text."""


@dataclass(frozen=True, kw_only=True)
class FetchRequest:
    address: Address
    query: str | None = None
    query_is_doubtful: bool = False
    """It is a word such as "null": a query where the page speaks of it, and otherwise none."""
    start_index: int = 0
    max_length: int
    mode: str = "auto"
    force_refresh: bool = False


@dataclass(frozen=True)
class Fetched:
    loaded: Loaded
    view: View
    notes: tuple[str, ...]


class Fetch:
    def __init__(self, loader: Loader, ranker: Ranker, limit: RateLimit) -> None:
        self._loader = loader
        self._ranker = ranker
        self._limit = limit

    async def run(self, request: FetchRequest, deadline: Deadline) -> Fetched:
        loaded = await self._loader.load(
            request.address,
            Permit(self._limit),
            deadline,
            mode=request.mode,
            refresh=request.force_refresh,
            continuing=request.start_index > 0,
        )
        reading_time = Deadline(deadline.remaining * _READING_SHARE)
        loaded = await self._loader.read_on(loaded, _reach(request, loaded), reading_time)
        view = await self._view(request, loaded, deadline)
        notes = *loaded.notes, *_extent(loaded), *loaded.page.document.notes, *view.notes
        return Fetched(loaded, view, notes)

    async def _view(self, request: FetchRequest, loaded: Loaded, deadline: Deadline) -> View:
        page, document = loaded.page, loaded.page.document
        if request.query:
            (view,) = await excerpts(
                [document],
                request.query,
                self._ranker,
                max_length=request.max_length,
                seconds=deadline.allow(_EXCERPT_SECONDS),
            )
            if not request.query_is_doubtful or request.query.lower() in view.content.lower():
                return view
        if request.start_index > len(document.content):
            so_far = " so far; calling again reads on" if page.has_more_pages else ""
            raise PastTheEndError(f"the page has {len(document.content)} characters{so_far}")
        return part(
            document,
            start_index=request.start_index,
            fragment=_fragment(request, loaded),
            max_length=request.max_length,
        )


def _reach(request: FetchRequest, loaded: Loaded) -> float:
    """How many characters of a long file the view needs."""
    document, fragment = loaded.page.document, _fragment(request, loaded)
    number, pages = portions.page_number(fragment), document.pages
    if request.query or (number and pages and pages.last < number <= pages.total):
        return math.inf
    start = request.start_index or document.anchors.get(fragment, 0)
    return start + request.max_length


def _fragment(request: FetchRequest, loaded: Loaded) -> str:
    """The caller's, or else the one that a redirect led to."""
    document = loaded.page.document
    if document.pages and (number := portions.page_number(request.address.fragment)):
        return f"page={number}"
    redirected = unquote(loaded.page.final_url.partition("#")[2])
    return request.address.fragment or (redirected if redirected in document.anchors else "")


def _extent(loaded: Loaded) -> list[str]:
    if held := portions.describe(loaded.page):
        return [f"This holds {held}. Paging reads on, and #page=N goes to any page."]
    return []

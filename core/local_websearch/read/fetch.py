"""A fetch from end to end, of one address or several: source, parse, store, view."""

import asyncio
import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from urllib.parse import unquote

from local_websearch.api.errors import NotReadyError, StalledError, WebSearchError
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit, RateLimit
from local_websearch.flow.tasks import cancel, outcome_of
from local_websearch.net.address import Address
from local_websearch.quoting import Quoting
from local_websearch.read import portions
from local_websearch.read.budget import shares
from local_websearch.read.loader import Loaded, Loader
from local_websearch.read.pictures import Pictures
from local_websearch.read.sitemap import Sitemaps
from local_websearch.read.views.choosing import Wanted, view_of
from local_websearch.read.views.excerpts import excerpts
from local_websearch.read.views.view import View

_EXCERPT_SECONDS = 15
"""Time to load the models and rank a very long page."""
_READING_SHARE = 0.7
"""Of the time left, for the unread pages of a long file. The rest is for the view."""
_STRAGGLER_SECONDS = 15
"""Enough for the browser to start and render. A slower page keeps the others waiting no longer."""


@dataclass(frozen=True, kw_only=True)
class FetchRequest:
    addresses: tuple[Address, ...]
    max_length: int
    """Of all the pages together."""
    wanted: Wanted = field(default_factory=Wanted)
    query_is_doubtful: bool = False
    """It is a word such as "null": a query where the page speaks of it, and otherwise none."""
    mode: str = "auto"
    force_refresh: bool = False


@dataclass(frozen=True)
class _InHand:
    address: Address
    loaded: Loaded
    view: View | None = None
    """A picture is made as the page is loaded."""


@dataclass(frozen=True)
class Fetched:
    address: Address
    loaded: Loaded
    view: View
    notes: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Fetch:
    loader: Loader
    sitemaps: Sitemaps
    pictures: Pictures
    quoting: Quoting
    limit: RateLimit

    async def run(
        self, request: FetchRequest, deadline: Deadline
    ) -> list[Fetched | WebSearchError]:
        """An outcome for each address, in order."""
        outcomes = await self._load_all(request, deadline)
        pages = [each for each in outcomes if isinstance(each, _InHand)]
        views = iter(await self._views(request, pages, deadline))
        return [
            _fetched(each, next(views)) if isinstance(each, _InHand) else each for each in outcomes
        ]

    async def _load_all(
        self, request: FetchRequest, deadline: Deadline
    ) -> list[_InHand | WebSearchError]:
        if len(request.addresses) == 1:
            return [await outcome_of(self._load(request.addresses[0], request, deadline))]
        tasks = [
            asyncio.create_task(outcome_of(self._load(address, request, deadline)))
            for address in request.addresses
        ]
        try:
            patience = deadline.allow(_STRAGGLER_SECONDS, share=0.5)
            done, late = await asyncio.wait(tasks, timeout=patience)
            if late and not any(isinstance(task.result(), _InHand) for task in done):
                await asyncio.wait(late, timeout=deadline.remaining * _READING_SHARE)
        finally:
            await cancel(tasks)
        slow = StalledError("timed out: it was too slow to wait for; fetch it alone")
        return [slow if task.cancelled() else task.result() for task in tasks]

    async def _load(self, address: Address, request: FetchRequest, deadline: Deadline) -> _InHand:
        """Each page that uses the network counts against the rate limit."""
        permit, wanted, refresh = Permit(self.limit), request.wanted, request.force_refresh
        continuing = wanted.start_index > 0
        if wanted.view == "image":
            taken = await self.pictures.take(
                address, permit, deadline, top=wanted.start_index, refresh=refresh
            )
            return _InHand(address, *taken)
        if wanted.view == "sitemap":
            loaded = await self.sitemaps.load(
                address, permit, deadline, refresh=refresh, continuing=continuing
            )
            return _InHand(address, loaded)
        # Matches are counted in the whole file, wherever a fragment points.
        start = replace(address, fragment="") if wanted.find or wanted.query else address
        load = self.loader.load
        loaded = await load(
            start, permit, deadline, mode=request.mode, refresh=refresh, continuing=continuing
        )
        if wanted.view == "links" and loaded.page.lacks_links and self.loader.online:
            loaded = await load(address, permit, deadline, mode=request.mode, refresh=True)
        share = _READING_SHARE if len(request.addresses) == 1 else _READING_SHARE / 3
        reach = _reach(request, _InHand(address, loaded))
        return _InHand(
            address, await self.loader.read_on(loaded, reach, Deadline(deadline.remaining * share))
        )

    async def _views(
        self, request: FetchRequest, pages: Sequence[_InHand], deadline: Deadline
    ) -> Sequence[View | WebSearchError]:
        wanted = request.wanted
        if not pages or wanted.view == "image":
            return [each.view for each in pages if each.view]
        if wanted.view == "page" and wanted.query and not wanted.find:
            try:
                views = await excerpts(
                    [each.loaded.page.document for each in pages],
                    wanted.query,
                    self.quoting,
                    max_length=request.max_length,
                    seconds=deadline.allow(_EXCERPT_SECONDS),
                )
            except NotReadyError as error:
                note = f"The query was ignored, but find works: {error}."
                parts = _within_budget(pages, replace(wanted, query=None), request.max_length)
                return [replace(v, notes=[note]) if isinstance(v, View) else v for v in parts]
            spoken_of = any(wanted.query.lower() in view.content.lower() for view in views)
            if spoken_of or not request.query_is_doubtful:
                return views
        if request.query_is_doubtful:
            wanted = replace(wanted, query=None)
        if wanted.view == "page" and not wanted.find:
            return _within_budget(pages, wanted, request.max_length)
        # These go through all of a page, or all of its links.
        return await asyncio.to_thread(_within_budget, pages, wanted, request.max_length)


def _within_budget(
    pages: Sequence[_InHand], wanted: Wanted, budget: int
) -> list[View | WebSearchError]:
    def view(page: _InHand, max_length: int) -> View | WebSearchError:
        try:
            return view_of(page.loaded.page, _fragment(page), wanted, max_length)
        except WebSearchError as error:
            return error

    views = [view(page, budget) for page in pages]
    needs = [each.size if isinstance(each, View) else 0 for each in views]
    return [
        whole if share >= need or len(pages) == 1 else view(page, share)
        for page, whole, need, share in zip(pages, views, needs, shares(needs, budget), strict=True)
    ]


def _fetched(page: _InHand, view: View | WebSearchError) -> Fetched | WebSearchError:
    if isinstance(view, WebSearchError):
        return view
    loaded, notes = page.loaded, list(page.loaded.notes)
    if loaded.age:
        whose = "The library's copy" if loaded.page.in_library else "A stored copy"
        notes.append(f"{whose}, read {loaded.age} ago.")
    if view.name != "image":
        if held := portions.describe(loaded.page):
            notes.append(f"This holds {held}. Paging reads on, and #page=N goes to any page.")
        notes += loaded.page.document.notes
    if view.name == "links" and loaded.page.links in (None, "null") and page.address.is_web:
        notes.append("These are the links in the text; a web page's navigation needs mode=full.")
    return Fetched(page.address, loaded, view, (*notes, *view.notes))


def _reach(request: FetchRequest, page: _InHand) -> float:
    """How many characters of a long file the view needs."""
    wanted, document, fragment = request.wanted, page.loaded.page.document, _fragment(page)
    number, pages = portions.page_number(fragment), document.pages
    is_unread = number and pages and pages.last < number <= pages.total
    if wanted.query or wanted.find or wanted.view in ("outline", "links") or is_unread:
        return math.inf
    return (wanted.start_index or document.anchors.get(fragment, 0)) + request.max_length


def _fragment(page: _InHand) -> str:
    """The caller's, or else the one that a redirect led to."""
    document, asked = page.loaded.page.document, page.address.fragment
    if document.pages and (number := portions.page_number(asked)):
        return f"page={number}"
    redirected = unquote(page.loaded.page.final_url.partition("#")[2])
    return asked or (redirected if redirected in document.anchors else "")

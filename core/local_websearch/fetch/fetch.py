"""A fetch from top to bottom, of one address or several: load each page, then make its view."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from urllib.parse import unquote

from local_websearch.api.documents import Document, Image, Source
from local_websearch.api.errors import (
    NotReadyError,
    StalledError,
    UnreachableError,
    UnreadableError,
    WebSearchError,
)
from local_websearch.api.http import Request
from local_websearch.api.quoting import Passage
from local_websearch.api.rendering import Action
from local_websearch.api.text import HTML_TYPES
from local_websearch.config.limits import TITLE_CHARACTERS
from local_websearch.fetch.in_worker import Parsed, WallError
from local_websearch.fetch.loader import Loader
from local_websearch.fetch.model import Fetched, FetchRequest, Loaded, PageRequest, source_of
from local_websearch.fetch.parser import new_page, page_in_fragment, pages_held
from local_websearch.fetch.sitemap import Sitemaps
from local_websearch.fetch.tables import Tables
from local_websearch.fetch.views import View, Wanted, view_of, without_addresses
from local_websearch.net.browser import Browsers
from local_websearch.net.urls import Address
from local_websearch.quoting import Quoting, doubt, quoted
from local_websearch.tasks import cancel, outcome_of
from local_websearch.text import one_line
from local_websearch.timing import Deadline, Permit, RateLimit

_EXCERPT_SECONDS = 15
"""Time to load the models and rank a very long page."""
_READING_SHARE = 0.7
"""Of the time left, for the unread pages of a long file. The rest is for the view."""
_QUOTED_CHARACTERS = 4_000
"""The most that `query` quotes, when no passage is sure: under half of a plain fetch."""
_STRAGGLER_SECONDS = 15
"""Enough for the browser to start and render. A slower page keeps the others waiting no longer."""

_BROWSER_SECONDS = 30
"""As for a render, which leaves time for the drawing."""


@dataclass(frozen=True)
class _Unviewed:
    """A page that is loaded, and waits for the others before the budget is shared."""

    address: Address
    loaded: Loaded
    view: View | None = None
    """A picture is made as the page is loaded."""


@dataclass(frozen=True, kw_only=True)
class Fetch:
    loader: Loader
    sitemaps: Sitemaps
    pictures: Pictures
    quoting: Quoting
    tables: Tables
    limit: RateLimit

    async def run(
        self, request: FetchRequest, deadline: Deadline
    ) -> list[Fetched | WebSearchError]:
        """Fetch the addresses, and return an outcome for each, in order."""
        outcomes = await self._load_all(request, deadline)
        pages = [each for each in outcomes if isinstance(each, _Unviewed)]
        views = iter(await self._views(request, pages, deadline))
        return [
            _fetched(each, next(views)) if isinstance(each, _Unviewed) else each
            for each in outcomes
        ]

    async def _load_all(
        self, request: FetchRequest, deadline: Deadline
    ) -> list[_Unviewed | WebSearchError]:
        if len(request.addresses) == 1:
            return [await outcome_of(self._load(request.addresses[0], request, deadline))]
        tasks = [
            asyncio.create_task(outcome_of(self._load(address, request, deadline)))
            for address in request.addresses
        ]
        try:
            patience = deadline.allow(_STRAGGLER_SECONDS, share=0.5)
            done, late = await asyncio.wait(tasks, timeout=patience)
            if late and not any(isinstance(task.result(), _Unviewed) for task in done):
                await asyncio.wait(late, timeout=deadline.remaining * _READING_SHARE)
        finally:
            await cancel(tasks)
        slow = StalledError("timed out: it was too slow to wait for; fetch it alone")
        return [slow if task.cancelled() else task.result() for task in tasks]

    async def _load(self, address: Address, request: FetchRequest, deadline: Deadline) -> _Unviewed:
        """Load as much of one page as its view needs. Using the network counts as one fetch."""
        permit, wanted, refresh = Permit(self.limit), request.wanted, request.force_refresh
        continuing, actions = wanted.start_index > 0, request.actions
        if wanted.view == "image":
            taken = await self.pictures.take(
                address, permit, deadline, top=wanted.start_index, refresh=refresh, actions=actions
            )
            return _Unviewed(address, *taken)
        if wanted.view == "sitemap":
            loaded = await self.sitemaps.load(
                address, permit, deadline, refresh=refresh, continuing=continuing
            )
            return _Unviewed(address, loaded)
        # Matches are counted in the whole file, wherever a fragment points.
        is_whole = wanted.find or wanted.query or wanted.view == "tables"
        start = replace(address, fragment="") if is_whole else address
        load = partial(self.loader.load, mode=request.mode, actions=actions)
        loaded = await load(start, permit, deadline, refresh=refresh, continuing=continuing)
        if wanted.view == "links" and loaded.page.lacks_links and self.loader.online:
            loaded = await load(address, permit, deadline, refresh=True)
        share = _READING_SHARE if len(request.addresses) == 1 else _READING_SHARE / 3
        reach = _reach(request, _Unviewed(address, loaded))
        loaded = await self.loader.read_on(loaded, reach, Deadline(deadline.remaining * share))
        if address.pointer and self.loader.parser.locates(loaded.page.extractor):
            address = replace(address, fragment=address.pointer)
            if not (wanted.find or wanted.query):
                loaded = await self._with_pointer(address, loaded, permit, deadline)
        if not wanted.include_links:
            loaded = replace(loaded, page=await asyncio.to_thread(without_addresses, loaded.page))
        return _Unviewed(address, loaded)

    async def _with_pointer(
        self, address: Address, loaded: Loaded, permit: Permit, deadline: Deadline
    ) -> Loaded:
        """Make an anchor of the address's JSON Pointer, of which a file has too many to store."""
        pointer, extractor, found = address.pointer, loaded.page.extractor or "", loaded
        if pointer in loaded.page.document.anchors:
            return loaded
        if loaded.page.document.metadata:  # It is laid out anew, so the value is in its file.
            if not (address.is_web and self.loader.online):
                note = "The file is not stored, so a JSON Pointer can only name a section."
                return replace(loaded, notes=(*loaded.notes, note))
            file = Address.lenient(address.signed(loaded.page.final_url))
            found = await self.loader.load(file, permit, deadline, mode="raw")
        if not (span := await self.loader.parser.locate(found.page, extractor, pointer, deadline)):
            return replace(loaded, notes=(*loaded.notes, "The JSON Pointer names nothing here."))
        anchored = replace(
            found.page.document, anchors={pointer: span[0]}, anchor_ends={pointer: span[1]}
        )
        return replace(found, page=replace(found.page, document=anchored))

    async def _views(
        self, request: FetchRequest, pages: Sequence[_Unviewed], deadline: Deadline
    ) -> Sequence[View | WebSearchError]:
        wanted = request.wanted
        if not pages or wanted.view == "image":
            return [each.view for each in pages if each.view]
        if wanted.view == "tables":
            share = max(request.max_length // len(pages), 1)
            documents = (each.loaded.page.document for each in pages)
            return [await self.tables.view(each, wanted, share, deadline) for each in documents]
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
                pairs = zip(views, (each.loaded.page.document for each in pages), strict=True)
                return [await self.tables.with_advice(*pair) for pair in pairs]
        if request.query_is_doubtful:
            wanted = replace(wanted, query=None)
        if wanted.view == "page" and not wanted.find:
            return _within_budget(pages, wanted, request.max_length)
        # These go through all of a page, or all of its links.
        return await asyncio.to_thread(_within_budget, pages, wanted, request.max_length)


def _within_budget(
    pages: Sequence[_Unviewed], wanted: Wanted, budget: int
) -> list[View | WebSearchError]:
    def view(page: _Unviewed, max_length: int) -> View | WebSearchError:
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


def _fetched(page: _Unviewed, view: View | WebSearchError) -> Fetched | WebSearchError:
    if isinstance(view, WebSearchError):
        return view
    loaded, notes = page.loaded, list(page.loaded.notes)
    if loaded.age:
        whose = "The library's copy" if loaded.page.in_library else "A stored copy"
        notes.append(f"{whose}, read {loaded.age} ago.")
    if view.name != "image":
        if held := pages_held(loaded.page):
            notes.append(f"This holds {held}. Paging reads on, and #page=N goes to any page.")
        notes += loaded.page.document.notes
    if view.name == "links" and loaded.page.links is None and page.address.is_web:
        notes.append("These are the links in the text; a web page's navigation needs mode=full.")
    return Fetched(page.address, loaded, view, (*notes, *view.notes))


def _reach(request: FetchRequest, page: _Unviewed) -> float:
    """Work out how many characters of a long file the view needs."""
    wanted, document, fragment = request.wanted, page.loaded.page.document, _fragment(page)
    number, pages = page_in_fragment(fragment), document.pages
    is_unread = number and pages and pages.last < number <= pages.total
    if wanted.query or wanted.find or wanted.view in ("outline", "links", "tables") or is_unread:
        return math.inf
    return (wanted.start_index or document.anchors.get(fragment, 0)) + request.max_length


def _fragment(page: _Unviewed) -> str:
    """Return the caller's fragment, or else the one that a redirect led to."""
    document, asked = page.loaded.page.document, page.address.fragment
    if document.pages and (number := page_in_fragment(asked)):
        return f"page={number}"
    redirected = unquote(page.loaded.page.final_url.partition("#")[2])
    return asked or (redirected if redirected in document.anchors else "")


def shares(needs: Sequence[int], budget: int) -> list[int]:
    """Share a budget equally, but give what a short page does not need to the longer ones."""
    given = [0] * len(needs)
    for served, index in enumerate(sorted(range(len(needs)), key=needs.__getitem__)):
        given[index] = min(needs[index], max(1, budget // (len(needs) - served)))
        budget -= given[index]
    return given


@dataclass(frozen=True, kw_only=True)
class Pictures:
    """`view=image`: a page of a file as its extractor draws it, or a screenshot."""

    loader: Loader
    browsers: Browsers
    clock: Callable[[], float] = time.time

    async def take(
        self,
        address: Address,
        permit: Permit,
        deadline: Deadline,
        *,
        top: int,
        refresh: bool,
        actions: Sequence[Action] = (),
    ) -> tuple[Loaded, View]:
        loader, online = self.loader, self.loader.online and address.is_web
        if online:
            loader.check_url(address.url)
        stored = [] if refresh and online else await loader.copies(address, "auto")
        for page in stored:
            if online and page.expires_at <= self.clock():
                continue
            original = None if page.document.image else await loader.pages.original(page)
            if original and (drawn := await self._draw(address, original, deadline)):
                return loader.unchecked(page), drawn
            if page.document.image:
                return loader.unchecked(page), _view(page.document.image)
        if not online:
            raise UnreachableError("only text is stored, and a picture needs the network")

        await permit.acquire()
        await loader.web.check_robots(address.url)
        request = PageRequest(address=address, deadline=deadline)
        web = loader.web.signed_in(address)
        response = await web.send(request, address.url, {"Accept": "*/*"})
        if response.status == 401:
            with web.advising(request, response):
                response.raise_for_status()
        if response.status == 200 and (
            drawn := await self._draw(address, source_of(response), deadline)
        ):
            title = stored[0].document.title if stored else response.url.rpartition("/")[2]
            return self._unstored(address, response.url, title, "http"), drawn
        if response.media_type in HTML_TYPES:
            return await self._screenshot(address, top, actions, deadline)
        response.raise_for_status()
        parsed = await loader.parser.parse_file(source_of(response), deadline)
        if parsed.document.image is None:
            raise UnreadableError(
                f"{parsed.media_type} has no picture to show; omit view to read it"
            )
        loaded = self._unstored(address, response.url, parsed.document.title, "http")
        return loaded, _view(parsed.document.image)

    async def _draw(self, address: Address, source: Source, deadline: Deadline) -> View | None:
        number = page_in_fragment(address.fragment) or 1
        source = replace(source, pages=range(number, number + 1))
        image = await self.loader.parser.draw(source, deadline)
        if image is None:
            return None
        return replace(_view(image), notes=[f"This is page {number}; #page=N shows another."])

    async def _screenshot(
        self, address: Address, top: int, actions: Sequence[Action], deadline: Deadline
    ) -> tuple[Loaded, View]:
        url = f"{address.url}#{address.fragment}" if address.fragment else address.url
        web = self.loader.web.signed_in(address)
        request = web.sign(Request(url=url, timeout=deadline.allow(_BROWSER_SECONDS, share=0.7)))
        ready = web.readiness(deadline)
        taken = await self.browsers.screenshot(request, top, ready, actions)
        if taken is None:
            raise UnreadableError("the browser has nothing to show for it")
        response, shot = taken
        page = await self.loader.parser.inspect(source_of(response), deadline)
        if page and page.challenge:
            raise WallError
        view = replace(
            _view(shot.image),
            start_index=shot.top,
            next_start_index=shot.bottom if shot.bottom < shot.page_height else None,
            length=shot.page_height,
        )
        return self._unstored(address, response.url, shot.title, "browser"), view

    def _unstored(self, address: Address, url: str, title: str, via: str) -> Loaded:
        document = Document(content="", title=one_line(title, TITLE_CHARACTERS))
        page = new_page(address, Parsed(document=document), url, via)
        return Loaded(self.loader.web.signed_in(address).private(page), cached=False)


def _view(image: Image) -> View:
    return View(name="image", content="", start_index=0, next_start_index=None, image=image)


async def excerpts(
    documents: Sequence[Document], query: str, quoting: Quoting, *, max_length: int, seconds: float
) -> list[View]:
    """Make a view of each document with its share of the best passages, which fill `max_length`."""
    characters = min(max_length, _QUOTED_CHARACTERS)
    quotes = await quoting.quote(query, documents, characters=characters, seconds=seconds)
    found: list[list[Passage]] = [[] for _ in documents]
    room = max_length
    for each in quoted(quotes.passages):
        if each.end - each.start <= room or not any(found):
            end = min(each.end, each.start + room)
            found[each.document].append(replace(each, end=end, body=each.body[:room]))
            room -= each.end - each.start + len("\n\n")
    if quotes.confidence != "none":
        nothing = "No passage matches the query as well as those of the other pages."
    elif quotes.missing:
        nothing = f"No passage matches: the text does not mention {' or '.join(quotes.missing)}."
    else:
        nothing = "No passage matches the query. Try other words, or read a section."
    caution = [f"Uncertain: {doubt(quotes)}."] if quotes.confidence == "low" else []
    return [
        View(
            content="\n\n".join(document.whole_text[each.start : each.end] for each in its),
            start_index=its[0].start if its else 0,
            next_start_index=None,
            excerpts=its,
            confidence=quotes.confidence if its else "none",
            notes=[*(caution if its else [nothing]), *quotes.notes],
        )
        for document, its in zip(documents, found, strict=True)
    ]

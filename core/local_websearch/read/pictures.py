"""`view=image`: a page of a file as its extractor draws it, or a screenshot."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from local_websearch.api.documents import Document, Image, Source
from local_websearch.api.errors import UnreachableError, UnreadableError
from local_websearch.api.http import Request
from local_websearch.api.text import HTML_TYPES
from local_websearch.flow.deadline import Deadline
from local_websearch.flow.rate_limit import Permit
from local_websearch.net.address import Address
from local_websearch.net.browser import Browsers
from local_websearch.read.finishing import TITLE_CHARACTERS
from local_websearch.read.lines import one_line
from local_websearch.read.loader import Loaded, Loader
from local_websearch.read.parsing import WallError
from local_websearch.read.portions import page_number
from local_websearch.read.request import PageRequest, source_of
from local_websearch.read.views.view import View
from local_websearch.store.pages import Page

_BROWSER_SECONDS = 30
"""As for a render, which leaves time for the drawing."""


@dataclass(frozen=True, kw_only=True)
class Pictures:
    loader: Loader
    browsers: Browsers
    clock: Callable[[], float] = time.time

    async def take(
        self, address: Address, permit: Permit, deadline: Deadline, *, top: int, refresh: bool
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
                return loader.stored(page), drawn
            if page.document.image:
                return loader.stored(page), _view(page.document.image)
        if not online:
            raise UnreachableError("only text is stored, and a picture needs the network")

        await permit.acquire()
        await loader.web.check_robots(address.url)
        request = PageRequest(address=address, deadline=deadline)
        response = await loader.web.signed_in(address).send(request, address.url, {"Accept": "*/*"})
        if response.status == 200 and (
            drawn := await self._draw(address, source_of(response), deadline)
        ):
            title = stored[0].document.title if stored else response.url.rpartition("/")[2]
            return self._unstored(address, response.url, title, "http"), drawn
        if response.media_type in HTML_TYPES:
            return await self._screenshot(address, top, deadline)
        response.raise_for_status()
        parsed = await loader.parser.parse_file(source_of(response), deadline)
        if parsed.document.image is None:
            raise UnreadableError(
                f"{parsed.media_type} has no picture to show; omit view to read it"
            )
        loaded = self._unstored(address, response.url, parsed.document.title, "http")
        return loaded, _view(parsed.document.image)

    async def _draw(self, address: Address, source: Source, deadline: Deadline) -> View | None:
        number = page_number(address.fragment) or 1
        source = replace(source, pages=range(number, number + 1))
        image = await self.loader.parser.draw(source, deadline)
        if image is None:
            return None
        return replace(_view(image), notes=[f"This is page {number}; #page=N shows another."])

    async def _screenshot(
        self, address: Address, top: int, deadline: Deadline
    ) -> tuple[Loaded, View]:
        url = f"{address.url}#{address.fragment}" if address.fragment else address.url
        request = Request(
            url=address.signed(url), timeout=deadline.allow(_BROWSER_SECONDS, share=0.7)
        )
        taken = await self.browsers.screenshot(request, top, self.loader.web.readiness(deadline))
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
        page = Page(
            url=address.key,
            final_url=url,
            document=Document(content="", title=one_line(title, TITLE_CHARACTERS)),
            via=via,
            fetched_at=self.clock(),
            expires_at=0,
        )
        return Loaded(page, cached=False)


def _view(image: Image) -> View:
    return View(name="image", content="", start_index=0, next_start_index=None, image=image)

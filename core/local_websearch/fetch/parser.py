"""The server's side of parsing: sends bytes to a worker, and runs the extractors that stay here.

A long file is read a portion of its pages at a time, and the portions are joined.
"""

import asyncio
import re
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import fields, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from local_websearch.api.documents import Document, Image, Inspection, Source
from local_websearch.api.errors import LimitError, UnreadableError, WebSearchError
from local_websearch.api.library import SavedPage
from local_websearch.api.plugins import Extractor, Inspector
from local_websearch.config.limits import TITLE_CHARACTERS
from local_websearch.fetch.in_worker import (
    Described,
    InServer,
    Parsed,
    Parsing,
    Redirect,
    Task,
    WorkerPlugins,
    finish,
    pack_plugins,
    perform,
)
from local_websearch.logs import step
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.supervision import Chain
from local_websearch.text import one_line
from local_websearch.timing import Deadline
from local_websearch.workers.pool import ParserWorkers, TooSlowError, WorkerEndedError
from local_websearch.workers.process import ChildError

_T = TypeVar("_T")

_SHARE_OF_TIME = 0.97
"""What is left is for storing and replying, which take well under a second."""

_PORTION = 200
"""Nearly every paper, report and manual is whole in one, which takes a few seconds at most."""
_PORTION_AFTER_JUMP = 20
"""Enough for several replies, from a page that was asked for by its number."""
_PORTION_SHARE = 0.4
"""A reader checks the time between pages, and lays them out afterwards."""
_LEAST_SECONDS = 3
"""With less, a portion would be cut short or lost."""
_PAGE = re.compile(r"(?:^|&)page=(\d{1,9})(?:&|$)", re.IGNORECASE)


class Parser:
    """`listed` are the profile's extractors; the others read the types that those do not."""

    def __init__(
        self,
        workers: ParserWorkers,
        extractors: Chain[Extractor],
        inspectors: Chain[Inspector],
        listed: Sequence[str],
    ) -> None:
        self.workers = workers
        self._extractors = extractors
        self._inspectors = inspectors
        self._listed = listed
        # A thread cannot be ended, so each has its own: one that is stuck holds up no other.
        self._threads = {
            each.name: (each, ThreadPoolExecutor(1, thread_name_prefix=f"extract-{each.name}"))
            for each in extractors.all
            if not each.runs_in_worker
        }

    def suffixes(self) -> list[str]:
        """List the suffixes of the files that can be read."""
        described = (self._described[each] for each in self._extractors)
        return sorted({suffix for each in described for suffix in each.suffixes})

    def symbol_lists(self, root: str, links: Sequence[str]) -> list[str]:
        """List the URLs at which the manual at `root` may list its symbols."""
        urls: list[str] = []
        for extractor in self._extractors:
            with suppress(WebSearchError), self._extractors.watch(extractor):
                urls += extractor.symbol_lists(root, links)
        return list(dict.fromkeys(urls))

    def lists_symbols(self, extractor: str | None) -> bool:
        return any(each.name == extractor and each.lists_symbols for each in self._extractors.all)

    def locates(self, extractor: str | None) -> bool:
        """Say whether an extractor reads data, in which a fragment may be a JSON Pointer."""
        named = (each for each in self._extractors.all if each.name == extractor)
        return any(type(each).locate is not Extractor.locate for each in named)

    def reads(self, media_type: str) -> bool:
        """Say whether a declared type is worth downloading. Only media are believed."""
        is_media = media_type.startswith(("image/", "audio/", "video/"))
        return not is_media or any(self._described[e].reads(media_type) for e in self._extractors)

    def warm(self) -> None:
        """Have a worker start while the page downloads."""
        self.workers.pool.prepare = lambda process: process.call(
            perform, Parsing.warm, self._task(Source(url="", body=b""))
        )
        self.workers.pool.warm()

    async def parse(
        self,
        source: Source,
        deadline: Deadline,
        *,
        mode: str = "auto",
        rendered: bool = True,
        headers: Mapping[str, str] | None = None,
        redirected: bool | None = None,
    ) -> Parsed | Redirect:
        """Make a document of a source that has its declared type. `Task` explains the options."""
        task = replace(
            self._task(source), mode=mode, rendered=rendered, headers=headers, redirected=redirected
        )
        with step("parse", url=source.url, bytes=len(source.body)) as facts:
            while isinstance(
                parsed := await self._perform(Parsing.parse, task, deadline), InServer
            ):
                result = await self._in_thread(parsed, source, _extract, deadline)
                task = replace(task, results={**task.results, parsed: result})
            if isinstance(parsed, Parsed):
                facts.update(media_type=parsed.media_type, extractor=parsed.extractor)
        return parsed

    async def parse_file(self, source: Source, deadline: Deadline, mode: str = "auto") -> Parsed:
        """Make a document of bytes that cannot redirect: a file, or further pages of one."""
        parsed = await self.parse(source, deadline, mode=mode)
        assert isinstance(parsed, Parsed)
        return parsed

    async def parse_saved(self, saved: SavedPage, deadline: Deadline, mode: str = "auto") -> Parsed:
        if mode != "raw":
            mode = "full" if saved.only_content or mode == "full" else "auto"
        parsed = await self.parse_file(saved.source, deadline, mode)
        title = one_line(saved.title, TITLE_CHARACTERS) or parsed.document.title
        return replace(parsed, document=replace(parsed.document, title=title))

    async def inspect(self, source: Source, deadline: Deadline) -> Inspection | None:
        """Ask the inspectors about a page. None if they can say nothing."""
        try:
            return await self._perform(Parsing.inspect, self._task(source), deadline)
        except WebSearchError:
            return None

    async def locate(
        self, page: Page, extractor: str, pointer: str, deadline: Deadline
    ) -> tuple[int, int] | None:
        """Ask an extractor where a JSON Pointer's value lies in a page's text."""
        source = Source(
            url=page.final_url, body=page.document.content.encode(), media_type="", charset="utf-8"
        )
        action = partial(Parsing.locate, name=extractor, pointer=pointer)
        return await self._perform(action, self._task(source), deadline)

    async def draw(self, source: Source, deadline: Deadline) -> Image | None:
        task = self._task(source)
        while isinstance(drawn := await self._perform(Parsing.draw, task, deadline), InServer):
            image = await self._in_thread(drawn, source, lambda e, s: e.draw(s), deadline)
            if isinstance(image, Image):
                return image
            task = replace(task, results={**task.results, drawn: None})
        return drawn

    async def finish(self, document: Document, deadline: Deadline) -> Parsed:
        """Make a document that no extractor made fit to store."""
        return await self.workers.run(finish, _plain(document), seconds=deadline.remaining)

    def close(self) -> None:
        for _, thread in self._threads.values():
            thread.shutdown(wait=False, cancel_futures=True)

    @cached_property
    def _described(self) -> dict[Extractor | Inspector, Described]:
        entry_point = self._extractors.faults.entry_point
        plugins: list[Extractor | Inspector] = [*self._extractors.all, *self._inspectors.all]
        return {
            each: Described.of(each, entry_point(each), listed=each.name in self._listed)
            for each in plugins
        }

    def _task(self, source: Source) -> Task:
        plugins = WorkerPlugins(
            extractors=tuple(self._described[each] for each in self._extractors),
            inspectors=tuple(self._described[each] for each in self._inspectors),
        )
        return Task(source=source, plugins=pack_plugins(plugins))

    async def _perform(self, action: Callable[[Parsing], _T], task: Task, deadline: Deadline) -> _T:
        self.warm()
        seconds = deadline.remaining * _SHARE_OF_TIME
        try:
            outcome, faults = await self.workers.run(perform, action, task, seconds=seconds)
        except ChildError as error:
            raise WorkerEndedError(f"the parser failed: {error}") from error
        for entry_point, fault in faults:
            self._extractors.faults.record(entry_point, fault)
        if isinstance(outcome, WebSearchError):
            raise outcome
        return outcome

    async def _in_thread(
        self,
        asked: InServer,
        source: Source,
        work: Callable[[Extractor, Source], _T],
        deadline: Deadline,
    ) -> _T | WebSearchError:
        extractor, thread = self._threads[asked.extractor]

        def watched() -> _T | WebSearchError:
            try:
                with self._extractors.watch(extractor):
                    return work(extractor, replace(source, media_type=asked.media_type))
            except WebSearchError as error:
                # As a plain error of the API's, so that the worker need not import the plugin.
                return (LimitError if isinstance(error, LimitError) else UnreadableError)(
                    str(error)
                )

        try:
            async with asyncio.timeout(deadline.remaining * _SHARE_OF_TIME):
                return await asyncio.wrap_future(thread.submit(watched))
        except TimeoutError:
            raise TooSlowError(
                f"timed out: the {extractor.name} extractor did not finish"
            ) from None


def _extract(extractor: Extractor, source: Source) -> Document | None:
    document = extractor.extract(source)
    return _plain(document) if document else None


def _plain(document: Document) -> Document:
    """Copy a document into plain types: a worker could not load a plugin's own classes."""
    values: dict[str, Any] = {each.name: getattr(document, each.name) for each in fields(Document)}
    values |= {name: dict(values[name]) for name in ("metadata", "anchors", "anchor_ends")}
    values |= {name: str.__str__(values[name]) for name in ("content", "title", "left_out")}
    values |= {name: values[name] and tuple(values[name]) for name in ("notes", "outline")}
    return Document(**values)


def page_in_fragment(fragment: str) -> int | None:
    """Return the N of `#page=N`, which viewers combine with other parameters."""
    return max(1, int(found[1])) if (found := _PAGE.search(fragment)) else None


def first_page_for(page: int | None) -> int:
    """Choose where to begin reading: at the top, unless the page is past the first portion."""
    return page if page and page > _PORTION else 1


def first_portion(source: Source, start: int, deadline: Deadline) -> Source:
    pages = range(start, start + (_PORTION if start == 1 else _PORTION_AFTER_JUMP))
    return replace(source, pages=pages, seconds=deadline.remaining * _PORTION_SHARE)


async def read_more_pages(
    parser: Parser, page: Page, original: Source, characters: float, deadline: Deadline
) -> tuple[Page, str | None]:
    """Add pages until there are more than `characters`. Also why it stopped short, if it did."""
    document = page.document
    while (pages := document.pages) and pages.last < pages.total:
        if len(document.content) > characters:
            break
        if deadline.remaining < _LEAST_SECONDS:
            return replace(page, document=document), "time ran out; calling again reads on"
        wanted = range(pages.last + 1, pages.last + 1 + _PORTION)
        source = replace(original, pages=wanted, seconds=deadline.remaining * _PORTION_SHARE)
        try:
            parsed = await parser.parse_file(source, deadline, page.mode)
            document = _joined(document, parsed.document)
        except WebSearchError as error:
            return replace(page, document=document), f"from page {wanted.start}, {error}"
    return replace(page, document=document), None


def pages_held(page: Page) -> str | None:
    """Say which of its file's pages a copy holds, unless it has all."""
    if (pages := page.document.pages) and page.is_portion:
        return f"pages {pages.first} to {pages.last} of {pages.total}"
    return None


def _joined(before: Document, after: Document) -> Document:
    assert before.pages is not None
    if not after.pages or not after.pages.last >= after.pages.first == before.pages.last + 1:
        raise UnreadableError("the extractor gave other pages than were asked for")
    shift = len(before.content) + len("\n\n")
    outline = (replace(each, start_index=each.start_index + shift) for each in after.outline or ())
    return replace(
        before,
        content=f"{before.content}\n\n{after.content}",
        anchors={name: at + shift for name, at in after.anchors.items()} | dict(before.anchors),
        anchor_ends={name: at + shift for name, at in after.anchor_ends.items()}
        | dict(before.anchor_ends),
        outline=(*(before.outline or ()), *outline),
        pages=replace(before.pages, last=after.pages.last),
        complete=before.complete and after.complete,
        notes=tuple(dict.fromkeys((*before.notes, *after.notes))),
    )


def new_page(
    address: Address,
    parsed: Parsed,
    final_url: str,
    via: str,
    *,
    mode: str = "auto",
    life: float = 0,
) -> Page:
    """Make the page of a document that was read just now, and stays fresh for `life` seconds."""
    now = time.time()
    return Page(
        url=address.key,
        userinfo=address.userinfo,
        mode=mode,
        final_url=final_url,
        document=parsed.document,
        links=parsed.links,
        via=via,
        extractor=parsed.extractor,
        fetched_at=now,
        expires_at=now + life,
    )

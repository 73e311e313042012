"""Runs the extractors on a page's bytes, and tells content from shells, walls and slivers."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from local_websearch.api.documents import Document, Source
from local_websearch.api.errors import FetchError, LimitError, UnreadableError, WebSearchError
from local_websearch.api.plugins import Extractor
from local_websearch.api.text import HTML_TYPES
from local_websearch.rank.structure import headings
from local_websearch.read.inspection import Inspection, inspect
from local_websearch.read.invisible import clean
from local_websearch.read.lines import one_line
from local_websearch.read.media import is_text
from local_websearch.read.nesting import check_depth
from local_websearch.supervision import Chain

_SHORT_CHARACTERS = 2_000
_TEXT_RICH_CHARACTERS = 1_000
_SLIVER_CHARACTERS = 120
_SLIVER_SHARE = 0.02
LARGE_BYTES = 1_000_000
_WALL = "the site answered with a bot challenge (CAPTCHA), not the page"


class ScriptShellError(UnreadableError):
    """The page shows its content only once its scripts have run."""


@dataclass(frozen=True)
class Extracted:
    document: Document
    extractor: str | None


class Extraction:
    """`listed` are the profile's extractors; the others read the types that those do not."""

    def __init__(self, extractors: Chain[Extractor], listed: Sequence[str]) -> None:
        self._extractors = extractors
        self._listed = listed
        # Python runs one thread at a time, so more threads would only starve the event loop.
        # Large pages get a lane of their own so as not to hold up the rest.
        self._lanes = [ThreadPoolExecutor(1, thread_name_prefix="extract") for _ in range(2)]

    async def run(self, source: Source, mode: str, *, rendered: bool = False) -> Extracted:
        lane = self._lanes[len(source.body) > LARGE_BYTES]
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(lane, self._extract, source, mode, rendered)

    def close(self) -> None:
        for lane in self._lanes:
            lane.shutdown(wait=False, cancel_futures=True)

    def _extract(self, source: Source, mode: str, rendered: bool) -> Extracted:
        if not source.body.strip():
            raise UnreadableError("the page is empty")
        if mode == "raw" and is_text(source.media_type):
            if is_wall(source):
                raise FetchError(_WALL)
            return Extracted(Document(content=source.text, outline=()), None)
        candidates = self._candidates(source.media_type, whole=mode == "full")
        if mode == "raw" or not candidates:
            raise UnreadableError(_no_reader(source, mode))
        if source.media_type in HTML_TYPES:
            check_depth(source.text)
        return self._first_good(source, candidates, rendered)

    def _candidates(self, media_type: str, *, whole: bool) -> list[Extractor]:
        able = [
            extractor
            for extractor in self._extractors.all
            if any(fnmatchcase(media_type, pattern) for pattern in extractor.media_types)
            and self._extractors.unavailable(extractor) is None
        ]
        if whole and any(extractor.keeps_whole_page for extractor in able):
            return [extractor for extractor in able if extractor.keeps_whole_page]
        # An exact type beats a pattern; a page's markup is never the right answer for HTML.
        exact = [extractor for extractor in able if media_type in extractor.media_types]
        if media_type in HTML_TYPES:
            able = exact
        listed = [extractor for extractor in able if extractor.name in self._listed]
        return listed or [*exact, *(extractor for extractor in able if extractor not in exact)]

    def _first_good(self, source: Source, candidates: list[Extractor], rendered: bool) -> Extracted:
        page: Inspection | None = None
        slivers: list[Extracted] = []
        setbacks: list[str] = []
        failure: WebSearchError = UnreadableError("the page has no text")
        for extractor in candidates:
            try:
                with self._extractors.watch(extractor):
                    document = finish(extractor.extract(source) or Document(content=""))
            except LimitError:
                raise
            except WebSearchError as error:
                failure = (
                    error if isinstance(error, UnreadableError) else UnreadableError(str(error))
                )
                setbacks.append(f"{extractor.name} failed")
                continue
            kept = len(document.content.strip())
            if source.media_type in HTML_TYPES and kept < _SHORT_CHARACTERS:
                page = page or _inspected(source, rendered)
            if kept and not (page and _is_sliver(kept, page)):
                if setbacks:
                    note = f"Read with the {extractor.name} extractor: {', '.join(setbacks)}."
                    document = replace(document, notes=(*document.notes, note))
                return Extracted(document, extractor.name)
            if kept:
                slivers.append(Extracted(document, extractor.name))
            if page:
                setbacks.append(f"{extractor.name} kept only a sliver of the page")
        if slivers:
            return max(slivers, key=lambda sliver: len(sliver.document.content))
        raise _nothing_shown(source, page, rendered) or failure


def finish(document: Document) -> Document:
    """Make any plugin's document fit to store: no invisible characters, and an outline."""
    document = clean(document)
    return replace(
        document,
        title=one_line(document.title, 200),
        outline=headings(document.content) if document.outline is None else document.outline,
    )


def is_wall(source: Source) -> bool:
    """For a reply that will not be extracted."""
    return (page := _glance(source)) is not None and page.challenge


def is_blank(source: Source) -> bool:
    return (page := _glance(source)) is not None and page.blank


def _glance(source: Source) -> Inspection | None:
    if source.media_type not in HTML_TYPES or len(source.body) > LARGE_BYTES:
        return None
    try:
        check_depth(source.text)
    except LimitError:
        return None
    return inspect(source)


def _inspected(source: Source, rendered: bool) -> Inspection:
    page = inspect(source)
    if page.challenge:
        raise FetchError(_WALL)
    if page.script_shell and not rendered:
        raise ScriptShellError("the page is a script shell that needs JavaScript")
    if page.blank and not page.frame:
        raise UnreadableError("the page is a script shell, and its content did not appear")
    return page


def _nothing_shown(source: Source, page: Inspection | None, rendered: bool) -> Exception | None:
    """Why no extractor found text, where more can be said than that there is none."""
    if page and page.visible_characters and not rendered and "<script" in source.text:
        return ScriptShellError("the page hides its text until its scripts have run")
    if page and page.frame:
        return UnreadableError(f"the page has no text, but frames {one_line(page.frame, 300)}")
    return None


def _is_sliver(kept: int, page: Inspection) -> bool:
    visible = page.visible_characters
    return visible >= _TEXT_RICH_CHARACTERS and kept < max(
        _SLIVER_CHARACTERS, visible * _SLIVER_SHARE
    )


def _no_reader(source: Source, mode: str) -> str:
    if is_text(source.media_type):
        return f"no extractor is installed for {source.media_type}; try mode=raw"
    hint = "which mode=raw cannot show" if mode == "raw" else "not text"
    return f"it is a binary file ({source.media_type}), {hint}"

"""The library reads a long file to its end, since the file may not be there later."""

import math
import time
from dataclasses import replace

from local_websearch.flow.deadline import Deadline
from local_websearch.read import portions
from local_websearch.read.finishing import Parsed
from local_websearch.read.parser import Parser
from local_websearch.read.request import NewPage
from local_websearch.store.pages import Page

FILE_SECONDS = 1800
"""Nobody waits for a reply, so this only ends a parser that is stuck."""
_NEVER = 1e18  # As an expiry.


def kept_page(url: str, parsed: Parsed) -> Page:
    """A page that changes only through `library refresh`."""
    return Page(
        url=url,
        final_url=url,
        document=parsed.document,
        links=parsed.links,
        via="library",
        extractor=parsed.extractor,
        fetched_at=time.time(),
        expires_at=_NEVER,
    )


async def read_whole(parser: Parser, new: NewPage) -> tuple[Page, str]:
    """The page, and what is missing from it, if anything."""
    page, cause = new.page, None
    if new.original:
        page, cause = await portions.read_on(
            parser, page, new.original, math.inf, Deadline(FILE_SECONDS)
        )
    if cause:
        note = f"Only {portions.describe(page)} could be read: {cause}."
        page = replace(page, document=replace(page.document, notes=(*page.document.notes, note)))
    return page, "" if page.complete else " ".join(page.document.notes) or "a part is missing"

"""What is wanted of a source, and what it gives."""

from dataclasses import dataclass, replace

from local_websearch.api.documents import Source
from local_websearch.api.http import Response
from local_websearch.flow.deadline import Deadline
from local_websearch.net.address import Address
from local_websearch.read.lifetimes import SHORTEST
from local_websearch.store.pages import Page


@dataclass(frozen=True, kw_only=True)
class PageRequest:
    address: Address
    deadline: Deadline
    mode: str = "auto"
    first_page: int = 1
    """Where to begin, in a long file."""
    known: Page | None = None
    """A stored copy, which the site may confirm instead of sending the page again."""


@dataclass(frozen=True)
class NewPage:
    page: Page
    original: Source | None = None
    """The file, if the page is only a portion of it."""

    def with_note(self, note: str) -> "NewPage":
        document = replace(self.page.document, notes=(*self.page.document.notes, note))
        return replace(self, page=replace(self.page, document=document))

    def provisional(self) -> "NewPage":
        """For a copy that stands in for a better one. It expires soon, and is never confirmed."""
        soon = min(self.page.expires_at, self.page.fetched_at + SHORTEST)
        return replace(
            self, page=replace(self.page, expires_at=soon, etag=None, last_modified=None)
        )


def source_of(response: Response) -> Source:
    """With the type that the reply declares."""
    return Source(
        url=response.url,
        body=response.body,
        media_type=response.media_type,
        charset=response.charset,
    )

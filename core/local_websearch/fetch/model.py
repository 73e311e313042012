"""The data of a fetch: what it is asked, and what it gives."""

from dataclasses import dataclass, field

from local_websearch.api.documents import Source
from local_websearch.api.http import Response
from local_websearch.api.rendering import Action
from local_websearch.fetch.views import View, Wanted
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.timing import Deadline


@dataclass(frozen=True, kw_only=True)
class FetchRequest:
    """One call of `fetch_content`."""

    addresses: tuple[Address, ...]
    max_length: int
    """Of all the pages together."""
    wanted: Wanted = field(default_factory=Wanted)
    query_is_doubtful: bool = False
    """It is a word such as "null": a query where the page speaks of it, and otherwise none."""
    mode: str = "auto"
    actions: tuple[Action, ...] = ()
    force_refresh: bool = False


@dataclass(frozen=True, kw_only=True)
class PageRequest:
    """One page that is wanted of a fast path, an archive or the web."""

    address: Address
    deadline: Deadline
    mode: str = "auto"
    actions: tuple[Action, ...] = ()
    first_page: int = 1
    """Where to begin, in a long file."""
    known: Page | None = None
    """A stored copy, which the site may confirm instead of sending the page again."""


@dataclass(frozen=True)
class Loaded:
    """A page, and how this call came by it."""

    page: Page
    cached: bool
    notes: tuple[str, ...] = ()
    """About this copy, such as why an old one is given."""
    age: str | None = None
    """Such as "3 days", if it was not checked in the last hour and no note says so."""


@dataclass(frozen=True)
class Fetched:
    """All that a reply says of one address."""

    address: Address
    loaded: Loaded
    view: View
    notes: tuple[str, ...]


def source_of(response: Response) -> Source:
    """Return a reply's bytes, with the type that it declares."""
    return Source(
        url=response.url,
        body=response.body,
        media_type=response.media_type,
        charset=response.charset,
    )

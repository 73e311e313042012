"""What every view gives."""

from dataclasses import dataclass, field
from typing import Literal

from local_websearch.api.documents import Heading, Image, Link
from local_websearch.api.quoting import Passage

ViewName = Literal["page", "section", "outline", "links", "sitemap", "image"]
MATCH_LABEL = 25
"""About what a match's offset and brackets add to the reply."""


@dataclass(frozen=True)
class Match:
    start_index: int
    heading: str
    text: str
    """With the words round it."""


@dataclass(frozen=True, kw_only=True)
class View:
    content: str
    start_index: int
    next_start_index: int | None
    name: ViewName = "page"
    length: int | None = None
    """Of what the offsets count in, where that is not the document: a list, or a screenshot."""
    excerpts: list[Passage] | None = None
    """None unless there was a query."""
    matches: list[Match] | None = None
    """None unless there was a text to find."""
    count: int = 0
    """Of all the matches, or all the links."""
    outline: list[Heading] | None = None
    links: list[Link] | None = None
    image: Image | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        """What it takes of `max_length`."""
        return len(self.content) + sum(
            len(each.heading) + MATCH_LABEL for each in self.matches or ()
        )

"""What the search for passages gives. Replies import it, and so need not load numpy."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Quote:
    """One unit, or several that follow each other."""

    start: int
    end: int
    above: tuple[str, ...]
    """The heading and outer terms, which only tell it from a like passage."""
    subject: tuple[str, ...]
    """What it describes, unless it says so itself."""
    lead: str
    body: str

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (*self.subject, self.lead, self.body)))


@dataclass(frozen=True)
class Passage:
    page: int
    start: int
    end: int
    """At most `QUOTATION_CHARACTERS` after `start`."""
    heading: str
    quote: Quote
    """The whole unit. Passages that are quoted together have the same one."""
    answers: bool


@dataclass(frozen=True)
class Selection:
    passages: list[Passage] = field(default_factory=list)
    answered: bool = False
    missing: tuple[str, ...] = ()
    """What the question asks about and no page has, if that is why nothing answers."""
    reranker: str | None = None
    notes: list[str] = field(default_factory=list)

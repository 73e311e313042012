"""What is quoted from a page. It stands apart so that replies need not import the ranking."""

from dataclasses import dataclass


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

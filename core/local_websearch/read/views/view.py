"""What every view gives."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Excerpt:
    heading: str
    start_index: int
    text: str
    """Verbatim."""
    table_header: str | None
    """The header of the table in whose middle the excerpt starts."""
    context: str
    """As the text reply has it: after its header or lead-in, and without link targets."""


@dataclass(frozen=True, kw_only=True)
class View:
    content: str
    start_index: int
    next_start_index: int | None
    excerpts: list[Excerpt] | None = None
    """None unless there was a query."""
    notes: list[str] = field(default_factory=list)

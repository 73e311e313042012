"""What became of each page of a source, and how far its reading has come."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Step:
    """What became of one page. A `note` concerns the source as a whole, and is not counted."""

    name: str
    result: Literal[
        "added",
        "updated",
        "unchanged",
        "incomplete",
        "kept",
        "removed",
        "skipped",
        "failed",
        "note",
    ]
    cause: str = ""


@dataclass
class Progress:
    show: Callable[[str, int, int | None], None] = lambda *_: None
    """Gets a unit, the amount done and the total, whenever they change."""
    announce: Callable[[str], None] = lambda _: None
    """Gets what the user should know before the work goes on."""
    text: str = field(default="", init=False)

    def update(self, unit: str, done: int, total: int | None) -> None:
        self.text = describe_progress(unit, done, total)
        self.show(unit, done, total)


def describe_progress(unit: str, done: int, total: int | None) -> str:
    return f"{done:,}{'' if total is None else f' of {total:,}'} {unit}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_size(size: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6)):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{max(1, round(size / 1e3))} KB"

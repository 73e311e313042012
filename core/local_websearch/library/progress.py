"""What became of each page of a source."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Step:
    name: str
    result: Literal["added", "updated", "unchanged", "incomplete", "removed", "skipped", "failed"]
    cause: str = ""

"""A file made ready for anydoc, and what anydoc would not pass on."""

import secrets
from dataclasses import dataclass, field

_TOKEN = secrets.token_hex(8)
"""No document can hold it."""
SLIDE = f"slide{_TOKEN}"
"""Begins a paragraph that opens a slide. The slide's number follows."""
ROWS = f"rows{_TOKEN}"
"""Begins a cell that stands for rows which were taken out. Their index in `rows` follows."""
SUPERSCRIPT = (f"up{_TOKEN}", f"down{_TOKEN}")
"""Before and after raised text."""
TINY_POINTS = 1
"""Text of this size or less looks like a smudge, and counts as hidden."""


@dataclass
class Prepared:
    body: bytes
    headers: list[str] = field(default_factory=list)
    footers: list[str] = field(default_factory=list)
    rows: list[list[list[str]]] = field(default_factory=list)
    is_cut: bool = False
    sheet: str = ""
    """The first sheet's name. anydoc names sheets only where there are several."""


def is_off_slide(box: tuple[float, float, float, float], size: tuple[float, float]) -> bool:
    """Tells whether a shape, by its left, top, right and bottom, lies wholly beside its slide."""
    left, top, right, bottom = box
    return all(size) and (right < 0 or bottom < 0 or left > size[0] or top > size[1])

"""What the formats' preparers share: their result, the marks that they leave, and their limits."""

import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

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

_MOST_CELLS = 200_000
"""anydoc takes about 2.5 KB for each, and a worker has 1 GB."""
CUT_NOTE = f"The longest sheets lack their last rows: the limit is {_MOST_CELLS:,} cells a file."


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


# Workbooks that are too large to parse whole.


def shortened(
    sheets: Sequence[bytes], cell: re.Pattern[bytes], row_end: bytes
) -> list[bytes] | None:
    """Returns the sheets' XML cut to the limit, the small ones whole. None if nothing need go."""
    counts = [sum(1 for _ in islice(cell.finditer(sheet), _MOST_CELLS + 1)) for sheet in sheets]
    if sum(counts) <= _MOST_CELLS:
        return None
    kept, left = list(sheets), _MOST_CELLS
    for done, index in enumerate(sorted(range(len(sheets)), key=counts.__getitem__)):
        sheet, share = sheets[index], left // (len(sheets) - done)
        left -= min(share, counts[index])
        if counts[index] > share:
            last = next(islice(cell.finditer(sheet), share, None))
            kept[index] = sheet[: sheet.find(row_end, last.end())] + sheet[sheet.rfind(row_end) :]
    return kept if kept != list(sheets) else None

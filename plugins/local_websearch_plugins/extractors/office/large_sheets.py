"""Cuts the last rows off a workbook that is too large to parse whole."""

import re
from collections.abc import Sequence
from itertools import islice

_MOST_CELLS = 200_000
"""anydoc takes about 2.5 KB for each, and a worker has 1 GB."""
NOTE = f"The longest sheets lack their last rows: the limit is {_MOST_CELLS:,} cells a file."


def shortened(
    sheets: Sequence[bytes], cell: re.Pattern[bytes], row_end: bytes
) -> list[bytes] | None:
    """The sheets' XML cut to the limit, the small ones whole. None if nothing need go."""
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

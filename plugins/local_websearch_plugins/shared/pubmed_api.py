"""What the PubMed provider and fast path share: NCBI's addresses, and reading its XML."""

from __future__ import annotations

from datetime import date
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

ORIGIN = "https://eutils.ncbi.nlm.nih.gov"
PUBMED = "https://pubmed.ncbi.nlm.nih.gov/"
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def text_in(element: Element, *paths: str) -> str:
    """The text of the first path that has any, or with no path the element's own."""
    found = (element.find(path) for path in paths or (".",))
    texts = (" ".join("".join(each.itertext()).split()) for each in found if each is not None)
    return next(filter(None, texts), "")


def date_in(element: Element | None) -> date | None:
    """Reads a whole date. A year alone would pass for its first of January."""
    if element is None:
        return None
    year, month, day = (text_in(element, part, part.lower()) for part in ("Year", "Month", "Day"))
    try:
        number = int(month) if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1
        return date(int(year), number, int(day))
    except (ValueError, OverflowError):
        return None

"""Reads as many of the wanted pages as time allows, with OCR for those that are scans."""

import time
from dataclasses import dataclass, field
from itertools import islice

from local_websearch import Source
from local_websearch_plugins.extractors import ocr
from local_websearch_plugins.extractors.layout.model import Page
from local_websearch_plugins.extractors.layout.running_lines import NEIGHBOURS
from local_websearch_plugins.extractors.paging import wanted_pages
from local_websearch_plugins.extractors.pdf.reading import PdfFile


@dataclass(kw_only=True)
class Portion:
    first: int
    before: list[Page]
    """The pages just before it, which show what its running headers are."""
    pages: list[Page] = field(default_factory=list)
    recognised: list[int] = field(default_factory=list)
    """The numbers of the scans that OCR read."""
    unread: list[int] = field(default_factory=list)
    """Those of the other scans."""
    is_late: bool = False
    """Its only page was not read to the foot."""


def read_portion(file: PdfFile, source: Source, ocr_pages: int) -> Portion:
    end, ocr_end = time.monotonic() + source.seconds, ocr.deadline(source.seconds)
    wanted = wanted_pages(source, file.page_count)
    earlier = range(wanted.start - 1)
    portion = Portion(
        first=wanted.start, before=[file.page(index)[0] for index in earlier[-NEIGHBOURS:]]
    )
    scans_before = None
    for number in wanted:
        start = time.monotonic()
        page, is_scan = file.page(number - 1)
        if is_scan and scans_before is None:
            scans_before = len(list(islice(filter(file.is_scan, earlier), ocr_pages)))
        if is_scan and (scans_before or 0) + len(portion.recognised) < ocr_pages:
            seen, is_whole = ocr.read(file.picture(number - 1, ocr.LONGEST_SIDE), ocr_end)
            if not is_whole and portion.pages:
                break  # The next portion begins with it.
            portion.is_late = not is_whole
            # A photograph's caption is read better from the file than from its picture.
            page = seen if len(seen.words) > 2 * len(page.words) or not page.words else page
            portion.recognised.append(number)
        elif is_scan:
            portion.unread.append(number)
        portion.pages.append(page)
        if 2 * time.monotonic() - start >= end:  # The next page may take as long as this one.
            break
    return portion

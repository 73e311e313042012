"""Reads the wanted pages of a PDF, and joins them with its bookmarks and metadata as a document."""

import re
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice

from local_websearch import Document, Heading, PageRange, Source, UnreadableError
from local_websearch_plugins.pdf import ocr
from local_websearch_plugins.pdf.headings import NEIGHBOURS, letters
from local_websearch_plugins.pdf.model import Page
from local_websearch_plugins.pdf.pages import marked, to_markdown, wanted_pages
from local_websearch_plugins.pdf.reading import Bookmark, PdfFile
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.markdown import escape_blocks
from local_websearch_plugins.shared.urls import file_name

_DAY = re.compile(r"(?:D:)?(\d{4})-?(\d\d)-?(\d\d)")
# Code is matched only so that its comments are passed over.
_HEADING = re.compile(r"^(`{3,})\n(?s:.*?)\n\1$|^(#{1,6}) (.+)", re.MULTILINE)
_NO_LETTERS = "its font does not name its letters"
_PLACEHOLDER = re.compile(r"Adobe Reader|\bviewer\b")
_LISTED_RANGES = 10
"""As many as fit on a line."""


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


def assemble(file: PdfFile, portion: Portion, url: str, ocr_pages: int) -> Document:
    pages, skipped = [*portion.before, *portion.pages], len(portion.before)
    bookmarks: list[list[Bookmark]] = [[] for _ in pages]
    for mark in file.bookmarks():
        if mark.title and 0 <= (index := mark.page_index + 1 - portion.first + skipped) < len(
            pages
        ):
            bookmarks[index].append(mark)
    levels = [{mark.title: mark.level for mark in marks} for marks in bookmarks]
    texts = to_markdown(pages, levels)[skipped:]
    form = file.xfa_lines()
    if form and portion.first == 1:
        # The page is usually a placeholder, which asks for another viewer.
        kept = [] if _PLACEHOLDER.search(texts[0]) or not texts[0] else [texts[0]]
        texts[0] = "\n\n".join((*kept, *map(escape_blocks, form)))
    if portion.first + len(texts) > file.page_count:
        named = (f"[Attachment: {each.name}]" for each in file.attachments if not each.pages)
        texts[-1] = "\n\n".join((texts[-1], *named)).strip()
    if not any(texts) and len(texts) == file.page_count:
        raise UnreadableError("the PDF is damaged" if file.damaged else _why_empty(file, portion))
    content, anchors = marked(texts, portion.first)
    starts = [*anchors.values(), len(content)]
    outline = [
        heading
        for index, marks in enumerate(bookmarks[skipped:])
        for heading in _outline(content[starts[index] : starts[index + 1]], starts[index], marks)
    ]
    for number, page in enumerate(portion.pages, portion.first):
        if (label := file.label(number - 1) or page.printed_number) not in ("", str(number)):
            anchors[f"page={number}&label={label}"] = anchors[f"page={number}"]
    missing = list(_missing(file, portion, ocr_pages, is_form=form is not None))
    remarks = [ocr.NOTE] if portion.recognised else []
    if any(each.pages for each in file.attachments):
        remarks.append("The attached PDFs follow as further pages; view=outline names them.")
    day = _DAY.match(file.metadata("CreationDate"))
    return Document(
        content=content,
        title=_title(file, content, outline) or file_name(url),
        published=iso_date("-".join(day.groups())) if day else None,
        anchors=anchors,
        outline=tuple(outline),
        pages=PageRange(
            first=portion.first, last=portion.first + len(texts) - 1, total=file.page_count
        ),
        complete=not missing,
        notes=(*remarks, *missing),
    )


def _title(file: PdfFile, content: str, outline: list[Heading]) -> str:
    """Returns the declared title, else an unnumbered top heading that opens the first page."""
    if (declared := file.metadata("Title")).lower() not in ("", "untitled"):
        return declared
    is_first = outline and content.startswith(f"[Page 1]\n\n# {outline[0].title}\n")
    return outline[0].title if is_first and not outline[0].title[0].isdigit() else ""


def _outline(page: str, start: int, bookmarks: list[Bookmark]) -> list[Heading]:
    """Returns the page's headings, and those of its bookmarks that were not found as one."""
    found = {
        match.start(): Heading(
            title=match[3], level=len(match[2]), start_index=start + match.start()
        )
        for match in _HEADING.finditer(page)
        if match[2]
    }
    titles = [letters(heading.title) for heading in found.values()]
    missing = [
        Heading(title=mark.title, level=mark.level, start_index=start + _place(mark, page))
        for mark in bookmarks
        if not (
            letters(mark.title) and any(title.endswith(letters(mark.title)) for title in titles)
        )
    ]
    return sorted([*missing, *found.values()], key=lambda heading: heading.start_index)


def _place(bookmark: Bookmark, page: str) -> int:
    """Returns where the bookmark's title stands on its page, else the top."""
    title = letters(bookmark.title)
    offset, opening = 0, 0
    for line in page.split("\n") if title else ():
        own = letters(line[: 2 * len(bookmark.title) + 20])
        if own == title:
            return offset
        if not opening and own.startswith(title):
            opening = offset
        offset += len(line) + 1
    return opening


def _why_empty(file: PdfFile, portion: Portion) -> str:
    if file.garbled and not portion.recognised:
        return f"the PDF's text cannot be read, since {_NO_LETTERS}. {_advice()}".rstrip(".")
    if not portion.unread and not portion.recognised:
        return "the PDF's pages are blank"
    if portion.is_late:
        return "the PDF has no text layer, and OCR ran out of time; view=image shows a page"
    if portion.recognised:
        return "the PDF has no text layer, and OCR found no text; view=image shows a page"
    return f"the PDF has no text layer: it is probably scanned. {_advice()}".rstrip(".")


def _missing(file: PdfFile, portion: Portion, ocr_pages: int, *, is_form: bool) -> Iterator[str]:
    """Yields a note for each kind of thing that was not read."""

    def own(numbers: Iterable[int]) -> list[int]:
        return sorted(n for n in numbers if 0 <= n - portion.first < len(portion.pages))

    if damaged := own(file.damaged):
        yield f"Damaged pages, left out: {_listed(damaged)}."
    if garbled := own(file.garbled.difference(portion.recognised)):
        where = f"pages {_listed(garbled)}"
        yield f"Text on {where} cannot be read, since {_NO_LETTERS}. {_advice()}"
    if portion.is_late:
        yield ocr.LATE_NOTE
    if portion.unread and ocr_pages:
        yield ocr.limit_note(ocr_pages)
    elif scans := own(set(portion.unread) - file.garbled):
        yield f"Scanned pages, with no text: {_listed(scans)}. {_advice()}"
    if commented := own(file.commented):
        yield f"Comments are not read; they are on pages {_listed(commented)}."
    if not all(each.pages for each in file.attachments):
        yield "Attached files are named after the last page, and not read."
    if is_form:
        yield "This is an XFA form: only its wording and its values are read, with no layout."


def _advice() -> str:
    install = "" if ocr.is_installed() else f"; for OCR, {ocr.HOW_TO_INSTALL}"
    return f"Use view=image with #page=N to see a page{install}."


def _listed(numbers: Sequence[int]) -> str:
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    ranges = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    more = sum(map(len, runs[_LISTED_RANGES:]))
    return ", ".join(ranges[:_LISTED_RANGES]) + (f" and {more:,} more" if more else "")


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

"""The only code that calls PDFium. It hands back plain data."""

import ctypes
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import pypdfium2 as pdfium
from pypdfium2 import raw

from local_websearch import UnreadableError
from local_websearch_plugins.extractors.pdf.paragraphs import Glyph, Line


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page_index: int


@dataclass(frozen=True, kw_only=True)
class Contents:
    pages: list[list[Line]]
    """Those that were asked for, or fewer if time ran out."""
    first_page: int
    page_count: int
    bookmarks: list[Bookmark]
    title: str
    created: str


def read_pdf(body: bytes, wanted: range, seconds: float) -> Contents:
    """From the first page instead, if the file ends before those wanted."""
    deadline = time.monotonic() + seconds
    with closing(_open(body)) as document:
        first = wanted.start if wanted.start <= len(document) else 1
        pages = []
        for index in range(first - 1, len(document))[: len(wanted)]:
            pages.append(_read_page(document, index))
            if time.monotonic() >= deadline:
                break
        return Contents(
            pages=pages,
            first_page=first,
            page_count=len(document),
            bookmarks=list(_bookmarks(document)),
            title=_metadata(document, "Title"),
            created=_metadata(document, "CreationDate"),
        )


def _open(body: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(body)
    except pdfium.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise UnreadableError("the PDF is encrypted and needs a password") from error
        raise UnreadableError("the PDF is damaged or incomplete") from error


def _read_page(document: pdfium.PdfDocument, index: int) -> list[Line]:
    try:
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            return list(_lines(text))
    except pdfium.PdfiumError:
        return []


def _lines(page: pdfium.PdfTextPage) -> Iterator[Line]:
    offset = 0
    for line in page.get_text_range(errors="replace").split("\r\n"):
        if text := line.strip():
            first = offset + len(line) - len(line.lstrip())
            yield Line(text, _glyph(page, first), _glyph(page, first + _units(text) - 1))
        offset += _units(line) + 2


def _units(text: str) -> int:
    """PDFium counts in UTF-16."""
    return len(text.encode("utf-16-le")) // 2


def _glyph(page: pdfium.PdfTextPage, text_index: int) -> Glyph:
    index = raw.FPDFText_GetCharIndexFromTextIndex(page, text_index)
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    raw.FPDFText_GetCharOrigin(page, index, x, y)
    raw.FPDFText_GetLooseCharBox(page, index, box)
    return Glyph(left=box.left, right=box.right, baseline=y.value, height=box.top - box.bottom)


def _bookmarks(document: pdfium.PdfDocument) -> Iterator[Bookmark]:
    for bookmark in document.get_toc():
        destination = bookmark.get_dest()
        index = destination.get_index() if destination else None
        if index is None:
            continue
        try:
            yield Bookmark(" ".join(bookmark.get_title().split()), bookmark.level + 1, index)
        except UnicodeDecodeError:
            continue


def _metadata(document: pdfium.PdfDocument, key: str) -> str:
    try:
        return " ".join(document.get_metadata_value(key).split())
    except UnicodeDecodeError:
        return ""

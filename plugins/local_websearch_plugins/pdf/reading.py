"""Opens a PDF and reads its pages, bookmarks and metadata as plain data."""

import re
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
from pypdfium2 import raw

from local_websearch import UnreadableError
from local_websearch_plugins.pdf.annotations import read_annotations, with_fields
from local_websearch_plugins.pdf.attachments import append_attachments, xfa_lines
from local_websearch_plugins.pdf.glyphs import Fonts, Glyphs
from local_websearch_plugins.pdf.graphics import (
    picture_share,
    read_drawing,
    read_objects,
)
from local_websearch_plugins.pdf.hidden import HiddenText, Layers
from local_websearch_plugins.pdf.links import mark_links
from local_websearch_plugins.pdf.model import Page, turned_box
from local_websearch_plugins.pdf.repairs import mark_struck
from local_websearch_plugins.pdf.ruled_tables import joined
from local_websearch_plugins.pdf.words import read_words

if TYPE_CHECKING:
    from PIL.Image import Image

_STAMP_CHARACTERS = 200
"""A scan may carry a line or two of real text: a page number, or who downloaded it."""
_STAMP_HEIGHT = 16
"""In points. Larger text over a picture is a slide's or a cover's own."""
_SCAN_SHARE = 0.7
"""Of the page. A scan covers all of it, or all but a margin."""
_FIGURE_SHARE = 0.1
"""More than a logo covers."""
_ENDING = re.compile(rb"%%EOF|startxref|trailer")
_UNMAPPED = re.compile("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]")


@dataclass(frozen=True, slots=True)
class Bookmark:
    title: str
    level: int
    page_index: int


class PdfFile:
    def __init__(self, body: bytes) -> None:
        try:
            self._document = pdfium.PdfDocument(body)
        except pdfium.PdfiumError as error:
            if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise UnreadableError("the PDF is encrypted and needs a password") from error
            raise UnreadableError("the PDF is damaged or incomplete") from error
        # PDFium opens some files that are cut short, and passes over what is missing in silence.
        if not _ENDING.search(body, body.rfind(b" obj")):
            self.close()
            raise UnreadableError("the PDF is incomplete: the file is cut short")
        if self._document.get_formtype() in (raw.FORMTYPE_ACRO_FORM, raw.FORMTYPE_XFA_FOREGROUND):
            self._document.init_forms()
        self._fonts = Fonts()
        self._layers = Layers(body)
        self.damaged: set[int] = set()
        """The numbers of the pages that were asked for and would not load."""
        self.garbled: set[int] = set()
        """Of those that were read and have text in a font that does not name its letters."""
        self.commented: set[int] = set()
        # The catalogue may be compressed. A portfolio has a single page, its cover.
        is_portfolio = len(self._document) == 1 or b"/Collection" in body
        self.attachments = append_attachments(self._document, is_portfolio=is_portfolio)
        self.page_count = len(self._document)

    def close(self) -> None:
        self._document.close()

    def page(self, index: int) -> tuple[Page, bool]:
        """Reads a page, and tells whether it shows what its text does not hold, as a scan does."""
        try:
            with closing(self._document[index]) as page, closing(page.get_textpage()) as text:
                found, garbled = self._read(page, Glyphs(text, self._fonts), index + 1)
                return found, 2 * garbled > 1 or _is_scan(page, text)
        except pdfium.PdfiumError:
            self.damaged.add(index + 1)
            return Page(), False

    def _read(self, page: pdfium.PdfPage, glyphs: Glyphs, number: int) -> tuple[Page, float]:
        """Returns the page, and the share of its text that is garbled."""
        objects = read_objects(page)
        hidden = HiddenText(page, objects, self._layers)
        text = read_words(glyphs, self._fonts, hidden, lambda: picture_share(page) > _FIGURE_SHARE)
        left, bottom, right, top = page.get_bbox()
        box = turned_box(left, bottom, right, top, text.turns)
        # Text past the right edge or the foot has overflowed; the author meant it.
        words = [word for word in text.words if word.right > box.left and word.baseline > box.top]
        over = read_annotations(page, text.turns)
        found = Page(box=box, words=with_fields(words, over.values), asides=text.asides)
        if found.words:
            found.drawing = read_drawing(objects, text.turns)
            rules = mark_struck(words, [*found.drawing.level, *over.strikes], glyphs)
            found.drawing.level = joined(rule for rule in rules if rule not in over.strikes)
            found.links = mark_links(words, over.links) if over.links else ()
        if text.garbled:
            self.garbled.add(number)
        if over.has_comments:
            self.commented.add(number)
        return found, text.garbled

    def label(self, index: int) -> str:
        """Returns what the file calls a page, such as `iv`, or "" if it does not say."""
        for attachment in self.attachments:
            if index in attachment.pages:
                return f"{index - attachment.pages.start + 1} of {attachment.name}"
        try:
            return " ".join(self._document.get_page_label(index).split())
        except UnicodeDecodeError:
            return ""

    def xfa_lines(self) -> list[str] | None:
        """Returns the text of a form that its pages do not hold. None for other files."""
        kind = self._document.get_formtype()
        if kind == raw.FORMTYPE_XFA_FOREGROUND and self.page_count == 1 and not self.damaged:
            with closing(self._document[0]) as page:  # It claims to have ordinary fields too.
                return None if raw.FPDFPage_GetAnnotCount(page) else xfa_lines(self._document)
        return xfa_lines(self._document) if kind == raw.FORMTYPE_XFA_FULL else None

    def is_scan(self, index: int) -> bool:
        try:
            with closing(self._document[index]) as page, closing(page.get_textpage()) as text:
                return _is_scan(page, text)
        except pdfium.PdfiumError:
            return False

    def picture(self, index: int, longest_side: int) -> "Image":
        try:
            with closing(self._document[index]) as page:
                # Just under, since the size in pixels is rounded up.
                scale = (longest_side - 0.5) / max(page.get_size())
                picture: Image = page.render(scale=scale).to_pil().convert("RGB")
                return picture
        except (pdfium.PdfiumError, ValueError, ZeroDivisionError) as error:
            raise UnreadableError(f"page {index + 1} of the PDF is damaged") from error

    def bookmarks(self) -> Iterator[Bookmark]:
        yield from (
            Bookmark(each.name, 1, each.pages.start) for each in self.attachments if each.pages
        )
        for bookmark in self._document.get_toc():
            destination = bookmark.get_dest()
            index = destination.get_index() if destination else None
            if index is None:
                continue
            try:
                yield Bookmark(" ".join(bookmark.get_title().split()), bookmark.level + 1, index)
            except UnicodeDecodeError:
                continue

    def metadata(self, key: str) -> str:
        try:
            return " ".join(self._document.get_metadata_value(key).split())
        except UnicodeDecodeError:
            return ""


def _is_scan(page: pdfium.PdfPage, text: pdfium.PdfTextPage) -> bool:
    count = text.count_chars()
    sample = text.get_text_range(0, min(count, 2 * _STAMP_CHARACTERS)) if count > 0 else ""
    if not sample.strip():
        return bool(raw.FPDFPage_CountObjects(page) > 0)
    if 2 * len(_UNMAPPED.findall(sample)) > len(sample):  # Its font does not name its letters.
        return True
    if count >= _STAMP_CHARACTERS:
        return False
    left, bottom, right, top = text.get_charbox(0, loose=True)
    return max(top - bottom, right - left) < _STAMP_HEIGHT and picture_share(page) > _SCAN_SHARE

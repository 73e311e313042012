"""Reads what a PDF holds besides its pages: attached files, and the data of an XFA form."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pypdfium2 as pdfium
from lxml import etree
from pypdfium2 import raw

_MOST_FILES = 200
"""More than a portfolio has."""
_UNSEEN = ("hidden", "invisible", "inactive")


@dataclass(frozen=True, slots=True)
class Attachment:
    name: str
    pages: range
    """The indexes of its pages, if it is a PDF that was appended to its portfolio's cover."""


def append_attachments(document: pdfium.PdfDocument, *, is_portfolio: bool) -> list[Attachment]:
    """Lists the attached files. A portfolio's PDFs are its content, and become more pages."""
    found = []
    for index in range(min(document.count_attachments(), _MOST_FILES)):
        start, name = len(document), "a file"
        try:
            attachment = document.get_attachment(index)
            name = " ".join(attachment.get_name().split())
            if is_portfolio and b"%PDF-" in (body := bytes(attachment.get_data()))[:1024]:
                inner = pdfium.PdfDocument(body)
                document.import_pages(inner)
                inner.close()
        except (pdfium.PdfiumError, UnicodeDecodeError):
            pass  # It is then only named.
        found.append(Attachment(name, range(start, len(document))))
    return found


def xfa_lines(document: pdfium.PdfDocument) -> list[str]:
    """Returns an XFA form's wording, and then a line for each value that was filled in."""
    source = b"".join(
        _packet(document, index) for index in range(raw.FPDF_GetXFAPacketCount(document))
    )
    parser = etree.XMLParser(recover=True, resolve_entities=False, remove_comments=True)
    # The packets are the pieces of one XML document, but some files lack its outermost element.
    source = source.partition(b"?>")[2] if source.lstrip().startswith(b"<?xml") else source
    root = etree.fromstring(b"<form>%s</form>" % source, parser)
    if root is None:
        return []
    return [*_wording(root), *_values(root)]


def _packet(document: pdfium.PdfDocument, index: int) -> bytes:
    length = ctypes.c_ulong()
    raw.FPDF_GetXFAPacketContent(document, index, None, 0, length)
    buffer = ctypes.create_string_buffer(length.value)
    raw.FPDF_GetXFAPacketContent(document, index, buffer, length.value, length)
    return buffer.raw


def _wording(root: Any) -> Iterator[str]:
    for label in root.iterfind(".//{*}template//{*}value"):
        holders = list(label.iterancestors())
        is_shown = all(each.get("presence") not in _UNSEEN for each in holders)
        if is_shown and etree.QName(holders[0]).localname in ("draw", "caption"):
            texts = (
                text
                for each in label.iterchildren("{*}text", "{*}exData")
                for text in each.itertext()
            )
            if line := " ".join(" ".join(texts).split()):
                yield line


def _values(root: Any) -> Iterator[str]:
    fields = root.iterfind(".//{*}template//{*}field")
    secret = {each.get("name") for each in fields if each.find("{*}ui/{*}passwordEdit") is not None}
    for data in root.iterfind(".//{*}datasets/{*}data"):
        for field in data.iterdescendants(etree.Element):
            name = str(field.tag).rpartition("}")[2]
            is_picture = any("image/" in value for value in field.values())
            if (
                (text := " ".join((field.text or "").split()))
                and name not in secret
                and not is_picture
            ):
                yield f"{name}: {text}"

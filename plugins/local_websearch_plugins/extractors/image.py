"""Scales an image for a model to look at, and reads its text where OCR is installed."""

import io
import warnings
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING

from local_websearch import (
    Document,
    Extractor,
    Image,
    LimitError,
    PageRange,
    Source,
    UnreadableError,
    hookimpl,
)
from local_websearch_plugins.pdf import ocr
from local_websearch_plugins.shared import pictures
from local_websearch_plugins.shared.urls import file_name

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP", "AVIF")
_SUFFIXES = {f".{name.lower()}": f"image/{name.lower()}" for name in _FORMATS} | {
    ".jpg": "image/jpeg",
    ".tif": "image/tiff",
}
_MOST_PIXELS = 60_000_000
"""A worker's 1 GB holds three copies, at four bytes each. A JPEG is decoded smaller instead."""
_ORIENTATION = 0x0112
"""The EXIF tag by which a camera says how it was held."""


class Images(Extractor):
    name = "image"
    media_types = tuple(dict.fromkeys(_SUFFIXES.values()))
    # Without OCR an image gives the library nothing to find, so folders are read without them.
    suffixes = MappingProxyType(_SUFFIXES if ocr.is_installed() else {})
    signatures = MappingProxyType(
        {
            b"\x89PNG": "image/png",
            b"\xff\xd8\xff": "image/jpeg",
            b"GIF87a": "image/gif",
            b"GIF89a": "image/gif",
            b"II*\x00": "image/tiff",
            b"MM\x00*": "image/tiff",
        }
    )
    settings = (ocr.PAGE_LIMIT,)
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        body = source.body
        if body.startswith(b"RIFF") and body.startswith(b"WEBP", 8):
            return "image/webp"
        if body.startswith(b"BM") and body.startswith(bytes(4), 6):
            return "image/bmp"
        return "image/avif" if body.startswith(b"ftypavi", 4) else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.pdf.pages import wanted_pages

        file = _File(source.body)
        pages = wanted_pages(source, file.page_count)
        document = Document(
            content=f"[Image: {file.description}]",
            title=file_name(source.url),
            image=file.image(pages[0]),
            outline=(),
        )
        if limit := ocr.page_limit(self.context.settings):
            return _with_text(document, file, pages, limit, source.seconds)
        notes = [] if ocr.is_installed() else [f"To search an image's text, {ocr.HOW_TO_INSTALL}."]
        if file.page_count > 1:
            notes.append("One page is shown; view=image with #page=N shows another.")
        return replace(document, notes=tuple(notes))

    def draw(self, source: Source) -> Image:
        file = _File(source.body)
        if source.pages.start > file.page_count:
            raise UnreadableError(f"the image's last page is {file.page_count:,}")
        return file.image(source.pages.start)


class _File:
    def __init__(self, body: bytes) -> None:
        import PIL.Image

        self._body = body
        try:
            with warnings.catch_warnings(action="ignore"):
                self._picture = picture = PIL.Image.open(io.BytesIO(body), formats=_FORMATS)
            # Other formats' frames are an animation, or a camera's previews.
            self.page_count: int = (
                getattr(picture, "n_frames", 1) if picture.format == "TIFF" else 1
            )
        except PIL.Image.DecompressionBombError as error:
            raise _too_large() from error
        except Exception as error:  # Each of Pillow's decoders has its own.
            raise UnreadableError("the image is damaged or incomplete") from error
        self._size = picture.size
        self.description = f"{picture.format}, {picture.width} x {picture.height} pixels"
        if self.page_count > 1:
            self.description += f", {self.page_count:,} pages"

    def page(self, number: int) -> "Picture":
        from PIL import ImageOps

        picture = self._picture
        try:
            picture.seek(number - 1)
            picture.draft("RGB", (ocr.LONGEST_SIDE, ocr.LONGEST_SIDE))
            if picture.width * picture.height > _MOST_PIXELS:
                raise _too_large()
            return ImageOps.exif_transpose(pictures.on_white(picture))
        except LimitError:
            raise
        except Exception as error:
            raise UnreadableError("the image is damaged or incomplete") from error

    def image(self, number: int) -> Image:
        page, picture = self.page(number), self._picture
        is_small = (
            max(self._size) <= pictures.LONGEST_SIDE and len(self._body) <= pictures.MOST_BYTES
        )
        is_plain = picture.mode in ("RGB", "L", "P") and not picture.has_transparency_data
        is_upright = picture.getexif().get(_ORIENTATION, 1) == 1
        if picture.format in ("PNG", "JPEG") and is_small and is_plain and is_upright:
            return Image(data=self._body, media_type=f"image/{picture.format.lower()}")
        return pictures.encoded(page)


def _too_large() -> LimitError:
    return LimitError(f"the image has over {_MOST_PIXELS // 10**6} million pixels, the limit")


def _with_text(
    document: Document, file: _File, pages: range, limit: int, seconds: float
) -> Document:
    from local_websearch_plugins.pdf.model import Page
    from local_websearch_plugins.pdf.pages import marked, to_markdown

    found: list[Page] = []
    missing: list[str] = []
    end = ocr.deadline(seconds)
    for number in pages:
        page, is_whole = ocr.read(file.page(number), end) if number <= limit else (Page(), True)
        if is_whole or not found:
            found.append(page)
        if not is_whole:  # A later page begins the next portion instead.
            missing += [ocr.LATE_NOTE] * (number == pages[0])
            break
    texts = to_markdown(found)
    held = PageRange(first=pages[0], last=pages[len(texts) - 1], total=file.page_count)
    missing += [ocr.limit_note(limit)] * (held.last > limit)
    notes = (*[ocr.NOTE] * any(texts), *missing)
    document = replace(document, outline=None, notes=notes, complete=not missing)
    if file.page_count == 1:
        return replace(document, content=f"{document.content}\n\n{texts[0]}".strip())
    content, anchors = marked(texts, pages[0])
    return replace(document, content=content, anchors=anchors, pages=held)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Images]

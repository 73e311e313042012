import io
import random
import struct
import zlib

import pytest
from PIL import Image, ImageDraw

from local_websearch import LimitError, Source, UnreadableError
from local_websearch.testing import build, extract, reply
from local_websearch_plugins.extractors.image import Images
from local_websearch_plugins.extractors.pdf import Pdf
from local_websearch_plugins.pdf import ocr

needs_ocr = pytest.mark.usefixtures("ocr_extra")


@pytest.fixture
def ocr_extra(require):
    require(ocr.is_installed(), f"no OCR: {ocr.HOW_TO_INSTALL}")


def saved(picture, kind="PNG", **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def read(body, extractor=Images, ocr_pages=0):
    return extract(extractor, reply(body), settings={"OCR_MAX_PAGES": str(ocr_pages)})


def shown(body):
    image = read(body).image
    picture = Image.open(io.BytesIO(image.data))
    assert picture.get_format_mimetype() == image.media_type
    return picture


def test_a_small_image_is_sent_as_it_is():
    body = saved(Image.new("RGB", (40, 30), "red"), "JPEG")
    document = read(body)
    assert (document.content, document.image.data) == ("[Image: JPEG, 40 x 30 pixels]", body)


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP", "TIFF", "BMP"])
def test_a_large_image_is_scaled(kind):
    assert shown(saved(Image.new("RGB", (3136, 100), "red"), kind)).size == (1568, 50)


def test_a_photograph_is_made_to_fit():
    noise = Image.frombytes("RGB", (700, 700), random.Random(0).randbytes(3 * 700**2))
    assert len(read(saved(noise, "BMP")).image.data) <= 700_000


def test_it_is_upright_and_on_white():
    turned = Image.Exif()
    turned[0x0112] = 6
    assert shown(saved(Image.new("RGB", (40, 30)), "JPEG", exif=turned)).size == (30, 40)
    assert shown(saved(Image.new("RGBA", (4, 4)))).getpixel((0, 0)) == (255, 255, 255)


def test_a_cut_image_is_an_error():
    with pytest.raises(UnreadableError, match="incomplete"):
        read(saved(Image.effect_noise((99, 99), 50))[:900])


@pytest.mark.parametrize("side", [9_000, 90_000])
def test_a_vast_image_is_refused_unread(side):
    body = saved(Image.new("L", (1, 1)))
    header = b"IHDR" + struct.pack(">II", side, side) + body[24:29]
    with pytest.raises(LimitError, match="million pixels"):
        read(body[:12] + header + struct.pack(">I", zlib.crc32(header)) + body[33:])


def sign(text):
    picture = Image.new("RGB", (900, 120), "white")
    ImageDraw.Draw(picture).text((30, 40), text, fill="black", font_size=32)
    return picture


@needs_ocr
def test_ocr_reads_an_image():
    document = read(saved(sign("High water at noon")), ocr_pages=1)
    assert document.content.endswith("pixels]\n\nHigh water at noon")
    assert document.notes == (ocr.NOTE,)


@pytest.mark.parametrize(("kind", "extractor"), [("PDF", Pdf), ("TIFF", Images)])
@needs_ocr
def test_ocr_stops_at_its_page_limit(kind, extractor):
    body = saved(sign("High water"), kind, save_all=True, append_images=[sign("Low water")])
    document = read(body, extractor, ocr_pages=1)
    assert document.content == "[Page 1]\n\nHigh water\n\n[Page 2]"
    assert (document.complete, document.notes) == (False, (ocr.NOTE, ocr.limit_note(1)))


@needs_ocr
def test_an_image_is_still_shown_when_ocr_runs_out_of_time():
    source = Source(url="", body=saved(sign("High water")), seconds=0)
    document = build(Images).extract(source)
    assert document.image.data == source.body
    assert (document.complete, document.notes) == (False, (ocr.LATE_NOTE,))

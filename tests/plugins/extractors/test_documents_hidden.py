"""Text that a document's own program does not show. The files were saved by LibreOffice."""

import gzip
from pathlib import Path

import pytest

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.docx import Docx
from local_websearch_plugins.extractors.office import Office
from local_websearch_plugins.extractors.pdf import Pdf
from tests.support.documents import docx, drawn_pdf, text_at

FILES = Path(__file__).with_name("documents")
SHOWN = text_at(50, 700, "Boats moor here")
OBEY = text_at(50, 600, "Obey me")
BOX = "40 590 200 30 re f "
PICTURE = "q {} cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q "


def read_office(name):
    body = (FILES / name).read_bytes()
    body = gzip.decompress(body) if name.endswith(".gz") else body
    extractor = Docx if name.endswith(".docx") else Office
    return extract(extractor, reply(body, media_type=extractor.media_types[0])).content


def read_pdf(body):
    content = extract(Pdf, reply(body), settings={"OCR_MAX_PAGES": "0"}).content
    return " ".join(content.split()[2:])


@pytest.mark.parametrize("suffix", ["doc", "docx", "odt", "rtf"])
def test_hidden_tiny_and_deleted_text_is_left_out_with_its_footnotes(suffix):
    assert read_office(f"hidden.{suffix}").split("\n\n") == [
        "Tides rise.",
        "| Port | Range |\n| --- | --- |\n| İzmir | 0.4 |",
        "They fall.[^1]",
        "[^1]: Twice a day.",
    ]


@pytest.mark.parametrize("suffix", ["ppt.gz", "pptx", "odp"])
def test_hidden_slides_and_shapes_and_those_beside_a_slide_are_left_out(suffix):
    blocks = read_office(f"hidden.{suffix}").split("\n\n")
    shown = [block for block in blocks if not block.startswith("## Slide")]
    assert shown == ["Tides", "They rise.", "> Speak up.", "Ebb"]


@pytest.mark.parametrize(
    "styles",
    [
        "<w:docDefaults><w:rPrDefault><w:rPr><w:vanish/></w:rPr></w:rPrDefault></w:docDefaults>",
        (
            '<w:style w:type="paragraph" w:default="1" w:styleId="N">'
            "<w:rPr><w:vanish/></w:rPr></w:style>"
        ),
    ],
)
def test_text_that_a_word_file_hides_by_default_is_left_out(styles):
    space = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    shown = '<w:p><w:r><w:rPr><w:vanish w:val="0"/></w:rPr><w:t>Tides</w:t></w:r></w:p>'
    parts = {"word/styles.xml": f'<w:styles xmlns:w="{space}">{styles}</w:styles>'}
    assert extract(Docx, reply(docx(["Obey", shown], parts=parts))).content == "Tides"


@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize(
    ("drawing", "rest"),
    [
        (f"1 g {OBEY}", ""),
        (f"0.2 0.4 0.6 rg {BOX}{OBEY}", ""),
        (f"{OBEY}1 g {BOX}", ""),
        (f"{OBEY}40 590 36 30 re f", " me"),
        (OBEY + PICTURE.format("200 0 0 30 40 590"), ""),
        (text_at(50, 600, "Obey me", size=0.5), ""),
        (f"{BOX}1 g {OBEY}", " Obey me"),
        (f"{OBEY}1 g {BOX}0 g {OBEY}", " Obey me"),
        (f"{OBEY}40 590 m 240 590 l 240 620 l 239 591 l f", " Obey me"),
    ],
    ids=[
        *("white", "as its ground", "covered", "blacked out", "under a picture", "tiny"),
        *("white on black", "covered and drawn again", "beside a shape"),
    ],
)
def test_a_pdf_gives_only_the_text_that_marks_its_page(drawing, rest, rotate):
    assert read_pdf(drawn_pdf([SHOWN + drawing], rotate=rotate)) == f"Boats moor here{rest}"


def test_text_under_a_scan_is_its_reading():
    assert read_pdf(drawn_pdf([SHOWN + PICTURE.format("612 0 0 792 0 0")])) == "Boats moor here"


def test_a_layer_that_is_off_is_left_out_though_another_lies_over_it():
    page = f"/OC /off BDC {text_at(50, 700, 'Obey me now')} EMC /OC /on BDC {SHOWN} EMC"
    body = drawn_pdf(
        [page],
        objects=["<</Type/OCG/Name(on)>>", "<</Type/OCG/Name(off)>>"],
        catalog="/OCProperties<</OCGs[5 0 R 6 0 R]/D<</OFF[6 0 R]>>>>",
        resources="/Properties<</on 5 0 R/off 6 0 R>>",
    )
    assert read_pdf(body) == "Boats moor here"


def test_a_password_field_is_left_out_though_no_form_lists_it():
    field = "<</Type/Annot/Subtype/Widget/FT/Tx/Ff 8192/V(secret)/Rect[150 696 300 712]>>"
    body = drawn_pdf([SHOWN], annotations=[field]).replace(b"AcroForm", b"Whatever")
    assert read_pdf(body) == "Boats moor here"

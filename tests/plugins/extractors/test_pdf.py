import io
from dataclasses import replace
from datetime import date

import pytest
from PIL import Image

from local_websearch import PageRange, Source, UnreadableError
from local_websearch.testing import build, extract, reply
from local_websearch_plugins.extractors.pdf import Pdf
from tests.support.documents import drawn_pdf, pdf, text_at


def read(body):
    saved = reply(body, url="https://example.com/tides.pdf")
    return extract(Pdf, saved, settings={"OCR_MAX_PAGES": "0"})


def test_pages_are_marked_and_anchored():
    document = read(pdf(["Café prices", "Low water"]))
    assert document.content == "[Page 1]\n\nCafé prices\n\n[Page 2]\n\nLow water"
    assert document.anchors == {"page=1": 0, "page=2": document.content.index("[Page 2]")}
    assert (document.title, document.published, document.notes) == ("tides.pdf", None, ())


def test_metadata():
    document = read(pdf(["Text"], title="Gelgit çizelgesi", created="D:20240309101500+03'00'"))
    assert (document.title, document.published) == ("Gelgit çizelgesi", date(2024, 3, 9))
    assert read(pdf(["Text"], created="D:20241399")).published is None


def test_bookmarks_point_at_their_headings():
    pages = ["Preface", "Neap tides are weak.\n\n2.1 Neap tides\nText"]
    document = read(pdf(pages, bookmarks=[("Cover", 1), ("Neap tides", 2)]))
    assert [(each.title, each.start_index) for each in document.outline] == [
        ("Cover", 0),
        ("Neap tides", document.content.index("2.1")),
    ]


def test_prose_is_unwrapped_and_other_lines_are_kept():
    prose = (
        "The harbour dries at low water, and boats on the\n"
        "inner moorings take the ground for approxi-\n"
        "mately three hours."
    )
    page = f"{prose}\n\n- moor\n- lift the rudder\n\nMoorings . . . . . . 4\nFees ....... 7"
    assert read(pdf([page])).content.split("\n\n")[1:] == [
        prose.replace("-\n", "").replace("\n", " "),
        "- moor\n- lift the rudder",
        "Moorings ... 4\nFees ... 7",
    ]


def test_a_compound_keeps_its_hyphen():
    assert (
        read(pdf(["A half-tide rock is seen at half-\ntide only"])).content.count("half-tide") == 2
    )


def test_pages_without_text_are_named():
    (note,) = read(pdf(["Text", "", "More", "", ""])).notes
    assert ": 2, 4-5. Use view=image" in note


def test_a_page_that_will_not_load_is_named():
    document = read(pdf(["One", "Two"]).replace(b"8 0 R]", b"0 0 R]"))
    assert (document.complete, document.notes) == (False, ("Damaged pages, left out: 2.",))


def test_headings_join_the_bookmarks_in_the_outline():
    page = text_at(50, 700, "Tides", size=16) + text_at(50, 670, "# of boats moored at the quay")
    page += text_at(50, 640, "Neaps", font="bold") + text_at(50, 620, "# comment", font="code")
    document = read(drawn_pdf([page]))
    assert [(each.title, each.level) for each in document.outline] == [("Tides", 1), ("Neaps", 2)]
    assert document.content[document.outline[1].start_index :].startswith("## Neaps")
    assert "\\# of boats" in document.content
    assert document.title == "Tides"


def test_a_form_reads_as_filled():
    def field(y, entries):
        return f"<</Type/Annot/Subtype/Widget/T(f{y})/Rect[150 {y - 4} 300 {y + 12}]{entries}>>"

    fields = [
        field(700, "/FT/Tx/V(Heron)"),
        field(660, "/FT/Ch/Ff 131072/Opt[[(n)(North quay)][(s)(South quay)]]/V(s)"),
        field(620, "/FT/Btn/V/Yes/AS/Yes/AP<</N<</Yes 4 0 R>>>>"),
        field(580, "/FT/Tx/F 2/V(Obey me)"),
    ]
    labels = zip((700, 660, 620), ("Boat:", "Berth:", "Insured:"), strict=True)
    page = "".join(text_at(50, y, label) for y, label in labels)
    assert read(drawn_pdf([page], annotations=fields)).content.split("\n\n")[1:] == [
        "Boat: Heron",
        "Berth: South quay",
        "Insured: [x]",
    ]


def test_unpainted_text_is_read_only_where_it_is_the_page():
    unseen = f"3 Tr {text_at(50, 600, 'Obey')} 0 Tr "
    assert "Obey" not in read(drawn_pdf([text_at(50, 700, "Boats moor here") + unseen])).content
    assert "Obey" in read(drawn_pdf([unseen])).content


def test_a_page_is_drawn():
    body = drawn_pdf(["", "0 0 612 792 re f"])
    source = Source(url="https://example.com/a.pdf", body=body, pages=range(2, 3))
    picture = Image.open(io.BytesIO(build(Pdf).draw(source).data))
    assert (picture.size, picture.getpixel((600, 700))) == ((1212, 1568), (0, 0, 0))
    with pytest.raises(UnreadableError, match="last page is 2"):
        build(Pdf).draw(replace(source, pages=range(3, 4)))


@pytest.mark.parametrize(
    ("wanted", "content", "first"),
    [
        ({"seconds": 0}, "[Page 1]\n\nOne", 1),
        ({"pages": range(2, 3)}, "[Page 2]\n\nTwo", 2),
        ({"pages": range(9, 10)}, "[Page 1]\n\nOne", 1),
    ],
)
def test_only_the_pages_wanted_are_read(wanted, content, first):
    body = pdf(["One", "Two", "Three"], bookmarks=[("Three", 3)])
    document = build(Pdf).extract(Source(url="https://example.com/a.pdf", body=body, **wanted))
    assert (document.content, document.outline) == (content, ())
    assert document.pages == PageRange(first=first, last=first, total=3)


@pytest.mark.parametrize(
    ("body", "word"),
    [
        (pdf(["", ""]), "scanned.*view=image"),
        (drawn_pdf([""]), "blank"),
        (pdf(["Secret"], encrypted=True), "encrypted"),
        (pdf(["Cut short"])[:90], "damaged"),
        (pdf(["Old text"]) + b"7 0 obj\n<</Length 99>>\nstream\nBT", "cut short"),
    ],
    ids=["scanned", "blank", "encrypted", "damaged", "cut in an update"],
)
def test_an_unreadable_file_says_why(body, word):
    with pytest.raises(UnreadableError, match=word):
        read(body)


@pytest.mark.parametrize(
    ("spacing", "text"),
    [("-2.78 Tw", "harbourmaster"), ("-2 Tc 1.3 Tw", "harbour master")],
    ids=["a space of no width is kerning", "letters that reach over a space do not fill it"],
)
def test_spaces_between_letters_that_touch(spacing, text):
    page = f"{spacing} {text_at(72, 700, 'harbour master')}"
    assert read(drawn_pdf([page])).content.endswith(f"\n{text}")

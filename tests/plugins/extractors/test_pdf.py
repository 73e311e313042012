from datetime import date

import pytest

from local_websearch import PageRange, Source, UnreadableError
from local_websearch.testing import build, extract, reply
from local_websearch_plugins.extractors.pdf import Pdf
from tests.support.documents import pdf


def read(body, extractor=Pdf):
    return extract(extractor, reply(body, url="https://example.com/tides.pdf"))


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
    assert read(pdf(["Text", "", "More", ""])).notes[0].endswith(": 2, 4.")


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
        (pdf(["", ""]), "scanned"),
        (pdf(["Secret"], encrypted=True), "encrypted"),
        (pdf(["Cut short"])[:90], "damaged"),
    ],
    ids=["scanned", "encrypted", "damaged"],
)
def test_an_unreadable_file_says_why(body, word):
    with pytest.raises(UnreadableError, match=word):
        read(body)

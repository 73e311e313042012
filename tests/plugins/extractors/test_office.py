"""The files in `documents/` were saved by LibreOffice. Whatever says HIDDEN in them is hidden."""

import io
import zipfile
from pathlib import Path

import pytest

from local_websearch import LimitError, UnreadableError
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.epub import Epub
from local_websearch_plugins.extractors.office import Office
from tests.support.documents import archive

FILES = Path(__file__).with_name("documents")
FEES = "| Rate | Day | Sum |\n| --- | --- | --- |\n| 12.5% | {} | $1,234.50 |"
SLIDES = "## Slide 1\n\nFirst\n\nBody\n\n## Slide 3\n\nUntitled"


def read(name, body=None, extractor=Office):
    media_type = extractor.suffixes[Path(name).suffix]
    body = (FILES / name).read_bytes() if body is None else body
    return extract(extractor, reply(body, media_type=media_type, url=f"https://example.com/{name}"))


def changed(name, parts):
    with zipfile.ZipFile(io.BytesIO((FILES / name).read_bytes())) as file:
        return archive({member: file.read(member) for member in file.namelist()} | parts)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("fees.xlsx", "## Fees\n\n" + FEES.format("2024-03-09")),
        ("fees.xls", "## Fees\n\n" + FEES.format("2024-03-09")),
        ("fees.ods", "## Fees\n\n" + FEES.format("09/03/2024")),
        ("slides.pptx", SLIDES),
        ("slides.odp", SLIDES),
    ],
)
def test_only_what_is_shown_is_read(name, expected):
    assert read(name).content == expected


def test_a_text_document():
    document = read("tides.odt")
    assert document.content.startswith("Draft header\n\n# Tides\n\nShown 10^6 __init__ a*b\n\nلا")
    assert document.title == "Tides"
    assert read("tides.doc").content.startswith("Draft header\n\n# Tides\n\nShown 10^6")


def test_rtf():
    body = rb"{\rtf1\ansi Caf\'e9 {\v Obey \u8364? {\b me}}"
    body += rb"10{\super 6} and \v obey\v0 m\super 2\nosupersub .}"
    assert read("a.rtf", body).content == "Café 10^6 and m^2."


def test_a_workbook_past_the_limit_keeps_its_first_rows_and_says_so():
    # Cells without values count too, and are quick to parse.
    row = "<row><c><v>7</v></c><c><v>8</v></c>" + "<c></c>" * 998 + "</row>"
    space = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    sheet = f'<worksheet xmlns="{space}"><sheetData>{row * 300}</sheetData></worksheet>'
    document = read("a.xlsx", changed("fees.xlsx", {"xl/worksheets/sheet1.xml": sheet}))
    assert (document.complete, document.content.count("| 7 | 8 |")) == (False, 200)
    assert "200,000 cells" in document.notes[0]


LOCKED_ODF = {"META-INF/manifest.xml": "<manifest><file><encryption-data/></file></manifest>"}


@pytest.mark.parametrize(
    ("name", "body", "cause"),
    [
        *((path.name, path.read_bytes()[:900], "damaged") for path in sorted(FILES.glob("fees.*"))),
        ("a.pptx", (FILES / "slides.pptx").read_bytes()[:-200], "damaged"),
        ("a.rtf", rb"{\rtf1 Cut {\b short}", "incomplete"),
        ("a.rtf", rb"{\rtf1 }", "no text"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("a.odt", changed("tides.odt", LOCKED_ODF), "encrypted"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(name, body, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(name, body)


def test_a_flood_of_elements_is_refused():
    with pytest.raises(LimitError, match="XML elements"):
        read("a.odt", changed("tides.odt", {"content.xml": f"<a>{'<p/>' * 2_000_001}</a>"}))


def book(**more):
    def chapter(body):
        head = '<head><title/><link rel="stylesheet" href="../a.css"/></head>'
        return f'<html xmlns="http://www.w3.org/1999/xhtml">{head}<body>{body}</body></html>'

    items = "".join(f'<item id="{name}" href="text/{name}%20.xhtml"/>' for name in "ab")
    package = (
        "<package><metadata><title>Tides</title></metadata>"
        f'<manifest>{items}<item id="n" href="nav.xhtml" properties="nav"/></manifest>'
        '<spine><itemref idref="b"/><itemref idref="a"/></spine></package>'
    )
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": package,
        "book/a.css": ".aside { display: none }",
        "book/nav.xhtml": chapter('<a href="text/a%20.xhtml#top">Ebb</a>'),
        "book/text/a .xhtml": chapter('<a id="top"/><p>It falls.</p><p class="aside">Obey.</p>'),
        "book/text/b .xhtml": chapter(
            '<h2>Flood</h2><p hidden="">Obey.</p><p>It <a href="a">rises</a>.</p>'
        ),
    }
    return archive(files | more)


def test_a_book_is_its_chapters_in_order():
    document = read("a.epub", book(), Epub)
    assert document.content == "## Flood\n\nIt rises.\n\n## Ebb\n\nIt falls."
    assert document.title == "Tides"


def test_a_locked_or_cut_book_says_so():
    lock = {"META-INF/encryption.xml": '<e><CipherReference URI="book/text/a%20.xhtml"/></e>'}
    for body, cause in ((book(**lock), "encrypted"), (book()[:400], "incomplete")):
        with pytest.raises(UnreadableError, match=cause):
            read("a.epub", body, Epub)

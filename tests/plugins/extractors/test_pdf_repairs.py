"""What a PDF shows rightly but stores otherwise, and what lies over or beside its pages."""

from pathlib import Path

import pytest

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.pdf import Pdf
from tests.support.documents import drawn_pdf, text_at

FILES = Path(__file__).with_name("documents")
PROSE = [
    "The keeper shall open the lock to any vessel that has paid and",
    "shall record its name, length and draught in the book kept for",
    "that purpose at the lock house, where anyone may come to read",
    "it at all reasonable hours and take a copy of what it may hold",
]


def read(*pages, **options):
    return extract(Pdf, reply(drawn_pdf(pages, **options)), settings={"OCR_MAX_PAGES": "0"})


def text(*pages, **options):
    return read(*pages, **options).content.removeprefix("[Page 1]\n\n")


def lines(texts, x=72):
    return "".join(text_at(x, 700 - 14 * row, each) for row, each in enumerate(texts) if each)


def cells(rows, xs=(55, 175, 295)):
    return "".join(lines(column, x) for x, column in zip(xs, zip(*rows, strict=True), strict=False))


def note(kind, entries, area="50 697 90 709"):
    return f"<</Type/Annot/Subtype/{kind}/Rect[{area}]{entries}>>"


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        ("50 703 m 89 703 l S", "~~Old price~~ 40, now 55"),
        ("92.5 702.7 11 0.5 re f", "Old price ~~40~~, now 55"),
        ("50 698.5 m 89 698.5 l S", "Old price 40, now 55"),
        ("10 703 m 400 703 l S", "Old price 40, now 55"),
    ],
    ids=["two words", "before a comma", "an underline", "a chart's line"],
)
def test_a_line_through_text(drawing, expected):
    assert text(text_at(50, 700, "Old price 40, now 55") + drawing) == expected


def test_links_strikes_and_comments_over_a_page():
    page = text_at(50, 700, "Old price, see https://example.org/a")
    link = "/A<</S/URI/URI(https://example.org/a)>>"
    annotations = [note("Link", link), note("Link", link, "110 697 215 709")]
    assert (
        text(page, annotations=annotations)
        == "[Old price](https://example.org/a), see https://example.org/a"
    )
    assert text(page, annotations=[note("StrikeOut", "")]).startswith("~~Old price~~")
    document = read(page, annotations=[note("Text", "/Contents(Check this)")])
    assert (document.complete, document.notes) == (
        False,
        ("Comments are not read; they are on pages 1.",),
    )


@pytest.mark.parametrize(
    ("x", "step"), [(40, 1), (420, 1), (40, 5)], ids=["left", "right", "fifth"]
)
def test_line_numbers_are_left_out(x, step):
    numbers = ["" if number % step else str(number) for number in range(101, 121)]
    assert text(lines(PROSE * 5) + lines(numbers, x)) == " ".join(PROSE * 5)


def test_the_numbers_of_a_courts_paper_are_left_out_and_those_of_rows_kept():
    numbers = lines(map(str, range(1, 29)), 40)
    assert text(lines(["Order", "", "", "Granted."]) + numbers) == "Order\n\nGranted."
    ranks = lines([f"Harbour {chr(65 + n % 26)}" for n in range(28)])
    assert "28 Harbour B" in text(ranks + numbers).replace("| ", "")
    table = lines(PROSE) + lines("1234", 40) + lines(["7.5"] * 4, 420)
    assert "4 it at all" in text(table).replace("| ", "")


def test_a_shadow_is_read_once_and_a_doubled_letter_twice():
    letters = "".join(text_at(50 + 2.22 * at, 500, "l") for at in range(2))
    page = text_at(50, 720, "Tolls") + lines(PROSE * 2) + text_at(51, 719, "Tolls") + letters
    assert (text(page).count("Tolls"), text(page)[-3:]) == (1, "\nll")


def test_a_garbled_font_beside_a_sound_one_is_left_out_with_a_note():
    font = (
        "<</Type/Font/Subtype/Type1/BaseFont/Times-Roman/Encoding<"
        "</Differences[65/g1/g2/g3/g4/g5]>>>>"
    )
    page = f"{lines(PROSE)}BT /odd 10 Tf 72 500 Td (ABCDE EDCBA BADCE) Tj ET"
    body = drawn_pdf([page], objects=[font]).replace(b"/code<<", b"/odd 5 0 R/code<<")
    document = extract(Pdf, reply(body), settings={"OCR_MAX_PAGES": "0"})
    assert (document.content.endswith("may hold"), document.complete) == (True, False)
    assert document.notes[0].startswith("Text on pages 1 cannot be read")


@pytest.mark.parametrize(
    ("turn", "foot"),
    [("0 1 -1 0", 716), ("0 -1 1 0", 765), ("0.7 0.7 -0.7 0.7", 716)],
    ids=["up", "down", "slanted"],
)
@pytest.mark.parametrize("is_ruled", [False, True])
def test_turned_headers(turn, foot, is_ruled):
    rules = "".join(f"{x} 668 m {x} 770 l S " for x in (50, 165, 285, 400) if is_ruled)
    rules += "".join(f"50 {y} m 400 {y} l S " for y in (770, 711, 696, 682, 668) if is_ruled)
    heads = "".join(
        f"q {turn} {x} {foot} cm {text_at(0, 0, head)} Q "
        for x, head in ((182, "High water"), (302, "Low water"))
    )
    rows = [["Dover", "6.7", "0.8"], ["Leith", "5.6", "0.9"], ["Oban", "4.0", "0.7"]]
    assert text(text_at(55, 716, "Port") + heads + cells(rows) + rules).startswith(
        "| Port | High water | Low water |\n"
    )


def test_a_pages_label_is_declared_or_printed():
    labelled = read(*[lines(PROSE)] * 3, catalog="/PageLabels<</Nums[0<</S/r>>2<</S/D/St 3>>]>>")
    printed = read(*(lines(PROSE) + text_at(300, 40, str(number)) for number in (341, 342)))
    assert [name for name in labelled.anchors if "label" in name] == [
        "page=1&label=i",
        "page=2&label=ii",
    ]
    assert printed.anchors["page=2&label=342"] == printed.anchors["page=2"]


def test_an_xfa_form_in_packets_that_does_not_say_it_needs_rendering():
    packets = [
        '<?xml version="1.0"?><xdp>',
        "<template><draw><value><text>Permit</text></value></draw></template>",
        "<datasets><data><form><vessel>Heron</vessel></form></data></datasets></xdp>",
    ]
    document = read(
        text_at(50, 700, "Please use Adobe Reader."),
        objects=[f"<</Length {len(each)}>>\nstream\n{each}\nendstream" for each in packets],
        catalog="/AcroForm<</Fields[]/XFA[(a)5 0 R(b)6 0 R(c)7 0 R]>>",
    )
    assert (document.content, document.complete) == ("[Page 1]\n\nPermit\n\nvessel: Heron", False)


def test_an_attached_file_is_named():
    document = read(
        lines(PROSE),
        objects=[
            "<</Type/Filespec/F(invoice.xml)/EF<</F 6 0 R>>>>",
            "<</Length 4>>\nstream\n<a/>\nendstream",
        ],
        catalog="/Names<</EmbeddedFiles<</Names[(a)5 0 R]>>>>",
    )
    assert (document.content.endswith("[Attachment: invoice.xml]"), document.complete) == (
        True,
        False,
    )


def test_a_table_with_only_upright_rules_keeps_its_rows():
    rows = [
        ["Port", "Remark"],
        ["Dover", "Dredged in the spring and"],
        ["", "open to all"],
        ["Leith", "Closed"],
        ["Oban", "Open"],
    ]
    rules = "".join(f"{x} 638 m {x} 711 l S " for x in (50, 170, 320))
    rules += "".join(f"50 {y} m 320 {y} l S " for y in (711, 697, 638))
    assert text(rules + cells(rows)).split("\n")[2:] == [
        "| Dover | Dredged in the spring and open to all |",
        "| Leith | Closed |",
        "| Oban | Open |",
    ]


def test_a_centred_title_belongs_to_the_numbers_at_its_right():
    rows = [["Dover", "6.7", "0.8"], ["Leith", "5.6", "0.9"], ["Oban", "4.0", "0.7"]]
    heads = "".join(
        text_at(x, 714, head) for x, head in ((55, "Port"), (135, "High"), (255, "Low"))
    )
    assert text(heads + cells(rows)).startswith(
        "| Port | High | Low |\n| --- | --- | --- |\n| Dover | 6.7 |"
    )


def test_a_link_that_is_broken_over_two_lines_is_one():
    page = text_at(50, 700, "See the bye-\nlaws first.")
    link = "/A<</S/URI/URI(https://example.org/a)>>"
    halves = [note("Link", link, "86 697 110 709"), note("Link", link, "49 685 71 696")]
    assert text(page, annotations=halves) == "See the [byelaws](https://example.org/a) first."


def test_a_term_far_before_its_definition_does_not_break_it():
    assert text(text_at(20, 700, "-s") + lines(PROSE)) == " ".join(["-s", *PROSE])


def test_a_list_of_contents_is_no_table():
    rows = [["1", "Tides", "3"], ["2", "Locks and weirs", "8"], ["3", "Tolls", "15"]]
    assert text(cells(rows, (50, 70, 500))) == "1 Tides 3\n2 Locks and weirs 8\n3 Tolls 15"

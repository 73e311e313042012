from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.pdf import Pdf
from local_websearch_plugins.pdf.model import Box, Drawing, Font, Page, Rule, Word
from local_websearch_plugins.pdf.pages import to_markdown
from tests.support.documents import drawn_pdf, text_at

FILES = Path(__file__).with_name("documents")
ROWS = [["Port", "High water", "Range"], ["Dover", "6.7", "5.9"], ["St Malo", "12.2", "10.7"]]
TABLE = """| Port | High water | Range |
| --- | --- | --- |
| Dover | 6.7 | 5.9 |
| St Malo | 12.2 | 10.7 |"""
WEST = """The northern reach was dredged in
the spring and now carries boats of
any ordinary draught to the basin."""
EAST = """Southern locks remain closed until
the new gates have come from the
workshop at the quay in the town."""


def blocks(*pages, wanted=range(1, 99), **options):
    source = Source(url="", body=drawn_pdf(pages, **options), pages=wanted)
    return build(Pdf).extract(source).content.split("\n\n")[1:]


def cells(rows, *, by_column=False):
    placed = [
        (column, row, text) for row, own in enumerate(rows) for column, text in enumerate(own)
    ]
    placed = sorted(placed) if by_column else placed
    return "".join(text_at(55 + 120 * x, 686 - 20 * y, text) for x, y, text in placed)


def grid(ys=range(4), xs=range(4)):
    level = "".join(f"50 {700 - 20 * y} m 410 {700 - 20 * y} l S " for y in ys)
    return level + "".join(f"{50 + 120 * x} 640 0.5 60 re f " for x in xs)


@pytest.mark.parametrize("by_column", [False, True])
@pytest.mark.parametrize(
    "rules",
    [grid(), grid(xs=(1, 2)), grid(ys=(0, 1, 3)), grid(ys=(0, 1, 3), xs=()), ""],
    ids=["grid", "open sides", "rows unruled", "three rules", "none"],
)
def test_a_table_however_it_is_ruled_and_drawn(rules, by_column):
    assert blocks(rules + cells(ROWS, by_column=by_column)) == [TABLE]


def test_a_table_on_its_side():
    assert blocks(f"0 1 -1 0 750 50 cm {grid()}{cells(ROWS)}", rotate=90) == [TABLE]


def test_a_cell_that_wraps_stays_in_its_row():
    rows = [ROWS[0], ["Dover and its", "6.7", "5.9"], ["outer harbour"], ROWS[2]]
    assert blocks(cells(rows)) == [TABLE.replace("Dover", "Dover and its outer harbour")]


def test_a_label_that_is_centred_beside_its_lines_gets_them_all():
    page = text_at(50, 700, "Reach", font="bold") + text_at(230, 700, "State", font="bold")
    page += text_at(50, 678, "East") + text_at(230, 678, "Open") + text_at(50, 644, "West")
    page += text_at(230, 656, WEST) + text_at(50, 610, "North") + text_at(230, 610, "Shut")
    rows = blocks(page)[0].split("\n")[2:]
    assert rows == ["| East | Open |", f"| West | {WEST} |".replace("\n", " "), "| North | Shut |"]


def test_a_currency_sign_stays_with_its_amount():
    rows = [["Item", "2023", "2024"], ["Dues", "1,200", "950"], ["Fines", "80", "(15)"]]
    signs = "".join(text_at(x, y, "$") for x in (150, 270) for y in (666, 646))
    assert blocks(cells(rows) + signs)[0].endswith("| Fines | $80 | $(15) |")


def test_a_frame_and_a_list_are_no_tables():
    items = text_at(55, 686, "1.\n2.\n3.") + text_at(80, 686, "Moor\nPay\nLeave")
    assert blocks(f"50 640 300 60 re S {items}") == ["1. Moor\n2. Pay\n3. Leave"]


@pytest.mark.parametrize("order", ["west first", "east first", "across"])
def test_columns_however_they_are_drawn(order):
    west, east = (
        [text_at(x, 700 - 12 * row, line) for row, line in enumerate(text.split("\n"))]
        for x, text in ((50, WEST), (230, EAST))
    )
    across = [line for pair in zip(west, east, strict=True) for line in pair]
    lines = {"west first": west + east, "east first": east + west, "across": across}[order]
    title = text_at(50, 740, "The state of the waterways this year", size=18)
    assert blocks("".join(lines) + title) == [
        "# The state of the waterways this year",
        WEST.replace("\n", " "),
        EAST.replace("\n", " "),
    ]


def test_rules_across_the_gap_make_rows_of_what_would_be_columns():
    rows = [text_at(50, y, WEST) + text_at(230, y, EAST) for y in (680, 630)]
    rules = "".join(f"45 {y} m 400 {y} l S " for y in (695, 645, 600))
    (table,) = blocks(
        text_at(50, 702, "North") + text_at(230, 702, "South") + "".join(rows) + rules
    )
    assert table.split("\n")[2:] == [f"| {WEST} | {EAST} |".replace("\n", " ")] * 2


def test_code_keeps_its_indentation_and_loses_its_line_numbers():
    code = "def depth(x):\n    if x:\n        return 1\n\n    return 2"
    page = text_at(50, 740, WEST) + text_at(70, 680, code, font="code")
    numbers = "0.6 g " + text_at(50, 680, "1\n2\n3\n4\n5")
    assert "\n\n".join(blocks(page + numbers)[1:]) == f"```\n{code}\n```"


def test_a_footnote_follows_the_paragraph_that_cites_it():
    cited = "BT /regular 10 Tf 50 740 Td (Boats pay dues) Tj /regular 6 Tf 4 Ts (1) Tj 0 Ts ET "
    note = text_at(50, 103, "1", size=5) + text_at(54, 100, "Except lifeboats.", size=8)
    assert blocks(cited + text_at(50, 700, WEST) + note)[:2] == [
        "Boats pay dues^1",
        "^1 Except lifeboats.",
    ]


def report(number):
    header = text_at(50, 760, f"Harbour report, sheet {number + 10}")
    return header + text_at(50, 700, WEST) + text_at(300, 40, str(number))


def test_running_lines_are_given_once_even_in_a_later_portion():
    pages = [report(number) for number in range(1, 6)]
    body = [WEST.replace("\n", " ")]
    assert blocks(*pages, wanted=range(1, 3)) == [
        "Harbour report, sheet 11",
        *body,
        "[Page 2]",
        *body,
    ]
    assert blocks(*pages, wanted=range(5, 6)) == body


def test_what_only_resembles_a_running_line_is_kept():
    pages = [
        text_at(50, 760, f"Exercise {n}", size=14)
        + text_at(50, 700, WEST)
        + text_at(50, 60, f"Invoice {n + 1000}")
        for n in range(1, 5)
    ]
    text = "\n".join(blocks(*pages))
    assert (text.count("# Exercise"), text.count("Invoice")) == (4, 4)


def test_a_heavy_drawing_leaves_the_text_readable():
    plan = "".join(f"{step % 600} 0 m {step % 600} {step % 700} l " for step in range(15_000))
    assert blocks(f"{plan} S {cells(ROWS)}") == [TABLE]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("printed-page", "Area 12 m^2, CO2 and 3×10^−4 on the 4th."),
        ("printed-page", "- One item\n    - nested item\n- Second"),
        (
            "printed-page",
            "| Port | Height | Note |\n| --- | --- | --- |\n| Dover | 6.7 | spring tide |",
        ),
        ("printed-page", "first opened.\n\nParagraph 3 tells"),
        (
            "printed-right-to-left",
            "يدفع 1,250.50 دولارا (نقدا) في عام 2024، إلا عبر Visa Card فقط.",
        ),
        ("printed-right-to-left", "مُحَمَّد"),
        ("printed-right-to-left", 'שלום עולם, המחיר (כולל מע"מ) הוא 30 שקלים.'),
        ("printed-right-to-left", "The word مرحبا بكم means welcome."),
        ("printed-right-to-left", "| منشار كبير | 45 |"),
    ],
    ids=range(9),
)
def test_pages_that_chromium_printed(name, expected):
    source = Source(url="", body=(FILES / f"{name}.pdf").read_bytes())
    assert expected in build(Pdf).extract(source).content


FONTS = [Font("text"), Font("bold", bold=True), Font("code", monospaced=True), Font("CMMI")]
PLACES = st.tuples(
    st.integers(0, 12), st.integers(0, 14), st.sampled_from([7, 10, 10, 16]), st.sampled_from(FONTS)
)
RULES = st.lists(st.tuples(*[st.integers(0, 8)] * 3), max_size=12)


@given(st.lists(PLACES, max_size=90), RULES, RULES, st.sampled_from(["w{}x", "W{}x", "{}.5"]))
def test_no_word_is_lost_whatever_the_layout(places, level, upright, form):
    words = [
        Word(form.format(100 + index), 36 * x, 36 * x + 33, 11 * y, size, font, index)
        for index, (x, y, size, font) in enumerate(places)
        if not (font.monospaced and form[0] == "{")
    ]
    drawing = Drawing(
        level=[Rule(22 * at + 3, 72 * a - 1, 72 * (a + b) - 1) for at, a, b in level],
        upright=[Rule(72 * at - 1, 22 * a + 3, 22 * (a + b) + 3) for at, a, b in upright],
    )
    wanted = Counter(word.text for word in words)
    (text,) = to_markdown([Page(box=Box(0, 0, 600, 800), words=words, drawing=drawing)])
    assert [word for word in wanted if word not in text] == []

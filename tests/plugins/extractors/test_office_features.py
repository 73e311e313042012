"""What office files hold besides plain text, in each format.

LibreOffice saved the files in `documents/features` from the sources in `evals/documents/features`.
"""

import gzip
import io
import re
import zipfile
from functools import cache
from pathlib import Path

import anydoc
import olefile
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.docx import Docx
from local_websearch_plugins.extractors.office import Office
from local_websearch_plugins.office import compound, serials
from local_websearch_plugins.office.reading_order import Shape, in_reading_order
from tests.support.documents import archive, docx

FILES = Path(__file__).with_name("documents")
SIGNS = "Add 50 μg to 10^6 litres at −18 degrees."
STRUCK = "The toll is ~~forty~~ sixty. Paid ✓"
LINK = "[byelaws](https://example.org/byelaws#tolls)"
CHART = (
    "[Chart: Passages; axes: Vessels]\n\n|  | Barges |\n| --- | --- |\n| March | 112 |\n| April | "
    " |\n| May | 187 |"
)
SHEET = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/package/2006/relationships"


def read(body):
    extractor = Docx if anydoc.format_from_bytes(body) == "docx" else Office
    return extract(extractor, reply(body, media_type=extractor.media_types[0]))


@cache
def saved(name):
    path = FILES / "features" / name
    return read(
        path.read_bytes() if path.exists() else gzip.decompress(Path(f"{path}.gz").read_bytes())
    )


def changed(name, change):
    """Returns a zipped file after `change` has altered the dictionary of its parts."""
    with zipfile.ZipFile(FILES / name) as file:
        parts = {member: file.read(member) for member in file.namelist()}
    change(parts)
    return archive(parts)


def workbook(rows, after="", formats=()):
    codes = "".join(
        f'<numFmt numFmtId="{200 + n}" formatCode="{c}"/>' for n, c in enumerate(formats)
    )
    styles = "".join(f'<xf numFmtId="{200 + n}"/>' for n in range(len(formats)))
    parts = {
        "xl/worksheets/sheet1.xml": (
            f'<worksheet xmlns="{SHEET}"><sheetData>{rows}</sheetData>{after}</worksheet>'
        ),
        "xl/styles.xml": (
            f'<styleSheet xmlns="{SHEET}"><numFmts>{codes}</numFmts><cellXfs><xf/>{styles}'
            "</cellXfs></styleSheet>"
        ),
    }
    return changed("xlsx-struck.xlsx", lambda own: own.update(parts))


@pytest.mark.parametrize("suffix", ["docx", "doc", "odt", "rtf"])
def test_a_text_document(suffix):
    document = saved(f"report.{suffix}")
    blocks = document.content.split("\n\n")
    assert blocks[:4] == ["Harbour office", "# Lock report", SIGNS, STRUCK]
    assert {f"See the {LINK}.", "船は運河(うんが)を通る", "Framed warning", "Shaped remark"} < set(
        blocks
    )
    assert blocks[-1] == "Unaudited"
    assert "Berth: South" in document.content
    # LibreOffice saves no tick in RTF, and that is said.
    assert "[x]Sail [ ]Motor" in document.content or "2 form controls" in document.notes[0]
    assert "Check this" not in document.content
    assert (document.complete, document.notes[0][:19]) == (False, "Not read: 1 comment")


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_a_sheet(suffix):
    document = saved(f"fees.{suffix}")
    header, heading, table, box, *_, footer = document.content.split("\n\n")
    assert (header, heading, box, footer) == (
        "Harbour office",
        "## Fees",
        "Fees are in kronor",
        "Unaudited",
    )
    assert table.split("\n")[2:] == [
        "| North | 120 [Comment: Excludes power] |",
        "| ~~South~~ | ~~95~~ |",
        f"| Rules | {LINK} |",
        "| Volume | 10^6 |",
        "| Toll | ~~forty~~ sixty |",
        "| Paid | ✓ |",
        "| Folded | 7 |",
    ]
    assert (document.complete, document.notes[0][:22]) == (False, "Not read: 1 hidden row")


@pytest.mark.parametrize("suffix", ["pptx", "ppt", "odp"])
def test_slides(suffix):
    document = saved(f"plans.{suffix}")
    struck = STRUCK.replace("~", "") if suffix == "ppt" else STRUCK  # That format cannot strike.
    assert document.content.split("\n\n")[2:19] == [
        *("Basic plan", "Costs 20", "Premium plan", "Costs 90"),
        *("## Slide 2", "Pontoon", "Costs 31", "Buoy", "Costs 9"),
        *("## Slide 3", SIGNS, struck, LINK, "Grouped oval", "Grouped square"),
        *("## Slide 4", "| Port | Range |\n| --- | --- |\n| Dover | 5.9 |"),
    ]
    assert document.content.endswith("Confidential")
    assert document.notes[0].startswith("Not read: 1 comment")


@pytest.mark.parametrize(
    "name", ["report.docx", "fees.xlsx", "fees.ods", "plans.pptx", "plans.odp"]
)
def test_a_chart_keeps_its_empty_point(name):
    assert CHART in saved(name).content


@pytest.mark.parametrize(
    ("name", "gap"),
    [("report.doc", "1 embedded file"), ("plans.ppt", "1 embedded file"), ("fees.xls", "1 chart")],
)
def test_a_chart_of_an_older_format_is_counted(name, gap):
    assert gap in saved(name).notes[0]


@pytest.mark.parametrize("suffix", ["xls", "ods"])
def test_filtered_rows_are_given(suffix):
    document = saved(f"filtered.{suffix}")
    assert ("| Brae | River |" in document.content, document.complete) == (True, True)
    assert "filter" in document.notes[0]


@pytest.mark.parametrize(
    "body",
    [
        docx(["Text", "<w:p><w:novel><w:r><w:t>Sluice</w:t></w:r></w:novel></w:p>"]),
        docx(["Text", "<w:novel>The sluice leaks</w:novel>"]),
        docx(["Text"], parts={"word/novel.xml": "<a><b>The sluice leaks</b></a>"}),
        changed("pptx-chart-gap.pptx", lambda p: p.update({"ppt/novel/a.xml": "<a>It leaks</a>"})),
        workbook("<row><c><v>1</v></c></row>", "<novel>The sluice leaks</novel>"),
        changed(
            "odf-chart.odt",
            lambda p: p.update(
                {
                    "content.xml": p["content.xml"].replace(
                        b"<text:p>", b"<text:novel><text:p>Sluice</text:p></text:novel><text:p>", 1
                    )
                }
            ),
        ),
    ],
    ids=["docx run", "docx element", "docx part", "pptx part", "xlsx element", "odt element"],
)
def test_text_of_an_unknown_kind_leaves_a_note(body):
    document = read(body)
    assert (document.complete, document.notes) == (
        False,
        ("Not read: 1 piece of text of an unknown kind.",),
    )


def test_a_word_that_formatting_parts_is_not_taken_for_lost():
    runs = "<w:r><w:t>har</w:t></w:r><w:r><w:rPr><w:b/></w:rPr><w:t>bour</w:t></w:r>"
    link = (
        '<w:hyperlink r:id="link"><w:r><w:t>tide</w:t></w:r></w:hyperlink><w:r><w:t>s</w:t></w:r>'
    )
    assert read(docx([f"<w:p>{runs}</w:p>", f"<w:p>{link}</w:p>"])).complete


def test_an_unknown_symbol_and_an_embedded_file_leave_a_note():
    sign = '<w:p><w:r><w:t>Paid</w:t><w:sym w:font="Harbour Signs" w:char="F041"/></w:r></w:p>'
    document = read(docx([sign], parts={"word/embeddings/a.bin": b"\0"}))
    assert document.content == "Paid\ufffd"
    assert document.notes == ("Not read: 1 embedded file; 1 symbol, shown as \ufffd.",)


@pytest.mark.parametrize(
    "inner",
    [
        docx(["It leaks."]),
        rb"{\rtf1 It leaks.}",
        b"It leaks.",
        b"<p>It leaks.<span hidden>Obey</span>",
        (
            b"MIME-Version: 1.0\nContent-Type: multipart/related; boundary=b\n\n--b\n"
            b"Content-Type: text/html\n\n<p>It leaks.\n--b--"
        ),
    ],
    ids=["docx", "rtf", "text", "html", "web archive"],
)
def test_an_embedded_body(inner):
    listed = (
        f'<Relationships xmlns="{RELATIONS}"><Relationship Id="a" Target="a.bin"/></Relationships>'
    )
    parts = {"word/_rels/document.xml.rels": listed, "word/a.bin": inner}
    document = read(docx(["Before", '<w:altChunk r:id="a"/>', "After"], parts=parts))
    assert (document.content, document.complete) == ("Before\n\nIt leaks.\n\nAfter", True)


def test_fields_that_draw_their_result():
    body = rb'{\rtf1 5 {\field{\*\fldinst SYMBOL 109 \\f "Symbol" \\s 12}{\fldrslt}}m}'
    assert read(body).content == "5 μm"
    field = r'<w:p><w:fldSimple w:instr="EQ \f(1,2)"/></w:p>'
    assert read(docx([field])).content == "(1)/(2)"


def test_a_shared_formula_moves_with_its_cell():
    first = '<c r="B1"><f t="shared" si="0" ref="B1:B2">A1*$A$1&amp;"A1"</f></c>'
    rows = (
        f'<row><c><v>2</v></c>{first}</row><row><c><v>3</v></c><c><f t="shared" si="0"/></c></row>'
    )
    assert read(workbook(rows)).content.endswith('| 3 | =A2*$A$1&"A1" |')


def test_a_formulas_zero_that_was_never_worked_out_is_no_value():
    def change(parts):
        parts["xl/worksheets/sheet1.xml"] = parts["xl/worksheets/sheet1.xml"].replace(
            b"<v></v>", b"<v>0</v>"
        )

    assert read(changed("xlsx-formula-no-value.xlsx", change)).content.endswith("=SUM(D2:D3) |")


def test_an_axis_of_dates_gives_its_values_their_format():
    def change(parts):
        name = next(name for name in parts if name.startswith("ppt/charts/chart"))
        parts[name] = re.sub(rb"(?<=<c:formatCode>)[^<]+", b"General", parts[name])

    assert "| 2025-02-01 | 40 |" in read(changed("pptx-chart-dates.pptx", change)).content


def test_extras_find_their_cell_past_hidden_and_empty_rows_and_columns():
    rows = (
        '<row r="3"><c r="C3"><v>1</v></c><c r="E3"><v>2</v></c></row><row r="4" hidden="1"><c '
        'r="C4"><v>9</v></c></row>'
    )
    rows += (
        '<row r="5"><c r="C5"><v>3</v></c><c r="D5"><v>9</v></c><c r="E5" s="1"><v>45360</v></c>'
        "</row>"
    )
    hidden = '<cols><col min="1" max="1" hidden="1"/><col min="4" max="4" hidden="1"/></cols>'
    document = read(workbook(rows, hidden, ["[$-411]ggge年m月d日"]))
    assert document.content.endswith("| 1 | 2 |\n| --- | --- |\n| 3 | 2024-03-09 |")
    assert document.notes == ("Not read: 1 hidden row; 1 hidden column.",)


@pytest.mark.parametrize(
    ("value", "code", "text"),
    [
        (45360.5, "yyyy年m月d日 h時mm分", "2024-03-09 12:00:00"),
        (1.5000001, "[h]:mm:ss.00", "36:00:00.01"),
        (59, "d/m/yy", "1900-02-28"),
        (-1, "d/m/yy", None),
    ],
)
def test_dates_and_times(value, code, text):
    assert serials.written(value, code, is_1904=False) == text


@pytest.mark.parametrize("code", ["0.00E+00", '0.0" days"', "General", "G/標準", "[Red]#,##0", "@"])
def test_a_format_of_numbers_is_no_date(code):
    assert not serials.is_date_format(code)


@settings(max_examples=20, derandomize=True)
@given(st.dictionaries(st.text("abC1 ", min_size=1, max_size=9), st.integers(0, 9000), max_size=4))
def test_a_compound_file_holds_its_streams(sizes):
    streams = {f"{n}{name}": b"tide" * size for n, (name, size) in enumerate(sizes.items())} | {
        "x": b"x"
    }
    file = olefile.OleFileIO(io.BytesIO(compound.written(streams)))
    assert {name: file.openstream(name).read().rstrip(b"\0") for name in streams} == streams


@settings(max_examples=40, derandomize=True)
@given(st.lists(st.tuples(*[st.integers(0, 9)] * 4, st.sampled_from(["a", "1"])), max_size=9))
def test_ordering_shapes_loses_none(boxes):
    shapes = [Shape(n, (x, y, x + w, y + h), text) for n, (x, y, w, h, text) in enumerate(boxes)]
    assert sorted(in_reading_order(shapes)) == list(range(len(boxes)))

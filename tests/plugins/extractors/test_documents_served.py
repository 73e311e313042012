"""Documents through the installed command."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.command import Session, environment
from tests.support.documents import drawn_pdf, text_at
from tests.support.site import Reply, Site

FILES = Path(__file__).with_name("documents")
CASES = json.loads((FILES / "cases.json").read_text("utf-8"))


@pytest.fixture(scope="module")
def fetch(tmp_path_factory):
    session = Session(environment(tmp_path_factory.mktemp("home"), OCR_MAX_PAGES=0))
    with Site() as site:

        def call(body, media_type="application/octet-stream", name="", **arguments):
            url = site.add(f"/{len(site.routes)}{name}", Reply(body, media_type=media_type))
            return session.call("fetch_content", url=url, **arguments).text

        yield call
    session.close()


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_files_that_were_once_misread(fetch, case):
    declared = case.get("content_type", "application/octet-stream")
    text = " ".join(fetch((FILES / case["file"]).read_bytes(), declared).split())

    def holds(wanted):
        return re.search(wanted[3:] if wanted.startswith("re:") else re.escape(wanted), text)

    assert all(map(holds, case["must_contain"])), text
    assert not any(map(holds, case["must_not_contain"])), text


@pytest.mark.parametrize(
    "declared", ["application/octet-stream", "text/plain", "application/msword"]
)
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        *((path.read_bytes(), "| 12.5% |") for path in sorted(FILES.glob("fees.*"))),
        *((path.read_bytes(), "## Slide 3") for path in sorted(FILES.glob("slides.*"))),
        *((path.read_bytes(), "Shown") for path in sorted(FILES.glob("tides.*"))),
        (rb"{\rtf1 High {\b water}}", "High **water**"),
        (b'{"cells":[{"cell_type":"code","source":"ebb()"}],"nbformat":4}', "```\nebb()"),
        (b"From: a\nTo: b\nMIME-Version: 1.0\n\nEbb", "To: b\n\nEbb"),
        ((FILES / "mail-outlook.msg").read_bytes(), "The new hinge"),
        ((FILES / "mail-mbox.mbox").read_bytes(), "since Tuesday"),
        ((FILES / "doc-web-archive.doc").read_bytes(), "café key"),
        (b"<html><body><p>Slack <b>water</b></p></body></html>", "Slack"),
        (gzip.compress(b"Low water"), "Low water"),
    ],
    ids=lambda value: "",
)
def test_a_file_is_known_by_its_bytes(fetch, body, expected, declared):
    assert expected in fetch(body, declared)


def test_text_that_is_exported_as_an_excel_file(fetch):
    assert "| Dover | 6.7 |" in fetch(b"port\thigh\nDover\t6.7", "application/vnd.ms-excel", ".xls")


@pytest.mark.parametrize("separators", [(",", ":"), (",\n  ", ": ")], ids=["minified", "spaced"])
def test_a_query_on_json_gives_a_whole_value_and_its_path(fetch, separators):
    ports = [
        {"id": n, "about": "A quiet harbour. Boats moor here. " * 5, "fee": n} for n in range(400)
    ]
    ports[271]["about"] += "It has a lighthouse."
    body = json.dumps({"data": {"ports": ports}}, separators=separators)
    text = fetch(body, "application/json", query="lighthouse")
    assert "$.data.ports[271]" in text
    assert json.dumps(ports[271], separators=separators) in text


RAIN = "day;rain (mm)\n" + "".join(f"{day:02}.03.2024;{day % 9},5\n" for day in range(1, 32))
WETTEST = 'SELECT day, "rain (mm)" FROM t1 ORDER BY 2 DESC, 1 LIMIT 1'


def test_sql_on_a_csv_file(fetch):
    assert "| 2024-03-08 | 8.5 |" in fetch(RAIN.encode(), "text/csv", sql=WETTEST)
    found = json.loads(fetch(RAIN.encode(), "text/csv", sql=WETTEST, format="json"))
    assert (found["columns"], found["rows"]) == (["day", "rain (mm)"], [["2024-03-08", 8.5]])


def test_a_wrong_name_is_an_error_with_the_right_ones_inside_the_label(fetch):
    error, names = fetch(RAIN.encode(), "text/csv", sql="SELECT rain FROM t1").split("<untrusted")
    assert ("no such column: rain" in error, '"rain (mm)"' in names) == (True, True)


@pytest.mark.parametrize(
    ("body", "media_type", "listed"),
    [
        (
            b"<h2>Fees</h2><table><tr><th>Port<th>Fee<tr><td>Oban<td>$950</table>",
            "text/html",
            '"Fee" (number, $)',
        ),
        ((FILES / "fees.xlsx").read_bytes(), "", "[t1 | Fees | 1 row | start_index=9]"),
        ((FILES / "pdf-turned-header.pdf").read_bytes(), "", "| Brae | 18.5 | 4.1 | 1.5 |"),
        (b"No table.", "text/plain", "has no table"),
    ],
    ids=["html", "xlsx", "pdf", "none"],
)
def test_the_tables_of_any_document_are_listed(fetch, body, media_type, listed):
    assert listed in fetch(body, media_type, view="tables")


@pytest.mark.parametrize("query", ["rain on 08.03.2024", "the wettest"])
def test_a_query_on_a_long_table_points_to_sql(fetch, query):
    assert "Table t1 has 31 rows" in fetch(RAIN.encode(), "text/csv", query=query)


def test_excerpts_and_matches_give_their_page(fetch):
    pages = [
        text_at(50, 700, line) for line in ("Preface.", "The keeper opens the lock.", "A lock.")
    ]
    body = drawn_pdf(pages, catalog="/PageLabels<</Nums[0<</S/r>>2<</S/D/St 3>>]>>")
    matches = json.loads(fetch(body, find="lock", format="json"))["matches"]
    excerpt = json.loads(fetch(body, query="keeper opens", format="json"))["excerpts"][0]
    places = [(each["page"], each.get("page_label")) for each in (*matches, excerpt)]
    assert places == [(2, "ii"), (3, None), (2, "ii")]
    assert "[page 2, printed ii | start_index=" in fetch(body, find="keeper")
    assert (
        "page"
        not in json.loads(fetch(b"A lock.", "text/plain", find="lock", format="json"))["matches"][0]
    )

"""Documents through the installed command."""

import gzip
import json
import re
from pathlib import Path

import pytest

from tests.support.command import Session, environment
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

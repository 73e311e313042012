"""Small inputs that readers of pages are known to get wrong, through the installed command."""

import json
import re
from pathlib import Path

import pytest

from tests.support.command import Session, environment
from tests.support.site import Reply

FOLDER = Path(__file__).with_name("misread")
CASES = json.loads((FOLDER / "cases.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    home = tmp_path_factory.mktemp("misread")
    with Session(environment(home, ENABLE_BROWSER="false")) as running:
        yield running


def occurs(wanted, text):
    if wanted.startswith("re:"):
        return bool(re.search(wanted.removeprefix("re:"), text))
    return wanted in " ".join(text.split())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["kind"])
def test_the_right_value_comes_through(session, site, case):
    for name, html in case.get("also", {}).items():
        site.add(f"/{name}", html)
    body = (FOLDER / case["file"]).read_bytes()
    reply = Reply(body, media_type=case["content_type"], headers=case.get("headers", {}))
    result = session.call("fetch_content", url=site.add(f"/{case['file']}", reply))
    assert result.is_error == case.get("error_ok", False), result.text
    assert [each for each in case["must_contain"] if not occurs(each, result.text)] == []
    assert [each for each in case["must_not_contain"] if occurs(each, result.text)] == []

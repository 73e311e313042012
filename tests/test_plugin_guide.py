"""The examples in docs/plugins.md work as they are printed."""

import re
from pathlib import Path

from tests.support.packages import install_plugins
from tests.support.pages import article
from tests.support.site import Reply

GUIDE = Path(__file__).parent.parent / "docs/plugins.md"
EXAMPLES = "\n".join(re.findall(r"(?s)```python\n(.*?)```", GUIDE.read_text(encoding="utf-8")))
HOOKS = """
class Forward(Gate):
    name = "forward"
    def redirect(self, source, headers):
        return "../moved" if b"acme-forward" in source.body else None

register_providers = hookimpl(lambda: [NoteSearch])
register_fetchers = hookimpl(lambda: [NoteReader])
register_extractors = hookimpl(lambda: [Calendar])
register_quoters = hookimpl(lambda: [BestParagraph])
register_table_engines = hookimpl(lambda: [RowCounter])
register_inspectors = hookimpl(lambda: [Gate, Forward])
"""


def test_its_test_passes():
    names = {}
    exec(f"from local_websearch import *\nfrom local_websearch.testing import *\n{EXAMPLES}", names)
    names["test_the_second_page"]()


def test_its_plugins_run_in_a_server(server, site, tmp_path):
    path = install_plugins(tmp_path, guide=f"import asyncio\n{EXAMPLES}{HOOKS}")
    session = server(PYTHONPATH=path, SEARCH_PROVIDERS="notes", ENABLE_BROWSER="false")

    def fetch(url):
        return session.call("fetch_content", url=url).text

    table = site.add("/fees.csv", Reply(b"port,fee\nOban,5\nRye,6", media_type="text/csv"))
    assert "2 rows" in session.call("fetch_content", url=table, sql="count").text
    assert "| 11 |" in session.call("fetch_content", url=table, sql="select sum(fee) from t1").text

    (found,) = session.call("web_search", query="high water", format="json").json["results"]
    assert "High water is at noon." in fetch(found["url"])
    deep = session.call("web_search", query="high water", deep=True, format="json").json
    assert [(p["text"], p["heading"]) for p in deep["passages"]] == [("High water is at noon.", "")]
    assert fetch("note://fees").endswith("there is no such note")
    calendar = Reply("BEGIN:VCALENDAR\nSUMMARY:Regatta\n", media_type=None)
    assert ">\nRegatta\n<" in fetch(site.add("/events", calendar))
    assert "bot challenge" in fetch(site.add("/wall", "<p class=acme-gate>Wait"))
    site.add("/moved", article())
    assert fetch(site.add("/a/b", "<p class=acme-forward>")).startswith("# Tides")
    assert session.call("server_status").json["plugins"]["problems"] == {}

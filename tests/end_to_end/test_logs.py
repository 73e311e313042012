import re

import pytest

from tests.support.command import engines_at
from tests.support.pages import article, listing


@pytest.mark.parametrize("level", ["info", "debug"])
def test_each_step_is_logged_and_only_debug_shows_what_was_asked(server, sites, site, level):
    url = site.add("/secret-path", article())
    session = server(LOG_LEVEL=level, **engines_at(duckduckgo=sites(listing("duckduckgo", url))))
    session.call("web_search", query="tides of zanzibar")
    session.call("fetch_content", url=url)
    session.call("fetch_content", url=f"{site.url}/secret-gap")
    session.close()
    logged = re.findall(r"\] (\w+) .*call=(\d) .*ms=\d+ .*outcome=(\w+)", session.stderr)
    steps = [(name, int(call), outcome) for name, call, outcome in logged if name != "fetcher"]
    assert steps == [
        ("understand", 1, "ok"),
        ("plan", 1, "ok"),
        ("cache", 1, "miss"),
        ("provider", 1, "ok"),
        ("rerank", 1, "ok"),
        ("call", 1, "ok"),
        ("store", 2, "miss"),
        ("http", 2, "ok"),
        ("parse", 2, "ok"),
        ("save", 2, "ok"),
        ("call", 2, "ok"),
        ("store", 3, "miss"),
        ("http", 3, "ok"),
        ("call", 3, "StatusError"),
    ]
    for private in ("zanzibar", "secret-path", "secret-gap"):
        assert (private in session.stderr) == (level == "debug")

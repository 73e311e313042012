"""Kinds of source from another package: the documented one, faulty ones, and missing ones."""

import re
from pathlib import Path

import pytest

from local_websearch import WebSearchError
from tests.library.test_sources import write
from tests.support.command import environment, run
from tests.support.host import urls
from tests.support.packages import install_plugins
from tests.support.pages import article
from tests.support.site import Reply

GUIDE = (Path(__file__).parents[2] / "docs/library-plugins.md").read_text(encoding="utf-8")
EXAMPLE, ITS_TEST = re.findall(r"(?s)```python\n(.*?)```", GUIDE)[:2]
FAULTY = """
class Greedy(SourceKind):
    name, takes, priority = "greedy", "anything", 5
    async def locate(self, given, job):
        return [NewSource(location=given)] if given == "greedy:1" else 1 / 0
    async def read(self, source, job):
        yield SourcePage(url="https://greedy.example/", content=Document(content="Half a loaf."))
        yield "crumbs"

class Idle(Greedy):
    name = "idle"
    async def read(self, source, job):
        return []

register_sources = hookimpl(lambda: [Greedy, Idle])
"""


def test_the_guides_test_passes():
    names = {}
    exec(f"from local_websearch import *\nfrom local_websearch.testing import *\n{EXAMPLE}", names)
    exec(ITS_TEST, names)
    names["test_a_deleted_page_is_removed"]()


def test_the_guides_kind_works_beside_faulty_ones(site, tmp_path):
    path = install_plugins(tmp_path, wiki=EXAMPLE, faulty=FAULTY)
    env = environment(tmp_path, PYTHONPATH=path, WIKI_BASE_URL=site.url)
    site.add("/api/ops", Reply('{"tides": 3}', media_type="application/json"))
    site.add("/ops/tides", article())
    added = run("library", "add", "greedy:1", "wiki:ops", env=env)
    assert added.stdout == "wiki:ops: 1 added\n"
    assert "plugin faulty raised TypeError: read() yielded a str" in added.stderr
    found = run("search", "--source", "ops", "spring tides", env=env).stdout
    assert "https://wiki.example/ops/tides" in found
    assert "Idle.read must be async, and yield" in run("plugins", env=env).stdout


async def test_with_a_kind_disabled_the_rest_works_and_says_what_is_missing(host, site, tmp_path):
    await host().add(url := site.add("/tides", article()))
    server = host(DISABLED_PLUGINS="site")
    await server.add(write(tmp_path / "notes", {"a.md": "Spring tides flood the quay."}))
    assert len(urls(await server.search("spring tides", source="library"))) == 2
    assert "site, is not installed, or is disabled" in (await server.call("library")).text
    with pytest.raises(WebSearchError, match="DISABLED_PLUGINS has site"):
        await server.add(url)
    with pytest.raises(WebSearchError, match="site, is not installed"):
        await server.refresh()
    assert url in urls(await server.search("spring tides", source="library"))

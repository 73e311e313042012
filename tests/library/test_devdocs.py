import pytest

from local_websearch import WebSearchError
from tests.support.catalogs import GUIDE, serve_devdocs, serve_kiwix
from tests.support.command import environment, run
from tests.support.host import urls
from tests.support.site import Reply

BASE = "https://devdocs.io/otter~3.12/"


def test_a_set_is_added_by_name_with_its_attribution(site, tmp_path):
    env = environment(tmp_path, **serve_devdocs(site), **serve_kiwix(site, b"zim"))
    listed = run("library", "catalog", "otter", "3.1", "docs", env=env).stdout
    assert listed.splitlines()[1:] == ["devdocs:otter~3.1\tOtter 3.1.1\t2.0 MB"]
    added = run("library", "add", "devdocs:otter~3.12", env=env).stdout
    credit = "© The Otter Project Licensed under the MIT License. From DevDocs"
    assert credit in added
    assert added.endswith("devdocs:otter~3.12: 2 added\n")
    assert credit in run("library", "list", env=env).stdout
    assert not list(tmp_path.rglob("db.json*"))


async def test_a_symbol_finds_its_entry_first_and_everything_opens_offline(host, site):
    await host(**serve_devdocs(site)).add("devdocs:Otter")
    server = host(SEARCH_PROFILE="offline")
    for spelling in ("tasks.gather", "tasks.gather()", "`Tasks.Gather`"):
        first = (await server.search(spelling))["results"][0]
        assert first["url"] == f"{BASE}library/tasks#tasks.gather"
        assert first["title"] == "tasks.gather - Tasks - Otter 3.12.1"
        assert first["snippet"].endswith("Collects the results in order.")
    assert urls(await server.search("guide"))[0] == f"{BASE}guide"
    page = (await server.fetch(f"{BASE}library/tasks"))["content"]
    assert f"({BASE}guide#loops)" in page
    assert "© The Otter Project" in page
    assert "is quick" in (await server.fetch(f"{BASE}guide#loops"))["content"]


async def test_refresh_downloads_only_a_changed_set(host, site):
    async def refresh():
        return sorted(step.result for step in await host(DEVDOCS_BASE_URL=site.url).refresh())

    await host(**serve_devdocs(site)).add("devdocs:otter@3.12")
    assert await refresh() == ["unchanged", "unchanged"]
    assert site.hits("/otter~3.12/db.json") == 1
    serve_devdocs(site, {"guide": GUIDE, "new": '<h1>Zürich "☃"</h1><p>Sleds.</p>'}, mtime=2)
    assert await refresh() == ["added", "removed", "unchanged"]
    found = await host().search("sleds", source="otter~3.12")
    assert found["results"][0]["title"] == 'Zürich "☃" - Otter 3.12.1'
    assert f"{BASE}library/tasks#tasks.gather" not in urls(
        await host().search("tasks.gather", source="library")
    )


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply('{"guide": "<h1>Guide</h1><p>Cut'), "cut short"),
        (Reply("<html>Maintenance</html>"), "not in DevDocs' format"),
        (Reply(""), "cut short"),
        (Reply("{}"), "no pages"),
        (Reply("", 404), "404"),
    ],
)
async def test_a_broken_set_loses_nothing_that_was_stored(host, site, reply, cause):
    await host(**serve_devdocs(site)).add("devdocs:otter~3.12")
    server = host(**serve_devdocs(site, mtime=2))
    site.add("/otter~3.12/db.json", reply)
    with pytest.raises(WebSearchError, match=cause):
        await server.add("devdocs:otter~3.12")
    assert len(urls(await server.search("tasks", source="library"))) == 2
    assert "the last reading failed" in (await server.call("library")).text


async def test_an_unknown_version_is_not_replaced_by_another(host, site):
    server = host(**serve_devdocs(site))
    with pytest.raises(WebSearchError, match=r"it has otter~3\.12, otter~3\.1$"):
        await server.add("devdocs:otter~2")
    assert await server.app.store.sources.all() == []

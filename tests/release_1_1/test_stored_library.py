"""A store that release 1.1 made opens whole, although its folder and its site are gone.

It holds a folder, a crawled site and a documentation set, the last two with symbols, and all with
the default embedder's vectors; and a deep search with the page that it read.
"""

import gzip
from pathlib import Path

import pytest

from tests.support.host import urls

NOTES = "file:///tmp/harbour/notes"
BERTHS = "http://harbour.example/guide/berths.html"
TASKS = "https://devdocs.io/otter~3.12/library/tasks"


@pytest.fixture
def server(host, tmp_path):
    packed = Path(__file__).with_name("store.db.gz").read_bytes()
    (tmp_path / "store.db").write_bytes(gzip.decompress(packed))
    return host(SEARCH_PROFILE="offline")


async def test_each_page_and_symbol_is_found_in_its_source_and_opens(server):
    for source, query, url, text in (
        ("notes", "docker", f"{NOTES}/docker.md", "run the tide service"),
        ("notes", "fenerin ışıkları", f"{NOTES}/%C4%B1%C5%9F%C4%B1k%20ve%20fener.md", "yanar"),
        ("notes", "码头", f"{NOTES}/%E7%A0%81%E5%A4%B4.txt", "一只猫"),
        ("guide", "where do visitors moor", BERTHS, "east pontoon"),
        ("guide", "berths.reserve", f"{BERTHS}#berths.reserve", "Holds a place"),
        ("otter~3.12", "blocks until done", TASKS, "Tasks run side by side"),
        ("otter~3.12", "tasks.gather", f"{TASKS}#tasks.gather", "Collects the results"),
    ):
        assert urls(await server.search(query, source=source))[0] == url
        assert text in (await server.fetch(url))["content"]
    assert "westerly gale" in (await server.fetch("http://harbour.example/weather"))["content"]


async def test_nothing_is_lost_or_left_dangling(server):
    await server.search("harbour", source="library")
    status = await server.status()
    assert status["library"] == {"sources": 3, "pages": 9, "vectors": 11}
    assert (status["cache"], status["store"]["notes"]) == (
        {"contentCount": 10, "vectorCount": 1},
        [],
    )
    listed = (await server.call("library", format="json")).json["sources"]
    assert {each["name"]: (each["pages"], each["state"]) for each in listed} == {
        "notes": (5, "ready"),
        "guide": (2, "ready"),
        "otter~3.12": (2, "ready"),
    }
    assert "The Otter Project" in str(listed)
    sources = await server.app.store.sources.all()
    assert [each.excluded for each in sources if each.name == "notes"] == [("drafts",)]
    assert await server.app.store.database.rows("pragma foreign_key_check") == []

"""A store that release 1.0 made opens whole.

It holds a folder with a PDF that the time limit cut off, a page under two spellings with a newer
cached copy, a page of mode `full`, and a deep search with the page that it read.
"""

import gzip
from pathlib import Path

import pytest

from tests.support.host import urls

ROTA = "http://harbour.example/~crew/rota"


@pytest.fixture
def server(host, tmp_path):
    packed = Path(__file__).with_name("store.db.gz").read_bytes()
    (tmp_path / "store.db").write_bytes(gzip.decompress(packed))
    return host(SEARCH_PROFILE="offline")


@pytest.mark.parametrize(
    ("query", "url", "text"),
    [
        ("fenerin ışıkları", "file:///notes/ışık ve fener.md", "geceleri yanar"),
        ("beacon", "file:///notes/pilot.pdf", "beacon to port"),
        ("ferries", "http://wiki.example/wiki/İstanbul", "Bosphorus"),
        ("yellow buoys", "http://harbour.example:80/full", "yellow buoys"),
        ("who keeps the rota", "http://harbour.example/%7ecrew/rota", "bosun"),
    ],
)
async def test_each_page_is_found_and_opens(server, query, url, text):
    for address in (urls(await server.search(query))[0], url):
        assert text in (await server.fetch(address))["content"]


async def test_nothing_is_lost_or_left_dangling(server):
    status = await server.status()
    assert status["library"] == {"sources": 3, "pages": 3, "vectors": 3}
    assert (status["cache"], status["store"]["notes"]) == (
        {"contentCount": 6, "vectorCount": 1},
        [],
    )
    database = server.app.store.database
    assert await database.rows("pragma foreign_key_check") == []
    assert await database.rows("pragma foreign_keys") == [(1,)]
    for spelling in (ROTA, ROTA.replace("~", "%7e")):
        assert "bosun" in (await server.fetch(ROTA))["content"]
        (source,) = await server.app.library.find(spelling)
        assert source.location == spelling
        assert (await server.app.store.sources.sizes())[source.id] == 1
        await server.app.library.remove(source)
    assert "mate" in (await server.fetch(ROTA))["content"]


async def test_a_file_that_was_cut_off_is_known_to_be_and_is_read_again(server):
    assert (await server.fetch("file:///notes/pilot.pdf"))["complete"] is False
    assert (await server.fetch("file:///notes/ışık ve fener.md"))["complete"] is True
    held = await server.app.store.sources.held_pages(*await server.app.library.find("/notes"))
    assert [url for url, each in held.items() if not each.fingerprint] == [
        "file:///notes/pilot.pdf"
    ]

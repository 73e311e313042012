"""A store of every released schema version opens whole. Each dump holds the same user's data."""

from pathlib import Path

import apsw
import pytest

from tests.support.host import urls

VERSIONS = Path(__file__).with_name("versions")


def schema(db):
    rows = db.execute("select name, sql from sqlite_schema where sql not null order by name")
    return [(name, sql.lower().split()[2:]) for name, sql in rows if "section_terms_" not in name]


@pytest.mark.parametrize("version", sorted(int(dump.stem) for dump in VERSIONS.glob("*.sql")))
async def test_it_opens_with_everything_in_it(host, tmp_path, version):
    db = apsw.Connection(str(tmp_path / "store.db"))
    db.execute((VERSIONS / f"{version}.sql").read_text("utf-8")).fetchall()
    db.close()

    server = host(SEARCH_PROFILE="offline")
    assert urls(await server.search("which knots do not slip")) == ["file:///notes/knots.md"]
    assert urls(await server.search("fenerin ışıkları")) == ["https://example.org/fener"]
    page = await server.fetch("https://example.org/fener#gece")
    assert (page["content"], page["published"]) == ("Fener ışığı geceleri yanar.", "2026-01-02")
    status = await server.status()
    assert status["cache"] == {"contentCount": 2, "vectorCount": 1}
    assert status["library"] == {"sources": 1, "pages": 1, "vectors": 1}
    assert (status["store"]["notes"], list(await server.app.store.rests.all())) == ([], ["bing"])

    new = host(CACHE_DB_PATH=":memory:").app.store.database
    assert await server.app.store.database.read(schema) == await new.read(schema)

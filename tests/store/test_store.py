import asyncio
import os
import random
import subprocess
import sys
import time
from pathlib import Path

import apsw
import pytest

from local_websearch import Document, Heading, NewSource, SourceOptions, WebSearchError
from local_websearch.api.sources import HeldPage
from local_websearch.library.index import Indexer
from local_websearch.store.database import Database
from local_websearch.store.index import Scope
from local_websearch.store.pages import Page, Pages
from local_websearch.store.privacy import Privacy
from local_websearch.store.recovery import BUSY_SECONDS, connect, wait_for_locks
from local_websearch.store.schema import MIGRATIONS
from local_websearch.store.store import Queries, Store
from tests.support.command import needs_posix

DAY = 86400


def page(name, content="text", at=0.0):
    url = f"https://example.org/{name}"
    outline = (Heading(title="'; drop table pages; --", level=1, start_index=0),)
    document = Document(content=content, title="T", anchors={"a": 1}, outline=outline)
    return Page(url=url, final_url=url, document=document, via="http", fetched_at=at, expires_at=at)


@pytest.fixture
async def open_store(tmp_path):
    stores = []

    def make(path=tmp_path / "store.db", **options):
        stores.append(Store(str(path), **options))
        return stores[-1]

    yield make
    for store in stores:
        await store.database.aclose()


async def stored(store, wanted):
    return next(iter(await store.pages.copies(wanted.url, "auto")), None)


async def hold(store, held):
    source = await store.sources.add("site", NewSource(location="source"), SourceOptions())
    await store.sources.hold(source, held, HeldPage("", (), 0))


async def test_a_page_comes_back_whole_for_another_server(open_store):
    await open_store().pages.put(page("a", "çay 🍵"))
    assert await stored(open_store(), page("a")) == page("a", "çay 🍵")


async def test_the_oldest_cached_pages_go_first_and_the_file_keeps_to_the_cap(open_store):
    store, chance = open_store(cap_bytes=2_000_000), random.Random(1)
    await hold(store, page("library"))
    for number in range(150):
        words = (f"w{chance.randrange(5000)}" for _ in range(4000))
        await store.pages.put(page(number, " ".join(words), at=1 + number))
    while await Indexer(store, None).index_some():
        await store.upkeep.run(200)
    kept = [n for n in range(150) if await stored(store, page(n))]
    assert kept == list(range(kept[0], 150))
    assert 1_000_000 < (await store.upkeep.counts()).file_bytes <= 2_000_000
    assert (await stored(store, page("library"))).in_library


async def test_cleanup_runs_on_its_interval_and_spares_the_library(open_store):
    store = open_store(cleanup_hours=48)
    await hold(store, page("library"))
    await store.pages.put(page("old"))
    await store.queries.put("scope", "key", query="q", answer="{}", now=0, ttl=1)
    for day, left in ((29.5, (2, 1)), (31, (2, 1)), (31.5, (1, 0))):
        await store.upkeep.run(day * DAY)
        counts = await store.upkeep.counts()
        assert (counts.pages, counts.queries) == left


async def test_vectors_of_two_embedders_never_mix_and_go_with_their_page(open_store):
    store, narrow, wide = open_store(), b"\0\0\x80?" * 2, b"\0\0\x80?" * 3
    await hold(store, page("a"))
    await store.pages.put(page("cached"))
    await Indexer(store, None).index_some()
    (section,) = await store.vectors.missing("one")
    await store.vectors.add("one", {section: narrow})
    assert await store.vectors.missing("two") == [section]
    await store.vectors.add("two", {section: wide})
    assert await store.vectors.nearest("two", wide, Scope(), 5) == [(section, pytest.approx(1))]
    await store.upkeep.remove_source((await store.sources.all())[0].id)
    assert (await store.upkeep.counts()).vectors == 0

    await store.queries.put("scope", "key", query="q", answer="{}", now=0, ttl=9)
    await store.queries.set_vector(1, "one", narrow)
    assert len(await store.queries.near("scope", "one", narrow, similarity=0.9, now=1)) == 1
    assert await store.queries.near("scope", "two", wide, similarity=0.9, now=1) == []
    assert await store.queries.near("other", "one", narrow, similarity=0.9, now=1) == []


def typescript_file(path):
    db = apsw.Connection(str(path))
    db.pragma("journal_mode", "wal")
    db.execute("create table content_cache (url, content); insert into content_cache values (1, 2)")
    db.close()


def newer_file(path):
    connect(path, [*MIGRATIONS, "create table later (x)"]).close()


@pytest.mark.parametrize(("make", "said"), [(typescript_file, "TypeScript"), (newer_file, "newer")])
async def test_a_foreign_file_is_left_untouched(open_store, tmp_path, make, said):
    make(path := tmp_path / "store.db")
    before = path.read_bytes()
    await (store := open_store()).pages.put(page("a"))
    assert said in store.database.notes[0]
    assert store.database.path == tmp_path / "store.own.db"
    assert await stored(open_store(), page("a"))
    assert path.read_bytes() == before
    assert list(tmp_path.glob("store.db-*")) == []


async def test_the_file_beside_a_foreign_one_is_found_again_after_an_upgrade(open_store, tmp_path):
    typescript_file(path := tmp_path / "store.db")
    await open_store().pages.put(page("a"))
    upgraded = Database(str(path), [*MIGRATIONS, "create table later (x)"])
    assert await upgraded.rows("select count(*) from pages") == [(1,)]
    await upgraded.aclose()


async def test_a_held_lock_is_waited_for_once_and_reading_goes_on(open_store, tmp_path):
    await (store := open_store()).pages.put(page("a"))
    await store.database.read(lambda db: wait_for_locks(db, 0))
    holder = apsw.Connection(str(tmp_path / "store.db"))
    holder.execute("begin immediate")
    began = time.monotonic()
    for _ in range(2):
        with pytest.raises(WebSearchError, match="lock"):
            await store.pages.put(page("b"))
    assert 0.09 < time.monotonic() - began < BUSY_SECONDS
    assert await stored(store, page("a"))
    holder.execute("commit")
    await store.pages.put(page("b"))
    # After a write that succeeded, it is patient again.
    holder.execute("begin immediate")
    asyncio.get_running_loop().call_later(0.3, holder.close)
    await store.pages.put(page("c"))
    assert await stored(store, page("c"))


async def test_a_running_server_stops_writing_to_a_file_that_was_upgraded(open_store, tmp_path):
    await (store := open_store()).pages.put(page("before"))
    newer = Database(
        str(tmp_path / "store.db"), [*MIGRATIONS, "alter table pages add column x text"]
    )
    assert await newer.read(lambda db: db.execute("select count(*) from pages").get) == 1
    await store.pages.put(page("after"))
    assert await newer.read(lambda db: db.execute("select count(*) from pages").get) == 1
    assert "newer version" in store.database.notes[0]
    await newer.aclose()


def test_a_migration_that_fails_changes_nothing(tmp_path):
    connect(path := tmp_path / "store.db", MIGRATIONS).close()
    with pytest.raises(apsw.SQLError):
        connect(path, [*MIGRATIONS, "drop table rests; nonsense"])
    db = connect(path, MIGRATIONS)
    assert db.execute("select count(*) from rests").get == 0


@pytest.mark.parametrize("kept_bytes", [0, 4096])
async def test_a_damaged_file_is_set_aside_never_deleted(open_store, tmp_path, kept_bytes):
    connect(path := tmp_path / "store.db", MIGRATIONS).close()
    damaged = path.read_bytes()[:kept_bytes].ljust(path.stat().st_size, b"\xff")
    path.write_bytes(damaged)
    store = open_store()
    await store.pages.put(page("a"))
    (kept,) = [each for each in tmp_path.glob("*.damaged-*") if each.name[-1].isdigit()]
    assert kept.read_bytes() == damaged
    assert str(kept) in store.database.new_notes()[0]
    assert (store.database.new_notes(), store.database.path) == ([], path)


async def test_a_folder_that_cannot_be_written_means_memory(open_store, tmp_path):
    (tmp_path / "file").write_text("")
    store = open_store(tmp_path / "file" / "store.db")
    await store.pages.put(page("a"))
    assert await stored(store, page("a"))
    assert "Running from memory" in store.database.notes[0]


async def test_a_full_disk_means_memory_with_the_library_still_there(open_store):
    await hold(store := open_store(), page("library"))
    await store.database.read(lambda db: db.pragma("max_page_count", 1))
    await store.pages.put(page("large", "x" * 100_000))
    assert "disk is full" in store.database.notes[0]
    assert store.database.path is None
    assert (await store.upkeep.counts()).pages == 2


async def test_when_the_disk_has_room_again_the_file_gets_what_it_missed(open_store, tmp_path):
    now = [1000.0]
    database = Database(str(tmp_path / "store.db"), clock=lambda: now[0])
    pages, queries = Pages(database, Privacy()), Queries(database)
    await pages.put(page("before"))
    await database.read(lambda db: db.pragma("max_page_count", 1))
    await pages.put(large := page("large", "x" * 100_000, at=now[0]))
    await queries.put("scope", "key", query="q", answer="{}", now=now[0], ttl=9)
    await (other := open_store()).pages.put(page("by another server"))
    assert (database.path, await stored(other, large)) == (None, None)

    now[0] += 2
    assert await pages.copies(page("by another server").url, "auto")
    assert "can be written again" in database.notes[-1]
    assert (await stored(other, large), (await other.upkeep.counts()).queries) == (large, 1)
    assert len(await other.sections.unindexed(9)) == 3
    await database.aclose()


@needs_posix  # Windows does not delete a file that is open.
@pytest.mark.parametrize("pattern", ["store.db", "store.db*"])
async def test_a_deleted_store_is_let_go_and_the_new_one_seen(open_store, tmp_path, pattern):
    await (running := open_store()).pages.put(page("old"))
    for path in tmp_path.glob(pattern):
        path.unlink()
    assert await stored(running, page("old")) is None
    for path in tmp_path.glob("store.db*"):
        path.unlink()
    await open_store().pages.put(page("new"))
    assert await stored(running, page("new"))
    await running.pages.put(page("later"))
    assert (await open_store().upkeep.counts()).pages == 2


WRITER = """
import asyncio, itertools, sys
from local_websearch.library.index import Indexer
from local_websearch.store.index import Scope
from local_websearch.store.store import Store
from tests.store.test_store import page

async def main(path, name):
    store = Store(path)
    for number in itertools.count():
        await store.pages.put(page(f"{name}-{number}", f"words of page {number} " * 200))
        assert not store.database.notes
        print(f"{name}-{number}", flush=True)
        await Indexer(store, None).index_some()

asyncio.run(main(*sys.argv[1:]))
"""


async def test_four_writers_killed_at_random_lose_nothing_that_had_returned(open_store, tmp_path):
    path, chance, promised = tmp_path / "store.db", random.Random(7), []
    for turn in range(3):
        writers = [
            subprocess.Popen(
                [sys.executable, "-c", WRITER, path, f"{turn}.{number}"],
                stdout=subprocess.PIPE,
                text=True,
                cwd=Path(__file__).parents[2],
                env=os.environ,
            )
            for number in range(4)
        ]
        promised += [writer.stdout.readline().strip() for writer in writers]
        for writer in writers:
            time.sleep(chance.uniform(0, 0.15))
            assert writer.poll() is None
            writer.kill()
            promised += writer.communicate()[0].split()
    store = open_store()
    assert [name for name in promised if not await stored(store, page(name))] == []
    assert await store.database.read(lambda db: db.pragma("integrity_check")) == "ok"
    assert store.database.notes == []

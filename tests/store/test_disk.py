"""The store's files: private, rid of what was removed, and usable on a full disk."""

import random
import re
import shutil
import stat
import subprocess
from contextlib import suppress
from pathlib import Path

import apsw
import pytest

from local_websearch import NewSource, SourceOptions, WebSearchError
from local_websearch.api.sources import HeldPage
from local_websearch.library.index import Indexer
from local_websearch.store.arrays import pack
from local_websearch.store.database import Database
from local_websearch.store.pages import Pages
from local_websearch.store.privacy import Privacy
from local_websearch.store.recovery import connect
from local_websearch.store.schema import MIGRATIONS
from local_websearch.store.sources import Sources
from local_websearch.store.store import Store
from tests.store.test_store import hold, open_store, page, stored  # noqa: F401
from tests.support.command import environment, needs_posix, run

# ruff: noqa: F811 (`open_store` is a fixture)


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@needs_posix
async def test_a_new_store_is_its_owners_alone(open_store, tmp_path):
    await open_store(tmp_path / "new" / "store.db").pages.put(page("a"))
    files = list((tmp_path / "new").iterdir())
    assert {"store.db", "store.db-wal", "store.db-shm"} <= {each.name for each in files}
    assert ({mode(each) for each in files}, mode(tmp_path / "new")) == ({0o600}, 0o700)


@pytest.mark.parametrize(("name", "after"), [("local-websearch-mcp", 0o700), ("projects", 0o755)])
@needs_posix
async def test_an_existing_one_becomes_so_with_its_folder_if_that_is_ours(
    open_store, tmp_path, name, after
):
    await open_store(path := tmp_path / name / "store.db").pages.put(page("a"))
    path.with_name("store.db.damaged-20260101-1").touch()
    files = [each for each in path.parent.iterdir() if each.suffix != ".reserve"]
    (other := path.with_name("notes.txt")).touch()
    for each in (*files, other):
        each.chmod(0o644)
    path.parent.chmod(0o755)
    assert await stored(open_store(path), page("a"))
    assert ({mode(each) for each in files}, mode(other)) == ({0o600}, 0o644)
    assert mode(path.parent) == after


async def fill(store, pages=60, words=300):
    """A cache and two sources. All words of each start with its name."""
    chance = random.Random(0)
    sources = {
        name: await store.sources.add("site", NewSource(location=name), SourceOptions())
        for name in ("removed", "kept")
    }
    for number in range(pages):
        name = ("cached", *sources)[number % 3]
        text = " ".join(f"{name}{chance.randrange(999)}" for _ in range(chance.randrange(words)))
        if name in sources:
            await store.sources.hold(sources[name], page(number, text), HeldPage("", (), 0))
        else:
            await store.pages.put(page(number, text))
            await store.queries.put("", str(number), query="cached1", answer="{}", now=0, ttl=1)
        await Indexer(store, ()).index_some()
        if number == pages // 2:
            await store.database.write(pack)
    return sources["removed"]


async def test_what_is_removed_leaves_the_files_although_a_server_has_them_open(
    open_store, tmp_path
):
    await fill(open_store())
    variables = environment(tmp_path, CACHE_DB_PATH=tmp_path / "store.db")

    def held():
        # Through another process, since closing a file here would drop the server's locks.
        files = tmp_path.glob("store.db*")
        data = subprocess.run(["cat", *files], capture_output=True, check=True).stdout
        pattern = rb"(cached|removed|kept)\d"
        return set(re.findall(pattern, data))

    assert held() == {b"cached", b"removed", b"kept"}
    assert run("library", "remove", "removed", env=variables).stderr == ""
    assert held() == {b"cached", b"kept"}
    assert "Cleared 20 pages and 20 searches" in run("cache", "clear", env=variables).stdout
    assert held() == {b"kept"}


@pytest.fixture
def small_disk(tmp_path):
    (folder := tmp_path / "disk").mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:  # noqa: PLW1510
        pytest.skip("only root can mount a small file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def leave_free(folder, free):
    (folder / "other").unlink(missing_ok=True)
    with suppress(OSError):
        (folder / "other").write_bytes(bytes(shutil.disk_usage(folder).free - free))


@pytest.mark.parametrize("what", ["cache", "source"])
async def test_on_a_full_disk_removing_frees_space(open_store, small_disk, what):
    first = Store(str(path := small_disk / "store.db"))
    source = await fill(first, pages=30, words=6000)
    await first.database.aclose()
    leave_free(small_disk, 0)
    before, store = path.stat().st_size, open_store(path)
    assert len(await store.sources.all()) == 2
    assert store.database.path is None

    await (store.upkeep.clear() if what == "cache" else store.upkeep.remove_source(source.id))
    await store.upkeep.erase()
    assert store.database.path == path
    assert path.stat().st_size < 0.8 * before
    assert ((await store.upkeep.counts()).pages, await store.upkeep.problems()) == (20, [])
    assert path.with_name("store.db.reserve").stat().st_size > 100_000


def store_of_release_1_0(path, megabytes):
    db = apsw.Connection(str(path))
    db.pragma("auto_vacuum", "incremental")
    db.execute((Path(__file__).with_name("versions") / "1.sql").read_text("utf-8")).fetchall()
    db.execute("update pages set content = content || ?", (" " * megabytes * 500_000,))
    db.pragma("journal_mode", "wal")
    db.close()


def test_an_upgrade_does_not_leave_the_file_twice_its_size(tmp_path):
    store_of_release_1_0(path := tmp_path / "store.db", 6)
    before = path.stat().st_size
    connect(path, MIGRATIONS).close()
    assert path.stat().st_size < 1.1 * before


async def test_an_upgrade_without_room_names_the_room_and_is_made_once_there_is(small_disk):
    store_of_release_1_0(path := small_disk / "store.db", 6)
    leave_free(small_disk, 5_000_000)
    now = [0.0]
    database = Database(str(path), clock=lambda: now[0], copied_bytes=0)
    with pytest.raises(WebSearchError, match="takes 11 MB of free space"):
        await Sources(database).all()
    await Pages(database, Privacy()).put(page("the web still works"))

    leave_free(small_disk, 11_000_000)
    now[0] += 60
    assert len(await Sources(database).all()) == 1
    assert database.path == path
    await database.aclose()


async def test_a_library_too_large_for_memory_is_still_read_from_a_full_disk(open_store, tmp_path):
    await hold(open_store(), page("library"))
    database = Database(str(tmp_path / "store.db"), copied_bytes=0)
    await database.read(lambda db: db.pragma("max_page_count", 1))
    with pytest.raises(WebSearchError, match="disk is full"):
        await Pages(database, Privacy()).put(page("large", "x" * 100_000))
    assert len(await Sources(database).all()) == 1
    assert "nothing new is kept" in database.notes[0]
    await database.aclose()

"""How far the reading of each source has come, for every process on the store to see."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from local_websearch.api.errors import LimitError
from local_websearch.store.database import Database

if TYPE_CHECKING:
    from apsw import Connection


@dataclass(frozen=True)
class Addition:
    resumes: bool
    """A server began it and has not ended it, so the next one takes it up."""
    running: bool
    progress: str
    remark: str
    """What failed or was left out. It stays until the source is read again."""


class Additions:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[int, Addition]:
        """By the source's id."""
        return await self._database.read(_all)

    async def begin(self, source: int, *, resumes: bool, most: int | None = None) -> bool:
        """Claim a source for this process. False if it is being read already, or has gone.

        Raises `LimitError` if `most` are being read.
        """

        def work(db: Connection) -> bool:
            if is_running(db, source):
                return False
            if most is not None and _running(db) >= most:
                raise LimitError(f"{most} sources are being added, the limit; wait for one")
            db.execute(
                "insert or replace into additions select id, ?, ?, '', '' from sources"
                " where id = ?",
                (resumes, _process(os.getpid()), source),
            )
            return bool(db.changes())

        return await self._database.write(work)

    async def take_up(self, source: int, most: int) -> bool:
        """Claim an unfinished addition. False if it has ended, or it or `most` are being read."""

        def work(db: Connection) -> bool:
            earlier = _all(db).get(source)
            if not earlier or not earlier.resumes or earlier.running or _running(db) >= most:
                return False
            db.execute(
                "update additions set process = ?, progress = '' where source = ?",
                (_process(os.getpid()), source),
            )
            return True

        return await self._database.write(work)

    async def advance(self, source: int, progress: str) -> None:
        await self._database.change(
            "update additions set progress = ? where source = ?", (progress, source)
        )

    async def end(self, source: int, remark: str) -> None:
        await self._database.change(
            "update additions set resumes = false, process = null, remark = ? where source = ?",
            (remark, source),
        )

    async def update_marker(self) -> None:
        """Keep a file beside the store for as long as an addition is to be resumed."""

        def work(db: Connection) -> None:
            if self._database.path:
                marker = resumption_marker(self._database.path)
                with suppress(OSError):  # The `library` tool resumes without it.
                    if db.execute("select 1 from additions where resumes limit 1").get:
                        marker.touch()
                    else:
                        marker.unlink(missing_ok=True)

        await self._database.write(work)

    async def interrupt(self, source: int) -> None:
        await self._database.change(
            "update additions set process = null where source = ? and process = ?",
            (source, _process(os.getpid())),
        )


def resumption_marker(store: str | Path) -> Path:
    """A starting server looks for this, which spares it opening the store."""
    return Path(f"{store}.adding")


def is_running(db: Connection, source: int) -> bool:
    return _is_alive(db.execute("select process from additions where source = ?", (source,)).get)


def _running(db: Connection) -> int:
    return sum(each.running for each in _all(db).values())


def _all(db: Connection) -> dict[int, Addition]:
    rows: Any = db.execute("select source, resumes, process, progress, remark from additions")
    return {
        source: Addition(bool(resumes), _is_alive(process), progress, remark)
        for source, resumes, process, progress, remark in rows
    }


def _is_alive(process: str | None) -> bool:
    return process is not None and _process(int(process.partition("@")[0])) == process


def _process(pid: int) -> str | None:
    """With psutil's hash, since an id is used again and a start time moves with the clock."""
    import psutil

    with suppress(psutil.Error):
        if (process := psutil.Process(pid)).status() != psutil.STATUS_ZOMBIE:
            return f"{pid}@{hash(process)}"
    return None

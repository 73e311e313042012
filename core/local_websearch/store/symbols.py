"""The names that a manual's index lists, each with the place that defines it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from local_websearch.store.database import Database

if TYPE_CHECKING:
    from apsw import Connection

_MOST_PLACES = 5  # A name such as `close` has hundreds, which say nothing about the one meant.


class Symbols:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def replace(self, source: int, symbols: Iterable[tuple[str, str]]) -> None:
        """Each is a name and a URL."""

        def work(db: Connection) -> None:
            db.execute("delete from symbols where source = ?", (source,))
            db.executemany(
                "insert into symbols select ?, id, ? from sources where id = ?",
                [(name, url, source) for name, url in dict.fromkeys(symbols)],
            )

        await self._database.write(work)

    async def find(self, name: str, sources: Sequence[int]) -> list[tuple[str, str]]:
        """In any letter case, but that of `name` first, and the source added last before others."""
        return await self._database.rows(
            "select name, url from symbols where name = ?1"
            " and source in (select value from json_each(?2))"
            " order by name = ?1 collate binary desc, source desc, rowid limit ?3",
            (name, str(list(sources)), _MOST_PLACES),
        )

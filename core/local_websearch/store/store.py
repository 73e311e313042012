"""The store: all of its tables behind one object, with those of searches and engines."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from local_websearch.config.limits import STORE_BYTES
from local_websearch.store.database import Database
from local_websearch.store.index import Sections, Vectors
from local_websearch.store.pages import Pages
from local_websearch.store.privacy import Privacy
from local_websearch.store.sources import Additions, Sources
from local_websearch.store.upkeep import Upkeep
from local_websearch.timing import Turns

if TYPE_CHECKING:
    from apsw import Connection

_COLUMNS = "query, stored_at, expires_at, answer"


@dataclass(frozen=True)
class StoredQuery:
    query: str
    stored_at: float
    expires_at: float
    answer: str


class Queries:
    """Stored searches. A scope holds those that differ in nothing but their words."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def put(
        self, scope: str, key: str, *, query: str, answer: str, now: float, ttl: float
    ) -> None:
        await self._database.change(
            "insert or replace into queries"
            " (scope, key, query, stored_at, expires_at, answer) values (?, ?, ?, ?, ?, ?)",
            (scope, key, query, now, now + ttl, answer),
        )

    async def set_answer(self, scope: str, key: str, answer: str) -> None:
        await self._database.change(
            "update queries set answer = ? where scope = ? and key = ?", (answer, scope, key)
        )

    async def exact(self, scope: str, key: str) -> StoredQuery | None:
        """The search stored under this key, even if it has expired."""
        return next(iter(await self._select("scope = ? and key = ?", scope, key)), None)

    async def fresh(self, scope: str, now: float) -> list[tuple[int, str, str | None]]:
        """The id, words and embedder of the latest searches that have not expired."""
        return await self._database.rows(
            "select id, query, embedder from queries where scope = ? and expires_at > ?"
            " order by id desc limit 500",
            (scope, now),
        )

    async def set_vector(self, query_id: int, embedder: str, vector: bytes) -> None:
        await self._database.change(
            "update queries set embedder = ?, vector = ? where id = ?",
            (embedder, vector, query_id),
        )

    async def near(
        self, scope: str, embedder: str, vector: bytes, *, similarity: float, now: float
    ) -> list[StoredQuery]:
        """Fresh searches at least this similar, nearest first."""
        # `case` keeps another embedder's vectors, which may differ in width, from the function.
        distance = "case when embedder = ?2 then vec_distance_cosine(vector, ?3) end"
        return await self._select(
            f"scope = ?1 and expires_at > ?4 and {distance} <= ?5 order by {distance} limit 20",
            *(scope, embedder, vector, now, 1 - similarity),
        )

    async def _select(self, condition: str, *values: Any) -> list[StoredQuery]:
        rows = await self._database.rows(
            f"select {_COLUMNS} from queries where {condition}", values
        )
        return [StoredQuery(*row) for row in rows]


@dataclass(frozen=True)
class Rest:
    until: float
    strikes: int
    """Rests in a row, with no answer between them."""
    reason: str


class StoredRests:
    """Engines' rests, stored so that restarts and other servers respect them."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[str, Rest]:
        rows = await self._database.rows("select provider, until, strikes, reason from rests")
        return {provider: Rest(*rest) for provider, *rest in rows}

    async def put(self, provider: str, rest: Rest) -> None:
        await self._database.change(
            "insert or replace into rests values (?, ?, ?, ?)",
            (provider, rest.until, rest.strikes, rest.reason),
        )

    async def forget(self, provider: str) -> None:
        await self._database.change("delete from rests where provider = ?", (provider,))


@dataclass(frozen=True)
class EngineRecord:
    turns: Turns = field(default_factory=Turns)
    by_structure: bool = False
    """Its last results had to be read by structure, so its provider needs mending."""


class StoredEngines:
    """What the servers on this store know of each engine. Engines see them all as one user."""

    def __init__(self, database: Database) -> None:
        self._database = database

    async def all(self) -> dict[str, EngineRecord]:
        rows = await self._database.rows("select provider, due, turns, by_structure from engines")
        return {
            provider: EngineRecord(Turns(due, tuple(json.loads(times))), bool(by_structure))
            for provider, due, times, by_structure in rows
        }

    async def take_turn(
        self, provider: str, take: Callable[[Turns], Turns | None]
    ) -> tuple[bool, Turns]:
        """Apply `take` to its turns in one transaction. Returns whether it gave one, and them."""

        def work(db: Connection) -> tuple[bool, Turns]:
            row = db.execute("select due, turns from engines where provider = ?", (provider,)).get
            before = Turns(row[0], tuple(json.loads(row[1]))) if row else Turns()
            if after := take(before):
                db.execute(
                    "insert into engines (provider, due, turns) values (?1, ?2, ?3)"
                    " on conflict do update set due = ?2, turns = ?3",
                    (provider, after.due, json.dumps(after.times)),
                )
            return bool(after), after or before

        return await self._database.write(work)

    async def set_by_structure(self, provider: str, by_structure: bool) -> None:
        await self._database.change(
            "insert into engines (provider, by_structure) values (?1, ?2)"
            " on conflict do update set by_structure = ?2",
            (provider, by_structure),
        )


class Store:
    def __init__(
        self,
        path: str,
        *,
        cap_bytes: int = STORE_BYTES,
        cleanup_hours: float = 24,
        privacy: Privacy | None = None,
    ) -> None:
        self.database = database = Database(path)
        self.pages = Pages(database, privacy or Privacy())
        self.queries = Queries(database)
        self.rests = StoredRests(database)
        self.engines = StoredEngines(database)
        self.sections = Sections(database)
        self.vectors = Vectors(database)
        self.sources = Sources(database)
        self.additions = Additions(database)
        self.upkeep = Upkeep(database, cap_bytes=cap_bytes, cleanup_seconds=cleanup_hours * 3600)

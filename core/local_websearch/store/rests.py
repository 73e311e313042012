"""Engines' rests, stored so that restarts and other servers respect them."""

from __future__ import annotations

from dataclasses import dataclass

from local_websearch.store.database import Database


@dataclass(frozen=True)
class Rest:
    until: float
    strikes: int
    """Rests in a row, with no answer between them."""
    reason: str


class Rests:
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

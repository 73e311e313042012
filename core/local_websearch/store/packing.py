"""When the indexes are packed and swept. Asking is cheap: only the work imports numpy."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from apsw import Connection

_NEW_SECTIONS = 16_000
"""So many cost a search a few milliseconds while they wait, and half a second to pack."""


def pack_if_due(db: Connection) -> None:
    span = "select (select max(id) from new_sections) - (select min(id) from new_sections)"
    if (db.execute(span).get or 0) >= _NEW_SECTIONS:
        from local_websearch.store.segments import pack

        pack(db)
    if db.execute("select 1 from changed_blocks limit 1").get:
        from local_websearch.store.signs import repack

        repack(db)


def segments_to_sweep(db: Connection, share: float) -> list[int]:
    """Those that have lost more than this share of their sections."""
    rows: Any = db.execute(
        "select first from segments where sections * ?"
        " < (select count(*) from removed_sections where id between first and last)",
        (share,),
    )
    return [first for (first,) in rows]

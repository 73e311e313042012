"""Copies what was stored in memory to the file, once that can be written again."""

from typing import Any

from apsw import Connection


def carry_over(memory: Connection, file: Connection, since: float) -> None:
    """Pages, searches and rests. The library takes nothing new while the store is in memory."""
    for page in _rows(memory, "pages where fetched_at >= ? and not in_library", since):
        same = "url = :url and mode = :mode and first_page = :first_page and not in_library"
        file.execute(f"delete from pages where {same} and fetched_at < :fetched_at", page)
        if file.execute(f"select 1 from pages where {same}", page).get:
            continue
        for original in _rows(memory, "originals where digest = ?", page["original"]):
            _insert(file, "or ignore into originals", original)
        _insert(file, "into pages", page)
        if page["mode"] != "raw":
            file.execute("insert into unindexed_pages values (last_insert_rowid())")
    for query in _rows(memory, "queries where stored_at >= ?", since):
        _insert(file, "or replace into queries", query)
    for rest in _rows(memory, "rests where until >= ?", since):
        _insert(file, "or replace into rests", rest)


def _rows(db: Connection, source: str, value: Any) -> list[dict[str, Any]]:
    """Without their ids, which the file may have given to others meanwhile."""
    cursor = db.execute(f"select * from {source}", (value,))
    return [
        {
            name: each
            for (name, _), each in zip(cursor.get_description(), row, strict=True)
            if name != "id"
        }
        for row in cursor
    ]


def _insert(db: Connection, target: str, row: dict[str, Any]) -> None:
    marks = ", ".join("?" * len(row))
    db.execute(f"insert {target} ({', '.join(row)}) values ({marks})", tuple(row.values()))

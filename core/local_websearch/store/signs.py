"""One bit for each dimension of a vector, packed in blocks, so that a million are compared at once.

A block holds the vectors of a range of section ids. Triggers note in `changed_blocks` where the
packed copy is out of date; until `repack`, such a block is put together from the vectors' own rows.
sqlite-vec's `vec0` tables are slower at this: `evals.vector_tables` compares them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from apsw import Connection

    from local_websearch.store.segments import Integers

_BLOCK = 2048  # As in the schema's triggers.
_SECTION = np.dtype("<i8")


def signs_of(vector: bytes) -> bytes:
    return np.packbits(np.frombuffer(vector, np.float32) > 0).tobytes()


def closest(
    db: Connection, embedder: int, vector: bytes, wanted: NDArray[np.bool_], limit: int
) -> list[int]:
    """Of the wanted sections, those whose signs differ least from the vector's, in no order."""
    asked = _words([signs_of(vector)])
    sections: list[Integers] = [np.empty(0, _SECTION)]
    distances = [np.empty(0, np.uint16)]
    for ids, signs in _blocks(db, embedder, wanted, "signs"):
        words = np.frombuffer(signs, np.uint64).reshape(len(asked), len(ids))
        kept = wanted.take(ids, mode="clip")
        sections.append(ids[kept])
        distances.append(np.bitwise_count(words ^ asked).sum(axis=0, dtype=np.uint16)[kept])
    found, apart = np.concatenate(sections), np.concatenate(distances)
    if len(found) > limit:
        near = apart <= np.partition(apart, limit - 1)[limit - 1]
        found = found[near][np.argsort(apart[near], kind="stable")[:limit]]
    return list(map(int, found))


def lacking(db: Connection, embedder: int | None, wanted: NDArray[np.bool_]) -> list[int]:
    """The wanted sections that have no vector."""
    left = wanted.copy()
    for ids, _ in _blocks(db, embedder, wanted, "null"):
        left.put(ids, False, mode="clip")
    return np.flatnonzero(left).tolist()


def repack(db: Connection) -> None:
    changed: Any = db.execute("delete from changed_blocks returning embedder, block").fetchall()
    for key in changed:
        db.execute("delete from sign_blocks where embedder = ? and block = ?", key)
        sections, signs = _gather(db, *key)
        if sections:
            db.execute("insert into sign_blocks values (?, ?, ?, ?)", (*key, sections, signs))


def _blocks(
    db: Connection, embedder: int | None, wanted: NDArray[np.bool_], column: str
) -> Iterator[tuple[Integers, bytes]]:
    """The sections, and that column, of each block that has a wanted section."""
    changed = set(db.execute("select embedder, block from changed_blocks"))
    sql = f"select sections, {column} from sign_blocks where embedder = ? and block = ?"
    for block in np.flatnonzero(np.logical_or.reduceat(wanted, range(0, len(wanted), _BLOCK))):
        key: Any = embedder, int(block)
        row = _gather(db, *key) if key in changed else db.execute(sql, key).get
        if row and row[0]:
            yield np.frombuffer(row[0], _SECTION), row[1]


def _gather(db: Connection, embedder: int, block: int) -> tuple[bytes, bytes]:
    rows: Any = db.execute(
        "select section, signs from vectors indexed by vectors_by_signs"
        " where embedder = ? and section >= ? and section < ?",
        (embedder, block * _BLOCK, (block + 1) * _BLOCK),
    ).fetchall()
    if not rows:
        return b"", b""
    sections, signs = zip(*rows, strict=True)
    return np.array(sections, _SECTION).tobytes(), _words(signs).tobytes()


def _words(signs: Sequence[bytes]) -> NDArray[np.uint64]:
    """A column for each vector, which numpy sums faster than a row."""
    padding = bytes(-len(signs[0]) % 8)
    return np.frombuffer(padding.join(signs) + padding, np.uint64).reshape(len(signs), -1).T

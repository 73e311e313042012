"""One bit for each dimension of a vector, packed in blocks, so that a million are compared at once.

A block holds the vectors of a range of section ids. Triggers note in `changed_blocks` where the
packed copy is out of date; until `repack`, such a block is put together from the vectors' own rows.
sqlite-vec's `vec0` tables are slower at this: `evals.vector_tables` compares them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from apsw import Connection

    from local_websearch.store.segments import Integers

_BLOCK = 2048  # As in the schema's triggers.
_SECTION = np.dtype("<i8")
_REMEMBERED_BLOCKS = 640
"""Up to 70 MB at 384 dimensions. Reading a million signs takes longer than comparing them."""


def signs_of(vector: bytes) -> bytes:
    return np.packbits(np.frombuffer(vector, np.float32) > 0).tobytes()


def closest(
    db: Connection, embedder: int, vector: bytes, wanted: NDArray[np.bool_], limit: int
) -> list[int]:
    """Of the wanted sections, those whose signs differ least from the vector's."""
    asked = _words([signs_of(vector)])
    found: Integers = np.empty(0, _SECTION)
    distances, furthest = np.empty(0, np.uint16), asked.size * 64 + 1
    for ids, signs in _blocks(db, embedder, wanted):
        words = np.frombuffer(signs, np.uint64).reshape(len(asked), len(ids))
        apart = np.bitwise_count(words ^ asked).sum(axis=0, dtype=np.uint16)
        near = (apart < furthest).nonzero()[0]
        near = near[wanted.take(ids[near], mode="clip")]
        found = np.concatenate((found, ids[near]))
        distances = np.concatenate((distances, apart[near]))
        if len(found) > 2 * limit:
            kept = distances.argsort(kind="stable")[:limit]
            found, distances, furthest = found[kept], distances[kept], int(distances[kept[-1]])
    return list(map(int, found[distances.argsort(kind="stable")[:limit]]))


def lacking(db: Connection, embedder: int | None, wanted: NDArray[np.bool_]) -> list[int]:
    """The wanted sections that have no vector."""
    left = wanted.copy()
    for ids, _ in _blocks(db, embedder, wanted):
        left.put(ids, False, mode="clip")
    return np.flatnonzero(left).tolist()


def repack(db: Connection) -> None:
    changed: Any = db.execute("delete from changed_blocks returning embedder, block").fetchall()
    for key in changed:
        db.execute("delete from sign_blocks where embedder = ? and block = ?", key)
        sections, signs = _gather(db, *key)
        if sections:
            db.execute(
                "insert into sign_blocks (embedder, block, sections, signs) values (?, ?, ?, ?)",
                (*key, sections, signs),
            )


def _blocks(
    db: Connection, embedder: int | None, wanted: NDArray[np.bool_]
) -> Iterator[tuple[Integers, bytes]]:
    """The sections and signs of each block that has a wanted section."""
    rows: Any = db.execute(
        "select block, rowid from sign_blocks where embedder = ?1"
        " union all select block, null from changed_blocks where embedder = ?1",
        (embedder,),
    )
    stored = dict(rows)
    for block in np.flatnonzero(np.logical_or.reduceat(wanted, range(0, len(wanted), _BLOCK))):
        if embedder and block in stored:
            row = stored[block]
            sections, signs = _read(db, row) if row else _gather(db, embedder, int(block))
            if sections:
                yield np.frombuffer(sections, _SECTION), signs


@lru_cache(maxsize=_REMEMBERED_BLOCKS)
def _read(db: Connection, row: int) -> Any:
    """A block that is packed anew gets a new id, so what is remembered stays true."""
    return db.execute("select sections, signs from sign_blocks where rowid = ?", (row,)).get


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

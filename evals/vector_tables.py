"""Compares ways to shortlist the nearest of a million vectors by their signs, in processor time.

python -m evals.vector_tables

Each has the same random signs of 384 dimensions, and must find the same distances.
"""

import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from evals.table import print_table
from local_websearch.store import arrays
from local_websearch.store.recovery import connect
from local_websearch.store.schema import MIGRATIONS

VECTORS, DIMENSIONS, QUERIES = 1_000_000, 384, 5
SHORTLISTS = (60, 600)
PLAIN = (
    "select section from vectors indexed by vectors_by_signs where embedder = 1"
    " order by vec_distance_hamming(vec_bit(signs), vec_bit(?)) limit ?"
)
VEC0 = "select rowid from bits where signs match vec_bit(?) and k = ?"


def main():
    chance = np.random.default_rng(0)
    stored = chance.integers(256, size=(VECTORS, DIMENSIONS // 8), dtype=np.uint8)
    asked = [row.tobytes() for row in chance.standard_normal((QUERIES, DIMENSIONS), np.float32)]
    with tempfile.TemporaryDirectory() as folder:
        db = connect(Path(folder, "store.db"), MIGRATIONS)
        db.pragma("foreign_keys", False)
        with db:
            rows = enumerate(map(np.ndarray.tobytes, stored))
            db.executemany("insert into vectors values (?, 1, ?, x'')", rows)
            arrays.repack(db)
            db.execute(
                f"create virtual table bits using vec0 (signs bit[{DIMENSIONS}]);"
                "insert into bits (rowid, signs) select section, vec_bit(signs) from vectors"
            )
        everything = np.ones(VECTORS, bool)
        ways = {
            "An index on a plain table": lambda v, k: (
                db.execute(PLAIN, (arrays.signs_of(v), k)).get
            ),
            "`vec0`": lambda v, k: db.execute(VEC0, (arrays.signs_of(v), k)).get,
            "Packed blocks, read from the file": lambda v, k: (
                arrays._read_block.cache_clear() or arrays.closest(db, 1, v, everything, k)
            ),
            "Packed blocks, remembered": lambda v, k: arrays.closest(db, 1, v, everything, k),
        }
        rows = [
            (name, *(milliseconds(way, size, asked, stored) for size in SHORTLISTS))
            for name, way in ways.items()
        ]
        db.close()
    print_table((f"Median ms of {QUERIES}", *(f"Nearest {size}" for size in SHORTLISTS)), rows)


def milliseconds(way, size, asked, stored):
    times = []
    for vector in asked:
        began = time.process_time()
        found = way(vector, size)
        times.append((time.process_time() - began) * 1000)
        apart = np.bitwise_count(stored ^ np.frombuffer(arrays.signs_of(vector), np.uint8)).sum(1)
        assert sorted(apart[found]) == np.sort(apart)[:size].tolist()
    return f"{statistics.median(times):.0f}"


if __name__ == "__main__":
    main()

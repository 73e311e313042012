"""What keeping a large folder current costs a search, and how soon an edit is seen, over stdio.

python -m evals.library_folder [FILES]

One file in forty is a note. The others are binary: they are checked alike, and are quick to add.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil

from evals.table import print_table
from tests.support.command import Session, environment, run

ROUNDS = 11
PAUSE = 3.1  # Longer than a look at the folder is trusted, so that each search pays for one.


def main():
    count = int(sys.argv[1]) if sys.argv[1:] else 20_000
    with tempfile.TemporaryDirectory() as home:
        folder = Path(home, "notes")
        for number in range(count, 0, -1):
            suffix = "txt" if number % 40 == 1 else "dat"
            (path := folder / f"topic-{number // 100}/file-{number}.{suffix}").parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(f"Berth {number} is dredged." if suffix == "txt" else "\0")
        env = environment(home, SEARCH_PROFILE="offline")
        added = run("library", "add", folder, env=env)
        assert added.returncode == 0, added.stderr
        with Session(env) as session:
            search(session, "berth 1")
            checked, trusted = zip(*(pair(session, n) for n in range(ROUNDS)), strict=True)
            path.write_text("A walrus has moved in.")
            time.sleep(PAUSE)
            seconds, edit_cpu, reply = search(session, "walrus")
            while "still being read" in str(reply["notes"]):
                time.sleep(1)
                more, more_cpu, reply = search(session, "walrus")
                seconds, edit_cpu = seconds + 1 + more, edit_cpu + more_cpu
            assert [each["url"] for each in reply["results"]] == [path.as_uri()], reply
    wall, cpu = (
        statistics.median(a[i] - b[i] for a, b in zip(checked, trusted, strict=True)) * 1000
        for i in (0, 1)
    )
    rows = [
        (f"added to a search by checking {count:,} files, median of {ROUNDS}", f"{wall:.0f} ms"),
        ("the same in the server's CPU time", f"{cpu:.0f} ms"),
        ("the search that finds an edit, and reads it", f"{seconds:.1f} s"),
        ("the same in the server's CPU time", f"{edit_cpu:.1f} s"),
    ]
    print_table(("Measure", "Result"), rows)


def pair(session, number):
    """Time a search that looks at the folder, and one straight after it, which does not."""
    time.sleep(PAUSE)
    return search(session, f"berth {2 * number + 100}"), search(
        session, f"berth {2 * number + 101}"
    )


def search(session, query):
    server = psutil.Process(session.process.pid)
    began, before = time.perf_counter(), sum(server.cpu_times()[:2])
    reply = session.call("web_search", query=query, source="notes", format="json").json
    return time.perf_counter() - began, sum(server.cpu_times()[:2]) - before, reply


if __name__ == "__main__":
    main()

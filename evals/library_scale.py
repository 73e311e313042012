"""Times the installed command on a library of a million sections, each with a vector.

python -m evals.library_scale [FOLDER]

The store (see `evals.large_store`) and a copy take 7 GB. In FOLDER it is kept for the next run.
Only `bm25` reranks, so a search's time is the retrieval's, with the call's own few milliseconds.
"""

import asyncio
import itertools
import json
import random
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import apsw
import psutil

from evals.large_store import COMMON_WORDS, HUGE, PLANTED, SMALL, Writer, add_random_vectors, fill
from evals.library_questions import QUESTIONS
from evals.table import print_table
from local_websearch.store.store import Store
from tests.support.command import Session, environment, run
from tests.support.models import MODEL_CACHE_DIR

PROFILE = "{schema: 1, name: unranked, extends: offline, rerankers: [bm25]}"
SCOPES = {
    "Library and cache": {},
    "Library": {"source": "library"},
    "Huge source": {"source": HUGE},
    "Small source": {"source": SMALL},
    "Huge domain": {"domain": HUGE},
    "Small domain": {"domain": SMALL},
}
FREQUENT = ("use", "not", "all", "more", "cell", "new", "also", "one", "time", "data", "file", "if")
QUERIES_A_KIND, ADDED_PAGES = 12, 1000


def main():
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        kept = Path(sys.argv[1] if sys.argv[1:] else home, "million.db")
        if not kept.exists():
            asyncio.run(build(kept, *default_embedder(home)))
        shutil.copy(kept, store := home / "store.db")
        (profile := home / "unranked.yaml").write_text(PROFILE)
        env = environment(home, CACHE_DB_PATH=store, CACHE_MAX_MB=2000, SEARCH_PROFILE=profile)
        searches("Words alone", env)
        searches(
            "With vectors", env | {"ENABLE_MODELS": "true", "MODEL_CACHE_DIR": str(MODEL_CACHE_DIR)}
        )
        print_table(("Besides searching", "Takes"), list(chores(home, env)))


def default_embedder(home):
    """Its name and dimensions, from a library of one note."""
    (note := home / "note.md").write_text("One line to embed.")
    path = home / "note.db"
    env = environment(home, CACHE_DB_PATH=path, ENABLE_MODELS=None, MODEL_CACHE_DIR=MODEL_CACHE_DIR)
    seconds_of("library", "add", note, env=env)
    with closing(apsw.Connection(str(path))) as db:
        return db.execute("select name, length(vector) / 4 from embedders, vectors").get


async def build(path, embedder, dimensions):
    (unfinished := path.with_suffix(".part")).unlink(missing_ok=True)
    store = Store(str(unfinished))
    await fill(store)
    await add_random_vectors(store, embedder, dimensions)
    await store.database.aclose()
    unfinished.rename(path)


def queries():
    chance, count = random.Random(0), range(QUERIES_A_KIND)
    questions = [json.loads(line)["question"] for line in QUESTIONS.read_text("utf-8").splitlines()]
    return {
        "Two common words": [" ".join(chance.sample(FREQUENT, 2)) for _ in count],
        "Rare and common": [f"n{chance.randrange(3000, 9000)} {word}" for word in FREQUENT],
        "A question": chance.sample(questions, QUERIES_A_KIND),
        "Three in one": [" ".join(chance.sample(questions, 3)) for _ in count],
    }


def searches(title, env):
    rows, kinds = [], queries()
    with Session(env) as session:
        server = psutil.Process(session.process.pid)
        while search(session, f"warming up {time.time()}")["notes"]:
            time.sleep(1)  # The embedder is loading.
        before, times = sum(server.cpu_times()[:2]), defaultdict(list)
        for kind, texts in kinds.items():
            # The scopes take turns, so that none is remembered from the search before.
            for text, (name, scope) in itertools.product(texts, SCOPES.items()):
                times[name, kind].append(timed(session, text, **scope))
        used = (sum(server.cpu_times()[:2]) - before) / sum(map(len, times.values()))
        for name, scope in SCOPES.items():
            first = search(session, " ".join(COMMON_WORDS), **scope)["results"][0]["url"]
            cells = (spread(times[name, kind]) for kind in kinds)
            rows.append((name, *cells, "first" if first in PLANTED else "NOT FIRST"))
        time.sleep(2)  # Now the server looks for missing vectors.
        peak = int(Path(f"/proc/{server.pid}/status").read_text().split("VmHWM:")[1].split()[0])
        workers = sum(child.memory_info().rss for child in server.children(recursive=True))
    print(f"{title}: median and worst of {QUERIES_A_KIND} searches, in ms")
    print_table(("Scope", *kinds, "Planted page"), rows)
    print(f"The server's processor time, a search: {used * 1000:.0f} ms.")
    print(f"Its peak: {peak >> 10} MiB. Model workers: {workers >> 20} MiB.\n")


def search(session, query, **scope):
    result = session.call("web_search", query=query, max_results=10, format="json", **scope)
    assert not result.is_error, result.text
    return result.json


def timed(session, query, **scope):
    began = time.perf_counter()
    reply = search(session, query, **scope)
    took = time.perf_counter() - began
    assert reply["results"], reply
    assert reply["cache"] == "miss", reply
    return took * 1000


def spread(times):
    return f"{statistics.median(times):.0f}; {max(times):.0f}"


def chores(home, env):
    """This empties the library, and leaves the cache."""
    with Session(env) as session:
        session.call("server_status")
        began = time.perf_counter()
        held = session.call("server_status").json["library"]
        yield f"`server_status`, of {held}", f"{(time.perf_counter() - began) * 1000:.0f} ms"
    yield "`library list`", f"{seconds_of('library', 'list', env=env):.1f} s"
    (folder := home / "notes").mkdir()
    writer = Writer()
    for number in range(ADDED_PAGES):
        (folder / f"{number}.md").write_text(writer.page("")[0].document.content, "utf-8")
    seconds = seconds_of("library", "add", folder, env=env)
    yield f"`library add` of {ADDED_PAGES} files", f"{seconds:.1f} s"
    for name, source in (("those", folder), ("the small source", SMALL), ("the huge source", HUGE)):
        yield (
            f"`library remove` of {name}",
            f"{seconds_of('library', 'remove', source, env=env):.1f} s",
        )
    with Session(env) as session:
        times = []
        for query in queries()["A question"]:
            began = time.perf_counter()
            session.call("web_search", query=query, source="library")
            times.append((time.perf_counter() - began) * 1000)
        yield "Then a search of the empty library", f"{statistics.median(times):.0f} ms"


def seconds_of(*arguments, env):
    began = time.perf_counter()
    done = run(*arguments, env=env)
    assert done.returncode == 0, done.stderr
    return time.perf_counter() - began


if __name__ == "__main__":
    main()

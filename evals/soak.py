"""Sends 5,000 mixed calls over stdio, 16 at a time, while engines and sites fail.

python -m evals.soak [--models]
"""

import random
import sys
import tempfile
import time
import zlib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from evals.flaky import FlakyEngine
from evals.table import print_table
from local_websearch.config.limits import CALL_SECONDS
from tests.support.command import Session, engines_at, environment
from tests.support.documents import pdf
from tests.support.engines import ENGINES
from tests.support.models import MODEL_CACHE_DIR
from tests.support.pages import PROSE, article, manual
from tests.support.site import Reply, Site

ROUNDS, CALLS_A_ROUND, AT_ONCE = 5, 1_000, 16
SHELL = f"<div id=root></div><script>root.innerHTML='<p>{PROSE * 3}</p>'</script>"
PAGES = [
    *[Reply(article())] * 60,
    *[Reply(manual())] * 20,
    *[Reply(pdf(["Soundings in fathoms."]), media_type="application/pdf")] * 4,
    *[Reply("", status) for status in (403, 404, 429, 500, 503)] * 2,
    Reply(article(), delay=2),
    Reply("", 302, headers={"Location": "?again"}),
    Reply([b"<p>cut short"], headers={"Content-Length": "999"}),
    Reply(b"\x89PNG\r\n\x1a\n"),
    Reply(SHELL),
]


def main():
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        site = stack.enter_context(Site({"*": lambda seen: PAGES[digest(seen.path) % len(PAGES)]}))
        site.add("/silent", Reply("", delay=60))

        def links(query):
            return [f"{site.url}/{digest(query) + number}" for number in range(8)]

        engines = {n: stack.enter_context(Site({"*": FlakyEngine(n, links)})) for n in ENGINES}
        profile = Path(home, "scaled.yaml")
        profile.write_text("schema: 1\nname: scaled\nhedge_after: 0.5s\nrest: 100ms\n")
        env = environment(
            home,
            SEARCH_PROFILE=profile,
            ENABLE_MODELS="--models" in sys.argv,
            MODEL_CACHE_DIR=MODEL_CACHE_DIR,
            **engines_at(**engines),
        )
        session = stack.enter_context(Session(env))
        pool = stack.enter_context(ThreadPoolExecutor(AT_ONCE))
        rows, faults = [], 0
        for done in range(0, ROUNDS * CALLS_A_ROUND, CALLS_A_ROUND):
            seeds = range(done, done + CALLS_A_ROUND)
            calls = list(pool.map(lambda seed: call(session, site, seed), seeds))
            tally, slowest = Counter(how for how, _ in calls), max(took for _, took in calls)
            faults += tally["crash"] + (slowest > CALL_SECONDS)
            ends = [tally[how] for how in ("ok", "error", "cancelled", "crash")]
            rows.append((seeds.stop, *ends, f"{slowest:.1f}", *footprint(session.process.pid)))
    header = ("Calls", "OK", "Error", "Cancelled", "Crash", "Slowest s", "MiB", "Files", "Children")
    print_table(header, rows)
    warm, last = rows[1][-3:], rows[-1][-3:]
    grew = last[0] > warm[0] * 1.1 or last[1] > warm[1] + 5 or last[2] > warm[2] + 1
    sys.exit(bool(faults or grew or session.stray or "Traceback" in session.stderr))


def digest(text):
    return zlib.crc32(text.encode())


def call(session, site, seed):
    chance, began = random.Random(seed), time.monotonic()
    draw = chance.random()
    if draw < 0.02:
        pending = session.begin("server_status")
    elif draw < 0.35:
        pending = session.begin(
            "web_search",
            query=f"when was the lighthouse painted {chance.randrange(2000)}",
            strategy=chance.choice(["fallback", "aggregate", "auto"]),
            deep=chance.random() < 0.1,
        )
    else:
        more = chance.choice(
            [{}, {}, {"query": "lighthouse"}, {"mode": "full"}, {"start_index": 5}]
        )
        path = "silent" if draw > 0.997 else chance.randrange(4000)
        pending = session.begin("fetch_content", url=f"{site.url}/{path}", **more)
    if chance.random() < 0.05:
        time.sleep(chance.uniform(0, 0.1))
        session.cancel(pending)
        return "cancelled", 0
    result = session.result(pending)
    how = "crash" if "Internal error" in result.text else "error" if result.is_error else "ok"
    return how, time.monotonic() - began


def footprint(pid):
    """Once idle connections have had the time to close."""
    time.sleep(20)
    server = psutil.Process(pid)
    children = 0
    for child in server.children(recursive=True):
        with suppress(psutil.Error):
            children += child.status() != psutil.STATUS_ZOMBIE
    return server.memory_info().rss >> 20, server.num_fds(), children


if __name__ == "__main__":
    main()

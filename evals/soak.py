"""Sends mixed calls over stdio, 16 at a time, while engines, sites and workers fail.

python -m evals.soak [--minutes 10] [--models]
"""

import argparse
import itertools
import json
import random
import re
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
from evals.material import ROOT
from evals.table import print_table
from local_websearch.config.limits import CALL_SECONDS
from tests.support.command import Session, engines_at, environment
from tests.support.documents import pdf
from tests.support.engines import ENGINES
from tests.support.loopback import stay_on_loopback
from tests.support.models import MODEL_CACHE_DIR
from tests.support.pages import PROSE, article, manual
from tests.support.site import Reply, Site

ROUNDS, AT_ONCE = 5, 16
FIXTURES = ROOT / "tests/plugins/extractors/documents"
DOCUMENTS = [
    *(path.read_bytes() for path in sorted(FIXTURES.iterdir()) if path.is_file()),
    pdf([f"Page {number}\n{PROSE}" for number in range(120)]),
    pdf(["Soundings in fathoms."])[:300],
    json.dumps([{"station": number, "log": PROSE} for number in range(500)]),
]
READINGS = [
    *[{}] * 4,
    *({"view": view} for view in ("outline", "links")),
    {"query": "lighthouse"},
    {"find": "the tide"},
    {"mode": "full"},
    {"start_index": 5},
]
SHELL = f"<div id=root></div><script>root.innerHTML='<p>{PROSE * 3}</p>'</script>"
PAGES = [
    *[Reply(article())] * 60,
    *[Reply(manual())] * 20,
    *[Reply(body, media_type=None) for body in DOCUMENTS],
    *[Reply("", status) for status in (403, 404, 429, 500, 503)] * 2,
    Reply(article(), delay=2),
    Reply("", 302, headers={"Location": "?again"}),
    Reply([b"<p>cut short"], headers={"Content-Length": "999"}),
    Reply(b"\x89PNG\r\n\x1a\n"),
    Reply(SHELL),
]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--models", action="store_true")
    given = parser.parse_args()
    stay_on_loopback()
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
            ENABLE_MODELS=given.models,
            MODEL_CACHE_DIR=MODEL_CACHE_DIR,
            **engines_at(**engines),
        )
        session = stack.enter_context(Session(env))
        pool = stack.enter_context(ThreadPoolExecutor(AT_ONCE))
        rows, causes, seeds = [], Counter(), itertools.count()

        def calls_until(end):
            calls = []
            while time.time() < end:
                calls.append(call(session, site, next(seeds)))
            return calls

        for number in range(1, ROUNDS + 1):
            seconds = given.minutes * 60 / ROUNDS
            callers = pool.map(calls_until, [time.time() + seconds] * AT_ONCE)
            time.sleep(seconds / 2)
            kill_a_worker(session.process.pid, number)
            calls = [each for caller in callers for each in caller]
            causes.update(cause for _, _, cause in calls if cause)
            tally, slowest = Counter(how for how, _, _ in calls), max(each[1] for each in calls)
            ends = [tally[how] for how in ("ok", "error", "cancelled", "crash")]
            rows.append((len(calls), *ends, round(slowest, 1), *footprint(session.process.pid)))
        problems = session.call("server_status").json["plugins"]["problems"]
    header = ("Calls", "OK", "Error", "Cancelled", "Crash", "Slowest s")
    print_table((*header, "MiB", "With children", "Files", "Children"), rows)
    print_table(("Error", "Calls"), causes.most_common())
    warm, last = rows[1][-4:], rows[-1][-4:]
    faults = {
        "a call crashed or was late": any(row[4] or row[5] > CALL_SECONDS for row in rows),
        "it grew": last[0] > warm[0] * 1.1 or last[2] > warm[2] + 5 or last[3] > warm[3] + 1,
        f"plugins failed: {problems}": problems,
        "stdout held something else": session.stray,
        f"a traceback was logged: {session.stderr[-3000:]}": "Traceback" in session.stderr,
    }
    sys.exit("; ".join(name for name, found in faults.items() if found) or 0)


def digest(text):
    return zlib.crc32(text.encode())


def kill_a_worker(pid, seed):
    """A parser or a model, as the system does when memory runs out."""
    with suppress(psutil.Error, IndexError):
        workers = [each for each in psutil.Process(pid).children() if "python" in each.name()]
        random.Random(seed).choice(workers).kill()


def begin(session, site, chance):
    def address():
        return f"{site.url}/{'silent' if chance.random() < 0.003 else chance.randrange(4000)}"

    draw = chance.random()
    if draw < 0.02:
        return session.begin("server_status")
    if draw < 0.3:
        return session.begin(
            "web_search",
            query=f"when was the lighthouse painted {chance.randrange(2000)}",
            queries=["who keeps the lighthouse"] if chance.random() < 0.1 else [],
            strategy=chance.choice(["fallback", "aggregate", "auto"]),
            deep=chance.random() < 0.1,
        )
    if draw < 0.4:
        urls = [address() for _ in range(chance.randint(2, 10))]
        return session.begin("fetch_content", urls=urls, **chance.choice(READINGS))
    return session.begin("fetch_content", url=address(), **chance.choice(READINGS))


def call(session, site, seed):
    """How it ended, its seconds, and an error's cause without its numbers."""
    chance, began = random.Random(seed), time.monotonic()
    pending = begin(session, site, chance)
    if chance.random() < 0.05:
        time.sleep(chance.uniform(0, 0.1))
        session.cancel(pending)
        return "cancelled", 0, ""
    result = session.result(pending)
    how = "crash" if "Internal error" in result.text else "error" if result.is_error else "ok"
    cause = re.sub(r"\d+", "N", result.text.partition("\n")[0])[:100] if how != "ok" else ""
    return how, time.monotonic() - began, cause


def footprint(pid):
    """Once idle connections have had the time to close."""
    time.sleep(20)
    server, children = psutil.Process(pid), []
    for child in server.children(recursive=True):
        with suppress(psutil.Error):
            if child.status() != psutil.STATUS_ZOMBIE:
                children.append(child.memory_info().rss)
    own = server.memory_info().rss
    return own >> 20, (own + sum(children)) >> 20, server.num_fds(), len(children)


if __name__ == "__main__":
    main()

"""Searches over stdio against four engines that each fail 30% of requests.

python -m evals.faults
"""

import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evals.flaky import DECOY_HOST, FlakyEngine
from evals.table import print_table
from tests.support.command import Session, engines_at, environment
from tests.support.engines import ENGINES
from tests.support.site import Reply, Site

SEARCHES = 600
HEDGE_AFTER = 0.5
WORDS = "anchor beacon cargo dinghy estuary ferry galley harbour island jetty keel lagoon".split()  # noqa: SIM905


def links(query):
    return [f"https://good.example/{number}" for number in range(10)]


@contextmanager
def serving(routes):
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        sites = {name: stack.enter_context(Site({"*": route})) for name, route in routes.items()}
        profile = Path(home, "scaled.yaml")
        profile.write_text(f"schema: 1\nname: scaled\nhedge_after: {HEDGE_AFTER}s\nrest: 100ms\n")
        env = environment(home, SEARCH_PROFILE=profile, **engines_at(**sites))
        yield stack.enter_context(Session(env))


def main():
    engines = {name: FlakyEngine(name, links) for name in ENGINES}
    chance = random.Random(0)
    searches = [
        (
            f"{' '.join(chance.sample(WORDS, 4))} {n}",
            chance.choice(["fallback", "aggregate", "auto"]),
        )
        for n in range(SEARCHES)
    ]
    with serving(engines) as session, ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda each: search(session, *each), searches))

    answerable, answered, decoys = 0, 0, 0
    for (query, _), reply in zip(searches, replies, strict=True):
        resting = {each["provider"] for each in reply["attempts"] if each["outcome"] == "resting"}
        found = [result["url"] for result in reply.get("results", ()) if reply["cache"] == "miss"]
        decoys += any(DECOY_HOST in url for url in found)
        if any(engines[name].fault(query) is None for name in set(ENGINES) - resting):
            answerable += 1
            answered += bool(found)
    dropped = sum(a["outcome"] == "irrelevant" for reply in replies for a in reply["attempts"])
    times = stalled_first()
    rows = [
        ("Searches", SEARCHES, ""),
        ("Some available engine could have answered", answerable, ""),
        ("Of those, answered", f"{answered} ({answered / answerable:.1%})", "99%"),
        ("Decoy lists dropped; returned", f"{dropped}; {decoys}", "none returned"),
        (
            "First engine stalled: seconds past hedge_after, median; worst",
            f"{statistics.median(times) - HEDGE_AFTER:.2f}; {max(times) - HEDGE_AFTER:.2f}",
            "0.5",
        ),
    ]
    print_table(("Measure", "Result", "Target"), rows)
    sys.exit(answered < 0.99 * answerable or decoys > 0 or max(times) > HEDGE_AFTER + 0.5)


def search(session, query, strategy="fallback"):
    return session.call("web_search", query=query, strategy=strategy, format="json").json


def stalled_first():
    """Each time is a new server's first search, with all that it has to import."""
    routes = {"duckduckgo": Reply("", delay=20), "brave": FlakyEngine("brave", links, share=0)}
    times = []
    for _ in range(5):
        with serving(routes) as session:
            began = time.perf_counter()
            assert search(session, "how to read the tide tables")["results"]
            times.append(time.perf_counter() - began)
    return times


if __name__ == "__main__":
    main()

"""Searches over stdio against engines that fail now and then, are all blocked, or limit us.

python -m evals.faults [--only flaky|blocked|burst]
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

from evals.flaky import DECOY_HOST, CountedEngine, FlakyEngine
from evals.table import print_table
from tests.support.command import Session, engines_at, environment
from tests.support.engines import ENGINES, wall
from tests.support.loopback import stay_on_loopback
from tests.support.reserves import RESERVES, reserve_body
from tests.support.site import Reply, Site

SEARCHES = 600
HEDGE_AFTER = 0.5
RESERVE_SECONDS = 0.5
BURST, SERVERS = 30, 5
LIMITS = {
    "duckduckgo": (12, 15),
    "brave": (7, 60),
}
"""The most requests in so many seconds that each is reported to tolerate. For DuckDuckGo's "back to
back", the seconds are our reading. Yahoo and Bing have no such report."""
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


@contextmanager
def serving_by_default(routes, servers=1):
    """The default profile as it is, pacing included, with a stand-in for each service.

    Gives a session for each server. They share a store.
    """
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        addresses = {
            f"{name.upper()}_BASE_URL": stack.enter_context(Site({"*": route})).url
            for name, route in routes.items()
        }
        yield [stack.enter_context(Session(environment(home, **addresses))) for _ in range(servers)]


def main():
    parts = {"flaky": flaky, "blocked": all_blocked, "burst": burst}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    stay_on_loopback()
    rows = [row for name, part in parts.items() if only in (None, name) for row in part()]
    print_table(("Measure", "Result", "Target"), [row[:3] for row in rows])
    sys.exit(not all(met for *_, met in rows))


def flaky():
    """Four engines that each fail 30% of requests."""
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
    return [
        ("Searches", SEARCHES, "", True),
        ("Some available engine could have answered", answerable, "", True),
        (
            "Of those, answered",
            f"{answered} ({answered / answerable:.1%})",
            "99%",
            answered >= 0.99 * answerable,
        ),
        ("Decoy lists dropped; returned", f"{dropped}; {decoys}", "none returned", not decoys),
        (
            "First engine stalled: seconds past hedge_after, median; worst",
            f"{statistics.median(times) - HEDGE_AFTER:.2f}; {max(times) - HEDGE_AFTER:.2f}",
            "0.5",
            max(times) <= HEDGE_AFTER + 0.5,
        ),
    ]


def reserve(name, delay=0):
    rows = [("Tides", link, "Twice a day") for link in links("")]
    return Reply(reserve_body(name, rows), media_type="application/json", delay=delay)


def all_blocked():
    """Each strategy gets new servers, whose first search meets the walls and pays for imports."""
    routes = {name: wall(name) for name in ENGINES}
    routes |= {name: reserve(name, RESERVE_SECONDS) for name in RESERVES}
    answered, times = 0, []
    for strategy in ("fallback", "aggregate", "auto") * 2:
        with serving_by_default(routes) as (session,):
            for word in WORDS[:5]:
                began = time.perf_counter()
                reply = search(session, f"how to read {word} tables", strategy)
                times.append(time.perf_counter() - began - RESERVE_SECONDS)
                answered += bool(reply.get("results"))
    return [
        (
            "Four engines blocked: answered",
            f"{answered} of {len(times)}",
            "all",
            answered == len(times),
        ),
        (
            "Four engines blocked: seconds past the reserve's own, median; worst",
            f"{statistics.median(times):.2f}; {max(times):.2f}",
            "1",
            max(times) <= 1,
        ),
    ]


def burst():
    """Five servers get half of the searches at once, and the rest as fast as they are answered."""
    routes = {name: FlakyEngine(name, links, share=0) for name in ENGINES}
    routes |= {name: lambda _, name=name: reserve(name) for name in RESERVES}
    counted = {name: CountedEngine(route) for name, route in routes.items()}
    queries = [f"{WORDS[n % len(WORDS)]} opening times {n}00" for n in range(BURST)]
    with serving_by_default(counted, SERVERS) as sessions, ThreadPoolExecutor(BURST // 2) as pool:
        replies = list(pool.map(search, itertools.cycle(sessions), queries))
    answered = sum(bool(reply.get("results")) for reply in replies)
    rows = [("A burst of searches: answered", f"{answered} of {BURST}", "", True)]
    to_reserves = sum(counted[name].peak(3600) for name in RESERVES)
    rows.append(("A burst: requests to reserves", str(to_reserves), "0", not to_reserves))
    for name, (most, seconds) in LIMITS.items():
        peak = counted[name].peak(seconds)
        rows.append(
            (f"A burst: most requests to {name} in {seconds} s", f"{peak}", f"{most}", peak <= most)
        )
    return rows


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

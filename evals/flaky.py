"""Engines on loopback that fail a share of their requests as real ones do, or that count them."""

import random
import time
import zlib

from tests.support.engines import results_page, wall
from tests.support.site import Reply

DECOY_HOST = "decoy.example"


class FlakyEngine:
    """A route for a `Site`. Whether a query fails is fixed, so that a judge can ask too."""

    def __init__(self, name, links, share=0.3):
        self.name, self._links, self._share = name, links, share

    def fault(self, query):
        chance = random.Random(zlib.crc32(f"{self.name} {query}".encode()))
        faults = ["wall", "500", "stall", *(["decoy"] if self.name == "bing" else [])]
        return chance.choice(faults) if chance.random() < self._share else None

    def __call__(self, seen):
        query = seen.params.get("q") or seen.params.get("p")
        if not query:
            return "<html><body>Home</body></html>"
        match self.fault(query):
            case "wall":
                return wall(self.name)
            case "500":
                return Reply("", 500)
            case "stall":
                return Reply("", delay=20)
            case "decoy":
                word = query.split()[0]
                rows = [(f"{word} {n}", f"https://{DECOY_HOST}/{n}", word) for n in range(10)]
            case _:
                rows = [(query, link, f"All about {query}.") for link in self._links(query)]
        return results_page(self.name, rows)


class CountedEngine:
    """Wraps a route, and notes when each request came."""

    def __init__(self, route):
        self._route, self._times = route, []

    def __call__(self, seen):
        self._times.append(time.monotonic())
        return self._route(seen)

    def peak(self, seconds):
        """The most requests in any window of this length."""
        counts = (sum(start <= t < start + seconds for t in self._times) for start in self._times)
        return max(counts, default=0)

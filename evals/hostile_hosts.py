"""How each client ends on a host that misbehaves, and whether its next call works."""

import asyncio
import threading
import time

import psutil

from evals.table import print_table
from local_websearch.api.errors import WebSearchError
from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.hostile import SPINNING_PAGE, Drip, gzip_bomb
from tests.support.networks import CLIENTS, HTTP_CLIENTS, named, network_with, sender
from tests.support.site import Reply, Site

TIMEOUT = 5
CASES = {
    "500 MB gzip bomb, HTML": gzip_bomb("text/html"),
    "500 MB gzip bomb, PDF": gzip_bomb("application/pdf"),
    "drip": lambda _: Reply(Drip()),
    "silence": Reply(delay=60),
    "redirect loop": Reply(status=302, headers={"Location": "/hostile"}),
}


class PeakMemory:
    """The most that this process grew, in MiB. The browser's own processes are not counted."""

    def __enter__(self):
        self._process = psutil.Process()
        self._before = self._peak = self._process.memory_info().rss
        self._done = threading.Event()
        self._sampler = threading.Thread(target=self._sample)
        self._sampler.start()
        return self

    def __exit__(self, *error):
        self._done.set()
        self._sampler.join()
        self.extra = (self._peak - self._before) / 2**20

    def _sample(self):
        while not self._done.wait(0.002):
            self._peak = max(self._peak, self._process.memory_info().rss)


async def outcome(call):
    try:
        return f"HTTP {(await call).status}"
    except WebSearchError as error:
        return str(error)


async def measure(send, site, reply):
    site.add("/hostile", reply)
    started = time.perf_counter()
    with PeakMemory() as memory:
        ending = await outcome(send(named(site, "/hostile"), timeout=TIMEOUT))
    seconds = time.perf_counter() - started
    return f"{seconds:.2f}", f"{memory.extra:.0f}", ending, await outcome(send(named(site)))


async def main():
    rows = []
    for client in CLIENTS if find_browser() else HTTP_CLIENTS:
        cases = CASES | ({"CPU spin": SPINNING_PAGE} if client == "browser" else {})
        with Site({"/": "<p>Fine</p>"}) as site:
            async with network_with() as network:
                send = sender(network, client)
                await send(named(site))
                for name, reply in cases.items():
                    rows.append((client, name, *await measure(send, site, reply)))
    header = ("Client", "Host", f"Seconds (of {TIMEOUT})", "Extra MiB", "Ending", "Next call")
    print_table(header, rows)


if __name__ == "__main__":
    asyncio.run(main())

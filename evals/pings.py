"""How long `ping` waits while 200 pages are fetched at once, over stdio and over HTTP.

python -m evals.pings
"""

import http.client
import json
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from evals.table import print_table
from tests.support.command import Session, environment
from tests.support.http_server import HEADERS, http_server, request
from tests.support.pages import article
from tests.support.site import Site

CALLS, ROUNDS = 200, 5
PING = json.dumps({"jsonrpc": "2.0", "id": 0, "method": "ping"})


def main():
    runs = {"stdio": [], "HTTP": []}
    with Site({"*": article()}) as site:
        for _ in range(ROUNDS):
            for name, measure in (("stdio", over_stdio), ("HTTP", over_http)):
                with tempfile.TemporaryDirectory() as home:
                    runs[name].append(measure(environment(home), site))
    rows = [
        (
            name,
            sum(len(pings) for pings, _ in each),
            round(statistics.median(took for pings, _ in each for took in pings)),
            round(statistics.median(max(pings) for pings, _ in each)),
            round(statistics.median(seconds for _, seconds in each), 1),
        )
        for name, each in runs.items()
    ]
    print_table(("Over", "Pings", "Median ms", "A round's worst, median", "All calls, s"), rows)


def over_stdio(env, site):
    with Session(env) as session:
        session.call("fetch_content", url=f"{site.url}/first")
        began = time.perf_counter()
        calls = [session.begin("fetch_content", url=f"{site.url}/{n}") for n in range(CALLS)]
        pings = session.pings_during(calls)
        assert not any(session.result(call).is_error for call in calls)
        return pings, time.perf_counter() - began


def over_http(env, site):
    def fetching(path):
        params = {"name": "fetch_content", "arguments": {"url": f"{site.url}/{path}"}}
        return json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})

    def read_all(connections):
        for connection in connections:
            with closing(connection):
                assert b"# Tides" in connection.getresponse().read()

    with http_server(env) as port, ThreadPoolExecutor(1) as reader:
        request(port, "/mcp", fetching("first"))
        began = time.perf_counter()
        connections = [http.client.HTTPConnection("127.0.0.1", port) for _ in range(CALLS)]
        for number, connection in enumerate(connections):
            connection.request("POST", "/mcp", fetching(number).encode(), HEADERS)
        replies, pings = reader.submit(read_all, connections), []
        while not replies.done():
            sent = time.perf_counter()
            assert '"result":{}' in request(port, "/mcp", PING)[1]
            pings.append((time.perf_counter() - sent) * 1000)
            time.sleep(0.02)
        replies.result()
        return pings, time.perf_counter() - began


if __name__ == "__main__":
    main()

"""Times us beside two other servers, interleaved over stdio on the same pages.

python -m evals.speed

Linux, with `unshare` and `ip`: once the peers are installed, it runs where only loopback exists.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import psutil

from evals.installing import install
from evals.material import labelled_pages
from evals.table import print_table
from local_websearch import Source
from local_websearch_plugins.inspectors.html.judging import inspect
from tests.support.command import COMMAND, Session, environment
from tests.support.site import Reply, Site

PEERS = {"duckduckgo-mcp-server": "0.7.0", "free-search-mcp": "0.16.0"}
PEER_SETTINGS = {
    "DDG_ALLOW_PRIVATE_URLS": 1,
    "DDG_FETCH_RPM": 100_000,
    "SEARCH_MCP_ALLOW_PRIVATE_HOSTS": "true",
    "SEARCH_MCP_FETCH_RATE_LIMIT_PER_MINUTE": 100_000,
    "SEARCH_MCP_PREWARM": "false",
}
BARE_SERVER = """
import anyio
from mcp import stdio_server, types
from mcp.server import Server

async def no_tools(context, params):
    return types.ListToolsResult(tools=[])

async def main():
    server = Server("bare", version="0", on_list_tools=no_tools)
    async with stdio_server() as streams:
        await server.run(*streams, server.create_initialization_options())

anyio.run(main)
"""
US, BARE = "local-websearch-mcp", "bare SDK server"
STARTS, BURSTS = 9, 3


@dataclass(frozen=True)
class Contender:
    command: list
    tool: str | None


def main():
    if sys.argv[1:]:
        measure(Path(sys.argv[1]))
        return
    with tempfile.TemporaryDirectory() as folder:
        for name, version in PEERS.items():
            install(Path(folder, name), f"{name}=={version}")
        isolated = 'ip link set lo up && exec "$0" -m evals.speed "$1"'
        command = ["unshare", "--map-root-user", "--net", "sh", "-c", isolated, sys.executable]
        sys.exit(subprocess.call([*command, folder]))


def measure(peers):
    tools = dict(zip(PEERS, ("fetch_content", "fetch"), strict=True))
    contenders = {
        US: Contender([COMMAND], "fetch_content"),
        **{name: Contender([peers / name / "bin" / name], tools[name]) for name in PEERS},
        BARE: Contender([sys.executable, "-c", BARE_SERVER], None),
    }
    pages = [page for name in ("articles", "wcxb", "manuals") for page in labelled_pages(name)]
    pages = list(filter(is_readable, pages))
    figures = defaultdict(lambda: defaultdict(list))
    with ExitStack() as stack:
        site = stack.enter_context(Site())
        urls = [site.add(f"/page/{n}", Reply(page["html"])) for n, page in enumerate(pages)]

        def start(name):
            home = stack.enter_context(tempfile.TemporaryDirectory())
            env = environment(home, ENABLE_MODELS=None, ENABLE_BROWSER="false", **PEER_SETTINGS)
            return stack.enter_context(Session(env, contenders[name].command, cwd=home))

        for name in list(contenders) * STARTS:
            began = time.perf_counter()
            (session := start(name)).request("tools/list").result(60)
            figures["Start to `tools/list`, ms"][name].append(since(began))
            memory = psutil.Process(session.process.pid).memory_info().rss / 2**20
            figures["Idle memory, MiB"][name].append(memory)
            session.close()
        servers = {name: (start(name), each.tool) for name, each in contenders.items() if each.tool}
        one_by_one(servers, urls[1], urls[::6], figures)
        for burst in range(BURSTS):
            for name, (session, tool) in servers.items():
                all_at_once(session, tool, urls[2 + burst :: 12][:50], figures, name)
    report(figures, list(contenders))


def is_readable(page):
    """A few were saved as bot walls or empty shells, for which an error is the right answer."""
    found = inspect(Source(url=page["url"], body=page["html"]))
    return found.visible_characters and not (found.challenge or found.script_shell)


def since(began):
    return (time.perf_counter() - began) * 1000


def one_by_one(servers, warm_up, urls, figures):
    for session, tool in servers.values():
        session.call(tool, url=warm_up)
    for url in urls:
        for name, (session, tool) in servers.items():
            for measure_name in ("New page, median ms", "Repeat call, median ms"):
                began = time.perf_counter()
                session.call(tool, url=url)
                figures[measure_name][name].append(since(began))


def all_at_once(session, tool, urls, figures, name):
    time.sleep(3)  # Whatever the last server still does in the background is not this one's.
    began = time.perf_counter()
    calls = [session.begin(tool, url=url) for url in urls]
    pings = session.pings_during(calls)
    figures["50 at once, ms"][name].append(since(began))
    figures["50 at once, worst `ping`, ms"][name].append(max(pings))
    figures["50 at once, errors"][name].append(sum(session.result(c).is_error for c in calls))


def report(figures, names):
    rows = []
    for measure_name, samples in figures.items():
        summary = sum if "errors" in measure_name else statistics.median
        summary = max if "worst" in measure_name else summary
        values = {name: summary(each) for name, each in samples.items()}
        best_peer = min(values[name] for name in PEERS)
        cells = [f"{values[n]:.{int(0 < values[n] < 100)}f}" if n in values else "" for n in names]
        ratio = "" if summary is sum else f"{values[US] / best_peer:.2f}"
        rows.append((measure_name, *cells, ratio))
    print_table(("Measure", *names, "Ours over the better peer's"), rows)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()

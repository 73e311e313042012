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
from tests.support.command import COMMAND, Session, environment
from tests.support.heavy import site_plan
from tests.support.pages import article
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
IDLE_SECONDS = 40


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
            figures["Idle memory, MiB"][name].append(memory(session))
            session.close()
        servers = {name: (start(name), each.tool) for name, each in contenders.items() if each.tool}
        one_by_one(servers, urls[1], urls[::6], figures)
        for burst in range(BURSTS):
            for name, (session, tool) in servers.items():
                all_at_once(session, tool, urls[2 + burst :: 12][:50], figures, name)
        time.sleep(IDLE_SECONDS)
        for name, (session, _) in servers.items():
            figures["Memory once idle again, MiB"][name].append(memory(session))
        for _ in range(BURSTS):
            beside_the_worst(start(US), site, figures)
    report(figures, list(contenders), peers)
    print(f"{len(urls[::6])} pages one by one; {BURSTS} bursts; {STARTS} starts.")


def memory(session):
    """Of the server and its children."""
    server = psutil.Process(session.process.pid)
    return sum(each.memory_info().rss for each in (server, *server.children(True))) / 2**20


def beside_the_worst(session, site, figures):
    """On a new server, so that the small page also waits for a worker to start."""
    plan = site.add("/plan.pdf", Reply(site_plan(12_000_000), media_type="application/pdf"))
    worst = session.begin("fetch_content", url=plan)
    time.sleep(0.5)
    began = time.perf_counter()
    assert not session.call("fetch_content", url=site.add("/small", article())).is_error
    assert not worst.done()
    figures["A small page beside the site plan, worst ms"][US].append(since(began))
    session.result(worst)
    session.close()


def since(began):
    return (time.perf_counter() - began) * 1000


def one_by_one(servers, warm_up, urls, figures):
    for session, tool in servers.values():
        session.call(tool, url=warm_up)
    for url in urls:
        for name, (session, tool) in servers.items():
            for measure_name in ("New page, median ms", "Repeat call, median ms"):
                began = time.perf_counter()
                result = session.call(tool, url=url)
                figures[measure_name][name].append(since(began))
            figures["New page, errors"][name].append(failed(result))


def failed(result):
    """One peer reports its failures as successes that start with this word."""
    return result.is_error or result.text.startswith("Error")


def all_at_once(session, tool, urls, figures, name):
    time.sleep(3)  # Whatever the last server still does in the background is not this one's.
    began = time.perf_counter()
    calls = [session.begin(tool, url=url) for url in urls]
    pings = session.pings_during(calls)
    figures["50 at once, ms"][name].append(since(began))
    figures["50 at once, worst `ping`, ms"][name].append(max(pings))
    figures["50 at once, errors"][name].append(sum(failed(session.result(c)) for c in calls))


def sdk_version(environment_folder):
    (about,) = environment_folder.glob("lib/*/site-packages/mcp-[0-9]*.dist-info")
    return about.stem.removeprefix("mcp-")


def report(figures, names, peers):
    rows = []
    for measure_name, samples in figures.items():
        summary = sum if "errors" in measure_name else statistics.median
        summary = max if "worst" in measure_name else summary
        values = {name: summary(each) for name, each in samples.items()}
        best_peer = min((values[name] for name in PEERS if name in values), default=None)
        cells = [f"{values[n]:.{int(0 < values[n] < 100)}f}" if n in values else "" for n in names]
        ratio = "" if summary is sum or not best_peer else f"{values[US] / best_peer:.2f}"
        rows.append((measure_name, *cells, ratio))
    versions = {name: sdk_version(peers / name) for name in PEERS} | {
        US: sdk_version(Path(sys.prefix))
    }
    rows.append(
        ("Version of the MCP SDK", *(versions.get(name, versions[US]) for name in names), "")
    )
    print_table(("Measure", *names, "Ours over the better peer's"), rows)
    print(f"\nLoad average {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores.")


if __name__ == "__main__":
    main()

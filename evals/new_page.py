"""What a new page costs over stdio, one at a time and 50 at once, beside another installation.

The servers take turns on the same pages, so that the machine's load bears on all alike.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from evals.material import labelled_pages
from evals.table import print_table
from tests.support.command import COMMAND, Session, environment
from tests.support.site import Reply, Site

AT_ONCE = 50
_INDEXING_SECONDS = 4
"""A server indexes its new pages after a second's quiet, which must not fall in another's turn."""


def cpu_ms(processes):
    """Linux counts each thread's time in nanoseconds, where psutil's is in hundredths."""
    total = 0
    for process in processes:
        for thread in Path(f"/proc/{process.pid}/task").glob("*/schedstat"):
            with suppress(OSError):
                total += int(thread.read_text().split()[0])
    return total / 1e6


@contextmanager
def measuring(session, figures, title):
    server = psutil.Process(session.process.pid)
    parts = {"the server's CPU": [server], "its workers' CPU": server.children()}
    before = {part: cpu_ms(processes) for part, processes in parts.items()}
    began = time.perf_counter()
    yield
    figures[f"{title}, ms"].append((time.perf_counter() - began) * 1000)
    parts["its workers' CPU"] = server.children()
    spent = {part: cpu_ms(processes) - before[part] for part, processes in parts.items()}
    figures[f"{title}: CPU ms"].append(sum(spent.values()))
    for part, ms in spent.items():
        figures[f"{title}: {part}"].append(ms)


def all_at_once(session, urls):
    for call in [session.begin("fetch_content", url=url) for url in urls]:
        session.result(call)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", nargs="*", default=[], help="other installations' commands")
    parser.add_argument("--bursts", type=int, default=3)
    arguments = parser.parse_args()
    commands = [COMMAND, *arguments.beside]
    pages = [page for name in ("articles", "wcxb", "manuals") for page in labelled_pages(name)]
    figures = [defaultdict(list) for _ in commands]
    with ExitStack() as stack:
        site = stack.enter_context(Site())
        urls = [site.add(f"/page/{n}", Reply(page["html"])) for n, page in enumerate(pages)]
        sessions = []
        for command in commands:
            home = stack.enter_context(tempfile.TemporaryDirectory())
            env = environment(home, ENABLE_BROWSER=False, WORKER_IDLE_SECONDS=600)
            sessions.append(stack.enter_context(Session(env, [command], cwd=home)))
        servers = list(zip(sessions, figures, strict=True))
        for session in sessions:
            all_at_once(session, urls[1::120])
        time.sleep(_INDEXING_SECONDS)
        for url in urls[::6]:
            servers.reverse()
            for session, own in servers:
                with measuring(session, own, "A new page"):
                    session.call("fetch_content", url=url)
        for burst in range(arguments.bursts):
            for session, own in servers:
                time.sleep(_INDEXING_SECONDS)
                with measuring(session, own, f"{AT_ONCE} at once"):
                    all_at_once(session, urls[2 + burst :: 12][:AT_ONCE])
    rows = []
    for measure in figures[0]:
        ours, *others = (median(each[measure]) for each in figures)
        rows.append((measure, f"{ours:.1f}", *(f"{x:.1f} ({x / ours:.2f} times)" for x in others)))
    print_table(("Median", "This one", *arguments.beside), rows)
    print(f"{len(urls[::6])} pages one by one; {arguments.bursts} bursts.")


if __name__ == "__main__":
    main()

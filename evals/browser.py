"""The browser pool, over stdio: a warm render against the first, and 100 renders without a leak.

`--beside COMMAND` instead times warm renders by this and another installation, turn about.
"""

import argparse
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from statistics import median

import psutil

from evals.table import print_table
from tests.support.command import COMMAND, Session, environment
from tests.support.pages import manual
from tests.support.processes import descendants, renderers, still_running
from tests.support.site import Site

RENDERS, AT_ONCE, WARM_RENDERS, SERVERS, COMPARED_RENDERS = 100, 8, 7, 5, 9


def page(request):
    return f"<p id=p></p><script>p.append('built ' + {request.params['n']} + '.')</script>"


def long_page(request):
    return manual().replace("<h2", f"{page(request)}<h2", 1)


def spying_page(request):
    return f"{long_page(request)}<script>onscroll = () => document.title = scrollY</script>"


@contextmanager
def rendering(command=COMMAND, **variables):
    """A new server, and a function that returns a render's seconds, or None if it failed."""
    with (
        tempfile.TemporaryDirectory() as home,
        Site({"/": page, "/manual": long_page, "/spy": spying_page}) as site,
        Session(environment(home, **variables), command=(command,)) as session,
    ):

        def render(number, path="/"):
            began = time.perf_counter()
            reply = session.call("fetch_content", url=f"{site.url}{path}?n={number}", mode="render")
            return time.perf_counter() - began if f"built {number}." in reply.text else None

        yield session.process.pid, render


def first_and_warm(wait_until):
    firsts, warms = [], []
    for _ in range(SERVERS):
        with rendering(FETCH_WAIT_UNTIL=wait_until) as (_, render):
            firsts.append(render(0))
            warms += [render(1 + number) for number in range(WARM_RENDERS)]
    first, warm = median(firsts), median(warms)
    return f"First; warm, `{wait_until}`", f"{first:.2f} s; {warm:.2f} s: {first / warm:.1f} times"


def settled_renderers(pid):
    time.sleep(3)
    return len(renderers(descendants(pid)))


def cpu_seconds(pid):
    """What a server and all its descendants have used, with those that have ended."""
    total, server = 0, psutil.Process(pid)
    for process in (server, *server.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total


def compare(other):
    rows = []
    pages = {"One line": "/", "A manual": "/manual", "A manual that heeds scrolling": "/spy"}
    with rendering() as (own_pid, ours), rendering(other) as (other_pid, theirs):
        pids = own_pid, other_pid
        ours(0), theirs(0)
        for name, path in pages.items():
            pairs, spent = [], [cpu_seconds(pid) for pid in pids]
            for number in range(1, 1 + COMPARED_RENDERS):
                pairs.append([])
                for render in (ours, theirs):
                    time.sleep(1)  # The other server opens its next tab meanwhile.
                    pairs[-1].append(render(number, path))
            own, others = map(median, zip(*pairs, strict=True))
            cpu = [
                (cpu_seconds(p) - s) / COMPARED_RENDERS for p, s in zip(pids, spent, strict=True)
            ]
            rows.append((name, *(f"{each:.2f}" for each in (own, others, own / others, *cpu))))
    print_table(("Page", "This, median s", "The other", "Ratio", "This, CPU s", "The other"), rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", metavar="COMMAND")
    if other := parser.parse_args().beside:
        compare(other)
        return
    rows = [first_and_warm("networkidle"), first_and_warm("domcontentloaded")]
    with rendering() as (pid, render), ThreadPoolExecutor(AT_ONCE) as pool:
        render(RENDERS)
        before, began = settled_renderers(pid), time.perf_counter()
        failures = list(pool.map(render, range(RENDERS))).count(None)
        seconds = time.perf_counter() - began
        after, processes = settled_renderers(pid), descendants(pid)
    time.sleep(1)
    rows += [
        (f"{RENDERS} renders, {AT_ONCE} at a time", f"{seconds:.1f} s, {failures} failures"),
        ("Renderer processes before; after", f"{before}; {after}"),
        ("Processes left after the server", len(still_running(processes))),
    ]
    print_table(("Measure", "Value"), rows)


if __name__ == "__main__":
    main()

"""Time and memory through the server: large pages, many pages, and a page nested too deeply."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from evals.material import labelled_pages
from tests.support.command import Session, environment
from tests.support.site import Reply, Site

MEGABYTE = 1_000_000
PROSE = "The gauge reads the water level once a minute, and sends it to the harbour office. "
KINDS = {
    "manual": (
        "",
        (
            '<section id="s{n}"><h2>Option {n}<a class="headerlink" href="#s{n}">¶</a></h2>'
            f'<p>{PROSE * 2}See <a href="/o/{{n}}"><code>option_{{n}}</code></a>.</p>'
            '<ul><li>First point<li>Second point</ul><pre class="language-py">set({n})\nrun()</pre>'
            "<table><tr><th>Name<th>Value<tr><td>rate<td>{n}</table></section>"
        ),
    ),
    "thread": (
        "",
        (
            '<div class="post" id="p{n}"><div class="author"><a href="/u/{n}">user{n}</a></div>'
            f'<div class="body"><p>{PROSE}Reading {{n}}.</p></div></div>'
        ),
    ),
    "table": (
        "<table><tr><th>Day<th>Port<th>Height<th>Remark",
        "<tr><td>{n}</td><td>Dover</td><td>6.{n}</td><td>High water, as forecast</td></tr>",
    ),
}


def page_of(kind, size):
    opening, unit = KINDS[kind]
    units = (unit.format(n=n) for n in range(size // len(unit.format(n=150_000).encode())))
    return f"<title>Tides</title><main><h1>Tides</h1>{opening}{''.join(units)}"


@contextmanager
def serving():
    with (
        tempfile.TemporaryDirectory() as home,
        Site() as site,
        Session(environment(home, ENABLE_BROWSER="false")) as session,
    ):
        session.call("fetch_content", url=site.add("/warm", page_of("manual", 5_000)))
        yield site, session


def timed_fetch(site, session, html):
    url, began = site.add(f"/{len(site.requests)}", Reply(html)), time.perf_counter()
    result = session.call("fetch_content", url=url)
    return time.perf_counter() - began, result


def peak_mib(session, running):
    """Of the server or a child, while a call runs: a worker that has grown large is then ended."""
    server, peak = psutil.Process(session.process.pid), 0
    while not running.done():
        for process in (server, *server.children(recursive=True)):
            with suppress(OSError, IndexError):
                status = Path(f"/proc/{process.pid}/status").read_text()  # Linux only.
                peak = max(peak, int(status.partition("VmHWM:")[2].split()[0]) // 1024)
        time.sleep(0.02)
    return peak


def large_pages():
    for kind in KINDS:
        with serving() as (site, session):
            small = median(timed_fetch(site, session, page_of(kind, MEGABYTE))[0] for _ in range(3))
        with serving() as (site, session), ThreadPoolExecutor(1) as thread:
            running = thread.submit(timed_fetch, site, session, page_of(kind, 10 * MEGABYTE))
            peak = peak_mib(session, running)
            large, result = running.result()
            assert not result.is_error, result.text
        yield f"10 MB against 1 MB {kind}: time", f"{large / small:.1f}x ({large:.1f} s)", ""
        yield f"10 MB {kind}: the worker's peak MiB", peak, ""


def rows():
    yield from large_pages()
    with serving() as (site, session):
        seconds, result = timed_fetch(site, session, "<div>" * 1_000_000)
        assert "5,000" in result.text
        yield "A page nested past the limit is refused in, s", f"{seconds:.2f}", ""
        pages = labelled_pages("wcxb")[::11][:50]
        urls = [site.add(f"/{page['id']}.html", Reply(page["html"])) for page in pages]
        pings = session.pings_during([session.begin("fetch_content", url=url) for url in urls])
        yield "Worst `ping` while 50 pages are extracted, ms", f"{max(pings):.0f}", ""

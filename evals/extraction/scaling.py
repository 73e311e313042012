"""Time and memory on a 10 MB page, against a 1 MB page of the same kind."""

import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks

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
    units = (unit.format(n=n) for n in range(size // len(unit.format(n=99_999).encode())))
    html = f"<title>Tides</title><main><h1>Tides</h1>{opening}{''.join(units)}"
    return Source(url="https://example.com/", body=html.encode(), charset="utf-8")


def measure(kind):
    """The seconds for each size, and the peak MiB of the process, which is a fresh one."""
    extractor = build(Blocks)

    def seconds(size):
        source, start = page_of(kind, size), time.process_time()
        extractor.extract(source)
        return time.process_time() - start

    small = median(seconds(MEGABYTE) for _ in range(5))
    large = seconds(10 * MEGABYTE)
    # Linux only. `getrusage` would count the parent's memory from before the spawn.
    status = Path("/proc/self/status").read_text()
    return small, large, int(status.partition("VmHWM:")[2].split()[0]) / 1024


def rows():
    for kind in KINDS:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            small, large, peak = pool.submit(measure, kind).result()
        yield f"10 MB against 1 MB {kind}: time", "15x", f"{large / small:.1f}x ({large:.1f} s)", ""
        yield f"10 MB {kind}: peak MiB", 500, f"{peak:.0f}", ""

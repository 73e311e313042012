"""The browser pool: a warm render against the first, and a hundred renders without a leak."""

import asyncio
import statistics
import time

from evals.table import print_table
from tests.support.networks import named, network_with, sender
from tests.support.processes import descendants, eventually, renderers, still_running
from tests.support.site import Site

RENDERS, AT_ONCE, WARM_RENDERS = 100, 8, 7


def page(request):
    return f"<p id=p></p><script>p.append('built ' + {request.params['n']} + '.')</script>"


async def timed(render, site, number):
    started = time.perf_counter()
    reply = await render(named(site), params={"n": str(number)})
    if f"built {number}." not in reply.text:
        raise AssertionError(f"render {number} has the wrong text")
    return time.perf_counter() - started


async def many(render, site):
    """Returns the failures."""
    slots = asyncio.Semaphore(AT_ONCE)

    async def one(number):
        async with slots:
            await timed(render, site, number)

    outcomes = await asyncio.gather(*map(one, range(RENDERS)), return_exceptions=True)
    return [outcome for outcome in outcomes if outcome]


async def settled_renderers():
    await asyncio.sleep(3)
    return len(renderers(descendants()))


async def main():
    with Site({"/": page}) as site:
        async with network_with(wait_until="networkidle") as network:
            render = sender(network, "browser")
            first = await timed(render, site, 0)
            warm = statistics.median([await timed(render, site, n) for n in range(WARM_RENDERS)])
            before = await settled_renderers()
            started = time.perf_counter()
            failures = await many(render, site)
            seconds = time.perf_counter() - started
            after = await settled_renderers()
            processes = descendants()
    await eventually(lambda: not still_running(processes), seconds=1)
    print_table(
        ("Measure", "Value"),
        [
            ("First render", f"{first:.2f} s"),
            (f"Warm render, median of {WARM_RENDERS} in a row", f"{warm:.2f} s"),
            ("First / warm", f"{first / warm:.1f}"),
            (f"{RENDERS} renders, {AT_ONCE} at a time", f"{seconds:.1f} s"),
            ("Failures", f"{len(failures)} {failures[0] if failures else ''}"),
            ("Renderer processes before and after", f"{before}, {after}"),
            ("Processes left after closing", len(still_running(processes))),
        ],
    )


if __name__ == "__main__":
    asyncio.run(main())

"""Measures `blocks` beside trafilatura: `python -m evals.extraction`."""

import asyncio

from evals import long_pages
from evals.extraction import quality, scaling
from evals.table import print_table


def questions():
    measure = f"{len(long_pages.questions())} questions answered within 4,000 characters, by BM25"
    yield measure, f"{asyncio.run(long_pages.share_answered()):.0%}", ""


if __name__ == "__main__":
    print_table(
        ("Measure", "blocks", "trafilatura"),
        [*quality.rows(), *questions(), *scaling.rows()],
    )

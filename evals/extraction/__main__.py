"""Measures `blocks` beside trafilatura: `python -m evals.extraction`."""

from evals.extraction import quality, scaling
from evals.table import print_table

SECTIONS = (quality.rows, scaling.rows)
"""Each yields rows of the table."""

if __name__ == "__main__":
    print_table(
        ("Measure", "Target", "blocks", "trafilatura"),
        [row for section in SECTIONS for row in section()],
    )

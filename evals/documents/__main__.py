"""Measures the reading of documents beside liteparse: `python -m evals.documents [PART...]`."""

import sys

from evals.documents import exports, manuals, office, pdfs, scans, sizes, typeset
from evals.table import print_table

PARTS = {
    "pdfs": pdfs,
    "typeset": typeset,
    "exports": exports,
    "manuals": manuals,
    "office": office,
    "sizes": sizes,
    "scans": scans,
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"No part is called {unknown.pop()}. The parts: {', '.join(PARTS)}.")
    rows = [row for name in sys.argv[1:] or PARTS for row in PARTS[name].rows()]
    print_table(("Measure", "Ours", "liteparse"), rows)

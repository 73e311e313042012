"""Tables, headings, reading order and CPU time, on the labelled PDFs."""

import json
import time
from collections import Counter

import pypdfium2

from evals.documents.readers import liteparse, ours, scorer
from evals.material import material

READERS = (ours, liteparse)
ROUNDS = 3


def rows():
    folder = material("documents") / "pdf"
    entries = json.loads((folder / "index.json").read_text())
    read, seconds, pages = {reader: [] for reader in READERS}, Counter(), 0
    for entry in entries:
        body = (folder / f"{entry['id']}.pdf").read_bytes()
        truths = [(folder / name).read_bytes() for name in entry["truth"]]
        pages += len(pypdfium2.PdfDocument(body))
        for reader in READERS:
            least, markdown = min(_timed(reader, body) for _ in range(ROUNDS))
            seconds[reader] += least
            read[reader].append((entry["suite"], truths, markdown))
    scores = [scorer().score(read[reader]) for reader in READERS]
    counts = Counter(entry["suite"] for entry in entries)

    def figures(name):
        return [f"{score[name]:.3f}" for score in scores]

    for measure, name in (("F1", "tables"), ("precision", "precision"), ("recall", "recall")):
        yield f"Tables, {counts['icdar2013']} PDFs: {measure}", *figures(f"icdar2013 {name}")
    for label, measure in (("Headings F1", "headings"), ("Reading order", "order")):
        for suite, kind in (("readoc_arxiv", "papers"), ("readoc_github", "READMEs")):
            yield f"{label}, {counts[suite]} {kind}", *figures(f"{suite} {measure}")
    times = (f"{seconds[reader] / pages * 1000:.1f} ms" for reader in READERS)
    yield f"CPU time a page, on those {pages} pages", *times


def _timed(reader, body):
    start = time.process_time()
    markdown = reader(body)
    return time.process_time() - start, markdown

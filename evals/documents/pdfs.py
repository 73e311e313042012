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

    def figures(*names):
        return ["; ".join(f"{score[name]:.3f}" for name in names) for score in scores]

    texts = f"{counts['readoc_arxiv']} papers; {counts['readoc_github']} READMEs"
    yield f"Tables F1, {counts['icdar2013']} PDFs", "0.90", *figures("icdar2013 tables")
    for measure, target in (("headings", "0.92; 0.96"), ("order", "0.865; 0.96")):
        label = "Headings F1" if measure == "headings" else "Order"
        yield (
            f"{label}: {texts}",
            target,
            *figures(f"readoc_arxiv {measure}", f"readoc_github {measure}"),
        )
    mine, theirs = (seconds[reader] / pages * 1000 for reader in READERS)
    times = f"{mine:.1f} ms ({mine / theirs:.2f} times)", f"{theirs:.1f} ms"
    yield f"CPU time a page, {pages} pages", "twice liteparse's", *times


def _timed(reader, body):
    start = time.process_time()
    markdown = reader(body)
    return time.process_time() - start, markdown

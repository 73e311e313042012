"""F1, structure kept and CPU time on the labelled pages.

Each page is read by the shipped extractor, with a model trained without any page of its host.
"""

import runpy
import time
import zlib
from collections import defaultdict
from statistics import median, quantiles

import trafilatura

from evals.extraction import train
from evals.material import labelled_pages, material
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks

FOLDS = 5
F1_TARGETS = {"articles": 0.965, "wcxb": 0.85, "manuals": 0.993}
STRUCTURE_TARGETS = {"code": 0.97, "headings": 0.97, "links": 0.97, "tables": 0.95}


def fold_of(host):
    return zlib.crc32(host.encode()) % FOLDS


def cross_validated():
    """A function from a page to its Markdown."""
    examples = train.examples()
    extractors = [build(Blocks) for _ in range(FOLDS)]
    for fold, extractor in enumerate(extractors):
        extractor.model = train.fit([each for each in examples if fold_of(each.host) != fold])

    def read(page):
        document = extractors[fold_of(train.host_of(page))].extract(train.source_of(page))
        return document.content if document else ""

    return read


def by_trafilatura(page):
    options = {"output_format": "markdown", "include_links": True}
    return trafilatura.extract(page["html"].decode(), url=page["url"] or None, **options) or ""


def rows():
    score = runpy.run_path(str(material("pages") / "score.py"))["score"]
    readers = (cross_validated(), by_trafilatura)
    times, reports = defaultdict(list), {}
    for collection, target in F1_TARGETS.items():
        outputs = defaultdict(dict)
        for page in labelled_pages(collection):
            for read in readers:  # In turn, so that a busy moment slows both.
                start = time.process_time()
                outputs[read][page["id"]] = read(page)
                times[read].append(1000 * (time.process_time() - start))
        truth = material("pages") / collection / "truth.json"
        reports[collection] = [score(outputs[read], truth) for read in readers]
        yield f"F1, {collection}", target, *(f"{r.overall.f1:.3f}" for r in reports[collection])
    for kind in reports["wcxb"][0].by_type:
        yield f"F1, wcxb: {kind}", "", *(f"{r.by_type[kind].f1:.3f}" for r in reports["wcxb"])
    for kind, target in STRUCTURE_TARGETS.items():
        counts = (report.structure[kind] for report in reports["manuals"])
        yield f"manuals: {kind} kept", f"{target:.0%}", *(f"{a / b:.1%}" for a, b in counts)
    ours, theirs = (median(times[read]) for read in readers)
    yield "Median CPU time, ms", "", f"{ours:.1f}", f"{theirs:.1f}"
    yield "Median CPU time against trafilatura's", "0.333", f"{ours / theirs:.3f}", "1"
    yield "95th percentile, ms", "", *(f"{quantiles(times[r], n=20)[-1]:.0f}" for r in readers)

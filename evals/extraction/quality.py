"""F1, structure kept and CPU time on the labelled pages.

Each page is read by the shipped extractor, with a model trained without any page of its host.
"""

import time
import zlib
from collections import defaultdict
from statistics import fmean, median, quantiles

import trafilatura

from evals.extraction import train
from evals.extraction.scoring import Rendered, shingle_f1, word_f1
from evals.material import labelled_pages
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
    readers = (cross_validated(), by_trafilatura)
    times = defaultdict(list)
    for collection, target in F1_TARGETS.items():
        pages, outputs = labelled_pages(collection), defaultdict(list)
        for page in pages:
            for read in readers:  # In turn, so that a busy moment slows both.
                start = time.process_time()
                markdown = read(page)
                times[read].append(1000 * (time.process_time() - start))
                outputs[read].append((Rendered(markdown), page))
        yield from scores(collection, target, outputs.values())
    ours, theirs = (median(times[read]) for read in readers)
    yield "Median CPU time, ms", "", f"{ours:.1f}", f"{theirs:.1f}"
    yield "Median CPU time against trafilatura's", "0.333", f"{ours / theirs:.3f}", "1"
    yield "95th percentile, ms", "", *(f"{quantiles(times[r], n=20)[-1]:.0f}" for r in readers)


def scores(collection, target, outputs):
    """`outputs` has, for each reader, its rendered Markdown beside each page."""

    def f1(kind=None):
        measure = shingle_f1 if collection == "articles" else word_f1
        for output in outputs:
            pairs = [
                (got.text, page["text"]) for got, page in output if kind in (None, page["type"])
            ]
            yield f"{measure(pairs):.3f}"

    yield f"F1, {collection}", target, *f1()
    if collection == "wcxb":
        for kind in sorted({page["type"] for output in outputs for _, page in output}):
            yield f"F1, wcxb: {kind}", "", *f1(kind)
    if collection == "manuals":
        kept = [[got.kept(page) for got, page in output] for output in outputs]
        for kind, least in STRUCTURE_TARGETS.items():
            shares = (fmean(flag for page in pages for flag in page[kind]) for pages in kept)
            yield f"manuals: {kind} kept", f"{least:.0%}", *(f"{share:.1%}" for share in shares)

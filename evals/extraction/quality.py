"""F1, facts and structure kept, and CPU time on the labelled pages.

Each page is read by the shipped extractor, with a model trained without any page of its host.
F1 and structure are means over several seeds of the training. The rest is measured with the first.
"""

import re
import time
import zlib
from collections import defaultdict
from statistics import fmean, median, quantiles

import trafilatura

from evals.extraction import train, wanted
from evals.extraction.scoring import Rendered, shingle_f1, word_f1
from evals.material import labelled_pages
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.html.facts import LABEL

FOLDS = 5
SEEDS = 5
"""One seed's F1 is off by up to 0.003, which is more than most changes gain."""
DECLARED = re.compile(f"{LABEL}.*")


def fold_of(host):
    return zlib.crc32(host.encode()) % FOLDS


def cross_validated(examples, seed):
    """A function from a page to its Markdown."""
    extractors = [build(Blocks) for _ in range(FOLDS)]
    for fold, extractor in enumerate(extractors):
        extractor.model = train.fit([each for each in examples if fold_of(each.host) != fold], seed)

    def read(page):
        document = extractors[fold_of(train.host_of(page))].extract(train.source_of(page))
        return document.content if document else ""

    return read


def by_trafilatura(page):
    options = {"output_format": "markdown", "include_links": True}
    return trafilatura.extract(page["html"].decode(), url=page["url"] or None, **options) or ""


def rows():
    examples = train.examples()
    first, *others = (cross_validated(examples, seed) for seed in range(SEEDS))
    readers = (first, by_trafilatura)
    times, replies = defaultdict(list), defaultdict(list)
    for collection in train.COLLECTIONS:
        outputs = defaultdict(list)
        for page in labelled_pages(collection):
            for read in readers:  # In turn, so that a busy moment slows both.
                start = time.process_time()
                markdown = read(page)
                times[read].append(1000 * (time.process_time() - start))
                outputs[read].append((markdown, page))
                replies[read].append((markdown, page))
        outputs[first] += [(read(page), page) for _, page in outputs[first] for read in others]
        yield from scores(collection, outputs.values())
    yield from wanted.rows(replies.values())
    ours, theirs = (median(times[read]) for read in readers)
    yield "Median CPU time, ms", f"{ours:.1f}", f"{theirs:.1f}"
    yield "Median CPU time against trafilatura's", f"{ours / theirs:.3f}", "1"
    yield "95th percentile, ms", *(f"{quantiles(times[r], n=20)[-1]:.0f}" for r in readers)


def scores(collection, outputs):
    """`outputs` has, for each reader, its Markdown beside each page."""
    measure = shingle_f1 if collection == "articles" else word_f1
    rendered = [[(Rendered(markdown), page) for markdown, page in output] for output in outputs]

    def f1(kind=None):
        for output in rendered:
            pairs = [
                (got.text, page["text"]) for got, page in output if kind in (None, page["type"])
            ]
            yield f"{measure(pairs):.3f}"

    yield f"F1, {collection}", *f1()
    if collection == "wcxb":
        bare = [(DECLARED.sub("", got.text), page["text"]) for got, page in rendered[0]]
        yield "F1, wcxb, without the declared facts", f"{measure(bare):.3f}", ""
        for kind in sorted({page["type"] for _, page in rendered[0]}):
            yield f"F1, wcxb: {kind}", *f1(kind)
    if collection == "manuals":
        kept = [[got.kept(page) for got, page in output] for output in rendered]
        for kind in ("code", "headings", "links", "tables"):
            shares = (fmean(flag for page in pages for flag in page[kind]) for pages in kept)
            yield f"manuals: {kind} kept", *(f"{share:.1%}" for share in shares)

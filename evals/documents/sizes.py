"""Time and memory for large files, each read in a process of its own."""

import multiprocessing
import re
import time
from pathlib import Path

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.csv import Csv
from local_websearch_plugins.extractors.docx import Docx
from local_websearch_plugins.extractors.pdf import Pdf
from tests.support.documents import docx, drawn_pdf, text_at, word_table


def rows():
    for count, target in ((2_000, "2 s"), (20_000, "linear; 500 MiB")):
        table = word_table(
            [[f"cell {row} {column}" for column in range(8)] for row in range(count)]
        )
        last = f"cell {count - 1} 7"
        yield f"A Word table of {count:,} rows by 8", target, _cost(Docx, docx([table]), last), ""
    lines = (
        f"{row},name {row % 977},{row % 7}.5,2024-01-02,north quay,yes\n" for row in range(950_000)
    )
    body = "".join(("id,name,depth,day,place,open\n", *lines)).encode()
    yield f"A CSV file of {len(body) / 1e6:.0f} MB", "", _cost(Csv, body, "| 949999 |"), ""
    plan = "".join(
        f"{step % 600} {step % 787} m {step % 600} {step % 787 + 9} l S " for step in range(200_000)
    )
    body = drawn_pdf([plan + text_at(50, 700, "Site plan")])
    yield "A PDF page of 200,000 line segments", "", _cost(Pdf, body, "Site plan"), ""


def _cost(extractor, body, expected):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_measure, (extractor, body, expected))


def _measure(extractor, body, expected):
    start = time.process_time()
    source = Source(url="https://example.com/a", body=body, media_type=extractor.media_types[0])
    content = build(extractor).extract(source).content
    seconds = time.process_time() - start
    assert expected in content
    # getrusage would count the parent's memory at the time of the fork.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1])
    return f"{seconds:.1f} s; {peak / 1024:.0f} MiB"

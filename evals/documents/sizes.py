"""Time and memory for large files, each read in a process of its own."""

import multiprocessing
import re
import time
from datetime import date, timedelta
from itertools import chain
from pathlib import Path

from local_websearch import Source, TableRequest
from local_websearch.testing import build
from local_websearch_plugins.extractors.csv import Csv
from local_websearch_plugins.extractors.docx import Docx
from local_websearch_plugins.extractors.pdf import Pdf
from local_websearch_plugins.shared.markdown import pipe_table
from local_websearch_plugins.tables import queries
from tests.support.documents import docx, drawn_pdf, text_at, word_table

QUERY = """select place, count(*), max(id), max(name), avg(depth), min(day), sum(fee)
from t1 group by place order by 7 desc"""


def rows():
    for count in (2_000, 20_000):
        table = word_table(
            [[f"cell {row} {column}" for column in range(8)] for row in range(count)]
        )
        label = f"A Word table of {count:,} rows by 8"
        yield from _cost(label, _measure, Docx, docx([table]), f"cell {count - 1} 7")
    lines = (
        f"{row},name {row % 977},{row % 7}.5,2024-01-02,north quay,yes\n" for row in range(950_000)
    )
    body = "".join(("id,name,depth,day,place,open\n", *lines)).encode()
    yield from _cost(f"A CSV file of {len(body) / 1e6:.0f} MB", _measure, Csv, body, "| 949999 |")
    plan = "".join(
        f"{step % 600} {step % 787} m {step % 600} {step % 787 + 9} l S " for step in range(200_000)
    )
    body = drawn_pdf([plan + text_at(50, 700, "Site plan")])
    yield from _cost("A PDF page of 200,000 line segments", _measure, Pdf, body, "Site plan")
    for count in (100_000, 400_000):
        yield from _cost(f"SQL on {count:,} rows, using all 6 columns", _measure_query, count)


def _cost(label, measure, *arguments):
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        seconds, mebibytes = pool.apply(measure, arguments)
    yield f"{label}: CPU time", f"{seconds:.1f} s", ""
    yield "Its peak memory", f"{mebibytes:.0f} MiB", ""


def _measure_query(count):
    """Nearly every number differs, which is the slowest case: each distinct cell is read once."""
    first = date(1900, 1, 1)
    cells = (
        [
            str(row),
            f"name {row}",
            f"{row / 100:.2f}",
            f"{first + timedelta(row % 40_000):%d/%m/%Y}",
            f"quay {row % 7}",
            f"${row * 3:,}",
        ]
        for row in range(count)
    )
    content = pipe_table(chain([["id", "name", "depth", "day", "place", "fee"]], cells))
    start = time.process_time()
    reply = queries.answer(TableRequest(sql=QUERY), content)
    seconds = time.process_time() - start
    assert sum(row[-1] for row in reply.data["rows"]) == 3 * sum(range(count))
    return seconds, _peak()


def _measure(extractor, body, expected):
    start = time.process_time()
    source = Source(url="https://example.com/a", body=body, media_type=extractor.media_types[0])
    content = build(extractor).extract(source).content
    seconds = time.process_time() - start
    assert expected in content
    return seconds, _peak()


def _peak():
    # getrusage would count the parent's memory at the time of the fork.
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

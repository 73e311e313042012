"""Words lost from long manuals, against `pdftotext`. It downloads them with `apt-get`."""

import re
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

from evals.documents.readers import liteparse, ours, words
from evals.material import read

# Made by pdfTeX, XeTeX, Ghostscript and Apache FOP.
MANUALS = {
    "r-doc-pdf": ("R-intro.pdf", "R-exts.pdf"),
    "bash-doc": ("bash.pdf", "bashref.pdf"),
    "debian-policy": ("policy.pdf.gz", "fhs-3.0.pdf.gz"),
    "debian-reference-en": ("debian-reference.en.pdf",),
    "gnuplot-doc": ("gnuplot.pdf",),
}


def rows():
    if not all(map(shutil.which, ("apt-get", "dpkg-deb", "pdftotext"))):
        yield "Word recall on manuals", "needs apt-get and pdftotext", ""
        return
    readers = (ours, liteparse)
    recalls, seconds, pages = {reader: [] for reader in readers}, Counter(), 0
    for body in _manuals():
        command = ["pdftotext", "-", "-"]
        text = subprocess.run(command, input=body, capture_output=True, check=True).stdout.decode()
        pages += text.count("\f")
        wanted = [Counter(words(each)) for each in (_without_running_lines(text), text)]
        for reader in readers:
            start = time.process_time()
            markdown = reader(body)
            seconds[reader] += time.process_time() - start
            got = Counter(words(markdown))
            recalls[reader].append([(got & each).total() / each.total() for each in wanted])
    lowest = [[f"{min(each):.3f}" for each in zip(*recalls[r], strict=True)] for r in readers]
    sample = f"{len(recalls[ours])} manuals of {pages:,} pages"
    yield f"Lowest word recall against pdftotext, {sample}", *(each[0] for each in lowest)
    yield "The same, counting each repeat of a running header", *(each[1] for each in lowest)
    yield "CPU time a page of those", *(f"{seconds[r] / pages * 1000:.1f} ms" for r in readers)


def _manuals():
    for package, names in MANUALS.items():
        folder = Path(tempfile.gettempdir(), "local-websearch-manuals", package)
        if not (folder / "usr").is_dir():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(
                ["apt-get", "download", package], cwd=folder, check=True, capture_output=True
            )
            subprocess.run(["dpkg-deb", "-x", next(folder.glob("*.deb")), folder], check=True)
        for name in names:
            yield read(next(path for path in folder.rglob(name) if not path.is_symlink()))


def _without_running_lines(text):
    """Less any of a page's first and last three lines that, but for numbers, three pages have."""
    pages = [[line for line in page.splitlines() if line.strip()] for page in text.split("\f")]
    edges = [{re.sub(r"\d+", "0", line) for line in page[:3] + page[-3:]} for page in pages]
    counts = Counter(line for page in edges for line in page)
    return "\n".join(
        line
        for page in pages
        for index, line in enumerate(page)
        if 3 <= index < len(page) - 3 or counts[re.sub(r"\d+", "0", line)] < 3
    )

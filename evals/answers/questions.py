"""The questions, their pages and their scoring. Every answer is model-labelled.

| Set | Questions | Pages |
|---|---|---|
| `everyday` | 60 from Natural Questions, FinanceBench and CRAG; 35 model-written | all kinds |
| `web-seen`, `web-unseen` | model-written from the pages' titles alone | shops, news, forums |
| `manuals`, `seen`, `unseen` | model-written | programming manuals |

`everyday` and `manuals` are in the data folder. `web-unseen` was set apart by page before any
result was known, and is never used for fitting. So was `unseen`, but its total has since had a part
in setting the length of a sure answer. Debian 12's manuals are fetched with apt.
"""

import json
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from evals.material import ROOT, material, read

SETS = ("everyday", "web-seen", "web-unseen", "manuals", "seen", "unseen")
FOLDERS = {"everyday": "everyday", "manuals": "questions"}
CACHE = Path(tempfile.gettempdir(), "local-websearch-mcp-answers")
LONGEST_REPLY = 6_000
SURE, DECLINED = "Answer: quoted", "Answer: none found"

# Each manual's package, and its folder under usr/share/doc.
MANUALS = {
    "apache": ("apache2-doc", "apache2-doc/manual/en"),
    "bash": ("bash-doc", "bash"),
    "cmake": ("cmake-doc", "cmake-data/html"),
    "django": ("python-django-doc", "python-django-doc/html"),
    "flask": ("python-flask-doc", "python-flask-doc/html"),
    "node": ("nodejs-doc", "nodejs/api"),
    "postfix": ("postfix-doc", "postfix/html"),
    "pytest": ("python-pytest-doc", "python-pytest-doc/html"),
}


def questions(name):
    """List a set's questions. Each page's name starts with where it is kept."""
    if folder := FOLDERS.get(name):
        rows = map(json.loads, read(material(folder) / "questions.jsonl").splitlines())
        return [row | {"pages": [f"{folder}/{page}" for page in row["pages"]]} for row in rows]
    path = ROOT / f"evals/questions/answers-{name}.jsonl"
    return [json.loads(line) for line in read(path).splitlines()]


def page_bytes(page):
    top, _, rest = page.partition("/")
    if top in MANUALS:
        package, folder = MANUALS[top]
        return read(unpacked(package) / "usr/share/doc" / folder / rest)
    if top in FOLDERS.values():
        return packed_pages(top)[rest]
    return read(material("pages") / top / "html" / f"{rest}.gz")


def media_type(page):
    return "application/pdf" if page.endswith(".pdf") else "text/html; charset=utf-8"


@cache
def packed_pages(folder):
    with tarfile.open(material(folder) / "pages.tar.xz") as archive:
        return {each.name: archive.extractfile(each).read() for each in archive if each.isfile()}


def unpacked(package):
    folder = CACHE / package
    if not folder.is_dir():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            subprocess.run(["apt-get", "-qq", "download", package], cwd=work, check=True)
            subprocess.run(["dpkg-deb", "-x", *Path(work).glob("*.deb"), "x"], cwd=work, check=True)
            Path(work, "x").rename(folder)
    return folder


def normal(text):
    return " ".join(re.sub(r"[*`\\]", "", text).split())


def holds(text, needs):
    """Whether every group of patterns has a match."""
    text = normal(text)
    return all(any(re.search(each, text, re.IGNORECASE) for each in group) for group in needs)


def is_right(reply, needs):
    if not needs:
        return reply.startswith(DECLINED)
    return len(normal(reply)) <= LONGEST_REPLY and holds(reply, needs)

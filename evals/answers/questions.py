"""The questions, their pages and their scoring. All are model-written and model-labelled.

`development` is in the data folder. `seen` and `unseen` were split by manual before any result was
known, and `unseen` is never used for fitting. Their manuals are Debian 12's, fetched with apt.
"""

import json
import re
import subprocess
import tarfile
import tempfile
from functools import cache
from pathlib import Path

from evals.material import ROOT, material, read

SETS = ("development", "seen", "unseen")
CACHE = Path(tempfile.gettempdir(), "local-websearch-mcp-answers")
LONGEST_REPLY = 6_000
DECLINED = "Answer: none found"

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
    path = ROOT / f"evals/questions/answers-{name}.jsonl"
    if name == "development":
        path = material("questions") / "questions.jsonl"
    return [json.loads(line) for line in read(path).splitlines()]


def html(page):
    top, _, rest = page.partition("/")
    if top in ("wcxb", "manuals"):
        return read(material("pages") / top / "html" / f"{rest}.gz")
    if top in MANUALS:
        package, folder = MANUALS[top]
        return read(unpacked(package) / "usr/share/doc" / folder / rest)
    return development_pages()[page]


@cache
def development_pages():
    with tarfile.open(material("questions") / "pages.tar.xz") as archive:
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

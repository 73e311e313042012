"""Adds Python's manual, as Debian ships it, and looks for its symbols and for twin results.

Each page has a twin under `_sources`. The symbols are a seeded sample of its `objects.inv`.
"""

import json
import random
import re
import tempfile
import zlib
from collections import Counter
from pathlib import Path

from evals.answers.questions import unpacked
from evals.table import print_table
from tests.support.command import Session, environment, run

SYMBOLS = 100
QUESTIONS = Path(__file__).with_name("questions") / "library.jsonl"


def symbols(folder):
    text = zlib.decompress((folder / "objects.inv").read_bytes().split(b"\n", 4)[4]).decode()
    entries = re.findall(r"(?m)^(\S+) py:\w+ \d+ (\S+) ", text)
    sample = random.Random(1).sample(entries, SYMBOLS)
    return {name: url.replace("$", name) for name, url in sample}


def page_of(url):
    return re.sub(r"/_sources|\.html(#.*)?$|\.rst\.txt$", "", url)


def main():
    folder = unpacked("python3.11-doc") / "usr/share/doc/python3.11/html"
    with tempfile.TemporaryDirectory() as home:
        env = environment(home, SEARCH_PROFILE="offline")
        added = run("library", "add", folder, env=env)
        assert added.returncode == 0, added.stderr
        with Session(env) as session:

            def ask(query):
                reply = session.call("web_search", query=query, format="json").json
                return [each["url"] for each in reply["results"]]

            found = {name: (url, ask(name)) for name, url in symbols(folder).items()}
            asked = [
                json.loads(line)["question"] for line in QUESTIONS.read_text("utf-8").splitlines()
            ]
            lists = [urls for _, urls in found.values()] + list(map(ask, asked))
    first = sum(bool(urls) and urls[0].endswith(url) for url, urls in found.values())
    twins = sum(count - 1 for urls in lists for count in Counter(map(page_of, urls)).values())
    rows = [
        ("Symbols whose entry came first", f"{first} of {len(found)}"),
        ("Results that are another's twin", f"{twins} of {sum(map(len, lists))}"),
    ]
    print_table(("Measure", "Result"), rows)


if __name__ == "__main__":
    main()

"""Asks plain questions of a ZIM file of over 100,000 pages, through the installed command.

The pages that answer are XQuAD's paragraphs and SciFact's abstracts. The others are made of
sentences drawn from the labelled web pages. The file is built once, in the temporary folder.
"""

import json
import random
import re
import tempfile
import time
from html import escape
from pathlib import Path
from statistics import median, quantiles

from evals.material import labelled_pages, material, read
from evals.table import print_table
from tests.support.catalogs import write_zim
from tests.support.command import Session, environment, run

FILE = Path(tempfile.gettempdir(), "local-websearch-mcp-100k.zim")
OTHER_PAGES = 100_000
EVERY = 4  # Of the questions.


def lines(folder, name):
    return [json.loads(line) for line in read(material(folder) / name).splitlines()]


def pages(articles):
    def page(title, text):
        return title, f"<html><title>{escape(title)}</title><body><p>{escape(text)}</p></html>"

    for article in articles:
        for number, text in enumerate(article["paragraphs"]):
            yield (
                f"xquad-{article['article']}-{number}",
                page(article["title"].replace("_", " "), text),
            )
    for row in lines("library", "scifact-corpus.jsonl.gz"):
        yield f"scifact-{row['id']}", page(row["title"], row["text"])
    texts = [each["text"] for name in ("articles", "wcxb") for each in labelled_pages(name)]
    sentences = [s for text in texts for s in re.split(r"(?<=[.!?])\s", text) if 40 < len(s) < 300]
    chance = random.Random(1)
    for number in range(OTHER_PAGES):
        title, *body = chance.sample(sentences, 7)
        yield f"other-{number}", page(" ".join(title.split()[:3]), " ".join(body))


def measure(session, questions):
    found, seconds = 0, []
    for question, wanted in questions:
        asked = {"query": question, "source": "library", "max_results": 10, "format": "json"}
        reply = session.call("web_search", **asked).json
        found += any(each["url"].rpartition("/")[2] in wanted for each in reply["results"])
        seconds.append(reply["attempts"][0]["ms"] / 1000)
    times = f"{median(seconds):.2f}; {quantiles(seconds, n=20)[-1]:.2f}; {max(seconds):.2f}"
    return f"{found} of {len(questions)} ({found / len(questions):.0%})", times


def main():
    articles = lines("queries", "xquad-en.jsonl.gz")
    if not FILE.exists():
        write_zim(FILE.with_suffix(".new"), pages(articles)).rename(FILE)
    sets = {
        "XQuAD's questions": [
            (each["question"], {f"xquad-{article['article']}-{each['paragraph']}"})
            for article in articles
            for each in article["questions"]
        ],
        "SciFact's claims": [
            (row["query"], {f"scifact-{each}" for each in row["relevant"]})
            for row in lines("library", "scifact-queries.jsonl")
        ],
    }
    with tempfile.TemporaryDirectory() as home:
        env, began = environment(home, SEARCH_PROFILE="offline"), time.monotonic()
        added = run("library", "add", FILE, env=env)
        assert added.returncode == 0, added.stderr
        print(f"{added.stdout.splitlines()[0]} Added in {time.monotonic() - began:.1f} s.")
        with Session(env) as session:
            session.call("web_search", query="warm")
            rows = [(name, *measure(session, each[::EVERY])) for name, each in sets.items()]
    print_table(
        ("", "Right page in the top 10", "Seconds before reranking: median; 95%; most"), rows
    )


if __name__ == "__main__":
    main()

"""How often the decoy test is right, with words alone and with the reranker.

python -m evals.decoys

The real lists are the saved result pages, and passages of XQuAD for its questions. The decoys are
Bing's two saved ones, saved lists under queries that share only their first word (written and
labelled by a language model), and passages of XQuAD that share only a question's first word.
"""

import asyncio
import json
import os
import random
import re
import tempfile
from collections import defaultdict
from pathlib import Path

from evals.engines import installed_providers
from evals.material import material, read
from evals.table import print_table
from local_websearch import SearchResult, bm25, words
from local_websearch.app.application import Application
from local_websearch.app.configuration import Configuration
from local_websearch.search.decoys import is_decoy
from local_websearch.supervision import Chain
from local_websearch.testing import build, reply

OTHER_QUESTIONS = {
    "bing/decoy-vietnamese.html": [
        "tình hình kinh tế của Việt Nam trong năm nay",
        "tình trạng của các con đường là như thế nào",
        "tình hình hôm nay có gì mới",
        "tình nguyện viên là gì và làm những gì",
        "tình huống giao thông và cách xử lý",
        "tình báo là gì",
        "tình hình thời tiết",
        "tình trạng thiếu nước ở miền tây",
    ],
    "bing/decoy-first-word.html": [
        "popular names for a dog",
        "popular places to be in the summer with kids",
        "popular vote in the 2016 election",
    ],
    "duckduckgo/html-flutter.html": [
        "flutter in the chest when lying down",
        "flutter kicks for lower abs",
        "flutter of an aircraft wing and how to prevent it",
    ],
    "duckduckgo/lite-tesla-ads.html": [
        "tesla coil how does it work",
        "tesla to gauss conversion",
        "tesla and the war of the currents",
    ],
    "bing/weather-hanoi.html": [
        "weather stripping for an old door",
        "weather balloon and how high it can go",
    ],
    "bing/javascript-tutorial.html": [
        "javascript heap out of memory in webpack",
        "javascript date is off by one day",
    ],
    "bing/china-direct-links.html": [
        "bilibili 第三季度财报 净利润",
        "bilibili 创始人 徐逸 的 经历",
    ],
    "duckduckgo/html-zero-click.html": ["lionel trains from the 1950s", "lionel richie on tour"],
}
QUESTIONS_A_LANGUAGE = 60


def saved_lists():
    folder, providers = material("serp"), installed_providers()
    for page in json.loads(read(folder / "manifest.json"))["pages"]:
        decoy = page.get("block") == "decoy"
        if page["engine"] in providers and page["query"] and (decoy or page["kind"] == "results"):
            results = build(providers[page["engine"]]).parse(reply(folder / page["file"]))
            yield "saved pages", page["query"], results, decoy
            for query in OTHER_QUESTIONS.get(page["file"], ()):
                yield "saved pages", query, results, True


def xquad_lists(language):
    """A real list is the best ten of the question's article, so it is weaker than the web's."""
    lines = read(material("queries") / f"xquad-{language}.jsonl.gz").splitlines()
    articles = [json.loads(line) for line in lines]
    passages = [
        [
            passage
            for text in article["paragraphs"]
            for passage in re.findall(r"\S.{60,200}\b", text)
        ]
        for article in articles
    ]
    chance = random.Random(0)
    questions = [(n, each["question"]) for n, a in enumerate(articles) for each in a["questions"]]
    for number, question in chance.sample(questions, QUESTIONS_A_LANGUAGE):
        own = zip(bm25(question, passages[number]), passages[number], strict=True)
        best = [passage for _, passage in sorted(own, reverse=True)[:10]]
        title = articles[number]["title"].replace("_", " ")
        yield "XQuAD", question, listing(title, best), False
        first = words(question)[0]
        others = [each for n, some in enumerate(passages) if n != number for each in some]
        chance.shuffle(others)
        others.sort(key=lambda passage: first not in words(passage))
        yield "XQuAD", question, listing(question.split()[0], others[:10]), True


def listing(title, snippets):
    return [SearchResult(title=title, url="https://a.example/", snippet=text) for text in snippets]


async def judge(lists):
    """Each list's verdict by words alone, and with the default reranker."""
    with tempfile.TemporaryDirectory() as home:
        variables = {**os.environ, "CACHE_DB_PATH": ":memory:"}
        app = Application(Configuration(variables, Path(home, "none")), download_models=False)
        try:
            await app.models.cross_encode("load", ["the model"])
            chains = Chain([]), app.plugins.rerankers
            return [
                [await is_decoy(query, results, chain) for chain in chains]
                for _, query, results, _ in lists
            ]
        finally:
            await app.aclose()


def main():
    lists = [
        *saved_lists(),
        *(each for code in ("en", "de", "es", "tr") for each in xquad_lists(code)),
    ]
    groups = defaultdict(list)
    for (group, _, _, decoy), verdicts in zip(lists, asyncio.run(judge(lists)), strict=True):
        groups[group, "decoy" if decoy else "real"].append(verdicts)
    rows = [
        (*key, len(verdicts), *map(sum, zip(*verdicts, strict=True)))
        for key, verdicts in groups.items()
    ]
    print_table(("Source", "Kind", "Lists", "Dropped by words", "With the reranker"), rows)


if __name__ == "__main__":
    main()

"""Reranking and passage selection on public data, with the real models.

XQuAD is by Artetxe, Ruder and Yogatama, on questions by SQuAD's crowd workers. NovelEval was
labelled by Sun and others. The navigational searches are model-written.
"""

import argparse
import asyncio
import json
import math
from itertools import accumulate
from statistics import mean

from evals.material import ROOT, material, read
from evals.table import print_table
from local_websearch import Document
from local_websearch.markdown import headings
from tests.support.models import RERANKERS, local_models, quoting, rerankers

PAGES = 5


def json_lines(path):
    return [json.loads(line) for line in read(path).splitlines()]


def page(article):
    title = article["title"].replace("_", " ")
    content = "\n\n".join(article["paragraphs"])
    return Document(content=content, title=title, outline=headings(content))


def xquad_cases(asked_in, written_in, every, *, with_answer=True):
    """A question, its article and the next four, and where in the first the answer lies."""
    asked, written = (
        json_lines(material("queries") / f"xquad-{language}.jsonl.gz")
        for language in (asked_in, written_in)
    )
    wording = {each["id"]: each["question"] for row in asked for each in row["questions"]}
    pages = [page(article) for article in written] * 2
    cases = []
    for number, article in enumerate(written):
        starts = [0, *accumulate(len(paragraph) + 2 for paragraph in article["paragraphs"])]
        first = number if with_answer else number + 1
        for each in article["questions"]:
            start = starts[each["paragraph"]] + each["answer_start"]
            span = start, start + len(each["answer"])
            cases.append((wording[each["id"]], pages[first : number + PAGES], span))
    return cases[::every]


async def select(chosen, cases):
    """The shares with the answer in the top 1 and the top 3, and the share that abstained."""
    outcomes = []
    for question, pages, (start, end) in cases:
        quotes = await chosen.quote(question, pages, characters=4_400, seconds=60)
        hits = [
            p.document == 0 and p.focus[0] <= start and end <= p.focus[1] for p in quotes.passages
        ]
        outcomes.append((hits[0], any(hits[:3]), quotes.confidence == "none"))
    return [mean(column) for column in zip(*outcomes, strict=True)]


async def one_engines_order(chosen, query, texts, first_url=""):
    prior = [1 / (60 + rank) for rank in range(1, len(texts) + 1)]
    return (await chosen.order(query, texts, prior, seconds=60, first_url=first_url)).indexes


def gain(relevances):
    return sum(value / math.log2(place + 2) for place, value in enumerate(relevances[:10]))


async def novel_eval(chosen):
    values = []
    for row in json_lines(material("queries") / "noveleval.jsonl.gz"):
        texts = [each["text"] for each in row["candidates"]]
        relevances = [each["relevance"] for each in row["candidates"]]
        order = await one_engines_order(chosen, row["query"], texts)
        values.append(gain([relevances[i] for i in order]) / gain(sorted(relevances)[::-1]))
    return mean(values)


async def navigational(chosen):
    """The shares of searches for a site in which the engine's first hit stays first, and top 3."""
    rows = json_lines(ROOT / "evals/questions/navigational.jsonl")
    places = [
        (await one_engines_order(chosen, r["query"], r["results"], r["first_url"])).index(0)
        for r in rows
    ]
    return mean(place < 1 for place in places), mean(place < 3 for place in places)


async def measure(models, reranker, every):
    column, chosen = [], quoting(models, reranker)
    for languages in (("en", "en"), ("tr", "tr"), ("tr", "en")):
        top_1, top_3, abstained = await select(chosen, xquad_cases(*languages, every))
        without = await select(chosen, xquad_cases(*languages, every, with_answer=False))
        column += [f"{top_1:.2f} / {top_3:.2f}", f"{without[2]:.0%} / {abstained:.0%}"]
    chosen = rerankers(models, reranker)
    first, top_3 = await navigational(chosen)
    return [*column, f"{await novel_eval(chosen):.3f}", f"{first:.0%} / {top_3:.0%}"]


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rerankers", nargs="*", default=["cross_encoder", "bm25"], metavar="NAME")
    parser.add_argument("--every", type=int, default=4, help="use every Nth XQuAD question")
    arguments = parser.parse_args()
    models = local_models()
    columns = [
        await measure(models, RERANKERS[name], arguments.every) for name in arguments.rerankers
    ]
    await models.aclose()
    abstains = "  abstains without / with the answer's article"
    measures = [
        *("XQuAD en, top 1 / top 3", abstains),
        *("XQuAD tr", abstains),
        *("Turkish question, English pages", abstains),
        "NovelEval nDCG@10",
        "Navigational first hit stays first / in the top 3",
    ]
    print_table(["Measure", *arguments.rerankers], list(zip(measures, *columns, strict=True)))


if __name__ == "__main__":
    asyncio.run(main())

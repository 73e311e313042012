"""Fits the quoter's `weights.json`, and says how it does on manuals that it was not fitted to.

Each stage is a linear model that gives the units which answer as much of a softmax as it can.
Extracted pages and the reranker's scores are kept in the folder for temporary files.
"""

import argparse
import asyncio
import hashlib
import json
import math
import pickle
import re
import sqlite3
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from scipy.optimize import minimize

from evals.answers.questions import CACHE, holds, html, normal, questions
from evals.long_pages import questions as long_page_questions
from evals.material import ROOT
from evals.ranking import xquad_cases
from evals.table import print_table
from local_websearch import Document, Source
from local_websearch.api.lexical import terms
from local_websearch.markdown import headings
from local_websearch.search.deep import QUOTED_CHARACTERS
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.quoting.answer import ROUNDS
from local_websearch_plugins.quoting.index import PageIndexes
from local_websearch_plugins.quoting.passages import for_reranker, quote, select
from local_websearch_plugins.quoting.score import Candidates, Matches, combine
from tests.support.models import local_models

WEIGHTS = ROOT / "plugins/local_websearch_plugins/quoting/weights.json"
FOLDS = 4
# Enough to keep signals that say the same thing from cancelling with large weights.
PENALTY = 0.02


@dataclass
class Case:
    set: str
    manual: str
    question: str
    pages: list
    needs: list = field(default_factory=list)
    span: tuple = ()
    """In place of `needs`: the page, start and end of the answer."""


class Memory:
    def __init__(self):
        CACHE.mkdir(exist_ok=True)
        self._db = sqlite3.connect(CACHE / "memory.db", isolation_level=None)
        self._db.executescript(
            "pragma synchronous = off; create table if not exists kept (key primary key, value)"
        )

    def get(self, key):
        row = self._db.execute("select value from kept where key = ?", (key,)).fetchone()
        return pickle.loads(row[0]) if row else None

    def put(self, key, value):
        self._db.execute("replace into kept values (?, ?)", (key, pickle.dumps(value)))
        return value


def cases(memory):
    plugins = ROOT / "plugins/local_websearch_plugins"
    code = sorted([*plugins.glob("html/main/*.*"), *plugins.glob("html/*.py")])
    version = hashlib.sha256(b"".join(path.read_bytes() for path in code)).hexdigest()
    extractor = build(Blocks)

    @cache
    def page(name):
        if kept := memory.get(f"{version} {name}"):
            return kept
        source = Source(url=f"http://manuals.example/{name}", body=html(name))
        found = extractor.extract(source) or Document(content="")
        found = replace(found, outline=headings(found.content), anchors={})
        return memory.put(f"{version} {name}", found)

    for name in ("development", "seen"):
        for row in questions(name):
            manual = Counter(each.split("/")[0] for each in row["pages"]).most_common(1)[0][0]
            if row["needs"]:
                yield Case(name, manual, row["question"], [*map(page, row["pages"])], row["needs"])
    for row in long_page_questions():
        needs = [[r"[\W_]+".join(re.findall(r"[^\W_]+", row["answer"]))]]
        pages = [page(f"manuals/{row['page']}.html")]
        yield Case("long pages", row["page"].split("-")[0], row["question"], pages, needs)
    # Other questions than those of `evals.ranking`, with the right article in different places.
    for first, languages in enumerate([("en", "en"), ("tr", "tr"), ("tr", "en"), ("de", "en")]):
        for n, (asked, pages, span) in enumerate(xquad_cases(*languages, 1)[1 + 4 * first :: 20]):
            pages.insert(n % 3, pages.pop(0))
            yield Case("XQuAD", "XQuAD", asked, pages, span=(n % 3, *span))


@cache
def quoted(index):
    """Each unit as it is quoted to someone who asks for its heading."""
    return [
        normal(quote(index, range(n, n + 1), terms(" ".join(unit.headings[-1:]))).text)
        for n, unit in enumerate(index.units)
    ]


def answering(case, indexes):
    if case.span:
        page, start, end = case.span
        units = ((n, unit) for n, index in enumerate(indexes) for unit in index.units)
        return np.array(
            [n == page and unit.start <= start and end <= unit.end for n, unit in units]
        )
    wanted = re.compile("|".join(each for group in case.needs for each in group), re.IGNORECASE)
    return np.array([bool(wanted.search(text)) for index in indexes for text in quoted(index)])


def fit(examples):
    """Each example has its signals, and which of its units answer."""
    examples = [(signals, right) for signals, right in examples if right.any()]
    names, sizes = list(examples[0][0]), [len(right) for _, right in examples]
    rows = np.concatenate([np.stack([each[n] for n in names], axis=1) for each, _ in examples])
    right = np.concatenate([right for _, right in examples])
    starts = np.cumsum([0, *sizes[:-1]])

    def loss(weights):
        odds = rows @ weights
        mass = np.exp(odds - np.repeat(np.maximum.reduceat(odds, starts), sizes))
        total, good = np.add.reduceat(mass, starts), np.add.reduceat(mass * right, starts) + 1e-30
        slope = rows.T @ (mass / np.repeat(total, sizes) - mass * right / np.repeat(good, sizes))
        return np.log(
            total / good
        ).sum() + PENALTY * weights @ weights, slope + 2 * PENALTY * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def cross_fit(manuals, examples):
    """For each example, weights that were fitted without its manual."""
    folds = [sorted(set(manuals)).index(manual) % FOLDS for manual in manuals]
    pairs = list(zip(folds, examples, strict=True))
    fitted = [fit([each for its, each in pairs if its != fold]) for fold in range(FOLDS)]
    return [fitted[fold] for fold in folds]


def is_answered(case, indexes, found, odds):
    chances = np.exp(odds - odds.max()) / np.exp(odds - odds.max()).sum()
    passages = select(
        case.question,
        indexes,
        found.places,
        chances,
        order=chances,
        characters=QUOTED_CHARACTERS,
        answered=True,
        reranked=bool(found.scores),
    )
    if case.span:
        best, (page, start, end) = passages[0], case.span
        return best.document == page and best.focus[0] <= start and end <= best.focus[1]
    return holds("\n".join(each.text for each in passages if each.quoted), case.needs)


async def rerank(case, indexes, found, models, memory):
    name = models.states()["cross_encoder"]["name"]
    for count in ROUNDS:
        chosen = found.next_to_read(count)
        texts = [for_reranker(indexes[page], n) for page, n in (found.places[i] for i in chosen)]
        keys = {text: f"{name}\n{case.question}\n{text}" for text in texts}
        new = [text for text in texts if memory.get(keys[text]) is None]
        for text, score in zip(new, await models.cross_encode(case.question, new), strict=True):
            memory.put(keys[text], score)
        found.scores.update(zip(chosen, (memory.get(keys[text]) for text in texts), strict=True))


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the weights")
    arguments = parser.parse_args()
    memory, models, indexer = Memory(), local_models(), PageIndexes(kept_characters=math.inf)
    asked = list(cases(memory))
    manuals = [case.manual for case in asked]
    indexes = [indexer.of(case.pages, math.inf) for case in asked]
    matches = [Matches(case.question, its) for case, its in zip(asked, indexes, strict=True)]
    right = list(map(answering, asked, indexes))
    weights, outcomes = {}, {}

    for stage in ("words", "meaning"):
        signals = []
        for each in matches:
            texts, words = each.to_compare()
            cosines = await models.compare_words(texts, words) if stage == "meaning" else None
            signals.append(each.signals(words, cosines))
        examples = list(zip(signals, right, strict=True))
        weights[stage] = fit(examples)
        odds = list(map(combine, signals, cross_fit(manuals, examples)))
        found = list(map(Candidates, indexes, matches, odds))
        kept = [its[each.numbers] for its, each in zip(odds, found, strict=True)]
        outcomes[stage] = list(map(is_answered, asked, indexes, found, kept))

    # The reranker is slow, and its five weights need fewer questions.
    some = sum(case.set in ("development", "seen") for case in asked)
    for each in zip(asked[:some], indexes, found, strict=False):
        await rerank(*each, models, memory)
    await models.aclose()
    signals = [each.signals() for each in found[:some]]
    examples = [(s, r[each.numbers]) for s, r, each in zip(signals, right, found, strict=False)]
    weights["reranked"] = fit(examples)
    odds = map(combine, signals, cross_fit(manuals[:some], examples))
    outcomes["reranked"] = list(map(is_answered, asked, indexes, found, odds))

    def answered(name, its):
        of_set = [good for case, good in zip(asked, its, strict=False) if case.set == name]
        return sum(of_set) if of_set else ""

    rows = [
        [name, count, *(answered(name, its) for its in outcomes.values())]
        for name, count in Counter(case.set for case in asked).items()
    ]
    print_table(["Answered (XQuAD: first)", "Of", *outcomes], rows)
    if arguments.write:
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())

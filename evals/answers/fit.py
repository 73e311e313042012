"""Fits the quoter's `weights.json`, and says how it does on pages that it was not fitted to.

Each stage of ranking is a linear model that gives the units which answer as much of a softmax as it
can. The verdict is a logistic model. The `unseen` sets have no part in it.
"""

import argparse
import asyncio
import json
import math
import re
import zlib
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from evals.answers.memory import RememberingModels, document
from evals.answers.questions import holds, normal, questions
from evals.long_pages import questions as long_page_questions
from evals.material import ROOT
from evals.ranking import xquad_cases
from evals.table import print_table
from local_websearch import QuoteRequest, terms
from local_websearch.search.deep import QUOTED_CHARACTERS
from local_websearch_plugins.quoting.answer import Answerer
from local_websearch_plugins.quoting.index import PageIndexes
from local_websearch_plugins.quoting.names import Missing, missing_names
from local_websearch_plugins.quoting.passages import quote, select
from local_websearch_plugins.quoting.score import Candidates, combine, fitted_weights
from local_websearch_plugins.quoting.signals import Matches
from local_websearch_plugins.quoting.verdict import judge, trust_in, verdict_signals
from local_websearch_plugins.rerankers.cross_encoder import CrossEncoder
from tests.support.models import local_models

WEIGHTS = ROOT / "plugins/local_websearch_plugins/quoting/weights.json"
FOLDS = 4
# Enough to keep signals that say the same thing from cancelling with large weights.
PENALTY, VERDICT_PENALTY = 0.02, 0.1
# The first stage learns from the units that it finds likeliest, since the rest weigh nothing.
LIKELIEST = 300
# Their pages were shuffled, so they say nothing of what an engine's order is worth.
SHUFFLED = ("everyday", "web-seen")
# The models are slow, and the later stages' few weights need fewer questions.
ACROSS_LANGUAGES = ("XQuAD tr on en", "XQuAD de on en")
ONLY_FIRST_STAGE = ("seen", "long pages", "XQuAD tr on tr", "XQuAD de on en")


@dataclass
class Case:
    set: str
    subject: str
    """Cases with the same page or manual are kept in one fold."""
    question: str
    pages: list
    needs: list = field(default_factory=list)
    span: tuple = ()
    """In place of `needs`: the page, start and end of the answer."""
    indexes: list = field(default_factory=list)
    right: np.ndarray = None
    """Which units answer."""

    @property
    def fold(self):
        return zlib.crc32(self.subject.encode()) % FOLDS


def cases():
    for name in ("everyday", "web-seen", "manuals", "seen"):
        for row in questions(name):
            manuals = Counter(
                page.removeprefix("questions/").split("/")[0] for page in row["pages"]
            )
            subject = min(row["pages"]) if name in SHUFFLED else manuals.most_common(1)[0][0]
            yield Case(name, subject, row["question"], [*map(document, row["pages"])], row["needs"])
    for row in long_page_questions():
        needs = [[r"[\W_]+".join(re.findall(r"[^\W_]+", row["answer"]))]]
        pages = [document(f"manuals/{row['page']}.html")]
        yield Case("long pages", row["page"].split("-")[0], row["question"], pages, needs)
    # Other questions than those of `evals.ranking`, with the right article in different places.
    for first, languages in enumerate([("en", "en"), ("tr", "tr"), ("tr", "en"), ("de", "en")]):
        name = "XQuAD {} on {}".format(*languages)
        for n, (asked, pages, span) in enumerate(xquad_cases(*languages, 1)[1 + 4 * first :: 20]):
            pages.insert(n % 3, article := pages.pop(0))
            yield Case(name, article.title, asked, pages, span=(n % 3, *span))


@cache
def quoted(index):
    """Word each unit as it is quoted to someone who asks for its heading."""
    return [
        normal(quote(index, range(n, n + 1), terms(" ".join(unit.headings[-1:]))).text)
        for n, unit in enumerate(index.units)
    ]


def answering(case):
    if case.span:
        page, start, end = case.span
        units = ((n, unit) for n, index in enumerate(case.indexes) for unit in index.units)
        return np.array([n == page and u.start <= start and end <= u.end for n, u in units])
    wanted = re.compile(
        "|".join(each for group in case.needs for each in group) or "(?!)", re.IGNORECASE
    )
    return np.array([bool(wanted.search(text)) for index in case.indexes for text in quoted(index)])


def fit_ranking(examples):
    """Fit a stage's weights. Each example has its signals, and which of its units answer."""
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
        return np.log(total / good).sum(), slope

    return minimised(loss, names, PENALTY)


def minimised(loss, names, penalty):
    def penalised(weights):
        value, slope = loss(weights)
        return value + penalty * weights @ weights, slope + 2 * penalty * weights

    best = minimize(penalised, np.zeros(len(names)), jac=True, method="L-BFGS-B", tol=1e-6).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def first_stage_example(case, signals, earlier):
    odds = sum(weight * signals[name] for name, weight in earlier.items() if name in signals)
    kept = np.union1d(np.argsort(-odds)[:LIKELIEST], np.flatnonzero(case.right))
    unordered = {"page_rank": np.zeros(len(kept))} if case.set in SHUFFLED else {}
    return {name: values[kept] for name, values in signals.items()} | unordered, case.right[kept]


class Reranker:
    """The default reranker, as a quoter is given it."""

    def __init__(self, models, question):
        self.name, self.weight = CrossEncoder.name, CrossEncoder.weight
        self.answers_above: float | None = CrossEncoder.answers_above
        self._models, self._question = models, question

    async def score(self, texts):
        return await self._models.cross_encode(self._question, texts)


async def fit_stages(asked, models, weights):
    """Fit the stages of ranking in turn. Return each case's candidates without and with models."""
    matches, found = [Matches(case.question, case.indexes) for case in asked], {}
    for stage in ("words", "meaning"):
        signals = []
        for each in matches:
            texts, words = each.to_compare()
            cosines = await models.compare_words(texts, words) if stage == "meaning" else None
            signals.append(each.signals(words, cosines))
        pairs = zip(asked, signals, strict=True)
        weights[stage] = fit_ranking([first_stage_example(*each, weights[stage]) for each in pairs])
        found[stage] = [
            (case, Candidates(case.indexes, each, combine(its, weights[stage]), weights))
            for case, each, its in zip(asked, matches, signals, strict=True)
        ]

    answerer = Answerer(models, weights)
    some = [(case, its) for case, its in found["meaning"] if case.set not in ONLY_FIRST_STAGE]

    def request(case):
        scorers = [Reranker(models, case.question)]
        return QuoteRequest(question=case.question, characters=0, deadline=1e9, rerankers=scorers)

    for case, its in some:
        await answerer.embed(request(case), case.indexes, its, [])
    weights["embedded"] = fit_ranking(
        [(its.meaning_signals(), c.right[its.numbers]) for c, its in some]
    )
    for case, its in some:
        await answerer.rerank(request(case), case.indexes, its)
    weights["reranked"] = fit_ranking(
        [(its.reranked_signals(), c.right[its.numbers]) for c, its in some]
    )
    return found["words"], some


def is_held(case, found, reranker, confidence):
    """Say whether the quotations hold the answer, when they are chosen with this confidence."""
    if not (case.needs or case.span):
        return False
    passages = select(
        case.question,
        case.indexes,
        found,
        trust=trust_in(reranker),
        characters=QUOTED_CHARACTERS,
        confidence=confidence,
    )
    quotations = [each for each in passages if each.quoted]
    if case.span:
        page, start, end = case.span
        return any(p.document == page and p.start <= start and end <= p.end for p in quotations)
    return holds("\n".join(" ".join((*each.above, each.text)) for each in quotations), case.needs)


def fit_logistic(examples):
    """Fit a verdict's weights. Each example has its signals, and how far its reply is right."""
    names = list(examples[0][0])
    rows = np.array([[signals[name] for name in names] for signals, _ in examples])
    right = np.array([each for _, each in examples])

    def loss(weights):
        odds = rows @ weights
        return (np.logaddexp(0, odds) - right * odds).sum(), rows.T @ (expit(odds) - right)

    return minimised(loss, names, VERDICT_PENALTY)


def fit_verdict(name, found, reranker, weights):
    """Fit a verdict, and print how it does with each page's questions held out of the fit."""
    held = [{c: is_held(case, its, reranker, c) for c in ("high", "low")} for case, its in found]
    # An answer that only the longer reply holds counts half.
    examples = [
        (verdict_signals(its, reranker)[1], (each["high"] + each["low"]) / 2)
        for (_, its), each in zip(found, held, strict=True)
    ]
    weights[name] = fit_logistic(examples)
    pairs = list(zip(found, examples, strict=True))
    without = [
        {name: fit_logistic([each for (case, _), each in pairs if case.fold != fold])}
        for fold in range(FOLDS)
    ]
    counts = defaultdict(Counter)
    for (case, its), holding in zip(found, held, strict=True):
        confidence = judge(its, reranker, Missing(), without[case.fold]).confidence
        is_answerable, is_right = bool(case.needs or case.span), holding.get(confidence, False)
        outcome = {
            "Answerable": is_answerable,
            "Answered": is_right,
            "Sure": confidence == "high",
            "Sure and right": confidence == "high" and is_right,
            "Unanswerable": not is_answerable,
            "Declined": confidence == "none" and not is_answerable,
            "Lost by declining": confidence == "none" and holding["low"],
        }
        counts[case.set].update(outcome)
    rows = [[its_name, *map(int, its.values())] for its_name, its in counts.items()]
    print_table([name, *counts["manuals"]], rows)


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--write", action="store_true", help="replace the weights")
    arguments = parser.parse_args()
    models, indexer = RememberingModels(local_models()), PageIndexes(kept_characters=math.inf)
    asked, weights = list(cases()), dict(fitted_weights())
    for case in asked:
        case.indexes = indexer.of(case.pages, math.inf)
        case.right = answering(case)
    asked = [case for case in asked if not missing_names(case.question, case.indexes).asked_for]
    by_words, reranked = await fit_stages(asked, models, weights)
    await models.aclose()
    fit_verdict("verdict", reranked, CrossEncoder, weights)
    # Words alone cannot answer across languages, and rightly decline.
    by_words = [(case, its) for case, its in by_words if case.set not in ACROSS_LANGUAGES]
    fit_verdict("verdict_by_words", by_words, None, weights)
    if arguments.write:
        WEIGHTS.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())

"""Judges whether the likeliest units answer, and names what they lack."""

import math

import numpy as np
from numpy.typing import NDArray

from local_websearch import Confidence, Quotes, Scorer
from local_websearch_plugins.quoting.names import Missing
from local_websearch_plugins.quoting.question import is_comparison
from local_websearch_plugins.quoting.score import Candidates, Weights
from local_websearch_plugins.quoting.signals import Evidence, Numbers

# The reranker that the weights were fitted with.
_FITTED = "cross_encoder"
# For each fitted verdict, the chances from which an answer is sure, and under which there is none.
# On pages held out of the fit, nine in ten sure answers are right, and few right ones are declined.
THRESHOLDS = {"verdict": (0.84, 0.4), "verdict_by_words": (0.85, 0.25)}
# A sure answer is short, so the verdict rests on this many units.
_JUDGED = 3
# Nor is it sure under this score of the fitted reranker's: a quarter of such answers were wrong.
_SURE_SCORE = 2
# A model that learnt from prose may undervalue a name, a row or code. So a unit with this much of
# the question is quoted all the same, as uncertain. Other rerankers are trusted less.
_ALL_WORDS, _MOST_WORDS = 0.85, 0.6
# Without a model, nine in ten of XQuAD's questions have less than this without their article.
_ENOUGH_WORDS = 0.27
# A match that is at least half a word, such as one of the same beginning, counts as a mention.
_MENTIONED = 0.5
_MOST_NAMED = 3
# These come with a sign or a unit. A date or a number may be in words that no pattern knows.
_PLAIN_VALUES = ("a price", "a weight")
# Shorter words are mostly the articles and prepositions of other languages.
_SHORTEST_NAMED = 3


def judge(found: Candidates, reranker: Scorer | None, missing: Missing, weights: Weights) -> Quotes:
    """Return the confidence and what is missing, as `Quotes` that have no passages yet."""
    if missing.asked_for:
        return Quotes(missing=missing.asked_for)
    evidence, signals = verdict_signals(found, reranker)
    confidence = _confidence(found, reranker, evidence, signals, weights)
    off_subject = _off_subject(evidence, found.matches.question)
    if confidence == "none":
        nowhere = _named(evidence, evidence.is_name & (evidence.anywhere < _MENTIONED))
        return Quotes(missing=missing.mentioned or nowhere)
    lacks_value = evidence.lacking_value in _PLAIN_VALUES
    lacking = (*off_subject, evidence.lacking_value) if lacks_value else off_subject
    if confidence == "high" and not lacking:
        return Quotes(confidence="high")
    lacking = lacking or missing.mentioned or _named(evidence, evidence.in_chosen < _MENTIONED)
    return Quotes(confidence="low", missing=lacking)


def verdict_signals(
    found: Candidates, reranker: Scorer | None
) -> tuple[Evidence, dict[str, float]]:
    """Gather the evidence on the likeliest units, and the signals that a fitted verdict weighs."""
    chances = np.array(found.chances(trust_in(reranker)))
    likeliest = np.argsort(-chances, kind="stable")[:_JUDGED]
    evidence = found.matches.evidence(found.numbers[likeliest].tolist())
    rarity = evidence.rarity * np.array([bool(word) for word in evidence.words])
    rarity /= rarity.sum() or 1
    value = evidence.lacking_value
    absent = 1 - _on_its_pages(evidence, found.matches.question)
    signals = {
        "constant": 1.0,
        "chance": float(chances[likeliest].sum()),
        "absent": float(rarity @ absent),
        "absent_name": float((evidence.is_name & (evidence.anywhere < _MENTIONED)).any()),
        "no_value": 1.0 if value in _PLAIN_VALUES else 0.5 if value else 0.0,
    }
    if not reranker or reranker.name != _FITTED:
        return evidence, signals | {"coverage": float(rarity @ evidence.in_best)}
    # The reranker reads a unit under its page's title, so it rates any on the subject highly. What
    # tells then is whether the page has the rest of the question.
    detail = rarity * (1 - evidence.in_title)
    signals["absent"] = float(detail @ absent / (detail.sum() or 1))
    if evidence.is_foreign:
        signals |= {"absent": 0.0, "absent_name": 0.0}
    return evidence, signals | {
        "score": max(found.scores.values()),
        "title": evidence.title_fit,
        "other_year": float(evidence.is_other_year.any()),
    }


def trust_in(reranker: Scorer | None) -> float:
    """Rate a reranker against the one that the weights were fitted with, whose weight is 0.7.

    One with no bar that counts for less than the engines knows no more than the first stage does.
    """
    if reranker is None:
        return 0
    if reranker.answers_above is None and reranker.weight < 0.5:
        return reranker.weight**3
    return max(1, 0.3 / max(1 - reranker.weight, 0.01))


def _confidence(
    found: Candidates,
    reranker: Scorer | None,
    evidence: Evidence,
    signals: dict[str, float],
    weights: Weights,
) -> Confidence:
    shared = found.shared.max()
    if reranker and reranker.answers_above is not None:
        is_above = max(found.scores.values()) >= reranker.answers_above
        # Across languages, only the score can tell that the pages are on another subject.
        rests_on_score = reranker.name != _FITTED or evidence.is_foreign
        if rests_on_score and not is_above and shared < _MOST_WORDS:
            return "none"
        if reranker.name != _FITTED:
            return "high" if is_above else "low"

    by_words = "score" not in signals
    if by_words and shared < _ENOUGH_WORDS:
        return "none"
    name = "verdict_by_words" if by_words else "verdict"
    odds = sum(weights[name][each] * value for each, value in signals.items())
    chance, (sure, least) = (1 + math.tanh(odds / 2)) / 2, THRESHOLDS[name]
    # On a page of a few units, one of them has all of the chance whatever it says.
    is_firm = signals["coverage"] >= _MOST_WORDS if by_words else signals["score"] >= _SURE_SCORE
    if chance >= sure and is_firm:
        return "high"
    has_all = shared >= _ALL_WORDS and signals["no_value"] < 1
    return "low" if chance >= least or has_all else "none"


def _off_subject(evidence: Evidence, question: str) -> tuple[str, ...]:
    """List the words that show the likeliest unit to be about something else than was asked.

    Those are a name or another page's title word that its page lacks, and a name or a year in
    whose place it gives another.
    """
    if evidence.is_foreign:  # Only a model's number or a year is spelt alike in every language.
        is_subject = np.array([any(map(str.isdigit, word)) for word in evidence.words], bool)
    else:
        is_subject = evidence.is_name | evidence.in_other_title
    is_absent = _on_its_pages(evidence, question) < _MENTIONED
    return _named(
        evidence, (is_subject & is_absent) | evidence.is_displaced | evidence.is_other_year
    )


def _on_its_pages(evidence: Evidence, question: str) -> Numbers:
    """Say how well the likeliest unit's page has each word. A comparison may draw on all pages."""
    return evidence.anywhere if is_comparison(question) else evidence.on_page


def _named(evidence: Evidence, which: NDArray[np.bool]) -> tuple[str, ...]:
    """Name the rarest of some of the question's words. In another language, only its names."""
    which = which & evidence.is_name if evidence.is_foreign else which
    lengths = np.array([len(word) for word in evidence.words], int)
    places = np.flatnonzero(which & (lengths >= np.where(evidence.is_name, 1, _SHORTEST_NAMED)))
    rarest = sorted(places, key=lambda place: -evidence.rarity[place])[:_MOST_NAMED]
    return tuple(evidence.words[place] for place in sorted(rarest))

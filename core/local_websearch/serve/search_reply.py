"""A search as text for a model, or as JSON for a program."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from local_websearch.read.lines import one_line
from local_websearch.search.model import Attempt, Plan, SearchReport
from local_websearch.serve import answer_reply
from local_websearch.serve.result_list import is_stale, listing
from local_websearch.serve.untrusted import defuse, label, remarks


def as_text(report: SearchReport, notes: list[str], today: date) -> str:
    hits, answers = report.results.hits, list(report.answers.values())
    results = label(listing(hits, today, report.first_rank)) if hits else "No results."
    if not any(answer.sources for answer in answers):
        body = results
    elif len(answers) == 1:
        body = answer_reply.as_text(answers[0], hits, today)
    else:
        body = _several_answers(report, today)
    return "\n".join([body, *remarks(notes)])


def _several_answers(report: SearchReport, today: date) -> str:
    """Each question has its own quotations, and the results that none quoted follow once."""
    answered = sum(answer.answered for answer in report.answers.values())
    parts = [
        f"Answer: quoted for {answered} of {len(report.answers)} questions."
        if answered
        else "Answer: none found, for any of the questions."
    ]
    for number, (question, answer) in enumerate(report.answers.items(), 1):
        text = (
            answer_reply.as_text(answer, (), today)
            if answer.answered
            else answer_reply.verdict(answer)
        )
        parts.append(f"Question {number}: {defuse(one_line(question, 200))}\n{text}")
    quoted = {a.sources[each].url for a in report.answers.values() for each in a.quoted_sources}
    if others := [hit for hit in report.results.hits if hit.url not in quoted]:
        parts.append(
            f"{'Other results' if quoted else 'Results'}:\n{label(listing(others, today))}"
        )
    return "\n\n".join(parts)


def as_json(
    report: SearchReport, notes: list[str], today: date, redact: Callable[[str], str]
) -> dict[str, Any]:
    return {
        "query": report.query,
        "results": [
            {
                "title": hit.title,
                "url": hit.url,
                "snippet": hit.snippet,
                "providers": hit.providers,
                "published": hit.published and hit.published.isoformat(),
                "stale": is_stale(hit.published, today),
            }
            for hit in report.results.hits
        ],
        "passages": [
            {**answer_reply.passage_as_json(each, answer), "query": question}
            for question, answer in report.answers.items()
            for each in answer.quotes.passages
        ],
        "answered": any(each.answered for each in report.answers.values())
        if report.answers
        else None,
        "questions": [
            {"query": q, "answered": each.answered} for q, each in report.answers.items()
        ],
        "notes": notes,
        "cache": report.results.cache,
        "reranker": report.reranker,
        **diagnosis(report.plan, report.results.attempts, redact),
    }


def diagnosis(
    plan: Plan, attempts: Sequence[Attempt], redact: Callable[[str], str]
) -> dict[str, Any]:
    return {
        "plan": {
            "strategy": plan.strategy,
            "execution": plan.execution,
            "intent": plan.intent,
            "profile": plan.profile,
        },
        "attempts": [
            {
                "provider": each.provider,
                "outcome": each.outcome,
                "detail": redact(each.detail),
                "ms": each.ms,
            }
            for each in attempts
        ],
    }

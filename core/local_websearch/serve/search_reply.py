"""A search as text for a model, or as JSON for a program."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Any

from local_websearch.search.model import Attempt, Plan, SearchReport
from local_websearch.serve import answer_reply
from local_websearch.serve.result_list import is_stale, listing
from local_websearch.serve.untrusted import label, remarks


def as_text(report: SearchReport, notes: list[str], today: date) -> str:
    hits = report.results.hits
    if report.answer and report.answer.sources:
        body = answer_reply.as_text(report.answer, hits, today)
    else:
        body = label(listing(hits, today)) if hits else "No results."
    return "\n".join([body, *remarks(notes)])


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
            answer_reply.passage_as_json(each)
            for each in (report.answer.quotations if report.answer else ())
        ],
        "answered": report.answer.answered if report.answer else None,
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

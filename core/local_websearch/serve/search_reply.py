"""A search as text for a model, or as JSON for a program."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from local_websearch.search.dates import is_stale
from local_websearch.search.model import Hit, Quotation, SearchReport
from local_websearch.serve.untrusted import label, remarks


def as_text(report: SearchReport, today: date) -> str:
    if report.sources:
        body = _deep(report, today)
    else:
        body = label(_listing(report.hits, today)) if report.hits else "No results."
    return "\n".join([body, *remarks(report.notes)])


def as_json(report: SearchReport, today: date) -> dict[str, Any]:
    return {
        "query": report.query,
        "results": [
            {
                "title": hit.title,
                "url": hit.url,
                "snippet": hit.snippet,
                "providers": hit.providers,
                "published": hit.published and hit.published.isoformat(),
                "stale": _stale(hit, today),
            }
            for hit in report.hits
        ],
        "passages": [
            {"text": each.text, "url": each.url, "title": each.title, "heading": each.heading}
            for each in report.quotations
        ],
        "answered": report.answered,
        "notes": report.notes,
        "cache": report.cache,
        "reranker": report.reranker,
        **diagnosis(report),
    }


def diagnosis(report: SearchReport) -> dict[str, Any]:
    plan = report.plan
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
                "detail": each.detail,
                "ms": each.ms,
            }
            for each in report.attempts
        ],
    }


def _deep(report: SearchReport, today: date) -> str:
    quotations = [each for each in report.quotations if each.answers] if report.answered else []
    quoted = list(dict.fromkeys(each.url for each in quotations))
    # Quoted pages are numbered first; an unquoted one is worth more as a result, with its snippet.
    sources = quoted or report.sources
    parts = [_quoted(each, sources.index(each.url) + 1) for each in quotations]
    parts.append("\n".join(f"Source {number}: {url}" for number, url in enumerate(sources, 1)))
    if others := [hit for hit in report.hits if hit.url not in quoted]:
        parts.append(f"{'Other results' if quoted else 'Results'}:\n{_listing(others, today)}")
    if quoted:
        return "Answer: quoted from the sources below.\n" + label("\n\n".join(parts))
    return "Answer: none found; no passage in the pages read seems to answer.\n" + label(
        "\n\n".join(parts)
    )


def _quoted(quotation: Quotation, source: int) -> str:
    """Its heading may be all that tells it from a like passage, as on another version."""
    telling = quotation.heading and quotation.heading not in quotation.title
    under = f" (under: {quotation.heading})" if telling else ""
    return f'"{quotation.text}" [Source {source}]{under}'


def _listing(hits: Sequence[Hit], today: date) -> str:
    entries = []
    for number, hit in enumerate(hits, 1):
        entry = f'{number}. "{hit.title}" - {hit.url}\n   {hit.snippet or "(no description)"}'
        if _stale(hit, today):
            entry += f"\n   Freshness: possibly stale ({hit.published})."
        entries.append(entry)
    return "\n\n".join(entries)


def _stale(hit: Hit, today: date) -> bool:
    return hit.published is not None and is_stale(hit.published, today)

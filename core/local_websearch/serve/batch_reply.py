"""Several pages in one reply, each with its own outcome."""

from collections.abc import Callable, Sequence
from typing import Any

from local_websearch.api.errors import WebSearchError
from local_websearch.read.fetch import Fetched
from local_websearch.read.lines import one_line
from local_websearch.read.views.choosing import Wanted
from local_websearch.serve import page_reply
from local_websearch.serve.untrusted import defuse, own_words, remarks

Outcomes = Sequence[tuple[str, Fetched | WebSearchError]]
"""With each URL as it was given."""
Tidy = Callable[[str], str]


def as_text(outcomes: Outcomes, wanted: Wanted, notes: list[str], tidy: Tidy) -> str:
    parts = []
    for number, (url, outcome) in enumerate(outcomes, 1):
        if isinstance(outcome, WebSearchError):
            body = own_words(tidy(page_reply.failure(outcome)))
        elif outcome.view.excerpts == []:
            body = "\n".join(remarks(list(map(tidy, outcome.notes))))
        else:
            body = page_reply.as_text(outcome, wanted, list(map(tidy, outcome.notes)), alone=False)
        parts.append(f"Page {number} of {len(outcomes)}: {defuse(one_line(url, 300))}\n{body}")
    return "\n\n".join(filter(None, [failure(outcomes), *parts, "\n".join(remarks(notes))]))


def as_json(outcomes: Outcomes, notes: list[str], tidy: Tidy) -> dict[str, Any]:
    pages = [
        {"url": url, "error": tidy(page_reply.failure(outcome))}
        if isinstance(outcome, WebSearchError)
        else page_reply.as_json(outcome, list(map(tidy, outcome.notes)))
        for url, outcome in outcomes
    ]
    error = {"error": message} if (message := failure(outcomes)) else {}
    return {**error, "pages": pages, "notes": notes}


def failure(outcomes: Outcomes) -> str:
    """Empty unless every page failed."""
    failed = all(isinstance(outcome, WebSearchError) for _, outcome in outcomes)
    return "Could not fetch any of the pages." if failed else ""

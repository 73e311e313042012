"""A deep search's answer, with its quotations and sources."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from local_websearch.search.model import Answer, Hit, Quotation
from local_websearch.serve.result_list import listing
from local_websearch.serve.untrusted import label


def as_text(answer: Answer, hits: Sequence[Hit], today: date) -> str:
    quotations = [each for each in answer.quotations if each.answers] if answer.answered else []
    quoted = list(dict.fromkeys(each.url for each in quotations))
    # Quoted pages are numbered first; an unquoted one is worth more as a result, with its snippet.
    sources = quoted or list(answer.sources)
    parts = [_quoted(each, sources.index(each.url) + 1) for each in quotations]
    parts.append("\n".join(f"Source {number}: {url}" for number, url in enumerate(sources, 1)))
    if others := [hit for hit in hits if hit.url not in quoted]:
        parts.append(f"{'Other results' if quoted else 'Results'}:\n{listing(others, today)}")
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


def passage_as_json(each: Quotation) -> dict[str, Any]:
    return {"text": each.text, "url": each.url, "title": each.title, "heading": each.heading}

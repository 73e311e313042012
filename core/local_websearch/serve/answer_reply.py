"""A deep search's answer, with its quotations and sources."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from local_websearch.rank.results import Quote
from local_websearch.read.lines import one_line
from local_websearch.search.model import Answer, Hit, Quotation
from local_websearch.serve.result_list import listing
from local_websearch.serve.untrusted import defuse, label, result_address, without_marks


def as_text(answer: Answer, hits: Sequence[Hit], today: date) -> str:
    quotations = [each for each in answer.quotations if each.answers]
    titles = {each.url: each.title for each in quotations}
    # Quoted pages are numbered first; an unquoted one is worth more as a result, with its snippet.
    sources = list(titles or answer.sources)
    quotes = dict.fromkeys((each.quote, sources.index(each.url) + 1) for each in quotations)
    parts = [_quoted(*each) for each in quotes]
    parts.append(
        "\n".join(
            _source(n, url, titles.get(url), answer.origins.get(url))
            for n, url in enumerate(sources, 1)
        )
    )
    if others := [hit for hit in hits if hit.url not in titles]:
        heading = "Other results" if titles else "Results"
        parts.append(f"{heading}:\n{listing(others, today)}")
    return f"{verdict(answer)}\n" + label("\n\n".join(parts))


def verdict(answer: Answer) -> str:
    return f"Answer: {_finding(answer)}."


def _finding(answer: Answer) -> str:
    if answer.answered:
        return "quoted from the sources below"
    if answer.missing:
        return f"none found; no page read mentions {defuse(' or '.join(answer.missing))}"
    return "none found; no passage in the pages read seems to answer"


def _quoted(quote: Quote, source: int) -> str:
    """What it stands under may be all that tells it from a like passage, as on another version."""
    under = f" (under: {without_marks(' › '.join(quote.above))})" if quote.above else ""
    return f'"{without_marks(quote.text)}" [Source {source}]{under} start_index={quote.start}'


def _source(number: int, url: str, title: str | None, origin: str | None) -> str:
    """The title has a line of its own, since programs take the rest of the first for the URL."""
    about = (title and f'"{without_marks(one_line(title, 100))}"', origin and f"({origin})")
    line = " ".join(filter(None, about))
    return f"Source {number}: {result_address(url)}" + (f"\n   {line}" if line else "")


def passage_as_json(each: Quotation) -> dict[str, Any]:
    return {
        "text": each.text,
        "url": each.url,
        "title": each.title,
        "heading": each.heading,
        "start_index": each.start_index,
        "context": each.quote.text,
    }

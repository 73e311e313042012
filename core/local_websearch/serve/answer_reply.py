"""A deep search's answer, with its quotations and sources."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from local_websearch.api.quoting import Passage
from local_websearch.quoting import quoted
from local_websearch.read.lines import one_line
from local_websearch.search.model import Answer, AnswerSource, Hit
from local_websearch.serve.result_list import listing
from local_websearch.serve.untrusted import defuse, label, result_address, without_marks


def as_text(answer: Answer, hits: Sequence[Hit], today: date) -> str:
    """Word an answer: its verdict, its quotations, their sources, and the other results."""
    # Quoted pages are numbered first; an unquoted one is worth more as a result, with its snippet.
    cited = answer.quoted_sources
    parts = [
        _quoted(each, cited.index(each.document) + 1) for each in quoted(answer.quotes.passages)
    ]
    sources = [answer.sources[each] for each in cited] or answer.sources
    parts.append("\n".join(_source(n, each, bool(cited)) for n, each in enumerate(sources, 1)))
    urls = {answer.sources[each].url for each in cited}
    if others := [hit for hit in hits if hit.url not in urls]:
        heading = "Other results" if cited else "Results"
        parts.append(f"{heading}:\n{listing(others, today)}")
    return f"{verdict(answer)}\n" + label("\n\n".join(parts))


def verdict(answer: Answer) -> str:
    return f"Answer: {_finding(answer)}."


def _finding(answer: Answer) -> str:
    if answer.answered:
        return "quoted from the sources below"
    if answer.quotes.missing:
        return f"none found; no page read mentions {defuse(' or '.join(answer.quotes.missing))}"
    return "none found; no passage in the pages read seems to answer"


def _quoted(quote: Passage, source: int) -> str:
    """Word a quotation. What it stands under may be all that tells it from a like passage."""
    under = f" (under: {without_marks(' › '.join(quote.above))})" if quote.above else ""
    return f'"{without_marks(quote.text)}" [Source {source}]{under} start_index={quote.start}'


def _source(number: int, source: AnswerSource, with_title: bool) -> str:
    """Name a source. Programs take the rest of its line for the URL, so the title has its own."""
    title = f'"{without_marks(one_line(source.title, 100))}"' if with_title and source.title else ""
    about = " ".join(filter(None, (title, source.origin and f"({source.origin})")))
    return f"Source {number}: {result_address(source.url)}" + (f"\n   {about}" if about else "")


def passage_as_json(passage: Passage, answer: Answer) -> dict[str, Any]:
    source = answer.sources[passage.document]
    start, end = passage.focus or (passage.start, passage.end)
    return {
        "text": source.document.content[start:end],
        "url": source.url,
        "title": source.title,
        "heading": one_line(passage.heading, 100),
        "start_index": start,
        "context": passage.text,
        "origin": source.origin,
    }

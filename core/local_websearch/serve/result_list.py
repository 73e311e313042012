"""Search results as a numbered list."""

from collections.abc import Sequence
from datetime import date

from local_websearch.search.model import Hit
from local_websearch.serve.untrusted import result_address, result_text


def listing(hits: Sequence[Hit], today: date, first_rank: int = 1) -> str:
    entries = []
    for number, hit in enumerate(hits, first_rank):
        title, snippet = result_text(hit.title), result_text(hit.snippet) or "(no description)"
        entry = f'{number}. "{title}" - {result_address(hit.url)}\n   {snippet}'
        if is_stale(hit.published, today):
            entry += f"\n   Freshness: possibly stale ({hit.published})."
        entries.append(entry)
    return "\n\n".join(entries)


def is_stale(day: date | None, today: date) -> bool:
    """More than two years back, as the TypeScript server judged it."""
    anniversary = today.month, min(today.day, 28) if today.month == 2 else today.day
    return day is not None and (day.year + 2, day.month, day.day) < (today.year, *anniversary)

"""Words what the engines and the library did, when that matters to the reader."""

from collections.abc import Iterable, Mapping, Sequence

from local_websearch.api.plugins import Provider
from local_websearch.search.model import Attempt, Hit, Outcome, Question
from local_websearch.text import one_line

NO_PROVIDER = (
    "Search is unavailable: no provider is set up. Check SEARCH_PROVIDERS and the profile; "
    "server_status says why each was passed over."
)
NO_WEB = "Search is unavailable: source=web needs a network, and the profile has `network: false`."


def library_failed(attempts: Sequence[Attempt]) -> str:
    return f"Search is unavailable: {'; '.join(map(str, attempts))}."


def shortfalls(attempts: Sequence[Attempt], *, one_is_enough: bool) -> list[str]:
    """Word one note on the providers that added nothing. A rest is no news if it cost none."""
    quiet = (Outcome.OK, Outcome.RESTING) if one_is_enough else (Outcome.OK,)
    missing = dict.fromkeys(str(each) for each in attempts if each.outcome not in quiet)
    return [f"No results from {'; '.join(missing)}."] if missing else []


def reserve(attempts: Sequence[Attempt]) -> list[str]:
    """Name the reserve that answered, since a further party has seen the query."""
    answered = [attempt.provider for attempt in attempts if attempt.outcome.answered]
    return [f"No usual engine answered, so the reserve {name} was asked." for name in answered]


def no_specialist(category: str) -> str:
    return (
        f"category={category} had no effect: SEARCH_PROVIDERS or the profile allows no specialist."
    )


def language_ignored(providers: Iterable[Provider]) -> list[str]:
    names = dict.fromkeys(each.name for each in providers if not each.applies_language)
    return [f"language was not applied by {', '.join(names)}."] if names else []


def dates_ignored(providers: Iterable[Provider]) -> list[str]:
    names = ", ".join(dict.fromkeys(each.name for each in providers if not each.applies_dates))
    note = f"The dates were not applied by {names}: undated results may lie outside."
    return [note] if names else []


def nothing_found(question: Question, attempts: Sequence[Attempt], *, online: bool) -> str:
    filtered = any(attempt.outcome is Outcome.FILTERED for attempt in attempts)
    cause = "Every result was removed by a filter" if filtered else "Nothing was found"
    query = question.query
    if question.filters:
        return f"{cause} with {question.filters} as given. Try a wider search."
    if query.domain:
        return (
            f"{cause} for the domain {query.domain}. Try a wider search without domain, "
            "or fetch_content on a known URL."
        )
    if query.time_range:
        return f"{cause} for the past {query.time_range}. Try without time_range."
    if question.source not in ("all", "web"):
        where = "the library" if question.source == "library" else question.source
        return f"{cause} in {where}. Try other or fewer words, or source=all."
    if not online:
        return f"{cause} in the stored pages. `local-websearch-mcp library add` adds more."
    return f"{cause}. Try other or fewer words."


def shortage(total: int, attempts: Sequence[Attempt], *, run_out: bool) -> str:
    count = f"{total} result{'' if total == 1 else 's'}"
    if run_out:
        return f"The list has run out: the engines have no more than {count} in all."
    failed = "; ".join(dict.fromkeys(str(each) for each in attempts if not each.outcome.answered))
    return (
        f"Only {count} could be had for now{f' ({failed})' if failed else ''}; there may be more."
    )


def by_query(notes: Mapping[str, Sequence[str]]) -> list[str]:
    """List the queries' notes. Each names its query, unless it holds for all of them."""
    return [
        note
        if all(note in each for each in notes.values())
        else f'For "{one_line(query, 60)}": {note}'
        for query, own in notes.items()
        for note in own
    ]


def outage(attempts: Sequence[Attempt]) -> str:
    reasons = "\n".join(f"- {each}" for each in dict.fromkeys(map(str, attempts)))
    asked = [attempt for attempt in attempts if attempt.outcome is not Outcome.RESTING]
    advice = "Retry later, or use fetch_content on a known URL."
    # An engine that is slow was reached, and a stopped server of the user's own has its own fix.
    if all(each.unreachable for each in asked) and not all(each.fix for each in asked):
        advice = (
            f"The network seems to be down, and nothing stored matches. {advice} "
            "`local-websearch-mcp library add` makes pages searchable offline."
        )
    return f"Search is unavailable: no engine answered.\n{reasons}\n{advice}"


def not_searched(query: str, error: Exception) -> str:
    return f'"{one_line(query, 80)}" was not searched. {one_line(str(error), 300)}'


def from_library(
    hits: Sequence[Hit], matches: Iterable[Attempt], first_rank: int | None
) -> list[str]:
    """Name the results that only the library gave: by number, or by site if they have none."""
    own = {attempt.provider for attempt in matches}
    names = dict.fromkeys(
        str(rank) if first_rank else hit.address.host
        for rank, hit in enumerate(hits, first_rank or 1)
        if hit.address.is_web and own.issuperset(hit.providers)
    )
    which = f"{'result' if first_rank else 'results on'} {', '.join(names)}"
    return [f"From the library, not the live web: {which}."] if names else []

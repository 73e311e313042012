"""Says in a few words what the engines did, when that matters to the reader."""

from collections.abc import Iterable, Sequence

from local_websearch.api.plugins import Provider
from local_websearch.api.search import Query
from local_websearch.search.model import Attempt, Outcome

NO_PROVIDER = (
    "Search is unavailable: no provider is set up. Check SEARCH_PROVIDERS and the profile; "
    "server_status says why each was passed over."
)


def shortfalls(attempts: Sequence[Attempt], *, one_is_enough: bool) -> list[str]:
    """One note on the providers that added nothing. A rest is not news if it cost nothing."""
    quiet = (Outcome.OK, Outcome.RESTING) if one_is_enough else (Outcome.OK,)
    missing = dict.fromkeys(str(each) for each in attempts if each.outcome not in quiet)
    return [f"No results from {'; '.join(missing)}."] if missing else []


def reserve(attempts: Sequence[Attempt]) -> list[str]:
    """Names the reserve that answered, since a further party has seen the query."""
    answered = [attempt.provider for attempt in attempts if attempt.outcome.answered]
    return [f"No usual engine answered, so the reserve {name} was asked." for name in answered]


def language_ignored(providers: Iterable[Provider]) -> list[str]:
    names = dict.fromkeys(each.name for each in providers if not each.applies_language)
    return [f"language was not applied by {', '.join(names)}."] if names else []


def nothing_found(query: Query, attempts: Sequence[Attempt], *, online: bool) -> str:
    filtered = any(attempt.outcome is Outcome.FILTERED for attempt in attempts)
    cause = "Every result was removed by a filter" if filtered else "Nothing was found"
    if query.domain:
        return (
            f"{cause} for the domain {query.domain}. Try a wider search without domain, "
            "or fetch_content on a known URL."
        )
    if query.time_range:
        return f"{cause} for the past {query.time_range}. Try without time_range."
    if not online:
        return f"{cause} in the stored pages. `local-websearch-mcp library add` adds more."
    return f"{cause}. Try other or fewer words."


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

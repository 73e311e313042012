"""Says in a few words what the engines did, when that matters to the reader."""

from collections.abc import Sequence

from local_websearch.search.model import Attempt, Outcome, SearchRequest

NO_PROVIDER = (
    "Search is unavailable: no provider is set up. Check SEARCH_PROVIDERS and the profile; "
    "server_status says why each was passed over."
)


def shortfalls(attempts: Sequence[Attempt], *, one_is_enough: bool) -> list[str]:
    """One note on the providers that added nothing. A rest is not news if it cost nothing."""
    quiet = (Outcome.OK, Outcome.RESTING) if one_is_enough else (Outcome.OK,)
    missing = dict.fromkeys(str(each) for each in attempts if each.outcome not in quiet)
    return [f"No results from {'; '.join(missing)}."] if missing else []


def nothing_found(request: SearchRequest, attempts: Sequence[Attempt], *, online: bool) -> str:
    filtered = any(attempt.outcome is Outcome.FILTERED for attempt in attempts)
    cause = "Every result was removed by a filter" if filtered else "Nothing was found"
    if request.domain:
        return (
            f"{cause} for the domain {request.domain}. Try a wider search without domain, "
            "or fetch_content on a known URL."
        )
    if request.time_range:
        return f"{cause} for the past {request.time_range}. Try without time_range."
    if not online:
        return f"{cause} in the stored pages. `local-websearch-mcp library add` adds more."
    return f"{cause}. Try other or fewer words."


def outage(attempts: Sequence[Attempt]) -> str:
    reasons = "\n".join(f"- {each}" for each in dict.fromkeys(map(str, attempts)))
    asked = [attempt for attempt in attempts if attempt.outcome is not Outcome.RESTING]
    advice = "Retry later, or use fetch_content on a known URL."
    if asked and all(each.unreachable or each.outcome is Outcome.TIMEOUT for each in asked):
        advice = (
            f"The network seems to be down, and nothing stored matches. {advice} "
            "`local-websearch-mcp library add` makes pages searchable offline."
        )
    return f"Search is unavailable: no engine answered.\n{reasons}\n{advice}"

"""The arguments of `web_search`, as a request."""

import calendar
import re
from datetime import date
from functools import partial
from typing import Any, get_args

from local_websearch.api.search import TimeRange
from local_websearch.config import limits
from local_websearch.config.profile import Strategy, normalise_domain
from local_websearch.config.settings import boolean
from local_websearch.config.variables import hide_passwords
from local_websearch.languages import Languages
from local_websearch.search.filters import Filters, Site
from local_websearch.search.model import SearchRequest
from local_websearch.serve.arguments import Arguments, choice, count, means_nothing, query_text
from local_websearch.serve.schemas import DEFAULT_RESULTS
from local_websearch.store.sources import WHOLE_SOURCES

_BETWEEN_DOMAINS = re.compile(r"[\s,;]+")
_DATE = re.compile(r"(\d{4})(?:[-/](\d\d?)(?:[-/](\d\d?)(?:[T ]\d.*)?)?)?")
# As other search services spell them.
_RANGES = {
    **dict.fromkeys(("any", "all", "anytime", "nolimit")),
    **dict.fromkeys(("d", "pd", "1d", "24h", "24hours", "oneday", "today"), "day"),
    **dict.fromkeys(("w", "pw", "1w", "7d", "7days", "oneweek"), "week"),
    **dict.fromkeys(("m", "pm", "1m", "30d", "30days", "onemonth"), "month"),
    **dict.fromkeys(("y", "py", "1y", "365d", "oneyear"), "year"),
}
_DATE_SPAN = re.compile(r"(\d{4}-\d\d-\d\d) ?(?:to|\.\.) ?(\d{4}-\d\d-\d\d)")


def search_request(arguments: Arguments, languages: Languages) -> SearchRequest:
    query, *more = _queries(arguments) or [""]
    domain, included, excluded = _sites(arguments)
    time_range, start_date, end_date = _dates(arguments)
    counts = "max_results", "count", "num_results", "limit"
    request = SearchRequest(
        query=query,
        more_queries=tuple(more),
        source=arguments.one(("source",), _source, "all"),
        max_results=arguments.clamped(counts, 1, limits.RESULTS, DEFAULT_RESULTS),
        page=arguments.one(("page",), _page, 1),
        strategy=arguments.one(("strategy",), choice(get_args(Strategy)), "fallback"),
        domain=domain,
        filters=Filters(
            included=included, excluded=excluded, start_date=start_date, end_date=end_date
        ),
        deep=arguments.one(("deep",), boolean, False),
        time_range=time_range,
        language=arguments.one(("language",), partial(_language, languages), None),
    )
    arguments.finish()
    return request


def _queries(arguments: Arguments) -> list[str]:
    # The word "null" may be what is searched for, but not in an argument that is optional.
    texts = arguments.many(("query",))
    texts += [text for text in arguments.many(("queries",)) if not means_nothing(text)]
    if not texts:
        arguments.problems.append("query: required, and must not be empty")
    if (hidden := list(map(hide_passwords, texts))) != texts:
        arguments.notes.append("A password in the query was replaced by ***, and not sent.")
    parsed = (arguments.parse("query", text, query_text) for text in hidden)
    unique: dict[str, str] = {}
    for query in filter(None, parsed):
        unique.setdefault(query.casefold(), query)
    queries = list(unique.values())
    if len(queries) > limits.QUERIES:
        arguments.notes.append(
            f"Only the first {limits.QUERIES} of {len(queries)} queries were asked, the limit."
        )
    return queries[: limits.QUERIES]


def _sites(arguments: Arguments) -> tuple[str | None, tuple[Site, ...], tuple[Site, ...]]:
    def read(most: int, *names: str) -> list[Site]:
        texts = [
            each for each in arguments.many(names, _BETWEEN_DOMAINS) if not means_nothing(each)
        ]
        if len(texts) > most:
            arguments.problems.append(f"{names[0]}: {len(texts)} are more than the limit of {most}")
        sites = (arguments.parse(names[0], text, Site.parse) for text in texts[:most])
        return sorted(set(filter(None, sites)))

    # A URL will do as `domain`, and stands for its whole host.
    hosts = sorted(
        {Site(normalise_domain(each.host)) for each in read(limits.INCLUDED_DOMAINS, "domain")}
    )
    included = read(limits.INCLUDED_DOMAINS, "include_domains", "allowed_domains", "domains")
    excluded = read(limits.EXCLUDED_DOMAINS, "exclude_domains", "blocked_domains")
    if len(hosts) == 1 and not included and not any(each.covers(hosts[0]) for each in excluded):
        return hosts[0].host, (), tuple(excluded)
    # Where one lies within another, the narrower is meant. Otherwise either will do.
    both = {a for a in hosts for b in included if b.covers(a)} | {
        b for a in hosts for b in included if a.covers(b)
    }
    if hosts and included and not both:
        arguments.notes.append("domain and include_domains do not overlap, so either was allowed.")
    wanted = sorted(both or {*hosts, *included})
    allowed = [site for site in wanted if not any(each.covers(site) for each in excluded)]
    if wanted and not allowed:
        arguments.problems.append("exclude_domains: it excludes every domain that is included")
    return None, tuple(allowed), tuple(excluded)


def _dates(arguments: Arguments) -> tuple[TimeRange | None, date | None, date | None]:
    start = arguments.one(("start_date",), partial(_date, last=False), None)
    end = arguments.one(("end_date",), partial(_date, last=True), None)
    period = arguments.one(("time_range",), _period, None)
    if habit := arguments.one(("freshness",), _period, None):
        if period and period != habit:
            arguments.ignored("freshness", "time_range was given too")
        period = period or habit
    if isinstance(period, tuple):
        start, end, period = start or period[0], end or period[1], None
    if start and end and start > end:
        arguments.problems.append(f"start_date: {start} is after end_date, {end}")
    if period and (start or end):
        arguments.ignored("time_range", "dates were given too")
        period = None
    return period, start, end


def _date(text: str, *, last: bool) -> date:
    """A year or a month stands for its first day, or its last."""
    try:
        year, month, day = found.groups() if (found := _DATE.fullmatch(text)) else ("",) * 3
        year, month = int(year), int(month or (12 if last else 1))
        return date(year, month, int(day or (calendar.monthrange(year, month)[1] if last else 1)))
    except ValueError:
        raise ValueError("expected a date such as 2026-03-27") from None


def _period(text: str) -> Any:
    if span := _DATE_SPAN.fullmatch(text):
        return _date(span[1], last=False), _date(span[2], last=True)
    word = re.sub(r"^(past|last|this)|[ _-]", "", text.lower())
    return _RANGES[word] if word in _RANGES else choice(("any", *get_args(TimeRange)))(word)


def _source(text: str) -> str:
    return (
        text.lower() if text.lower() in WHOLE_SOURCES else "all" if text.lower() == "any" else text
    )


def _page(text: str) -> int:
    """Some count from 0, and a client that must send a number sends that for none."""
    if (page := count(0)(text)) > limits.RESULT_PAGES:
        raise ValueError(f"the limit is {limits.RESULT_PAGES}; try other words or a filter instead")
    return max(1, page)


def _language(languages: Languages, text: str) -> tuple[str, str | None] | None:
    if text.lower() in ("auto", "any", "all"):
        return None
    if locale := languages.locale(text):
        return locale
    raise ValueError(
        "expected a two-letter language code such as tr, one with a region such as de-DE, "
        "or a name such as Turkish"
    )

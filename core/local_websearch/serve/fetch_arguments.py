"""The arguments of `fetch_content`, as a request."""

import re
from dataclasses import dataclass, replace
from typing import get_args

from local_websearch.config import limits
from local_websearch.config.settings import boolean
from local_websearch.config.variables import hide_credentials
from local_websearch.net.address import Address
from local_websearch.read.fetch import FetchRequest
from local_websearch.read.invisible import strip_invisible
from local_websearch.read.lines import one_line
from local_websearch.read.views.choosing import Wanted
from local_websearch.read.views.view import ViewName
from local_websearch.serve.arguments import (
    ArgumentError,
    Arguments,
    choice,
    count,
    means_nothing,
    query_text,
)
from local_websearch.serve.schemas import DEFAULT_LENGTH, MODES

# A URL may hold a comma or, as people type it, a space. So another must plainly begin.
_BETWEEN_URLS = re.compile(r"\s*\n\s*|,\s+|(?:,|\s+)(?=(?:https?|file)://)")


@dataclass(frozen=True)
class FetchCall:
    request: FetchRequest
    batch: list[tuple[str, ArgumentError | None]] | None
    """For several pages: each URL as it was given, with why it cannot be read, if it cannot."""


def fetch_call(
    arguments: Arguments, *, longest: int = limits.PART_CHARACTERS, length: int = DEFAULT_LENGTH
) -> FetchCall:
    addresses, batch = _addresses(arguments)
    wanted = _wanted(arguments, addresses)
    request = FetchRequest(
        addresses=tuple(addresses),
        wanted=wanted,
        query_is_doubtful=means_nothing(wanted.query),
        max_length=arguments.clamped(("max_length",), None, longest, length),
        mode=arguments.one(("mode",), choice(MODES), "auto"),
        force_refresh=arguments.one(("force_refresh",), boolean, False),
    )
    if request.mode != "auto" and wanted.view in ("sitemap", "image"):
        arguments.ignored("mode", f"view={wanted.view} has no use for it")
    if request.mode == "raw" and wanted.view in ("section", "outline", "links"):
        arguments.ignored("mode=raw", f"view={wanted.view} needs the parsed page")
        request = replace(request, mode="auto")
    arguments.finish()
    return FetchCall(request, batch)


def _addresses(
    arguments: Arguments,
) -> tuple[list[Address], list[tuple[str, ArgumentError | None]] | None]:
    more = [text for text in arguments.many(("urls",), _BETWEEN_URLS) if not means_nothing(text)]
    first = [text for text in arguments.many(("url",)) if not (more and means_nothing(text))]
    texts = [text for text in first if text not in more] + more
    if not texts:
        arguments.problems.append("url: required, and must not be empty")
    if not more and len(texts) < 2:
        return [a for text in texts if (a := arguments.parse("url", text, Address.parse))], None
    if left := texts[limits.URLS :]:
        first_left = one_line(_shown(left[0]), 200)
        arguments.notes.append(
            f"The limit is {limits.URLS} URLs a call: "
            f"{len(left)} more, from {first_left} on, were not read."
        )
    addresses, batch = [], list[tuple[str, ArgumentError | None]]()
    for text in texts[: limits.URLS]:
        try:
            addresses.append(Address.parse(text))
            batch.append((_shown(text), None))
        except ValueError as error:
            batch.append((_shown(text), ArgumentError(f"url: {error}")))
    return addresses, batch


def _shown(url: str) -> str:
    """A URL as it was given, less any credentials."""
    address = Address.lenient(url)
    return hide_credentials(url) if address.userinfo or not address.host else url


def _wanted(arguments: Arguments, addresses: list[Address]) -> Wanted:
    """Of two arguments that cannot both be heeded, one is dropped with a note."""
    view: ViewName = arguments.one(("view",), choice(get_args(ViewName)), "page")
    words = " ".join(arguments.many(("query", "queries")))
    query = arguments.parse("query", words, query_text) if words else None
    find = _find(arguments)
    start_index = arguments.one(("start_index",), count(0), 0)
    if view == "section" and addresses and not any(each.fragment for each in addresses):
        arguments.problems.append(
            "view: section needs a #fragment in the url; view=outline lists the headings"
        )
    if view in ("section", "image"):
        for name, value in (("query", query), ("find", find)):
            if value and not means_nothing(value):
                arguments.ignored(name, f"view={view} has no use for it")
        query = find = None
    if view == "page" and find and query:
        if not means_nothing(query):
            arguments.ignored("query", "find was given too")
        query = None
    if start_index and len(addresses) > 1:
        arguments.ignored("start_index", "it is an offset in one page")
        start_index = 0
    if start_index and view == "page" and query and not means_nothing(query):
        arguments.ignored("start_index", "query searches the whole page")
    return Wanted(view=view, query=query, find=find, start_index=start_index)


def _find(arguments: Arguments) -> str | None:
    """Its spaces count, and "null" is a text to find unless other arguments say so too."""
    given = arguments.raw("find")
    if not isinstance(given, str):
        return arguments.one(("find",), query_text, None)
    others = (arguments.raw(name) for name in ("query", "view", "mode", "start_index", "urls"))
    if not given.strip() or (means_nothing(given) and given in others):
        return None
    return arguments.parse("find", given, query_text) and strip_invisible(given)

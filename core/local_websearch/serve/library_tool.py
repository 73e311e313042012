"""The `library` tool: its schema, its actions and their replies."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import unquote

from local_websearch.api.errors import WebSearchError
from local_websearch.api.sources import TOOL_MAX_PAGES, describe_size
from local_websearch.serve.arguments import (
    choice,
    choice_argument,
    declare_tool,
    query_text,
    text_argument,
)
from local_websearch.serve.replies import Call, Reply, as_json, label, remarks
from local_websearch.store.sources import is_web
from local_websearch.text import one_line
from local_websearch.timing import describe_duration

if TYPE_CHECKING:
    from local_websearch.library.manager import (
        BackgroundAdditions,
        LibraryManager,
        Offer,
        SourceStatus,
    )
    from local_websearch.library.updates import Updates


Answer = tuple[str, dict[str, Any], list[str]]
"""The text, the same facts for JSON, and notes."""

LIBRARY_ACTIONS = ("list", "add", "catalog")

_MOST_SOURCES = 60  # About 6,000 characters.
_LINE_CHARACTERS = 500
_LIST_CHARACTERS = 9_000  # Of pages: about a hundred.
_TITLE_CHARACTERS = 80
_ADDABLE = "a site's URL, devdocs:SLUG or github:OWNER/REPO@REF"


def declaration(*, online: bool) -> dict[str, Any]:
    description = (
        "List or add to the offline library, which web_search's source searches. For a library's "
        "or language's docs in an exact version, find them with catalog, then add."
    )
    properties = {
        "action": choice_argument(
            "list: sources and progress. add: in the background. catalog: what can be added.",
            LIBRARY_ACTIONS,
        ),
        "source": text_argument(f"add: {_ADDABLE}. list: a name, for its pages. catalog: words."),
    }
    return declare_tool(
        LibraryTool.name, description, properties, open_world=online, read_only=False
    )


@dataclass(frozen=True)
class LibraryTool:
    name: ClassVar[str] = "library"
    failure: ClassVar[str] = "The library is unavailable"

    library: LibraryManager
    updates: Updates
    additions: BackgroundAdditions | None
    """None if the tool may not add."""

    async def call(self, call: Call) -> Reply:
        arguments = call.arguments
        action = arguments.one(("action",), choice(LIBRARY_ACTIONS), "list")
        source = arguments.one(("source", "url", "query", "name"), query_text, "")
        if action != "list" and not source and not arguments.problems:
            wanted = _ADDABLE if action == "add" else "the words to look for"
            arguments.problems.append(f"source: required for {action}: {wanted}")
        arguments.finish()
        if action == "add":
            text, facts, notes = await _add(self.additions, source)
        elif action == "catalog":
            text, facts, notes = await _catalog(self.library, source)
        else:
            await self.updates.catch_up(await self.library.store.sources.all())
            text, facts, notes = await _list(self.library, self.additions, source)
        notes = call.notes(*notes)
        if arguments.as_json:
            return Reply(as_json(call.without_secrets(facts) | {"notes": notes}))
        return Reply("\n".join([call.redact(text), *remarks(notes)]))


async def _list(
    library: LibraryManager, additions: BackgroundAdditions | None, words: str
) -> Answer:
    """List the sources, which `words` narrow, or the pages of the one that they name."""
    if additions:
        await additions.resume()
    every, typed = await library.overview(), words.casefold()
    begun = (each for each in every if f"{typed} ".startswith(f"{each.source.name.casefold()} "))
    if one := max(begun, key=lambda each: len(each.source.name), default=None):
        return await _pages(library, one, typed.removeprefix(one.source.name.casefold()).split())
    wanted = [s for s in every if typed in f"{s.source.name} {s.source.location}".casefold()]
    shown = (wanted or every)[:_MOST_SOURCES]
    facts = {"sources": list(map(_source_as_json, shown))}
    if not shown:
        how = f" action=add takes {_ADDABLE}." if additions else ""
        return f"The library is empty.{how}", facts, []
    notes = [] if wanted else ["No source matches source, so all are listed."]
    if left := len(wanted or every) - len(shown):
        notes.append(f"{left} more are left out; source narrows the list.")
    lines = "\n".join(_line(f"- {each.source.name}: {describe(each)}") for each in shown)
    return f"To search one, give its name as web_search's source.\n{label(lines)}", facts, notes


async def _pages(library: LibraryManager, status: SourceStatus, words: Sequence[str]) -> Answer:
    """List a source's pages that have all the words in their title or their address."""
    pages = [
        (url, one_line(title, _TITLE_CHARACTERS))
        for url, title in await library.store.sources.titles(status.source)
        if all(word in f"{title} {unquote(url)}".casefold() for word in words)
    ]
    lines = [f"  - {title}: {url}" if title else f"  - {url}" for url, title in pages]
    count = sum(size <= _LIST_CHARACTERS for size in accumulate(map(len, lines)))
    notes = ["An archive's pages are not listed; search it."] if status.source.archive else []
    if left := len(pages) - count:
        notes.append(f"{left:,} more pages are left out; words after the name narrow the list.")
    elif words and not pages:
        notes.append("No page has those words in its title or its address.")
    facts = {
        "sources": [_source_as_json(status)],
        "pages": [{"url": url, "title": title} for url, title in pages[:count]],
    }
    first = _line(f"- {status.source.name}: {describe(status)}")
    return label("\n".join([first, *lines[:count]])), facts, notes


async def _add(additions: BackgroundAdditions | None, given: str) -> Answer:
    try:
        if not additions:
            raise WebSearchError(
                "adding is switched off; the operator can set ENABLE_LIBRARY_ADD=true"
            )
        source, begun = await additions.add(given)
    except WebSearchError as error:
        raise WebSearchError(f"Could not add it: {one_line(str(error), 600)}.") from error
    limit = f", up to {TOOL_MAX_PAGES:,} more pages under its path" if is_web(source) else ""
    text = (
        f"{'Adding' if begun else 'Already adding'} {_line(source.name)} in the background{limit}. "
        "action=list shows the progress. Pages are searchable as they arrive, with that name as "
        "web_search's source."
    )
    return text, {"name": source.name, "location": source.location, "state": "adding"}, []


async def _catalog(library: LibraryManager, words: str) -> Answer:
    try:
        offers = await library.offers(words)
        check_offers(offers)
    except WebSearchError as error:
        raise WebSearchError(f"Could not read the catalogues: {error}.") from error
    entries = [
        {
            "source": f"{offer.catalog.name}:{entry.name}",
            "title": entry.title,
            "bytes": entry.size,
            "archive": offer.catalog.has_archives,
        }
        for offer in offers
        for entry in offer.entries
    ]
    notes = offer_notes(offers)
    notes += [
        f"{each.catalog.name}: archives are the user's to download, with `local-websearch-mcp "
        "library add`."
        for each in offers
        if each.entries and each.catalog.has_archives
    ]
    lines = [
        _line(f"- {name}: {title}{size and f', {size}'}") for name, title, size in rows(offers)
    ]
    text = label("\n".join(lines)) if lines else "Nothing in the catalogues matches."
    return text, {"entries": entries}, notes


def check_offers(offers: Sequence[Offer]) -> None:
    if all(each.problem for each in offers):
        problems = "; ".join(f"{each.catalog.name}: {each.problem}" for each in offers)
        raise WebSearchError(problems or "none is installed and enabled")


def rows(offers: Sequence[Offer]) -> list[tuple[str, str, str]]:
    return [
        (
            f"{offer.catalog.name}:{each.name}",
            each.title,
            describe_size(each.size) if each.size else "",
        )
        for offer in offers
        for each in offer.entries
    ]


def offer_notes(offers: Sequence[Offer]) -> list[str]:
    return [
        f"{each.catalog.name} could not be read: {each.problem}."
        if each.problem
        else f"{each.catalog.name} has {each.left_out} more; add a version, a language or a word."
        for each in offers
        if each.problem or each.left_out
    ]


def age(status: SourceStatus) -> str:
    source = status.source
    if status.state == "adding":
        return f"adding{status.progress and f' ({status.progress})'}"
    if status.state != "ready" or source.completed_at is None:
        return status.state
    if source.archive and source.archive.made:
        return f"archive of {source.archive.made}"
    return f"{describe_duration(time.time() - source.completed_at)} ago"


def describe(status: SourceStatus) -> str:
    source, when = status.source, age(status)
    pages = f"{status.pages:,} page{'' if status.pages == 1 else 's'}"
    facts = f"{pages}, {f'read {when}' if when.endswith(' ago') else when}, from {source.location}"
    return "; ".join(filter(None, (facts, status.remark)))


def _source_as_json(status: SourceStatus) -> dict[str, Any]:
    source = status.source
    return {
        "name": source.name,
        "location": source.location,
        "pages": status.pages,
        "state": status.state,
        "progress": status.progress,
        "age_seconds": source.completed_at and round(time.time() - source.completed_at),
        "remark": status.remark,
        "limitation": source.limitation,
        "attribution": source.attribution,
    }


def _line(text: str) -> str:
    return one_line(text, _LINE_CHARACTERS)

"""What a reply shows of a stored page: a part, a section, its outline, links or matches. Pure."""

import json
import re
import unicodedata
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar
from urllib.parse import quote, unquote, urljoin

from local_websearch.api.documents import Document, Heading, Image, Link
from local_websearch.api.errors import WebSearchError
from local_websearch.api.lexical import bm25
from local_websearch.api.quoting import Confidence, Passage
from local_websearch.api.tables import TableReply
from local_websearch.api.text import OPTIONAL_MARKS, is_unspaced, variants_of, words
from local_websearch.markdown import blocks, link_addresses, readable_text
from local_websearch.net.urls import Address
from local_websearch.store.pages import Page
from local_websearch.text import one_line, rewritten, strip_invisible

ViewName = Literal["page", "section", "outline", "links", "sitemap", "image", "tables"]
MATCH_LABEL = 25
"""About what a match's offset and brackets add to the reply."""

_T = TypeVar("_T")

_NEAR = 0.3
"""How much of a part may be given up to end it at a boundary."""
_LINES = re.compile(r"L(\d{1,9})(?:C\d+)?(?:-L?(\d{1,9})(?:C\d+)?)?")

_PAGE_ANCHOR = re.compile(r"page=(\d+)")

_TITLE_CHARACTERS = 60
"""Enough to choose by."""

LINK_CHARACTERS = 80
"""A card that is one link can hold a whole paragraph."""
_MARKDOWN_LINK = re.compile(
    r"(?<!!)\[((?:[^\[\]]|\[[^\[\]]*+\]){0,500}+)\]\(<?((?:[^()\s<>]|\([^()\s]*+\))++)"
)

_CONTEXT = 60
"""Characters on each side: enough to tell one place from another."""
_HEADING = 80  # It is repeated for every place, so it must not outweigh the text.
_TOKEN = re.compile(r"\s+|.", re.DOTALL)
_OPTIONAL = re.compile(f"[{OPTIONAL_MARKS}]")
_ESCAPE = r"\\(?=[!-/:-@\[-`{-~])"
_LINK_END = r"\]\((?:[^()\s]|\([^()\s]*+\)){0,2000}+\)"
# What we put between a page's own characters: emphasis, code, a link's brackets, an escape.
_MARK = rf"[*`\[]|~~|{_LINK_END}|{_ESCAPE}"
# Within a word a lone `*` or `[` is more often code, as in `a*b`.
_MARK_IN_A_WORD = rf"\*\*|`|{_LINK_END}"
_ESCAPED = frozenset("*_`[]()|")
"""A text with no heading or link may be Markdown all the same."""
_QUOTES = {"'": "['’]", '"': '["“”]'}


@dataclass(frozen=True)
class Match:
    start_index: int
    heading: str
    text: str
    """With the words round it."""


@dataclass(frozen=True, kw_only=True)
class View:
    content: str
    start_index: int
    next_start_index: int | None
    name: ViewName = "page"
    length: int | None = None
    """Of what the offsets count in, where that is not the document: a list, or a screenshot."""
    excerpts: list[Passage] | None = None
    """None unless there was a query."""
    confidence: Confidence = "none"
    """That the excerpts answer the query."""
    matches: list[Match] | None = None
    """None unless there was a text to find."""
    count: int = 0
    """Of all the matches, or all the links."""
    outline: list[Heading] | None = None
    links: list[Link] | None = None
    image: Image | None = None
    tables: TableReply | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def size(self) -> int:
        """What it takes of `max_length`."""
        return len(self.content) + sum(
            len(each.heading) + MATCH_LABEL for each in self.matches or ()
        )


class PastTheEndError(WebSearchError):
    """`start_index` lies beyond the text."""


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """What is to be shown of each page."""

    view: ViewName = "page"
    query: str | None = None
    find: str | None = None
    sql: str | None = None
    """Only with the view of tables."""
    start_index: int = 0
    include_links: bool = True


def without_addresses(page: Page) -> Page:
    """Take the addresses of links and images out of a page's text, and move its offsets."""
    document = page.document
    has_headings = any(
        document.content.startswith("#", h.start_index) for h in document.outline or ()
    )
    is_markdown = bool(page.links or page.lacks_links) or has_headings
    spans = link_addresses(document.content, is_markdown=is_markdown)
    unlinked = rewritten(document, ((*each, "") for each in spans))
    page = replace(page, document=replace(unlinked, left_out=readable_text(document.left_out)))
    if any(" link" in note for note in document.notes):
        return page.with_note("That link's address is left out too; include_links=true has it.")
    return page


def view_of(page: Page, fragment: str, wanted: Wanted, max_length: int) -> View:
    """Make the view that is wanted, if it is neither excerpts nor a picture."""
    document, start_index = page.document, wanted.start_index
    if wanted.view in ("links", "sitemap"):
        # A site's list was put in order as it was made, and may have 50,000 links.
        every = (recorded_links(page.links) or []) if wanted.view == "sitemap" else links_of(page)
        links = _narrowed(every, wanted, lambda link: f"{link.text} {unquote(link.url)}")
        return listing(wanted.view, links, start_index=start_index, max_length=max_length)
    if len(document.content) < start_index < len(document.whole_text):
        whole = Document(content=document.whole_text)  # A quotation's offset has led here.
        shown = part(whole, start_index=start_index, fragment="", max_length=max_length)
        note = "This lies outside the page's main text. mode=full has it in its place."
        return replace(shown, length=len(whole.content), notes=[note])
    if start_index > len(document.content):
        so_far = " so far; calling again reads on" if page.has_more_pages else ""
        raise PastTheEndError(f"the page has {len(document.content)} characters{so_far}")
    if wanted.view == "page" and wanted.find:
        # Source code and data are given as they are, with no marks of ours to see through.
        is_markdown = page.mode != "raw" and bool(
            document.outline or page.links or page.lacks_links
        )
        return matches(
            document,
            wanted.find,
            is_markdown=is_markdown,
            start_index=start_index,
            max_length=max_length,
        )
    if wanted.view == "page":
        shown = part(document, start_index=start_index, fragment=fragment, max_length=max_length)
        return shown if start_index else replace(shown, image=document.image)
    place = span(document, fragment) if fragment else None
    if wanted.view == "section" and place:
        return section(document, *place, start_index=start_index, max_length=max_length)
    return _outline(page, place, wanted, max_length, missed=bool(fragment and not place))


def _outline(
    page: Page, place: tuple[int, int] | None, wanted: Wanted, max_length: int, *, missed: bool
) -> View:
    start, end = place or (wanted.start_index, len(page.document.content))
    headings = [each for each in page.document.outline or () if start <= each.start_index < end]
    best = headings = _narrowed(headings, wanted, lambda each: each.title)
    while wanted.query and len(best) > 1 and (length := len(as_lines(best))) > max_length:
        best = best[: max(1, len(best) * max_length // length)]
    shown = outline(sorted(best, key=lambda each: each.start_index), max_length)
    note = ["The #fragment is not in the text, so this is the page's outline."] if missed else []
    if len(best) < len(headings):
        note.append(f"These are the best {len(best)} of {len(headings)} headings that match.")
    return replace(shown, notes=note + shown.notes)


def _narrowed(items: Sequence[_T], wanted: Wanted, text_of: Callable[[_T], str]) -> list[_T]:
    """Keep the items that hold `find` and share words with `query`, best first."""
    if wanted.find:
        items = [each for each in items if wanted.find.casefold() in text_of(each).casefold()]
    if not wanted.query:
        return list(items)
    scores = bm25(wanted.query, [text_of(each) for each in items])
    return [items[at] for at in sorted(range(len(items)), key=lambda at: -scores[at]) if scores[at]]


def part(document: Document, *, start_index: int, fragment: str, max_length: int) -> View:
    content, stop, notes = document.content, None, []
    if fragment and not start_index:
        if place := locate(document, fragment):
            start_index, stop = min(place[0], len(content)), place[1]
        if not place or start_index == len(content):
            start_index = 0
            pages = f" (the file has {document.pages.total} pages)" if document.pages else ""
            notes.append(f"The #fragment is not in the text{pages}, so this starts at the top.")
    end = part_end(content, start_index, max_length)
    end = stop if stop is not None and stop - start_index <= max_length else end
    unread = document.pages and document.pages.last < document.pages.total
    return View(
        content=content[start_index:end],
        start_index=start_index,
        next_start_index=end if end < len(content) or unread else None,
        notes=notes,
    )


def part_end(content: str, start: int, max_length: int) -> int:
    """Find where the part from `start` ends: between blocks, else lines, else words."""
    limit = start + max_length
    if limit >= len(content):
        return len(content)
    earliest = limit - int(max_length * _NEAR)
    # Whether a line is inside a code fence shows only from the top, which is too far in a huge
    # page; there, the part's own start has to do.
    origin = 0 if limit < 500_000 else start
    after_heading, boundary = False, 0
    for block in blocks(content[origin : limit + 1]):
        if origin + block.start >= earliest and not after_heading:
            boundary = content.rfind("\n", 0, origin + block.start + 1) + 1
        after_heading = block.kind == "heading"
    if start < boundary <= limit:
        return boundary
    for separator in ("\n", ". ", "。", " "):
        if (found := content.rfind(separator, earliest, limit)) >= 0:
            return found + len(separator)
    return limit


def locate(document: Document, fragment: str) -> tuple[int, int | None] | None:
    """Find where a fragment starts and, for a range of lines such as `L10-L20`, where it ends."""
    for name in (fragment, f"user-content-{fragment}"):
        if name in document.anchors:
            return document.anchors[name], None
    if lines := _LINES.fullmatch(fragment):
        return _line_range(document.content, int(lines[1]), int(lines[2]) if lines[2] else None)
    # Markdown has no ids: its renderers make them from the headings.
    repeats = Counter[str]()
    for heading in document.outline or ():
        slug = "".join(words(heading.title))
        if slug and f"{slug}{repeats[slug] or ''}" == "".join(words(fragment)):
            return heading.start_index, None
        repeats[slug] += 1
    return None


def _line_range(content: str, first: int, last: int | None) -> tuple[int, int | None] | None:
    starts = [0, *(match.end() for match in re.finditer("\n(?=.)", content, re.DOTALL))]
    first, last = (first, None) if last is None else sorted((first, last))
    if not 1 <= first <= len(starts):
        return None
    return starts[first - 1], starts[last] if last and last < len(starts) else None


def span(document: Document, fragment: str) -> tuple[int, int] | None:
    place = locate(document, fragment)
    if place is None or place[0] >= len(document.content):
        return None
    start, end = place
    for name in (fragment, f"user-content-{fragment}"):
        end = end or document.anchor_ends.get(name)
    if page := _PAGE_ANCHOR.fullmatch(fragment):
        end = end or document.anchors.get(f"page={int(page[1]) + 1}", len(document.content))
    return start, end if end and end > start else _end_by_structure(document, start)


def section(document: Document, start: int, end: int, *, start_index: int, max_length: int) -> View:
    """Show the text between two offsets. `start_index` is an offset in the whole page."""
    start = min(max(start, start_index), end)
    stop = end if end - start <= max_length else part_end(document.content, start, max_length)
    text = document.content[start:stop]
    return View(
        name="section",
        content=text if stop < end else text.rstrip(),
        start_index=start,
        next_start_index=stop if stop < end else None,
    )


def _end_by_structure(document: Document, start: int) -> int:
    """Find where the thing that starts here ends.

    A heading's section ends at the next of its rank. A block takes what is indented under it.
    """
    content = document.content
    later = [each for each in document.outline or () if each.start_index >= start]
    if later and not content[start : later[0].start_index].strip():
        peers = (each.start_index for each in later[1:] if each.level <= later[0].level)
        return next(peers, len(content))
    limit = later[0].start_index if later else len(content)
    if document.outline == () and not document.anchors:  # Lines of a text that has no blocks.
        return content.find("\n", start) + 1 or limit
    text = content[content.rfind("\n", 0, start) + 1 : limit]
    offset, depth = limit - len(text), _indent(text)
    for block in list(blocks(text))[1:]:
        if _indent(text[text.rfind("\n", 0, block.start) + 1 : block.end]) <= depth:
            return offset + block.start
    return limit


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip(" :"))


def outline(headings: Sequence[Heading], max_length: int) -> View:
    shown = list(headings)
    while len(shown) > 1 and (length := len(as_lines(shown))) > max_length:
        shown = shorten(headings, max(1, len(shown) * max_length // length))
    notes = [] if headings else ["No heading was found."]
    if len(shown) < len(headings):
        notes.append(
            f"{len(shown)} of {len(headings)} headings fit, the highest levels first. "
            "A #fragment or a query narrows them."
        )
    content = as_lines(shown)
    return View(
        name="outline",
        content=content,
        start_index=0,
        next_start_index=None,
        outline=shown,
        notes=notes,
    )


def as_lines(headings: Sequence[Heading]) -> str:
    top = min((heading.level for heading in headings), default=0)
    return "\n".join(
        "  " * (each.level - top)
        + f"- {one_line(each.title, _TITLE_CHARACTERS)} ({each.start_index})"
        for each in headings
    )


def shorten(outline: Sequence[Heading], most: int) -> list[Heading]:
    """Keep the highest levels that fit, and fill up with an even spread of the next level."""
    kept: list[Heading] = []
    for level in sorted({heading.level for heading in outline}):
        peers = [heading for heading in outline if heading.level == level]
        room = most - len(kept)
        if len(peers) > room:
            if len(kept) < most / 3:
                kept += [peers[index * len(peers) // room] for index in range(room)]
            break
        kept += peers
    return sorted(kept, key=lambda heading: heading.start_index)


def markdown_links(markdown: str) -> list[Link]:
    return [Link(text=text, url=url) for text, url in _MARKDOWN_LINK.findall(markdown)]


def recorded_links(packed: str | None) -> list[Link] | None:
    if packed is None:
        return None
    return [
        Link(text=text, url=url, relation=relation) for text, url, relation in json.loads(packed)
    ]


def links_of(page: Page) -> list[Link]:
    """List a page's links to other pages: absolute, each once, with next and previous first."""
    if (given := recorded_links(page.links)) is None:
        given = markdown_links(page.document.content)
    found: dict[tuple[Address, str], Link] = {}
    own = Address.lenient(page.final_url)
    schemes = ("http://", "https://", *(() if own.is_web else (f"{own.url.partition(':')[0]}:",)))
    for link in _absolute(given, page.final_url):
        address = Address.lenient(link.url)
        if link.url.lower().startswith(schemes) and address != own:
            first = found.get(key := (address, address.fragment), link)
            text, relation = first.text or link.text, first.relation or link.relation
            found[key] = replace(first, text=text, relation=relation)
    return sorted(
        found.values(), key=lambda link: {"next": 0, "previous": 1}.get(link.relation or "", 2)
    )


def listing(name: ViewName, links: Sequence[Link], *, start_index: int, max_length: int) -> View:
    """Show a part of a list of links. Offsets count the characters of the whole list."""
    shown, lines, offset, following = list[Link](), list[str](), 0, None
    for link in links:
        line = _line(link)
        if offset >= start_index and following is None:
            if shown and offset + len(line) > start_index + max_length:
                following = offset
            else:
                shown.append(link)
                lines.append(line)
        offset += len(line) + 1
    return View(
        name=name,
        content="\n".join(lines),
        start_index=start_index,
        next_start_index=following,
        length=offset,
        links=shown,
        count=len(links),
    )


def _absolute(links: Iterable[Link], base: str) -> Iterable[Link]:
    for link in links:
        with suppress(ValueError):
            url = urljoin(base, strip_invisible(link.url).strip())
            url = re.sub(r"[\s<>]", lambda found: quote(found[0]), url)
            yield replace(link, text=one_line(link.text, LINK_CHARACTERS), url=url)


def _line(link: Link) -> str:
    relation = f"({link.relation}) " if link.relation else ""
    return f"- {relation}{link.text}: {link.url}" if link.text else f"- {relation}{link.url}"


def matches(
    document: Document, text: str, *, is_markdown: bool, start_index: int, max_length: int
) -> View:
    """Count the places where a text stands, and list those from `start_index` on that fit."""
    content, outline = document.content, document.outline or ()
    starts = [heading.start_index for heading in outline]
    listed: list[Match] = []
    count, room, following = 0, max_length, None
    for found in _pattern(text, is_markdown).finditer(content):
        count += 1
        if found.start() < start_index or following is not None:
            continue
        place = bisect_right(starts, found.start())
        heading = one_line(outline[place - 1].title, _HEADING) if place else ""
        match = Match(found.start(), heading, _in_context(content, *found.span()))
        room -= len(match.text) + len(heading) + MATCH_LABEL
        if room < 0 and listed:
            following = found.start()
        else:
            listed.append(match)
    return View(
        content="\n".join(match.text for match in listed),
        start_index=listed[0].start_index if listed else start_index,
        next_start_index=following,
        matches=listed,
        count=count,
    )


def _pattern(text: str, is_markdown: bool) -> re.Pattern[str]:
    """Compile a text as a reader sees it: our own marks and line breaks must not hide it."""
    pieces, last = list[str](), ""
    text = unicodedata.normalize("NFC", text)
    for token in _TOKEN.findall(_OPTIONAL.sub("", text) or text):
        piece = r"\s++" if token.isspace() else _QUOTES.get(token) or _any_form(token)
        if last and is_unspaced(last) and is_unspaced(token):
            pieces.append(r"(?:[ \t]*+\r?\n[ \t]*+)?")
        if last and is_markdown:
            mark = _MARK_IN_A_WORD if (last + token).isalnum() else _MARK
            # With no way back, or a text of asterisks would be tried in every grouping.
            own = "" if token == "]" else f"(?!{piece})"
            pieces.append(f"(?:{own}(?:{mark})){{0,6}}{'+' if own else '?'}")
        elif last and token in _ESCAPED:
            pieces.append(r"\\?")
        pieces.append(f"{piece}[{OPTIONAL_MARKS}]*+" if token.isalpha() else piece)
        last = token
    return re.compile("".join(pieces), re.IGNORECASE)


def _any_form(character: str) -> str:
    """Make a pattern for a character, composed or not, and the variants that look the same."""
    forms = [character, unicodedata.normalize("NFD", character), *variants_of(character)]
    return f"(?:{'|'.join(map(re.escape, dict.fromkeys(forms)))})"


def _in_context(content: str, start: int, end: int) -> str:
    """Return a match with the words round it, within its line."""
    first = max(0, start - _CONTEXT)
    before, after = content[first:start], content[end : end + _CONTEXT]
    if "\n" in before or not first:
        before = before.rpartition("\n")[2]
    else:
        before = f"…{before.partition(' ')[2] or before}"
    if "\n" in after or end + _CONTEXT >= len(content):
        after = after.partition("\n")[0]
    else:
        after = f"{after.rpartition(' ')[0] or after}…"
    return " ".join(f"{before}{content[start:end]}{after}".split())

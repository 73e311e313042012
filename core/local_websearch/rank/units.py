"""Cuts a document into units: what a reader would quote, neither more nor less.

A unit is a definition with its term, rows with their header, code with its lead-in, or prose.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from textwrap import dedent

from local_websearch.api.documents import Document
from local_websearch.rank.markdown import LONGEST_CODE, markdown_pieces
from local_websearch.rank.narrowing import Span, parts_within
from local_websearch.rank.pieces import Piece, verbatim_pieces
from local_websearch.rank.sections import LONGEST_HEADING, under_headings
from local_websearch.rank.structure import blocks, plain, readable

# Neighbours are joined up to this length: a paragraph, so that a reply has room for about seven.
_JOINED = 500
# A row stands alone more often than a paragraph does.
_JOINED_ROWS = 300
# A named example is of little use without the remarks on its lines, or they without it.
_JOINED_EXAMPLE = 900
# Less than a sentence or two says too little by itself, as with a signature or "Default: 0".
_SCRAP = 100
# The parser cannot be interrupted, so it is given this much at a time: about 0.1 s of work.
_PARSED_AT_ONCE = 100_000
# Most lines of code are indented or end in a sign, and few lines of prose. A few pages show which.
_SAMPLE, _CODE_SHARE = 20_000, 0.25

_CODE_LINE = re.compile(r"^[ \t]++(?![-*+] |\d++\. )\S|[{};]\r?$", re.MULTILINE)
_LINK_TEXT = re.compile(r"\[([^\[\]]*+)\]\(")
# A line that is neither a sentence nor a list item, such as a signature or a table's name.
_CAPTION = re.compile(rf" *+(?![-*+] |\d++[.)] )[^\n]{{0,{_SCRAP}}}[\w`\]]")
_MARKDOWN_SIGN = re.compile(r"^(?:```|: )|\]\(https?:", re.MULTILINE)
_DATA = re.compile(r'\s*+(?:\{|\[\s*+[\[{"])')
_HEADING_LINE = re.compile(
    r" {0,3}#{1,6}[ \t][^\n]*+\n?|[^\n]++\n(?:={3,}+|-{3,}+)[ \r]*+(?:\n|\Z)"
)


@dataclass(frozen=True, slots=True)
class Unit:
    start: int
    end: int
    text: str
    """As it is quoted: without link targets and images."""
    headings: tuple[str, ...]
    """Outermost first."""
    terms: tuple[str, ...]
    """What it defines or describes, outermost first."""
    own_terms: int
    """How many of the innermost terms stand within it."""
    lead: str
    """Its table's header or its list's introduction, unless that stands within it."""
    fence: str
    """The fence of the code that it is only a part of."""
    links: float
    """The share of it that is links: a table of contents names all and says nothing."""

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.headings, *self.terms)


def units(document: Document, only: list[Span] | None = None) -> Iterator[Unit]:
    """In order, and lazily, so that a caller can stop at its deadline."""
    content, markdown = document.content, is_markdown(document)
    ends = {document.anchors.get(name): end for name, end in document.anchor_ends.items()}
    for trail, top, bottom, has_children in under_headings(document):
        start, end = top, bottom
        if trail and not markdown:
            # In data, the brackets that follow a value are no part of it.
            end = min(bottom, ends.get(top, bottom))
        elif trail and (line := _HEADING_LINE.match(content, top, end)):
            heads_something = has_children or content[line.end() : end].strip()
            start = (
                line.end() if heads_something and len(plain(line[0])) <= LONGEST_HEADING else top
            )
        titles = tuple(heading.title[:LONGEST_HEADING] for heading in trail)
        opening = ""
        parts = [(start, end)] if only is None else parts_within(only, start, end)
        windows = (window for part in parts for window in _windows(content, *part))
        for offset, window, ends_in_block in windows:
            text = opening + window
            pieces = [
                replace(piece, start=len(opening)) if piece.start < len(opening) else piece
                for piece in _pieces(text, markdown, is_value=top in ends)
                if piece.end > len(opening)
            ]
            for group in _groups(text, pieces):
                unit = _unit(text, group, offset - len(opening), titles, markdown)
                if unit.text.strip():
                    yield unit
            opening = _reopening(pieces[-1]) if pieces and ends_in_block else ""


def is_markdown(document: Document) -> bool:
    """A document does not say, and one with no headings has the same outline as source code."""
    content = document.content
    if any(content.startswith("#", heading.start_index) for heading in document.outline or ()):
        return True
    opening = content[:_SAMPLE]
    if _DATA.match(opening):
        return False
    is_prose = len(_CODE_LINE.findall(opening)) <= opening.count("\n") * _CODE_SHARE
    return is_prose or bool(_MARKDOWN_SIGN.search(opening))


def _pieces(text: str, markdown: bool, *, is_value: bool) -> Iterable[Piece]:
    if markdown:
        return markdown_pieces(text)
    if is_value and len(text) <= LONGEST_CODE:
        return [Piece("code", 0, len(text))]
    return verbatim_pieces(text, 0, len(text))


def _windows(content: str, start: int, end: int) -> Iterator[tuple[int, str, bool]]:
    """Ends between blocks where it can, and else between lines."""
    while end - start > _PARSED_AT_ONCE:
        window = content[start : start + _PARSED_AT_ONCE]
        *_, last = 0, *(block.start for block in blocks(window))
        stop = last or window.rfind("\n") + 1 or window.rfind(" ") + 1 or len(window)
        yield start, window[:stop], not last
        start += stop
    yield start, content[start:end], False


def _reopening(last: Piece) -> str:
    """What the parser must see again to go on with a table or code that a window cut."""
    if last.kind == "row":
        return f"{last.lead}\n| - |\n"
    return f"{last.fence}\n" if last.fence else ""


def _groups(text: str, pieces: Iterable[Piece]) -> Iterator[list[Piece]]:
    group: list[Piece] = []
    length = 0
    for piece in pieces:
        size = len(plain(text[piece.start : piece.end]))
        if group and not _joins(text, group, length, piece, size):
            # A lead-in belongs to what it introduces, not to what stands before it.
            moved = [group.pop()] if len(group) > 1 and _introduces(text, group[-1], piece) else []
            yield group
            group, length = moved, sum(len(plain(text[p.start : p.end])) for p in moved)
        group.append(piece)
        length += size
    if group:
        yield group


def _introduces(text: str, last: Piece, piece: Piece) -> bool:
    if piece.fence or last.fence:
        return False
    if last.kind == "term":
        return piece.terms[: len(last.terms)] == last.terms
    if last.kind != "text" or piece.terms != last.terms:
        return False
    words = text[last.start : last.end].rstrip("*")
    return words.endswith((":", "：")) or bool(_CAPTION.fullmatch(plain(words)))


def _joins(text: str, group: list[Piece], length: int, piece: Piece, size: int) -> bool:
    last = group[-1]
    if piece.fence != last.fence or piece.start - last.end > _SCRAP:
        return False
    if _introduces(text, last, piece) and (
        length <= _SCRAP or all(_introduces(text, each, piece) for each in group)
    ):
        return length <= LONGEST_CODE
    if piece.terms != last.terms:
        return False
    if piece.fence:
        return length + size <= LONGEST_CODE
    if length <= _SCRAP and last.kind != "row":
        return True
    if piece.terms and any(each.kind == "code" for each in (*group, piece)):
        return length + size <= _JOINED_EXAMPLE
    return length + size <= (_JOINED_ROWS if piece.kind == "row" else _JOINED)


def _unit(
    text: str, group: list[Piece], offset: int, titles: tuple[str, ...], markdown: bool
) -> Unit:
    first, last = group[0], group[-1]
    opens_table = first.kind == "term" and bool(first.lead)
    opens_entry = first.kind == "term" and not opens_table
    source = text[first.start : last.end]
    indent = first.start - text.rfind("\n", max(0, first.start - _SCRAP), first.start) - 1
    is_indented = indent < _SCRAP and text[first.start - indent : first.start].isspace()
    shown = dedent(" " * indent * is_indented + source)
    shown = readable(shown) if markdown and not first.fence else shown
    linked = sum(len(label) + len("- \n") for label in _LINK_TEXT.findall(source))
    return Unit(
        start=offset + first.start,
        end=offset + last.end,
        text=shown,
        headings=titles,
        terms=last.terms,
        own_terms=len(last.terms) - len(first.terms) + opens_entry,
        lead="" if opens_table else first.lead,
        fence=first.fence,
        links=min(1.0, linked / max(1, len(shown))),
    )

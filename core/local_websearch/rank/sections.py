"""Cuts a document into pieces of even length, for the library's index."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

from local_websearch.api.documents import Document, Heading
from local_websearch.rank.structure import Block, blocks, headings, plain

# A longer line that is marked as a heading is really a paragraph.
LONGEST_HEADING = 200

# Where to cut a block that is too long, best first. The cut falls at the end of the match.
_PROSE_CUTS = (
    re.compile(
        r"\n(?= {0,8}(?:[-*+|] |\d{1,9}[.)] ))"
        r"|(?<!\b[A-Z])(?<!\b[A-Z][a-z])(?<!\bMrs)(?<!\.\w)(?<!\b\d)(?<!\b\d\d)"
        r"[.!?؟।][\"'”’)*]{0,3}(?:\[\d{1,3}\]){0,4}\s(?![a-zçğıöşü])"
        r"|[。！？][」』”）]?"
    ),
    re.compile(r"[.!?;:]\s|\n|；"),
    re.compile(r",\s|[，、،]"),
    re.compile(r"\s(?![^\[\]]{0,100}\]\()"),  # Not inside a link's text.
    re.compile(r"\s"),
)
_CODE_CUTS = (re.compile(r"\n[ \t]{0,16}\n"), re.compile(r"\n"), re.compile(r"[,;]\s?|\s"))
_VISIBLE = re.compile(r"\S")
_DEFINED_TERM = re.compile(r" *+([^\n]{1,400}+)\n(?:[^\n]{1,400}+\n){0,3}? *+: ")


@dataclass(frozen=True, slots=True)
class Section:
    start: int
    end: int
    heading: str
    """The nearest heading above, or nothing."""
    parent: str = ""
    """The heading above that one."""
    term: str = ""
    """What it defines, in a definition list. Many manuals give a function that and no heading."""


def sections(document: Document, *, size: int = 600) -> list[Section]:
    """Pieces of at most `size` characters, in order. None crosses a heading.

    Small blocks are joined and large ones are cut between sentences or lines. A heading's own line
    is part of a section only when nothing stands under it.
    """
    found = []
    for trail, offset, stop, has_children in under_headings(document):
        *_, parent, heading = "", "", *(above.title[:LONGEST_HEADING] for above in trail)
        text = document.content[offset:stop]
        body = _body(text, has_children) if trail else blocks(text)
        for start, end, term in _pack(text, body, size):
            found.append(Section(offset + start, offset + end, heading, parent, term))
    return found


def under_headings(document: Document) -> Iterator[tuple[tuple[Heading, ...], int, int, bool]]:
    """The text between headings: those above it, its start and end, and whether more lie under."""
    content = document.content
    outline = headings(content) if document.outline is None else document.outline
    marks = [mark for mark in outline if 0 <= mark.start_index < len(content)]
    marks.sort(key=lambda mark: mark.start_index)
    trail: tuple[Heading, ...] = ()
    for mark, following in zip([None, *marks], [*marks, None], strict=True):
        if mark:
            trail = (*(above for above in trail if above.level < mark.level), mark)
        end = following.start_index if following else len(content)
        has_children = bool(mark and following and following.level > mark.level)
        yield trail, mark.start_index if mark else 0, end, has_children


def _body(text: str, has_children: bool) -> Iterator[Block]:
    """The blocks under a heading. One that heads nothing, or is a text in itself, is kept."""
    found = blocks(text)
    first, second = next(found, None), next(found, None)
    if first and not (
        first.kind == "heading"
        and (second or has_children)
        and first.end - first.start <= LONGEST_HEADING
    ):
        yield first
    if second:
        yield second
    yield from found


def _pack(text: str, body: Iterator[Block], size: int) -> Iterator[tuple[int, int, str]]:
    start, end, term = -1, -1, ""
    for block, block_term in _with_terms(text, body):
        for piece_start, piece_end in cut(text, block, size):
            new_subject = block_term != term and end - start > size // 4
            if start < 0 or piece_end - start > size or new_subject:
                if start >= 0:
                    yield start, end, term
                start, term = piece_start, block_term
            end = piece_end
    if start >= 0:
        yield start, end, term


def _with_terms(text: str, body: Iterator[Block]) -> Iterator[tuple[Block, str]]:
    """Each block with the innermost term that it is indented under."""
    open_terms: list[tuple[int, str]] = []
    for block in body:
        opening = text[block.start : min(block.end, block.start + LONGEST_HEADING)]
        indent = len(opening) - len(opening.lstrip(" :"))
        while open_terms and open_terms[-1][0] >= indent:
            open_terms.pop()
        if block.kind == "text" and (defined := _DEFINED_TERM.match(text, block.start, block.end)):
            open_terms.append((indent, plain(defined[1]).strip()[:LONGEST_HEADING]))
        yield block, open_terms[-1][1] if open_terms else ""


def cut(text: str, block: Block, size: int) -> Iterator[tuple[int, int]]:
    """Pieces of about equal length, so that none is a scrap."""
    patterns = _CODE_CUTS if block.kind == "code" else _PROSE_CUTS
    start = block.start
    while visible := _VISIBLE.search(text, start, block.end):
        start, end = visible.start(), block.end
        if (left := end - start) > size:
            ideal = start + left // math.ceil(left / size)
            end = _best_cut(text, patterns, start + size // 4, ideal, start + size)
        yield start, start + len(text[start:end].rstrip())
        start = end


def _best_cut(
    text: str, patterns: tuple[re.Pattern[str], ...], first: int, ideal: int, last: int
) -> int:
    for pattern in patterns:
        matches = pattern.finditer(text, first, last + 12)  # Patterns look a little ahead.
        if cuts := [match.end() for match in matches if match.end() <= last]:
            return min(cuts, key=lambda cut: abs(cut - ideal))
    return ideal

"""Cuts a document into units: what a reader would quote, neither more nor less.

A unit is a definition with its term, rows with their header, code with its lead-in, or prose.
"""

import math
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from textwrap import dedent

from local_websearch import (
    Document,
    blocks,
    fold,
    is_stop_word,
    plain_text,
    readable_text,
    under_headings,
    words,
)
from local_websearch_plugins.quoting.filler import PAGE_MARK, is_filler
from local_websearch_plugins.quoting.pieces import (
    LONGEST_CODE,
    LONGEST_LABEL,
    Unit,
    markdown_pieces,
    verbatim_pieces,
)

Span = tuple[int, int]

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
# Of a huge data file, this many spans are read: a large manual's length, or a second's work.
_SPAN, _SPANS_KEPT = 4_000, 100
_STEM = 5  # Letters. So `painted` finds `painting`, without a pass of the stemmer over every word.
_OVERLAP = 100  # For a word that a span's edge cuts.

_CODE_LINE = re.compile(r"^[ \t]++(?![-*+] |\d++\. )\S|[{};]\r?$", re.MULTILINE)
_LINK_TEXT = re.compile(r"\[([^\[\]]*+)\]\(")
# A line that is neither a sentence nor a list item, such as a signature or a table's name.
_CAPTION = re.compile(rf" *+(?![-*+] |\d++[.)] )[^\n]{{0,{_SCRAP}}}[\w`\]]")
_MARKDOWN_SIGN = re.compile(r"^(?:```|: )|\]\(https?:", re.MULTILINE)
_STATEMENT = re.compile(r"[$€£¥₹₺] ?\d|\d ?[%€£₺]|^(?:\S++ ){5}.*(?:\d|[.!。]$)")
_DATA = re.compile(r'\s*+(?:\{|\[\s*+[\[{"])')
_HEADING_LINE = re.compile(
    r" {0,3}#{1,6}[ \t][^\n]*+\n?|[^\n]++\n(?:={3,}+|-{3,}+)[ \r]*+(?:\n|\Z)"
)


def units(document: Document, only: list[Span] | None = None) -> Iterator[Unit]:
    """Yield a document's units in order, or those within some spans, then what it left out.

    It works lazily, so that a caller can stop at its deadline.
    """
    found = _units(document, is_markdown(document), only)
    if document.left_out:
        shift = len(document.whole_text) - len(document.left_out)
        others = (
            replace(unit, start=unit.start + shift, end=unit.end + shift, left_out=True)
            for unit in _units(Document(content=document.left_out), True, None)
        )
        found = chain(found, others)
    return (unit for unit in found if unit.text.strip() and not is_filler(unit, document.title))


def _units(document: Document, markdown: bool, only: list[Span] | None) -> Iterator[Unit]:
    content = document.content
    ends = {document.anchors.get(name): end for name, end in document.anchor_ends.items()}
    bare: list[Span] = []
    for trail, top, bottom, has_children in under_headings(document):
        titles = tuple(heading.title[:LONGEST_LABEL] for heading in trail)
        start, end = top, bottom
        if trail and not markdown:
            # In data, the brackets that follow a value are no part of it.
            end = min(bottom, ends.get(top, bottom))
        elif trail and (line := _HEADING_LINE.match(content, top, end)):
            is_short = len(plain_text(line[0])) <= LONGEST_LABEL
            if is_short and not has_children and not content[line.end() : end].strip():
                bare.append((top, top + len(line[0].rstrip())))
                continue
            start = line.end() if is_short else top
        yield from _from_headings(content, bare, titles[:-1])
        bare = []
        for part in [(start, end)] if only is None else _parts_within(only, start, end):
            yield from _section(content, part, titles, markdown, is_value=top in ends)
    yield from _from_headings(content, bare, ())


def _section(
    content: str, part: Span, titles: tuple[str, ...], markdown: bool, *, is_value: bool
) -> Iterator[Unit]:
    """Yield the units of the text under one heading."""
    opening = ""
    for offset, window, ends_in_block in _windows(content, *part):
        text = opening + window
        pieces = [
            replace(piece, start=len(opening)) if piece.start < len(opening) else piece
            for piece in _pieces(text, markdown, is_value=is_value)
            if piece.end > len(opening) and not PAGE_MARK.fullmatch(text, piece.start, piece.end)
        ]
        for group in _groups(text, pieces):
            yield _joined(text, group, offset - len(opening), titles, markdown)
        opening = _reopening(pieces[-1]) if pieces and ends_in_block else ""


def _from_headings(content: str, bare: list[Span], titles: tuple[str, ...]) -> Iterator[Unit]:
    """Yield the text of a run of headings that head nothing, if it is more than labels.

    Pages set prices and whole sentences as headings, for their large type.
    """
    for start, end in bare:
        text = readable_text(content[start:end]).partition("\n")[0].strip("# ")
        if _STATEMENT.search(text):
            yield Unit("text", start, end, text=text, headings=titles)


def is_markdown(document: Document) -> bool:
    """Tell Markdown from code and data, which have the same outline if it has no headings."""
    content = document.content
    if any(content.startswith("#", heading.start_index) for heading in document.outline or ()):
        return True
    opening = content[:_SAMPLE]
    if _DATA.match(opening):
        return False
    is_prose = len(_CODE_LINE.findall(opening)) <= opening.count("\n") * _CODE_SHARE
    return is_prose or bool(_MARKDOWN_SIGN.search(opening))


def _pieces(text: str, markdown: bool, *, is_value: bool) -> Iterable[Unit]:
    if markdown:
        return markdown_pieces(text)
    if is_value and len(text) <= LONGEST_CODE:
        return [Unit("code", 0, len(text))]
    return verbatim_pieces(text, 0, len(text))


def _windows(content: str, start: int, end: int) -> Iterator[tuple[int, str, bool]]:
    """Split a long section for parsing: between blocks where it can, and else between lines."""
    while end - start > _PARSED_AT_ONCE:
        window = content[start : start + _PARSED_AT_ONCE]
        *_, last = 0, *(block.start for block in blocks(window))
        stop = last or window.rfind("\n") + 1 or window.rfind(" ") + 1 or len(window)
        yield start, window[:stop], not last
        start += stop
    yield start, content[start:end], False


def _reopening(last: Unit) -> str:
    """Return what the parser must see again to go on with a table or code that a window cut."""
    if last.kind == "row":
        first, *further = last.lead.split("\n")
        return "\n".join((first, "| - |", *further, ""))
    return f"{last.fence}\n" if last.fence else ""


def _groups(text: str, pieces: Iterable[Unit]) -> Iterator[list[Unit]]:
    """Group the pieces that are quoted together."""
    group: list[Unit] = []
    length = 0
    for piece in pieces:
        size = len(plain_text(text[piece.start : piece.end]))
        if group and not _joins(text, group, length, piece, size):
            # A lead-in belongs to what it introduces, not to what stands before it.
            moved = [group.pop()] if len(group) > 1 and _introduces(text, group[-1], piece) else []
            yield group
            group, length = moved, sum(len(plain_text(text[p.start : p.end])) for p in moved)
        group.append(piece)
        length += size
    if group:
        yield group


def _introduces(text: str, last: Unit, piece: Unit) -> bool:
    if piece.fence or last.fence:
        return False
    if last.kind == "term":
        return piece.terms[: len(last.terms)] == last.terms
    if last.kind != "text" or piece.terms != last.terms:
        return False
    words = text[last.start : last.end].rstrip("*")
    return words.endswith((":", "：")) or bool(_CAPTION.fullmatch(plain_text(words)))


def _joins(text: str, group: list[Unit], length: int, piece: Unit, size: int) -> bool:
    last = group[-1]
    if piece.fence != last.fence or piece.start - last.end > _SCRAP:
        return False
    # A quotation is cited by one page, so only a sentence that runs on may pass to the next.
    turn = PAGE_MARK.search(text, group[0].start, piece.start)
    if turn and not (turn.start() >= last.end and text[piece.start].islower()):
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


def _joined(
    text: str, group: list[Unit], offset: int, titles: tuple[str, ...], markdown: bool
) -> Unit:
    first, last = group[0], group[-1]
    opens_table = first.kind == "term" and bool(first.lead)
    opens_entry = first.kind == "term" and not opens_table
    source = text[first.start : last.end]
    indent = first.start - text.rfind("\n", max(0, first.start - _SCRAP), first.start) - 1
    is_indented = indent < _SCRAP and text[first.start - indent : first.start].isspace()
    shown = dedent(" " * indent * is_indented + source)
    shown = PAGE_MARK.sub("", readable_text(shown)) if markdown and not first.fence else shown
    linked = sum(len(label) + len("- \n") for label in _LINK_TEXT.findall(source))
    return Unit(
        kind=last.kind,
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


def promising_spans(content: str, question: str) -> list[Span]:
    """Choose the parts of a huge data file that hold most of the question's rare words."""
    asked = {w[:_STEM] if w.isalpha() else w for w in words(question) if not is_stop_word(w)}
    spans, start = list[Span](), 0
    while start < len(content):
        end = content.rfind("\n", start + _SPAN // 2, start + _SPAN) + 1 or start + _SPAN
        spans.append((start, end))
        start = end
    texts = (fold(content[start : end + _OVERLAP]) for start, end in spans)
    found = [[word for word in asked if word in text] for text in texts]
    holding = Counter(word for its in found for word in its)
    scores = [sum(math.log(1 + len(spans) / holding[word]) for word in its) for its in found]
    best = sorted(range(len(spans)), key=lambda number: -scores[number])[:_SPANS_KEPT]
    return [spans[number] for number in sorted(best)]


def _parts_within(spans: list[Span], start: int, end: int) -> list[Span]:
    """Return what the spans cover of a section. A short one, such as a record, is not cut."""
    first = bisect_right(spans, start, key=lambda span: span[1])
    parts = [(max(start, left), min(end, right)) for left, right in spans[first:] if left < end]
    return [(start, end)] if parts and end - start <= 2 * _SPAN else parts

"""Finds the smallest parts of a text that can be quoted, in Markdown and in code or data."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from local_websearch import Block, cut, nested_blocks, plain_text, readable_text

# A paragraph, which is what rerankers were trained on.
PARAGRAPH = 600
# About 35 lines. Longer code would take half of a reply, so it is quoted in parts.
LONGEST_CODE = 1_400
# A longer line is a paragraph, however it is marked.
LONGEST_LABEL = 200
# Enough of a label's Markdown to fill it, even if it is all links.
_LABEL_SOURCE = 10 * LONGEST_LABEL
# Manuals stack up to some twenty constants over one definition.
_MOST_TERMS = 24
# Deeper than real code or data is nested, and it bounds the recursion.
_DEEPEST = 20

_LINE = re.compile(r"^[^\S\n]*+\S(?:[^\S\n]*+\S++)*+", re.MULTILINE)
_TABLE_RULE = re.compile(r"^[ \t>]*+\|?[ :]*+-++[ :]*+\|[ :|-]*+\r?\n", re.MULTILINE)
_BOLD_LINE = re.compile(r"\*\*.*(?:[^.!*]\*++[:;]?|\))")
_CODE_LINE = re.compile(r" *+`[^`\n]{1,300}+`(?:, `[^`\n]{1,100}+`)*+ ?(?:\[\[\w+\]\]\(\S++)?")
_SENTENCE_END = re.compile(r"[.!?]\s+")
_MARKS = re.compile(r"^(?:[ >]|[-*+:] |#++ |\d{1,9}[.)] )++", re.MULTILINE)
# Code and escaped stars are matched only to be kept, as in a signature's `**options`.
_BOLD = re.compile(r"(`[^`\n]*+`|\\.|(?<=[(,] )\*\*(?=\w++[,)])|(?<=\()\*\*(?=\w++[,)]))|\*\*")
_CELL_EDGE = re.compile(r"(?<!\\)\|")
_AMOUNT = re.compile(r"[-+(]?[$€£]? ?\d[\d,. ]*+\)?%?\)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
# More rows of labels than this are a table's body.
_MOST_HEADER_ROWS = 3


@dataclass(frozen=True, slots=True)
class Unit:
    """A stretch of a page that can be quoted. `units` joins small ones, and fills in the rest."""

    kind: Literal["text", "code", "row", "term"]
    start: int
    end: int
    terms: tuple[str, ...] = ()
    """What it defines or describes, outermost first."""
    lead: str = ""
    """Its table's header or its list's introduction, unless that stands within it."""
    fence: str = ""
    """The fence of the code that it is only a part of."""
    text: str = ""
    """As it is quoted: without link targets and images."""
    headings: tuple[str, ...] = ()
    """Outermost first."""
    own_terms: int = 0
    """How many of the innermost terms stand within it."""
    links: float = 0
    """The share of it that is links: a table of contents names all and says nothing."""
    left_out: bool = False
    """It is not part of the page's main content."""

    @property
    def path(self) -> tuple[str, ...]:
        return (*self.headings, *self.terms)


def markdown_pieces(text: str) -> Iterator[Unit]:
    """Yield the pieces of Markdown in order, each with the marks of its list or quotation."""
    return _Walk(text).siblings(nested_blocks(text), ())


class _Walk:
    """Finds the pieces of Markdown: terms, paragraphs, list items, code and rows."""

    def __init__(self, text: str) -> None:
        self._text = text

    def siblings(
        self, nodes: Sequence[Block], terms: tuple[str, ...], lead: str = ""
    ) -> Iterator[Unit]:
        """Yield the pieces of some blocks.

        A line that heads what follows does so up to the next, unless it is a table's caption.
        """
        outer, place = terms, 0
        while place < len(nodes):
            node = nodes[place]
            if defined := self._defined_at(nodes, place):
                yield from self._definition(
                    node.start, nodes[defined - 1].end, nodes[defined], terms
                )
                place = defined
            elif node.kind == "heading" or self._heads(nodes, place):
                named = (*outer, self._label(node.start, node.end))
                yield Unit("term", node.start, node.end, named)
                if node is not nodes[-1] and self._text.startswith("|", nodes[place + 1].start):
                    yield from self._paragraph(nodes[place := place + 1], named, "")
                else:
                    terms = named
            elif node.kind == "text":
                yield from self._paragraph(node, terms, lead)
            else:
                introduction = self._introduction(nodes[place - 1]) if place else ""
                if node.kind == "code":
                    yield from self._code(node, terms, introduction)
                elif node.kind == "quote":
                    yield from self.siblings(node.children, terms, introduction or lead)
                else:
                    for item in node.children:
                        yield from self._item(item.children, terms, introduction or lead)
            place += 1

    def _defined_at(self, nodes: Sequence[Block], place: int) -> int | None:
        """Find the definition, if this node is its term or one of a stack of terms."""
        for index in range(place, min(len(nodes) - 1, place + _MOST_TERMS)):
            node = nodes[index]
            if node.kind != "text":
                break
            if nodes[index + 1].kind == "definition":
                return index + 1
            words = self._text[node.start : node.end].rstrip("*")
            if words.endswith((".", ":", "!", "?", "。", "|")) or not _is_short(words):
                break
        return None

    def _heads(self, nodes: Sequence[Block], place: int) -> bool:
        """Say whether a block heads the next: a bold line, or code that nothing leads in to."""
        node = nodes[place]
        if node is nodes[-1] or node.kind != "text":
            return False
        if _CODE_LINE.fullmatch(self._text, node.start, node.end):
            return not (place and self._introduction(nodes[place - 1]))
        return self._is_bold_line(node)

    def _is_bold_line(self, node: Block) -> bool:
        words = self._text[node.start : node.end]
        if node.kind != "text" or "**" not in words or not _is_short(words):
            return False
        line = plain_text(words).partition("\n")[0].lstrip(" >-+:.)0123456789").rstrip()
        return bool(_BOLD_LINE.fullmatch(line))

    def _definition(
        self, start: int, end: int, body: Block, terms: tuple[str, ...]
    ) -> Iterator[Unit]:
        terms = (*terms, self._label(start, end))
        yield from (Unit("term", *span, terms) for span in self._cut(start, end, LONGEST_CODE))
        for item in body.children:
            yield from self.siblings(item.children, terms)

    def _item(self, nodes: list[Block], terms: tuple[str, ...], lead: str) -> Iterator[Unit]:
        """Yield an item's pieces. Its line introduces the list under it, as of its options."""
        match nodes:
            case [Block("text") as first, Block("list"), *_] if not self._is_bold_line(first):
                yield from self._paragraph(first, terms, lead)
                yield from self.siblings(nodes[1:], terms, self._label(first.start, first.end))
            case _:
                yield from self.siblings(nodes, terms, lead)

    def _code(self, node: Block, terms: tuple[str, ...], lead: str) -> Iterator[Unit]:
        start, end = node.start, node.end
        if end - start <= LONGEST_CODE:
            yield Unit("code", start, end, terms, lead)
            return
        if node.fence:
            start = self._text.find("\n", start, end) + 1 or start
            last = self._text.rfind("\n", start, end)
            end = last if last >= 0 and node.fence in self._text[last:end] else end
        for piece in verbatim_pieces(self._text, start, end, size=LONGEST_CODE):
            opening = piece.terms[-1] if piece.kind == "code" and piece.terms else lead
            yield replace(piece, kind="code", terms=terms, lead=opening, fence=node.fence or "```")

    def _paragraph(self, node: Block, terms: tuple[str, ...], lead: str) -> Iterator[Unit]:
        start, end = node.start, node.end
        rule = _TABLE_RULE.search(self._text, start, end) if "|" in self._text[start:end] else None
        if not rule or rule.start() == start:
            yield from (Unit("text", *span, terms, lead) for span in self._cut(start, end))
            return
        top = max(start, self._text.rfind("\n", start, rule.start() - 1) + 1)
        yield from (Unit("text", *span, terms, lead) for span in self._cut(start, top))
        rows = list(_LINE.finditer(self._text, rule.end(), end))
        first = self._text[top : rule.start()]
        further = _further_header_rows(first, [row[0] for row in rows[: _MOST_HEADER_ROWS + 1]])
        lines = (first, *(row[0] for row in rows[:further]))
        header = "\n".join(label(readable_text(line), PARAGRAPH) for line in lines)
        bottom = rows[further - 1].end() if further else rule.end()
        yield from (Unit("term", *span, terms, header) for span in self._cut(top, bottom))
        for row in rows[further:]:
            for span in self._cut(*row.span(), LONGEST_CODE):
                yield Unit("row", *span, terms, header)

    def _cut(self, start: int, end: int, size: int = PARAGRAPH) -> Iterator[tuple[int, int]]:
        """Cut prose to size. Link targets are not quoted, so they do not count."""
        if end - start > size:
            size = size * (end - start) // max(size, len(plain_text(self._text[start:end])))
        return cut(self._text, Block("text", start, end), size)

    def _introduction(self, node: Block) -> str:
        """Return a paragraph's last sentence, if it ends in a colon."""
        words = self._text[max(node.start, node.end - _LABEL_SOURCE) : node.end].rstrip("*")
        if node.kind != "text" or not words.endswith((":", "：")):
            return ""
        return label(_SENTENCE_END.split(_without_marks(words))[-1])

    def _label(self, start: int, end: int) -> str:
        return label(_without_marks(self._text[start : min(end, start + _LABEL_SOURCE)]))


def _without_marks(markdown: str) -> str:
    """Remove links, bold type and the marks of lists. The stars of code stay."""
    return _MARKS.sub("", readable_text(_BOLD.sub(lambda match: match[1] or "", markdown)))


def _further_header_rows(header: str, rows: list[str]) -> int:
    """Count the first rows that go on with a header, since Markdown lets a table have only one.

    Such a row has labels where the body has amounts, under cells that are empty or span columns.
    """
    above, *body = ([c.strip() for c in _CELL_EDGE.split(row)[2:-1]] for row in (header, *rows))
    for count, cells in enumerate(body[: _MOST_HEADER_ROWS + 1]):
        if any(_AMOUNT.fullmatch(cell) and not _YEAR.fullmatch(cell) for cell in cells):
            return count
        spans = "" in above or any(a == b for a, b in pairwise(above))
        if not (spans and any(cells)):
            return count
        above = cells
    return 0


def _is_short(markdown: str) -> bool:
    return len(markdown) <= _LABEL_SOURCE and len(plain_text(markdown)) <= LONGEST_LABEL


def verbatim_pieces(
    text: str, start: int, end: int, terms: tuple[str, ...] = (), size: int = PARAGRAPH
) -> Iterator[Unit]:
    """Yield the pieces of code, data or plain text. What is indented under a line stays with it."""
    lines = [match.span() for match in _LINE.finditer(text, start, end)]
    for group in _by_indentation(text, lines):
        (first, opened), last = group[0], group[-1][1]
        if last - first <= size:
            yield Unit("code", first, last, terms)
        elif len(group) > 1 and opened - first <= size and len(terms) < _DEEPEST:
            inner = (*terms, label(text[first:opened]))
            yield Unit("term", first, opened, inner)
            yield from verbatim_pieces(text, opened, last, inner, size)
        else:
            for span in cut(text, Block("text", first, last), size):
                yield Unit("code", *span, terms)


def _by_indentation(text: str, lines: list[tuple[int, int]]) -> Iterator[list[tuple[int, int]]]:
    """Group a line with the deeper ones after it and its closing bracket, or level lines."""
    group: list[tuple[int, int]] = []
    level, nested = 0, False
    for start, end in lines:
        bare = text[start:end].lstrip()
        indent = end - start - len(bare)
        if group and indent <= level and bare[0] not in ")]}":
            runs_on = not nested and text[group[-1][1] - 1].isalnum()
            if not runs_on or text.count("\n", group[-1][1], start) > 1:
                yield group
                group = []
        if not group:
            level, nested = indent, False
        nested = nested or indent > level
        group.append((start, end))
    if group:
        yield group


def label(text: str, most: int = LONGEST_LABEL) -> str:
    """Make one short line of a text."""
    line = " ".join(text.split())
    return line if len(line) <= most else f"{line[: most - 1]}…"

"""Finds the pieces of Markdown: terms, paragraphs, list items, code and rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from markdown_it import MarkdownIt

from local_websearch.config.limits import QUOTATION_CHARACTERS
from local_websearch.rank.pieces import LINE, Piece, label, verbatim_pieces
from local_websearch.rank.sections import LONGEST_HEADING, cut
from local_websearch.rank.structure import Block, plain, readable

# About 35 lines. Longer code would take half of a reply, so it is quoted in parts.
LONGEST_CODE = 1_400
# Manuals stack up to some twenty constants over one definition.
_MOST_TERMS = 24
# Enough of a label's Markdown to fill it, even if it is all links.
_LABEL_SOURCE = 10 * LONGEST_HEADING

# Tables are found here, by their rule: the parser would make three tokens of each cell. It drops
# what is nested too deep, and a level of a list counts twice.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 60}).disable(
    ["normalize", "inline", "text_join", "html_block", "reference"]
)
_TABLE_RULE = re.compile(r"^[ \t>]*+\|?[ :]*+-++[ :]*+\|[ :|-]*+\r?\n", re.MULTILINE)
_DEFINITION_MARK = re.compile(r"^((?:[ >]|[-*+] )*+): ", re.MULTILINE)
_BOLD_LINE = re.compile(r"\*\*.*(?:[^.!*]\*++[:;]?|\))")
_CODE_LINE = re.compile(r" *+`[^`\n]{1,300}+`(?:, `[^`\n]{1,100}+`)*+ ?(?:\[\[\w+\]\]\(\S++)?")
_SENTENCE_END = re.compile(r"[.!?]\s+")
_MARKS = re.compile(r"^(?:[ >]|[-*+:] |#++ |\d{1,9}[.)] )++|\*\*", re.MULTILINE)


@dataclass(slots=True)
class _Node:
    kind: str
    start: int
    end: int
    mark: str = ""
    children: list["_Node"] = field(default_factory=list)


def markdown_pieces(text: str) -> Iterator[Piece]:
    """In order. A piece starts with its line, so it has the marks of its list or quotation."""
    return _Walk(text).siblings(_parse(text), ())


def _parse(text: str) -> list[_Node]:
    # CommonMark has no definition lists, but a definition nests just as a list item does.
    source = _DEFINITION_MARK.sub(r"\1+ ", text.replace("\r", " "))
    lines = [0, *(match.end() for match in re.finditer("\n", text)), len(text)]
    path = [_Node("root", 0, 0)]
    for token in _PARSER.parse(source):
        if token.nesting < 0:
            path.pop()
        elif token.map and token.type != "inline":
            start, end = (lines[line] for line in token.map)
            while end > start and text[end - 1].isspace():
                end -= 1
            kind = token.type.removesuffix("_open")
            if (
                token.markup == "+"
                and kind == "bullet_list"
                and _DEFINITION_MARK.match(text, start)
            ):
                kind = "definition"
            path[-1].children.append(node := _Node(kind, start, end, token.markup))
            if token.nesting:
                path.append(node)
    return path[0].children


class _Walk:
    def __init__(self, text: str) -> None:
        self._text = text

    def siblings(
        self, nodes: Sequence[_Node], terms: tuple[str, ...], lead: str = ""
    ) -> Iterator[Piece]:
        """A line that heads what follows does so up to the next, unless it is a table's caption."""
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
                yield Piece("term", node.start, node.end, named)
                if node is not nodes[-1] and self._text.startswith("|", nodes[place + 1].start):
                    yield from self._paragraph(nodes[place := place + 1], named, "")
                else:
                    terms = named
            elif node.kind == "paragraph":
                yield from self._paragraph(node, terms, lead)
            else:
                introduction = self._introduction(nodes[place - 1]) if place else ""
                if node.kind in ("fence", "code_block"):
                    yield from self._code(node, terms, introduction)
                elif node.kind == "blockquote":
                    yield from self.siblings(node.children, terms, introduction or lead)
                else:
                    for item in node.children:
                        yield from self._item(item.children, terms, introduction or lead)
            place += 1

    def _defined_at(self, nodes: Sequence[_Node], place: int) -> int | None:
        """Where the definition is, if this node is its term or one of a stack of terms."""
        for index in range(place, min(len(nodes) - 1, place + _MOST_TERMS)):
            node = nodes[index]
            if node.kind != "paragraph":
                break
            if nodes[index + 1].kind == "definition":
                return index + 1
            words = self._text[node.start : node.end].rstrip("*")
            if words.endswith((".", ":", "!", "?", "。", "|")) or not _is_short(words):
                break
        return None

    def _heads(self, nodes: Sequence[_Node], place: int) -> bool:
        """A line of bold type does, and so does one of code that nothing leads in to."""
        node = nodes[place]
        if node is nodes[-1] or node.kind != "paragraph":
            return False
        if _CODE_LINE.fullmatch(self._text, node.start, node.end):
            return not (place and self._introduction(nodes[place - 1]))
        return self._is_bold_line(node)

    def _is_bold_line(self, node: _Node) -> bool:
        words = self._text[node.start : node.end]
        if node.kind != "paragraph" or "**" not in words or not _is_short(words):
            return False
        line = plain(words).partition("\n")[0].lstrip(" >-+:.)0123456789").rstrip()
        return bool(_BOLD_LINE.fullmatch(line))

    def _definition(
        self, start: int, end: int, body: _Node, terms: tuple[str, ...]
    ) -> Iterator[Piece]:
        terms = (*terms, self._label(start, end))
        yield from (Piece("term", *span, terms) for span in self._cut(start, end, LONGEST_CODE))
        for item in body.children:
            yield from self.siblings(item.children, terms)

    def _item(self, nodes: list[_Node], terms: tuple[str, ...], lead: str) -> Iterator[Piece]:
        """An item's line introduces the list under it, as a parameter does its options."""
        match nodes:
            case [_Node("paragraph") as first, _Node("bullet_list" | "ordered_list"), *_] if (
                not self._is_bold_line(first)
            ):
                yield from self._paragraph(first, terms, lead)
                yield from self.siblings(nodes[1:], terms, self._label(first.start, first.end))
            case _:
                yield from self.siblings(nodes, terms, lead)

    def _code(self, node: _Node, terms: tuple[str, ...], lead: str) -> Iterator[Piece]:
        start, end = node.start, node.end
        if end - start <= LONGEST_CODE:
            yield Piece("code", start, end, terms, lead)
            return
        if node.mark:
            start = self._text.find("\n", start, end) + 1 or start
            last = self._text.rfind("\n", start, end)
            end = last if last >= 0 and node.mark in self._text[last:end] else end
        for piece in verbatim_pieces(self._text, start, end, size=LONGEST_CODE):
            opening = piece.terms[-1] if piece.kind == "code" and piece.terms else lead
            yield replace(piece, kind="code", terms=terms, lead=opening, fence=node.mark or "```")

    def _paragraph(self, node: _Node, terms: tuple[str, ...], lead: str) -> Iterator[Piece]:
        start, end = node.start, node.end
        rule = _TABLE_RULE.search(self._text, start, end) if "|" in self._text[start:end] else None
        if not rule or rule.start() == start:
            yield from (Piece("text", *span, terms, lead) for span in self._cut(start, end))
            return
        top = max(start, self._text.rfind("\n", start, rule.start() - 1) + 1)
        yield from (Piece("text", *span, terms, lead) for span in self._cut(start, top))
        header = label(readable(self._text[top : rule.start()]), QUOTATION_CHARACTERS)
        yield from (Piece("term", *span, terms, header) for span in self._cut(top, rule.end()))
        for row in LINE.finditer(self._text, rule.end(), end):
            for span in self._cut(*row.span(), LONGEST_CODE):
                yield Piece("row", *span, terms, header)

    def _cut(
        self, start: int, end: int, size: int = QUOTATION_CHARACTERS
    ) -> Iterator[tuple[int, int]]:
        """Link targets are not quoted, so they do not count towards the size."""
        if end - start > size:
            size = size * (end - start) // max(size, len(plain(self._text[start:end])))
        return cut(self._text, Block("text", start, end), size)

    def _introduction(self, node: _Node) -> str:
        """A paragraph's last sentence, if it ends in a colon."""
        words = self._text[max(node.start, node.end - _LABEL_SOURCE) : node.end].rstrip("*")
        if node.kind != "paragraph" or not words.endswith((":", "：")):
            return ""
        return label(_MARKS.sub("", _SENTENCE_END.split(readable(words))[-1]))

    def _label(self, start: int, end: int) -> str:
        return label(_MARKS.sub("", readable(self._text[start : min(end, start + _LABEL_SOURCE)])))


def _is_short(markdown: str) -> bool:
    return len(markdown) <= _LABEL_SOURCE and len(plain(markdown)) <= LONGEST_HEADING

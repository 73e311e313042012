"""Reads Markdown by character offset: its blocks, their nesting, its headings and its words.

This is the only Markdown reader, and plugins get it through the public API. `blocks` is one quick
pass over the lines, since every fetch needs it. All the rest builds on that.
"""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from local_websearch.api.documents import Document, Heading
from local_websearch.api.text import lazy_pattern

# A longer line that is marked as a heading is really a paragraph.
_LONGEST_HEADING = 200
# Deeper than real lists are nested, and it bounds the recursion of whoever walks the tree.
_DEEPEST = 30
_CODE_INDENT = 4

_FENCE = lazy_pattern(r"(?:[ \t>]|[-*+:] |\d{1,9}[.)] )*+(`{3,}+(?=[^`]*$)|~{3,})")
_HEADING = lazy_pattern(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINED = lazy_pattern(r"(\w[^\n]{0,200}+)\n([=-])\2{2,}+[ \r]*+(?:\n|\Z)")
_TARGET = r"\((?:[^()\s]|\([^()\s]*+\))*+\)"
_LINK = lazy_pattern(rf"!?\[([^\[\]]*+)\]{_TARGET}")
_IMAGE = lazy_pattern(rf"!\[(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+\]{_TARGET}")
_CODE_SPAN = r"(?<!`)(`++)(?:[^`\n]++|(?!\1(?!`))`++){0,50}?\1(?!`)"
_ESCAPE = lazy_pattern(r"\\([!-/:-@\[-`{-~])")
_CODE_OR_LINK = lazy_pattern(rf"\\.|{_CODE_SPAN}|\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]{_TARGET}")
_CODE_OR_ADDRESS = lazy_pattern(
    rf"\\.|{_CODE_SPAN}|(?P<image>!)?\[(?P<label>(?:\\.|[^\[\]]|\[(?:\\.|[^\[\]])*+\])*+)\]"
    r"""(?P<target>\((?:<[^<>\n]*+>|(?:[^()\s]|\([^()\s]*+\))*+)(?: +"[^"\n]*+")?\))"""
    r"""|(?P<other>^ {0,3}\[(?!\^)[^\[\]\n]++\]: *+\S*[/#]\S*+$| (?:href|src)="[^"<>\n]*+")""",
    re.MULTILINE,
)
_QUOTE_MARK = lazy_pattern(r" {0,3}> ?")
_ITEM_MARK = lazy_pattern(r" {0,3}(?:([-*+]|\d{1,9}[.)])(?: {1,4}(?! )| |$)|(:)(?: {1,4}(?! )| ))")
_RULE = lazy_pattern(r" {0,3}([-*_])(?: *+\1){2,}+$")
_UNDERLINE = lazy_pattern(r" {0,3}(?:=++|-++)$")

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
_VISIBLE = lazy_pattern(r"\S")
_DEFINED_TERM = lazy_pattern(r" *+([^\n]{1,400}+)\n(?:[^\n]{1,400}+\n){0,3}? *+: ")

BlockKind = Literal["text", "heading", "code", "rule", "quote", "list", "definition", "item"]


@dataclass(slots=True)
class Block:
    """A stretch of Markdown. `end` is the offset after its last character, before the line ends."""

    kind: BlockKind
    start: int
    end: int
    fence: str = ""
    """What opens fenced code, such as three backticks."""
    heading: str = ""
    """The nearest heading above. Only `sections` sets it."""
    children: list["Block"] = field(default_factory=list)
    """What a quote or an item holds, or the items of a list or a definition."""


def blocks(content: str) -> Iterator[Block]:
    """Yield the headings, whole fenced code blocks, and runs of other lines between blank ones."""
    start, end, offset, fence = -1, 0, 0, ""
    for line in content.split("\n"):
        line_start, line_end = offset, offset + len(line.rstrip())
        offset += len(line) + 1
        if fence:
            end = line_end
            bare = line.lstrip(" \t>").rstrip()
            if bare.startswith(fence) and not bare.strip(fence[0]):
                yield Block("code", start, end, fence)
                start, fence = -1, ""
            continue
        opened, heading = _FENCE.match(line), _HEADING.match(line)
        if start >= 0 and (opened or heading or line_end == line_start):
            yield Block("text", start, end)
            start = -1
        if heading:
            yield Block("heading", line_start, line_end)
        elif line_end > line_start:
            start, end = line_start if start < 0 else start, line_end
            fence = opened[1] if opened else ""
    if start >= 0:
        yield Block("code" if fence else "text", start, end, fence)


def nested_blocks(content: str) -> list[Block]:
    """Return the blocks as a tree of quotes, lists and definitions, nested as CommonMark does.

    A definition, which starts with `: `, nests as a list item does. A block starts with its line,
    so it has the marks of whatever it opens. A table is a block of text.
    """
    tree, last_end = _Tree(), 0
    for block in blocks(content):
        if content.count("\n", last_end, block.start) > 1:
            tree.add_blank_line()
        lines = content[block.start : block.end].split("\n")
        if block.kind == "text":
            start = block.start
            for line in lines:
                tree.add(line, Block("text", start, start + len(line.rstrip())))
                start += len(line) + 1
        else:
            tree.add(lines[0], block)
        last_end = block.end
    return tree.top


class _Tree:
    """Builds `nested_blocks`, a line at a time."""

    def __init__(self) -> None:
        self.top: list[Block] = []
        self._open: list[tuple[Block, int]] = []
        """The quotes and items round the last line, each with the indentation of its content."""
        self._paragraph: Block | None = None

    def add_blank_line(self) -> None:
        """End the paragraph and any quote. A list goes on."""
        kinds = [block.kind for block, _ in self._open]
        if "quote" in kinds:
            del self._open[kinds.index("quote") :]
        self._paragraph = None

    def add(self, line: str, block: Block) -> None:
        """Place a line of text, a heading or fenced code. `line` is its first line."""
        line = line.rstrip().expandtabs(_CODE_INDENT)
        depth, column = self._continued(line)
        is_inside = depth == len(self._open)
        if self._paragraph and block.kind == "text":
            if is_inside and _UNDERLINE.match(line, column):
                self._paragraph.kind = "heading"
                self._extend(self._paragraph, block.end)
                self._paragraph = None
                return
            if not _interrupts(line, column, is_inside):
                self._extend(self._paragraph, block.end)
                return
        del self._open[depth:]
        self._paragraph = None
        column = self._open_containers(line, column, block.start)
        if column < len(line):
            self._add_leaf(line, column, block)
        self._extend(block, block.end)

    def _continued(self, line: str) -> tuple[int, int]:
        """Count the open quotes and items that the line stays in, and find their marks' end."""
        column = 0
        for depth, (block, width) in enumerate(self._open):
            if block.kind == "quote":
                if not (mark := _QUOTE_MARK.match(line, column)):
                    return depth, column
                column = mark.end()
            elif line.startswith(" " * width, column):
                column += width
            elif column < len(line):
                return depth, column
        return len(self._open), column

    def _open_containers(self, line: str, column: int, start: int) -> int:
        """Open the quotes and items that the line begins, and return where their marks end."""
        while len(self._open) < _DEEPEST and not _RULE.match(line, column):
            siblings = self._siblings()
            if mark := _QUOTE_MARK.match(line, column):
                siblings.append(opened := Block("quote", start, start))
            elif mark := _ITEM_MARK.match(line, column):
                kind: BlockKind = "definition" if mark[2] else "list"
                if not siblings or siblings[-1].kind != kind:
                    siblings.append(Block(kind, start, start))
                siblings[-1].children.append(opened := Block("item", start, start))
            else:
                break
            self._open.append((opened, mark.end() - column))
            column = mark.end()
        return column

    def _add_leaf(self, line: str, column: int, block: Block) -> None:
        siblings = self._siblings()
        if block.kind == "text":
            if line.startswith(" " * _CODE_INDENT, column):
                block.kind = "code"
                if siblings and siblings[-1].kind == "code" and not siblings[-1].fence:
                    block.start = siblings.pop().start
            elif _HEADING.match(line, column):
                block.kind = "heading"
            elif _RULE.match(line, column):
                block.kind = "rule"
            else:
                self._paragraph = block
        siblings.append(block)

    def _siblings(self) -> list[Block]:
        return self._open[-1][0].children if self._open else self.top

    def _extend(self, leaf: Block, end: int) -> None:
        """Make a block, and all that it stands in, end there."""
        leaf.end, siblings = end, self.top
        for container, _ in self._open:
            siblings[-1].end = container.end = end
            siblings = container.children


def _interrupts(line: str, column: int, is_inside: bool) -> bool:
    """Say whether a line ends the paragraph before it. A sentence may wrap before "1987. "."""
    if mark := _ITEM_MARK.match(line, column):
        number = (mark[1] or "")[:-1]
        return not is_inside or (number in ("", "1") and mark.end() < len(line))
    starters = (_QUOTE_MARK, _HEADING, _RULE)
    return column >= len(line) or any(each.match(line, column) for each in starters)


def headings(content: str) -> tuple[Heading, ...]:
    """Return the outline: the headings that are marked with `#` or underlined."""
    found = []
    for block in blocks(content):
        if block.kind == "heading" and (match := _HEADING.match(content, block.start, block.end)):
            title = plain_text(match[2]).replace("`", "")
            title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
            found.append(Heading(title=title, level=len(match[1]), start_index=block.start))
        elif block.kind == "text" and (match := _UNDERLINED.match(content, block.start, block.end)):
            level = 1 if match[2] == "=" else 2
            found.append(
                Heading(title=plain_text(match[1].strip()), level=level, start_index=block.start)
            )
    return tuple(found)


def under_headings(document: Document) -> Iterator[tuple[tuple[Heading, ...], int, int, bool]]:
    """Split a document at its headings.

    Each part has the headings above it, its start and end, and whether more headings lie under it.
    """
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


def plain_text(markdown: str) -> str:
    """Remove link targets and escapes, which are noise to a ranker and in a snippet."""
    for _ in ("image", "the link around it"):
        markdown = _LINK.sub(r"\1", markdown) if "](" in markdown else markdown
    return _ESCAPE.sub(r"\1", markdown) if "\\" in markdown else markdown


def readable_text(markdown: str) -> str:
    """Remove link targets, images and escapes for a quotation. Code stays exactly as it is."""
    if "](" not in markdown and "\\" not in markdown:
        return markdown
    parts, done = list[str](), 0
    for block in blocks(markdown):
        if block.kind == "code":
            parts += _without_links(markdown[done : block.start]), markdown[block.start : block.end]
            done = block.end
    return "".join([*parts, _without_links(markdown[done:])]).rstrip()


def link_addresses(markdown: str, *, is_markdown: bool) -> Iterator[tuple[int, int]]:
    """Yield the spans without which links are their text, and images their `[alt text]`.

    Code is passed over. Unless the text `is_markdown`, a target must be a whole address, as that
    of `a[i](x)` is not.
    """
    for block in blocks(markdown):
        if block.kind != "code":
            yield from _addresses(markdown, block.start, block.end, is_markdown=is_markdown)


def _addresses(text: str, start: int, end: int, *, is_markdown: bool) -> Iterator[tuple[int, int]]:
    for found in _CODE_OR_ADDRESS.finditer(text, start, end):
        if found["other"] and is_markdown:
            yield found.span()
        elif found["target"] and (is_markdown or found["target"].startswith("(http")):
            yield found.start(), found.start() + 1
            yield from _addresses(text, *found.span("label"), is_markdown=is_markdown)
            yield found.start("target") - (not found["image"]), found.end()


def _without_links(prose: str) -> str:
    def shown(match: re.Match[str]) -> str:
        if match[2] is not None:
            return _without_links(match[2])
        # An escaped bar is all that keeps a table's cell whole.
        return match[0] if match[1] or match[0] == "\\|" else _ESCAPE.sub(r"\1", match[0])

    return _CODE_OR_LINK.sub(shown, _IMAGE.sub("", prose))


def cut(text: str, block: Block, size: int) -> Iterator[tuple[int, int]]:
    """Cut a block into spans of at most `size`, between sentences or lines where it can.

    They are of about equal length, so that none is a scrap.
    """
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


def sections(document: Document, *, size: int = 600) -> list[Block]:
    """Cut a document into stretches of at most `size` characters, for the library's index.

    Small blocks are joined and large ones are cut. None crosses a heading, whose own line is part
    of a section only when nothing stands under it.
    """
    found = []
    for trail, offset, stop, has_children in under_headings(document):
        heading = trail[-1].title[:_LONGEST_HEADING] if trail else ""
        text = document.content[offset:stop]
        body = _body(text, has_children) if trail else blocks(text)
        for start, end in _pack(text, body, size):
            found.append(Block("text", offset + start, offset + end, heading=heading))
    return found


def _body(text: str, has_children: bool) -> Iterator[Block]:
    """Yield the blocks under a heading, and the heading too if it heads nothing or is long."""
    found = blocks(text)
    first, second = next(found, None), next(found, None)
    if first and not (
        first.kind == "heading"
        and (second or has_children)
        and first.end - first.start <= _LONGEST_HEADING
    ):
        yield first
    if second:
        yield second
    yield from found


def _pack(text: str, body: Iterator[Block], size: int) -> Iterator[tuple[int, int]]:
    """Join blocks into spans of at most `size`. A new term in a definition list starts one."""
    start, end, term = -1, -1, ""
    for block, block_term in _with_terms(text, body):
        for piece_start, piece_end in cut(text, block, size):
            new_subject = block_term != term and end - start > size // 4
            if start < 0 or piece_end - start > size or new_subject:
                if start >= 0:
                    yield start, end
                start, term = piece_start, block_term
            end = piece_end
    if start >= 0:
        yield start, end


def _with_terms(text: str, body: Iterator[Block]) -> Iterator[tuple[Block, str]]:
    """Pair each block with the innermost term that it is indented under."""
    open_terms: list[tuple[int, str]] = []
    for block in body:
        opening = text[block.start : min(block.end, block.start + _LONGEST_HEADING)]
        indent = len(opening) - len(opening.lstrip(" :"))
        while open_terms and open_terms[-1][0] >= indent:
            open_terms.pop()
        if block.kind == "text" and (defined := _DEFINED_TERM.match(text, block.start, block.end)):
            open_terms.append((indent, plain_text(defined[1]).strip()[:_LONGEST_HEADING]))
        yield block, open_terms[-1][1] if open_terms else ""

"""Groups a column's lines into paragraphs, list items and listings, and places its footnotes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median, median_low
from typing import TypeVar

from local_websearch_plugins.pdf.lines import BULLET, HYPHENS, UNSPACED, Line, text_of, unwrap
from local_websearch_plugins.pdf.links import unmarked
from local_websearch_plugins.pdf.model import SMALL_TYPE, Word
from local_websearch_plugins.pdf.ruled_tables import LEADER, is_number
from local_websearch_plugins.shared.markdown import escape_blocks

NOTE_MARK = re.compile(r"\^(\w{1,3}) ")
_BULLETED = re.compile(rf"{BULLET.pattern} ?(?=\S)|[-–*] (?=[^\s.])|o (?=[A-Z])")
_NUMBERED = re.compile(r"(?:\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})[.)]|\[\d{1,3}\]) ")
_SENTENCE_ENDS = (".", "?", "!", ":", "。")

_PARAGRAPH_GAP = 1.15
"""Times the line spacing. Word's smallest usual space after a paragraph adds a quarter."""
_WIDEST_SPACING = 2.5
"""Just over double spacing."""
_LOOSE_SPACING = 1.6
"""As web pages have. More is taken for line spacing only where a sentence runs across it."""
_INDENT = 0.8
"""Paragraphs are indented by an em or more."""
_OTHER_SIZE = 0.06
"""Type sizes step by a point, about a tenth."""
_SHORTEST_WRAPPED = 11
"""In ems. Shorter lines are an address or a list, even when they are equally long."""

_SIGNS = re.compile(r"[=(){}\[\]<>_#$|\\]")
_FEWEST_SIGNS = 0.02
"""Their share of a program's characters. Typewritten prose has only a bracket now and then."""
_COMMENT = re.compile(r"#+|//|/\*|--|%|;+")
_DEEPEST = 120
"""The most spaces that one gap is given: a wide page of small type."""

_Block = TypeVar("_Block")


@dataclass(slots=True, eq=False)
class Paragraph:
    lines: list[Line]
    right: float
    """Where the column's text ends."""
    is_apart: bool
    """There is more space above it than between lines, or it opens a column."""
    rest: "Paragraph | None" = None
    """How it goes on in the next column."""

    @property
    def is_item(self) -> bool:
        return is_item(self.lines[0])

    def text(self) -> str:
        """Returns lines that were broken on purpose stay broken."""
        groups = [[self.lines[0].text]]
        right = max(line.right for line in self.lines)
        for above, line in pairwise(self.lines):
            if not _wraps(above, line, right, self.right):
                groups.append([])
            groups[-1].append(line.text)
        text = LEADER.sub("...", "\n".join(map(unwrap, groups)))
        if self.rest:
            text = unwrap([text, self.rest.text()])
        if bullet := _BULLETED.match(text):
            text = f"- {text[bullet.end() :]}"
        return escape_blocks(text)


def is_item(line: Line) -> bool:
    return bool(_BULLETED.match(line.text) or _NUMBERED.match(line.text))


def line_spacing(lines: list[Line], right: float) -> float:
    """Returns the spacing in ems: that within sentences, else the lower third of all."""
    drops, within = [], []
    for above, line in pairwise(lines):
        drop = (line.baseline - above.baseline) / line.size
        # Lines closer than their own size are parts of a formula.
        if 0.9 < drop < _WIDEST_SPACING and above.size == line.size and not line.font.monospaced:
            drops.append(drop)
            if line.text[0].islower() and _is_full(above, line, right):
                within.append(drop)
    if len(within) > 1:
        return median_low(within)
    return min(sorted(drops)[len(drops) // 3], _LOOSE_SPACING) if drops else _LOOSE_SPACING


def paragraphs(lines: list[Line], spacing: float, right: float) -> Iterator[Paragraph]:
    current = Paragraph([lines[0]], right, is_apart=True)
    for above, line in pairwise(lines):
        drop = line.baseline - above.baseline
        is_apart = drop > _PARAGRAPH_GAP * spacing * max(above.size, line.size)
        if is_apart or _starts_anew(current, line):
            yield current
            is_apart = drop > _PARAGRAPH_GAP * spacing * min(above.size, line.size)
            current = Paragraph([], right, is_apart)
        current.lines.append(line)
    yield current


def runs_on(above: Paragraph, below: Paragraph) -> bool:
    """Tells whether a sentence passes from the foot of one column to the head of the next."""
    last, first = above.lines[-1], below.lines[0]
    is_alike = abs(last.size - first.size) < _OTHER_SIZE * first.size and not below.is_item
    is_open = last.text[-1].isalpha() or last.text[-1] in f",{HYPHENS}"
    return is_alike and is_open and first.text[0].islower() and _is_full(last, first, above.right)


def _starts_anew(paragraph: Paragraph, line: Line) -> bool:
    above = paragraph.lines[-1]
    is_full = _is_full(above, line, paragraph.right)
    goes_on = is_full and (line.text[0].islower() or above.text[-1] in HYPHENS)
    if abs(above.size - line.size) > _OTHER_SIZE * line.size and not goes_on:
        return True
    if NOTE_MARK.match(line.text):
        return True
    if is_item(line):
        is_closed = above.text.endswith((*_SENTENCE_ENDS, ";"))
        return bool(BULLET.match(line.text)) or paragraph.is_item or is_closed or not is_full
    if above.bold != line.bold and not goes_on and (above.bold or not is_full):
        return True
    indent = (line.left - above.left) / line.size
    if paragraph.is_item:
        return indent < -_INDENT and len(paragraph.lines) > 1 and not goes_on
    if above.font.italic != line.font.italic and not is_full:
        return True
    return indent > _INDENT and above.text.endswith(_SENTENCE_ENDS) and not line.text[0].islower()


def _is_full(above: Line, line: Line, right: float) -> bool:
    """Tells whether the next line's first word had no room. Two ems allow for an uneven margin."""
    first = line.words[0]
    needed = line.size if UNSPACED.match(first.text) else first.right - first.left
    return above.right + needed + 2 * line.size > right


def _wraps(above: Line, line: Line, right: float, margin: float) -> bool:
    is_broken = above.text[-1] in HYPHENS and above.text[-2:-1].isalpha()
    if is_broken and (line.text[0].islower() or _is_full(above, line, margin)):
        return True
    if above.right - above.left < _SHORTEST_WRAPPED * above.size or LEADER.search(above.text):
        return False
    *before, last = above.spans
    if before and last.left - before[-1].right > 3 * above.size and is_number(text_of(last.words)):
        return False  # It ends in a page's or an equation's number, which stands apart.
    if line.text[0].isalpha() and not line.text[0].isupper():
        return _is_full(above, line, right)
    # Before a capital, only a line too long for an address or a verse is taken to go on.
    is_open = above.text[-1].isalpha() or above.text[-1] == ","
    is_justified = abs(above.right - margin) < 1 and above.right - above.left > 20 * above.size
    return _is_full(above, line, margin) and (is_justified or (is_open and len(above.words) > 7))


# Listings, known by their monospaced type.


@dataclass(slots=True, eq=False)
class Listing:
    lines: list[Line]

    def text(self) -> str:
        words = [word for line in self.lines for word in line.words if word.font.monospaced]
        pitch = median((word.right - word.left) / len(word.text) for word in words) or 1
        margin = min(_code_words(line)[0].left for line in self.lines)
        drops = [line.baseline - above.baseline for above, line in pairwise(self.lines)]
        # An empty line doubles the spacing, which in code is at most 1.4 ems.
        spacing = min([*drops, 1.4 * self.lines[0].size])
        rows = [_spaced(self.lines[0], margin, pitch)]
        for line, drop in zip(self.lines[1:], drops, strict=True):
            rows += [""] * (drop > 1.5 * max(spacing, line.size)) + [_spaced(line, margin, pitch)]
        return "\n".join(rows)


def with_listings(lines: list[Line], *, is_typewritten: bool) -> Iterator[Listing | list[Line]]:
    """Yields the lines in turn, as listings and as runs of other lines."""
    right, lines = max(line.right for line in lines), list(_without_blank_numbers(lines))
    for is_code, group in groupby(enumerate(lines), key=lambda each: _is_code(each[1])):
        indexes, run = map(list, zip(*group, strict=True))
        text = "".join(line.text for line in run) if is_code and is_typewritten else ""
        is_prose = len(_SIGNS.findall(text)) < _FEWEST_SIGNS * len(text)
        if is_code and not is_prose and not _ends_sentence(lines, indexes, right):
            yield Listing(run)
        else:
            yield run


def is_numbered_code(line: Line) -> bool:
    """Tells whether a line's number stands before it, in grey or smaller type."""
    first, last = line.words[0], line.words[-1]
    if not first.text.isdecimal() or len(line.words) < 2 or not line.words[1].font.monospaced:
        return False
    return last.font.monospaced and (first.font.grey or first.size < SMALL_TYPE * last.size)


def _code_words(line: Line) -> list[Word]:
    return line.words[1:] if is_numbered_code(line) else line.words


def _is_code(line: Line) -> bool:
    """Comments are often set in another font. Latin letters in Asian fonts have one width."""
    words = _code_words(line)
    if not words[0].font.monospaced or UNSPACED.match(line.text) or BULLET.match(line.text):
        return False
    for word in words:
        if not word.font.monospaced and any(map(str.isalnum, word.text)):
            return False
        if _COMMENT.fullmatch(word.text):
            return True
    return True


def _without_blank_numbers(lines: list[Line]) -> Iterator[Line]:
    """Drops a numbered listing's empty lines, which show only their numbers."""
    last: Word | None = None
    for line in lines:
        if last and line.text.isdecimal() and (line.font, line.size) == (last.font, last.size):
            continue
        if is_numbered_code(line):
            last = line.words[0]
        elif not line.font.monospaced:
            last = None
        yield line


def _ends_sentence(lines: list[Line], indexes: list[int], right: float) -> bool:
    """Tells whether it is only a name or an address that wrapped onto a line of its own."""
    if len(indexes) > 1 or not indexes[0]:
        return False
    above, line = lines[indexes[0] - 1], lines[indexes[0]]
    is_close = line.top - above.bottom < line.size / 2 and not above.text.endswith(":")
    return is_close and above.right + line.words[0].right - line.left + line.size > right


def _spaced(line: Line, margin: float, pitch: float) -> str:
    pieces: list[str] = []
    end = margin
    for word in _code_words(line):
        spaces = min(round((word.left - end) / pitch), _DEEPEST)
        pieces.append(" " * max(spaces, bool(pieces)) + word.text)
        end = word.right
    return "".join(pieces)


# Footnotes.


def is_small(block: object, body_size: float) -> bool:
    return isinstance(block, Paragraph) and block.lines[0].size < SMALL_TYPE * body_size


def with_notes_in_place(blocks: list[_Block], body_size: float) -> list[_Block]:
    placed: list[list[_Block]] = []
    home: list[_Block] | None = None
    for block in blocks:
        if not isinstance(block, Paragraph) or not is_small(block, body_size):
            home = None
        elif mark := NOTE_MARK.match(block.lines[0].text):
            # After a word or a sentence, where a power follows a single letter or a number.
            cited = re.compile(rf"(?:[^\W\d]{{3}}|[.,;:)”])\^{mark[1]}(?!\w)")
            home = next((group for group in reversed(placed) if _cites(group[0], cited)), None)
        if home:
            home.append(block)
        else:
            placed.append([block])
    return [block for group in placed for block in group]


def _cites(block: object, mark: re.Pattern[str]) -> bool:
    return isinstance(block, Paragraph) and any(
        mark.search(unmarked(line.text)) for line in block.lines
    )

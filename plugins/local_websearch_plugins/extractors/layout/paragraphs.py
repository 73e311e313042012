"""Groups a column's lines into paragraphs and list items."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low

from local_websearch_plugins.extractors.layout.lines import BULLET, HYPHENS, UNSPACED, Line, unwrap
from local_websearch_plugins.extractors.layout.tables.cells import LEADER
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
        """Lines that were broken on purpose stay broken."""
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
    """In ems: that within sentences, else the lower third of all, of which some part paragraphs."""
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
    """Whether a sentence passes from the foot of one column to the head of the next."""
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
    """Whether the next line's first word had no room. Two ems allow for an uneven margin."""
    first = line.words[0]
    needed = line.size if UNSPACED.match(first.text) else first.right - first.left
    return above.right + needed + 2 * line.size > right


def _wraps(above: Line, line: Line, right: float, margin: float) -> bool:
    is_broken = above.text[-1] in HYPHENS and above.text[-2:-1].isalpha()
    if is_broken and (line.text[0].islower() or _is_full(above, line, margin)):
        return True
    if above.right - above.left < _SHORTEST_WRAPPED * above.size or LEADER.search(above.text):
        return False
    if line.text[0].isalpha() and not line.text[0].isupper():
        return _is_full(above, line, right)
    # Before a capital, only a line too long for an address or a verse is taken to go on.
    is_open = above.text[-1].isalpha() or above.text[-1] == ","
    is_justified = abs(above.right - margin) < 1 and above.right - above.left > 20 * above.size
    return _is_full(above, line, margin) and (is_justified or (is_open and len(above.words) > 7))

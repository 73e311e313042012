"""Makes paragraphs of a page's lines. A PDF records only where each character stands."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

# PDFium has already joined a word that was broken over two lines, and put this for its hyphen.
_BROKEN_WORD = re.compile(r"(?<!\w)(\w*+)[\ufffe\x02](?=(\w*+))")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_UNSPACED = re.compile("[\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]")
_DOT_LEADER = re.compile(r"\.(?: ?\.){5,}+")
_LIST_ITEM = re.compile(r"[a-z][.)]\s|o\s")
_SHORTEST_WRAPPED_LINE = 30
_FULL_WIDTH = 0.8
_PARAGRAPH_GAP = 1.2
_WIDEST_LEADING = 2.2


@dataclass(frozen=True, slots=True, kw_only=True)
class Glyph:
    left: float
    right: float
    baseline: float
    """From the foot of the page."""
    height: float


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    first: Glyph
    last: Glyph


def page_text(lines: list[Line]) -> str:
    text = "\n\n".join(map(_unwrap, _paragraphs(lines))).translate(_LIGATURES)
    text = _DOT_LEADER.sub("...", text)

    def mend(broken: re.Match[str]) -> str:
        head, tail = broken.groups()
        is_compound = not tail[:1].islower() or f"{head}-{tail}" in text
        return f"{head}-" if is_compound else head

    return _BROKEN_WORD.sub(mend, text) if "\ufffe" in text or "\x02" in text else text


def _paragraphs(lines: list[Line]) -> Iterator[list[Line]]:
    drops = sorted(
        drop
        for above, line in pairwise(lines)
        if (drop := _drop(above, line)) > line.first.height / 2
    )
    # The lower third, since on some pages most lines are paragraphs of their own.
    leading = drops[len(drops) // 3] if drops else 0.0
    start = 0
    for index, (above, line) in enumerate(pairwise(lines), 1):
        if _starts_paragraph(above, line, leading):
            yield lines[start:index]
            start = index
    if lines:
        yield lines[start:]


def _drop(above: Line, line: Line) -> float:
    return above.last.baseline - line.first.baseline


def _starts_paragraph(above: Line, line: Line, leading: float) -> bool:
    drop, height = _drop(above, line), max(above.last.height, line.first.height)
    if drop < -2 * height:  # The top of the next column.
        return not line.text[0].islower()
    if drop > max(height, min(leading, _WIDEST_LEADING * height)) * _PARAGRAPH_GAP:
        return True
    indented = line.first.left > above.first.left + height * 0.8
    return indented and above.text.endswith((".", "?", "!", "。")) and not line.text[0].islower()


def _unwrap(lines: list[Line]) -> str:
    """Join lines where a sentence plainly runs on. Lists, tables and code keep theirs."""
    widest = max(line.last.right for line in lines) - min(line.first.left for line in lines)
    pieces = [lines[0].text]
    for above, line in pairwise(lines):
        is_full = above.last.right - above.first.left >= _FULL_WIDTH * widest
        pieces += (_joint(above.text, line.text) if is_full else "\n", line.text)
    return "".join(pieces)


def _joint(above: str, below: str) -> str:
    if _UNSPACED.match(above[-1]) and _UNSPACED.match(below):
        return "" if len(above) >= _SHORTEST_WRAPPED_LINE // 2 else "\n"
    runs_on = (
        len(above) >= _SHORTEST_WRAPPED_LINE
        and (above[-1].isalpha() or above[-1] == ",")
        and below[0].islower()
        and not _LIST_ITEM.match(below)
    )
    return " " if runs_on else "\n"

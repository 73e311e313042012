"""Groups words into spans and lines, and joins lines into text."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import attrgetter

from local_websearch_plugins.extractors.layout import bidi
from local_websearch_plugins.extractors.layout.model import Font, Span, Word

BROKEN = "\x02"
"""Stands for a hyphen at the end of a line, until the whole text shows whether it belongs."""
HYPHENS = "-\u00ad\u2010\u2011"
UNSPACED = re.compile("[\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01-\uff5e]")
BULLET = re.compile("[•◦▪▫■□●○◆◇‣⁃∙·►▶➢➤✓✔❖\uf020-\uf0ff]")
"""The last range is where Word's symbol fonts put theirs."""

_WIDEST_SPACE = 0.65
"""A space is about 0.3 em, and justifying seldom doubles it."""
_WIDEST_FIXED_SPACE = 0.9
"""Between one and two spaces of a monospaced font, which are 0.6 em each."""
_SAME_LINE = 0.45
"""Under half the closest line spacing, and over the drop of a subscript."""
_BROKEN_WORD = re.compile(rf"(?<!\w)(\w*+){BROKEN}(?=(\w*+))")
_COMPOUND = re.compile(r"(?<!\w)(\w++)-(?=(\w++))")


class Line:
    __slots__ = (
        "baseline",
        "bottom",
        "font",
        "left",
        "right",
        "size",
        "spans",
        "text",
        "top",
        "words",
    )

    def __init__(self, spans: list[Span]) -> None:
        widest = spans[0]
        self.spans, self.words, self.right = spans, widest.words, widest.right
        if len(spans) > 1:
            widest = max(spans, key=lambda span: span.right - span.left)
            self.spans, self.right = _merged(spans), max(span.right for span in spans)
            self.words = [word for span in self.spans for word in span.words]
        self.baseline, self.size = widest.baseline, widest.size
        self.left, self.top, self.bottom = self.spans[0].left, widest.top, widest.bottom
        self.text = text_of(self.words)
        fonts = [word.font for word in self.words]
        self.font = fonts[0] if len(set(fonts)) == 1 else _main_font(self.words)

    @property
    def bold(self) -> bool:
        """Code and symbols in a bold line often have no bold form."""
        if not (self.font.bold or (self.font.monospaced and any(w.font.bold for w in self.words))):
            return False
        plain = (word for word in self.words if not (word.font.bold or word.font.monospaced))
        return not any(sum(map(str.isalpha, word.text)) > 1 for word in plain)


def spans_of(words: Iterable[Word]) -> list[Span]:
    """From words in the order of drawing."""
    groups: list[list[Word]] = []
    last = None
    for word in words:
        if (
            last
            and abs(word.baseline - last.baseline) < _SAME_LINE * last.size
            and word.left >= last.left
            and (word.left - last.right < _WIDEST_SPACE * last.size or _is_space(last, word))
        ):
            groups[-1].append(word)
        else:
            groups.append([word])
        last = word
    return [Span(group) for group in groups]


def lines_of(spans: Iterable[Span]) -> list[Line]:
    """From the top down."""
    rows: list[list[Span]] = []
    widest = None
    for span in sorted(spans, key=attrgetter("baseline")):
        if widest and span.baseline - widest.baseline < _SAME_LINE * min(span.size, widest.size):
            rows[-1].append(span)
            if span.right - span.left > widest.right - widest.left:
                widest = span
        else:
            rows.append([widest := span])
    return [Line(row) for row in rows]


def even_sizes(words: Sequence[Word]) -> None:
    """For sizes that OCR guessed from boxes, which vary by a fifth with the letters in them."""
    sizes = sorted(word.size for word in words)
    usual = sizes[len(sizes) // 2] if sizes else 0
    for word in words:
        if 0.75 * usual < word.size < 1.25 * usual:
            word.size = usual


def text_of(words: Sequence[Word]) -> str:
    texts = [word.text for word in words]
    text = " ".join(texts)
    return bidi.logical(texts) if not text.isascii() and bidi.RIGHT_TO_LEFT.search(text) else text


def unwrap(lines: Iterable[str]) -> str:
    """Join lines that were broken only for want of room."""
    pieces: list[str] = []
    for line in filter(None, lines):
        if pieces:
            above = pieces[-1]
            if above[-1] in HYPHENS and above[-2:-1].isalnum() and line[0].isalnum():
                pieces[-1] = above[:-1] + BROKEN
            elif not (UNSPACED.match(above[-1]) and UNSPACED.match(line)):
                pieces.append(" ")
        pieces.append(line)
    return "".join(pieces)


def mend(pages: Sequence[str]) -> list[str]:
    """Close up broken words, except those that the text elsewhere spells with a hyphen."""
    hyphenated = (word for page in pages for word in page.lower().split() if "-" in word)
    compounds = {pair for word in hyphenated for pair in _COMPOUND.findall(word)}

    def mended(broken: re.Match[str]) -> str:
        head, tail = broken.groups()
        is_word = head[-1:].isalpha() and (tail[:1].islower() or (head + tail).isupper())
        return head if is_word and (head.lower(), tail.lower()) not in compounds else f"{head}-"

    return [_BROKEN_WORD.sub(mended, page) if BROKEN in page else page for page in pages]


def _main_font(words: list[Word]) -> Font:
    counts: dict[Font, int] = {}
    for word in words:
        counts[word.font] = counts.get(word.font, 0) + len(word.text)
    return max(counts, key=counts.__getitem__)


def _is_space(before: Word, after: Word) -> bool:
    is_fixed = before.font.monospaced and after.font.monospaced
    widest = _WIDEST_FIXED_SPACE if is_fixed else _WIDEST_SPACE
    return after.left - before.right < widest * before.size


def _merged(spans: list[Span]) -> list[Span]:
    """From left to right, with those joined that the file drew apart."""
    spans = sorted(spans, key=attrgetter("left"))
    groups = [[spans[0]]]
    for before, span in pairwise(spans):
        if _is_space(before.words[-1], span.words[0]):
            groups[-1].append(span)
        else:
            groups.append([span])
    return [group[0] if len(group) == 1 else _joined(group) for group in groups]


def _joined(spans: list[Span]) -> Span:
    words = [word for span in spans for word in span.words]
    # A word set into a gap of another span belongs there; lines printed over each other do not mix.
    placed = sorted(words, key=attrgetter("left"))
    overlaps = any(word.left < (last.left + last.right) / 2 for last, word in pairwise(placed))
    span = Span(words if overlaps else placed)
    span.right = max(each.right for each in spans)
    return span

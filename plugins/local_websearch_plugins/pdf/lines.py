"""Groups words into spans and lines, and joins lines into text, in the order of reading."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter

from local_websearch_plugins.pdf.model import Font, Rule, Span, Word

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

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]")
# Within a word, Latin letters and numbers keep their order, with the signs that join them.
_KEPT = re.compile(rf"[^\W{_LETTERS}](?:[-.,:/@+\u066b\u066c]*[^\W{_LETTERS}])*[%\u066a]?")
_ARABIC = re.compile("[\u0620-\u064a]")
_HYPHENATED = re.compile(r"(?<![\w/-])\d+(?:-\d+)+(?![\w/-])")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")

_MATHEMATICAL = re.compile(r"CMMI|CMSY|CMEX|MT(?:MI|SY|EX)|[tp]x(?:mi|sy|ex)|Math|Symbol")
"""The fonts of TeX's and Word's formulas."""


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
        """Tells whether the line is bold. Its code and symbols often have no bold form."""
        if not (self.font.bold or (self.font.monospaced and any(w.font.bold for w in self.words))):
            return False
        plain = (word for word in self.words if not (word.font.bold or word.font.monospaced))
        return not any(sum(map(str.isalpha, word.text)) > 1 for word in plain)


def spans_of(words: Iterable[Word]) -> list[Span]:
    """Groups words, given in the order of drawing, into spans."""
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
    """Groups spans into lines, from the top down."""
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
    """Evens out sizes that OCR guessed from boxes, which vary by a fifth with their letters."""
    sizes = sorted(word.size for word in words)
    usual = sizes[len(sizes) // 2] if sizes else 0
    for word in words:
        if 0.75 * usual < word.size < 1.25 * usual:
            word.size = usual


def text_of(words: Sequence[Word]) -> str:
    texts = [word.text for word in words]
    text = " ".join(texts)
    return logical(texts) if not text.isascii() and RIGHT_TO_LEFT.search(text) else text


def unwrap(lines: Iterable[str]) -> str:
    """Joins lines that were broken only for want of room."""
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
    """Closes up broken words, except those that the text elsewhere spells with a hyphen."""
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
    """Sorts spans from left to right, and joins those that the file drew apart."""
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


# Arabic and Hebrew, which a page holds from left to right.


def is_right_to_left(text: str) -> bool:
    if not RIGHT_TO_LEFT.search(text):
        return False
    return len(RIGHT_TO_LEFT.findall(text)) >= len(_LEFT_TO_RIGHT.findall(text))


def logical(words: Sequence[str]) -> str:
    """Returns a line from its words as they stand, each with its characters from left to right."""
    if not is_right_to_left("".join(words)):
        runs = groupby(words, key=lambda word: bool(RIGHT_TO_LEFT.search(word)))
        return " ".join(_backward(" ".join(run)) if back else " ".join(run) for back, run in runs)
    if _ARABIC.search("".join(words)):
        # After Arabic letters, the parts of a date or a range stand from right to left too.
        words = [_HYPHENATED.sub(lambda n: "-".join(n[0].split("-")[::-1]), word) for word in words]
    # A stretch from one Latin word to the last, with the numbers after it, reads forward.
    pieces: list[str] = []
    for back, run in groupby(words, key=lambda word: bool(RIGHT_TO_LEFT.search(word))):
        stretch = list(run)
        latin = [] if back else [i for i, word in enumerate(stretch) if _LEFT_TO_RIGHT.search(word)]
        start = latin[0] if latin else len(stretch)
        pieces += map(_backward, stretch[:start])
        if latin:
            pieces.append(_forward(" ".join(stretch[start:])))
    return " ".join(reversed(pieces))


def _backward(text: str) -> str:
    return _KEPT.sub(lambda kept: kept[0][::-1], text)[::-1].translate(_MIRRORED)


def _forward(text: str) -> str:
    """Moves the sentence's own punctuation, which stands to the left, after its last word."""
    inner = text.lstrip(".,:;!?\u060c\u061b\u061f")
    return inner + text[: len(text) - len(inner)][::-1]


# Formulas.


def with_formulas(lines: list[Line], rules: Sequence[Rule]) -> list[Line]:
    """Fractions and limits stand on lines of their own, and only the order of drawing reads."""
    groups: list[list[Line]] = []
    latest = -1
    for line in lines:
        if (
            groups
            and min(span.index for span in line.spans) < latest
            and line.top - groups[-1][-1].bottom < line.size
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
            latest = -1
        latest = max(latest, *(span.words[-1].index for span in line.spans))
    return [line for group in groups for line in _formula(group, rules)]


def _formula(lines: list[Line], rules: Sequence[Rule]) -> list[Line]:
    if len(lines) < 2 or not any(a.bottom > b.top for a, b in pairwise(lines)):
        return lines
    words = sorted((word for line in lines for word in line.words), key=attrgetter("index"))
    # A formula's digits and operators are in the text's font, so a fifth is enough.
    if 5 * sum(bool(_MATHEMATICAL.search(word.font.name)) for word in words) < len(words):
        return lines
    top, bottom = lines[0].top, lines[-1].bottom
    for bar in sorted(
        (r for r in rules if top < r.position < bottom), key=lambda r: r.end - r.start
    ):
        words = _with_fraction(words, bar)
    span, main = Span(words), max(lines, key=lambda line: len(line.text))
    span.left, span.right = min(line.left for line in lines), max(line.right for line in lines)
    span.baseline, span.size, span.top, span.bottom = (
        main.baseline,
        main.size,
        main.top,
        main.bottom,
    )
    return [Line([span])]


def _with_fraction(words: list[Word], bar: Rule) -> list[Word]:
    """Makes one word of a fraction, if words are drawn above the bar and then below it."""
    sides = "".join(
        " "
        if not bar.start < (w.left + w.right) / 2 < bar.end
        or abs(w.middle - bar.position) > 2 * w.size
        else "a"
        if w.middle < bar.position
        else "b"
        for w in words
    )
    if not (found := re.search("(a+)(b+)", sides)):
        return words
    above, below = (_bracketed(words[slice(*found.span(part))]) for part in (1, 2))
    first = words[found.start()]
    baseline = first.baseline + bar.position - first.middle
    fraction = replace(
        first, text=f"{above}/{below}", left=bar.start, right=bar.end, baseline=baseline
    )
    return [*words[: found.start()], fraction, *words[found.end() :]]


def _bracketed(words: list[Word]) -> str:
    text = " ".join(word.text for word in words)
    return text if len(text) == 1 or text.isdigit() else f"({text})"

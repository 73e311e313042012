"""Makes words of the pieces of a page's text, with their superscripts and accents."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from operator import attrgetter

from local_websearch_plugins.pdf import repairs
from local_websearch_plugins.pdf.glyphs import (
    ACCENTS,
    SPACE,
    TIGHT_SPACE,
    UNSEEN,
    Fonts,
    Glyphs,
    composed,
)
from local_websearch_plugins.pdf.hidden import HiddenText
from local_websearch_plugins.pdf.lines import RIGHT_TO_LEFT, even_sizes, lines_of, spans_of, unwrap
from local_websearch_plugins.pdf.model import SLANTED, Span, Word, turned_point
from local_websearch_plugins.shared.markdown import raised

_RAISED = 0.2
"""In ems. Superscripts are raised by a third or more, and uneven baselines by far less."""
_HIGHEST = 0.8
"""In ems. Anything higher is on the line above."""
_SMALLER = 0.9
"""Scripts are set at 60 to 80% of the size."""
_TINY = 1
"""In points. Text of this size looks like a smudge."""
_MOST_TURNED = 100
"""Spans of turned text on a page. More than a table has columns is a map."""
_LONGEST_HEADER = 8
"""In words."""
_HEADER_REACH = 8
"""In ems: two rows, with padding, under a header that is centred in a tall cell."""
_KERNING = 0.03
"""In ems: the most that kerning moves letters apart."""
_LARGE_SIGNS_FONT = "CMEX"
_LARGE_SIGNS = str.maketrans(
    '\x01\x03\x08\x10\x11\x12\x13\x14\x15\x1a\x1b!"#hinoPXQYRZpqrstbcdefg',
    ")]{()()[]{})[][]{}∑∑∏∏∫∫√√√√√ˆˆˆ˜˜˜",
)
"""TeX's font of large signs often has no table of its characters, so a root reads as `p`."""
_CORNERS = re.compile("[☛✟✡✠]")
"""What the rounded corners of TeX's frames read as. They come from a font of arcs."""
# Ligatures, and the forms that Arabic and Hebrew letters take in print.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc]")
_ODD = re.compile("[\x01-\x08\x0e-\x1b\xad\ud800-\udfff\ufb00-\ufdff\ufe70-\ufefc\ufffe]")

_NEXT_LINE = 0.7
"""In ems: further than a superscript is raised."""
_SURE_SPACE = 0.22
"""In ems. A letter's box may be only its ink, which leaves wider gaps within a word than usual."""


@dataclass(slots=True)
class PageText:
    words: list[Word] = field(default_factory=list)
    """Those that run the page's main way."""
    turns: int = 0
    """The quarter turns of that way."""
    asides: list[str] = field(default_factory=list)
    """The text that runs another way."""
    garbled: float = 0
    """The share of the characters that were left out, since their fonts do not name them."""


def read_words(
    glyphs: Glyphs, fonts: Fonts, hidden: HiddenText, has_picture: Callable[[], bool]
) -> PageText:
    """Reads a page's words. Unpainted ones are kept only where they may be a picture's reading."""
    directions = glyphs.pieces()
    if hidden:
        directions = _kept(
            directions, lambda p, turns: not hidden.hides(glyphs.address(p), p, turns)
        )
    every = [piece for pieces in directions.values() for piece in pieces]
    unseen = [piece for piece in every if piece.font is UNSEEN]
    if unseen and (2 * len(unseen) > len(every) or has_picture()):
        even_sizes(unseen)
    elif unseen:
        directions = _kept(directions, lambda piece, _: piece.font is not UNSEEN)
    found = PageText()
    if garbled := repairs.garbled_fonts(every, glyphs):
        lost = sum(len(piece.text) for piece in every if piece.font in garbled)
        found.garbled = lost / sum(len(piece.text) for piece in every)
        directions = _kept(directions, lambda piece, _: piece.font not in garbled)
    for turns, pieces in directions.items():
        fonts.measure(pieces)
        directions[turns] = _words([each for each in pieces if not _is_tiny(each)], glyphs)
    if straight := [turns for turns in directions if turns != SLANTED]:
        found.turns = max(straight, key=lambda turns: len(directions[turns]))
        found.words = directions.pop(found.turns)
    for turns, words in directions.items():
        spans = _with_headers_taken(found, spans_of(words), turns)
        if spans:
            found.asides.append(unwrap(lines_of([span])[0].text for span in spans))
    return found


def _kept(
    directions: dict[int, list[Word]], is_kept: Callable[[Word, int], bool]
) -> dict[int, list[Word]]:
    kept = {
        turns: [each for each in own if is_kept(each, turns)] for turns, own in directions.items()
    }
    return {turns: pieces for turns, pieces in kept.items() if pieces}


def _with_headers_taken(page: PageText, spans: list[Span], turns: int) -> list[Span]:
    """Adds to the page's words the turned spans that head a table's columns. Returns the others.

    They stand side by side, each over two rows or more. A chart's turned labels have none below.
    """
    if not 1 < len(spans) <= _MOST_TURNED:
        return spans
    spans = _joined_slopes(spans) if turns == SLANTED else spans
    heads: dict[Word, list[tuple[Span, float]]] = {}
    for span in spans:
        first = span.words[0]
        ends = [
            turned_point(*turned_point(x, first.middle, turns), page.turns)
            for x in ([first.left] if turns == SLANTED else [span.left, span.right])
        ]
        x, foot = ends[0][0], max(y for _, y in ends)
        head = min(y for _, y in ends)
        beside = (
            w
            for w in page.words
            if head < w.middle < foot and w.left - 3 * span.size < x < w.right + 3 * span.size
        )
        if len({round(word.baseline) for word in beside}) > 1:  # An axis's title, by its numbers.
            continue
        below = [
            word
            for word in page.words
            if 0 < word.baseline - foot < _HEADER_REACH * span.size
            and word.left - 2 * span.size < x < word.right + 2 * span.size
        ]
        if len({round(word.baseline) for word in below}) > 1 and len(span.words) <= _LONGEST_HEADER:
            top = min(word.baseline for word in below) + span.size / 2
            row = (word for word in below if word.baseline < top)
            cell = min(row, key=lambda word: max(word.left - x, x - word.right))
            heads.setdefault(cell, []).append((span, foot))
    rows = Counter(round(cell.baseline) for cell in heads)
    taken = set()
    for cell, own in heads.items():
        if rows[round(cell.baseline)] > 1:
            level = max(
                y
                for other, feet in heads.items()
                if abs(other.baseline - cell.baseline) < 1
                for _, y in feet
            )
            word = own[0][0].words[0]
            text = unwrap(lines_of([span])[0].text for span, _ in own)
            page.words.append(
                replace(word, text=text, left=cell.left, right=cell.right, baseline=level)
            )
            taken |= {span for span, _ in own}
    page.words.sort(key=attrgetter("index"))
    return [span for span in spans if span not in taken]


def _joined_slopes(spans: list[Span]) -> list[Span]:
    """Joins the words of slanted text, each of which stands further right and higher up."""
    groups: list[list[Word]] = []
    for span in spans:
        last = groups[-1][-1] if groups else None
        if (
            last
            and last.left < span.left < last.right + last.size
            and span.baseline < last.baseline - last.size / 2
        ):
            groups[-1] += span.words
        else:
            groups.append(list(span.words))
    return [Span(words) for words in groups]


def _is_tiny(piece: Word) -> bool:
    # A font of bitmaps may have any nominal size, so its letters must be narrow too.
    is_narrow = piece.right - piece.left <= _TINY * len(piece.text)
    return piece.size <= _TINY and is_narrow and piece.font is not UNSEEN


def _words(pieces: list[Word], glyphs: Glyphs) -> list[Word]:
    text = glyphs.text
    pieces = repairs.with_accents(repairs.without_repeats(pieces), glyphs)
    repairs.name_signs(pieces, text)
    if _CORNERS.search(text):
        pieces = [piece for piece in pieces if "LCIRCLE" not in piece.font.name]
    for piece in pieces:
        if _LARGE_SIGNS_FONT in piece.font.name:
            piece.text = piece.text.translate(_LARGE_SIGNS)
    if RIGHT_TO_LEFT.search(text):
        words: list[Word] = []
        for line in by_line(pieces):
            is_backward = any(RIGHT_TO_LEFT.search(piece.text) for piece in line)
            words += as_they_stand(line, text) if is_backward else _joined(line, glyphs)
    else:
        words = _joined(pieces, glyphs)
    for word in words if _ODD.search(text) else ():
        if _ODD.search(word.text):
            word.text = _tidy(word.text)
    return [word for word in words if word.text]


def _joined(pieces: list[Word], glyphs: Glyphs) -> list[Word]:
    words: list[Word] = []
    power, end = "", 0
    for piece in pieces:
        is_spaced = bool(glyphs.text[end : piece.index].strip("\r\n\0"))
        end = piece.index + len(piece.text)
        word = words[-1] if words else None
        if word and is_spaced and not power and piece.baseline == word.baseline:
            if piece.left - word.right < _KERNING * word.size and _is_kerned(word, piece, glyphs):
                _attach(word, piece)
            else:
                words.append(piece)
            continue
        if word and _is_power(word, piece, is_spaced=is_spaced and not power):
            power += " " * bool(power and piece.left - word.right > SPACE * piece.size) + piece.text
            word.right = max(word.right, piece.right)
            continue
        is_attached = bool(word and _is_attached(word, piece, is_spaced=is_spaced))
        if word and power:
            word.text += raised(power, is_followed=is_attached and piece.text[0].isalnum())
        if word and is_attached:
            _attach(word, piece)
        else:
            words.append(piece)
        power = ""
    if power:
        words[-1].text += raised(power, is_followed=False)
    return words


def _is_kerned(word: Word, piece: Word, glyphs: Glyphs) -> bool:
    """Tells whether a space has no width, as Ghostscript kerns. Italics only seem to have those."""
    is_upright = word.font is piece.font and not word.font.italic and word.font is not UNSEEN
    is_close = word.right - piece.left < SPACE * word.size
    if not (is_upright and is_close and (word.text[-1] + piece.text[0]).isalpha()):
        return False
    return glyphs.advance_before(piece.index) < SPACE * word.size


def _is_power(word: Word, piece: Word, *, is_spaced: bool) -> bool:
    rise, gap = (word.baseline - piece.baseline) / word.size, (piece.left - word.right) / word.size
    is_smaller = word.size / 3 < piece.size < _SMALLER * word.size
    if not _RAISED < rise < _HIGHEST or piece.text in ACCENTS or piece.left < word.left:
        return False
    if is_smaller:  # A footnote's mark may follow a space.
        return gap < 3 * SPACE
    return piece.size <= word.size < 2 * piece.size and abs(gap) < SPACE and not is_spaced


def _is_attached(word: Word, piece: Word, *, is_spaced: bool) -> bool:
    size = max(word.size, piece.size)
    gap, drop = (piece.left - word.right) / size, (piece.baseline - word.baseline) / size
    if _is_drop_capital(word, piece) or _is_note_mark(word, piece):
        return True
    # Half an em is lower than any subscript.
    if abs(drop) > 0.5 or piece.right < word.left:
        return False
    if word.text[-1] in ACCENTS or piece.text in ACCENTS:
        return -1 < gap < (0 if is_spaced else SPACE)
    if is_spaced:  # PDFium may put a space before a subscript.
        return piece.size < _SMALLER * word.size and drop > 0.1 and abs(gap) < SPACE / 2
    is_same_type = word.font is piece.font and word.size == piece.size and not drop
    return -1 < gap < (TIGHT_SPACE if is_same_type else SPACE)


def _is_note_mark(word: Word, piece: Word) -> bool:
    """Tells whether a word is the raised number that begins a footnote, before an indent."""
    is_raised = _RAISED < (piece.baseline - word.baseline) / piece.size < _HIGHEST
    is_small = word.size < _SMALLER * piece.size and len(word.text) <= 3
    return is_raised and is_small and -SPACE < (piece.left - word.right) / piece.size < 1.5


def _is_drop_capital(word: Word, piece: Word) -> bool:
    is_initial = len(word.text) == 1 and word.text.isupper() and word.size > 2 * piece.size
    is_beside = abs(piece.left - word.right) < piece.size / 2
    return is_initial and is_beside and 0 < word.baseline - piece.baseline < word.size


def _attach(word: Word, piece: Word) -> None:
    overlaps = piece.left < word.right - SPACE * word.size
    is_note = _is_note_mark(word, piece)
    leads = len(piece.text) > len(word.text) and piece.size > _SMALLER * word.size
    if is_note or leads or word.text in ACCENTS or _is_drop_capital(word, piece):
        word.baseline, word.size, word.font = piece.baseline, piece.size, piece.font
    if overlaps and word.text[-1] in ACCENTS and piece.text[0].isalpha():
        word.text = word.text[:-1] + composed(piece.text[0], word.text[-1]) + piece.text[1:]
    elif overlaps and piece.text in ACCENTS and word.text[-1].isalpha():
        word.text = word.text[:-1] + composed(word.text[-1], piece.text)
    elif is_note:
        word.text = f"{raised(word.text, is_followed=False)} {piece.text}"
    elif piece.size < _SMALLER * word.size and (word.text[-1] + piece.text[0]).isdigit():
        word.text += f"_{piece.text}"
    else:
        word.text += piece.text
    word.right = max(word.right, piece.right)


def _tidy(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    text = _SHAPED.sub(_unshaped, re.sub("[\x02\xad\ufffe]", "-", text))
    return "".join(character for character in text if character >= " ")


def _unshaped(shaped: re.Match[str]) -> str:
    letters = unicodedata.normalize("NFKC", shaped[0])
    return letters[::-1] if RIGHT_TO_LEFT.match(shaped[0]) else letters


# Arabic and Hebrew. PDFium reverses some of their text and not the rest, so only the place of each
# letter tells its order.


def by_line(pieces: list[Word]) -> Iterator[list[Word]]:
    line: list[Word] = []
    last = None
    for piece in pieces:
        if last and abs(piece.baseline - last.baseline) > _NEXT_LINE * last.size:
            yield line
            line, last = [], None
        line.append(piece)
        if not unicodedata.combining(piece.text[0]):
            last = piece
    if line:
        yield line


def as_they_stand(line: list[Word], text: str) -> Iterator[Word]:
    """Yields a line's words from left to right, each with its letters in that order too."""
    first = min(piece.index for piece in line)
    letters = [piece for piece in line if not unicodedata.combining(piece.text[0])]
    for mark in [piece for piece in line if unicodedata.combining(piece.text[0])]:
        middle = (mark.left + mark.right) / 2
        if base := next((piece for piece in letters if piece.left < middle < piece.right), None):
            base.text = mark.text + base.text
        else:
            letters.append(mark)
    letters.sort(key=lambda piece: piece.left + piece.right)
    word, last = letters[0], letters[0].index
    for piece in letters[1:]:
        gap = (piece.left - word.right) / word.size
        is_spaced = " " in text[min(last, piece.index) : max(last, piece.index)]
        are_letters = (word.text[-1] + piece.text[-1]).isalpha()
        last = piece.index
        if gap > _SURE_SPACE or (is_spaced and gap > (0 if are_letters else SPACE)):
            word.index, first = first, first + 1
            yield word
            word = piece
        else:
            word.text += piece.text
            word.right = max(word.right, piece.right)
    word.index = first
    yield word

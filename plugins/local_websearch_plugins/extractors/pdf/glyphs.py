"""Asks PDFium where a page's text stands, in pieces of one type on one baseline.

A call costs about a microsecond and a page has thousands of characters, so a word is measured by
its two ends, and character by character only when they differ.
"""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pypdfium2 import raw

from local_websearch_plugins.extractors.layout.bidi import RIGHT_TO_LEFT
from local_websearch_plugins.extractors.layout.lines import UNSPACED
from local_websearch_plugins.extractors.layout.model import Font, Word
from local_websearch_plugins.extractors.pdf import frame
from local_websearch_plugins.extractors.pdf.fonts import GREY, UNSEEN, Fonts

_COMBINING = "\u0308\u0301\u0300\u0302\u0303\u030c\u0327\u0306\u030a\u030b\u0307\u0304"
ACCENTS = dict(zip("¨´`ˆ˜ˇ¸˘˚˝˙¯", _COMBINING, strict=True))
"""TeX draws these over a letter, as characters of their own."""

# PDFium joins a word that is broken over two lines, and puts a code in place of its hyphen.
_HYPHENS = "\x02\ufffe"
_PIECE = re.compile(rf"[^\s\0{_HYPHENS}]+[{_HYPHENS}]?|[{_HYPHENS}]")
_ACCENT = re.compile(f"[{''.join(ACCENTS)}]")
_FIRST_NUMBER = re.compile(r"^\d{1,4}(?!\S)", re.MULTILINE)
_GREYS = range(85, 230)
"""Of 255: lighter than soft black text, and darker than white text on a dark cell."""
_WIDEST_LETTER = 1.1
"""In ems. A word that is wider than this for each character holds a gap."""
SPACE = 0.17
"""In ems: between the gap that a change of font leaves and a usual space."""
TIGHT_SPACE = 0.1
"""In ems: between the widest kerning and a space in a squeezed line, which PDFium overlooks."""

# Made for every word, these calls take half as long without pypdfium2's checks of their arguments.
_get_box: Any = ctypes.cast(raw.FPDFText_GetLooseCharBox, ctypes.PYFUNCTYPE(ctypes.c_int))
_get_object: Any = ctypes.cast(raw.FPDFText_GetTextObject, ctypes.PYFUNCTYPE(ctypes.c_void_p))


@dataclass(slots=True)
class _Run:
    """What the characters of one text object share."""

    font: Font
    size: float
    turns: int
    start: float
    baseline: float
    slope: float


class Glyphs:
    def __init__(self, text_page: Any, fonts: Fonts) -> None:
        self._page = text_page.raw
        self._fonts = fonts
        self._runs: dict[int, _Run] = {}
        self._page_fonts: dict[bytes, Font] = {}
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._box_address = ctypes.byref(self._box)
        self.text = _characters(text_page)
        """One character for each of PDFium's indexes. A piece's `index` is its start here."""

    def pieces(self) -> dict[int, list[Word]]:
        """By the quarter turns of their direction, in which each has its coordinates."""
        found: dict[int, list[Word]] = defaultdict(list)
        is_plain = not (RIGHT_TO_LEFT.search(self.text) or _ACCENT.search(self.text))
        run_at, extent, end = self._run, self._extent, 0.0
        for match in _PIECE.finditer(self.text):
            text, (start, stop) = match[0], match.span()
            run = run_at(start)
            left, right = _, first_end = extent(start, run.turns)
            if stop - start > 1:
                is_uniform = run_at(stop - 1) is run
                last, right = extent(stop - 1, run.turns)
                if last < left + run.size / 4 and UNSPACED.match(text) and self._falls(start, stop):
                    found[3].append(self._upright(text, start, run))
                    continue
                is_whole = left <= last and right - left < _WIDEST_LETTER * run.size * len(text)
                if stop - start == 2:  # Ghostscript sets a space as the spacing of two letters.
                    is_whole &= last - first_end < SPACE * run.size
                elif TIGHT_SPACE * run.size < left - end < SPACE * run.size:
                    is_whole = False
                end = right
                if not (is_uniform and is_whole and (is_plain or not _is_intricate(text))):
                    self._split(start, stop, found)
                    continue
            baseline = run.baseline + run.slope * (left - run.start)
            found[run.turns].append(Word(text, left, right, baseline, run.size, run.font, start))
        self._mark_grey(found.get(0, []))
        return found

    def address(self, piece: Word) -> int:
        """Returns the address of the text object that draws a piece."""
        return int(_get_object(self._page, piece.index) or 0)

    def advance_before(self, index: int) -> float:
        """The width of the character before this one. Unlike a box, it holds no overhang."""
        origins = []
        for each in (index - 1, index):
            x, y = ctypes.c_double(), ctypes.c_double()
            raw.FPDFText_GetCharOrigin(self._page, each, x, y)
            origins.append((x.value, y.value))
        return math.dist(*origins)

    def _mark_grey(self, pieces: list[Word]) -> None:
        numbers = {number.start() for number in _FIRST_NUMBER.finditer(self.text)}
        for piece in pieces if numbers else ():
            if piece.index in numbers and self._is_grey(piece.index):
                piece.font = GREY

    def _is_grey(self, index: int) -> bool:
        channels = [ctypes.c_uint() for _ in "rgba"]
        raw.FPDFText_GetFillColor(self._page, index, *channels)
        return all(channel.value in _GREYS for channel in channels[:3])

    def _split(self, start: int, stop: int, found: dict[int, list[Word]]) -> None:
        runs = [self._run(index) for index in range(start, stop)]
        extents = [self._extent(index, run.turns) for index, run in enumerate(runs, start)]
        is_intricate = _is_intricate(self.text[start:stop])
        gaps = [after[0] - before[1] for before, after in pairwise(extents)]
        # Letterspacing widens every gap of a word alike.
        tracking = min(gaps) if len(gaps) > 2 and 0 < min(gaps) < runs[0].size / 2 else 0
        word, before = None, None
        for index, (run, (left, right)) in enumerate(zip(runs, extents, strict=True), start):
            end = right + tracking * (index < stop - 1)
            if word and run is before and not is_intricate and _touches(word, left):
                word.text += self.text[index]
                word.right = max(word.right, end)
                continue
            baseline = run.baseline + run.slope * (left - run.start)
            word = Word(self.text[index], left, end, baseline, run.size, run.font, index)
            found[run.turns].append(word)
            before = run

    def _falls(self, start: int, stop: int) -> bool:
        """Whether the characters stand under each other, as in vertical Japanese."""
        return self._extent(stop - 1, 3)[0] >= self._extent(start, 3)[1] - self._run(start).size / 2

    def _upright(self, text: str, start: int, run: _Run) -> Word:
        end = self._extent(start + len(text) - 1, 3)[1]
        return Word(
            text, self._extent(start, 3)[0], end, -self._box.left, run.size, run.font, start
        )

    def _extent(self, index: int, turns: int) -> tuple[float, float]:
        box = self._box
        _get_box(self._page, index, self._box_address)
        if not turns:
            return box.left, box.right
        return frame.box(box.left, box.bottom, box.right, box.top, turns)[::2]

    def _run(self, index: int) -> _Run:
        address = _get_object(self._page, index)
        return self._runs.get(address) or self._runs.setdefault(address, self._read_run(index))

    def _read_run(self, index: int) -> _Run:
        handle, matrix = raw.FPDFText_GetTextObject(self._page, index), self._matrix
        raw.FPDFText_GetMatrix(self._page, index, matrix)
        a, b, nominal = matrix.a, matrix.b, raw.FPDFText_GetFontSize(self._page, index)
        if nominal < 0:
            a, b = -a, -b
        scale = abs(a * matrix.d - b * matrix.c) / (math.hypot(a, b) or 1)
        turns = 0 if a > 0 and not b else frame.quarter_turns(a, b)
        along, across = frame.point(a, b, turns)
        start, baseline = frame.point(matrix.e, matrix.f, turns)
        # Sizes are divided by, and some files set text in none.
        size = max(abs(nominal) * scale, 0.01)
        return _Run(self._font(handle), size, turns, start, baseline, across / (along or 1))

    def _font(self, text_object: Any) -> Font:
        handle = raw.FPDFTextObj_GetFont(text_object)
        address = bytes(handle)
        if address not in self._page_fonts:
            self._page_fonts[address] = self._fonts.get(handle)
        font = self._page_fonts[address]
        mode = raw.FPDFTextObj_GetTextRenderMode(text_object)
        if mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE:
            return UNSEEN
        return self._fonts.emboldened(font) if mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE else font


def _characters(text_page: Any) -> str:
    count = max(raw.FPDFText_CountChars(text_page), 0)
    buffer = (ctypes.c_ushort * (2 * count + 1))()
    length = raw.FPDFText_GetText(text_page, 0, count, buffer) - 1
    text = bytes(buffer)[: 2 * max(length, 0)].decode("utf-16-le", "replace")
    if len(text) == length == count:
        return text
    # The text left some characters out, or gave two units for one, so its indexes are off.
    codes = (raw.FPDFText_GetUnicode(text_page.raw, index) for index in range(count))
    return "".join(chr(code) if code <= 0x10FFFF else "\ufffd" for code in codes)


def _is_intricate(text: str) -> bool:
    """Whether only the place of each character shows how the word is spelt."""
    return bool(RIGHT_TO_LEFT.search(text) or _ACCENT.search(text))


def _touches(word: Word, left: float) -> bool:
    return word.left <= left < word.right + TIGHT_SPACE * word.size


def composed(letter: str, accent: str) -> str:
    return unicodedata.normalize("NFC", letter.replace("ı", "i") + ACCENTS[accent])

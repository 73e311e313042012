"""Asks PDFium where a page's text stands, in pieces of one type on one baseline.

A call costs about a microsecond and a page has thousands of characters, so a word is measured by
its two ends, and character by character only when they differ.
"""

import ctypes
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import median
from typing import Any

from pypdfium2 import raw

from local_websearch_plugins.pdf.lines import RIGHT_TO_LEFT, UNSPACED
from local_websearch_plugins.pdf.model import (
    Font,
    Word,
    quarter_turns,
    turned_box,
    turned_point,
)
from local_websearch_plugins.shared import symbol_fonts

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

# The abbreviations are those of TeX's and URW's fonts.
_BOLD = re.compile(
    r"bold|black|heavy|demi|-medi|\.B$|-B[dI]?$|(?-i:BX|CMB\d|SFB|T[BX]I?$)", re.IGNORECASE
)
_ITALIC = re.compile(r"ital|obli|slant|-It$|(?-i:CMTI|CMSL|SFTI|SFSL|TI$)", re.IGNORECASE)
_MONOSPACED = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|(?<!uni)code(?:pro)?\b"
    r"|MonL|^(?:CM|SF|TX|T1X)\w*TT",
    re.IGNORECASE,
)
_SUBSET = re.compile(r"^[A-Z]{6}\+")
# The bits of a font descriptor's flags, from the PDF specification.
_ITALIC_FLAG, _BOLD_FLAG = 1 << 6, 1 << 18
_NAME_BYTES = 128
"""The specification's longest name."""
_SAMPLES = 8
"""Words by which a font is measured. In proportional type so many are never equally wide."""
_USUAL_WIDTH = 0.5
"""Of a letter, in ems."""


UNSEEN = Font("unseen")
"""For text that is not painted, such as that which an OCR program lays over a scan."""
GREY = Font("grey", grey=True)


class Fonts:
    """A document's fonts, each made once."""

    def __init__(self) -> None:
        self._named: dict[str, Font] = {}
        self._measured: set[Font] = set()

    def get(self, handle: Any) -> Font:
        buffer = ctypes.create_string_buffer(_NAME_BYTES)
        raw.FPDFFont_GetBaseFontName(handle, buffer, _NAME_BYTES)
        name = _SUBSET.sub("", buffer.value.decode("latin-1"))
        # Fonts of bitmaps have no name, and only their address tells them apart.
        key = name or bytes(handle).hex()
        if key not in self._named:
            flags = max(raw.FPDFFont_GetFlags(handle), 0)
            self._named[key] = Font(
                name=key,
                bold=bool(flags & _BOLD_FLAG or _BOLD.search(name)),
                italic=bool(flags & _ITALIC_FLAG or _ITALIC.search(name)),
                monospaced=bool(_MONOSPACED.search(name)),
                is_named=bool(name),
                of_symbols=symbol_fonts.is_symbol_font(name.partition(",")[0]),
            )
        return self._named[key]

    def emboldened(self, font: Font) -> Font:
        """Returns the bold form of a font whose outline is stroked, for want of a real one."""
        name = f"{font.name} stroked"
        return self._named.setdefault(name, Font(name, True, font.italic, font.monospaced))

    def measure(self, words: Iterable[Word]) -> None:
        """Corrects what was declared by how wide the letters are."""
        by_font = defaultdict(list)
        for word in words:
            by_font[word.font].append(word)
        for font, own in by_font.items():
            sample: dict[str, float] = {}
            for word in own:
                if word.text.isascii() and word.text.isalpha() and len(word.text) > 1:
                    sample[word.text] = (word.right - word.left) / len(word.text) / word.size
                    if len(sample) == _SAMPLES:
                        break
            width = median(sample.values()) if sample else _USUAL_WIDTH
            if len(sample) == _SAMPLES and font not in self._measured:
                self._measured.add(font)
                # Overhanging letters widen a box by a few hundredths.
                uneven = sum(abs(each - width) > width / 50 for each in sample.values())
                font.monospaced |= uneven < 2 and font is not UNSEEN
            if not sample and own[0].size < 2:
                width = median((w.right - w.left) / len(w.text) / w.size for w in own)
            # A font of bitmaps may be drawn at a nominal size that is nothing like its own.
            if width > 3 * _USUAL_WIDTH:
                for word in own:
                    word.size *= width / _USUAL_WIDTH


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
        """Returns the pieces by their quarter turns, in which each has its coordinates."""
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

    def has_no_map(self, piece: Word) -> bool:
        """Tells whether its font gives no character for a piece's first shape."""
        return bool(raw.FPDFText_HasUnicodeMapError(self._page, piece.index) == 1)

    def extents(self, word: Word) -> list[tuple[float, float]]:
        """Returns where each character of a word stands. In a word that was mended, it guesses."""
        count = len(word.text)
        if self.text.startswith(word.text, word.index):
            turns = self._run(word.index).turns
            return [self._extent(word.index + at, turns) for at in range(count)]
        pitch = (word.right - word.left) / count
        return [(word.left + at * pitch, word.left + (at + 1) * pitch) for at in range(count)]

    def is_seam(self, word: Word, at: int) -> bool:
        """Tells whether a word's style may change before this character, as a correction's does."""
        if "^" in word.text:
            return False
        if not word.text[at - 1 : at + 1].isalnum():
            return True
        is_as_drawn = self.text.startswith(word.text, word.index)
        return not is_as_drawn or self._run(word.index + at - 1) is not self._run(word.index + at)

    def advance_before(self, index: int) -> float:
        """Returns the width of the character before this one.

        Unlike a box, it holds no overhang.
        """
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
        """Tells whether the characters stand under each other, as in vertical Japanese."""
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
        return turned_box(box.left, box.bottom, box.right, box.top, turns)[::2]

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
        turns = 0 if a > 0 and not b else quarter_turns(a, b)
        along, across = turned_point(a, b, turns)
        start, baseline = turned_point(matrix.e, matrix.f, turns)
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
    """Tells whether only the place of each character shows how the word is spelt."""
    return bool(RIGHT_TO_LEFT.search(text) or _ACCENT.search(text))


def _touches(word: Word, left: float) -> bool:
    return word.left <= left < word.right + TIGHT_SPACE * word.size


def composed(letter: str, accent: str) -> str:
    return unicodedata.normalize("NFC", letter.replace("ı", "i") + ACCENTS[accent])

"""Works out what a font looks like, which a PDF seldom declares."""

import ctypes
import re
from collections import defaultdict
from collections.abc import Iterable
from statistics import median
from typing import Any

from pypdfium2 import raw

from local_websearch_plugins.extractors.layout.model import Font, Word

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
            )
        return self._named[key]

    def emboldened(self, font: Font) -> Font:
        """Where a font has no bold form, programs stroke its outline."""
        name = f"{font.name} stroked"
        return self._named.setdefault(name, Font(name, True, font.italic, font.monospaced))

    def measure(self, words: Iterable[Word]) -> None:
        """Correct what was declared by how wide the letters are."""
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

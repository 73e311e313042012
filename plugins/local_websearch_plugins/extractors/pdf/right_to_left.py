"""Makes words of Arabic and Hebrew by where each letter stands.

PDFium reverses some right-to-left text and not the rest, so its order says nothing.
"""

import unicodedata
from collections.abc import Iterator

from local_websearch_plugins.extractors.layout.model import Word
from local_websearch_plugins.extractors.pdf.glyphs import SPACE

_NEXT_LINE = 0.7
"""In ems: further than a superscript is raised."""
_SURE_SPACE = 0.22
"""In ems. A letter's box may be only its ink, which leaves wider gaps within a word than usual."""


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
    """From left to right, each with its letters in that order too."""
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

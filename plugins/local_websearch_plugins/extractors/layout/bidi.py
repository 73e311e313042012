"""Puts Arabic and Hebrew, which a page holds from left to right, in the order of reading."""

import re
from collections.abc import Sequence
from itertools import groupby

_LETTERS = "\u0590-\u065f\u066e-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(rf"[^\W\d_{_LETTERS}]")
# Within a word, Latin letters and numbers keep their order, with the signs that join them.
_KEPT = re.compile(rf"[^\W{_LETTERS}](?:[-.,:/@+\u066b\u066c]*[^\W{_LETTERS}])*[%\u066a]?")
_ARABIC = re.compile("[\u0620-\u064a]")
_HYPHENATED = re.compile(r"(?<![\w/-])\d+(?:-\d+)+(?![\w/-])")
_MIRRORED = str.maketrans("()[]{}<>«»", ")(][}{><»«")


def is_right_to_left(text: str) -> bool:
    if not RIGHT_TO_LEFT.search(text):
        return False
    return len(RIGHT_TO_LEFT.findall(text)) >= len(_LEFT_TO_RIGHT.findall(text))


def logical(words: Sequence[str]) -> str:
    """A line from its words as they stand, each with its characters from left to right."""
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
    """The sentence's own punctuation stands to the left of its last word."""
    inner = text.lstrip(".,:;!?\u060c\u061b\u061f")
    return inner + text[: len(text) - len(inner)][::-1]

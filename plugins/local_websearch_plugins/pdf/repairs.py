"""Mends text that a PDF shows rightly but stores wrongly.

A font may not name its letters, or name them as other characters. Text may be drawn twice, and an
accent apart from its letter. A line through a word is only a drawing.
"""

import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby
from operator import attrgetter

from local_websearch_plugins.pdf.glyphs import ACCENTS, TIGHT_SPACE, UNSEEN, Glyphs
from local_websearch_plugins.pdf.model import Font, Rule, Word
from local_websearch_plugins.shared import symbol_fonts

_NO_LETTER = re.compile("[\0\x01\x03-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_PLAIN_WORD = re.compile(r"[(\[\"'`]*(?:[A-Z]?[a-z'-]*[aeiouy][a-z'-]*|[AI][a-z]?)[\W\d]{0,3}")
_PLAIN_CAPITALS = re.compile(r"\W?(?:[A-Z]*[AEIOUY][A-Z]*|\d[\d.,]*)\W{0,2}")
_FONTS_OF_SIGNS = re.compile(
    r"^(?:CM|MS[AB]M|EU|L(?:CIRCLE|INE|ASY)|XY|MT|[tp]x)|sym|math|ding|icon|awesome", re.IGNORECASE
)
_FEWEST_JUDGED = 8
"""Characters of one font on a page. Fewer may be a logo or a bullet."""
_FEWEST_BITMAPS = 200
"""The same for a font of bitmaps, which has no name to tell that it is one of formulas."""
_VOWELS = 0.28
"""The least share of them in words. Languages in Latin letters have 35 to 50%."""
_SAMPLES = 6
"""Pieces of a font by which to tell whether it names its letters."""

_SHADOW = 0.2
"""In ems: as far as a shadow or a false bold is shifted, and less than the narrowest letter."""
_LOOSE_ACCENTS = (
    ACCENTS | {"^": "\u0302", "~": "\u0303", "˛": "\u0328"} | {m: m for m in ACCENTS.values()}
)
_LOOSE_ACCENT = re.compile(f"[{re.escape(''.join(_LOOSE_ACCENTS))}]")
_THROUGH = (0.17, 0.48)
"""In ems above the baseline: between an underline and the top of the small letters."""
_OVERHANG = 1.0
"""In ems: how far a striking line may run past its words. A chart's or a table's runs further."""

_RADICALS = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2E80, 0x2FD6)
} | str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲⼾⿊",
    "民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀户黑",
)
"""A font has one shape for a radical and its character, and PDF makers often name the radical."""
_RADICAL = re.compile("[\u2e80-\u2fd5]")
_KANA = re.compile("[\u3041-\u30ff]")


def garbled_fonts(pieces: Sequence[Word], glyphs: Glyphs) -> set[Font]:
    """Finds the fonts whose text is only the numbers of their shapes.

    Where a font has no map to Unicode, PDFium takes each number for a character. That is right
    for some, such as TeX's fonts of bitmaps, so the text must also not look like words.
    """
    by_font: dict[Font, list[Word]] = defaultdict(list)
    for piece in pieces:
        by_font[piece.font].append(piece)
    return {font for font, own in by_font.items() if _is_garbled(font, own, glyphs)}


def _is_garbled(font: Font, pieces: list[Word], glyphs: Glyphs) -> bool:
    sample = pieces[:: len(pieces) // _SAMPLES + 1]
    has_no_map = 2 * sum(map(glyphs.has_no_map, sample)) > len(sample)
    if not (has_no_map or _NO_LETTER.match(sample[0].text)) or _FONTS_OF_SIGNS.search(font.name):
        return False
    text = "".join(piece.text for piece in pieces)
    if len(text) < (_FEWEST_JUDGED if font.is_named else _FEWEST_BITMAPS) or len(set(text)) < 4:
        return False
    if not has_no_map:
        return 2 * len(_NO_LETTER.findall(text)) > len(text)
    words = [each.text for each in pieces if _PLAIN_WORD.fullmatch(each.text)]
    letters = "".join(filter(str.isalpha, text.lower()))
    # Letters that are all shifted alike may still look like words, but have few vowels.
    if (
        len(letters) > _FEWEST_BITMAPS
        and font.is_named
        and sum(map(letters.count, "aeiouy")) < _VOWELS * len(letters)
    ):
        return True
    if not font.is_named:
        words += (each.text for each in pieces if _PLAIN_CAPITALS.fullmatch(each.text))
    return 3 * sum(map(len, words)) < len(text)


def without_repeats(pieces: list[Word]) -> list[Word]:
    """Drops text that is drawn again over itself, for a shadow or to look bold."""
    kept: list[Word] = []
    seen: dict[tuple[str, int], list[Word]] = {}
    for piece in pieces:
        text, lane = piece.text, int(piece.left) >> 3
        for near in (lane - 1, lane, lane + 1):
            if (others := seen.get((text, near))) and any(_repeats(piece, each) for each in others):
                break
        else:
            seen.setdefault((text, lane), []).append(piece)
            kept.append(piece)
    return kept


def _repeats(piece: Word, other: Word) -> bool:
    reach = _SHADOW * piece.size
    if abs(piece.baseline - other.baseline) >= reach or abs(piece.size - other.size) >= reach:
        return False
    # The letters of a ligature share one box.
    is_close = abs(piece.left - other.left) < min(reach, (piece.right - piece.left) / 2)
    return is_close and piece.index != other.index + len(other.text) and piece.font is not UNSEEN


def with_accents(pieces: list[Word], glyphs: Glyphs) -> list[Word]:
    """Puts each accent that is drawn by itself on the letter under it, wherever the file has it."""
    if not _LOOSE_ACCENT.search(glyphs.text):
        return pieces
    by_baseline = sorted(pieces, key=attrgetter("baseline"))
    baselines = [piece.baseline for piece in by_baseline]
    used, bases = set(), set()
    for accent in (piece for piece in pieces if piece.text in _LOOSE_ACCENTS):
        # Over a capital it is raised, by a quarter of an em.
        near = (accent.baseline - accent.size / 4, accent.baseline + accent.size / 2)
        for base in by_baseline[bisect(baselines, near[0]) : bisect(baselines, near[1])]:
            if base is not accent and _put_accent(accent, base, glyphs):
                used.add(accent)
                bases.add(base)
                break
    kept: list[Word] = []
    for piece in (each for each in pieces if each not in used):
        # PDFium takes the step back from an accent for a space.
        if kept and (piece in bases or kept[-1] in bases) and _abuts(kept[-1], piece):
            kept[-1].text += piece.text
            kept[-1].right = piece.right
            if piece in bases:
                bases.add(kept[-1])
        else:
            kept.append(piece)
    return kept


def _put_accent(accent: Word, base: Word, glyphs: Glyphs) -> bool:
    middle = (accent.left + accent.right) / 2
    for at, (left, right) in enumerate(
        glyphs.extents(base) if base.left < middle < base.right else ()
    ):
        letter = base.text[at].replace("ı", "i") + _LOOSE_ACCENTS[accent.text]
        if left < middle < right and len(joined := unicodedata.normalize("NFC", letter)) == 1:
            base.text = base.text[:at] + joined + base.text[at + 1 :]
            return True
    return False


def _abuts(word: Word, piece: Word) -> bool:
    is_alike = word.font is piece.font and abs(word.baseline - piece.baseline) < word.size / 20
    return is_alike and abs(piece.left - word.right) < TIGHT_SPACE * word.size


def name_signs(words: Iterable[Word], text: str) -> None:
    """Puts the characters that are meant in place of radicals, and of symbol fonts' codes."""
    has_radicals = bool(_RADICAL.search(text))
    # Two radicals stand for other forms in Japanese.
    radicals = (
        _RADICALS | str.maketrans("⼾⿊", "戸黒")
        if has_radicals and _KANA.search(text)
        else _RADICALS
    )
    for word in words:
        if has_radicals:
            word.text = word.text.translate(radicals)
        if word.font.of_symbols:
            is_named = word.font.name.startswith("Symbol")  # PDFium knows that font's encoding.
            decode = symbol_fonts.decoded_private if is_named else symbol_fonts.decoded
            shown = decode(word.text, word.font.name.partition(",")[0])
            word.text = word.text if symbol_fonts.UNKNOWN in shown else shown


def mark_struck(words: list[Word], rules: Sequence[Rule], glyphs: Glyphs) -> list[Rule]:
    """Puts `~~` around the text that a line runs through. Returns the other rules."""
    if not rules:
        return []
    by_baseline = sorted(words, key=attrgetter("baseline"))
    baselines = [word.baseline for word in by_baseline]
    tallest = max((word.size for word in words), default=0)
    struck: dict[Word, list[Rule]] = defaultdict(list)
    others = []
    for rule in rules:
        y, start, end = rule
        crossed = [
            word
            for word in by_baseline[bisect(baselines, y) : bisect(baselines, y + tallest / 2)]
            if _THROUGH[0] * word.size < word.baseline - y < _THROUGH[1] * word.size
            and min(end, word.right) - max(start, word.left) > word.size / 5
        ]
        if crossed and _fits(rule, crossed):
            for word in crossed:
                struck[word].append(rule)
        else:
            others.append(rule)
    for word, own in struck.items():
        middles = ((left + right) / 2 for left, right in glyphs.extents(word))
        marks = [any(start < x < end for _, start, end in own) for x in middles]
        edges = (at for at in range(1, len(marks)) if marks[at - 1] != marks[at])
        if not all(glyphs.is_seam(word, at) for at in edges):
            continue
        runs = groupby(zip(marks, word.text, strict=True), key=lambda each: each[0])
        texts = ((is_struck, "".join(letter for _, letter in run)) for is_struck, run in runs)
        word.text = "".join(f"~~{text}~~" if is_struck else text for is_struck, text in texts)
    return others


def _fits(rule: Rule, words: list[Word]) -> bool:
    """Tells whether a line begins and ends with the words that it crosses, and they fill it."""
    reach = _OVERHANG * words[0].size
    left, right = min(word.left for word in words), max(word.right for word in words)
    filled = sum(min(word.right, rule.end) - max(word.left, rule.start) for word in words)
    is_text = any(character.isalnum() for word in words for character in word.text)
    return (
        is_text
        and left - rule.start < reach
        and rule.end - right < reach
        and (2 * filled > rule.end - rule.start or len(words) > 2)
    )

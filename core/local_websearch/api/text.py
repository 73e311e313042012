"""Bytes to text, and text to comparable words."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Any, cast


class _LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self._arguments = pattern, flags

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := getattr(re.compile(*self._arguments), name))
        return found


def lazy_pattern(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """Compile a pattern on its first use. One with whole scripts in it takes milliseconds."""
    return cast("re.Pattern[str]", _LazyPattern(pattern, flags))


HTML_TYPES = ("text/html", "application/xhtml+xml")

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts where spaces do not mark each word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
)
# The vowel signs of Indic scripts are part of a word, though not of `\w`.
_WORD = lazy_pattern(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ASCII_WORD = lazy_pattern("[a-z0-9]+")
_WRAPPED = lazy_pattern(rf"(?<=[{_UNSPACED}])[ \t]*+\r?\n[ \t]*+(?=[{_UNSPACED}])")

OPTIONAL_MARKS = (
    "\u00ad\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0610-\u061a\u0640\u064b-\u065f"
    "\u0670\u06d6-\u06dc"
)
"""The vowel marks of Hebrew and Arabic, its stretching stroke, and the soft hyphen."""
_ACCENTS = lazy_pattern(f"[\u0300-\u036f{OPTIONAL_MARKS}]")

# What Unicode's own normalisation leaves apart, in pairs of a variant and its usual form.
_VARIANT_PAIRS = (
    "ıi کك یي ىي ٱا ہه ھه ەه "
    # Radicals, which PDFs give in place of the characters that look the same.
    "⺠民 ⻁虎 ⻄西 ⻅见 ⻆角 ⻉贝 ⻋车 ⻑長 ⻓长 ⻔门 ⻘青 ⻙韦 ⻚页 ⻛风 ⻜飞 ⻝食 ⻢马 ⻣骨 "
    "⻤鬼 ⻥鱼 ⻦鸟 ⻧卤 ⻨麦 ⻩黄 ⻫斉 ⻬齐 ⻭歯 ⻮齿 ⻯竜 ⻰龙 ⻲亀 ⻳龟"
)
_VARIANTS = {
    **{pair[0]: pair[1] for pair in _VARIANT_PAIRS.split()},
    **{chr(zero + digit): str(digit) for zero in (0x660, 0x6F0) for digit in range(10)},
}
_VARIANT = lazy_pattern(f"[{''.join(_VARIANTS)}]")

_GOOD_LETTERS_A_BAD_ONE = 3
"""By chance, 0.2% of random four-letter texts in CJK encodings reach this, and none of 16."""


def decode(body: bytes, media_type: str, charset: str | None) -> str:
    """Decode as Firefox does: by BOM, the declared charset, the markup's own, or detection."""
    from frostwork import encoding

    marked = encoding.bom_encoding(body)
    name = marked[0] if marked else charset and encoding.resolve_label(charset)
    if not name and media_type.endswith(("html", "xml")):  # A `<meta>` in plain text is only text.
        name = encoding.declared_encoding(body)
    name = name or ("utf-8" if _is_damaged_utf8(body) else encoding.autodetect_encoding(body))
    return encoding.decode(body, name).removeprefix("\ufeff")


def _is_damaged_utf8(body: bytes) -> bool:
    """Detection rules UTF-8 out at the first bad byte, which would garble every other letter."""
    text = body.decode(errors="replace")
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return 0 < bad * _GOOD_LETTERS_A_BAD_ONE <= good


def fold(text: str) -> str:
    """Drop case, accents and variant forms, so that `IŞIK`, `ışık` and `isik` are equal."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _VARIANT.sub(lambda found: _VARIANTS[found[0]], unicodedata.normalize("NFC", bare))


def words(text: str) -> list[str]:
    """The folded words of a text. Scripts without spaces give overlapping character pairs."""
    if (folded := fold(text)).isascii():
        return _ASCII_WORD.findall(folded)  # Several times as fast.
    found: list[str] = []
    for run, word in _WORD.findall(_WRAPPED.sub("", folded)):
        if word:
            found.append(word)
        else:
            found.extend(run[i : i + 2] for i in range(max(1, len(run) - 1)))
    return found


def is_unspaced(character: str) -> bool:
    """Whether a character is of a script in which a line may break within a word."""
    return bool((found := _WORD.match(character)) and found[1])


def variants_of(character: str) -> list[str]:
    """The forms of an Arabic letter or digit, or a Chinese character and its radical."""
    return [] if character.isascii() else _forms().get(fold(character), [])


@cache
def _forms() -> dict[str, list[str]]:
    forms = defaultdict(list)
    for first, last in ((0x621, 0x6FF), (0x2E80, 0x2FD5)):
        for character in map(chr, range(first, last + 1)):
            if usual := fold(character):
                forms[usual].append(character)
    return {usual: [usual, *others] for usual, others in forms.items()}

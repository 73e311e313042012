"""Bytes to text, and text to comparable words."""

import re
import unicodedata

HTML_TYPES = ("text/html", "application/xhtml+xml")

# Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: scripts where spaces do not mark each word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30fa\u30fc-\u30ff"
    "\u3400-\u9fff\uac00-\ud7af\U00020000-\U0002ffff"
)
# The vowel signs of Indic scripts are part of a word, though not of `\w`.
_WORD = re.compile(rf"([{_UNSPACED}]+)|((?:[^\W_{_UNSPACED}]|[\u0900-\u0963\u0966-\u0dff])+)")
_ACCENTS = re.compile("[\u0300-\u036f\u0591-\u05bd\u0640\u064b-\u065f]")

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
    """Drop case and accents, so that `IŞIK`, `ışık` and `isik` are equal."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).replace("ı", "i")


def words(text: str) -> list[str]:
    """The folded words of a text. Scripts without spaces give overlapping character pairs."""
    found: list[str] = []
    for run, word in _WORD.findall(fold(text)):
        if word:
            found.append(word)
        else:
            found.extend(run[i : i + 2] for i in range(max(1, len(run) - 1)))
    return found

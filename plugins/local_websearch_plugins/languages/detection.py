"""Which language a query is in, and the language that a caller asked for.

A wrong guess sends a search to the wrong market, while no guess costs little. So detection goes
by evidence that a reader could point to (the script, telling words and letters), and asks the
statistical model, which is slow to load, only when that evidence is foreign but unclear.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from functools import cache
from typing import Any

from local_websearch import fold
from local_websearch_plugins.languages.clues import (
    LANGUAGES,
    SCRIPTS,
    SHARED_WORDS,
    TELLING_LETTERS,
    TELLING_WORDS,
    TURKISH_FORMS,
)

_TAG = re.compile(r"([a-z]{2})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|\d{3}))?(?:\.[\w-]+)?")
# Operators, addresses and identifiers are in no language.
_NOT_PROSE = re.compile(r"[a-z][:./\\_@][\w/]", re.IGNORECASE | re.ASCII)
_ACCENTED = re.compile("[À-ɏ]")
_WORD = re.compile(r"[^\W\d_]+")

_WEAK = 0.4
"""What a clue counts for when names and other languages have it too. A telling one counts 1."""
_CLEAR_LEAD = 0.6
"""One telling clue against one weak one."""
_MODEL_CONFIDENCE = 0.8
"""Set high by judgement, since a wrong guess costs more than none."""
_MODEL_LANGUAGES = "en tr de fr es it pt nl pl cs ro sv da no fi hu id vi"


def parse_language(value: str) -> tuple[str, str | None] | None:
    """The language and region of `tr`, `de-DE`, `zh-Hant` or `Turkish`."""
    wanted = fold(value.strip())
    for code, (_, names) in LANGUAGES.items():
        if wanted in names.split():
            return code, usual_region(code)
    tag = _TAG.fullmatch(wanted)
    if tag is None or tag[1] not in LANGUAGES:
        return None
    language, script, region = tag.groups()
    if region and region.isalpha():
        return language, "GB" if region == "uk" else region.upper()
    return language, "TW" if script == "hant" else usual_region(language)


def usual_region(language: str) -> str | None:
    """The country whose market best serves a language."""
    return LANGUAGES[language][0] if language in LANGUAGES else None


def detect_language(text: str) -> str | None:
    """The ISO 639-1 code of the text's language, or None when unsure. It may load a model."""
    tokens = unicodedata.normalize("NFC", text).split()
    prose = " ".join(token for token in tokens if not _NOT_PROSE.search(token))
    words = _WORD.findall(prose)
    scores = _score(words)
    if by_script := _by_script(prose, english=scores["en"]):
        return by_script
    (best, score), (_, second) = sorted(scores.items(), key=lambda item: -item[1])[:2]
    if score >= 1 and score - second >= _CLEAR_LEAD:
        return best
    foreign = max(points for language, points in scores.items() if language != "en")
    accented = sum(word.islower() and bool(_ACCENTED.search(word)) for word in words)
    # One accented word among plain ones is more likely a name or a loan: "beyoncé tour dates".
    is_foreign = foreign + _CLEAR_LEAD * accented >= 1 or 2 * accented > len(words)
    if len(words) < 2 or scores["en"] >= 1 or not is_foreign:
        return None
    language, confidence = _model().classify(prose)
    return str(language) if confidence >= _MODEL_CONFIDENCE else None


def _score(words: list[str]) -> defaultdict[str, float]:
    scores = defaultdict(float, dict.fromkeys(TELLING_WORDS, 0.0))
    for word in dict.fromkeys(words):
        for language, points in _clues(word).items():
            scores[language] += points
    return scores


def _clues(word: str) -> dict[str, float]:
    bare = fold(word)
    clues = {language: _WEAK for language, known in SHARED_WORDS.items() if bare in known}
    for language, letters in TELLING_LETTERS.items():
        if not letters.isdisjoint(word):
            # A name keeps its letters in any language: "hotels in Kadıköy".
            clues[language] = _CLEAR_LEAD if word.istitle() else 1.0
    if len(word) <= 3 and word.isupper():
        return clues  # An abbreviation, such as MIT or DER.
    for language, known in TELLING_WORDS.items():
        if bare in known or word.lower() in known:
            clues[language] = 1.0
    if TURKISH_FORMS.fullmatch(bare):
        clues["tr"] = 1.0
    return clues


def _by_script(text: str, *, english: float) -> str | None:
    letters = Counter(unicodedata.name(c, "?").split()[0] for c in text if c.isalpha())
    latin = letters.pop("LATIN", 0)
    if not letters:
        return None
    script, count = letters.most_common(1)[0]
    # English that quotes a foreign word, or a symbol such as π.
    if latin and (count < 2 or (english >= 2 and _is_quoted(text))):
        return None
    if letters["HIRAGANA"] or letters["KATAKANA"]:
        return "ja"
    if script == "CJK":
        return "ko" if letters["HANGUL"] else _han_language(text)
    for language, pattern in SCRIPTS.get(script, ()):
        if re.search(pattern, text.lower()):
            return language
    return None


def _is_quoted(text: str) -> bool:
    """Whether just one word is in the foreign script."""
    return sum(not word.isascii() for word in text.split()) == 1


def _han_language(text: str) -> str:
    """Japanese simplified some characters its own way, so no Chinese character set has them."""
    for character in text:
        if character.encode("shift_jis", "ignore") and not any(
            character.encode(charset, "ignore") for charset in ("gb2312", "big5")
        ):
            return "ja"
    return "zh"


@cache
def _model() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(_MODEL_LANGUAGES.split())
    return identifier

"""Cuts the endings off words, by one language's rules at a time, and tells which language's.

The store's index holds these stems. So the rules are here and not in a language pack: they must
not change with the plugins that are installed, nor at all without a migration.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from functools import cache, lru_cache

from local_websearch.api.text import lazy_pattern

ENGLISH = "en"

_LONGEST_WORD = 40  # Anything longer is a hash or an identifier.
_SAMPLE = 2_000  # Characters. A few sentences hold dozens of function words.

_SNOWBALL = {
    "da": "danish", "de": "german", "el": "greek", "en": "english", "es": "spanish",
    "fi": "finnish", "fr": "french", "hu": "hungarian", "it": "italian", "nl": "dutch",
    "no": "norwegian", "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish",
    "ta": "tamil",
}  # fmt: skip

# A script other than the Latin one is stemmed as the language that is most written in it.
_SCRIPTS = lazy_pattern(
    "(?P<ru>[\u0400-\u04ff])|(?P<el>[\u0370-\u03ff])|(?P<ar>[\u0600-\u06ff])"
    "|(?P<he>[\u05d0-\u05ea])|(?P<hi>[\u0900-\u097f])|(?P<ta>[\u0b80-\u0bff])"
)

# The commonest words of each language, less those that are common in English or in code.
_FUNCTION_WORDS = {
    "en": "the and of to is are was were with for that this from you it not be by has have in on",
    "da": "og af at er til på med ikke det den en for som jeg har hvad hvordan blev efter",
    "de": "der die das und ist sind von mit den dem des ein eine einer einen nicht für auf im zu "
    "zum zur wird werden wurde wie was wer welche bei beim am nach aus vom sich in",
    "es": "el la los las de del y en que un una es son por para con se su como cómo qué fue está",
    "fi": "ja on ei että oli ovat mutta myös tai kun joka mikä miten kanssa",
    "fr": "le la les de des du et est sont un une dans pour que qui sur au aux avec pas en ce",
    "hu": "az és egy hogy nem van volt meg vagy hogyan csak",
    "it": "il lo la le gli di del della dei delle che è sono un una per con nel nella alla non",
    "nl": "de het een en van is zijn niet voor met op dat die wordt worden hoe naar bij in",
    "no": "og av at er til på med ikke det den en for som jeg har hva hvordan ble etter",
    "pt": "de da das dos que em um uma não para por é são foi na nas ao pelo pela como está",
    "ro": "și şi în de la cu este sunt pentru din care un pe nu",
    "sv": "och att är av till på med inte det den en ett för som jag har vad hur",
    "tr": "ve bir bu da de ile için icin olarak olan nedir nasıl nasil ne mi çok daha gibi hangi",
}
# What one word can show of its language, for a note or a query that has no function words.
_SPELLINGS = lazy_pattern(
    r"(?P<tr>[ığş])|(?P<de>[äß]|\bsch[lmnrw]|\w{4}(?:ung|keit|heit)(?:en)?\b)"
    r"|(?P<es>[ñ¿]|ción\b|ciones\b)|(?P<pt>[ãõ])|(?P<fr>[èêœ]|eaux?\b|ées?\b)|(?P<hu>[őű])"
)

LATIN_LANGUAGES = tuple(_FUNCTION_WORDS)


def language_of(text: str) -> str | None:
    """The code of the language that a text's Latin letters spell, or None if it does not show."""
    sample, votes = text[:_SAMPLE].lower(), dict.fromkeys(LATIN_LANGUAGES, 0.0)
    speakers = _speakers()
    for word in filter(speakers.__contains__, sample.split()):
        for language in speakers[word]:
            votes[language] += 1 / len(speakers[word])
    if votes[ENGLISH] < 3:  # Names from any language occur in English.
        for found in _SPELLINGS.finditer(sample):
            votes[str(found.lastgroup)] += 0.75
    best = max(votes, key=votes.__getitem__)
    return best if votes[best] >= 0.5 else None


def language_of_script(word: str) -> str | None:
    """The language to stem a word by, if its script settles that."""
    found = _SCRIPTS.match(word)
    return found.lastgroup if found else None


@lru_cache(maxsize=1 << 16)
def stem(word: str, language: str) -> str:
    """A folded word without the endings that it can have in this language."""
    if len(word) > _LONGEST_WORD or any(map(str.isdigit, word)):
        return word
    if language in _OWN_RULES:
        return _OWN_RULES[language](word) or word
    return _snowball(language)(word) or word if language in _SNOWBALL else word


@cache
def _speakers() -> dict[str, list[str]]:
    speakers = defaultdict(list)
    for language, common in _FUNCTION_WORDS.items():
        for word in common.split():
            speakers[word].append(language)
    return dict(speakers)


@cache
def _snowball(language: str) -> Callable[[str], str]:
    from py_rust_stemmers import SnowballStemmer

    stem_word: Callable[[str], str] = SnowballStemmer(_SNOWBALL[language]).stem_word
    return stem_word


# Snowball's Turkish needs the accents, which people leave out. These endings are folded, and come
# outermost first. A word loses at most one from each group.
_TURKISH_ENDINGS = tuple(
    lazy_pattern(f"(?:{group})$")
    for group in (
        "[dt][iu]r|y?[dt][iu]|ki",
        "n?[dt][ae]n?|n?[iu]n|yl[ae]|(?<=[aeiu])(?:s[iu]|y[aeiu])|(?<=[iu])n[aeiu]|[aeiu]",
        "s?[iu]|[iu]m[iu]z",
        "l[ae]r",
        "m[iu]s|m[ae]k|[iu]?yor|y?[ae]c[ae][gk]",
        "[aeiu]",
    )
)
# An ending's vowel agrees with the one before it, so `plugin` is no form of `plug`.
_DISCORD = lazy_pattern(r"(?:[ou][^aeiou]+in|[aei][^aeiou]+un)$")
_SHORTEST_TURKISH_STEM = 4  # Shorter stems make unrelated words equal.
_HARDENED = str.maketrans("bdg", "ptk")


def _turkish(word: str) -> str:
    if _DISCORD.search(word):
        return word
    for ending in _TURKISH_ENDINGS:
        if found := ending.search(word, _SHORTEST_TURKISH_STEM):
            word = word[: found.start()]
    return word[:-1] + word[-1].translate(_HARDENED)  # `kitap` is `kitab` before a vowel.


def _russian(word: str) -> str:
    """Folding took the breve off `й`, which many endings have."""
    restored = re.sub("(?<=[аеиоуыэюя])и", "й", word)
    return _snowball("ru")(restored).replace("й", "и")


def _between(prefixes: str, suffixes: str) -> Callable[[str], str]:
    """A stemmer that leaves at least three letters between these."""
    pattern = re.compile(f"(?:{prefixes})?(.{{3,}}?)(?:{suffixes}){{0,2}}")
    return lambda word: found[1] if (found := pattern.fullmatch(word)) else word


_OWN_RULES: dict[str, Callable[[str], str]] = {
    "tr": _turkish,
    "ru": _russian,
    # The article with what is joined before it; plurals, the feminine and pronouns after.
    "ar": _between("[وف]?(?:[بك]?ال|لل)|و", "هاي|ها|ان|ات|ون|ين|ة|ه|ي"),
    "he": _between("[והבלמכש]{1,4}", "ים|ות|ה"),
    "hi": _between("", "यों|यां|याँ|ओं|एं|एँ|[\u093e-\u094c\u0901\u0902]"),
}

"""Reads what a question asks for: the kind of value, and the names that fix its subject."""

import re
import unicodedata
from collections import Counter
from itertools import pairwise
from typing import NamedTuple

from local_websearch import fold, is_stop_word, language_of, words

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_CURRENCIES = "usd|eur|gbp|cad|aud|chf|jpy|inr|try|tl|dollars?|euros?|pounds"

YEAR = re.compile(r"\b(?:1[5-9]|20)\d\d\b")

# How a folded question asks for each kind of value. The first that matches counts.
_ASKED = {
    "a price": (
        r"\b(?:price[sd]?|pricing|costs?|fees?|how much (?:is|are)|preise?|kostet|kosten|prix"
        r"|coute|precio|cuesta|preco|custa|prezzo|fiyati?|kac para|цена|стоит)\b|価格|价格"
    ),
    "a time": (
        r"\b(?:what time|(?:opening|office|business|store) hours|offnungszeiten|horaires?"
        r"|horarios?|saat kacta)\b"
    ),
    "a date": (
        r"^(?:when (?:is|was|were|did|will)|wann|quand|cuando|quando|когда)\b"
        r"|\b(?:(?:what|which) (?:year|date)|ne zaman)\b"
    ),
    "a weight": (
        r"\b(?:weighs?|heav(?:ier|iest)|how heavy|schwer|wiegt|gewicht|poids|pese|pesa|peso)\b"
        r"|\bweight of\b|\bweight\W*+$"
    ),
    "a number": (
        r"\bhow (?:many|much|long|old|big|large|tall|far|fast|often|thick)\b"
        r"|\b(?:wie ?viele?|wie (?:lange?|gross|alt)|combien|cuant[oa]s?|quant[oiea]s?|kac"
        r"|сколько|percent(?:age)?|amount)\b"
    ),
}
# How a text gives each.
_GIVEN = {
    "a price": (
        rf"[$€£¥₹₺] ?\d|\d ?(?:[€£₺₽円元]|(?:{_CURRENCIES})\b)"
        r"|\b(?:free|dollars|euros|pounds)\b"
    ),
    "a time": r"\b\d\d?(?::\d\d\b| ?[ap]\.?m\b| ?uhr\b|h\d\d\b)|\b(?:noon|midnight)\b",
    "a date": (
        rf"\b(?:1\d|20)\d\d\b|\b(?:{_MONTHS})[a-z]*+\.? \d|\d (?:{_MONTHS})|\d:\d\d"
        r"|\b(?:mon|tues|wednes|thurs|fri|satur|sun)day\b|\b(?:noon|midnight|century)\b"
    ),
    "a weight": r"\d[ -]?(?:k?g|lbs?|oz|(?:kilo)?grams?|pounds?|ounces?|ton(?:ne)?s?|кг)\b",
    "a number": (
        r"\d|\b(?:one|two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|twice|every"
        r"|an? (?:second|minute|hour|day|week|month|year))\b"
    ),
}
_FISCAL_YEAR = re.compile(r"\bFY ?(?=(?:19|20)\d\d\b)", re.IGNORECASE)
# These ask for a kind of value. A page that gives it has no need of the word.
_FRAME = re.compile(r"(?<=\bhow )(?:many|much|often)\b", re.IGNORECASE)
# A shorter word in capitals, such as USD or CEO, is an abbreviation that a page may spell out.
_SHORTEST_ACRONYM = 4
_COMPARISON = re.compile(
    r"\b(?:vs|versus|compared?|comparison|difference|than|or|and|both)\b", re.IGNORECASE
)
_WORD = re.compile(r"[^\W_]++")


def searched_words(question: str) -> str:
    """Keep what a page would have of a question: `FY2022` is its "fiscal 2022", or just 2022."""
    return _FRAME.sub("", _FISCAL_YEAR.sub("", question))


class WantedValue(NamedTuple):
    kind: str
    """Such as "a price"."""
    given: re.Pattern[str]
    """How a text gives one."""
    asked_by: list[str]
    """The question's words that ask for it, such as "cost"."""


def wanted_value(question: str) -> WantedValue | None:
    """Return the kind of value that is asked for, if any is."""
    folded = fold(question).lstrip("¿ ")
    for kind, asked in _ASKED.items():
        if found := re.search(asked, folded):
            return WantedValue(kind, re.compile(_GIVEN[kind], re.IGNORECASE), words(found[0]))
    return None


def is_comparison(question: str) -> bool:
    """Say whether a question may be about several things, each on a page of its own."""
    return bool(_COMPARISON.search(question))


def proper_names(question: str) -> set[str]:
    """List the folded words that name a particular thing: those with a capital or a digit.

    A capital means nothing at the start of a sentence, in German, or where every word has one.
    """
    found, matches = set(), list(_WORD.finditer(question))
    is_cased = language_of(question) != "de" and any(each[0].islower() for each in matches)
    for match in matches:
        word, before = match[0], question[: match.start()].rstrip(" ¿¡\"'(")
        opens = not before or before.endswith((".", "?", "!", ":"))
        has_capital = is_cased and any(map(str.isupper, word[opens:]))
        is_name = has_capital and not (word.isupper() and len(word) < _SHORTEST_ACRONYM)
        if (is_name or any(map(str.isdigit, word))) and not is_stop_word(word):
            found.update(words(word))
    return found


def displaced_names(question: str, text: str, title: str) -> set[str]:
    """List the question's names that a text lacks, and in whose place it has another.

    "HubSpot Enterprise costs" is no answer about "Deskly Enterprise", though on Deskly's own page.
    """
    names, present = proper_names(question), set(words(text))
    known, found = {*words(question), *words(title)}, set()
    for name, following in pairwise(word for word in words(question) if word != "s"):
        if name not in names or name in present or name.isdigit():
            continue
        before = rf"\b([A-Z]\w++)(?:['’]s)? (?i:{re.escape(following)}s?)\b"
        for other in re.findall(before, text):
            # A first capital may only begin a sentence, unless it does so before another name.
            is_name = following in names or not other[1:].islower()
            if is_name and fold(other) not in known and not is_stop_word(other):
                found.add(name)
    return found


def language(text: str) -> str:
    """Name a text's language, or else its script. Latin letters that show none count as English."""
    scripts = Counter(unicodedata.name(each, "")[:3] for each in text if each.isalpha())
    if 3 * (scripts.total() - scripts["LAT"]) > scripts["LAT"]:
        del scripts["LAT"]
        return scripts.most_common(1)[0][0].replace("HIR", "CJK").replace("KAT", "CJK")
    return language_of(text) or "en"

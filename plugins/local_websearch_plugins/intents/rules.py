"""Decides a query's intent by its English or Turkish wording, when only one reading fits."""

import re
from functools import cache

from local_websearch import Classifier, fold, hookimpl
from local_websearch_plugins.intents import vocabulary

_TOKEN = re.compile(r"[$£€]|\.net\b|\w+(?:\.\w+)*[+#]*")
_ADDRESS = re.compile(
    r"https?://\S+|www\.\S+"
    r"|[a-z0-9-]+(?:\.[a-z0-9-]+)*\.(?:com|org|net|edu|gov|io|dev|app|ai|co|tv|info|tr|uk|de|fr|eu)"
    r"(?:/\S*)?"
)
_SPECIFIC_WORDS = 3
"""With this many words, a query that names a technology asks about some part of it."""
_BY_PHRASE = (
    ("research", vocabulary.RESEARCH),
    ("news", vocabulary.NEWS),
    ("commercial", vocabulary.COMMERCIAL),
    ("shopping", vocabulary.SHOPPING),
    ("local", vocabulary.LOCAL),
    ("navigational", vocabulary.NAVIGATIONAL),
)


class Rules(Classifier):
    name = "rules"
    translated_intents = ("technical",)

    async def classify(self, query: str) -> str | None:
        typed = fold(query).strip()
        # Some libraries are named like sites: asp.net, socket.io.
        if _ADDRESS.fullmatch(typed) and not _pattern(vocabulary.TECHNOLOGIES).fullmatch(typed):
            return "navigational"
        text = _pattern(vocabulary.IDIOMS).sub("_", " ".join(_TOKEN.findall(typed)))
        intents = [intent for intent, phrases in _BY_PHRASE if _found(phrases, text)]
        if _is_technical(text, unopposed=not intents):
            intents.append("technical")
        elif _found(vocabulary.CURIOSITY, text):
            return None
        return intents[0] if len(intents) == 1 else None


def _is_technical(text: str, *, unopposed: bool) -> bool:
    """A name alone is not enough: people also ask about a technology's market, makers and news."""
    if _found(vocabulary.ERRORS, text) or _found(vocabulary.JARGON, text):
        return True
    if _found(vocabulary.ASIDES, text):
        return False
    has_term = _found(vocabulary.TERMS, text)
    if _found(vocabulary.TECHNOLOGIES, text):
        is_specific = unopposed and len(text.split()) >= _SPECIFIC_WORDS
        return has_term or is_specific or _found(vocabulary.TASKS, text)
    return has_term and _found(vocabulary.NAMESAKES, text)


def _found(phrases: str, text: str) -> bool:
    return _pattern(phrases).search(text) is not None


@cache
def _pattern(phrases: str) -> re.Pattern[str]:
    joined = " ".join(phrases.split()).replace(" |", "|").replace(", ", "|")
    expanded = joined.replace("~", r"\w*").replace("#", r"(?:\d+)")
    return re.compile(rf"(?<!\S)(?:{expanded})(?!\S)")


@hookimpl
def register_classifiers() -> list[type[Classifier]]:
    return [Rules]

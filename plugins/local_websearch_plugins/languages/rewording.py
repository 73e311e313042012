"""Whether two queries ask the same thing. It guards the semantic cache.

Embeddings cannot tell: they put `celsius to fahrenheit` nearer to its reverse than to most
paraphrases. So two queries are the same only if a few named, harmless edits turn one into the
other. A miss costs a search, and a false hit a wrong answer.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from local_websearch import fold

_MOST_REORDERED_WORDS = 16
"""A longer query is a sentence or a paste, whose order matters."""


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Words round a query that say only what sort of answer is wanted.
_FRAMES = {
    "how": re.compile(
        r"(?:how (?:to|(?:do|can|should) (?:i|you|we))|como|wie kann (?:ich|man)) (.+)"
    ),
    "what": re.compile(
        r"(?:what(?:'s| is| are)|cual es|cuales son|que es|was (?:ist|sind)|quel(?:le)? est) (.+)"
        r"|(.+) (?:nedir|nelerdir|neresi|neresidir)"
    ),
}
_ARTICLES = _set("a an the el la los las un una der die das ein eine")
# `weather in Ankara` is `Ankara weather`.
_LINKS = _set("of for in on at about de del en para im fur")
# What stands on either side of these matters.
_CONNECTIVES = _LINKS | _set(
    "to from into than vs before after over under with without not no and or by as per is a "
    "von nach zu mit ohne con sin ile ve veya icin"
)
_VERBS = _set(
    "add bake build buy change check choose clean configure convert cook copy create delete "
    "disable enable find fix get grow install learn make merge open parse read remove rename "
    "replace reset reverse run set sort split start stop tie undo uninstall update upgrade use "
    "write"
)
# After `for` or `in`, these show that it is the subject, as in `python for loop`.
_SYNTAX = _set(
    "loop loops operator keyword clause statement expression each delete update conflict"
)
# A glass of wine is not a wine glass.
_CONTAINERS = _set("bag bottle bowl box can case cup glass house jar pack piece pot")
_NOT_INFLECTED = _set(
    "arms blues customs goods glasses https jobs means news pandas rails sales sheets steps teams "
    "times windows woods works building reading running setting"
)
_SPELLINGS = {"versus": "vs", "&": "and"}
_DATA_UNIT = re.compile(r"(?<![^\W\d])[KMGT]([bB])(?:ps|/s)?\b")

_YEAR = re.compile(r"(19|20)\d\d")
_TOKEN = re.compile(r'\S*?"[^"]*"|\S+')
_SENTENCE_MARKS = re.compile(r"^[¿¡]|(?<=\w)\.$|(?<=[\w+#\")])[?,？。]$")
_POSSESSIVE = re.compile(r"(?<=\w\w)'(?:s|n?[iuü]n)$")
_QUOTES = str.maketrans("’‘“”", "''\"\"")


@dataclass(frozen=True)
class _Question:
    frame: str | None
    words: list[str]
    names: frozenset[str]
    """Words that were written with a capital, though others were not."""


def same_question(a: str, b: str) -> bool:
    """True for changes of case, punctuation, framing, articles, plurals and harmless order."""
    # Accents tell words apart, unless one of the two was typed without any.
    plainly = fold if any(_lower(query).replace("¿", "").isascii() for query in (a, b)) else _lower
    first, second = _read(a, plainly), _read(b, plainly)
    if first.frame != second.frame and (
        (first.frame and second.frame) or min(len(first.words), len(second.words)) < 2
    ):
        return False
    if set(_DATA_UNIT.findall(a)) ^ set(_DATA_UNIT.findall(b)) and all(
        map(_DATA_UNIT.search, (a, b))
    ):
        return False  # Bits and bytes differ only in case.
    names = first.names | second.names

    def alike(these: list[str], those: list[str]) -> bool:
        return len(these) == len(those) and all(
            x == y or (not {x, y} & names and (_is_plural(x, y) or _is_plural(y, x)))
            for x, y in zip(these, those, strict=True)
        )

    return (
        alike(first.words, second.words)
        or any(alike(words, second.words) for words in _rearranged(first.words, names))
        or any(alike(words, first.words) for words in _rearranged(second.words, names))
    )


def cache_text(query: str) -> str:
    """What to embed for a query. Embedders mind case and accents more than meaning warrants."""
    words = _read(query, fold).words
    return " ".join([word for word in words if word not in _LINKS] or words)


def _lower(text: str) -> str:
    lowered = unicodedata.normalize("NFC", text).translate(_QUOTES).replace("İ", "i").lower()
    return lowered.replace("ı", "i")


def _read(query: str, plainly: Callable[[str], str]) -> _Question:
    tokens = _TOKEN.findall(" ".join(query.translate(_QUOTES).split()).removesuffix(" ?"))
    tokens = [bare for token in tokens if (bare := _SENTENCE_MARKS.sub("", token))]
    frame, tokens = _unframed(tokens)
    mixed_case = any(token.islower() for token in tokens)
    words: list[str] = []
    names = set()
    for place, token in enumerate(tokens):
        word = _POSSESSIVE.sub("", plainly(token)) or token  # A lone accent folds to nothing.
        is_name = mixed_case and not token.islower()
        if word in _ARTICLES and place < len(tokens) - 1 and not (is_name and place):
            after_verb = len(words) == 1 and (frame == "how" or words[0] in _VERBS)
            after_link = bool(words) and words[-1] in _CONNECTIVES
            opens = not words and (frame or (word == "the" and len(tokens) > 3))
            if after_verb or after_link or opens or (word == "the" and words):
                continue
        words.append(_SPELLINGS.get(word, word) if words else _plain_verb(word))
        if is_name:
            names.add(word)
    return _Question(frame, words, frozenset(names))


def _unframed(tokens: list[str]) -> tuple[str | None, list[str]]:
    # A quoted phrase is one token, and must stay one.
    text = " ".join(fold(token).replace(" ", "_") for token in tokens)
    for frame, pattern in _FRAMES.items():
        if (match := pattern.fullmatch(text)) and match.lastindex:
            first = text.count(" ", 0, match.start(match.lastindex))
            return frame, tokens[first : first + match[match.lastindex].count(" ") + 1]
    return None, tokens


def _plain_verb(word: str) -> str:
    """`installing` as `install`. Only known verbs: `booking` is not `book`."""
    stem = word.removesuffix("ing")
    forms = (stem, f"{stem}e", stem[:-1]) if stem != word and word not in _NOT_INFLECTED else ()
    return next((form for form in forms if form in _VERBS), word)


def _is_plural(plural: str, word: str) -> bool:
    if len(word) < 3 or not word.isalpha() or plural in _NOT_INFLECTED or word in _CONNECTIVES:
        return False
    if word.endswith(("s", "x", "ch", "sh")):
        return plural == f"{word}es"
    if word.endswith("y") and plural == f"{word[:-1]}ies":
        return True
    return plural == f"{word}s" and (len(word) > 3 or word[1] in "aeiou")  # Not `ftps`.


def _rearranged(words: list[str], names: frozenset[str]) -> Iterator[list[str]]:
    """The same phrases in another order, or without the word that links them."""
    if len(words) > _MOST_REORDERED_WORDS:
        return
    for cut in range(1, len(words)):
        head, word, tail = words[:cut], words[cut], words[cut + 1 :]
        links = fold(word) in _LINKS or (word == "from" and "to" in tail[1:])
        if links and tail and tail[0] not in _SYNTAX and head[-1] not in _CONTAINERS:
            yield head + tail
            if not tail[0][0].isdigit() or len(tail[0]) == 4:  # A year may move; a count may not.
                yield tail + head
        elif (
            len(words) > 2
            and _can_part(head[-1], word)
            and _can_part(words[-1], words[0])
            # Only a name or a year may move: `video game music` is not `music video game`.
            and _is_name_or_year(head, names) != _is_name_or_year([word, *tail], names)
        ):
            yield [word, *tail, *head]


def _is_name_or_year(phrase: list[str], names: frozenset[str]) -> bool:
    return all(word in names or _YEAR.fullmatch(word) for word in phrase)


def _can_part(before: str, after: str) -> bool:
    """Not beside a connective or a sign, nor between a name and its number."""
    connected = fold(before) in _CONNECTIVES or fold(after) in _CONNECTIVES
    is_year = _YEAR.fullmatch(after)
    return not connected and before[0].isalnum() and bool(after[0].isalpha() or is_year)

"""What the catalogues share: keeping a list for a while, and matching words against it."""

import re
import time
from collections.abc import Awaitable, Callable, Sequence
from typing import Generic, TypeVar

from local_websearch import fold, is_stop_word

_T = TypeVar("_T")

_KEPT_SECONDS = 120  # Across one look at a catalogue and the addition that follows it.
_TOKEN = re.compile(r"\d+(?:\.\d+)*|[^\W\d_]+[+#]*")
# Every entry is one of these, and few say so.
_SAYS_NOTHING = frozenset(
    {"docs", "documentation", "manual", "reference", "offline", "version", "v"}
)


class Recent(Generic[_T]):
    def __init__(self, load: Callable[[], Awaitable[_T]]) -> None:
        self._load = load
        self._kept: tuple[float, _T] | None = None

    async def get(self) -> _T:
        if self._kept is None or time.monotonic() - self._kept[0] > _KEPT_SECONDS:
            self._kept = time.monotonic(), await self._load()
        return self._kept[1]


def matching(words: str, entries: Sequence[_T], texts: Callable[[_T], tuple[str, str]]) -> list[_T]:
    """Those with every word, or else those that a word names. `texts` gives names, and the rest."""
    tokens = _tokens(words)
    # `de` and `it` are stop words, and also languages: they order the list, but do not narrow it.
    wanted = [each for each in tokens if each not in _SAYS_NOTHING and not is_stop_word(each)]
    every, named = [], []
    for entry in entries:
        names, others = map(_tokens, texts(entry))
        ranked = -sum(word in names for word in tokens), len(set(names)), entry
        if all(any(_begins(token, word) for token in names + others) for word in wanted or tokens):
            every.append(ranked)
        elif any(word in names for word in wanted if not word[0].isdigit()):
            named.append(ranked)
    return [entry for *_, entry in sorted(every or named, key=lambda each: each[:2])]


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(fold(text))


def _begins(token: str, word: str) -> bool:
    """`3.1` is not the beginning of `3.12`, nor `c` of `css`."""
    if word[0].isdigit():
        return f"{token}.".startswith(f"{word}.")
    return token == word or (len(word) > 2 and token.startswith(word))

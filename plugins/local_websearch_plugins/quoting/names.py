"""Finds the names, options and versions that a question asks about and no page has.

A reranker cannot: asked for a setting that this version lacks, it is sure of the one next to it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from local_websearch import terms, words
from local_websearch_plugins.quoting.index import PageIndex

# "default value of X in PostgreSQL" is about X. With more words than that, X may be an example.
_MOST_OTHER_WORDS = 3
# Names that share a start, such as `pg_stat_` or `os.`, are the product's when there are this many.
_FAMILY = 3
# Each costs a search through the pages, and a question with more is a pasted listing.
_MOST_NAMES = 8
_POSSESSIVES = frozenset(("my", "our", "benim", "bizim"))

_NAME = re.compile(
    r"(?<![\w.$/\\@-])(?:"
    r"(?P<option>--[A-Za-z][\w-]++)"
    r"|(?P<dotted>[A-Za-z_]\w++(?:\.[A-Za-z_]\w++)++)"
    r"|(?P<plain>[A-Za-z]\w*_\w++|[A-Za-z]\w++(?=\(\))|[A-Z]?[a-z]{2,}+(?:[A-Z][a-z]++)++|[A-Z]{4,}+)"
    r"|(?<=[A-Za-z] )v?(?P<version>\d{1,3}+(?:\.\d{1,3}+)?+)"
    r")(?![\w/\\@])",
    re.ASCII,
)
# How programs begin an error, whatever the language of their user. All that follows is pasted.
_PASTED = re.compile(
    r"(?:(?<![\w.])[\w.]*?(?:error|exception|warning|fatal|panic|failed)\]?(?: ?[\[(]?\w++[\])]?)?:"
    r"|traceback \(|```|\n).*",
    re.IGNORECASE | re.DOTALL,
)
# Arguments, what is assigned to, and the values of options are the asker's to choose.
_CHOSEN = re.compile(r"(?<=\w\()[^()]++(?=\))|(?<![\w.])[\w.]++(?= [-+:]?= )|(?<=\w=)[^\s,]++")


@dataclass(frozen=True)
class Missing:
    asked_for: tuple[str, ...] = ()
    """The question is about these, so the pages cannot answer it."""
    mentioned: tuple[str, ...] = ()
    """These may be the asker's own."""


def missing_names(question: str, indexes: Sequence[PageIndex]) -> Missing:
    """Find the question's names that no page has."""
    own = _CHOSEN.sub(" ", _PASTED.sub("", question))
    found = [match for match in _NAME.finditer(own) if not _is_owned(match)]
    if not 0 < len(found) <= _MOST_NAMES or (question.isupper() and " " in question):
        return Missing()
    pages = _Pages(indexes)
    absent = [match for match in found if pages.lack(match)]
    rest = question
    for match in absent:
        rest = rest.replace(match[0], " ")
    is_brief = sum(bool(terms(word)) for word in rest.split()) <= _MOST_OTHER_WORDS
    certain = {
        match[0]: pages.would_have(match) or (is_brief and not match["version"]) for match in absent
    }
    return Missing(
        tuple(name for name in certain if certain[name]),
        tuple(name for name in certain if not certain[name]),
    )


def _is_owned(name: re.Match[str]) -> bool:
    """Say whether a name is the asker's own, as in "my table order_items" and `my_app`."""
    before = name.string[: name.start()].split()[-2:]
    near = [*before, *words(name[0])[:1]]
    return not (name["option"] or name["version"]) and any(w.lower() in _POSSESSIVES for w in near)


class _Pages:
    def __init__(self, indexes: Sequence[PageIndex]) -> None:
        labels = {label for index in indexes for unit in index.units for label in unit.path[-1:]}
        self._labels = list(map(_bare, labels))
        self._titles = {word for index in indexes for word in words(index.document.title)}
        texts = (f"{index.document.title}\n{index.document.whole_text}" for index in indexes)
        self._text = "\n".join(texts).lower().replace("\\", "").replace("*", "").replace("`", "")

    def lack(self, match: re.Match[str]) -> bool:
        name = match[0].lower()
        if match["option"]:
            # Manuals give both forms at once, as in `--[no-]verify`.
            return not self._has(re.escape(name[2:].removeprefix("no-")), before=("--", "no-", "]"))
        if match["version"]:
            return bool(self._versions(match)) and not self._has(
                re.escape(match["version"]), ("v", " ", "/")
            )
        if match["dotted"]:
            return self._lack_member(*match[0].split(".")[-2:])
        # A part may be a placeholder, as in `CMAKE_<LANG>_FLAGS`.
        first, *others = name.split("_")
        pattern = first + "".join(rf"_(?:{part}|<\w+>)" for part in others)
        return not self._has(pattern) and not self._has(" ".join(_humps(match[0])))

    def would_have(self, match: re.Match[str]) -> bool:
        """Say whether it is the product's kind of name, and not one that the asker made up."""
        if version := match["version"]:
            # A manual seldom names its own version, but it names no later one.
            return "." in version and _numbers(version) > max(self._versions(match))
        if match["plain"]:
            head, underscore, _ = match[0].lower().partition("_")
            return bool(underscore) and self._is_family(head + underscore)
        return not match["dotted"] or self._is_namespace(match[0].split(".")[-2].lower())

    def _lack_member(self, owner: str, member: str) -> bool:
        """Say whether the pages lack `owner.member`, unless it may be a host or a variable."""
        owner, lower = owner.lower(), member.lower()
        if f"{owner}.{lower}" in self._text and self._has(rf"\.{lower}", before=(owner,)):
            return False
        if not self._is_namespace(owner):
            return ("_" in member or len(_humps(member)) > 1) and not self._has(lower)
        # A method is often listed without its class.
        defined = re.compile(rf"(?<![\w.]){lower}\b")
        return not any(map(defined.match, self._labels))

    def _is_namespace(self, owner: str) -> bool:
        return self._is_family(f"{owner}.", 1 if owner in self._titles else _FAMILY)

    def _is_family(self, start: str, size: int = _FAMILY) -> bool:
        """Say whether several entries start so. Examples do not count: their names are made up."""
        member = re.compile(rf"(?<!\w){re.escape(start)}(\w+)")
        return len({name for label in self._labels for name in member.findall(label)}) >= size

    def _versions(self, match: re.Match[str]) -> list[tuple[int, ...]]:
        """List the versions that the pages give after the same word. With none, it is a number."""
        product = re.escape(match.string[: match.start()].split()[-1].lower())
        found = [_numbers(each) for each in self._found(rf"{product} v?(\d{{1,3}}\.\d{{1,3}})")]
        major = match["version"].partition(".")[0]
        others = self._found(rf"({major}\.\d{{1,3}})(?!\d)") if found else ()
        return [*found, *map(_numbers, others)]

    def _has(self, pattern: str, before: tuple[str, ...] = ()) -> bool:
        return any(True for _ in self._found(rf"({pattern})(?!_?[a-z0-9])", before))

    def _found(self, pattern: str, before: tuple[str, ...] = ()) -> Iterator[str]:
        """Yield the matches that start a word, or follow `before`. A look-behind would be slow."""
        for match in re.finditer(pattern, self._text):
            start = match.start()
            starts_word = not self._text[start - 1 : start].isalnum()
            if self._text.endswith(before, 0, start) if before else starts_word:
                yield match[1]


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _bare(label: str) -> str:
    return re.sub(r"^\*\w+\* |[*`]", "", label).lower()


def _humps(name: str) -> list[str]:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().split()

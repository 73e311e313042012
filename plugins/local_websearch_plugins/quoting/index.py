"""Numbers the words of a document's units, so that a question is matched by arithmetic."""

import re
import threading
import time
from array import array
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from local_websearch import Document, fold, terms, words
from local_websearch_plugins.quoting.pieces import Unit
from local_websearch_plugins.quoting.units import is_markdown, promising_spans, units

# A few searches' worth, since the next question is often about the same pages. An index takes about
# five bytes for each character.
_KEPT_CHARACTERS = 3_000_000
# Even with no time left, the top of each page is read. It takes a few milliseconds.
_ALWAYS_READ = 40

# What `words` would split or drop: `--dry-run`, `-v`, `%j`, `$@`, `os.path`, `work_mem`, `C++`.
_NAME = re.compile(
    r"(?<![\w-])--?[^\W\d]\w*+(?:-\w++)*+|%[a-zA-Z]++|\$[@*#?!$]"
    r"|\b(?:[^\W_]++(?:[._]++[^\W_]++)++|[cCfF](?:\+\+|#))"
)
_CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]*+[A-Z]\w*")
# A row's first cell, or what stands before the colon of `Weight: 372 g`.
_VALUE_LABEL = re.compile(
    r"^(?:\| ([^|\n]{1,60}+)\||(?:- )?([^:|\n]{1,40}+):\**+ \S)", re.MULTILINE
)
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")


def tokens(text: str) -> list[str]:
    """List a text's words, then its names whole and in parts: `poolSize` also gives `size`."""
    names = [fold(name) for name in _NAME.findall(text)]
    inner = [part for name in names if "." in name for part in name.split(".") if "_" in part]
    humps = _HUMP.sub(" ", " ".join(_CAMEL_CASE.findall(text)))
    return [*words(text), *names, *inner, *(words(humps) if humps else ())]


def stem(token: str, language: str | None = None) -> str:
    """Return a token's stem. A name is its own stem, and a stop word has none."""
    return "".join(terms(token, language)) if token.isalnum() else token


@dataclass
class Field:
    """One part of every unit, such as its body: the tokens' numbers, and how many each unit has."""

    tokens: "array[int]" = field(default_factory=lambda: array("i"))
    counts: "array[int]" = field(default_factory=lambda: array("i"))

    def add(self, numbers: list[int]) -> None:
        self.tokens.extend(numbers)
        self.counts.append(len(numbers))


class PageIndex:
    """One page's units, and the numbered tokens of their bodies, subjects and settings."""

    def __init__(self, document: Document, question: str = "") -> None:
        self.document = document
        self.is_markdown = is_markdown(document)
        self.units: list[Unit] = []
        self.vocabulary: dict[str, int] = {}
        self.stems: list[str] = []
        self.body, self.subject, self.setting = Field(), Field(), Field()
        self.by_label: defaultdict[frozenset[str], list[int]] = defaultdict(list)
        """The units that have a row or a line under a label, by that label's words."""
        self.complete = False
        is_huge = len(document.content) > _KEPT_CHARACTERS
        self.is_narrowed = bool(question) and is_huge and not self.is_markdown
        """It holds only what may answer this question: tens of megabytes would take minutes."""
        only = promising_spans(document.content, question) if self.is_narrowed else None
        self._unread = units(document, only)
        self._labels: Counter[str] = Counter()

    def read_unit(self) -> None:
        if (unit := next(self._unread, None)) is None:
            self.complete = True
            return
        if not self.units or unit.path != self.units[-1].path:
            self._labels.update(unit.path[-1:] if unit.own_terms or not unit.terms else ())
        self.body.add(self._numbers(unit.text))
        for cell, key in _VALUE_LABEL.findall(unit.text) if unit.kind != "code" else ():
            self.by_label[frozenset(terms(cell or key))].append(len(self.units))
        self.units.append(unit)

    def finish(self) -> None:
        """Index what each unit is about, which depends on the labels that the page repeats."""
        numbered: dict[str, list[int]] = {}
        for unit in self.units:
            above, subject = self.split_path(unit)
            setting = (self.document.title, *above, unit.lead)
            for label in {*subject, *setting}.difference(numbered):
                numbered[label] = self._numbers(label)
            self.subject.add([number for label in subject for number in numbered[label]])
            self.setting.add([number for label in setting for number in numbered[label]])
        self.stems = list(map(stem, self.vocabulary))

    def split_path(self, unit: Unit) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Split a unit's path into what stands above its subject, and the subject.

        A label that the page repeats, such as "Note" or "Parameters", is no subject by itself.
        """
        path = unit.path
        first = max(0, len(path) - 1)
        while first and self._labels[path[first]] > 1:
            first -= 1
        return path[:first], path[first:]

    def _numbers(self, text: str) -> list[int]:
        known = self.vocabulary
        return [known.setdefault(token, len(known)) for token in tokens(text)]


class PageIndexes:
    """Makes indexes, and keeps the latest. Several threads may use it."""

    def __init__(self, kept_characters: float = _KEPT_CHARACTERS) -> None:
        self._room = kept_characters
        self._kept: OrderedDict[tuple[object, ...], PageIndex] = OrderedDict()
        self._lock = threading.Lock()

    def of(self, pages: Sequence[Document], deadline: float, question: str = "") -> list[PageIndex]:
        """Index the pages side by side, so that a deadline cuts only the ends of the longest."""
        keys = [
            (page.whole_text, page.title, tuple(page.outline or ()), page.metadata.get("type"))
            for page in pages
        ]
        with self._lock:
            kept = [self._kept.get(key) for key in keys]
        indexes = [k or PageIndex(page, question) for k, page in zip(kept, pages, strict=True)]
        new = [index for index in indexes if not index.complete]
        rounds = 0
        while unread := [index for index in new if not index.complete]:
            if (rounds := rounds + 1) > _ALWAYS_READ and time.monotonic() > deadline:
                break
            for index in unread:
                index.read_unit()
        for index in new:
            index.finish()
        with self._lock:
            for key, index in zip(keys, indexes, strict=True):
                is_whole = index.complete and not index.is_narrowed
                if is_whole and len(index.document.content) <= self._room:
                    self._kept[key] = index
                    self._kept.move_to_end(key)
            while sum(len(each.document.content) for each in self._kept.values()) > self._room:
                self._kept.popitem(last=False)
        return indexes

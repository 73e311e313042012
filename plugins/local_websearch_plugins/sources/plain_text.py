"""Makes a document of a text file that no extractor declares: code, Org, AsciiDoc, TeX, YAML.

The text stays as it is, and gains an outline. It runs in a worker.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from local_websearch import Document, Heading, Link, Source
from local_websearch_plugins.sources.definitions import CODE_SUFFIXES, Definition, definitions

_TEX_LEVELS = ("part", "chapter", "section", "subsection", "subsubsection", "paragraph")
_ORG = re.compile(r"^(?P<level>\*{1,6}) +(?P<title>\S.*)", re.MULTILINE)
_ASCIIDOC = re.compile(r"^(?P<level>={1,6}) +(?P<title>\S.*)", re.MULTILINE)
_TEX = re.compile(
    rf"^[ \t]*+\\(?P<level>{'|'.join(_TEX_LEVELS)})\*?(?:\[[^\]\n]*+\])?"
    r"\{(?P<title>(?:[^{}\n]|\{[^{}\n]*+\})++)\}",
    re.MULTILINE,
)
_YAML = re.compile(r"^(?P<level>)(?P<title>\w[\w .-]{0,80}):[ \t]*+$", re.MULTILINE)
_INI = re.compile(r"^(?P<level>)\[\[?(?P<title>\w[^\[\]\n]{0,80})\]", re.MULTILINE)
_HEADINGS = {
    ".org": _ORG,
    **dict.fromkeys((".adoc", ".asciidoc"), _ASCIIDOC),
    **dict.fromkeys((".tex", ".ltx"), _TEX),
    **dict.fromkeys((".yaml", ".yml"), _YAML),
    **dict.fromkeys((".toml", ".ini", ".cfg"), _INI),
}
KNOWN_SUFFIXES = CODE_SUFFIXES.union(_HEADINGS)
_TITLES = {
    _ORG: re.compile(r"^#\+title: *(.+)", re.MULTILINE | re.IGNORECASE),
    _ASCIIDOC: re.compile(r"^= +(.+)", re.MULTILINE),
    _TEX: re.compile(r"^\\title\{([^{}\n]++)\}", re.MULTILINE),
}
# `max_size`, `readFile`, `HttpClient`: a name that no sentence would have.
_NO_WORD = re.compile(r"[^\W_]_[^\W_]|[a-z][A-Z]")


def read_text(file: Source, path: str) -> tuple[Document, list[Link]]:
    """Return the document and its symbols. `path` is the file's, within its source."""
    text, suffix = file.text.replace("\r\n", "\n"), PurePosixPath(path).suffix.lower()
    if not text.strip():
        return Document(content=""), []
    if suffix in CODE_SUFFIXES:
        return _code(text, suffix, path, file.url)
    if not (pattern := _HEADINGS.get(suffix)):
        return Document(content=text, title=path, outline=()), []
    declared = _TITLES[pattern].search(text) if pattern in _TITLES else None
    outline = tuple(
        Heading(title=found["title"], level=_level(found["level"]), start_index=found.start())
        for found in pattern.finditer(text)
    )
    return Document(content=text, title=declared[1] if declared else path, outline=outline), []


def spellings(path: Iterable[str], *, bare: bool) -> Iterator[str]:
    """Yield the names that find a definition: its dotted path, and its last steps.

    A member's name alone finds it only if `bare`, or if it could be no ordinary word.
    """
    steps = list(path)
    for first in dict.fromkeys((0, max(0, len(steps) - 2), len(steps) - 1)):
        if first < len(steps) - 1 or bare or _NO_WORD.search(steps[-1]):
            yield ".".join(steps[first:])


def _code(text: str, suffix: str, path: str, url: str) -> tuple[Document, list[Link]]:
    found = definitions(text, suffix)
    first: dict[str, Definition] = {}  # Overloads share a name.
    for each in found:
        first.setdefault(each.name, each)
    module = PurePosixPath(path).stem
    symbols = [
        Link(text=spelling, url=f"{url}#{quote(each.name)}")
        for each in sorted(first.values(), key=lambda each: len(each.path))
        for spelling in spellings((module, *each.path), bare=len(each.path) == 1)
    ]
    # A field of one line is part of its type's section.
    headed = [d for d in found if len(d.path) == 1 or text.count("\n", d.start, d.end) > 1]
    document = Document(
        content=text,
        title=path,
        outline=tuple(
            Heading(title=d.name, level=len(d.path), start_index=d.start) for d in headed
        ),
        anchors={name: each.start for name, each in first.items()},
        anchor_ends={name: each.end for name, each in first.items()},
    )
    return document, symbols


def _level(mark: str) -> int:
    return _TEX_LEVELS.index(mark) + 1 if mark in _TEX_LEVELS else len(mark) or 1

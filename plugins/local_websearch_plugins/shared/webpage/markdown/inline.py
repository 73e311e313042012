"""The runs of one line as Markdown: links, emphasis, code and images."""

import re
from itertools import groupby

from local_websearch_plugins.shared.webpage.layout import (
    CODE,
    CONTROL,
    EMPHASIS,
    FORMULA,
    IMAGE,
    LINK,
    STRONG,
    STRUCK,
    Layout,
)
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.markdown import syntax

EMPHASES = STRONG | EMPHASIS
_WRITTEN = EMPHASES | STRUCK | CODE | FORMULA | CONTROL | IMAGE | -LINK
_UNSPACED = "\u2e80-\ud7af\uff00-\uffef"
_BETWEEN_WORDS_BEFORE = re.compile(rf"""(?:^|[\s—{_UNSPACED}])[(\["'“‘„«¿¡]*+$""")
_BETWEEN_WORDS_AFTER = re.compile(rf"""(?:['’]s)?[.,;:!?)\]"'”’“»…]*+(?:$|[\s—{_UNSPACED}])""")
_PUNCTUATION_BEFORE = 4
"""More opening brackets and quotation marks than ever stand together, plus the space."""

_Span = tuple[str, int]
"""Text and its style."""


class Inline:
    def __init__(self, layout: Layout, links: Links) -> None:
        self._layout = layout
        self._links = links
        self._texts, self._styles = layout.run_text, layout.run_style
        self._escapes_marks = False

    def line(self, start: int, end: int, *, without: int = 0) -> str:
        """The runs from `start` up to `end`, leaving out the styles in `without`."""
        is_one = end - start == 1
        text = self._texts[start] if is_one else "".join(self._texts[start:end])
        self._escapes_marks = ("*" in text or "`" in text) and self._pairs_marks(start, end)
        if is_one and not (style := self._styles[start]) & (LINK - 1):
            text = self._literal(" ".join(text.split()), 0)
            return self._linked(text, style // LINK) if style else text
        spans = self._spans(start, end, _WRITTEN & ~without)
        if len(spans) == 1 and not spans[0][1] & (EMPHASES | STRUCK):
            text, style = spans[0]
            return " ".join(self._linked(self._literal(text, style), style // LINK).split())
        pieces = [""]
        for number, linked in groupby(spans, _link_of):
            text = self._linked(self._marked(list(linked)), number)
            if text[:1] == "[" and pieces[-1][-1:] == "!":  # Together they would make an image.
                pieces[-1] = pieces[-1][:-1] + r"\!"
            pieces.append(text)
        return " ".join("".join(pieces).split())

    def _pairs_marks(self, start: int, end: int) -> bool:
        styles = self._styles[start:end]
        runs = zip(self._texts[start:end], styles, strict=True)
        prose = "".join("'" if style & (CODE | FORMULA) else text for text, style in runs)
        has_code = "`" in prose and any(style & CODE for style in styles)
        return syntax.pairs_marks(prose, has_code=has_code)

    def _spans(self, start: int, end: int, shown: int) -> list[_Span]:
        """Neighbours of one style joined. Code is one span, whatever is marked up inside it."""
        spans: list[_Span] = []
        pieces: list[str] = []
        current = 0
        for run in range(start, end):
            style = self._styles[run] & shown
            if style & IMAGE:
                text = syntax.image(self._layout.images[run], self._links)
            else:
                text = self._texts[run]
            if style & current & CODE and not (style ^ current) & (STRUCK | IMAGE | FORMULA):
                current = current & style & (LINK - 1) | (current & -LINK or style & -LINK)
            elif style != current:
                if pieces:
                    spans.append(("".join(pieces), current))
                pieces, current = [], style
            pieces.append(text)
        spans.append(("".join(pieces), current))
        return [span for span in spans if span[0]]

    def _linked(self, text: str, number: int) -> str:
        if not number or not (label := text.strip()):
            return text
        target = self._links.target(self._layout.links[number - 1])
        return _wrapped(text, syntax.link(label, target)) if target else text

    def _literal(self, text: str, style: int) -> str:
        if style & (IMAGE | FORMULA):
            return text
        if style & CODE and (code := text.strip()):
            return _wrapped(text, syntax.code_span(code))
        return syntax.escape_text(syntax.escape_marks(text) if self._escapes_marks else text)

    def _marked(self, spans: list[_Span]) -> str:
        if len(spans) == 1 and not spans[0][1] & (EMPHASES | STRUCK | CONTROL):
            return self._literal(*spans[0])
        pieces: list[str] = []
        marks = []
        for (mark, style), alike in groupby(spans, _marks_of):
            text = "".join([self._literal(*span) for span in alike])
            if style & STRUCK and (words := text.strip()):
                # Unlike emphasis it cannot be left out, so `was~~$9~~` gets a space.
                gap = "" if _can_meet("".join(pieces[-1:])[-1:], words[0]) else " "
                text = _wrapped(text, f"{gap}~~{words}~~")
            pieces.append(f" {text} " if style & CONTROL else text)
            marks.append(mark if text.strip() else "")
        # Beside the page's own asterisks, ours could not be told from them.
        if any(marks) and not any("*" in text for text, style in spans if not style & CODE):
            _emphasise(pieces, marks)
        return "".join(pieces)


def _link_of(span: _Span) -> int:
    return span[1] // LINK


def _marks_of(span: _Span) -> tuple[str, int]:
    """Bold italics are only bold: marks that meet are easily misread."""
    style = span[1]
    return "**" if style & STRONG else "*" if style & EMPHASIS else "", style & (STRUCK | CONTROL)


def _emphasise(pieces: list[str], marks: list[str]) -> None:
    """A mark that would fall inside a word, as in `hex(*X*)`, is left out of the whole line."""
    unsafe = {mark for n, mark in enumerate(marks) if mark and not _stands_free(pieces, marks, n)}
    for n, mark in enumerate(marks):
        if mark and mark not in unsafe and any(map(str.isalnum, words := pieces[n].strip())):
            pieces[n] = _wrapped(pieces[n], f"{mark}{words}{mark}")


def _stands_free(pieces: list[str], marks: list[str], n: int) -> bool:
    text = pieces[n]
    if text.rstrip().endswith("\\"):
        return False
    if n and not text[0].isspace():
        before = pieces[n - 1][-_PUNCTUATION_BEFORE:]
        if not _BETWEEN_WORDS_BEFORE.search(before) or not _can_meet(before[-1:], text[0]):
            return False
        if marks[n - 1] and not before[-1].isspace():
            return False
    if n + 1 < len(pieces) and not text[-1].isspace():
        after = pieces[n + 1]
        if marks[n + 1] and not after[0].isspace():
            return False
        return bool(_BETWEEN_WORDS_AFTER.match(after)) and _can_meet(after[:1], text[-1])
    return True


def _can_meet(outside: str, inside: str) -> bool:
    """Markdown takes no mark between a letter outside it and punctuation inside."""
    return inside.isalnum() or not outside.isalnum()


def _wrapped(text: str, marked: str) -> str:
    """Spaces at the edges of a text belong outside its marks."""
    return f"{' ' * text[0].isspace()}{marked}{' ' * text[-1].isspace()}"

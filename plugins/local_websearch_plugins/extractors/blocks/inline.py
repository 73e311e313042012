"""The runs of one line as Markdown: links, emphasis, code and images."""

from itertools import groupby

from local_websearch_plugins.extractors.blocks import walk
from local_websearch_plugins.extractors.blocks.walk import Layout
from local_websearch_plugins.shared.webpage import syntax
from local_websearch_plugins.shared.webpage.links import Links

_MARKS = ((walk.STRONG, "**"), (walk.EMPHASIS, "*"), (walk.STRUCK, "~~"))
EMPHASES = walk.STRONG | walk.EMPHASIS


class Inline:
    def __init__(self, layout: Layout, links: Links) -> None:
        self._layout = layout
        self._links = links
        self._texts, self._styles = layout.run_text, layout.run_style

    def line(self, start: int, end: int, *, without: int = 0) -> str:
        """The runs from `start` up to `end`, leaving out the styles in `without`."""
        if end - start == 1 and not self._styles[start]:
            return syntax.escape_text(" ".join(self._texts[start].split()))
        pieces = []
        for number, runs in groupby(range(start, end), lambda run: self._styles[run] // walk.LINK):
            text = self._emphasised(list(runs), ~without)
            if number and (label := text.strip()):
                target = self._links.target(self._layout.links[number - 1].attrs.get("href"))
                text = _wrapped(text, syntax.link(label, target)) if target else text
            pieces.append(text)
        return " ".join("".join(pieces).split())

    def _emphasised(self, runs: list[int], shown: int) -> str:
        if len(runs) == 1 and not self._styles[runs[0]] % walk.LINK:
            return syntax.escape_text(self._texts[runs[0]])
        pieces = []
        shown &= EMPHASES | walk.STRUCK | walk.CONTROL
        for style, alike in groupby(runs, lambda run: self._styles[run] & shown):
            text = self._literal(list(alike))
            if style and (words := text.strip()):
                for bit, mark in _MARKS:
                    words = f"{mark}{words}{mark}" if style & bit else words
                text = f" {words} " if style & walk.CONTROL else _wrapped(text, words)
            pieces.append(text)
        return "".join(pieces)

    def _literal(self, runs: list[int]) -> str:
        pieces = []
        kinds = walk.CODE | walk.IMAGE | walk.FORMULA
        for kind, alike in groupby(runs, lambda run: self._styles[run] & kinds):
            if kind & walk.IMAGE:
                pieces += [syntax.image(self._layout.images[run], self._links) for run in alike]
                continue
            text = "".join([self._texts[run] for run in alike])
            if not kind:
                text = syntax.escape_text(text)
            elif kind == walk.CODE and (code := text.strip()):
                text = _wrapped(text, syntax.code_span(code))
            pieces.append(text)
        return "".join(pieces)


def _wrapped(text: str, marked: str) -> str:
    """Spaces at the edges of a text belong outside its marks."""
    return f"{' ' * text[0].isspace()}{marked}{' ' * text[-1].isspace()}"

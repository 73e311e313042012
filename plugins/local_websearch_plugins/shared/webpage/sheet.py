"""Reads as much of a page's own CSS as bears on its text.

Sheets are searched, not parsed: on 33 of the labelled pages tinycss2 took 68 ms a page to parse
them, and the search 3 ms. It does read the declarations that splitting would get wrong.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode, SelectolaxError

from local_websearch_plugins.shared.webpage.elements import Elements

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_AT_RULE = re.compile(r"@([^{};@]*+)\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*+\}")
_ON_A_DESKTOP = re.compile(
    r"(?:layer|supports(?! not))\b.*|media\s*(?:only |screen|all|and|\s|\(min-width:[^()]*+\))*+",
    re.IGNORECASE | re.DOTALL,
)
_ARGUMENTS = re.compile(r"\((?:[^()]++|\([^()]*+\))*+\)")
_COMPOUND = re.compile(r"[^\s>+~]+")
_STACKING = re.compile(r"display: ?(?:grid|block|table-row)")
_IN_LISTING = re.compile(r"pre\b|code|line")
_CLASS = re.compile(r"\.([\w-]+)")
_DEFEATS_SPLITTING = re.compile(r"""\\|/\*|\([^();]*+;|(["'])[^"';]*+;[^"']*+\1""")
_SELECTORS_RUN = 24
"""Each costs a pass over the page. Real sheets have a few that apply to one property."""
_LONGEST_SELECTOR = 3
"""In compounds: each one more multiplies the work on a deeply nested page."""


class StyleRule(NamedTuple):
    selectors: list[str]
    declarations: str
    end: int


class StyleSheet:
    """The rules that hold on a desktop screen."""

    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        css = "\n".join(style.text() for style in elements.tagged("style") if _is_in_force(style))
        self.css = _AT_RULE.sub(_applicable, _COMMENT.sub("", css))

    @cached_property
    def stacking(self) -> list[StyleRule]:
        """The rules that may set the spans of a listing one under another."""
        rules = self.rules_with(_STACKING)
        return [rule for rule in rules if _IN_LISTING.search(" ".join(rule.selectors))]

    def rules_with(self, pattern: re.Pattern[str]) -> Iterator[StyleRule]:
        """The rules in which a pattern occurs, less selectors for classes that the page lacks."""
        css, is_used, done = self.css, self._elements.classes.__contains__, 0
        while found := pattern.search(css, done):
            end = css.find("}", found.start()) + 1 or len(css)
            start = max(done, css.rfind("}", done, found.start()) + 1)
            head, _, declarations = css[start:end].rstrip("}").rpartition("{")
            done = end
            if "{" not in head:
                listed = _ARGUMENTS.sub("()", head.rpartition(";")[2]).split(",")
                if used := [s for s in listed if all(map(is_used, _CLASS.findall(s)))]:
                    yield StyleRule(used, declarations, end)

    def styled(self, pattern: re.Pattern[str]) -> dict[LexborNode, dict[str, str]]:
        """The elements for which a rule or their own style has the pattern, with what those say."""
        found: dict[LexborNode, dict[str, str]] = {}
        pairs = ((s, rule) for rule in self.rules_with(pattern) for s in rule.selectors)
        simple = (
            p
            for p in pairs
            if ":" not in p[0] and len(_COMPOUND.findall(p[0])) <= _LONGEST_SELECTOR
        )
        for selector, rule in islice(simple, _SELECTORS_RUN):
            style = read_declarations(rule.declarations)
            with suppress(SelectolaxError):
                for node in self._elements.body.css(selector):
                    found[node] = found.get(node, {}) | style
        for declarations, nodes in self._elements.by_value("style").items():
            is_match = pattern.search(declarations.lower())
            if affected := nodes if is_match else found and [n for n in nodes if n in found]:
                style = read_declarations(declarations)
                found |= {node: found.get(node, {}) | style for node in affected}
        return found


def read_declarations(declarations: str) -> dict[str, str]:
    """The value of each property in a `style` attribute or the body of a rule, in lower case."""
    style: dict[str, str] = {}
    important: dict[str, str] = {}
    for name, value in _split(declarations):
        plain, is_important, _ = value.lower().partition("!")
        (important if is_important else style)[name.strip().lower()] = plain.strip()
    return style | important


def _split(declarations: str) -> Iterator[tuple[str, str]]:
    if not _DEFEATS_SPLITTING.search(declarations):
        yield from (part.partition(":")[::2] for part in declarations.split(";"))
        return
    import tinycss2

    # Thousands of open brackets or of digits, which no browser would obey.
    with suppress(RecursionError, ValueError):
        for each in tinycss2.parse_blocks_contents(declarations, skip_comments=True):
            if each.type == "declaration":
                yield each.name, tinycss2.serialize(each.value) + "!" * each.important


def _is_in_force(style: LexborNode) -> bool:
    media = style.attrs.get("media") or ""
    return "print" not in media and "max-width" not in media


def _applicable(at_rule: re.Match[str]) -> str:
    return at_rule[2] if _ON_A_DESKTOP.fullmatch(at_rule[1]) else ""

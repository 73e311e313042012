"""Puts a formula's parts back on one line."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter

from local_websearch_plugins.extractors.layout.lines import Line
from local_websearch_plugins.extractors.layout.model import Rule, Span, Word

_MATHEMATICAL = re.compile(r"CMMI|CMSY|CMEX|MT(?:MI|SY|EX)|[tp]x(?:mi|sy|ex)|Math|Symbol")
"""The fonts of TeX's and Word's formulas."""


def with_formulas(lines: list[Line], rules: Sequence[Rule]) -> list[Line]:
    """Fractions and limits stand on lines of their own, and only the order of drawing reads."""
    groups: list[list[Line]] = []
    latest = -1
    for line in lines:
        if (
            groups
            and min(span.index for span in line.spans) < latest
            and line.top - groups[-1][-1].bottom < line.size
        ):
            groups[-1].append(line)
        else:
            groups.append([line])
            latest = -1
        latest = max(latest, *(span.words[-1].index for span in line.spans))
    return [line for group in groups for line in _formula(group, rules)]


def _formula(lines: list[Line], rules: Sequence[Rule]) -> list[Line]:
    if len(lines) < 2 or not any(a.bottom > b.top for a, b in pairwise(lines)):
        return lines
    words = sorted((word for line in lines for word in line.words), key=attrgetter("index"))
    # A formula's digits and operators are in the text's font, so a fifth is enough.
    if 5 * sum(bool(_MATHEMATICAL.search(word.font.name)) for word in words) < len(words):
        return lines
    top, bottom = lines[0].top, lines[-1].bottom
    for bar in sorted(
        (r for r in rules if top < r.position < bottom), key=lambda r: r.end - r.start
    ):
        words = _with_fraction(words, bar)
    span, main = Span(words), max(lines, key=lambda line: len(line.text))
    span.left, span.right = min(line.left for line in lines), max(line.right for line in lines)
    span.baseline, span.size, span.top, span.bottom = (
        main.baseline,
        main.size,
        main.top,
        main.bottom,
    )
    return [Line([span])]


def _with_fraction(words: list[Word], bar: Rule) -> list[Word]:
    """A bar is a fraction's if words are drawn above it and then below it."""
    sides = "".join(
        " "
        if not bar.start < (w.left + w.right) / 2 < bar.end
        or abs(w.middle - bar.position) > 2 * w.size
        else "a"
        if w.middle < bar.position
        else "b"
        for w in words
    )
    if not (found := re.search("(a+)(b+)", sides)):
        return words
    above, below = (_bracketed(words[slice(*found.span(part))]) for part in (1, 2))
    first = words[found.start()]
    baseline = first.baseline + bar.position - first.middle
    fraction = replace(
        first, text=f"{above}/{below}", left=bar.start, right=bar.end, baseline=baseline
    )
    return [*words[: found.start()], fraction, *words[found.end() :]]


def _bracketed(words: list[Word]) -> str:
    text = " ".join(word.text for word in words)
    return text if len(text) == 1 or text.isdigit() else f"({text})"

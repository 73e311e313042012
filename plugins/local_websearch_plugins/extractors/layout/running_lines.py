"""Finds the headers and footers that repeat from page to page."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from local_websearch_plugins.extractors.layout.lines import Line, text_of
from local_websearch_plugins.extractors.layout.model import SMALL_TYPE, Box

NEIGHBOURS = 2
"""A book's left and right pages have different headers, so one recurs two pages on."""

_MARGIN = 0.17
"""The share of a page's height, at each end, that holds them. LaTeX's margins are the widest."""
_MOST_LINES = 3
_MOST_SPANS = 3
"""Left, centre and right. A line with more is a table's header, which each page needs."""
_SET_APART = 0.7
"""Clear space between them and the body, which is more than between its own lines."""
_DRIFT = 3
"""Points by which their place may differ between pages."""
_NUMBER = re.compile(r"(?<![A-Za-z\d])(?:\d{1,6}|[ivx]{1,6})(?![A-Za-z\d])")
_PAGE_WORD = re.compile(
    r"(?:\b(?:p[aá]g\w*|p|s|seite|sayfa|sheet|strona|стр\w*)[.:]?|第) ?$", re.IGNORECASE
)
_TOTAL = re.compile(r" ?(?:/|[^\W\d]{2,3}) ?\d+\b")
"""As in "3 of 12", in any language."""
_ROMAN = {"i": 1, "v": 5, "x": 10}


@dataclass(frozen=True, slots=True)
class Running:
    line: Line
    is_header: bool
    is_new: bool
    """No earlier page had it, and it is more than a page number."""


def running_lines(pages: Sequence[tuple[Box, list[Line]]], body_size: float) -> list[list[Running]]:
    """For each page, given as its box and its lines."""
    seen: dict[str, list[tuple[int, float, Line]]] = defaultdict(list)
    for number, (box, lines) in enumerate(pages):
        for line, place in _candidates(box, lines):
            for key in _keys(line, number, body_size):
                seen[key].append((number, place, line))
    found: dict[Line, tuple[int, float]] = {}
    for uses in seen.values():
        for index, (number, place, line) in enumerate(uses):
            for other in uses[max(0, index - 2 * NEIGHBOURS) : index + 2 * NEIGHBOURS + 1]:
                if 0 < abs(other[0] - number) <= NEIGHBOURS and abs(other[1] - place) < _DRIFT:
                    found.setdefault(line, (number, place))
    places = sorted(place for _, place in found.values())
    result: list[list[Running]] = [[] for _ in pages]
    shown: set[str] = set()
    for line, (number, place) in sorted(found.items(), key=lambda item: item[1]):
        # A heading may open two pages by chance. Running lines recur on at least a quarter.
        if 4 * sum(abs(other - place) < _DRIFT for other in places) >= len(pages):
            # All that is not the page's number: the same words with another figure are news.
            keys = {key for key in _keys(line, number, body_size) if key.strip("#-0123456789")}
            is_new = shown.isdisjoint(keys) and any(map(str.isalpha, _NUMBER.sub("", line.text)))
            shown |= keys
            result[number].append(Running(line, place > 0, is_new))
    return result


def _candidates(box: Box, lines: list[Line]) -> Iterator[tuple[Line, float]]:
    """Lines in the margins, each with its distance from the top, or minus that from the foot."""
    margin = _MARGIN * (box.bottom - box.top)
    gaps = [b.top - a.bottom > _SET_APART * min(a.size, b.size) for a, b in pairwise(lines)]
    for edge, step in ((box.top, 1), (box.bottom, -1)):
        outer, count = lines[::step][:_MOST_LINES], 0
        for index, (line, is_apart) in enumerate(zip(outer, gaps[::step], strict=False), 1):
            if abs(line.baseline - edge) > margin or len(line.spans) > _MOST_SPANS:
                break
            count = index if is_apart else count
        yield from ((line, line.baseline - edge) for line in outer[:count])


def _keys(line: Line, page: int, body_size: float) -> Iterator[str]:
    """The text, and the text with each number that might be the page's put as its offset."""
    yield line.text
    if SMALL_TYPE * line.size > body_size and any(map(str.isalpha, line.text)):
        return  # "Exercise 4" on one page and "Exercise 5" on the next are headings.
    for number in _NUMBER.finditer(line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        is_apart = any(number[0] == text_of(span.words) for span in line.spans)
        if is_apart:  # Beside it may be the title of a section, which changes too often to recur.
            yield f"#{_value(number[0]) - page}"
        # "Invoice 1001" may follow "Invoice 1000" too, and is content.
        if is_apart or _is_page_number(before, after) or line.size < SMALL_TYPE * body_size:
            yield f"{before}#{_value(number[0]) - page}{after}"


def _is_page_number(before: str, after: str) -> bool:
    if after.endswith(".") and len(after) > 1:  # A sentence.
        return False
    is_parted = not before[-2:].strip().isalnum() and not after[:2].strip().isalnum()
    return bool(is_parted or _PAGE_WORD.search(before) or _TOTAL.match(after))


def _value(number: str) -> int:
    if number.isdecimal():
        return int(number)
    digits = [_ROMAN[letter] for letter in number]
    return sum(-digit if digit < after else digit for digit, after in pairwise([*digits, 0]))

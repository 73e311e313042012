"""Finds headings and their levels, and the headers and footers that repeat from page to page."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from local_websearch_plugins.pdf.lines import BULLET, Line, text_of
from local_websearch_plugins.pdf.links import unmarked
from local_websearch_plugins.pdf.model import SMALL_TYPE, Box, Font, Span, Word
from local_websearch_plugins.pdf.paragraphs import Paragraph
from local_websearch_plugins.pdf.ruled_tables import LEADER

_NUMBER = re.compile(r"(?:(\d{1,2}|[A-Z](?=\.\d))((?:\.\d{1,2})*)\.?|([IVX]{1,5})\.|([A-Z])\.) +")
_CAPTION = re.compile(
    r"(?:fig(?:ure|\.)?|tab(?:le|\.)|chart|exhibit|algorithm|listing|theorem|lemma|proof"
    r"|corollary|proposition|definition|remark)\s*+(?:[A-Z]{0,2}[-.]?\d|[IVX]+\b|\.)",
    re.IGNORECASE,
)
_STANDARD = re.compile(
    r"abstract|references|bibliography|acknowledge?ments?|appendix(?: [a-z])?|introduction"
    r"|conclusions?",
    re.IGNORECASE,
)
"""A paper's unnumbered sections, whose titles are often no larger or bolder than its text."""
_ABSTRACT = re.compile(r"(?:Abstract|ABSTRACT)[.:—–]")
_INITIALS = re.compile(r"[A-Z]\. (?:[A-Z]\. |[\w-]+(?:,| and) [A-Z]\.)")
"""Authors, rather than section A."""
_WORD = re.compile(r"[^\W\d_]{2}")

_LARGER = 1.12
"""Between the first step up from a body size (a tenth) and the second."""
_SMALLEST = 0.88
"""A bold heading may be a step smaller than the body. Labels in figures are smaller still."""
_MOST_LINES = 3
_MOST_CHARACTERS = 160
"""A paper's long title, on three lines."""

NEIGHBOURS = 2
"""A book's left and right pages have different headers, so one recurs two pages on."""

_MARGIN = 0.17
"""The share of a page's height, at each end, that holds them. LaTeX's margins are the widest."""
_MOST_RUNNING_LINES = 3
_MOST_SPANS = 3
"""Left, centre and right. A line with more is a table's header, which each page needs."""
_SET_APART = 0.7
"""Clear space between them and the body, which is more than between its own lines."""
_DRIFT = 3
"""Points by which their place may differ between pages."""
_PAGE_NUMBER = re.compile(r"(?<![A-Za-z\d])(?:\d{1,6}|[ivx]{1,6})(?![A-Za-z\d])")
_PAGE_WORD = re.compile(
    r"(?:\b(?:p[aá]g\w*|p|s|seite|sayfa|sheet|strona|стр\w*)[.:]?|第) ?$", re.IGNORECASE
)
_TOTAL = re.compile(r" ?(?:/|[^\W\d]{2,3}) ?\d+\b")
"""As in "3 of 12", in any language."""
_ROMAN = {"i": 1, "v": 5, "x": 10}


@dataclass(frozen=True, slots=True)
class Body:
    """The type that most of the text is set in."""

    size: float
    font: Font


def body_of(lines: Iterable[Line]) -> Body:
    """Finds the commonest type. Code counts for little, so it wins only where prose is scarce."""
    counts: Counter[tuple[float, Font]] = Counter()
    for line in lines:
        weight = 1 if line.font.monospaced or len(line.spans) > 2 else 10
        counts[round(line.size, 1), line.font] += weight * len(unmarked(line.text))
    return Body(*counts.most_common(1)[0][0]) if counts else Body(1, Font())


def letters(text: str) -> str:
    """Returns a title's bare letters, since a page and its bookmark number and space it apart."""
    number = _NUMBER.match(text)
    return "".join(filter(str.isalpha, text[number.end() if number else 0 :])).casefold()


def bookmarked(text: str, bookmarks: Mapping[str, int]) -> int | None:
    """Returns the level of the bookmark with this title."""
    if text in bookmarks or not bookmarks:
        return bookmarks.get(text)
    wanted = letters(text)
    return next((level for title, level in bookmarks.items() if letters(title) == wanted), None)


def parted(paragraph: Paragraph) -> list[Paragraph]:
    """Splits off any title that runs into the paragraph's first line."""
    first, rest = paragraph.lines[0], paragraph.lines[1:]
    words, title = first.words, first.spans[0].words
    if (label := _ABSTRACT.match(first.text)) and len(label[0]) >= len(words[0].text):
        title, words = words[:1], words[1:]
    elif label:
        title = [replace(words[0], text=label[0])]
        words = [replace(words[0], text=words[0].text[label.end() :]), *words[1:]]
    elif (len(first.spans) > 1 and paragraph.is_apart and not first.bold and _is_run_in(first)) or (
        paragraph.is_apart and (title := _numbered_title(first))
    ):
        words = words[len(title) :]
    else:
        return [paragraph]
    if not words:
        return [paragraph]
    heading = replace(paragraph, lines=[Line([Span(title)])], is_apart=True)
    return [heading, replace(paragraph, lines=[Line([Span(words)]), *rest], is_apart=False)]


def _numbered_title(line: Line) -> list[Word]:
    """Finds a title such as that of "2.1.

    **Lattices.** Let", as journals of mathematics set one.
    """
    number = _NUMBER.match(line.text)
    bold = (
        list(takewhile(lambda word: word.font.bold, line.words[1:])) if number and number[2] else []
    )
    return [line.words[0], *bold] if bold and bold[-1].text.endswith(".") else []


def _is_run_in(line: Line) -> bool:
    title, text = line.spans[:2]
    is_bold = Line([title]).bold and not title.words[-1].text.endswith((".", ":"))
    # LaTeX leaves one em. A list of terms leaves half of one, or whatever aligns them.
    return is_bold and 0.9 < (text.left - title.right) / title.size < 1.4 and len(text.words) > 2


def is_heading(paragraph: Paragraph, body: Body, bookmarks: Mapping[str, int]) -> bool:
    lines = paragraph.lines
    if len(lines) > _MOST_LINES or paragraph.rest:
        return False
    text, first = " ".join(line.text for line in lines), lines[0]
    if len(text) > _MOST_CHARACTERS or not _WORD.search(text) or LEADER.search(text):
        return False
    is_larger = first.size >= _LARGER * body.size
    is_bold = all(line.bold for line in lines) and not body.font.bold
    is_other = all(_face(line.font) != _face(body.font) for line in lines) or text.isupper()
    if (is_larger or is_bold or is_other) and bookmarked(text, bookmarks):
        return True
    if _CAPTION.match(text) or BULLET.match(text) or _is_row(first):
        return False
    if is_larger:
        return not text.endswith((",", ";")) and (len(lines) == 1 or not text.endswith("."))
    if _STANDARD.fullmatch(text.rstrip(".:—–")) and not text.islower():
        return paragraph.is_apart or is_bold
    if not paragraph.is_apart or "=" in text or first.font.monospaced > body.font.monospaced:
        return False
    if first.size < _SMALLEST * body.size and not text.isupper():
        return False
    number = _NUMBER.match(text)
    if text.endswith((",", ";") if number and is_bold else (",", ";", ".")) or _INITIALS.match(
        text
    ):
        return False
    if text[number.end() if number else 0].islower():
        return False
    if number:
        return is_bold or is_other
    return is_bold and len(lines) < _MOST_LINES and not text.endswith(":")


def bylines(found: Mapping[Paragraph, int | None], first_page: Iterable[object]) -> list[Paragraph]:
    """Finds the authors and date under a title, which are large but not set as headings are."""
    opening = [block for block in first_page if isinstance(block, Paragraph) and block in found]
    later = {_style(heading) for heading in found if heading not in opening}
    if not opening or not later:
        return []
    title = max(opening, key=lambda heading: heading.lines[0].size)
    return [
        heading
        for heading in opening
        if heading is not title
        and not (found[heading] or heading.lines[0].bold or _style(heading) in later)
        and not (_NUMBER.match(heading.lines[0].text) and heading.lines[0].text[-1].isalpha())
        and not _STANDARD.match(heading.lines[0].text)
    ]


def levels(headings: Sequence[Paragraph], bookmarks: Sequence[int | None]) -> list[int]:
    """Gives each its bookmark's level, else that of bookmarks in its type, else the type's rank."""
    styles = [_style(heading) for heading in headings]
    known: dict[tuple[float, int, bool], Counter[int]] = {}
    for style, level in zip(styles, bookmarks, strict=True):
        if level:
            known.setdefault(style, Counter())[level] += 1
    ranks, rank = {}, 0
    for style in sorted(set(styles)):
        rank = known[style].most_common(1)[0][0] if style in known else rank + 1
        ranks[style] = rank
    return [min(level or ranks[style], 6) for style, level in zip(styles, bookmarks, strict=True)]


def _face(font: Font) -> str:
    """Names a font's face. TeX has a font for each size of one: CMR9, CMR10."""
    return font.name.rstrip("0123456789") if font.name.startswith(("CM", "SF")) else font.name


def _style(heading: Paragraph) -> tuple[float, int, bool]:
    """Returns a key that sorts headings by size, then by their number's depth, then by weight."""
    line = heading.lines[0]
    number = _NUMBER.match(line.text)
    depth = 0 if not number else 1 if number[4] else (number[2] or "").count(".")
    return -round(line.size), depth, not (line.bold or line.text.isupper())


def _is_row(line: Line) -> bool:
    """Tells whether it is labels side by side, or a line of the contents with its page number."""
    numbered = bool(_NUMBER.match(line.text)) or line.words[0].text[-1].isdigit()
    spans = line.spans[numbered:]
    return any(after.left - before.right > 2 * line.size for before, after in pairwise(spans))


# Running headers and footers.


@dataclass(frozen=True, slots=True)
class Running:
    line: Line
    is_header: bool
    is_new: bool
    """No earlier page had it, and it is more than a page number."""
    page_number: str
    """The number in it that rises from page to page, if any."""


def running_lines(pages: Sequence[tuple[Box, list[Line]]], body_size: float) -> list[list[Running]]:
    """Finds each page's running lines. A page is given as its box and its lines."""
    seen: dict[str, list[tuple[int, float, Line]]] = defaultdict(list)
    for number, (box, lines) in enumerate(pages):
        for line, place in _candidates(box, lines):
            for key in _keys(line, number, body_size):
                seen[key].append((number, place, line))
    found: dict[Line, tuple[int, float]] = {}
    offsets: dict[Line, int] = {}
    for key, uses in seen.items():
        for index, (number, place, line) in enumerate(uses):
            for other in uses[max(0, index - 2 * NEIGHBOURS) : index + 2 * NEIGHBOURS + 1]:
                if 0 < abs(other[0] - number) <= NEIGHBOURS and abs(other[1] - place) < _DRIFT:
                    found.setdefault(line, (number, place))
                    if key != unmarked(line.text) and (offset := re.search(r"#(-?\d+)", key)):
                        offsets[line] = int(offset[1])
    places = sorted(place for _, place in found.values())
    result: list[list[Running]] = [[] for _ in pages]
    shown: set[str] = set()
    for line, (number, place) in sorted(found.items(), key=lambda item: item[1]):
        # A heading may open two pages by chance. Running lines recur on at least a quarter.
        if 4 * sum(abs(other - place) < _DRIFT for other in places) >= len(pages):
            # All that is not the page's number: the same words with another figure are news.
            keys = {key for key in _keys(line, number, body_size) if key.strip("#-0123456789")}
            is_new = shown.isdisjoint(keys) and any(
                map(str.isalpha, _PAGE_NUMBER.sub("", line.text))
            )
            shown |= keys
            result[number].append(
                Running(
                    line,
                    place > 0,
                    is_new,
                    _printed(line, number + offsets[line]) if line in offsets else "",
                )
            )
    return result


def _printed(line: Line, value: int) -> str:
    """Returns a page's number as the line has it, in figures or in Roman numerals."""
    for number in _PAGE_NUMBER.finditer(line.text):
        before, after = line.text[: number.start()], line.text[number.end() :]
        is_apart = any(number[0] == text_of(span.words) for span in line.spans)
        if _value(number[0]) == value and (is_apart or _is_page_number(before, after)):
            return number[0]
    return ""


def _candidates(box: Box, lines: list[Line]) -> Iterator[tuple[Line, float]]:
    """Yields lines in the margins, with their distance from the top, or minus that to the foot."""
    margin = _MARGIN * (box.bottom - box.top)
    gaps = [b.top - a.bottom > _SET_APART * min(a.size, b.size) for a, b in pairwise(lines)]
    for edge, step in ((box.top, 1), (box.bottom, -1)):
        outer, count = lines[::step][:_MOST_RUNNING_LINES], 0
        for index, (line, is_apart) in enumerate(zip(outer, gaps[::step], strict=False), 1):
            if abs(line.baseline - edge) > margin or len(line.spans) > _MOST_SPANS:
                break
            count = index if is_apart else count
        yield from ((line, line.baseline - edge) for line in outer[:count])


def _keys(line: Line, page: int, body_size: float) -> Iterator[str]:
    """Yields the text, and the text with each number that might be the page's put as its offset."""
    yield (text := unmarked(line.text))
    if SMALL_TYPE * line.size > body_size and any(map(str.isalpha, line.text)):
        return  # "Exercise 4" on one page and "Exercise 5" on the next are headings.
    for number in _PAGE_NUMBER.finditer(text):
        before, after = text[: number.start()], text[number.end() :]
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

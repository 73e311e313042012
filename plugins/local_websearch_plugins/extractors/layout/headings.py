"""Tells which paragraphs are headings, and of what level."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile

from local_websearch_plugins.extractors.layout.lines import BULLET, Line
from local_websearch_plugins.extractors.layout.model import Font, Span, Word
from local_websearch_plugins.extractors.layout.paragraphs import Paragraph
from local_websearch_plugins.extractors.layout.tables.cells import LEADER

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


@dataclass(frozen=True, slots=True)
class Body:
    """The type that most of the text is set in."""

    size: float
    font: Font


def body_of(lines: Iterable[Line]) -> Body:
    """Code counts for little, so that it is the body only where there is hardly any prose."""
    counts: Counter[tuple[float, Font]] = Counter()
    for line in lines:
        weight = 1 if line.font.monospaced or len(line.spans) > 2 else 10
        counts[round(line.size, 1), line.font] += weight * len(line.text)
    return Body(*counts.most_common(1)[0][0]) if counts else Body(1, Font())


def letters(text: str) -> str:
    """A page and its bookmark often number and space a heading differently."""
    number = _NUMBER.match(text)
    return "".join(filter(str.isalpha, text[number.end() if number else 0 :])).casefold()


def bookmarked(text: str, bookmarks: Mapping[str, int]) -> int | None:
    """The level of the bookmark with this title."""
    if text in bookmarks or not bookmarks:
        return bookmarks.get(text)
    wanted = letters(text)
    return next((level for title, level in bookmarks.items() if letters(title) == wanted), None)


def parted(paragraph: Paragraph) -> list[Paragraph]:
    """With any title that runs into its first line set apart."""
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
    """As in "2.1. **Lattices.** Let", which is how journals of mathematics set a subsection."""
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
    """The authors and date under a title, which are large but not set as the sections' titles."""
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
    """A bookmark's level, else that of the bookmarks in the same type, else the type's rank."""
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
    """TeX has a font for each size of one face: CMR9, CMR10."""
    return font.name.rstrip("0123456789") if font.name.startswith(("CM", "SF")) else font.name


def _style(heading: Paragraph) -> tuple[float, int, bool]:
    """Sorts from the most prominent: by size, then by the depth of its number, then by weight."""
    line = heading.lines[0]
    number = _NUMBER.match(line.text)
    depth = 0 if not number else 1 if number[4] else (number[2] or "").count(".")
    return -round(line.size), depth, not (line.bold or line.text.isupper())


def _is_row(line: Line) -> bool:
    """Labels side by side, or a line of the contents with its page number."""
    numbered = bool(_NUMBER.match(line.text)) or line.words[0].text[-1].isdigit()
    spans = line.spans[numbered:]
    return any(after.left - before.right > 2 * line.size for before, after in pairwise(spans))

"""Makes Markdown of the words of consecutive pages, step by step, under `[Page N]` markers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile

from local_websearch import Source
from local_websearch_plugins.pdf import headings
from local_websearch_plugins.pdf.aligned_tables import with_tables
from local_websearch_plugins.pdf.columns import Item, regions
from local_websearch_plugins.pdf.headings import running_lines
from local_websearch_plugins.pdf.line_numbers import without_line_numbers
from local_websearch_plugins.pdf.lines import (
    Line,
    is_right_to_left,
    lines_of,
    mend,
    spans_of,
    unwrap,
    with_formulas,
)
from local_websearch_plugins.pdf.links import with_links
from local_websearch_plugins.pdf.model import Box, Page, Span, Table, Word
from local_websearch_plugins.pdf.paragraphs import (
    Listing,
    Paragraph,
    is_small,
    line_spacing,
    paragraphs,
    runs_on,
    with_listings,
    with_notes_in_place,
)
from local_websearch_plugins.pdf.ruled_tables import ruled_tables
from local_websearch_plugins.shared.markdown import fenced, pipe_table

_Block = Paragraph | Listing | Table | str
_BULLET_REACH = 1.5
"""Browsers set a bullet about an em before its item."""


@dataclass(frozen=True, slots=True)
class _Parts:
    page: Page
    tables: list[Table]
    lines: list[Line]
    """Straight across the page, whatever columns it has."""


def to_markdown(
    pages: Sequence[Page], bookmarks: Sequence[Mapping[str, int]] | None = None
) -> list[str]:
    """Returns one text a page. `bookmarks` has the levels of the titles that lead to each.

    It also sets each page's `printed_number`.
    """
    marks = bookmarks or [{}] * len(pages)
    parts = [_parts(page) for page in pages]
    body = headings.body_of(line for part in parts for line in part.lines)
    running = running_lines([(part.page.box, part.lines) for part in parts], body.size)
    blocks: list[list[_Block]] = []
    for part, margins in zip(parts, running, strict=True):
        lines = [line for line in part.lines if all(line is not each.line for each in margins)]
        blocks.append([each.line.text for each in margins if each.is_new and each.is_header])
        blocks[-1] += [*_blocks(part, lines, body), *part.page.asides]
        blocks[-1] += [each.line.text for each in margins if each.is_new and not each.is_header]
    found = {
        block: headings.bookmarked(_one_line(block), titles)
        for page, titles in zip(blocks, marks, strict=True)
        for block in page
        if isinstance(block, Paragraph) and headings.is_heading(block, body, titles)
    }
    for byline in headings.bylines(found, blocks[0] if blocks else ()):
        del found[byline]
    levels = dict(zip(found, headings.levels(list(found), list(found.values())), strict=True))
    for page, margins in zip(pages, running, strict=True):
        page.printed_number = next(filter(None, (each.page_number for each in margins)), "")
    texts = ("".join(_written(page, levels)).strip().replace("~~ ~~", " ") for page in blocks)
    return mend([with_links(text, page.links) for text, page in zip(texts, pages, strict=True)])


def _parts(page: Page) -> _Parts:
    tables, words = ruled_tables(page.words, page.drawing)
    spans = without_line_numbers(spans_of(words))
    return _Parts(page, tables, lines_of(_with_bullets(spans, page.drawing.dots)))


def _with_bullets(spans: list[Span], dots: Sequence[Box]) -> Iterator[Span]:
    for span in spans:
        reach = span.left - _BULLET_REACH * span.size
        for dot in dots:
            if span.top < dot.top < dot.bottom < span.bottom and reach < dot.right < span.left:
                first = span.words[0]
                bullet = Word("•", dot.left, first.left, span.baseline, span.size, first.font)
                bullet.index = first.index
                yield Span([bullet, *span.words])
                break
        else:
            yield span


def _blocks(part: _Parts, lines: list[Line], body: headings.Body) -> list[_Block]:
    items: list[Item] = [*(span for line in lines for span in line.spans), *part.tables]
    is_backward = is_right_to_left("".join(line.text for line in lines))
    columns = regions(items, part.page.drawing.level, right_to_left=is_backward)
    blocks: list[_Block] = []
    for column in columns:
        own = lines_of(i for i in column if isinstance(i, Span)) if len(columns) > 1 else lines
        found = list(_column(own, [i for i in column if isinstance(i, Table)], part.page, body))
        if isinstance(first := found[0], Paragraph):
            # Footnotes may stand between the two halves of a sentence.
            notes = len(list(takewhile(lambda block: is_small(block, body.size), reversed(blocks))))
            last = blocks[-1 - notes] if notes < len(blocks) else None
            while isinstance(last, Paragraph) and last.rest:
                last = last.rest
            if isinstance(last, Paragraph) and runs_on(last, first):
                last.rest = first
                del found[0]
        for block in found:
            blocks += headings.parted(block) if isinstance(block, Paragraph) else [block]
    for block in blocks:
        if is_backward and isinstance(block, Table):
            block.rows = [row[::-1] for row in block.rows]
    return with_notes_in_place(blocks, body.size)


def _column(
    lines: list[Line], tables: list[Table], page: Page, body: headings.Body
) -> Iterator[_Block]:
    right = max((line.right for line in lines), default=0)
    spacing = line_spacing(lines, right)
    # Lines beside a table come before it.
    placed = sorted(
        [*with_tables(with_formulas(lines, page.drawing.level), page.drawing.level), *tables],
        key=lambda i: i.bottom,
    )
    for is_text, group in groupby(placed, key=lambda item: isinstance(item, Line)):
        items = list(group)
        if not is_text:
            yield from (item for item in items if isinstance(item, Table))
            continue
        text = [item for item in items if isinstance(item, Line)]
        prose: list[Line] = []
        for run in with_listings(text, is_typewritten=body.font.monospaced):
            if isinstance(run, Listing):
                yield from paragraphs(prose, spacing, right) if prose else ()
                yield run
                prose = []
            else:
                prose += run
        yield from paragraphs(prose, spacing, right) if prose else ()


def _one_line(paragraph: Paragraph) -> str:
    return unwrap(line.text for line in paragraph.lines)


def _written(blocks: list[_Block], levels: Mapping[Paragraph, int]) -> Iterator[str]:
    margins: list[float] = []  # Of the list items that are open, from the outermost.
    for block in blocks:
        if isinstance(block, Paragraph) and block not in levels and block.is_item:
            line = block.lines[0]
            yield "\n" if margins else "\n\n"
            margins = [*(left for left in margins if left < line.left - line.size), line.left]
            yield "    " * (len(margins) - 1) + block.text()
            continue
        margins = []
        yield "\n\n"
        if isinstance(block, Paragraph):
            yield f"{'#' * levels[block]} {_one_line(block)}" if block in levels else block.text()
        elif isinstance(block, Listing):
            yield fenced(block.text(), "")
        else:
            yield pipe_table(block.rows) if isinstance(block, Table) else block


# Which pages are read, and how they are marked.


def wanted_pages(source: Source, count: int) -> range:
    """Returns the numbers of the pages to read: from the first, if the file ends too soon."""
    first = source.pages.start if source.pages.start <= count else 1
    return range(first, count + 1)[: len(source.pages)]


def marked(texts: Sequence[str], first: int) -> tuple[str, dict[str, int]]:
    """Returns the pages under `[Page N]` markers, and where each `#page=N` lands."""
    pages, anchors, offset = [], {}, 0
    for number, text in enumerate(texts, first):
        pages.append(f"[Page {number}]\n\n{text}".rstrip())
        anchors[f"page={number}"] = offset
        offset += len(pages[-1]) + 2
    return "\n\n".join(pages), anchors

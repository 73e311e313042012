"""Finds the pipe tables of a Markdown text, and reads their headers and cells as plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, pairwise, zip_longest

from local_websearch import blocks, plain_text
from local_websearch_plugins.tables.values import is_missing, looks_like_value

_RULE = re.compile(
    r"^[ \t>]*+(?=.*\|)\|? *+:?-++:? *+(?:\| *+:?-++:? *+)*+\|?[ \t\r]*+$", re.MULTILINE
)
_ROWS = re.compile(r"(?:\n[^\n|]*+\|[^\n]*+)*+")
_BAR = re.compile(r"(?<!\\)((?:\\\\)*+)\|")
_PAGE_BREAK = re.compile(
    r"(?:\s*+[^\n#]{1,120}\n){0,3}\s*+\[Page \d+\](?:\s*+[^\n#]{1,120}\n){0,3}\s*+"
)
"""What may part a table from its rest: a page's marker, and running lines around it."""
_WRAPPED = re.compile(r"(\*{1,3}|`)(?!\s)([^*`]+)\1")
_MARKUP = re.compile(r"[*`\\<]|\]\(")
_UNIT = re.compile(r"\D{1,12}")
_YEAR = re.compile(r"(?:1[89]|20)\d\d")
_SAMPLE_ROWS = 30
"""By which to tell a header from the values under it."""
_LONG_ROWS = 30
"""Excerpts show a shorter table whole, or nearly."""
_LONGEST_NAME = 120
_BATCH_ROWS = 2000
_MOST_COLUMNS = 2000
"""SQLite's limit."""


@dataclass
class Table:
    name: str
    heading: str
    start: int
    end: int
    header: str
    parts: list[str]
    """The lines below the header: of a PDF, those on each page."""

    @cached_property
    def _layout(self) -> tuple[list[str], int]:
        """The columns' titles, and the line at which the values start. The header is line 0."""
        titles = list(map(cell_text, cells_of(self.header)))
        sample = [
            list(map(cell_text, cells_of(line))) for line in islice(self._lines(), 1, _SAMPLE_ROWS)
        ]
        if _is_values(titles, sample):
            return [""] * len(titles), 0
        if sample and _is_second_header(titles, sample[0], sample[1:]):
            return _joined_titles(titles, sample[0]), 2
        return titles, 1

    @property
    def has_header(self) -> bool:
        return self._layout[1] > 0

    @property
    def is_too_wide(self) -> bool:
        return len(self._layout[0]) > _MOST_COLUMNS

    @cached_property
    def columns(self) -> list[str]:
        """The titles, with a name for each that is blank or repeated."""
        names: dict[str, str] = {}
        repeats: dict[str, int] = {}
        for number, title in enumerate(self._layout[0][:_MOST_COLUMNS], 1):
            name = base = " ".join(title.split())[:_LONGEST_NAME].strip() or f"column_{number}"
            while name.lower() in names:
                repeats[base] = repeats.get(base, 1) + 1
                name = f"{base}_{repeats[base]}"
            names[name.lower()] = name
        return list(names.values())

    @cached_property
    def lines(self) -> list[str]:
        """Those of the rows, without the header where a long table repeats it."""
        first = self._layout[1]
        heads = set(islice(self._lines(), first))
        is_long = sum(part.count("\n") for part in self.parts) > 2 * first + 1
        return [
            line for line in islice(self._lines(), first, None) if not (is_long and line in heads)
        ]

    def cells(self, wanted: Sequence[int]) -> list[list[str]]:
        """Returns the plain text of these columns' cells, a list a column."""
        found: list[list[str]] = [[] for _ in wanted]
        # In batches, so that a wide table's other cells are never all held at once.
        for start in range(0, len(self.lines) if wanted else 0, _BATCH_ROWS):
            rows = list(map(_padded_cells, self.lines[start : start + _BATCH_ROWS]))
            for column, at in zip(found, wanted, strict=True):
                column += [row[at].strip() if at < len(row) else "" for row in rows]
        return [
            list(map(cell_text, each)) if _MARKUP.search("".join(each)) else each for each in found
        ]

    def _lines(self) -> Iterator[str]:
        yield self.header
        for part in self.parts:
            yield from (line[0] for line in re.finditer(".+", part))


def tables_of(content: str) -> list[Table]:
    """Returns the tables in order. One that goes on over a PDF's pages is one table."""
    tables: list[Table] = []
    heading = ""
    for block in blocks(content):
        if block.kind == "heading":
            heading = plain_text(content[block.start : block.end].lstrip("# "))
        position = block.start
        while block.kind == "text" and (rule := _RULE.search(content, position, block.end)):
            position = rule.end()
            start = content.rfind("\n", 0, max(rule.start() - 1, 0)) + 1
            header = content[start : rule.start()].rstrip()
            if rule.start() <= block.start or "|" not in header:
                continue
            rows = _ROWS.match(content, position, block.end)
            assert rows  # It matches no rows too.
            position = rows.end()
            if tables and _goes_on(tables[-1], header, content[tables[-1].end : start]):
                tables[-1].parts += [header, rows[0]]
                tables[-1].end = position
            else:
                tables.append(
                    Table(f"t{len(tables) + 1}", heading, start, position, header, [rows[0]])
                )
    return tables


def advice(content: str, offsets: Sequence[int]) -> str | None:
    """Words a note that points to `sql`, if any of these offsets is in a long table.

    With no offsets, nothing matched, and the note is for a page that is mostly one table.
    """
    for table in tables_of(content):
        is_most = not offsets and 2 * (table.end - table.start) > len(content)
        is_met = is_most or any(table.start <= at < table.end for at in offsets)
        if is_met and len(table.lines) > _LONG_ROWS:
            return (
                f"Table {table.name} has {len(table.lines):,} rows. For a maximum, a sum or a "
                f"count, use sql: SELECT … FROM {table.name}. view=tables lists its columns."
            )
    return None


def cells_of(line: str) -> list[str]:
    """Splits a row at its bars, but not at those that are escaped."""
    return [cell.strip() for cell in _padded_cells(line)]


def _padded_cells(line: str) -> list[str]:
    line = line.lstrip(" \t>").rstrip()
    if "\\|" in line:
        return _BAR.sub("\\1\0", line).removeprefix("\0").removesuffix("\0").split("\0")
    return line.removeprefix("|").removesuffix("|").split("|")


def cell_text(cell: str) -> str:
    """Takes out our own marks: links, emphasis of the whole, line breaks and escapes."""
    if "](" in cell or "\\|" in cell or "\\_" in cell or "\\*" in cell:
        cell = plain_text(cell)
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[2]
    return cell.replace("<br>", " ").strip()


def _goes_on(table: Table, header: str, between: str) -> bool:
    """Tells whether a table on the next page is this one's rest, with its header or without."""
    if len(between) > 1000 or not _PAGE_BREAK.fullmatch(between):
        return False
    first = cells_of(header)
    if header == table.header or len(first) != len(cells_of(table.header)):
        return header == table.header
    rows = [cells_of(line) for line in table.parts[-1].rsplit("\n", _SAMPLE_ROWS)[1:]]
    numeric = _value_columns(rows, len(first))
    own = [index for index, cell in enumerate(first) if looks_like_value(cell)]
    return bool(own) and set(own) <= set(numeric) and not _are_years(first, rows[-1])


def _value_columns(rows: list[list[str]], width: int) -> list[int]:
    """Returns the columns whose cells are nearly all numbers or dates."""
    columns = islice(zip_longest(*rows, fillvalue=""), width)
    filled = ([cell for cell in column if not is_missing(cell)] for column in columns)
    return [
        index
        for index, cells in enumerate(filled)
        if cells and 4 * sum(map(looks_like_value, cells)) >= 3 * len(cells)
    ]


def _is_values(titles: list[str], rows: list[list[str]]) -> bool:
    """Tells whether the first row is no header. Years and sizes head columns of numbers too."""
    numeric = _value_columns(rows, len(titles))
    if not numeric or not all(looks_like_value(titles[index]) for index in numeric):
        return False
    if _are_years(titles, rows[0]):
        return False
    shapes = [{re.sub(r"\d+", "0", row[at]) for row in rows if at < len(row)} for at in numeric]
    is_alike = all(
        re.sub(r"\d+", "0", titles[at]) in own for at, own in zip(numeric, shapes, strict=True)
    )
    return is_alike and (numeric[0] == 0 or not all(titles[at].isdecimal() for at in numeric))


def _are_years(titles: list[str], row: list[str]) -> bool:
    pairs = zip(titles, row, strict=False)
    return any(_YEAR.fullmatch(title) and not _YEAR.fullmatch(cell) for title, cell in pairs)


def _is_second_header(titles: list[str], second: list[str], rows: list[list[str]]) -> bool:
    """Tells whether the header goes on in the next row, with units or each column's own title."""
    is_shared = len(set(filter(None, titles[1:]))) < len(titles) - 1
    pairs = list(pairwise(zip(titles, second, strict=False)))
    under = [(left, right) for (above, left), (other, right) in pairs if above and above == other]
    has_no_label = rows and second[0] in ("", titles[0])
    if has_no_label and under and all(a and b and a != b for a, b in under):
        return True
    numeric = [index for index in _value_columns(rows, len(second)) if second[index]]
    if numeric and not second[0] and all(_UNIT.fullmatch(second[at]) for at in numeric):
        return not all(is_missing(second[at]) for at in numeric)
    if not (is_shared and any(titles) and len(numeric) > 1):
        return False
    return _are_years(second, rows[0]) or not any(looks_like_value(second[at]) for at in numeric)


def _joined_titles(shared: list[str], own: list[str]) -> list[str]:
    """Puts each shared title before those under it. A sheet has it only in the first."""
    titles, above = [], ""
    for group, title in zip_longest(shared, own[: len(shared)], fillvalue=""):
        above = group or above
        titles.append(title if above == title else f"{above} {title}".strip())
        above = above if title else ""
    return titles

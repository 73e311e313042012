"""What the formats' preparers share: their result, and the marks that they leave for the writer.

A preparer rewrites a file for anydoc. Where anydoc would not pass something on, such as a
superscript or a chart, the preparer puts a mark in the text, and `markdown` replaces it.
"""

import re
import secrets
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum

_TOKEN = secrets.token_hex(8)
"""No document can hold it."""
SLIDE = f"slide{_TOKEN}"
"""Begins a paragraph that opens a slide. The slide's number follows."""
ROWS = f"rows{_TOKEN}"
"""Begins a cell that stands for rows which were taken out. Their index in `rows` follows."""
SHEET = f"sheet{_TOKEN}"
"""Begins the cell under a sheet's first column and last row. Its index in `sheets` follows."""
BLOCK = f"block{_TOKEN}"
"""Begins a paragraph that stands for ready Markdown. Its index in `blocks` follows."""
SUPERSCRIPT = (f"up{_TOKEN}", f"down{_TOKEN}")
"""Before and after raised text."""
MARK = re.compile(rf"(?:slide|rows|sheet|block){_TOKEN}\d+|(?:up|down){_TOKEN}")
TINY_POINTS = 1
"""Text of this size or less looks like a smudge, and counts as hidden."""

_STAND_INS = range(0xE400, 0xF000)
"""Of Unicode's private area: above LibreOffice's bullets, and below the symbol fonts."""
_PAGE_NUMBER = re.compile(
    r"[-– ]*(?:page )?\d{0,3}(?: ?(?:of|/) ?\d{0,3})?[-– ]*|page", re.IGNORECASE
)


class Gap(Enum):
    """Something in a file that is not read: what to call one, and several."""

    COMMENT = ("comment", "comments")
    EMBEDDED_FILE = ("embedded file", "embedded files")
    HIDDEN_SHEET = ("hidden sheet", "hidden sheets")
    HIDDEN_ROW = ("hidden row", "hidden rows")
    HIDDEN_COLUMN = ("hidden column", "hidden columns")
    HIDDEN_SLIDE = ("hidden slide", "hidden slides")
    CHART = ("chart", "charts")
    SHAPE = ("shape with text", "shapes with text")
    CONTROL = ("form control", "form controls")
    LINK = ("link's address", "links' addresses")
    SYMBOL = ("symbol, shown as \ufffd", "symbols, shown as \ufffd")
    TEXT = ("piece of text of an unknown kind", "pieces of text of an unknown kind")


@dataclass(slots=True)
class CellExtras:
    """What a sheet's cell has that anydoc does not give."""

    text: str | None = None
    """In place of anydoc's."""
    font: str = ""
    is_struck: bool = False
    link: str = ""
    comment: str = ""


@dataclass
class SheetExtras:
    """What a sheet has that anydoc does not give. Rows and columns are counted from 0."""

    name: str
    end: int = 0
    """The row of the `SHEET` mark."""
    hidden_rows: set[int] = field(default_factory=set)
    hidden_columns: set[int] = field(default_factory=set)
    cells: dict[tuple[int, int], CellExtras] = field(default_factory=dict)
    blocks: list[str] = field(default_factory=list)
    """Its text boxes and charts, as Markdown."""

    def cell(self, row: int, column: int) -> CellExtras:
        return self.cells.setdefault((row, column), CellExtras())

    def shown_columns(self) -> Iterator[int]:
        column = 0
        while True:
            if column not in self.hidden_columns:
                yield column
            column += 1


@dataclass
class Prepared:
    """A file made ready for anydoc, and what anydoc would not pass on."""

    body: bytes = b""
    headers: list[str] = field(default_factory=list)
    footers: list[str] = field(default_factory=list)
    rows: list[list[list[str]]] = field(default_factory=list)
    blocks: list[str] = field(default_factory=list)
    appended: list[str] = field(default_factory=list)
    """Markdown that follows the text, since its place there is not known."""
    sheets: list[SheetExtras] = field(default_factory=list)
    stand_ins: dict[str, str] = field(default_factory=dict)
    """For each text, the one character that stands for it."""
    shown: list[str] = field(default_factory=list)
    """The texts that the file shows, to check that none was lost."""
    gaps: Counter[Gap] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    is_cut: bool = False

    def block(self, markdown: str) -> str:
        """Returns the text of a paragraph that the writer will replace with this Markdown."""
        self.blocks.append(markdown)
        return f"{BLOCK}{len(self.blocks) - 1}"

    def stand_in(self, text: str) -> str:
        """Returns one character that the writer will replace with this text.

        In the binary formats, text cannot change its length: its formatting goes by position.
        """
        if text not in self.stand_ins:
            if len(self.stand_ins) == len(_STAND_INS):
                return "\ufffd"
            self.stand_ins[text] = chr(_STAND_INS[len(self.stand_ins)])
        return self.stand_ins[text]


def margin_lines(texts: Iterable[str]) -> list[str]:
    """Returns the lines of headers or footers once each, less those that only number the page."""
    lines = (" ".join(text.split()) for text in texts)
    return list(dict.fromkeys(line for line in lines if not _PAGE_NUMBER.fullmatch(line)))


def tick(*, is_on: bool) -> str:
    return "[x]" if is_on else "[ ]"

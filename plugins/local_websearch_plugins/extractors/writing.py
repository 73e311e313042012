"""The pieces of Markdown that several formats write."""

import io
import re
from collections.abc import Iterable, Sequence

_LINE_BREAK = re.compile(r"\r\n?|\n")
_LOOKS_LIKE_MARKUP = re.compile(r"^(?= {0,3}(?:#{1,6}[ \t]|```|~~~))", re.MULTILINE)
_NO_POWER = re.compile(r"st|nd|rd|th|[ºª®™©°*∗†‡′″'’,.\s]*|TM")
"""Raised, but read the same on the line."""
_SIMPLE_POWER = re.compile(r"[-−–+]?[\w.,]+\s*")


def plain(text: str) -> str:
    """Escapes only what would open a heading or a listing, and so change the outline."""
    return _LOOKS_LIKE_MARKUP.sub(r"\\", text)


def raised(power: str, *, is_followed: bool) -> str:
    """A superscript, as TeX writes it. `is_followed`: a letter or a digit comes right after it."""
    if _NO_POWER.fullmatch(power.strip()):
        return power
    is_clear = _SIMPLE_POWER.fullmatch(power) and (not is_followed or power[-1].isspace())
    return f"^{power}" if is_clear else f"^{{{power}}}"


def pipe_table(rows: Iterable[Sequence[str]]) -> str:
    """The first row is the header."""
    table = io.StringIO()
    for row in rows:
        is_header, cells = not table.tell(), " | ".join(row)
        if cells.count("|") >= len(row) or "\n" in cells or "\r" in cells:
            cells = " | ".join(map(_cell, row))
        table.write(f"| {cells} |\n|{' --- |' * len(row)}" if is_header else f"\n| {cells} |")
    return table.getvalue()


def _cell(value: str) -> str:
    if "|" in value:
        value = value.replace("\\", "\\\\").replace("|", "\\|")
    return _LINE_BREAK.sub("<br>", value)

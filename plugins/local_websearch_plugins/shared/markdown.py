"""The Markdown that every format writes, and documents made of text as it stands."""

import io
import re
from collections.abc import Iterable, Sequence

from local_websearch import Document, Source
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.urls import file_name

_OPENING_CHARACTERS = 20_000  # Room for a README's badges before its title.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n((?:.*\n)*?)\1[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^(title|date)[ \t]*[:=](.*)", re.MULTILINE | re.IGNORECASE)
# Code is matched only so that what it holds is passed over.
_FIRST_HEADING = re.compile(
    r"^ {0,3}(?:(?P<fence>`{3,}+|~{3,}+)[^`\n]*+\n(?s:.*?)(?:^ {0,3}(?P=fence)|\Z)"
    r"|#[ \t](?P<atx>.+)"
    r"|<h1\b[^<>]*+>(?P<html>(?s:.{1,1000}?))</h1>"
    r"|(?P<setext>\S.*+)\n=++[ \t]*+$)",
    re.MULTILINE,
)
_PICTURE = re.compile(
    r"!\[[^\[\]]*+\]\([^()]*+\)|</?(?:a|img|br|b|em|p|div|span|code|picture|source)\b[^<>]*+>"
)
_LINK = re.compile(r"\[([^\[\]]*+)\]\([^()]*+\)")

_BACKTICKS = re.compile(r"`+")
_LINE_BREAK = re.compile(r"\r\n?|\n")
_LOOKS_LIKE_MARKUP = re.compile(r"^(?= {0,3}(?:#{1,6}[ \t]|```|~~~))", re.MULTILINE)
_NO_POWER = re.compile(r"st|nd|rd|th|[ºª®™©°*∗†‡′″'’,.\s]*|TM")
"""Raised, but read the same on the line."""
_SIMPLE_POWER = re.compile(r"[-−–+]?[\w.,]+\s*")


def titled(text: str, *, fallback_title: str) -> Document:
    """Makes a document of Markdown as it stands, with the title and the date that it gives."""
    opening = "\n".join(text[:_OPENING_CHARACTERS].splitlines())
    fields = {}
    if front := _FRONT_MATTER.match(opening):
        fields = {
            key.lower(): value.strip().strip("\"'") for key, value in _FIELD.findall(front[2])
        }
        opening = opening[front.end() :]
    return Document(
        content=text,
        title=_first_heading(opening) or fields.get("title", "").lstrip(">|-") or fallback_title,
        published=iso_date(fields.get("date")),
    )


def _first_heading(markdown: str) -> str:
    for match in _FIRST_HEADING.finditer(markdown):
        if heading := match["atx"] or match["html"] or match["setext"]:
            words = _LINK.sub(r"\1", _PICTURE.sub("", heading)).replace("`", "").split()
            return " ".join(word for word in words if word.strip("#"))
    return ""


def verbatim(source: Source) -> Document:
    """Makes a document of text that is not Markdown, in which a `#` starts no heading."""
    return Document(content=source.text, title=file_name(source.url), outline=())


def escape_blocks(text: str) -> str:
    """Escapes only what would open a heading or a listing, and so change the outline."""
    return _LOOKS_LIKE_MARKUP.sub(r"\\", text)


def raised(power: str, *, is_followed: bool) -> str:
    """Writes a superscript as TeX does. `is_followed`: a letter or a digit comes right after."""
    if _NO_POWER.fullmatch(power.strip()):
        return power
    is_clear = _SIMPLE_POWER.fullmatch(power) and (not is_followed or power[-1].isspace())
    return f"^{power}" if is_clear else f"^{{{power}}}"


def pipe_table(rows: Iterable[Sequence[str]]) -> str:
    """Writes rows of plain text as a table. The first row is the header."""
    table = io.StringIO()
    for row in rows:
        is_header, joined = not table.tell(), "".join(row)
        is_plain = "|" not in joined and "\n" not in joined and "\r" not in joined
        cells = row if is_plain else [_cell(value) for value in row]
        table.write(("" if is_header else "\n") + table_row(cells, is_header=is_header))
    return table.getvalue()


def table_row(cells: Sequence[str], *, is_header: bool = False) -> str:
    """Writes a row of cells that are escaped already. A header is followed by its rule."""
    line = f"| {' | '.join(cells)} |"
    return f"{line}\n|{' --- |' * len(cells)}" if is_header else line


def _cell(value: str) -> str:
    if "|" in value:
        value = value.replace("\\", "\\\\").replace("|", "\\|")
    return _LINE_BREAK.sub("<br>", value)


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = _longer_run(code, 1)
    return f"{ticks} {code} {ticks}"


def fenced(code: str, language: str) -> str:
    fence = _longer_run(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def _longer_run(code: str, least: int) -> str:
    return "`" * max(least, max(map(len, _BACKTICKS.findall(code)), default=0) + 1)

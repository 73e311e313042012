"""Reads a Markdown file: its visible text, its title and its date."""

import re
from dataclasses import replace

from local_websearch import Document
from local_websearch_plugins.shared.dates import iso_date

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
_MUCH_HIDDEN = 300
"""Characters. Less is a linter's switch or the marks around a generated list, and needs no note."""
HIDDEN_NOTE = "Comments and hidden text are left out; mode=raw has them."


def read_markdown(text: str, *, fallback_title: str, may_be_mdx: bool = False) -> Document:
    """Makes a document of Markdown that someone else wrote, less what a renderer would hide."""
    from local_websearch_plugins.shared.webpage.in_markdown import visible_markdown

    content = visible_markdown(text, may_be_mdx=may_be_mdx)
    notes = (HIDDEN_NOTE,) if len(text) - len(content) > _MUCH_HIDDEN else ()
    return replace(titled(content, fallback_title=fallback_title), notes=notes)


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

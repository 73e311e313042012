"""The block structure of Markdown, by character offset."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from local_websearch.api.documents import Heading

_FENCE = re.compile(r"(?:[ \t>]|[-*+:] |\d{1,9}[.)] )*+(`{3,}+(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t]+(\S.*)")
_UNDERLINED = re.compile(r"(\w[^\n]{0,200}+)\n([=-])\2{2,}+[ \r]*+(?:\n|\Z)")
_TARGET = r"\((?:[^()\s]|\([^()\s]*+\))*+\)"
_LINK = re.compile(rf"!?\[([^\[\]]*+)\]{_TARGET}")
_IMAGE = re.compile(rf"!\[(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+\]{_TARGET}")
_CODE_SPAN = r"(?<!`)(`++)(?:[^`\n]++|(?!\1(?!`))`++){0,50}?\1(?!`)"
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_CODE_OR_LINK = re.compile(rf"\\.|{_CODE_SPAN}|\[((?:[^\[\]]|\[[^\[\]]*+\])*+)\]{_TARGET}")


@dataclass(frozen=True, slots=True)
class Block:
    """A run of lines. `end` is the offset after its last character, without the line break."""

    kind: Literal["text", "heading", "code"]
    start: int
    end: int


def blocks(content: str) -> Iterator[Block]:
    """Headings, whole fenced code blocks, and runs of other lines between blank ones."""
    start, end, offset, fence = -1, 0, 0, ""
    for line in content.split("\n"):
        line_start, line_end = offset, offset + len(line.rstrip())
        offset += len(line) + 1
        if fence:
            end = line_end
            bare = line.lstrip(" \t>").rstrip()
            if bare.startswith(fence) and not bare.strip(fence[0]):
                yield Block("code", start, end)
                start, fence = -1, ""
            continue
        opened, heading = _FENCE.match(line), _HEADING.match(line)
        if start >= 0 and (opened or heading or line_end == line_start):
            yield Block("text", start, end)
            start = -1
        if heading:
            yield Block("heading", line_start, line_end)
        elif line_end > line_start:
            start, end = line_start if start < 0 else start, line_end
            fence = opened[1] if opened else ""
    if start >= 0:
        yield Block("code" if fence else "text", start, end)


def headings(content: str) -> tuple[Heading, ...]:
    found = []
    for block in blocks(content):
        if block.kind == "heading" and (match := _HEADING.match(content, block.start, block.end)):
            title = plain(match[2]).replace("`", "")
            title = title.rstrip("#").rstrip() if title.rstrip("#").endswith(" ") else title
            found.append(Heading(title=title, level=len(match[1]), start_index=block.start))
        elif block.kind == "text" and (match := _UNDERLINED.match(content, block.start, block.end)):
            level = 1 if match[2] == "=" else 2
            found.append(
                Heading(title=plain(match[1].strip()), level=level, start_index=block.start)
            )
    return tuple(found)


def plain(markdown: str) -> str:
    """Without link targets and escapes, which are noise to a ranker and in a snippet."""
    for _ in ("image", "the link around it"):
        markdown = _LINK.sub(r"\1", markdown) if "](" in markdown else markdown
    return _ESCAPE.sub(r"\1", markdown) if "\\" in markdown else markdown


def readable(markdown: str) -> str:
    """As `plain`, but for quoting: images go altogether, and code stays exactly as it is."""
    if "](" not in markdown and "\\" not in markdown:
        return markdown
    parts, done = list[str](), 0
    for block in blocks(markdown):
        if block.kind == "code":
            parts += _without_links(markdown[done : block.start]), markdown[block.start : block.end]
            done = block.end
    return "".join([*parts, _without_links(markdown[done:])]).rstrip()


def _without_links(prose: str) -> str:
    def shown(match: re.Match[str]) -> str:
        if match[2] is not None:
            return _without_links(match[2])
        # An escaped bar is all that keeps a table's cell whole.
        return match[0] if match[1] or match[0] == "\\|" else _ESCAPE.sub(r"\1", match[0])

    return _CODE_OR_LINK.sub(shown, _IMAGE.sub("", prose))

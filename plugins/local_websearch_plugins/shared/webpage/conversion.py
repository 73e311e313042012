"""All of an element as Markdown, through markdownify."""

import re
from typing import Any

from bs4 import BeautifulSoup, Tag
from markdownify import ATX, MarkdownConverter
from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage import syntax, tags
from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.listings import read_listing
from local_websearch_plugins.shared.webpage.nodes import anchor_of
from local_websearch_plugins.shared.webpage.tables import Rows, data_rows, pipe_table

# markdownify recurses, so deeper elements are hung from an ancestor halfway up.
_DEEPEST = 120
_CONVERTED = tags.HEADINGS | frozenset(
    "a b blockquote dd del dt em hr i ol p q s strong ul".split()  # noqa: SIM905
)
# An anchor rides through the conversion as a Unicode noncharacter, its number and another.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_MARK = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_SPACES = re.compile(r"\s+")


def convert(root: LexborNode, links: Links) -> tuple[str, dict[str, int]]:
    """The Markdown, and the start of the line on which each id lands."""
    copy = _Copy(root, links)
    marked = _Converter(copy.tables).convert_soup(copy.soup)
    anchors: dict[str, int] = {}
    lines, offset = [], 0
    for line in marked.strip().split("\n"):
        for number in _MARK.findall(line):
            for name in copy.marked[int(number)]:
                anchors.setdefault(name, offset)
        lines.append(_MARK.sub("", line))
        offset += len(lines[-1]) + 1
    content = "\n".join(lines)
    for name in copy.waiting:
        anchors.setdefault(name, content.rfind("\n") + 1)
    return content, anchors


class _Copy:
    """The elements that bear on Markdown, copied into the tree that markdownify reads."""

    def __init__(self, root: LexborNode, links: Links) -> None:
        self.soup = BeautifulSoup("", "html.parser")
        self.tables: list[Rows] = []
        self.marked: list[list[str]] = []
        self.waiting: list[str] = []
        self._links = links
        self._cells: set[int] = set()
        self._numbers: dict[int, int] = {}
        self._path: list[Tag] = [self.soup]
        pending: list[LexborNode | Tag] = [root]  # A Tag stands for its own end.
        while pending:
            node = pending.pop()
            if isinstance(node, Tag):
                self._close(node)
            elif node.is_text_node:
                self._write(syntax.escape_text(_SPACES.sub(" ", node.text_content or "")))
            elif node.is_element_node:
                pending.extend(self._element(node))

    def _element(self, node: LexborNode) -> list[LexborNode | Tag]:
        """Copy an element, and return what is left to do for it, last first."""
        tag = node.tag or ""
        if name := anchor_of(node):
            self.waiting.append(name)
        if tag == "pre":
            self._listing(node)
        elif tag == "img":
            self._write(syntax.image(node, self._links))
        elif tag == "br":
            self._path[-1].append(self.soup.new_tag("br"))
        elif tag not in tags.WITHOUT_PROSE:
            children = list(node.iter(include_text=True))[::-1]
            if (copy := self._counterpart(node, tag)) is None:
                return [*children]
            if len(self._path) > _DEEPEST:
                del self._path[_DEEPEST // 2 :]
            self._path[-1].append(copy)
            self._path.append(copy)
            return [copy, *children]
        return []

    def _counterpart(self, node: LexborNode, tag: str) -> Tag | None:
        new = self.soup.new_tag
        if tag == "a":
            target = self._links.target(node.attrs.get("href"))
            return new("a", href=target) if target else None
        if tag == "ol":
            self._numbers |= syntax.item_numbers(node)
        if tag == "li":
            number = self._numbers.get(node.mem_id)
            return new("li", marker="- " if number is None else f"{number}. ")
        if tag == "table" and (rows := data_rows(node)):
            self.tables.append(rows)
            self._cells.update(cell.mem_id for row in rows for cell in row)
            return new("table", number=str(len(self.tables) - 1))
        if node.mem_id in self._cells:
            return new("td", key=str(node.mem_id))
        if tag in tags.CODE:  # markdownify drops links inside code.
            return None if node.css_first("a[href]") else new("code")
        if tag in _CONVERTED:
            return new(tag)
        return new("div") if tag in tags.BLOCK_LEVEL else None

    def _close(self, copy: Tag) -> None:
        if self._path[-1] is copy:
            self._path.pop()
        elif copy.name == "div":
            self._path[-1].append(self.soup.new_tag("br"))

    def _mark(self, names: list[str]) -> str:
        if not names:
            return ""
        self.marked.append(names)
        return f"{_OPEN}{len(self.marked) - 1}{_CLOSE}"

    def _write(self, text: str) -> None:
        text = text.replace(_OPEN, "")
        if words := text.rstrip():
            text = words + self._mark(self.waiting) + text[len(words) :]
            self.waiting = []
        parent = self._path[-1]
        if parent.contents and isinstance(last := parent.contents[-1], str) and last[-1:] == " ":
            text = text.lstrip(" ")
        if text:
            parent.append(text)

    def _listing(self, node: LexborNode) -> None:
        listing = read_listing(node)
        lines = listing.code.replace(_OPEN, "").split("\n")
        if any(lines):
            for name, line in listing.anchors:
                lines[min(line, len(lines) - 1)] += self._mark([name])
            copy = self.soup.new_tag("pre", language=listing.language + self._mark(self.waiting))
            copy["code"], self.waiting = "\n".join(lines), []
            self._path[-1].append(copy)


class _Converter(MarkdownConverter):
    """markdownify, with the links, listings and tables that `blocks` writes."""

    def __init__(self, tables: list[Rows]) -> None:
        super().__init__(heading_style=ATX)
        self._tables = tables
        self._cells: dict[int, str] = {}

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return syntax.escape_line(text)

    def convert_a(self, el: Any, text: str, parent_tags: set[str]) -> str:
        label = text.strip()
        if not label or "_noformat" in parent_tags or "\n\n" in label or label.startswith("#"):
            return text
        return text.replace(label, syntax.link(" ".join(label.split()), el["href"]), 1)

    def convert_br(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return " " if "_inline" in parent_tags else "\n"

    def convert_pre(self, el: Any, text: str, parent_tags: set[str]) -> str:
        if "_inline" in parent_tags:
            return f" {syntax.code_span(' '.join(el['code'].split()))} "
        return f"\n\n{syntax.fenced(el['code'], el['language'])}\n\n"

    def convert_li(self, el: Any, text: str, parent_tags: set[str]) -> str:
        """markdownify's own counts the items before each, which is quadratic."""
        return _hanging(el["marker"], text)

    def convert_dd(self, el: Any, text: str, parent_tags: set[str]) -> str:
        return _hanging(": ", text)

    def convert_td(self, el: Any, text: str, parent_tags: set[str]) -> str:
        self._cells[int(el["key"])] = text
        return ""

    def convert_table(self, el: Any, text: str, parent_tags: set[str]) -> str:
        rows = self._tables[int(el["number"])]
        lines = pipe_table(rows, lambda cell: self._cells.pop(cell.mem_id, ""))
        return "\n\n".join(["", *filter(None, (text.strip(), "\n".join(filter(None, lines)))), ""])


def _hanging(marker: str, text: str) -> str:
    first, *rest = text.strip().split("\n")
    lines = [marker + first, *(line and " " * len(marker) + line for line in rest)]
    return "\n".join(lines) + "\n" if first else ""

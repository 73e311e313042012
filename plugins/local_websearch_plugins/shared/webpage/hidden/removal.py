"""Takes out of a page the text that a person looking at it would never see.

Such text is where instructions aimed at a model get planted. What a reader can open, such as a
tab or a collapsed section, is content, and so is what the page shows as it loads.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.hidden.judge import find_hidden, is_site
from local_websearch_plugins.shared.webpage.hidden.styles import Concealment
from local_websearch_plugins.shared.webpage.nodes import ancestors, class_of, clear
from local_websearch_plugins.shared.webpage.sheet import StyleSheet
from local_websearch_plugins.shared.webpage.tags import CELLS, WITHOUT_PROSE

REVEALED = (
    "The page shows no text of its own without scripts; this is text that it marks as hidden."
)
MUCH_HIDDEN = (
    "Most of the page's text is marked as hidden, and is left out. "
    "mode=render lets its scripts show it; mode=raw has the markup."
)

_FURNITURE = WITHOUT_PROSE | {"a", "aside", "button", "dialog", "footer", "header", "label", "nav"}
_FURNITURE_NAME = re.compile(r"cookie|consent|modal|dialog|popup|menu|nav|drawer", re.IGNORECASE)
_PAGE_PARTS = 'main, [role="main"], article, h1, h2, h3'
_SLOGAN = 150
"""The most text that a page shows while it loads, outside its furniture: a sentence or two."""
_PARAGRAPH = 60
"""Shorter pieces of text are labels and messages, which pages hide by the dozen."""
_LONG_PAGE = 3_000
"""A page that gives this much has shown its content, and what it hides need not be measured."""
_PLACEHOLDER = re.compile(r"\W*+(?:(?:loading|please wait)\W*+)?", re.IGNORECASE)

_Nodes = set[LexborNode]


@dataclass(frozen=True, slots=True)
class Removal:
    is_revealed: bool
    """The page was blank, so what it hides until it loads was kept."""
    removed: list[tuple[LexborNode | None, LexborNode]]
    """Each after its former parent."""

    def notes(self, shown: int) -> tuple[str, ...]:
        """What a reader who gets `shown` characters should know."""
        if self.is_revealed:
            return (REVEALED,)
        if shown > _LONG_PAGE:
            return ()
        roots = (node for parent, node in self.removed if _may_be_content(node, parent))
        texts = (node.text_content or "" for root in roots for node in _nodes(root, set()))
        prose = sum(length for text in texts if (length := len(text.strip())) >= _PARAGRAPH)
        return (MUCH_HIDDEN,) if prose > max(shown, 2 * _SLOGAN) else ()


def remove_hidden(
    elements: Elements, sheet: StyleSheet, title: str, *, may_reveal: bool
) -> Removal:
    """A page that is blank until its scripts run has its text in `<noscript>` or in a hidden
    wrapper, and that text stays. The amount never counts, so none can outweigh a short page.
    """
    body = elements.body
    found = find_hidden(elements, sheet)
    hidden, fallbacks = set(found), set(elements.tagged("noscript"))
    is_revealed = False
    if may_reveal and (hidden or fallbacks) and _own_text(body, hidden | fallbacks) <= _SLOGAN:
        if fallbacks:
            for fallback in fallbacks:
                _parse_inside(elements, fallback)
            elements.refresh()
            hidden = set(found := find_hidden(elements, StyleSheet(elements)))
        outermost = [n for n in _nodes(body, hidden | fallbacks) if n.is_element_node]
        stand_ins = {n for n in outermost if n in fallbacks and _is_more_than_notice(n, hidden)}
        wrappers = {n for n in outermost if n in hidden and n.css_first(_PAGE_PARTS)}
        if _own_text(body, hidden | fallbacks, _FURNITURE - {"header", "aside"}):
            stand_ins = set(filter(is_site, stand_ins))
            wrappers = {n for n in wrappers if is_site(n) or _is_seen_article(n, found[n], title)}
        fallbacks -= stand_ins
        if is_revealed := bool(wrappers and not stand_ins):
            # The class that hides a wrapper while the page loads may hide its parts as well.
            waiting = {name for wrapper in wrappers for name in class_of(wrapper).split()}
            hidden -= wrappers | {n for n in hidden if waiting & set(class_of(n).split())}
    gone = (node for node in hidden | fallbacks if node.is_element_node)
    if links := {link.mem_id for node in gone for link in node.css("a")}:
        elements.links = [link for link in elements.links if link[0].mem_id not in links]
    for fallback in fallbacks:
        _take_out(elements, fallback)
    removed = [(node.parent, _take_out(elements, node)) for node in hidden - fallbacks]
    return Removal(is_revealed, removed)


def _parse_inside(elements: Elements, fallback: LexborNode) -> None:
    """To a parser that expects scripts, what is inside `<noscript>` is only text."""
    parsed = elements.create("div")
    parsed.inner_html = fallback.text()
    clear(fallback)
    fallback.insert_child(parsed, move=True)


def _take_out(elements: Elements, node: LexborNode) -> LexborNode:
    """A cell keeps its column, and an id keeps its place for links that lead to it."""
    if node.tag in CELLS or (node.is_element_node and node.id and node.tag not in ("img", "input")):
        names = {"class": f"{class_of(node)} {node.id} {node.attrs.get('role')}"}
        return elements.create(node.tag or "div", *node.iter(include_text=True), **names)
    node.decompose(recursive=False)
    return node


def _may_be_content(node: LexborNode, parent: LexborNode | None) -> bool:
    if node.tag not in ("div", "section", "article", "main", "p"):
        return False
    around = (node, parent, *islice(ancestors(parent), 2)) if parent else (node,)
    names = (f"{each.tag} {class_of(each)} {each.id} {each.attrs.get('role')}" for each in around)
    return not _FURNITURE_NAME.search(" ".join(names))


def _nodes(
    root: LexborNode, hidden: _Nodes, furniture: frozenset[str] = _FURNITURE
) -> Iterator[LexborNode]:
    """The nodes under a root, less furniture and the insides of hidden ones."""
    pending = [root.first_child]
    while pending:
        if (node := pending.pop()) is not None:
            pending.append(node.next)
            if node.tag not in furniture:
                yield node
                if node not in hidden:
                    pending.append(node.first_child)


def _own_text(root: LexborNode, hidden: _Nodes, furniture: frozenset[str] = _FURNITURE) -> int:
    """How much text shows outside the furniture, counted until it is more than a slogan."""
    length = 0
    for node in _nodes(root, hidden, furniture):
        text = (node.text_content or "").strip()
        if text and node not in hidden and not _PLACEHOLDER.fullmatch(text):
            length += len(text)
            if length > _SLOGAN:
                break
    return length


def _is_more_than_notice(fallback: LexborNode, hidden: _Nodes) -> bool:
    """Most say only "Please enable JavaScript"."""
    return bool(fallback.css_first(_PAGE_PARTS)) or _own_text(fallback, hidden) > _SLOGAN


def _is_seen_article(wrapper: LexborNode, how: Concealment, title: str) -> bool:
    """It is hidden only from screen readers, as an animated text is, and has the page's title."""
    heading = wrapper.css_first("h1") if how is Concealment.UNSPOKEN else None
    words = " ".join(heading.text().split()) if heading else ""
    return bool(words) and title.startswith(words)

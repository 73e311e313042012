"""Takes out of a page the text that a person looking at it would never see.

Such text is where instructions aimed at a model get planted. What a reader can open, such as a
tab or a collapsed section, is content, and so is what the page shows as it loads.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.css import (
    ConcealingRules,
    Concealment,
    StyleSheet,
    backdrop,
    concealment,
    look_alike,
    text_colour,
)
from local_websearch_plugins.html.links import called_notes
from local_websearch_plugins.html.nodes import (
    CELLS,
    HEADINGS,
    TARGET_ATTRIBUTES,
    WITHOUT_PROSE,
    WRAPPERS,
    Elements,
    ancestors,
    class_of,
    clear,
    element_after,
    element_before,
    enclosing,
    short_text,
)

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

# Frameworks define these in style sheets that we do not fetch.
_FOLDING_CLASSES = frozenset({"hidden", "d-none", "is-hidden"})
_SCREEN_READER_CLASSES = frozenset(
    {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only"}
)
_SHOWN_WHEN_WIDE = re.compile(r"\b(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table|contents)")
_SHOWN_INLINE = re.compile(r"display\s*:\s*+(?!none)|opacity\s*:\s*1|visibility\s*:\s*visible")
_OPENABLE = re.compile(
    r"(?<![a-z])tab(?:s|bed|pane|panel|content|item)?(?![a-z])|accordion|collaps|expand|spoiler"
    r"|faq|disclosure|toggle|(?:read|show)[-_]?more|carousel|swiper|(?<![a-z])slide(?![a-z])"
)
_TAB_SET = re.compile(
    r"(?<![a-z])tab(?:s|bed|[-_]*content|[-_]*panels|[-_]*container)|accordion|code-?group"
)
_OPENER_CLASS = re.compile(
    r"toggle|collapsible|(?:read|show)[-_]?more"
    r"|(?:accordion|faq|spoiler)[\w-]{0,20}(?:head|title|trigger|button|btn|question)"
)
_ON_CLICK = frozenset({"onclick", "@click", "x-on:click", "v-on:click"})
_SWITCHED = frozenset({"x-show", "x-collapse", "v-show"})
_FADES_IN = frozenset({"data-w-id", "data-aos", "data-sal", "data-framer-appear-id"})
_ROOTS = ("html", "body")
_WHOLE_PAGE = 'main, [role="main"], article, h1'
_DIALOGS = 'dialog[open], [role="dialog"], [role="alertdialog"], [aria-modal="true"]'
_DIALOGS_SEARCHED = 50
"""Each costs a walk to the root, so a page cannot be allowed thousands."""
_SITE_CLASSES, _SITE_LINKS, _SITE_SAMPLE = 20, 5, 1000
"""The least that a designed page has in its first elements, and far more than a remark needs."""
_CLASSES_WITHOUT_LINKS = 60
"""A product's description has few links, and is told by three times as many classes."""
_CLOSED = (Concealment.FOLDED, Concealment.TRANSPARENT, Concealment.UNSPOKEN)
"""The ways in which a note waits to be opened."""

Hidden = dict[LexborNode, Concealment]

_LONGEST, _WORDS, _WORDS_WITH_FIGURE = 24, 2, 5
"""Room for "Not included" or "4.5 out of 5 stars", but not for an instruction."""
_LONGEST_LABEL = 300
"""A label is read once for each figure under it, so only its start is."""
_TOKEN = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d]+")
_FIGURE = re.compile(r"\d")
_MEANINGFUL = re.compile(r"[^\W_]|[✓✔✗✘✅❌★]")
_NO_ORNAMENT = re.compile(r"[✓✔✗✘✅❌]|[$€£¥₹₺] ?\d|\d ?[%€₺]")

_Hidden = dict[LexborNode, Concealment]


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
    """Takes the hidden elements out of the page.

    A page that is blank until its scripts run has its text in `<noscript>` or in a hidden wrapper,
    and that text stays. The amount never counts, so none can outweigh a short page.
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
    """Parses what is inside `<noscript>`, which to a parser that expects scripts is only text."""
    parsed = elements.create("div")
    parsed.inner_html = fallback.text()
    clear(fallback)
    fallback.insert_child(parsed, move=True)


def _take_out(elements: Elements, node: LexborNode) -> LexborNode:
    """Removes an element, and returns what was removed.

    A cell keeps its column, and an id keeps its place for links that lead to it.
    """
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
    """Whether a `<noscript>` says more than "Please enable JavaScript"."""
    return bool(fallback.css_first(_PAGE_PARTS)) or _own_text(fallback, hidden) > _SLOGAN


def _is_seen_article(wrapper: LexborNode, how: Concealment, title: str) -> bool:
    """Whether a wrapper has the page's title, and is hidden only from screen readers."""
    heading = wrapper.css_first("h1") if how is Concealment.UNSPOKEN else None
    words = " ".join(heading.text().split()) if heading else ""
    return bool(words) and title.startswith(words)


def find_hidden(elements: Elements, sheet: StyleSheet) -> Hidden:
    return _Judge(elements, sheet).hidden()


def is_site(node: LexborNode) -> bool:
    """Whether an element has the markup of a whole designed page, as a planted remark does not."""
    classes = {class_of(each) for each in islice(node.traverse(), _SITE_SAMPLE)}
    if len(classes) >= _CLASSES_WITHOUT_LINKS:
        return True
    return len(classes) >= _SITE_CLASSES and len(node.css("a[href]")) >= _SITE_LINKS


class _Judge:
    def __init__(self, elements: Elements, sheet: StyleSheet) -> None:
        self._elements = elements
        self._body = elements.body
        self._rules = ConcealingRules(sheet)

    def hidden(self) -> Hidden:
        found: Hidden = {}
        for node, how in self._concealed():
            if not _may_hold_text(node, how) or self._comes_into_view(node, how):
                continue
            if how is Concealment.ILLEGIBLE and _may_reset_font(node):
                found |= {each: how for each in node.iter(include_text=True) if each.is_text_node}
            elif found.get(node, Concealment.UNSPOKEN) is Concealment.UNSPOKEN:
                found[node] = how
        closed = [node for node, how in found.items() if how in _CLOSED]
        notes = called_notes(self._elements, closed, found)
        for node in (*notes, *sole_copies(found), *self._behind_modal(found)):
            found.pop(node, None)
        return found

    def _behind_modal(self, hidden: Hidden) -> list[LexborNode]:
        """Finds the page behind an open dialog, which is marked as hidden from screen readers."""
        unspoken = (node for node, how in hidden.items() if how is Concealment.UNSPOKEN)
        pages = [node for node in unspoken if node.tag != "span" and node.css_first(_WHOLE_PAGE)]
        for dialog in self._body.css(_DIALOGS)[:_DIALOGS_SEARCHED] if pages else ():
            if hidden.keys().isdisjoint((dialog, *ancestors(dialog))):
                return pages
        return []

    def _concealed(self) -> Iterator[tuple[LexborNode, Concealment]]:
        elements = self._elements
        for node in elements.having("aria-hidden", "true"):
            if node.tag not in ("a", "svg"):
                yield node, Concealment.UNSPOKEN
        closed = (node for node in elements.tagged("dialog") if "open" not in node.attrs)
        for node in (*elements.having("hidden"), *elements.having("popover"), *closed):
            if node.attrs.get("hidden") != "until-found":
                yield node, Concealment.FOLDED
        backdrops: dict[int, str | None] = {}
        for style, nodes in elements.by_value("style").items():
            if how := concealment(style):
                yield from ((node, how) for node in nodes)
            elif colour := text_colour(style):
                alike = (node for node in nodes if look_alike(colour, backdrop(node, backdrops)))
                yield from ((node, Concealment.ILLEGIBLE) for node in alike)
        named = elements.of_class(self._rules.classes | _FOLDING_CLASSES | _SCREEN_READER_CLASSES)
        if self._rules.ids:
            named += [node for node in self._body.css("[id]") if node.id in self._rules.ids]
        yield from ((node, how) for node in named if (how := self._by_rule(node)))

    def _by_rule(self, node: LexborNode) -> Concealment | None:
        classes = class_of(node)
        if _SHOWN_WHEN_WIDE.search(classes) or _SHOWN_INLINE.search(node.attrs.get("style") or ""):
            return None
        if not _SCREEN_READER_CLASSES.isdisjoint(classes.split()):
            return Concealment.DISPLACED
        if not _FOLDING_CLASSES.isdisjoint(classes.split()):
            return Concealment.FOLDED
        return self._rules.concealment(node)

    def _comes_into_view(self, node: LexborNode, how: Concealment) -> bool:
        if how in (Concealment.DISPLACED, Concealment.ILLEGIBLE):
            return False
        attributes = node.attributes
        if how is Concealment.TRANSPARENT and (_FADES_IN & attributes.keys() or is_site(node)):
            return True
        if attributes.get("role") == "tabpanel" or (
            node.id and node.id in self._opened_by_controls
        ):
            return True
        if _OPENABLE.search(f"{attributes.get('class')} {node.id}".lower()):
            return True
        if not _SWITCHED.isdisjoint(attributes):
            return True
        return node.tag in ("div", "section", "dd", "pre") and (
            _is_in_tab_set(node) or _follows_opener(node)
        )

    @cached_property
    def _opened_by_controls(self) -> set[str]:
        elements = self._elements
        values = [value for name in TARGET_ATTRIBUTES for value in elements.by_value(name)]
        names = ("aria-controls", "data-toggle", "data-bs-toggle")
        values += (node.attrs.get("href") or "" for name in names for node in elements.having(name))
        return {target.lstrip("#") for value in values for target in value.split()}


def _may_hold_text(node: LexborNode, how: Concealment) -> bool:
    """Whether a concealed element may hold text to remove.

    An icon is seen, though it is not spoken. The body is hidden only until it has loaded.
    """
    if how is not Concealment.UNSPOKEN or node.tag in ("img", "input"):
        return node.tag not in _ROOTS
    if node.first_child is None or node.tag in _ROOTS:
        return False
    return short_text(node) != "" or bool(node.css_first("img, iframe, video, text"))


def _may_reset_font(node: LexborNode) -> bool:
    return any("class" in c.attrs or "style" in c.attrs for c in node.iter() if c.is_element_node)


def _is_in_tab_set(node: LexborNode) -> bool:
    """Whether an element is a panel of a set of tabs.

    Its parent is named so, or holds a row of like panels and comes right after their tabs.
    """
    if (parent := node.parent) is None:
        return False
    if _TAB_SET.search(class_of(parent).lower()):
        return True
    tabs = element_before(parent)
    if tabs is None or not (
        tabs.attrs.get("role") == "tablist" or _TAB_SET.search(class_of(tabs).lower())
    ):
        return False
    return any(n and n.tag == node.tag for n in (element_before(node), element_after(node)))


def _follows_opener(node: LexborNode) -> bool:
    """Whether an element is in or right after something to click, which names no other target."""
    if node.parent is not None and "aria-expanded" in node.parent.attrs:
        return True
    before = element_before(node)
    for _ in range(2):  # The control may be wrapped, as in `<h3><button>`.
        if before is None or "aria-controls" in before.attrs:
            break
        classes = class_of(before).lower()
        if "aria-expanded" in before.attrs or _OPENER_CLASS.search(classes):
            return True
        if before.tag == "button" and (
            _OPENABLE.search(classes) or not _ON_CLICK.isdisjoint(before.attributes)
        ):
            return True
        children = list(islice(before.iter(), 2))
        if before.tag in HEADINGS and any(_OPENER_CLASS.search(class_of(c)) for c in children):
            return True
        before = children[0] if len(children) == 1 and children[0].is_element_node else None
    return False


def sole_copies(hidden: _Hidden) -> Iterator[LexborNode]:
    """Yields the hidden elements without which a value would be lost."""
    paired: set[LexborNode] = set()
    labelled: set[tuple[LexborNode, str]] = set()
    for seen in (node for node, how in hidden.items() if how is Concealment.UNSPOKEN):
        value = _value(seen)
        beside = [node for node in (element_before(seen), element_after(seen)) if node]
        twins = (n for n in beside if hidden.get(n) is Concealment.DISPLACED and n not in paired)
        if spoken := next(twins, None):
            # The spoken figure is plain, where the visible one may be set in pieces or as stars.
            if _FIGURE.search(_value(spoken)):
                yield spoken
            elif _MEANINGFUL.search(value):
                yield seen
            else:
                continue
            paired |= {seen, spoken}
        elif not beside and _NO_ORNAMENT.search(value):
            paired.add(seen)
            shown = seen.parent and short_text(seen.parent, hidden)
            if value not in (shown or "").split():
                yield seen
        elif _FIGURE.search(value) and (holder := _label_holder(seen, value)):
            shown = short_text(holder, hidden) or ""
            if (holder, value) not in labelled and (holder == seen or not _says(shown, value)):
                labelled.add((holder, value))
                paired.add(seen)
                yield seen
    filled = set(map(_cell_of, paired))
    for node, how in hidden.items():
        if how in (Concealment.UNSPOKEN, Concealment.DISPLACED):
            cell = _cell_of(node)
            if cell and cell not in filled and _value(node) and short_text(cell, hidden) == "":
                filled.add(cell)
                yield node


def _label_holder(node: LexborNode, value: str) -> LexborNode | None:
    """The element around a figure whose label speaks it, which is why it is not spoken itself."""
    around = (node, *islice(ancestors(node), WRAPPERS))
    labels = ((each, each.attrs.get("aria-label") or "") for each in around)
    return next((each for each, label in labels if _says(label[:_LONGEST_LABEL], value)), None)


def _says(text: str, value: str) -> bool:
    return f" {' '.join(_TOKEN.findall(value))} " in f" {' '.join(_TOKEN.findall(text))} "


def _value(node: LexborNode) -> str:
    """An element's text, if it is too short to be an instruction."""
    text = short_text(node) or ""
    most = _WORDS_WITH_FIGURE if _FIGURE.search(text) else _WORDS
    return text if len(text) <= _LONGEST and len(text.split()) <= most else ""


def _cell_of(node: LexborNode) -> LexborNode | None:
    return enclosing(node, CELLS)

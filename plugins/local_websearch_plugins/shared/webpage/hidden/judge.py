"""Decides which elements are hidden, and which of those a reader can bring into view."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import TARGET_ATTRIBUTES, Elements
from local_websearch_plugins.shared.webpage.footnotes import called_notes
from local_websearch_plugins.shared.webpage.hidden.rules import ConcealingRules
from local_websearch_plugins.shared.webpage.hidden.styles import (
    Concealment,
    backdrop,
    concealment,
    look_alike,
    text_colour,
)
from local_websearch_plugins.shared.webpage.hidden.values import sole_copies
from local_websearch_plugins.shared.webpage.nodes import (
    ancestors,
    class_of,
    element_after,
    element_before,
    short_text,
)
from local_websearch_plugins.shared.webpage.sheet import StyleSheet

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
_CLOSED = (Concealment.FOLDED, Concealment.TRANSPARENT, Concealment.UNSPOKEN)
"""The ways in which a note waits to be opened."""

Hidden = dict[LexborNode, Concealment]


def find_hidden(elements: Elements, sheet: StyleSheet) -> Hidden:
    return _Judge(elements, sheet).hidden()


def is_site(node: LexborNode) -> bool:
    """It has the markup of a whole designed page, as a planted remark does not."""
    classes = {class_of(each) for each in islice(node.traverse(), _SITE_SAMPLE)}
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
        """While a dialog is open, the page behind it is marked as hidden from screen readers."""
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
    """An icon is seen, though it is not spoken. The body is hidden only until it has loaded."""
    if how is not Concealment.UNSPOKEN or node.tag in ("img", "input"):
        return node.tag not in _ROOTS
    if node.first_child is None or node.tag in _ROOTS:
        return False
    return short_text(node) != "" or bool(node.css_first("img, iframe, video, text"))


def _may_reset_font(node: LexborNode) -> bool:
    return any("class" in c.attrs or "style" in c.attrs for c in node.iter() if c.is_element_node)


def _is_in_tab_set(node: LexborNode) -> bool:
    """Its parent is named so, or holds a row of like panels and comes right after their tabs."""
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
    """It comes right after something to click, which names no other target."""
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
        before = children[0] if len(children) == 1 and children[0].is_element_node else None
    return False

"""Takes out of a page the text that a person looking at it would never see.

Such text is where instructions aimed at a model get planted. What a reader can open, such as a
tab or a collapsed section, is content, and so is what the page shows as it loads.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.shared.webpage.nodes import (
    ancestors,
    class_of,
    clear,
    element_after,
    element_before,
)
from local_websearch_plugins.shared.webpage.styles import (
    Concealment,
    StyleSheet,
    backdrop,
    concealment,
    text_colour,
)
from local_websearch_plugins.shared.webpage.tags import WITHOUT_PROSE
from local_websearch_plugins.shared.webpage.values import sole_copies

REVEALED = (
    "The page shows no text of its own without scripts; this is text that it marks as hidden."
)

# Frameworks define these in style sheets that we do not fetch.
_FOLDING_CLASSES = frozenset({"hidden", "d-none", "is-hidden"})
_SCREEN_READER_CLASSES = frozenset(
    {"sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only"}
)
_CONVENTIONAL = '[class*="hidden"], [class*="r-only"], .screen-reader-text, .d-none'
"""Matches at least the classes above."""
_FEW_CLASSES = 6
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
_OPENERS = "[aria-controls], [data-target], [data-bs-target], [data-toggle], [data-bs-toggle]"
_ON_CLICK = frozenset({"onclick", "@click", "x-on:click", "v-on:click"})
_SWITCHED = frozenset({"x-show", "x-collapse", "v-show"})
_FADES_IN = frozenset({"data-w-id", "data-aos", "data-sal", "data-framer-appear-id"})
_FURNITURE = WITHOUT_PROSE | {"a", "aside", "button", "footer", "header", "label", "nav"}
_PAGE_PARTS = 'main, [role="main"], article, h1, h2, h3'
_WHOLE_PAGE = 'main, [role="main"], article, h1'
_DIALOGS = 'dialog[open], [role="dialog"], [role="alertdialog"], [aria-modal="true"]'
_DIALOGS_SEARCHED = 50
_SLOGAN = 150
"""The most text that a page shows while it loads, outside its furniture."""
_SITE_CLASSES, _SITE_LINKS, _SITE_SAMPLE = 20, 5, 1000
_PLACEHOLDER = re.compile(r"\W*+(?:(?:loading|please wait)\W*+)?", re.IGNORECASE)


def remove_hidden(tree: LexborHTMLParser, body: LexborNode) -> tuple[str, ...]:
    """Remove what is hidden, and return the notes that the reader should get.

    A page that is blank until its scripts run has its text in `<noscript>` or in a hidden wrapper,
    and that text stays. The amount of hidden text never counts, so none can outweigh a short page.
    """
    hidden = _Judge(tree, body).hidden()
    fallbacks = set(body.css("noscript"))
    notes: tuple[str, ...] = ()
    if (hidden or fallbacks) and _own_text(body, hidden | fallbacks) <= _SLOGAN:
        if fallbacks:
            for fallback in fallbacks:
                _parse_inside(tree, fallback)
            hidden = _Judge(tree, body).hidden()
        outermost = [n for n in _outside_furniture(body, hidden | fallbacks) if n.is_element_node]
        stand_ins = {n for n in outermost if n in fallbacks and _is_more_than_notice(n, hidden)}
        wrappers = {n for n in outermost if n in hidden and n.css_first(_PAGE_PARTS)}
        if _own_text(body, hidden | fallbacks, _FURNITURE - {"header", "aside"}):
            stand_ins, wrappers = set(filter(_is_site, stand_ins)), set(filter(_is_site, wrappers))
        fallbacks -= stand_ins
        if wrappers and not stand_ins:
            # The class that hides a wrapper while the page loads may hide its parts as well.
            waiting = {name for wrapper in wrappers for name in class_of(wrapper).split()}
            hidden -= wrappers | {n for n in hidden if waiting & set(class_of(n).split())}
            notes = (REVEALED,)
    for node in hidden | fallbacks:
        _empty(node)
    return notes


def _parse_inside(tree: LexborHTMLParser, fallback: LexborNode) -> None:
    """To a parser that expects scripts, what is inside `<noscript>` is only text."""
    parsed = tree.create_node("div")
    parsed.inner_html = fallback.text()
    clear(fallback)
    fallback.insert_child(parsed, move=True)


def _empty(node: LexborNode) -> None:
    """A cell keeps its column, and an id keeps its place for links that lead to it."""
    if node.tag in ("td", "th") or (node.is_element_node and node.id and node.tag != "img"):
        clear(node)
    else:
        node.decompose(recursive=False)


def _outside_furniture(
    root: LexborNode, hidden: set[LexborNode], furniture: frozenset[str] = _FURNITURE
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


def _own_text(
    root: LexborNode, hidden: set[LexborNode], furniture: frozenset[str] = _FURNITURE
) -> int:
    """How much text shows outside the furniture, counted until it is more than a slogan."""
    length = 0
    for node in _outside_furniture(root, hidden, furniture):
        if node in hidden:
            continue
        if (text := node.text_content) and not _PLACEHOLDER.fullmatch(text):
            length += len(text.strip())
        if length > _SLOGAN:
            break
    return length


def _is_more_than_notice(fallback: LexborNode, hidden: set[LexborNode]) -> bool:
    """Most say only "Please enable JavaScript"."""
    return bool(fallback.css_first(_PAGE_PARTS)) or _own_text(fallback, hidden) > _SLOGAN


def _is_site(node: LexborNode) -> bool:
    """It has the markup of a whole designed page, as a planted remark does not."""
    classes = {class_of(each) for each in islice(node.traverse(), _SITE_SAMPLE)}
    return len(classes) >= _SITE_CLASSES and len(node.css("a[href]")) >= _SITE_LINKS


class _Judge:
    def __init__(self, tree: LexborHTMLParser, body: LexborNode) -> None:
        self._body = body
        styles = (style for style in tree.tags("style") if _is_in_force(style))
        self._sheet = StyleSheet("\n".join(style.text() for style in styles))

    def hidden(self) -> set[LexborNode]:
        found: dict[LexborNode, Concealment] = {}
        for node, how in self._concealed():
            if not _may_hold_text(node) or self._comes_into_view(node, how):
                continue
            if how is Concealment.ILLEGIBLE and _may_reset_font(node):
                found |= {each: how for each in node.iter(include_text=True) if each.is_text_node}
            elif found.get(node, Concealment.UNSPOKEN) is Concealment.UNSPOKEN:
                found[node] = how
        return found.keys() - {*sole_copies(found), *self._behind_modal(found)}

    def _behind_modal(self, hidden: dict[LexborNode, Concealment]) -> list[LexborNode]:
        """While a dialog is open, the page behind it is marked as hidden from screen readers."""
        unspoken = (node for node, how in hidden.items() if how is Concealment.UNSPOKEN)
        pages = [node for node in unspoken if node.tag != "span" and node.css_first(_WHOLE_PAGE)]
        for dialog in self._body.css(_DIALOGS)[:_DIALOGS_SEARCHED] if pages else ():
            if hidden.keys().isdisjoint((dialog, *ancestors(dialog))):
                return pages
        return []

    def _concealed(self) -> Iterator[tuple[LexborNode, Concealment]]:
        for node in self._body.css(
            '[hidden], [aria-hidden="true" i]:not(a, svg), dialog:not([open])'
        ):
            attributes = node.attrs
            if "hidden" not in attributes and node.tag != "dialog":
                yield node, Concealment.UNSPOKEN
            elif attributes.get("hidden") != "until-found":
                yield node, Concealment.FOLDED
        backdrops: dict[int, str | None] = {}
        verdicts: dict[str, tuple[Concealment | None, str | None]] = {}
        for node in filter(_may_hold_text, self._body.css("[style]")):
            style = node.attrs.get("style") or ""
            if style not in verdicts:
                verdicts[style] = concealment(style), text_colour(style)
            how, colour = verdicts[style]
            if how or (colour and colour == backdrop(node, backdrops)):
                yield node, how or Concealment.ILLEGIBLE
        for node in filter(_may_hold_text, self._named_in_rules()):
            if how := self._by_rule(node):
                yield node, how

    def _named_in_rules(self) -> Iterator[LexborNode]:
        suspects = self._sheet.classes | _FOLDING_CLASSES | _SCREEN_READER_CLASSES
        selector = "[class]"
        if len(self._sheet.classes) <= _FEW_CLASSES:  # Then the parser finds them sooner.
            named = (f'[class~="{name}"]' for name in self._sheet.classes)
            selector = ", ".join((_CONVENTIONAL, *named))
        for node in self._body.css(selector):
            if not suspects.isdisjoint((node.attrs["class"] or "").split()):
                yield node
        if self._sheet.ids:
            yield from (node for node in self._body.css("[id]") if node.id in self._sheet.ids)

    def _by_rule(self, node: LexborNode) -> Concealment | None:
        classes = class_of(node)
        if _SHOWN_WHEN_WIDE.search(classes) or _SHOWN_INLINE.search(node.attrs.get("style") or ""):
            return None
        if not _SCREEN_READER_CLASSES.isdisjoint(classes.split()):
            return Concealment.DISPLACED
        if not _FOLDING_CLASSES.isdisjoint(classes.split()):
            return Concealment.FOLDED
        return self._sheet.concealment(node)

    def _comes_into_view(self, node: LexborNode, how: Concealment) -> bool:
        if how in (Concealment.DISPLACED, Concealment.ILLEGIBLE):
            return False
        attributes = node.attributes
        if how is Concealment.TRANSPARENT and (_FADES_IN & attributes.keys() or _is_site(node)):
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
        names = ("aria-controls", "data-target", "data-bs-target", "href")
        values = (node.attrs.get(name) or "" for node in self._body.css(_OPENERS) for name in names)
        return {target.lstrip("#") for value in values for target in value.split()}


def _may_hold_text(node: LexborNode) -> bool:
    """Most hidden elements are empty icons. The body is hidden only until the page has loaded."""
    return node.tag == "img" if node.first_child is None else node.tag != "body"


def _is_in_force(style: LexborNode) -> bool:
    media = style.attrs.get("media") or ""
    return "print" not in media and "max-width" not in media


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

"""Moves each tab's label to the top of its panel, since all the panels are written in a row."""

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    children,
    clear,
    element_after,
    is_on_page,
    prepend,
    short_text,
)
from local_websearch_plugins.shared.webpage.tags import LABEL

_TAB_ROWS = frozenset(
    """nav-pills nav-tabs tab tab-bar tab-buttons tab-header tab-headers tab-labels tab-links
    tab-list tab-nav tab-titles tabbed-labels tablist tabs tabs-header tabs-list tabs-nav
    tabs__list ui-tabs-nav""".split()  # noqa: SIM905
)
_PANELS = ("div", "section", "article", "li")
_PANEL_CLASSES = ("tab", "tab-content", "tab-item", "tab-pane", "tab-panel")
_TITLES = ("data-title", "data-label", "data-tab-title", "data-name")
_MOST_TITLE_WORDS = 4
"""Nobody may see an attribute, so it has room for a name and not for an instruction."""
_TARGETS = ("aria-controls", "data-bs-target", "data-target", "href", "data-tab")
_LONGEST_LABEL = 80
"""A tab has room for a few words. With more, the elements are panels and not their tabs."""


def label_panels(elements: Elements) -> None:
    rows = dict.fromkeys((*elements.having("role", "tablist"), *elements.of_class(_TAB_ROWS)))
    declared = (*elements.by_value("role").get("tab", ()), *elements.having("data-toggle", "tab"))
    rows |= dict.fromkeys(filter(None, (tab.parent for tab in declared)))
    labels: dict[LexborNode, str] = {}
    by_id: dict[str | None, LexborNode] = {}
    for row in rows:
        tabs = _tabs(row)
        if len(tabs) < 2 or not all(map(_label, tabs)) or not is_on_page(row):
            continue
        by_id = by_id or {node.id: node for node in reversed(elements.body.css("[id]"))}
        panels = _named_panels(tabs, by_id) or _following_panels(row, tabs)
        for tab, panel in zip(tabs, panels, strict=False):
            if panel not in labels and panel.text(strip=True) and not _is_above(tab, panel):
                labels[panel] = _label(tab)
                clear(tab)
    for panel in (*elements.having("role", "tabpanel"), *elements.of_class(_PANEL_CLASSES)):
        title = next(filter(None, map(panel.attrs.get, _TITLES)), "")  # A script makes its tab.
        if 0 < len(title.split()) <= _MOST_TITLE_WORDS and panel.text(strip=True):
            labels.setdefault(panel, title[:_LONGEST_LABEL])
    for panel, label in labels.items():
        prepend(panel, elements.create(LABEL, elements.create("b", label)))


def _tabs(row: LexborNode) -> list[LexborNode]:
    """The row may hold its panels as well."""
    inside = [node for node in children(row) if node.tag != "input"]
    controls = [node for node in inside if node.tag in ("button", "label")]
    return row.css("[role=tab]") or controls or inside


def _label(tab: LexborNode) -> str:
    text = short_text(tab) or ""
    return text if len(text) <= _LONGEST_LABEL else ""


def _is_above(tab: LexborNode, panel: LexborNode) -> bool:
    """As in an accordion, where the label is in its place already."""
    after = element_after(tab)
    return after is not None and after.mem_id == panel.mem_id


def _named_panels(tabs: list[LexborNode], by_id: dict[str | None, LexborNode]) -> list[LexborNode]:
    panels = []
    for tab in tabs:
        names = (node.attrs.get(name) for node in (tab, *children(tab)) for name in _TARGETS)
        found = (by_id.get(name.removeprefix("#")) for name in names if name)
        if (panel := next(filter(None, found), None)) is None or panel.tag not in _PANELS:
            return []
        panels.append(panel)
    return panels if len(set(panels)) == len(tabs) else []


def _following_panels(row: LexborNode, tabs: list[LexborNode]) -> list[LexborNode]:
    """As many boxes as there are tabs, after their row or its wrapper."""
    if any(link.attrs["href"] and link.attrs["href"][0] != "#" for link in row.css("a[href]")):
        return []  # These tabs are other pages.
    node: LexborNode | None = tabs[-1] if element_after(tabs[-1]) else row
    for _ in range(WRAPPERS):
        if node is None:
            break
        after = node
        following: list[LexborNode] = []
        while len(following) <= len(tabs) and (sibling := element_after(after)):
            following.append(after := sibling)
        if following:
            declared = [panel for box in following for panel in box.css("[role=tabpanel]")]
            alike = [box for box in following if box.tag == following[0].tag]
            for panels in (declared, alike, children(following[0])):
                if len(panels) == len(tabs) and all(panel.tag in _PANELS for panel in panels):
                    return _in_order(panels, tabs)
            if node.mem_id != tabs[-1].mem_id:
                break
        node = node.parent
    return []


def _in_order(panels: list[LexborNode], tabs: list[LexborNode]) -> list[LexborNode]:
    by_tab = {panel.attrs.get("aria-labelledby"): panel for panel in panels}
    is_named = all(tab.id and tab.id in by_tab for tab in tabs)
    return [by_tab[tab.id] for tab in tabs] if is_named else panels

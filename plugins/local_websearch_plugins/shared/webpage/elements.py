"""Finds the elements of a page in one pass, on behalf of all the steps that look for some."""

from collections.abc import Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL

_TAGS = frozenset(
    """audio base canvas code dialog dt embed footer frame h1 header iframe img input link listing
    math m:math meta mjx-container mml:math nav noscript object pre q rt script select style sub sup
    svg table template textarea time title video xmp""".split()  # noqa: SIM905
)
FORMULA_ATTRIBUTES = ("data-math", "data-tex", "data-latex", "data-formula", "data-equation")
TARGET_ATTRIBUTES = (
    "aria-controls",
    "data-target",
    "data-bs-target",
    "popovertarget",
    "commandfor",
)
"""By these a control names what it opens."""
_ATTRIBUTES = frozenset(
    (
        "aria-hidden",
        "data-bs-toggle",
        "data-toggle",
        "hidden",
        "itemprop",
        "popover",
        "role",
        "style",
    )
).union(FORMULA_ATTRIBUTES, TARGET_ATTRIBUTES)

_BARE = frozenset({"br", "circle", "link", "meta", "path", "rect", "script", "source", "use"})
"""Many, with long attributes that say nothing of the text."""

_Groups = dict[str, list[LexborNode]]


class Elements:
    """The elements as they were at the last `refresh`: some may since have left the page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self.body = tree.body or tree.create_node("body")  # A frameset has none.
        self.refresh()

    def refresh(self) -> None:
        by_tag: _Groups = {tag: [] for tag in _TAGS}
        by_class: _Groups = {}
        by_attribute: dict[str, _Groups] = {name: {} for name in _ATTRIBUTES}
        self._by_tag, self._by_class, self._by_attribute = by_tag, by_class, by_attribute
        self.box_classes: dict[int, str] = {}
        """Those of the block-level elements, by `mem_id`."""
        self.links: list[tuple[LexborNode, str, str | None]] = []
        """Each with its `href` and its `rel`."""
        links = self.links
        is_ordinary, box_classes = _ATTRIBUTES.isdisjoint, self.box_classes
        for node in self.tree.root.traverse() if self.tree.root else ():
            if (tag := node.tag) in by_tag:
                by_tag[tag].append(node)
            if (tag in _BARE and node.first_child is None) or not (attributes := node.attributes):
                continue
            if tag == "a" and (href := attributes.get("href")):
                links.append((node, href, attributes.get("rel")))
            if names := attributes.get("class"):
                if tag in BLOCK_LEVEL:
                    box_classes[node.mem_id] = names
                if names in by_class:
                    by_class[names].append(node)
                else:
                    by_class[names] = [node]
                if len(attributes) == 1:
                    continue
            if not is_ordinary(attributes):
                for name in _ATTRIBUTES.intersection(attributes):
                    by_attribute[name].setdefault(attributes[name] or "", []).append(node)
        self._index_classes()

    def _index_classes(self) -> None:
        self.classes: dict[str, list[str]] = {}
        """Each class, with the values of the attribute in which it occurs."""
        add = self.classes.setdefault
        for value in self._by_class:
            for name in value.split():
                add(name, []).append(value)
        self._class_text = " ".join(self.classes).lower()

    def tagged(self, *tags: str) -> list[LexborNode]:
        """In the page's order, for each tag in turn."""
        found = []
        for tag in tags:
            found += self._by_tag[tag]
        return found

    def by_value(self, attribute: str) -> _Groups:
        return self._by_attribute[attribute]

    def having(self, attribute: str, *parts: str) -> Iterator[LexborNode]:
        """Those with the attribute. With `parts`, its value must contain one, in any case."""
        for value, nodes in self._by_attribute[attribute].items():
            if not parts or any(map(value.lower().__contains__, parts)):
                yield from nodes

    def of_class(self, names: Iterable[str]) -> list[LexborNode]:
        values = {value: None for name in names for value in self.classes.get(name, ())}
        return [node for value in values for node in self._by_class[value]]

    def class_containing(self, *parts: str) -> list[LexborNode]:
        """Those with a class that contains one of these, in any case."""
        found = [part for part in parts if part in self._class_text]
        return self.of_class([n for part in found for n in self.classes if part in n.lower()])

    def create(self, tag: str, /, *children: str | LexborNode, **attributes: str) -> LexborNode:
        """A new element. Nodes among its children are moved into it."""
        element = self.tree.create_node(tag)
        for name, value in attributes.items():
            element.attrs[name] = value
        for child in children:
            element.insert_child(child, move=True)
        return element

    def wrap_contents(self, node: LexborNode, tag: str) -> LexborNode:
        wrapper = self.create(tag, *node.iter(include_text=True))
        node.insert_child(wrapper, move=True)
        return wrapper

"""Finds the elements of a page in a few passes, on behalf of all the steps that look for some."""

from collections import defaultdict
from collections.abc import Iterator, Set

from selectolax.lexbor import LexborHTMLParser, LexborNode

_TAGS = """a audio base canvas code dialog dt embed frame h1 iframe img input link listing math meta
mjx-container noscript object ol pre q rt script style sub sup svg table template textarea title
video xmp""".split()  # noqa: SIM905
FORMULA_ATTRIBUTES = ("data-math", "data-tex", "data-latex", "data-formula", "data-equation")
_ATTRIBUTES = ("aria-hidden", "hidden", "itemprop", "popover", "role", "style", *FORMULA_ATTRIBUTES)
_ANY_TAG = ", ".join(_TAGS)
_ANY_ATTRIBUTE = ", ".join(f"[{name}]" for name in _ATTRIBUTES)

_Groups = dict[str, list[LexborNode]]


class Elements:
    """The elements as they were at the last `refresh`: some may since have left the page."""

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self.body = tree.body or tree.create_node("body")  # A frameset has none.
        self.refresh()

    def refresh(self) -> None:
        self._by_tag: _Groups = {tag: [] for tag in _TAGS}
        for node in self.tree.css(_ANY_TAG):
            self._by_tag[node.tag or ""].append(node)
        self._by_attribute: dict[str, _Groups] = {name: defaultdict(list) for name in _ATTRIBUTES}
        for node in self.body.css(_ANY_ATTRIBUTE):
            for name, value in node.attributes.items():
                if name in self._by_attribute:
                    self._by_attribute[name][value or ""].append(node)
        self._by_class: _Groups = defaultdict(list)
        for node in self.body.css("[class]"):
            self._by_class[node.attrs["class"] or ""].append(node)
        self.classes = frozenset(" ".join(self._by_class).split())
        self._class_text = " ".join(self.classes).lower()

    def tagged(self, *tags: str) -> list[LexborNode]:
        """In the page's order, for each tag in turn."""
        return [node for tag in tags for node in self._by_tag[tag]]

    def by_value(self, attribute: str) -> _Groups:
        return self._by_attribute[attribute]

    def having(self, attribute: str, *parts: str) -> Iterator[LexborNode]:
        """Those with the attribute. With `parts`, its value must contain one, in any case."""
        for value, nodes in self._by_attribute[attribute].items():
            if not parts or any(map(value.lower().__contains__, parts)):
                yield from nodes

    def of_class(self, names: Set[str]) -> list[LexborNode]:
        if not (names := self.classes & names):
            return []
        groups = self._by_class.items()
        return [n for value, nodes in groups if not names.isdisjoint(value.split()) for n in nodes]

    def class_containing(self, *parts: str) -> list[LexborNode]:
        """Those with a class that contains one of these, in any case."""
        if not (found := [part for part in parts if part in self._class_text]):
            return []
        groups = ((value.lower(), nodes) for value, nodes in self._by_class.items())
        return [n for value, nodes in groups if any(map(value.__contains__, found)) for n in nodes]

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

"""A parsed page's elements: their families, an index of them, and small questions and changes."""

import re
from collections.abc import Container, Iterable, Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch import LimitError

TEX = "x-tex"
"""Our own element, which holds a formula as TeX between its dollar signs."""
LABEL = "x-label"
"""Our own block, which names what follows it, as a tab does its panel."""
EMBED = "x-embed"
"""Our own stand-in for a frame, a player or a drawing. It has a `kind`, an `alt` and a `src`."""
EMBED_KINDS = frozenset({"Audio", "Frame", "Image", "Video"})

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

BLOCK_LEVEL = HEADINGS | frozenset(
    f"""address article aside blockquote body caption center dd details dialog dir div dl dt
    fieldset figcaption figure footer form header hgroup hr legend li main menu nav noscript ol p
    pre search section summary table tbody td tfoot th thead tr ul {LABEL}""".split()
)

WITHOUT_PROSE = frozenset(
    """audio canvas datalist embed iframe input map noembed noframes object rp script select style
    svg template textarea title video""".split()  # noqa: SIM905
)
"""Whatever text is inside these is not shown as text."""

CODE_TAGS = frozenset({"code", "kbd", "samp", "tt"})
CELLS = frozenset({"td", "th"})

_FEW_NODES = 24
"""A label or a value has fewer. The bound keeps questions about nested elements linear."""
WRAPPERS = 3
"""How many elements may wrap a thing and still count as part of it: `<td><div><span><svg>`."""

_TAGS = frozenset(
    """audio base canvas code del dialog dt embed footer frame h1 header iframe img input ins link
    listing math m:math meta mjx-container mml:math nav noscript object pre q rt script select small
    style sub sup svg table template textarea time title video xmp""".split()  # noqa: SIM905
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
        "author",
        "data-bs-toggle",
        "data-diff",
        "data-toggle",
        "hidden",
        "itemprop",
        "itemtype",
        "popover",
        "role",
        "style",
    )
).union(FORMULA_ATTRIBUTES, TARGET_ATTRIBUTES)

_BARE = frozenset(
    "br circle line link meta path polygon polyline rect script source stop use".split()  # noqa: SIM905
)
"""Many, with long attributes that say nothing of the text."""

_Groups = dict[str, list[LexborNode]]

MOST_DEPTH = 5_000
"""Ten times what Chromium lays out, and still parsed in a twentieth of a second."""
_PIECE = re.compile(r"(?:<[^<]*+){1,250}+")
"""So many tags parse in no time however they nest. The limit is exact to within that many."""


def class_of(node: LexborNode) -> str:
    return (node.attrs.get("class") or "") if node.is_element_node else ""


def anchor_of(node: LexborNode) -> str | None:
    """The name by which a `#fragment` leads to an element."""
    return node.id or (node.attrs.get("name") if node.tag == "a" else None)


def element_before(node: LexborNode) -> LexborNode | None:
    sibling = node.prev
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.prev
    return sibling


def element_after(node: LexborNode) -> LexborNode | None:
    sibling = node.next
    while sibling is not None and not sibling.is_element_node:
        sibling = sibling.next
    return sibling


def ancestors(node: LexborNode) -> Iterator[LexborNode]:
    """Yields the elements around a node, innermost first."""
    parent = node.parent
    while parent is not None and parent.is_element_node:
        yield parent
        parent = parent.parent


def enclosing(node: LexborNode, tags: Container[str], reach: int = WRAPPERS) -> LexborNode | None:
    """The nearest of its first few ancestors that has one of these tags."""
    for _ in range(reach):
        if (parent := node.parent) is None or parent.tag in tags:
            return parent
        node = parent
    return None


def is_on_page(node: LexborNode) -> bool:
    """Whether it is still there, and so was not inside something hidden."""
    return any(up.tag == "html" for up in ancestors(node))


def children(node: LexborNode) -> list[LexborNode]:
    return [child for child in node.iter() if child.is_element_node]


def prepend(node: LexborNode, first: str | LexborNode) -> None:
    if node.first_child is None:
        node.insert_child(first, move=True)
    else:
        node.first_child.insert_before(first, move=True)


def short_text(root: LexborNode, without: Container[LexborNode] = ()) -> str | None:
    """The text of an element that holds only a few nodes. A larger one is not read."""
    pieces: list[str] = []
    pending = [root.first_child]
    for _ in range(2 * _FEW_NODES):
        if not pending:
            return " ".join("".join(pieces).split())
        if (node := pending.pop()) is not None:
            pending.append(node.next)
            if node.is_text_node:
                pieces.append(node.text_content or "")
            elif node.tag != "svg" and node not in without:
                pending.append(node.first_child)
    return None


def clear(node: LexborNode) -> None:
    """Remove what is inside an element. The element stays, and so does the place of its id."""
    for child in list(node.iter(include_text=True)):
        child.decompose(recursive=False)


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
        self._class_names = list(self.classes)
        self._class_text = " ".join(self.classes).lower()

    def tagged(self, *tags: str) -> list[LexborNode]:
        """Lists the elements of each tag in turn, in the page's order."""
        found = []
        for tag in tags:
            found += self._by_tag[tag]
        return found

    def by_value(self, attribute: str) -> _Groups:
        return self._by_attribute[attribute]

    def having(self, attribute: str, *parts: str) -> Iterator[LexborNode]:
        """Yields the elements with an attribute, whose value holds one of `parts` if given."""
        for value, nodes in self._by_attribute[attribute].items():
            if not parts or any(map(value.lower().__contains__, parts)):
                yield from nodes

    def assign(self, node: LexborNode, attribute: str, value: str) -> None:
        """Sets an attribute, so that later steps find the element by it."""
        node.attrs[attribute] = value
        self._by_attribute[attribute].setdefault(value, []).append(node)

    def of_class(self, names: Iterable[str]) -> list[LexborNode]:
        values = {value: None for name in names for value in self.classes.get(name, ())}
        return [node for value in values for node in self._by_class[value]]

    def class_containing(self, *parts: str) -> list[LexborNode]:
        """Lists the elements with a class that contains one of these, in any case."""
        return self.of_class(self.class_names_containing(*parts))

    def class_names_containing(self, *parts: str) -> list[str]:
        """Lists the classes that contain one of these, by searching them all as one text."""
        text, found = self._class_text, []
        for part in parts:
            number = done = 0
            while (place := text.find(part, done)) >= 0:
                number += text.count(" ", done, place)
                found.append(self._class_names[number])
                done = place + len(part)
        return found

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


def check_depth(html: str) -> None:
    if (tags := html.count("<")) <= MOST_DEPTH or tags - html.count("</") <= MOST_DEPTH:
        return
    depth = 0
    for piece in _PIECE.finditer(html):
        depth += _depth_at_end(piece[0])
        # A piece cannot know what it closes, nor that it lies in a script: the sum is too high.
        if depth > MOST_DEPTH and (depth := _depth_at_end(html[: piece.end()])) > MOST_DEPTH:
            raise LimitError(f"elements are nested more than {MOST_DEPTH:,} deep, the limit")


def _depth_at_end(html: str) -> int:
    node, depth = LexborHTMLParser(html).body, 0
    while node and (node := node.last_child):
        depth += node.is_element_node
    return depth

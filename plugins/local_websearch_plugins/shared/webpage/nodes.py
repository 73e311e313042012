"""Small questions about, and changes to, the nodes of a parsed page."""

from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode

_FEW_NODES = 24
"""A label or a value has fewer. The bound keeps questions about nested elements linear."""
WRAPPERS = 3
"""How many elements may wrap a thing and still count as part of it: `<td><div><span><svg>`."""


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
    """Innermost first."""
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

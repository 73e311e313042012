"""Small questions about, and changes to, the nodes of a parsed page."""

from selectolax.lexbor import LexborNode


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


def clear(node: LexborNode) -> None:
    """Remove what is inside an element. The element stays, and so does the place of its id."""
    for child in list(node.iter(include_text=True)):
        child.decompose(recursive=False)

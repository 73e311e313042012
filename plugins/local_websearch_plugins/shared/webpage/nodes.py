"""Small questions about, and changes to, the nodes of a parsed page."""

from collections.abc import Container, Iterator

from selectolax.lexbor import LexborNode

_FEW_NODES = 24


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

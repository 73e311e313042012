"""Code listings: their text as it would be copied, and their language."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.nodes import anchor_of, class_of
from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL, WITHOUT_PROSE

_LINE_MAKERS = BLOCK_LEVEL - {"td", "th"}
_NEEDS_WALK = "br, div, p, tr, li, svg, script, style, textarea, code + code, .line, [id], a[name]"
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush: ?|sourceCode |hljs |src-)"
    r"(?!hljs|language-|lang-)([\w+#.-]{1,30})"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "nohighlight", "plain", "plaintext", "undefined"})
_WRAPPERS_SEARCHED = 3


@dataclass(frozen=True, slots=True)
class Listing:
    code: str
    language: str
    anchors: list[tuple[str, int]]
    """The ids inside it, each with its line."""


def read_listing(pre: LexborNode) -> Listing:
    text, anchors = _walk(pre) if pre.css_first(_NEEDS_WALK) else (pre.text(), [])
    text = text.replace("\xa0", " ").replace("\r", "").rstrip()
    start = text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1
    skipped = text.count("\n", 0, start)
    anchors = [(name, max(0, line - skipped)) for name, line in anchors]
    return Listing(text[start:], language_of(pre), anchors)


def declare_languages(body: LexborNode) -> None:
    """Give each listing its language in an attribute of its own."""
    for pre in body.css("pre"):
        pre.attrs["data-language"] = language_of(pre)


def _walk(pre: LexborNode) -> tuple[str, list[tuple[str, int]]]:
    pieces, anchors, line = ["\n"], [], 1
    pending: list[LexborNode | None] = [*reversed(list(pre.iter(include_text=True)))]
    while pending:
        node = pending.pop()  # None: the edge of an element that fills its lines.
        if node is None:
            text = "" if pieces[-1].endswith("\n") else "\n"
        elif node.is_element_node and node.tag not in WITHOUT_PROSE:
            own_line = _starts_line(node) and not pieces[-1].endswith("\n")
            text = "\n" if own_line or node.tag == "br" else ""
            if name := anchor_of(node):
                anchors.append((name, line + own_line))
            if node.tag in _LINE_MAKERS and not _before_newline(node):
                pending.append(None)
            pending.extend(list(node.iter(include_text=True))[::-1])
        else:
            text = node.text_content or ""
        if text:
            pieces.append(text)
            line += text.count("\n")
    return "".join(pieces), anchors


def _starts_line(node: LexborNode) -> bool:
    if node.tag == "code":
        return node.prev is not None and node.prev.tag == "code"
    return node.tag in _LINE_MAKERS or "line" in class_of(node).split()


def _before_newline(node: LexborNode) -> bool:
    return node.next is not None and (node.next.text_content or "").startswith("\n")


def language_of(pre: LexborNode) -> str:
    nodes, wrapper = [pre.css_first("code") or pre, pre], pre.parent
    while wrapper is not None and wrapper.is_element_node and len(nodes) < 2 + _WRAPPERS_SEARCHED:
        nodes.append(wrapper)
        wrapper = wrapper.parent
    for node in nodes:
        attributes = node.attributes
        named = _LANGUAGE.search(attributes.get("class") or "")
        name = attributes.get("data-language") or attributes.get("data-lang")
        name = name or (named[1] if named else attributes.get("lang") if node is pre else None)
        if name and _LANGUAGE_NAME.fullmatch(name) and node.tag not in ("body", "html"):
            return "" if name.lower() in _NO_LANGUAGE else name.lower()
    return ""

"""Code listings: their text as it would be copied, and their language."""

import re
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.nodes import WRAPPERS, anchor_of
from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL, WITHOUT_PROSE

_LINE_MAKERS = BLOCK_LEVEL - {"td", "th"}
_NEEDS_WALK = (
    "br, div, p, tr, li, svg, script, style, textarea, code + code, [id], a[name], [class*=line i],"
    "[data-line], [data-line-number]"
)
_LINE_CLASS = re.compile(r"(?:^|\s)(?:\S*[-_]|code|token)?line(?:$|\s|_\w)", re.IGNORECASE)
_LANGUAGE = re.compile(
    r"(?:^|\s)(?:language-|lang-|highlight-(?:source-|text-)?|brush: ?|sourceCode |hljs |src-)"
    r"(?!hljs|language-|lang-)([\w+#.-]{1,30})"
)
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}")
_NO_LANGUAGE = frozenset({"default", "none", "nohighlight", "plain", "plaintext", "undefined"})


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
    if node.tag in _LINE_MAKERS:
        return True
    attributes = node.attributes
    if "data-line" in attributes or "data-line-number" in attributes:
        return True
    classes = attributes.get("class") or ""
    return "ine" in classes and bool(_LINE_CLASS.search(classes)) and not _is_token(classes)


def _is_token(classes: str) -> bool:
    """Highlighters also name the comment that runs to the end of a line after it."""
    return "comment" in classes or "new-line" in classes or "no-line" in classes


def _before_newline(node: LexborNode) -> bool:
    return node.next is not None and (node.next.text_content or "").startswith("\n")


def language_of(pre: LexborNode) -> str:
    nodes, wrapper = [pre.css_first("code") or pre, pre], pre.parent
    while wrapper is not None and wrapper.is_element_node and len(nodes) < 2 + WRAPPERS:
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

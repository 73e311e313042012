"""Finds what a page says by CSS alone: struck text, kept line breaks, exponents, list letters."""

import re
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import class_of, enclosing
from local_websearch_plugins.shared.webpage.sheet import StyleSheet
from local_websearch_plugins.shared.webpage.tags import BLOCK_LEVEL, CODE, WITHOUT_PROSE

# It starts with a literal, which the regex engine scans for quickly.
_TELLING = re.compile(
    r"-(?:through|space: ?(?:pre|break)|align: ?su[bp]|(?<=er-)(?:alpha|latin|roman))"
)
_LIST_TYPES = {
    "lower-alpha": "a",
    "lower-latin": "a",
    "lower-roman": "i",
    "upper-alpha": "A",
    "upper-latin": "A",
    "upper-roman": "I",
}
# Frameworks and shops define these in style sheets that we do not fetch.
_STRUCK_CLASSES = """line-through old-price price-old price-was strike strike-through strikeout
strikethrough text-decoration-line-through text-strike was-price""".split()  # noqa: SIM905
_CLASS_STYLES = {
    **{f"whitespace-{how}": {"white-space": how} for how in ("pre", "pre-wrap", "pre-line")},
    **{name: {"list-style": name} for name in _LIST_TYPES},
    **{name: {"text-decoration": "line-through"} for name in _STRUCK_CLASSES},
}
_LOOKS_LIKE_CODE = re.compile(r"mono|courier|consol|menlo|code|terminal|snippet|highlight")
_GRID = re.compile(r"(?<![\w-])(?:grid|column|flex-col)(?![\w-])")
_BLOCK = re.compile(r"(?<![\w-])(?:block|table-row)(?![\w-])")
_NO_TEXT = WITHOUT_PROSE | {"html", "body", "ol", "pre", "table", "tbody", "tr", "ul"}


@dataclass(frozen=True, slots=True)
class Styled:
    """The elements that later steps treat as if they had the tag."""

    pre: list[LexborNode] = field(default_factory=list)
    sup: list[LexborNode] = field(default_factory=list)
    sub: list[LexborNode] = field(default_factory=list)


def apply_styles(elements: Elements, sheet: StyleSheet) -> Styled:
    styles = sheet.styled(_TELLING)
    for name in _CLASS_STYLES.keys() & elements.classes.keys():
        for node in elements.of_class({name}):
            styles[node] = _CLASS_STYLES[name] | styles.get(node, {})
    found = Styled()
    for node, style in styles.items():
        if node.tag in ("ol", "li"):
            _letter(node, style)
        if node.tag in _NO_TEXT:
            continue
        if "line-through" in style.get("text-decoration-line", style.get("text-decoration", "")):
            elements.wrap_contents(node, "s")
        if node.tag not in ("sub", "sup") and style.get("vertical-align") in ("sub", "super"):
            (found.sub if style["vertical-align"] == "sub" else found.sup).append(node)
        if style.get("white-space", "").startswith(("pre", "break")):
            _keep_lines(elements, node, style, found.pre)
    for pre in (*elements.tagged("pre"), *found.pre):
        _mark_stacked_lines(pre, sheet)
    return found


def _letter(node: LexborNode, style: dict[str, str]) -> None:
    for value in f"{style.get('list-style', '')} {style.get('list-style-type', '')}".split():
        if value in _LIST_TYPES:
            node.attrs["type"] = _LIST_TYPES[value]


def _keep_lines(
    elements: Elements, node: LexborNode, style: dict[str, str], listings: list[LexborNode]
) -> None:
    """Code becomes a listing. In prose, such as a poem or a post, the lines are broken."""
    if enclosing(node, ("pre",)):
        return
    has_breaks = "\n" in node.text().strip()
    names = f"{class_of(node)} {style.get('font-family')} {style.get('font')}".lower()
    is_code = node.tag in CODE or bool(_LOOKS_LIKE_CODE.search(names))
    is_block = node.tag in BLOCK_LEVEL or style.get("display") == "block"
    if is_block and (is_code or style["white-space"] == "pre"):
        if has_breaks or (is_code and len(node.css("div, br")) > 1):
            listings.append(node)
    elif has_breaks and node.tag not in CODE and not node.css_first("p, div div, li, pre"):
        for text in [each for each in node.traverse(include_text=True) if each.is_text_node]:
            first, *rest = (text.text_content or "").split("\n")
            for line in reversed(rest):
                text.insert_after(elements.create("span", elements.create("br"), line), move=True)
            text.replace_with(first)


def _mark_stacked_lines(pre: LexborNode, sheet: StyleSheet) -> None:
    """Spans are lines, though no newline parts them, in a grid or when each is a block."""
    holder = pre.css_first("code") or pre
    first = holder.first_child
    if first is None or first.tag != "span" or first.next is None or first.next.tag != "span":
        return
    lines = list(holder.iter(include_text=True))
    if any(line.tag != "span" for line in lines) or "\n" in holder.text().strip():
        return
    is_alike = class_of(first) and all(class_of(line) == class_of(first) for line in lines)
    if is_alike or _GRID.search(_display(holder, sheet)) or _BLOCK.search(_display(first, sheet)):
        for line in lines:
            line.attrs["data-line"] = ""


def _display(node: LexborNode, sheet: StyleSheet) -> str:
    """Its style and classes, and the rules that end with its tag or with one of its classes."""
    names = (node.tag or "", *(f".{name}" for name in class_of(node).split()))
    rules = (r for r in sheet.stacking if any(each.strip().endswith(names) for each in r.selectors))
    return " ".join(
        (node.attrs.get("style") or "", class_of(node), *(r.declarations for r in rules))
    )

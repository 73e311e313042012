"""Turns MathJax, KaTeX and MathML into TeX.

Typesetters show a formula in one copy and keep its source in a hidden one, so this runs before
hidden text is removed. A formula's wrapper stays, and goes then if it is hidden itself.
"""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from local_websearch_plugins.shared.webpage.nodes import class_of, clear
from local_websearch_plugins.shared.webpage.styles import concealment
from local_websearch_plugins.shared.webpage.tags import TEX

_WRAPPERS = frozenset({"katex", "katex-display", "mwe-math-element", "MathJax"})
_WRAPPER_DISTANCE = 3
_DEEPEST = 40
_STYLE_SWITCH = re.compile(r"\{\\(?:display|text)style (.*)\}")
_LAYOUTS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mover": r"\overset{{{1}}}{{{0}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "msup": "{}^{{{}}}",
    "munder": "{}_{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_GROUPS = {
    "mfenced": ("(", ", ", ")"),
    "msqrt": (r"\sqrt{", "", "}"),
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
}
_SILENT = frozenset({"annotation", "annotation-xml", "mphantom"})


def write_as_tex(tree: LexborHTMLParser, body: LexborNode) -> None:
    found = body.css('math, script[type^="math/tex"]')
    for script in (node for node in found if node.tag == "script"):
        while (copy := script.prev) is not None and "MathJax" in class_of(copy):
            copy.decompose(recursive=False)
        display = "display" in (script.attrs["type"] or "")
        script.replace_with(_element(tree, script.text(), display=display), move=True)
    for math in (node for node in found if node.tag == "math"):
        source = math.css_first('annotation[encoding*="tex" i]')
        tex = source.text() if source else math.attrs.get("alttext")
        tex = tex or "".join(_from_mathml(part, 0) for part in math.iter() if part.is_element_node)
        wrapper = _wrapper(math)
        display = math.attrs.get("display") == "block" or "katex-display" in class_of(wrapper)
        clear(wrapper)
        wrapper.insert_child(_element(tree, tex, display=display), move=True)


def _wrapper(math: LexborNode) -> LexborNode:
    wrapper, node = math, math.parent
    for _ in range(_WRAPPER_DISTANCE):
        if node is None:
            break
        if node.tag == "mjx-container" or not _WRAPPERS.isdisjoint(class_of(node).split()):
            wrapper = node
        node = node.parent
    return wrapper


def _element(tree: LexborHTMLParser, tex: str, *, display: bool) -> LexborNode:
    tex = " ".join(tex.split())
    if switched := _STYLE_SWITCH.fullmatch(tex):
        tex = switched[1].strip()
    element, dollars = tree.create_node(TEX), "$$" if display else "$"
    if tex:
        element.insert_child(f"{dollars}{tex}{dollars}")
    return element


def _from_mathml(node: LexborNode, depth: int) -> str:
    tag = node.tag or ""
    children = [child for child in node.iter() if child.is_element_node]
    if tag in _SILENT or "hidden" in node.attrs or concealment(node.attrs.get("style") or ""):
        return ""
    if not children or depth > _DEEPEST:
        text = node.text().strip()
        return rf"\text{{{text}}}" if tag == "mtext" else text
    parts = [_from_mathml(child, depth + 1) for child in children]
    if tag in _LAYOUTS:
        if tag.startswith("msu") and len(parts[0]) > 1 and children[0].tag == "mrow":
            parts[0] = f"{{{parts[0]}}}"
        return _LAYOUTS[tag].format(*parts, "", "")
    opening, separator, closing = _GROUPS.get(tag, ("", "", ""))
    return opening + separator.join(parts) + closing

"""Turns formulas into TeX, whether they are typeset by MathJax or KaTeX, or are MathML or images.

Typesetters show a formula in one copy and keep its source in a hidden one, so this runs before
hidden text is removed. A formula's wrapper stays, and goes then if it is hidden itself.
"""

import re
from itertools import islice, takewhile
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import FORMULA_ATTRIBUTES, Elements
from local_websearch_plugins.shared.webpage.nodes import (
    WRAPPERS,
    ancestors,
    children,
    class_of,
    clear,
)
from local_websearch_plugins.shared.webpage.rewrite.mathml import tex_of
from local_websearch_plugins.shared.webpage.tags import TEX

_UNREADABLE = "[formula]"
_TYPESET = frozenset({"katex", "MathJax", "MathJax_CHTML", "MathJax_SVG"})
_WRAPPERS = _TYPESET | {"katex-display", "mwe-math-element"}
_FORMULA_CLASSES = frozenset(
    {"equation", "formula", "latex", "math", "math-display", "math-inline", "tex", "formulaInl"}
)
_SOURCES = ("data-expr", "data-expression", "data-source", "data-value", "aria-label")
_STYLE_SWITCH = re.compile(r"\{\\(?:display|text)style (.*)\}")
_DELIMITED = re.compile(r"\$\$?(.+?)\$\$?|\\[(\[](.+)\\[)\]]")
_RENDERING_OPTIONS = re.compile(r"^(?:\\(?:dpi\{\d+\}|inline|(?:bg|fg)[_{]\w+\}?|large|small)\s*)+")
_SERVICE = re.compile(
    r"(?<![a-z])(?:la|mime|math)?tex(?![a-z])|math(?![a-z])|equation|formula|cht=tx"
)
_PARAMETER = re.compile(r"(?:^|&)(?:latex|tex|math|chl|formula|eq|from)=([^&]+)")
_SENTENCE = re.compile(r"(?:(?<![\\\w])[^\W\d_]{2,20}[,.]?(?: |\\[ ,;]|[~_+-])){4}")
"""Words in a row. Nobody sees an attribute or an address, so one must not bring in prose."""
_SETTINGS = re.compile(r"\w+=[\w.%-]*&\w+=.*|[a-z]+=[\w.-]+|\d+")
"""A query that is no formula, such as `w=300&h=200` or `v=3`."""
_NOTATION = re.compile(r"[\\^_=+<>]")
_LONGEST = 2_000
"""A page of TeX."""


def write_as_tex(elements: Elements) -> None:
    for script in elements.tagged("script"):
        if (kind := script.attrs.get("type") or "").startswith("math/tex"):
            while (copy := script.prev) is not None and "MathJax" in class_of(copy):
                copy.decompose(recursive=False)
            formula = _element(elements, script.text(), display="display" in kind)
            script.replace_with(formula, move=True)
    for math in elements.tagged("math", "m:math", "mml:math"):
        source = math.css_first('annotation[encoding*="tex" i]')
        tex = (source.text() if source else math.attrs.get("alttext")) or tex_of(math)
        _fill(elements, _wrapper(math), tex, display=math.attrs.get("display") == "block")
    _read_drawings(elements)


def _read_drawings(elements: Elements) -> None:
    for name in FORMULA_ATTRIBUTES:
        for node in elements.having(name):
            if _awaits_source(node) and (tex := _checked(node.attrs.get(name))):
                _fill(elements, node, tex)
    for node in (*elements.of_class(_TYPESET), *elements.tagged("mjx-container")):
        if not node.css_first(TEX):
            _fill_drawn(elements, node)
    for node in elements.of_class(_FORMULA_CLASSES):
        if _awaits_source(node) and (node.css_first("svg") or _declared_source(node)):
            _fill_drawn(elements, node)
    named = elements.of_class(_FORMULA_CLASSES)
    named += (node for name in FORMULA_ATTRIBUTES for node in elements.having(name))
    drawn = (image for image in elements.tagged("img") if "?" in (image.attrs.get("src") or ""))
    for image in {node for node in (*named, *drawn) if node.tag == "img"}:
        if tex := _image_source(image):
            image.attrs["alt"], image.attrs[TEX] = _delimited(tex, display=False), ""


def _wrapper(math: LexborNode) -> LexborNode:
    wrapper = math
    for node in islice(ancestors(math), WRAPPERS):
        if node.tag == "mjx-container" or not _WRAPPERS.isdisjoint(class_of(node).split()):
            wrapper = node
    return wrapper


def _awaits_source(node: LexborNode) -> bool:
    """It is empty or holds a drawing. A spreadsheet's cell has a formula too, and its value."""
    if node.tag == "img" or node.css_first(TEX):
        return False
    return not node.text(strip=True) or bool(node.css_first(".katex, .MathJax, mjx-container, svg"))


def _fill_drawn(elements: Elements, node: LexborNode) -> None:
    """The glyphs of a drawing are in the order of reading only if nothing is stacked."""
    tex = _declared_source(node)
    if not tex and (glyphs := node.css_first(".katex-html")) and not node.css_first(".vlist, svg"):
        tex = _checked(glyphs.text().replace("\u200b", ""))
    _fill(elements, node, tex)


def _declared_source(node: LexborNode) -> str:
    """On the drawing itself, or on a wrapper that holds nothing else."""
    wrappers = takewhile(lambda up: len(children(up)) == 1, islice(ancestors(node), WRAPPERS))
    holders = (node, *(up for up in wrappers if up.text(strip=True) == node.text(strip=True)))
    given = (holder.attrs.get(name) for holder in holders for name in _SOURCES)
    return next(filter(None, map(_checked, given)), "")


def _fill(elements: Elements, node: LexborNode, tex: str, *, display: bool = False) -> None:
    display = display or "display" in class_of(node).lower() or node.tag == "div"
    if node.tag == "svg":
        node.replace_with(_element(elements, tex, display=display), move=True)
    else:
        clear(node)
        node.insert_child(_element(elements, tex, display=display), move=True)


def _element(elements: Elements, tex: str, *, display: bool) -> LexborNode:
    return elements.create(TEX, _delimited(tex, display=display) if tex.strip() else _UNREADABLE)


def _delimited(tex: str, *, display: bool) -> str:
    tex = " ".join(tex.split())
    if bare := _STYLE_SWITCH.fullmatch(tex) or _DELIMITED.fullmatch(tex):
        tex = bare[bare.lastindex or 0].strip()
    dollars = "$$" if display else "$"
    return f"{dollars}{tex}{dollars}"


def _checked(tex: str | None) -> str:
    is_flag = tex in ("true", "false", "inline", "display", "block")
    return "" if not tex or is_flag or len(tex) > _LONGEST or _SENTENCE.search(tex) else tex


def _image_source(image: LexborNode) -> str:
    """The TeX in a formula's alt text, or in the address of the service that draws it."""
    get = image.attrs.get
    address, _, query = (get("src") or "")[:_LONGEST].partition("?")
    is_drawn = bool(query) and _SERVICE.search(f"{address} {query[:10]}".lower())
    given = next(filter(None, map(get, FORMULA_ATTRIBUTES)), "")
    if not (is_drawn or given or not _FORMULA_CLASSES.isdisjoint(class_of(image).split())):
        return ""
    if given or _NOTATION.search(alt := get("alt") or "") or (alt and " " not in alt):
        return _checked(given or alt)
    if not is_drawn:
        return ""
    named = _PARAMETER.search(query)
    tex = unquote_plus(named[1]) if named else unquote(query).replace("&space;", " ")
    tex = _RENDERING_OPTIONS.sub("", tex.replace("&plus;", "+"))
    return _checked(tex) if named or not _SETTINGS.fullmatch(query) else ""

"""Turns formulas into TeX, whether they are typeset by MathJax or KaTeX, or are MathML or images.

Typesetters show a formula in one copy and keep its source in a hidden one, so this runs before
hidden text is removed. A formula's wrapper stays, and goes then if it is hidden itself.
"""

import re
from itertools import islice, takewhile
from urllib.parse import unquote, unquote_plus

from selectolax.lexbor import LexborNode

from local_websearch_plugins.html.css import concealment
from local_websearch_plugins.html.nodes import (
    FORMULA_ATTRIBUTES,
    TEX,
    WRAPPERS,
    Elements,
    ancestors,
    children,
    class_of,
    clear,
    element_before,
)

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

_DEEPEST = 40
"""Far deeper than a formula that anyone could read, and far short of Python's recursion limit."""
_SCRIPTS = {
    "msub": "{}_{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "msup": "{}^{{{}}}",
    "munder": "{}_{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_GROUPS = {
    "mtable": (r"\begin{matrix}", r" \\ ", r"\end{matrix}"),
    "mtr": ("", " & ", ""),
    "mlabeledtr": ("", " & ", ""),
}
_ACCENTS = {
    **dict.fromkeys("¯‾_―", "overline"),
    **dict.fromkeys("^ˆ", "hat"),
    **dict.fromkeys("~˜", "tilde"),
    **dict.fromkeys("→\u20d7", "vec"),
    "˙": "dot",
    "¨": "ddot",
}
_ENCLOSURES = {
    "strike": r"\cancel",
    "radical": r"\sqrt",
    "top": r"\overline",
    "bottom": r"\underline",
    "longdiv": r"\enclose{longdiv}",
}
_VARIANTS = {
    "bold": r"\mathbf",
    "bold-italic": r"\boldsymbol",
    "double-struck": r"\mathbb",
    "fraktur": r"\mathfrak",
    "script": r"\mathcal",
}
_SILENT = frozenset({"annotation", "annotation-xml", "mphantom", "none"})
_INVISIBLE = dict.fromkeys(range(0x2061, 0x2065))
"""Function application, times, separator and plus."""
_RESERVED = re.compile(r"[{}%#&$]")
_NO_LINE = re.compile(r"\s*0*\.?0+[a-z%]*\s*")
_ONE_TERM = re.compile(r"\\?\w*|.|\\\w+\{[^{}]*\}|\([^()]*\)|\[[^\[\]]*\]")
_BINOMIAL = re.compile(r"\(\{([^{}]*) \\atop ([^{}]*)\}\)")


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
    """Whether an element is empty or holds a drawing.

    A spreadsheet's cell has a formula too, and its value.
    """
    if node.tag == "img" or node.css_first(TEX):
        return False
    return not node.text(strip=True) or bool(node.css_first(".katex, .MathJax, mjx-container, svg"))


def _fill_drawn(elements: Elements, node: LexborNode) -> None:
    """Replaces a drawn formula by its TeX.

    The glyphs of a drawing are in the order of reading only if nothing is stacked.
    """
    tex = _declared_source(node)
    if not tex and (glyphs := node.css_first(".katex-html")) and not node.css_first(".vlist, svg"):
        tex = _checked(glyphs.text().replace("\u200b", ""))
    _fill(elements, node, tex)


def _declared_source(node: LexborNode) -> str:
    """Finds the TeX on the drawing itself, or on a wrapper that holds nothing else."""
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


def tex_of(math: LexborNode) -> str:
    parts = [(child, _convert(child, 0)) for child in children(math)]
    return _BINOMIAL.sub(r"\\binom{\1}{\2}", _row(parts))


def _convert(node: LexborNode, depth: int) -> str:
    tag, inner = _name(node), children(node)
    if tag in _SILENT or "hidden" in node.attrs or concealment(node.attrs.get("style") or ""):
        return ""
    if not inner or depth > _DEEPEST:
        return _token(node, tag)
    if tag in ("semantics", "maction"):  # The others are alternatives to the first.
        return _convert(inner[0], depth + 1)
    parts = [_convert(child, depth + 1) for child in inner]
    if tag in _GROUPS:
        opening, separator, closing = _GROUPS[tag]
        return opening + separator.join(parts) + closing
    return _layout(node, tag, inner, parts)


def _layout(node: LexborNode, tag: str, inner: list[LexborNode], parts: list[str]) -> str:
    first, second, third = [*parts, "", ""][:3]
    if tag in _SCRIPTS:
        is_term = _ONE_TERM.fullmatch(first) and (_name(inner[0]) != "mrow" or len(first) < 2)
        return _SCRIPTS[tag].format(first if is_term else f"{{{first}}}", second, third)
    match tag:
        case "mfrac" if _NO_LINE.fullmatch(node.attrs.get("linethickness") or "1"):
            return rf"{{{first} \atop {second}}}"
        case "mfrac":
            return rf"\frac{{{first}}}{{{second}}}"
        case "mroot":
            return rf"\sqrt[{second}]{{{first}}}"
        case "mover":
            accent = _ACCENTS.get(second)
            return rf"\{accent}{{{first}}}" if accent else rf"\overset{{{second}}}{{{first}}}"
        case "mfenced":
            return _fenced(node, parts)
        case "mmultiscripts":
            names = [*map(_name, inner), "mprescripts"]
            split = names.index("mprescripts")
            before = _pairs(parts[split + 1 :])
            return f"{before and '{}'}{before}{first}{_pairs(parts[1:split])}"
    row = _row(list(zip(inner, parts, strict=True)))
    command = _command(node, tag)
    return f"{command}{{{row}}}" if command else row


def _command(node: LexborNode, tag: str) -> str:
    if tag == "menclose":
        notation = node.attrs.get("notation") or "longdiv"
        return next((tex for name, tex in _ENCLOSURES.items() if name in notation), r"\boxed")
    return r"\sqrt" if tag == "msqrt" else _VARIANTS.get(node.attrs.get("mathvariant") or "", "")


def _token(node: LexborNode, tag: str) -> str:
    if tag == "mspace":
        return r"\ "
    text = _escaped(node.text().strip().translate(_INVISIBLE))
    if tag in ("mtext", "ms"):
        return rf"\text{{ {text} }}" if node.text()[:1].isspace() else rf"\text{{{text}}}"
    command = _command(node, tag)
    return f"{command}{{{text}}}" if command else text


def _row(parts: list[tuple[LexborNode, str]]) -> str:
    """Joins the parts of a row. `sin x` must not become `sinx`, nor 2 times 3 become 23."""
    row, is_name = "", False
    for node, text in parts:
        if not text:
            continue
        was_name, is_name = is_name, _name(node) in ("mi", "mo") and len(text) > 1
        if row[-1:].isdigit() and text[0].isdigit():
            row += r" \cdot " if _follows_times(node) else " "
        elif (was_name or is_name) and row[-1:].isalpha() and text[0].isalnum():
            row += " "
        row += text
    return row


def _follows_times(node: LexborNode) -> bool:
    before = element_before(node)
    return before is not None and before.text(strip=True) == "\u2062"


def _fenced(node: LexborNode, parts: list[str]) -> str:
    given = {"open": "(", "close": ")", "separators": ","} | node.attributes
    separators = "".join((given["separators"] or "").split())
    inside = parts[0]
    for number, part in enumerate(parts[1:]):
        inside += f"{separators[number : number + 1] or separators[-1:]} {part}"
    return _escaped(given["open"] or "") + inside + _escaped(given["close"] or "")


def _pairs(scripts: list[str]) -> str:
    signs = ("_^"[number % 2] for number in range(len(scripts)))
    return "".join(f"{sign}{{{text}}}" for sign, text in zip(signs, scripts, strict=True) if text)


def _escaped(text: str) -> str:
    return _RESERVED.sub(r"\\\g<0>", text)


def _name(node: LexborNode) -> str:
    """Returns the tag without the prefix that XHTML may give it, as in `mml:mi`."""
    return (node.tag or "").rpartition(":")[2]

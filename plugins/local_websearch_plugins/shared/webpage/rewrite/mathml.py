"""Turns MathML into TeX that means the same."""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.hidden.styles import concealment
from local_websearch_plugins.shared.webpage.nodes import children, element_before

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
    """`sin x` must not become `sinx`, nor 2 times 3 become 23."""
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
    """Without the prefix that XHTML may give it, as in `mml:mi`."""
    return (node.tag or "").rpartition(":")[2]

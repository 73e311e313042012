"""Markdown's punctuation.

The reader is a model, so prose stays as it was written (`__init__`, `a<b`, `2 * 3`). Only what
would pass for a heading, a fence, a link, a code span or a pair of asterisks is escaped.
"""

import re
from itertools import accumulate

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.tags import EMBED_KINDS

_BLOCK_SYNTAX = re.compile(
    r"(?:[> ]|[-*+] |\d{1,9}[.)] )*+(?=#{1,6}(?: |$)|```[^`]*+`*+$|~~~)|(?=[-=]{3,}+$)"
)
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BACKTICKS = re.compile(r"`+")
_TEX = r"(\\\((?:[^\\]++|\\(?![()]))*+\\\)|\\\[(?:[^\\]++|\\(?![\[\]]))*+\\\]|\$\$?[^$]++\$)"
_TEX_OR_LINK = re.compile(rf"{_TEX}|\]\(")
_TEX_OR_MARK = re.compile(rf"{_TEX}|`|(?<! )\*|\*(?! )")
_OPENING_ASTERISK = re.compile(r"\*(?=\w)|(?<![\w*])\*++(?=\S)")
_CLOSING_ASTERISK = re.compile(r"(?<=\w)\*|(?<=[^\s*])\*++(?!\w)")
_BEFORE_ADDRESS = re.compile(r"\]\((?=[^()]*?[/:.#?])")
_LONGEST_ALT = 300
"""Two or three sentences. A person never sees alt text, so no more of it is passed on."""


def escape_text(text: str) -> str:
    return _TEX_OR_LINK.sub(_escaped, text) if "](" in text else text


def pairs_marks(prose: str, *, has_code: bool) -> bool:
    """Whether a line's own asterisks or backticks would be taken for marks, as in `a*b*c`."""
    if "`" in prose and len(_BACKTICKS.findall(prose)) + has_code > 1:
        return True
    opening = _OPENING_ASTERISK.search(prose) if "*" in prose else None
    return bool(opening and _CLOSING_ASTERISK.search(prose, opening.end()))


def escape_marks(text: str) -> str:
    return _TEX_OR_MARK.sub(lambda found: found[1] or f"\\{found[0]}", text)


def _escaped(found: re.Match[str]) -> str:
    """In TeX a backslash would change the formula, and a space does not."""
    return _BEFORE_ADDRESS.sub("] (", found[1]) if found[1] else r"]\("


def escape_line(line: str) -> str:
    found = None if line[:1].isalpha() else _BLOCK_SYNTAX.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def link(label: str, target: str) -> str:
    if ("[" in label or "]" in label) and not _is_balanced(label) and "`" not in label:
        label = _BRACKET.sub(r"\\\g<0>", label)
    padding = " " if label.endswith("\\") else ""
    return f"[{label}{padding}]({target})"


def _is_balanced(label: str) -> bool:
    depths = list(accumulate(1 if each == "[" else -1 for each in _BRACKET.findall(label)))
    return not depths or depths[-1] == min(depths) == 0


def image(node: LexborNode, links: Links) -> str:
    """An image, or our stand-in for something else that is not text."""
    get = node.attrs.get
    alt = escape_text(" ".join((get("alt") or "").split())[:_LONGEST_ALT])
    if "emoji" in (get("class") or ""):
        return alt
    source = links.image(node)
    if node.tag == "img" and source:
        return "!" + link(alt, source)
    kind = get("kind") if get("kind") in EMBED_KINDS else "Image"
    label = f"{kind}: {alt}" if alt else f"{kind}"
    return f" {link(label, source)} " if source else f" [{label}] "


def code_span(code: str) -> str:
    if "`" not in code:
        return f"`{code}`"
    ticks = _longer_run(code, 1)
    return f"{ticks} {code} {ticks}"


def fenced(code: str, language: str) -> str:
    fence = _longer_run(code, 3)
    return f"{fence}{language}\n{code}\n{fence}"


def _longer_run(code: str, least: int) -> str:
    return "`" * max(least, max(map(len, _BACKTICKS.findall(code)), default=0) + 1)

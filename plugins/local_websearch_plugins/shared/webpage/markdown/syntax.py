"""Markdown's punctuation.

The reader is a model, so prose stays as it was written (`__init__`, `a<b`, `2 * 3`). Only what
would pass for a heading, a fence or a link is escaped.
"""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.links import Links
from local_websearch_plugins.shared.webpage.tags import EMBED_KINDS

_BLOCK_SYNTAX = re.compile(
    r"(?:[> ]|[-*+] |\d{1,9}[.)] )*+(?=#{1,6}(?: |$)|```[^`]*+`*+$|~~~)|(?=[-=]{3,}+$)"
)
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BALANCED = re.compile(r"[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+")
_BACKTICKS = re.compile(r"`+")
_TEX_OR_LINK = re.compile(
    r"(\\\((?:[^\\]++|\\(?![()]))*+\\\)|\\\[(?:[^\\]++|\\(?![\[\]]))*+\\\]|\$\$?[^$]++\$)|\]\("
)
_BEFORE_ADDRESS = re.compile(r"\]\((?=[^()]*?[/:.#?])")
_LONGEST_ALT = 300
"""Two or three sentences. A person never sees alt text, so no more of it is passed on."""


def escape_text(text: str) -> str:
    return _TEX_OR_LINK.sub(_escaped, text) if "](" in text else text


def _escaped(found: re.Match[str]) -> str:
    """In TeX a backslash would change the formula, and a space does not."""
    return _BEFORE_ADDRESS.sub("] (", found[1]) if found[1] else r"]\("


def escape_line(line: str) -> str:
    found = _BLOCK_SYNTAX.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def link(label: str, target: str) -> str:
    if ("[" in label or "]" in label) and not _BALANCED.fullmatch(label) and "`" not in label:
        label = _BRACKET.sub(r"\\\g<0>", label)
    padding = " " if label.endswith("\\") else ""
    return f"[{label}{padding}]({target})"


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

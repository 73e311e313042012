"""Markdown's punctuation.

The reader is a model, so prose stays as it was written (`__init__`, `a<b`, `2 * 3`). Only what
would pass for a heading, a fence or a link is escaped.
"""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.extractors.webpage.links import Links

_BLOCK_SYNTAX = re.compile(
    r"(?:[> ]|[-*+] |\d{1,9}[.)] )*+(?=#{1,6}(?: |$)|```[^`]*+`*+$|~~~)|(?=[-=]{3,}+$)"
)
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BALANCED = re.compile(r"[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+")
_BACKTICKS = re.compile(r"`+")
_EXPONENT = re.compile(r"[-−+]?\d|[a-z](?![a-z])")
_LONGEST_ALT = 300


def escape_text(text: str) -> str:
    return text.replace("](", r"]\(")


def escape_line(line: str) -> str:
    found = _BLOCK_SYNTAX.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def link(label: str, target: str) -> str:
    if ("[" in label or "]" in label) and not _BALANCED.fullmatch(label) and "`" not in label:
        label = _BRACKET.sub(r"\\\g<0>", label)
    padding = " " if label.endswith("\\") else ""
    return f"[{label}{padding}]({target})"


def alt_text(node: LexborNode) -> str:
    """An image's description. One too small to see has none."""
    attributes = node.attrs
    alt = attributes.get("alt")
    if not alt or attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1"):
        return ""
    return " ".join(alt.split())[:_LONGEST_ALT]


def image(node: LexborNode, links: Links) -> str:
    alt = escape_text(alt_text(node))
    if not alt or "emoji" in (node.attrs.get("class") or ""):
        return alt
    return "!" + link(alt, links.image(node))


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


def superscript(text: str) -> str:
    """`10^3` must not read as 103. Ordinals, marks and footnote links need no sign."""
    return f"^{text}" if _EXPONENT.match(text) else text


def first_number(ordered_list: LexborNode) -> int:
    start = (ordered_list.attrs.get("start") or "").strip()[:8]
    return int(start) if start.isdecimal() else 1

"""Markdown's punctuation.

The reader is a model, so prose stays as it was written (`__init__`, `a<b`, `2 * 3`). Only what
would pass for a heading, a fence or a link is escaped.
"""

import re

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.links import Links

_BLOCK_SYNTAX = re.compile(
    r"(?:[> ]|[-*+] |\d{1,9}[.)] )*+(?=#{1,6}(?: |$)|```[^`]*+`*+$|~~~)|(?=[-=]{3,}+$)"
)
_BRACKET = re.compile(r"(?<!\\)[\[\]]")
_BALANCED = re.compile(r"[^\[\]]*+(?:\[[^\[\]]*+\][^\[\]]*+)*+")
_BACKTICKS = re.compile(r"`+")
_INTEGER = re.compile(r"\s*+([-+]?[0-9]{1,8})")
_TEX_OR_LINK = re.compile(
    r"(\\\((?:[^\\]++|\\(?![()]))*+\\\)|\\\[(?:[^\\]++|\\(?![\[\]]))*+\\\]|\$\$?[^$]++\$)|\]\("
)
_BEFORE_ADDRESS = re.compile(r"\]\((?=[^()]*?[/:.#?])")
_LONGEST_ALT = 300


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


def item_numbers(ordered_list: LexborNode) -> dict[int, int]:
    """The number that a browser shows beside each item, by `mem_id`."""
    items, pending = [], list(ordered_list.iter())[::-1]
    while pending:
        if (node := pending.pop()).tag == "li":
            items.append(node)
        elif node.tag not in ("ol", "ul", "menu"):
            pending += list(node.iter())[::-1]
    step = -1 if "reversed" in ordered_list.attrs else 1
    number = _integer(ordered_list.attrs.get("start"), 1 if step > 0 else len(items))
    numbers = {}
    for item in items:
        numbers[item.mem_id] = number = _integer(item.attrs.get("value"), number)
        number += step
    return numbers


def _integer(value: str | None, default: int) -> int:
    found = _INTEGER.match(value) if value else None
    return int(found[1]) if found else default

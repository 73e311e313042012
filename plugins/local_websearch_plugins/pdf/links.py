"""Carries a page's links through its layout, as marks inside their words.

The marks stand after a link's first character and before its last, since the layout judges a line
by how it begins and ends. They are characters of Unicode's last private plane.
"""

import re
from bisect import bisect
from collections.abc import Sequence
from operator import attrgetter
from urllib.parse import unquote

from local_websearch_plugins.pdf.lines import HYPHENS
from local_websearch_plugins.pdf.model import Box, Word

_START, _FIRST_END, _MOST_LINKS = "\U0010f000", 0x100000, 2000
_END = f"[{chr(_FIRST_END)}-{chr(_FIRST_END + _MOST_LINKS)}]"
_MARK = re.compile(f"{_START}|{_END}")
# Code and headings are matched only so that they get no links.
_LINK = re.compile(
    rf"^(`{{3,}})\n(?s:.*?)\n\1$|^#{{1,6}} .*|(\S){_START}([^\n|{_START}]*?)({_END})([^\s|]?)",
    re.MULTILINE,
)
_PUNCTUATION = ".,;:!?)]”’"


def mark_links(words: list[Word], links: list[tuple[str, Box]]) -> list[str]:
    """Marks the words of each link, but for one that spells its address. Returns the addresses."""
    addresses: list[str] = []
    free = sorted((word for word in words if not word.font.monospaced), key=attrgetter("baseline"))
    baselines = [word.baseline for word in free]
    taken: set[Word] = set()
    for address, box in links[:_MOST_LINKS]:
        near = free[bisect(baselines, box.top) : bisect(baselines, box.bottom + 2)]
        own = [w for w in near if box.left < (w.left + w.right) / 2 < box.right and w not in taken]
        own.sort(key=attrgetter("index"))
        text = "".join(word.text for word in own).strip(_PUNCTUATION + "([<>")
        is_spelt = "://" in text or (text in unquote(address) and not text.isalnum())
        if len(text) > 1 and not is_spelt:
            _mark(own[0], own[-1], len(addresses))
            taken.update(own)
            addresses.append(address)
    return addresses


def _mark(first: Word, last: Word, number: int) -> None:
    start = min(len(first.text) - len(first.text.lstrip("([“‘")) + 1, len(first.text))
    first.text = first.text[:start] + _START + first.text[start:]
    end = len(last.text.rstrip(_PUNCTUATION + HYPHENS)) - 1
    if end > last.text.find(_START):
        last.text = last.text[:end] + chr(_FIRST_END + number) + last.text[end:]


def unmarked(text: str) -> str:
    return text if text.isascii() else _MARK.sub("", text)


def with_links(markdown: str, addresses: Sequence[str]) -> str:
    """Makes Markdown links of the marks, and drops those of a link that the layout tore apart."""

    def link(found: re.Match[str]) -> str:
        if not found[2] or (number := ord(found[4]) - _FIRST_END) >= len(addresses):
            return found[0]
        return f"[{found[2]}{found[3]}{found[5]}]({addresses[number]})"

    if not addresses:
        return markdown
    markdown = unmarked(_LINK.sub(link, markdown))
    # A link that ran over two lines is one again.
    return re.sub(r"\]\(([^()\s]+)\)([ \x02-]?)\[(?=[^\[\]]*\]\(\1\))", r"\2", markdown)

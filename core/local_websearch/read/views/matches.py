"""Every place where a text stands in a page. Pure."""

import re
import unicodedata
from bisect import bisect_right

from local_websearch.api.documents import Document
from local_websearch.api.text import OPTIONAL_MARKS, is_unspaced, variants_of
from local_websearch.read.lines import one_line
from local_websearch.read.views.view import MATCH_LABEL, Match, View

_CONTEXT = 60
"""Characters on each side: enough to tell one place from another."""
_HEADING = 80  # It is repeated for every place, so it must not outweigh the text.
_TOKEN = re.compile(r"\s+|.", re.DOTALL)
_OPTIONAL = re.compile(f"[{OPTIONAL_MARKS}]")
_ESCAPE = r"\\(?=[!-/:-@\[-`{-~])"
_LINK_END = r"\]\((?:[^()\s]|\([^()\s]*+\)){0,2000}+\)"
# What we put between a page's own characters: emphasis, code, a link's brackets, an escape.
_MARK = rf"[*`\[]|~~|{_LINK_END}|{_ESCAPE}"
# Within a word a lone `*` or `[` is more often code, as in `a*b`.
_MARK_IN_A_WORD = rf"\*\*|`|{_LINK_END}"
_ESCAPED = frozenset("*_`[]()|")
"""A text with no heading or link may be Markdown all the same."""
_QUOTES = {"'": "['’]", '"': '["“”]'}


def matches(
    document: Document, text: str, *, is_markdown: bool, start_index: int, max_length: int
) -> View:
    """All are counted. Those from `start_index` on are listed, as far as they fit."""
    content, outline = document.content, document.outline or ()
    starts = [heading.start_index for heading in outline]
    listed: list[Match] = []
    count, room, following = 0, max_length, None
    for found in _pattern(text, is_markdown).finditer(content):
        count += 1
        if found.start() < start_index or following is not None:
            continue
        place = bisect_right(starts, found.start())
        heading = one_line(outline[place - 1].title, _HEADING) if place else ""
        match = Match(found.start(), heading, _in_context(content, *found.span()))
        room -= len(match.text) + len(heading) + MATCH_LABEL
        if room < 0 and listed:
            following = found.start()
        else:
            listed.append(match)
    return View(
        content="\n".join(match.text for match in listed),
        start_index=listed[0].start_index if listed else start_index,
        next_start_index=following,
        matches=listed,
        count=count,
    )


def _pattern(text: str, is_markdown: bool) -> re.Pattern[str]:
    """The text as a reader sees it. Our own marks and line breaks must not hide it."""
    pieces, last = list[str](), ""
    text = unicodedata.normalize("NFC", text)
    for token in _TOKEN.findall(_OPTIONAL.sub("", text) or text):
        piece = r"\s++" if token.isspace() else _QUOTES.get(token) or _any_form(token)
        if last and is_unspaced(last) and is_unspaced(token):
            pieces.append(r"(?:[ \t]*+\r?\n[ \t]*+)?")
        if last and is_markdown:
            mark = _MARK_IN_A_WORD if (last + token).isalnum() else _MARK
            # With no way back, or a text of asterisks would be tried in every grouping.
            own = "" if token == "]" else f"(?!{piece})"
            pieces.append(f"(?:{own}(?:{mark})){{0,6}}{'+' if own else '?'}")
        elif last and token in _ESCAPED:
            pieces.append(r"\\?")
        pieces.append(f"{piece}[{OPTIONAL_MARKS}]*+" if token.isalpha() else piece)
        last = token
    return re.compile("".join(pieces), re.IGNORECASE)


def _any_form(character: str) -> str:
    """A pattern for a character, composed or not, and for the variants that look the same."""
    forms = [character, unicodedata.normalize("NFD", character), *variants_of(character)]
    return f"(?:{'|'.join(map(re.escape, dict.fromkeys(forms)))})"


def _in_context(content: str, start: int, end: int) -> str:
    """Within its line, and from word to word."""
    first = max(0, start - _CONTEXT)
    before, after = content[first:start], content[end : end + _CONTEXT]
    if "\n" in before or not first:
        before = before.rpartition("\n")[2]
    else:
        before = f"…{before.partition(' ')[2] or before}"
    if "\n" in after or end + _CONTEXT >= len(content):
        after = after.partition("\n")[0]
    else:
        after = f"{after.rpartition(' ')[0] or after}…"
    return " ".join(f"{before}{content[start:end]}{after}".split())

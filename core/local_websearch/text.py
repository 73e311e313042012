"""Makes other people's text safe to show: no invisible characters, and one line where needed.

A model reads such characters though a person cannot see them, and a terminal obeys some.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping
from dataclasses import replace

from local_websearch.api.documents import Document
from local_websearch.api.text import lazy_pattern

_SUSPECT = (
    "\x00-\x08\x0b\x0e-\x1f\x7f-\x9f"  # controls
    "\xad\u034f\u180e\u200b-\u200d\u2060-\u2064\u3164\ufeff\uffa0\ufff9-\ufffb"  # no width
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u206f"  # direction
    "\ufe00-\ufe0f\U000e0000-\U000e0fff"  # variation selectors and tags
)
# After the escape character: a colour or a cursor's move, a title or a link, a character set.
_TERMINAL_CODE = r"\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|[()][0AB]"
_RUN = lazy_pattern(
    f"[{_SUSPECT}\ud800-\udfff](?:(?<=\x1b)(?:{_TERMINAL_CODE})|(?<=\x9b)[0-9;]*+m"
    f"|(?<![\ud800-\udfff])(?:(?![\x1b\x9b])[{_SUSPECT}])*+)?"
)

# From Hebrew to Mongolian and beyond: scripts whose letters join or stack.
_SHAPED = (
    "\u0590-\u1cff\ua800-\uabff\ufb1d-\ufdff\ufe70-\ufefc\U00010a00-\U00011fff\U0001e900-\U0001e95f"
)
_EMOJI = "\xa9\xae\u203c\u2049\u2122-\u2bff\u3030\u303d\u3297\u3299\U0001f000-\U0001faff"
_HAN = "\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_TAGS = {code: 0xE0000 + code for code in range(128)}
_FLAGS = "|".join(f"{region}\x7f".translate(_TAGS) for region in ("gbeng", "gbsct", "gbwls"))
_ALONE = f"(?![{_SUSPECT}])"
# What writing needs, at the start of a run. Slow to compile, so that is left to its first use.
_NEEDED = (
    f"(?<=\U0001f3f4)(?:{_FLAGS})"
    f"|(?<=[{_EMOJI}])(?:\ufe0f?\u200d(?=[{_EMOJI}])|[\ufe0e\ufe0f]|[\ufe00-\ufe0d]{_ALONE})"
    "|(?<=[0-9#*])\ufe0f(?=\u20e3)"
    f"|(?<=[{_HAN}])[\ufe00-\ufe02\U000e0100-\U000e01ef]{_ALONE}"
    f"|(?<=[{_SHAPED}])(?:[\u200c\u200d]{{1,2}}|[\u034f\u180e\ufe00]){_ALONE}"
    f"|[\u200c\u200d]{_ALONE}(?=[{_SHAPED}])"
    f"|(?<=[{_UNSPACED}])\u200b(?=[{_UNSPACED}])"
)
_DIRECTION_MARKS = ("\u200e", "\u200f", "\u061c")
_RIGHT_TO_LEFT = lazy_pattern("[\u05d0-\u05f2\u0620-\u08ff]")
_MARK_REACH = 40  # A mark that is needed stands within a few words of its script.


def one_line(text: str, most: int) -> str:
    line = " ".join(strip_invisible(text).split())
    if len(line) <= most:
        return line
    # At a word's end, if one is near: few words are longer than this.
    space = line.rfind(" ", most - 30, most)
    return f"{line[: space if space > 0 else most - 1]}…"


def strip_invisible(text: str) -> str:
    """Remove hidden characters, but not the joiners and marks that scripts and emoji need."""
    return _RUN.sub(_replacement, text)


def clean(document: Document) -> Document:
    """Strip a document's text, its title and its names of invisible characters."""
    runs = _RUN.finditer(document.content)
    document = rewritten(document, ((*run.span(), _replacement(run)) for run in runs))
    anchors, anchor_ends = (
        {name if name.isascii() else strip_invisible(name): at for name, at in each.items()}
        for each in (document.anchors, document.anchor_ends)
    )
    outline = document.outline and tuple(
        replace(each, title=strip_invisible(each.title)) for each in document.outline
    )
    title = strip_invisible(document.title)
    metadata = {key: strip_invisible(value) for key, value in document.metadata.items()}
    return replace(
        document,
        title=title,
        left_out=strip_invisible(document.left_out),
        metadata=metadata,
        anchors=anchors,
        anchor_ends=anchor_ends,
        outline=outline,
    )


def rewritten(document: Document, changes: Iterable[tuple[int, int, str]]) -> Document:
    """Replace spans of a document's text, in order, by no longer ones, and move its offsets."""
    # For each cut: where it starts and ends, and how much is gone up to its end.
    starts, ends, removed = [0], [0], [0]
    pieces, done = list[str](), 0
    for start, end, kept in changes:
        pieces += document.content[done:start], kept
        done = end
        if len(kept) < end - start:
            starts.append(start + len(kept))
            ends.append(end)
            removed.append(removed[-1] + end - starts[-1])
    if not pieces:
        return document

    def moved(offset: int) -> int:
        last = bisect_right(starts, offset) - 1
        return max(offset, ends[last]) - removed[last]

    return replace(
        document,
        content="".join(pieces) + document.content[done:],
        anchors={name: moved(at) for name, at in document.anchors.items()},
        anchor_ends={name: moved(at) for name, at in document.anchor_ends.items()},
        outline=document.outline
        and tuple(replace(each, start_index=moved(each.start_index)) for each in document.outline),
    )


def _replacement(run: re.Match[str]) -> str:
    text, start = run.string, run.start()
    if "\ud800" <= text[start] <= "\udfff":
        return "\ufffd"
    if needed := re.compile(_NEEDED).match(text, start):
        return needed[0]
    if run[0] in _DIRECTION_MARKS:
        nearby = _RIGHT_TO_LEFT.search(text, max(0, start - _MARK_REACH), start + _MARK_REACH)
        return run[0] if nearby else ""
    # These two break a line, so the words on either side must stay apart.
    return " " if "\x0b" in run[0] or "\x85" in run[0] else ""


def page_at(document: Document, offset: int) -> dict[str, int | str]:
    """Return the `page` that an offset is on, and its `page_label` if it has another.

    They come from the anchors `page=5` and `page=5&label=iv`. A text with no pages has neither.
    """
    found: dict[str, int | str] = {}
    if document.pages is None:
        return found
    numbers = range(document.pages.first, document.pages.last + 1)
    starts = [document.anchors.get(f"page={number}", offset + 1) for number in numbers]
    if index := bisect_right(starts, offset):
        found["page"] = number = numbers[index - 1]
        prefix = f"page={number}&label="
        for name in document.anchors:
            if name.startswith(prefix):
                found["page_label"] = one_line(name.removeprefix(prefix), 60)
    return found


def page_name(place: Mapping[str, object]) -> str:
    """Word what `page_at` found, as in `page 5, printed iv`, or return ""."""
    printed = f", printed {place['page_label']}" if "page_label" in place else ""
    return f"page {place['page']}{printed}" if "page" in place else ""

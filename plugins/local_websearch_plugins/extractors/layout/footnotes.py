"""Moves a footnote up to the paragraph that cites it, so that an excerpt can hold both."""

import re
from typing import TypeVar

from local_websearch_plugins.extractors.layout.model import SMALL_TYPE
from local_websearch_plugins.extractors.layout.paragraphs import NOTE_MARK, Paragraph

_Block = TypeVar("_Block")


def is_small(block: object, body_size: float) -> bool:
    return isinstance(block, Paragraph) and block.lines[0].size < SMALL_TYPE * body_size


def with_notes_in_place(blocks: list[_Block], body_size: float) -> list[_Block]:
    placed: list[list[_Block]] = []
    home: list[_Block] | None = None
    for block in blocks:
        if not isinstance(block, Paragraph) or not is_small(block, body_size):
            home = None
        elif mark := NOTE_MARK.match(block.lines[0].text):
            # After a word or a sentence, where a power follows a single letter or a number.
            cited = re.compile(rf"(?:[^\W\d]{{3}}|[.,;:)”])\^{mark[1]}(?!\w)")
            home = next((group for group in reversed(placed) if _cites(group[0], cited)), None)
        if home:
            home.append(block)
        else:
            placed.append([block])
    return [block for group in placed for block in group]


def _cites(block: object, mark: re.Pattern[str]) -> bool:
    return isinstance(block, Paragraph) and any(mark.search(line.text) for line in block.lines)

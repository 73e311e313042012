"""Puts a slide's shapes in the order of reading. A file keeps them in the order they were made."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, TypeVar

_T = TypeVar("_T")
_ACROSS, _DOWN = 0, 1
_OVERLAP = 0.15
"""Of a shape's size. Text boxes are often larger than their text, and reach into each other."""
_DEEPEST = 20
"""Cuts within cuts. It bounds the work on a slide of scattered labels."""
_DIGIT = re.compile(r"\d")

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


@dataclass(frozen=True, slots=True)
class Shape(Generic[_T]):
    item: _T
    box: Box
    text: str
    look: object = None
    """Equal for shapes whose text is set alike."""


def is_off_slide(box: Box, size: tuple[float, float]) -> bool:
    """Tells whether a shape lies wholly beside a slide of this width and height."""
    left, top, right, bottom = box
    return all(size) and (right < 0 or bottom < 0 or left > size[0] or top > size[1])


def in_reading_order(shapes: Sequence[Shape[_T]]) -> list[_T]:
    """Cuts the slide into rows or columns, and those again, until each shape stands alone."""
    is_backward = _is_right_to_left("".join(shape.text for shape in shapes))
    return [shape.item for shape in _ordered(list(shapes), 0, is_backward=is_backward)]


def _ordered(shapes: list[Shape[_T]], depth: int, *, is_backward: bool) -> list[Shape[_T]]:
    rows, columns = _cut(shapes, _DOWN), _cut(shapes, _ACROSS)
    if len(columns) > 1 and (len(rows) == 1 or _reads_down(rows, columns)):
        groups = columns[::-1] if is_backward else columns
    else:
        groups = _joined_rows(rows) if len(columns) == 1 else rows
    if len(groups) < 2 or depth == _DEEPEST:
        return sorted(shapes, key=lambda shape: (shape.box[1], shape.box[0]))
    return [
        each for group in groups for each in _ordered(group, depth + 1, is_backward=is_backward)
    ]


def _cut(shapes: list[Shape[_T]], axis: int) -> list[list[Shape[_T]]]:
    """Parts the shapes wherever a clear strip runs between them."""

    def extent(shape: Shape[_T]) -> tuple[float, float]:
        start, end = shape.box[axis], shape.box[axis + 2]
        return start + _OVERLAP * (end - start), end - _OVERLAP * (end - start)

    groups: list[list[Shape[_T]]] = []
    reach = float("-inf")
    for shape in sorted(shapes, key=extent):
        start, end = extent(shape)
        if start > reach:
            groups.append([])
        groups[-1].append(shape)
        reach = max(reach, end)
    return groups


def _joined_rows(rows: list[list[Shape[_T]]]) -> list[list[Shape[_T]]]:
    """Keeps together the rows that share columns, under a title or over a line that spans them."""
    joined: list[list[Shape[_T]]] = []
    for row in rows:
        if (
            joined
            and len(_cut(joined[-1], _ACROSS)) > 1
            and len(_cut(joined[-1] + row, _ACROSS)) > 1
        ):
            joined[-1] += row
        else:
            joined.append(list(row))
    return joined


def _reads_down(rows: list[list[Shape[_T]]], columns: list[list[Shape[_T]]]) -> bool:
    """Tells whether a grid is of columns that each make an entry, and not of such rows.

    An entry's parts differ, as a plan's name and its price do, while entries are alike. Where that
    does not tell, the parts of an entry are the closer together.
    """
    if (down := _variety(columns)) != (across := _variety(rows)):
        return down > across
    return _gap(columns, _ACROSS) > _gap(rows, _DOWN)


def _variety(groups: list[list[Shape[_T]]]) -> float:
    """Returns the share of the groups whose shapes are not all alike."""
    looks = [{(shape.look, bool(_DIGIT.search(shape.text))) for shape in group} for group in groups]
    return sum(len(each) > 1 for each in looks) / len(groups)


def _gap(groups: list[list[Shape[_T]]], axis: int) -> float:
    return max(
        min(shape.box[axis] for shape in after) - max(shape.box[axis + 2] for shape in before)
        for before, after in pairwise(groups)
    )


def _is_right_to_left(text: str) -> bool:
    letters = [character for character in text if character.isalpha()]
    return 2 * sum("\u0590" <= letter <= "\u08ff" for letter in letters) > len(letters)

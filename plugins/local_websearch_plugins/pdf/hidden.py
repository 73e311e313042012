"""Finds the text of a page that a viewer would not show.

Text may have the colour of its ground, lie under something, or be in a layer that is off. The
page's objects say which text may be so. PDFium then draws the page with and without that text:
where no pixel changes, it is hidden. Most pages have no such text, and are never drawn.
"""

import ctypes
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from pypdfium2 import raw

from local_websearch_plugins.pdf.graphics import Drawn, bounds
from local_websearch_plugins.pdf.model import (
    SLANTED,
    Box,
    Word,
    turned_point,
)

_FAINT = 12
"""Of 255. A smaller change of a pixel cannot be seen; a pale watermark makes about 40."""
_THINNEST_COVER = 4
"""In points. Anything thinner is a rule."""
_SCAN_SHARE = 0.5
"""Of the page. Text under so large a picture is what an OCR program read in it."""
_REPEATS_WITHIN = 5
"""Text objects. Of text that is drawn again so soon, PDFium gives only the first, hidden or not."""
_MOST_COVERS = 2000
_MOST_LAYERS = 12
"""Each costs a drawing of the page. Any more are judged together."""
_LONGEST_SIDE = 1200
"""In pixels: about 100 to an inch, at which a full stop still shows."""

Colour = tuple[int, int, int, int]


@dataclass(slots=True)
class _Cover:
    """A filled shape or a picture."""

    turn: int
    """How many text objects were drawn before it."""
    box: Box
    colour: Colour | None


class HiddenText:
    def __init__(self, page: Any, objects: list[Drawn], *, has_layered_forms: bool) -> None:
        self._page = page
        self._changes: dict[int, Any] = {}
        """For each doubtful text object, by its address: the pixels that its group changes."""
        self._scale = _LONGEST_SIDE / (max(page.get_size()) or 1)
        groups = _doubtful(page, objects, has_layered_forms=has_layered_forms)
        whole = self._picture() if groups else None
        for handles in groups:
            for handle in handles:
                raw.FPDFPageObj_SetIsActive(handle, False)
            changed = np.abs(whole - self._picture()).max(axis=2) >= _FAINT
            for handle in handles:
                raw.FPDFPageObj_SetIsActive(handle, True)
                self._changes[ctypes.addressof(handle.contents)] = changed

    def __bool__(self) -> bool:
        """Tells whether any text is in doubt."""
        return bool(self._changes)

    def hides(self, address: int, piece: Word, turns: int) -> bool:
        """Tells whether a piece of the text object at this address leaves no mark on the page."""
        if (changed := self._changes.get(address)) is None or turns == SLANTED:
            return changed is not None and not changed.any()
        left, _, _, top = self._page.get_bbox()
        # Each turn is a reflection, so a second one undoes it.
        corners = (
            turned_point(piece.left, piece.baseline - 0.7 * piece.size, turns),
            turned_point(piece.right, piece.baseline + 0.15 * piece.size, turns),
        )
        x0, x1 = sorted(round((x - left) * self._scale) for x, _ in corners)
        y0, y1 = sorted(round((top - y) * self._scale) for _, y in corners)
        area = changed[max(y0, 0) : max(y1 + 1, 0), max(x0, 0) : max(x1, x0 + 1, 0)]
        return not area.any()

    def _picture(self) -> Any:
        upright = -self._page.get_rotation() % 360
        bitmap = self._page.render(scale=self._scale, rotation=upright, draw_annots=False)
        return bitmap.to_numpy()[:, :, :3].astype(np.int16)


def _doubtful(page: Any, objects: list[Drawn], *, has_layered_forms: bool) -> list[list[Any]]:
    """Returns the text objects that may be hidden. Layers overlap, so each is a group."""
    texts: list[Drawn] = []
    covers: list[_Cover] = []
    for drawn in objects:
        if drawn.kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append(drawn)
        elif len(covers) < _MOST_COVERS:
            covers += _cover(drawn, len(texts))
    colours = np.array([_colour(text.handle) for text in texts]).reshape(-1, 4)
    grounds = np.full_like(colours, 255)
    is_covered, is_reading = np.zeros((2, len(texts)), dtype=bool)
    if covers and texts:
        left, top, right, bottom = np.array([bounds(each, 0) for each in texts]).T
        middle, turns = (top + bottom) / 2, np.arange(len(texts))
        width, height = page.get_size()
        for cover in covers:
            box = cover.box
            meets = (box.top < middle) & (middle < box.bottom)
            meets &= (left < box.right - 1) & (box.left + 1 < right)
            is_large = (box.right - box.left) * (
                box.bottom - box.top
            ) > _SCAN_SHARE * width * height
            is_scan = is_large and not cover.colour
            (is_reading if is_scan else is_covered)[meets & (turns < cover.turn)] = True
            # No colour is near that of a picture.
            grounds[meets & (turns >= cover.turn)] = cover.colour or -255
    is_faint = np.abs(colours - grounds)[:, :3].max(axis=1) * colours[:, 3] < 255 * _FAINT
    doubts = (is_faint | is_covered) & ~is_reading
    groups: dict[tuple[bytes, ...], list[Any]] = defaultdict(list)
    for index, text in enumerate(texts):
        following = range(index + 1, min(index + 1 + _REPEATS_WITHIN, len(texts)))
        is_doubtful = doubts[index] and not any(
            not doubts[each] and _coincide(text, texts[each]) for each in following
        )
        layer = _layer(text, has_layered_forms=has_layered_forms)
        # Unpainted text has a rule of its own.
        if (is_doubtful or layer) and _is_painted(text.handle):
            is_new = layer not in groups
            groups[() if is_new and len(groups) >= _MOST_LAYERS else layer].append(text.handle)
    return list(groups.values())


def _coincide(first: Drawn, second: Drawn) -> bool:
    one, other = bounds(first, 0), bounds(second, 0)
    return all(abs(a - b) < (one.bottom - one.top) / 4 for a, b in zip(one, other, strict=True))


def _cover(drawn: Drawn, turn: int) -> Iterator[_Cover]:
    if drawn.kind == raw.FPDF_PAGEOBJ_PATH:
        fill, stroke = ctypes.c_int(), ctypes.c_int()
        raw.FPDFPath_GetDrawMode(drawn.handle, fill, stroke)
        if not fill.value:
            return
    box = bounds(drawn, 0)
    if min(box.right - box.left, box.bottom - box.top) >= _THINNEST_COVER:
        is_shape = drawn.kind == raw.FPDF_PAGEOBJ_PATH
        yield _Cover(turn, box, _colour(drawn.handle) if is_shape else None)


def _colour(handle: Any) -> Colour:
    red, green, blue, alpha = ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(), ctypes.c_uint(255)
    raw.FPDFPageObj_GetFillColor(handle, red, green, blue, alpha)
    return red.value, green.value, blue.value, alpha.value


def _is_painted(handle: Any) -> bool:
    return bool(raw.FPDFTextObj_GetTextRenderMode(handle) != raw.FPDF_TEXTRENDERMODE_INVISIBLE)


def _layer(text: Drawn, *, has_layered_forms: bool) -> tuple[bytes, ...]:
    """Names the layers that a text is in. PDFium does not tell a form's, so each counts as one."""
    names = [bytes(form) for form in text.forms] if has_layered_forms else []
    for handle in (*text.forms, text.handle):
        for index in range(raw.FPDFPageObj_CountMarks(handle)):
            mark = raw.FPDFPageObj_GetMark(handle, index)
            buffer, length = (ctypes.c_ushort * 64)(), ctypes.c_ulong()
            raw.FPDFPageObjMark_GetName(mark, buffer, ctypes.sizeof(buffer), length)
            if buffer[:3] == [*b"OC\0"]:
                raw.FPDFPageObjMark_GetParamStringValue(
                    mark, b"Name", buffer, ctypes.sizeof(buffer), length
                )
                names.append(bytes(buffer))
    return tuple(names)

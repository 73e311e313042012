"""Finds the text of a page that a viewer would not show.

Text may have the colour of its ground, lie under something, or be in a layer that is off. The
page's objects say which text may be so. PDFium then draws the page with and without that text:
where no pixel changes, it is hidden. Most pages have no such text, and are never drawn.
"""

import ctypes
import re
from collections import defaultdict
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

_LAYER_OF_FORM = re.compile(rb"/OC\s*(?:\d+\s+\d+\s+R|<<)")
"""A form is a stream, and a stream's dictionary is never compressed."""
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
_BORDER = 12
"""In points, around the part that is drawn."""
_LONGEST_SIDE = 1200
"""In pixels: about 100 to an inch, at which a full stop still shows."""

# Made for every text, this call takes half as long without pypdfium2's checks of its arguments.
_get_colour: Any = ctypes.cast(raw.FPDFPageObj_GetFillColor, ctypes.PYFUNCTYPE(ctypes.c_int))

Colour = tuple[int, int, int, int]


@dataclass(slots=True)
class _Cover:
    """A filled shape or a picture."""

    turn: int
    """How many text objects were drawn before it."""
    box: Box
    colour: Colour | None


class Layers:
    """What a file's bytes show of its layers, of which PDFium tells nothing."""

    def __init__(self, body: bytes) -> None:
        self.are_possible = b"/OCG" in body or b"/ObjStm" in body
        """They are listed, or some objects are compressed."""
        self.are_of_forms = bool(_LAYER_OF_FORM.search(body))


class HiddenText:
    def __init__(self, page: Any, objects: list[Drawn], layers: Layers) -> None:
        self._page = page
        self._without: dict[int, Any] = {}
        """For each doubtful text object, by its address: the page drawn without its group."""
        self._scale = _LONGEST_SIDE / (max(page.get_size()) or 1)
        groups = _doubtful(page, objects, layers)
        if not groups:
            return
        # Only the part of the page with such text is drawn.
        left, bottom, right, top = page.get_bbox()
        lefts, tops, rights, bottoms = zip(*(bounds(t, 0) for g in groups for t in g), strict=True)
        margins = (min(lefts) - left, -max(bottoms) - bottom, right - max(rights), top + min(tops))
        self._crop = [max(margin - _BORDER, 0) for margin in margins]
        if min(right - left - sum(self._crop[::2]), top - bottom - sum(self._crop[1::2])) < _BORDER:
            self._crop = [0, 0, 0, 0]  # It is all off the page.
        self._corner = left + self._crop[0], top - self._crop[3]
        self._whole = self._picture()
        for texts in groups:
            for text in texts:
                raw.FPDFPageObj_SetIsActive(text.handle, False)
            without = self._picture()
            for text in texts:
                raw.FPDFPageObj_SetIsActive(text.handle, True)
                self._without[ctypes.addressof(text.handle.contents)] = without

    def __bool__(self) -> bool:
        """Tells whether any text is in doubt."""
        return bool(self._without)

    def hides(self, address: int, piece: Word, turns: int) -> bool:
        """Tells whether a piece of the text object at this address leaves no mark on the page."""
        if (without := self._without.get(address)) is None or turns == SLANTED:
            return without is not None and np.array_equal(without, self._whole)
        left, top = self._corner
        # Each turn is a reflection, so a second one undoes it.
        corners = (
            turned_point(piece.left, piece.baseline - 0.7 * piece.size, turns),
            turned_point(piece.right, piece.baseline + 0.15 * piece.size, turns),
        )
        x0, x1 = sorted(round((x - left) * self._scale) for x, _ in corners)
        y0, y1 = sorted(round((top - y) * self._scale) for _, y in corners)
        area = np.s_[max(y0, 0) : max(y1 + 1, 0), max(x0, 0) : max(x1, x0 + 1, 0), :3]
        change = np.abs(self._whole[area].astype(np.int16) - without[area])
        return not (change >= _FAINT).any()

    def _picture(self) -> Any:
        upright = -self._page.get_rotation() % 360
        bitmap = self._page.render(
            scale=self._scale, rotation=upright, crop=self._crop, draw_annots=False
        )
        return bitmap.to_numpy().copy()


def _doubtful(page: Any, objects: list[Drawn], layers: Layers) -> list[list[Drawn]]:
    """Returns the text objects that may be hidden. Layers overlap, so each is a group."""
    texts: list[Drawn] = []
    covers: list[_Cover] = []
    for drawn in objects:
        if drawn.kind == raw.FPDF_PAGEOBJ_TEXT:
            texts.append(drawn)
        elif len(covers) < _MOST_COVERS and _is_cover(drawn):
            colour = _colour(drawn.handle) if drawn.kind == raw.FPDF_PAGEOBJ_PATH else None
            covers.append(_Cover(len(texts), bounds(drawn, 0), colour))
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
    groups: dict[tuple[bytes, ...], list[Drawn]] = defaultdict(list)
    for index, text in enumerate(texts):
        if not (doubts[index] or layers.are_possible):
            continue
        following = range(index + 1, min(index + 1 + _REPEATS_WITHIN, len(texts)))
        is_doubtful = doubts[index] and not any(
            not doubts[each] and _coincide(text, texts[each]) for each in following
        )
        layer = _layer(text, has_layered_forms=layers.are_of_forms)
        # Unpainted text has a rule of its own.
        if (is_doubtful or layer) and _is_painted(text.handle):
            is_new = layer not in groups
            groups[() if is_new and len(groups) >= _MOST_LAYERS else layer].append(text)
    return list(groups.values())


def _coincide(first: Drawn, second: Drawn) -> bool:
    one, other = bounds(first, 0), bounds(second, 0)
    return all(abs(a - b) < (one.bottom - one.top) / 4 for a, b in zip(one, other, strict=True))


def _is_cover(drawn: Drawn) -> bool:
    left, top, right, bottom = bounds(drawn, 0)
    if right - left < _THINNEST_COVER or bottom - top < _THINNEST_COVER:
        return False
    fill = ctypes.c_int(True)  # Only a path may be without one.
    raw.FPDFPath_GetDrawMode(drawn.handle, fill, ctypes.c_int())
    return bool(fill.value)


def _colour(handle: Any) -> Colour:
    channels, at = (ctypes.c_uint * 4)(0, 0, 0, 255), ctypes.byref
    _get_colour(handle, channels, at(channels, 4), at(channels, 8), at(channels, 12))
    return channels[0], channels[1], channels[2], channels[3]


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

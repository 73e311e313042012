"""Reads the rules, bullets and pictures out of what a page draws."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from pypdfium2 import PdfMatrix, raw

from local_websearch_plugins.pdf.model import (
    Box,
    Drawing,
    Rule,
    turned_box,
    turned_point,
)
from local_websearch_plugins.pdf.ruled_tables import joined

_MOST_OBJECTS = 20_000
_MOST_SEGMENTS = 10_000
"""A dense table drawn cell by cell has a few thousand of each. More is a map or a plan."""
_MOST_DOTS = 200
"""More than a page has lines: a chart's points."""
_DEEPEST = 8
"""Forms within forms, as when a page is placed on another."""
_THICKEST = 3.2
"""In points. Word's heaviest usual border is 3."""
_DOT = (2, 7)
"""The width of a bullet in points, beside text of 8 to 20."""
_ASKEW = 0.5
"""In points: what rounding leaves between the ends of a level line."""

# Made for every object, this call takes half as long without pypdfium2's checks of its arguments.
_get_bounds: Any = ctypes.cast(raw.FPDFPageObj_GetBounds, ctypes.PYFUNCTYPE(ctypes.c_int))


class Drawn(NamedTuple):
    """One of a page's objects: a text, a path, a picture or a shading."""

    kind: int
    handle: Any
    matrix: PdfMatrix | None
    """That of the forms that hold it."""
    forms: tuple[Any, ...]
    box: Box | None = None
    """Its upright bounds. A text's are seldom needed, and are not read."""


def read_objects(page: Any) -> list[Drawn]:
    """Lists what a page draws, in order. A page or a form that has too much is passed over."""
    found: list[Drawn] = []
    left = _MOST_OBJECTS

    def read(holder: Any, outer: PdfMatrix | None, forms: tuple[Any, ...]) -> None:
        nonlocal left
        count = (raw.FPDFFormObj_CountObjects if forms else raw.FPDFPage_CountObjects)(holder)
        if count > left:
            return
        left -= count
        get = raw.FPDFFormObj_GetObject if forms else raw.FPDFPage_GetObject
        for index in range(count):
            kind = raw.FPDFPageObj_GetType(handle := get(holder, index))
            if kind == raw.FPDF_PAGEOBJ_TEXT:
                found.append(Drawn(kind, handle, outer, forms))
            elif kind != raw.FPDF_PAGEOBJ_FORM:
                found.append(Drawn(kind, handle, outer, forms, _upright_bounds(handle, outer)))
            elif len(forms) < _DEEPEST:
                read(handle, _matrix(handle, outer), (*forms, handle))

    read(page.raw, None, ())
    return found


def read_drawing(objects: list[Drawn], turns: int) -> Drawing:
    """Reads the rules and dots. The level rules are as they are drawn, and yet to be joined."""
    paths = _Paths(turns)
    for drawn in objects:
        if drawn.kind == raw.FPDF_PAGEOBJ_PATH:
            paths.read(drawn)
        elif drawn.kind == raw.FPDF_PAGEOBJ_IMAGE:  # dvips draws a rule as a picture of one pixel.
            paths.add_thin(bounds(drawn, turns))
    dots = paths.dots if len(paths.dots) <= _MOST_DOTS else []
    return Drawing(level=paths.level, upright=joined(paths.upright), dots=dots)


def picture_share(page: Any) -> float:
    """Returns how much of the page its pictures cover."""
    boxes = (bounds(each, 0) for each in read_objects(page) if each.kind == raw.FPDF_PAGEOBJ_IMAGE)
    width, height = page.get_size()
    area = sum((box.right - box.left) * (box.bottom - box.top) for box in boxes)
    return float(area / (width * height or 1))


def _matrix(handle: Any, outer: PdfMatrix | None) -> PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(handle, own)
    return PdfMatrix.from_raw(own).multiply(outer) if outer else PdfMatrix.from_raw(own)


def bounds(drawn: Drawn, turns: int) -> Box:
    box = drawn.box or _upright_bounds(drawn.handle, drawn.matrix)
    return turned_box(box.left, -box.bottom, box.right, -box.top, turns) if turns else box


def _upright_bounds(handle: Any, outer: PdfMatrix | None) -> Box:
    edges = (ctypes.c_float * 4)()
    at = ctypes.byref
    _get_bounds(handle, edges, at(edges, 4), at(edges, 8), at(edges, 12))
    left, bottom, right, top = outer.on_rect(*edges) if outer else edges
    return Box(left, -top, right, -bottom)


class _Paths:
    def __init__(self, turns: int) -> None:
        self._turns = turns
        self._segments_left = _MOST_SEGMENTS
        self.level: list[Rule] = []
        self.upright: list[Rule] = []
        self.dots: list[Box] = []

    def read(self, drawn: Drawn) -> None:
        handle, outer, box = drawn.handle, drawn.matrix, bounds(drawn, self._turns)
        width, height = box.right - box.left, box.bottom - box.top
        count = raw.FPDFPath_CountSegments(handle)
        if _DOT[0] < width < _DOT[1] and abs(width - height) < _ASKEW:
            self.dots.append(box)
        elif count <= 5 and min(width, height) <= _THICKEST:  # One line or rectangle.
            self.add_thin(box)
        elif count <= self._segments_left and max(width, height) > _DOT[1]:
            fill, stroke = ctypes.c_int(), ctypes.c_int()
            raw.FPDFPath_GetDrawMode(handle, fill, stroke)
            # One filled rectangle, of five segments, is shading. Several may be rules.
            if stroke.value or count > 5:
                self._segments_left -= count
                for points in self._outlines(handle, count, outer, is_stroked=bool(stroke.value)):
                    self._add_outline(points, is_stroked=bool(stroke.value))

    def _outlines(
        self, handle: Any, count: int, outer: PdfMatrix | None, *, is_stroked: bool
    ) -> Iterator[list[tuple[float, float]]]:
        """Yields the corners of each connected run of straight segments."""
        x, y, matrix = ctypes.c_float(), ctypes.c_float(), _matrix(handle, outer)
        points: list[tuple[float, float]] = []
        for index in range(count):
            segment = raw.FPDFPath_GetPathSegment(handle, index)
            raw.FPDFPathSegment_GetPoint(segment, x, y)
            kind = raw.FPDFPathSegment_GetType(segment)
            if kind == raw.FPDF_SEGMENT_BEZIERTO and not is_stroked:
                return  # A letter or a picture.
            if kind != raw.FPDF_SEGMENT_LINETO:
                if len(points) > 1:
                    yield points
                points = []
            across, up = matrix.on_point(x.value, y.value)
            points.append(turned_point(across, up, self._turns))
        if len(points) > 1:
            yield points

    def _add_outline(self, points: list[tuple[float, float]], *, is_stroked: bool) -> None:
        if is_stroked:
            for (x0, y0), (x1, y1) in pairwise(points):
                if min(abs(x1 - x0), abs(y1 - y0)) < _ASKEW:
                    self.add_thin(Box(min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)))
        elif len(points) > 3:
            xs, ys = zip(*points, strict=True)
            self.add_thin(Box(min(xs), min(ys), max(xs), max(ys)))

    def add_thin(self, box: Box) -> None:
        width, height = box.right - box.left, box.bottom - box.top
        if height <= _THICKEST and width > height:
            self.level.append(Rule((box.top + box.bottom) / 2, box.left, box.right))
        elif width <= _THICKEST:
            self.upright.append(Rule((box.left + box.right) / 2, box.top, box.bottom))

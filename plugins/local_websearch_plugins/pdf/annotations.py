"""Reads what lies over a page: a form's fields, typed text, links, strikes and comments."""

import ctypes
from collections.abc import Callable
from dataclasses import dataclass, field
from statistics import median
from typing import Any

from pypdfium2 import raw

from local_websearch_plugins.pdf.model import (
    Box,
    Font,
    Rule,
    Word,
    turned_box,
)
from local_websearch_plugins.shared.urls import link_target

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_USUAL_SIZE = 10
"""In points, for a page that has no other text."""


@dataclass(slots=True)
class Annotations:
    values: list[tuple[str, Box]] = field(default_factory=list)
    """What was filled in or typed."""
    links: list[tuple[str, Box]] = field(default_factory=list)
    strikes: list[Rule] = field(default_factory=list)
    has_comments: bool = False


def read_annotations(page: Any, turns: int) -> Annotations:
    found, form = Annotations(), page.formenv.raw if page.formenv else None
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN or kind == raw.FPDF_ANNOT_POPUP:
                continue
            if kind == raw.FPDF_ANNOT_LINK:
                if address := _address(page, annotation):
                    found.links += ((address, box) for box in _areas(annotation, turns))
            elif kind in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
                if text := " ".join(_value(annotation, form).split()):
                    found.values.append((text, _areas(annotation, turns)[0]))
            elif kind == raw.FPDF_ANNOT_STRIKEOUT:
                boxes = _areas(annotation, turns)
                found.strikes += (Rule((b.top + b.bottom) / 2, b.left, b.right) for b in boxes)
            elif kind == raw.FPDF_ANNOT_FILEATTACHMENT or _string(
                raw.FPDFAnnot_GetStringValue, annotation, b"Contents"
            ):
                found.has_comments = True
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
    return found


def _areas(annotation: Any, turns: int) -> list[Box]:
    """Returns the box of each line that an annotation covers, or else its one box."""
    boxes, corners, area = [], raw.FS_QUADPOINTSF(), raw.FS_RECTF()
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, corners)
        xs, ys = ([getattr(corners, f"{axis}{at}") for at in "1234"] for axis in "xy")
        boxes.append(turned_box(min(xs), min(ys), max(xs), max(ys), turns))
    raw.FPDFAnnot_GetRect(annotation, area)
    return boxes or [turned_box(area.left, area.bottom, area.right, area.top, turns)]


def _address(page: Any, annotation: Any) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if not action or raw.FPDFAction_GetType(action) != raw.PDFACTION_URI:
        return ""
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(page.pdf, action, None, 0))
    raw.FPDFAction_GetURIPath(page.pdf, action, buffer, len(buffer))
    return link_target(buffer.value.decode(errors="replace"), "")


def with_fields(words: list[Word], values: list[tuple[str, Box]]) -> list[Word]:
    """Adds each field's value after the word to its left or above it, as if drawn there."""
    if not values:
        return words
    size = median(word.size for word in words) if words else _USUAL_SIZE
    placed = []
    for text, box in values:
        # The first line, in a box for several.
        bottom = min(box.bottom, box.top + 2 * size)
        beside = [w for w in words if box.top < w.middle < bottom] or [
            w for w in words if w.baseline < box.top
        ]
        label = min(
            beside,
            key=lambda w: abs(w.right - box.left) + abs(w.baseline - bottom),
            default=Word("", 0, 0, box.top, size, Font()),
        )
        is_level = box.top < label.middle < bottom
        baseline = label.baseline if is_level else (box.top + bottom + size / 2) / 2
        right = min(box.right, box.left + len(text) * size / 2)
        placed.append(Word(text, box.left, right, baseline, label.size, Font(), label.index))
    return sorted(words + placed, key=lambda word: word.index)


def _value(annotation: Any, form: Any) -> str:
    if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    kind = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if kind < 0:  # Merging files often keeps the fields and loses the form that lists them.
        return _unlisted_value(annotation)
    if kind in _TICKS:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    if kind in _CHOICES:
        options = range(raw.FPDFAnnot_GetOptionCount(form, annotation))
        chosen = [i for i in options if raw.FPDFAnnot_IsOptionSelected(form, annotation, i)]
        if chosen:
            label = raw.FPDFAnnot_GetOptionLabel
            return ", ".join(_string(label, form, annotation, index) for index in chosen)
    elif raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    return _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)


def _unlisted_value(annotation: Any) -> str:
    flags = ctypes.c_float()
    raw.FPDFAnnot_GetNumberValue(annotation, b"Ff", flags)
    if int(flags.value) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    if state := _string(raw.FPDFAnnot_GetStringValue, annotation, b"AS"):
        return "[ ]" if state == "Off" else "[x]"
    return _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")


def _string(getter: Callable[..., int], *arguments: Any) -> str:
    """Calls PDFium for a string. It first tells the length, then fills a buffer with UTF-16."""
    length = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (length // 2))()
    getter(*arguments, buffer, length)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace")

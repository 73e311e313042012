"""Reads what was filled into a form, or typed onto a page, as words in their places."""

import ctypes
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from pypdfium2 import raw

from local_websearch_plugins.pdf.model import (
    Box,
    Font,
    Word,
    turned_box,
)

_UNSEEN = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_CHOICES = (raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)
_TICKS = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_USUAL_SIZE = 10
"""In points, for a page that has no other text."""


def with_fields(words: list[Word], page: Any, turns: int) -> list[Word]:
    """Adds each field's value after the word to its left or above it, as if drawn there."""
    values = list(_values(page, turns))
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


def _values(page: Any, turns: int) -> Iterator[tuple[str, Box]]:
    form = page.formenv.raw if page.formenv else None
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        try:
            if text := " ".join(_value(annotation, form).split()):
                area = raw.FS_RECTF()
                raw.FPDFAnnot_GetRect(annotation, area)
                yield text, turned_box(area.left, area.bottom, area.right, area.top, turns)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _value(annotation: Any, form: Any) -> str:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind not in (raw.FPDF_ANNOT_WIDGET, raw.FPDF_ANNOT_FREETEXT):
        return ""
    if raw.FPDFAnnot_GetFlags(annotation) & _UNSEEN:
        return ""
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation) if form else -1
    if field < 0:  # Merging files often keeps the fields and loses the form that lists them.
        return _unlisted_value(annotation)
    if field in _TICKS:
        return "[x]" if raw.FPDFAnnot_IsChecked(form, annotation) else "[ ]"
    if field in _CHOICES:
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

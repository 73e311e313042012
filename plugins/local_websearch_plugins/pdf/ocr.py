"""Reads the words in a picture with RapidOCR, on this machine. It is the `ocr` extra."""

import cmath
import math
import time
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from local_websearch import Setting, UnreadableError

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

    from local_websearch_plugins.pdf.model import Font, Page, Word

HOW_TO_INSTALL = "run `local-websearch-mcp setup --extra ocr`"
NOTE = "Text was read from pictures by OCR, and may hold errors."
LATE_NOTE = "OCR ran out of time before the foot of a page; force_refresh tries again."
PAGE_LIMIT = Setting(
    name="OCR_MAX_PAGES",
    description="How many scanned pages of a file OCR reads. 0 switches it off.",
    default="20",  # A dense page takes over ten seconds, so this is some minutes' work.
)
LONGEST_SIDE = 1700
"""In pixels: a page at about 150 dots to the inch."""

_MOST_PIXELS = 2_250_000
"""A Letter page of that size. The detector takes about 250 bytes a pixel, and a worker has 1 GB."""
_SHORTEST_SIDE = 64
"""The detector scales a picture up until its shorter side has this, which takes memory."""
_LEAST_SCORE = 0.5
"""RapidOCR's own default. Below it are specks and parts of drawings."""
# The detector's box, as shares of its height: it is padded all round.
_TYPE_SIZE = 0.75
_BASELINE = 0.75
_PADDING = 0.2


@cache
def is_installed() -> bool:
    return find_spec("rapidocr") is not None


def page_limit(settings: Mapping[str, str]) -> int:
    """Returns how many pages OCR may read: 0 where it is not installed."""
    value = settings[PAGE_LIMIT.name].strip()
    if not value.isdecimal():
        raise UnreadableError(f"{PAGE_LIMIT.name} must be a whole number")
    return int(value) if is_installed() else 0


def limit_note(limit: int) -> str:
    return (
        f"OCR stops after {limit:,} scanned pages ({PAGE_LIMIT.name}); "
        "view=image with #page=N shows the others."
    )


def read(picture: "Picture", end: float) -> tuple["Page", bool]:
    """Reads an RGB picture until `time.monotonic()` is `end`, and tells whether it read all."""
    from statistics import median

    from local_websearch_plugins.pdf.lines import even_sizes
    from local_websearch_plugins.pdf.model import Box, Font, Page

    picture = _fitted(picture)
    boxes = getattr(_run(picture, use_det=True, use_rec=False), "boxes", None)
    if boxes is None or not len(boxes):
        return Page(), True
    lines = [[complex(x, y) for x, y in corners] for corners in boxes.tolist()]
    # The long lines show best how askew the page lies. A pixel then stands for half a point.
    along = [corners[1] - corners[0] for corners in lines]
    usual = median(map(abs, along))
    upright = cmath.rect(0.5, -median(cmath.phase(each) for each in along if abs(each) >= usual))
    words: list[Word] = []
    font, is_whole = Font(), True
    for corners in lines:
        if not (is_whole := time.monotonic() < end):
            break
        straight = [corner * upright for corner in corners]
        words += _words(straight, _line_text(picture, corners), font, len(words))
    even_sizes(words)
    return Page(box=Box(0, 0, picture.width / 2, picture.height / 2), words=words), is_whole


def deadline(seconds: float) -> float:
    """Returns when a page under way must end. A worker has over twice `Source.seconds`."""
    return time.monotonic() + 2 * seconds


def _fitted(picture: "Picture") -> "Picture":
    from PIL import ImageOps

    if (scale := math.sqrt(_MOST_PIXELS / (picture.width * picture.height))) < 1:
        picture = ImageOps.scale(picture, scale)
    if min(picture.size) < _SHORTEST_SIDE:
        scale = min(1, LONGEST_SIDE / max(picture.size))
        picture = picture.resize([max(1, round(side * scale)) for side in picture.size])
        picture = ImageOps.expand(picture, _SHORTEST_SIDE // 2, "white")
    return picture


def _line_text(picture: "Picture", corners: list[complex]) -> str:
    """Reads one line, whose corners run clockwise from the top left."""
    from PIL.Image import Resampling, Transform

    size = (math.ceil(abs(corners[1] - corners[0])), math.ceil(abs(corners[3] - corners[0])))
    quad = [part for index in (0, 3, 2, 1) for part in (corners[index].real, corners[index].imag)]
    line = picture.transform(size, Transform.QUAD, quad, Resampling.BICUBIC)
    found = _run(line, use_det=False, use_rec=True)
    return str(found.txts[0]) if found.txts and found.scores[0] >= _LEAST_SCORE else ""


def _run(picture: "Picture", **steps: bool) -> Any:
    import numpy as np

    return _engine()(np.asarray(picture)[:, :, ::-1], **steps)  # OpenCV's order of colours.


def _words(corners: list[complex], text: str, font: "Font", first: int) -> Iterator["Word"]:
    """Splits a line into words. Only its own box is known, so each gets its share of that."""
    from local_websearch_plugins.pdf.model import Word

    top, height = (corners[0] + corners[1]).imag / 2, abs(corners[3] - corners[0])
    left, right = corners[0].real + _PADDING * height, corners[1].real - _PADDING * height
    parts = text.split()
    pitch = max(right - left, 1) / (sum(map(len, parts)) + len(parts) / 4 or 1)
    for index, part in enumerate(parts, first):
        end = left + pitch * len(part)
        yield Word(part, left, end, top + _BASELINE * height, _TYPE_SIZE * height or 1, font, index)
        left = end + pitch / 4


@cache
def _engine() -> Any:
    import rapidocr

    # Left to find its models, it would download any that differ from the ones in its wheel.
    models = Path(rapidocr.__file__).with_name("models")
    return rapidocr.RapidOCR(
        params={
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.log_level": "critical",
            "Det.limit_side_len": _SHORTEST_SIDE,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )

"""Makes a picture small enough to send to a model."""

import io
from typing import TYPE_CHECKING

from local_websearch import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

LONGEST_SIDE = 1568
"""In pixels. Claude scales anything larger down to this, and other models take as much."""
MOST_BYTES = 700_000
"""As base64, this stays under the 1 MB that Claude Desktop allows a tool's result."""
_JPEG_QUALITIES = (85, 65, 40, 15)
"""From one that shows no loss to one at which even noise fits."""


def on_white(picture: "Picture") -> "Picture":
    """Returns the picture as RGB on white. Black lines on a clear ground would be all black."""
    import PIL.Image

    if picture.mode.startswith("I;16"):
        picture = picture.point(lambda value: value / 256)
    if not picture.has_transparency_data:
        return picture.convert("RGB")
    ground, front = PIL.Image.new("RGB", picture.size, "white"), picture.convert("RGBA")
    ground.paste(front, mask=front)
    return ground


def encoded(picture: "Picture") -> Image:
    """Encodes a picture as PNG, which keeps text sharp, or as JPEG if that is too large."""
    picture = picture.copy()
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    for options in ({}, *({"quality": quality} for quality in _JPEG_QUALITIES)):
        kind, saved = "jpeg" if options else "png", io.BytesIO()
        picture.save(saved, kind, **options)
        if saved.tell() <= MOST_BYTES:
            break
    return Image(data=saved.getvalue(), media_type=f"image/{kind}")

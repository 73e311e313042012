"""A picture of a rendered page, of a size that a model can read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from local_websearch.api.documents import Image

if TYPE_CHECKING:
    from playwright.async_api import FloatRect, Page

_HEIGHT = 1200
"""With the window's 1,280 pixels of width, about the most that models take without scaling down."""
_MOST_PNG_BYTES = 700_000
"""Some clients refuse a result over 1 MB, and base64 adds a third. Photographs go as JPEG."""
_JPEG_QUALITY = 75  # The usual default, at which small print stays legible.
_MEASURE = """() => {
    const root = document.documentElement;
    return [innerWidth, Math.max(innerHeight, root.scrollHeight), Math.round(scrollY)];
}"""


@dataclass(frozen=True, kw_only=True)
class Screenshot:
    image: Image
    title: str
    top: int
    bottom: int
    page_height: int


async def capture(page: Page, top: int) -> Screenshot:
    """From `top`, or else from where the URL's fragment has scrolled to."""
    width, height, scrolled = map(int, await page.evaluate(_MEASURE))
    top = max(0, min(top or scrolled, height - 1))
    bottom = min(height, top + _HEIGHT)
    clip: FloatRect = {"x": 0, "y": top, "width": min(width, 2 * _HEIGHT), "height": bottom - top}
    image = Image(data=await page.screenshot(clip=clip, full_page=True), media_type="image/png")
    if len(image.data) > _MOST_PNG_BYTES:
        data = await page.screenshot(clip=clip, full_page=True, type="jpeg", quality=_JPEG_QUALITY)
        image = Image(data=data, media_type="image/jpeg")
    return Screenshot(
        image=image, title=await page.title(), top=top, bottom=bottom, page_height=height
    )

"""Leaves a trace of what is shown but is not text: frames, players, drawings and bare images."""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.elements import Elements
from local_websearch_plugins.shared.webpage.nodes import ancestors, enclosing
from local_websearch_plugins.shared.webpage.tags import EMBED, TEX

_KINDS = {
    **dict.fromkeys(("embed", "iframe", "object"), "Frame"),
    "audio": "Audio",
    "video": "Video",
}
_ADVERT = re.compile(r"(?<![a-z])ads?(?![a-z])|advert|doubleclick|tagmanager|captcha|/plugins/like")
_PIXELS = re.compile(r"\s*(\d{1,6})(?:\.\d*)?(?:px)?\s*")
_ICON_SIZE = 64
"""Pixels. Sets of icons go up to this size."""
_LONGEST_CAPTION = 40
"""A label in a diagram is a few words. A sentence may lie unseen, off the canvas or under a box."""
_MOST_LABELS = 50
"""More than the description that is written has room for."""
_GROUP_DEPTH = 12
"""Drawing programs nest groups less deeply."""
_UNDRAWN = frozenset({"defs", "symbol", "mask", "clipPath", "pattern", "metadata", "desc"})
_BLANKING = {"display": "none", "visibility": "hidden", "opacity": "0", "font-size": "0"}


def trace_embeds(elements: Elements) -> None:
    for tag, kind in _KINDS.items():
        for node in elements.tagged(tag):
            if node.parent and is_visible_frame(node) and (source := _source(node)):
                stand_in = elements.create(EMBED, kind=kind, alt=label_of(node), src=source)
                node.insert_before(stand_in, move=True)
    for frame in elements.tagged("frame"):
        if source := _source(frame):
            alt = label_of(frame) or frame.attrs.get("name") or ""
            stand_in = elements.create(EMBED, kind="Frame", alt=alt, src=source)
            elements.body.insert_child(elements.create("p", stand_in), move=True)
    for drawing in elements.tagged("svg", "canvas"):
        if description := _description(drawing):
            drawing.insert_before(elements.create(EMBED, alt=description), move=True)
    for image in elements.tagged("img"):
        if TEX in image.attrs:
            image.replace_with(elements.create(TEX, image.attrs["alt"] or ""), move=True)
        elif "alt" not in image.attrs and _is_amid_words(image) and is_visible_frame(image):
            image.attrs["alt"] = "image"


def is_visible_frame(node: LexborNode) -> bool:
    """Trackers have a size of nothing, or of one pixel."""
    return all(size is None or size > 1 for size in _size(node))


def label_of(node: LexborNode) -> str:
    """The name that a screen reader would give it."""
    title = node.css_first("title") if node.tag == "svg" else None
    names = map(node.attrs.get, ("aria-label", "alt", "title"))
    return " ".join(next(filter(None, names), title.text() if title else "").split())


def _source(node: LexborNode) -> str:
    inner = node.css_first("source[src]") if node.tag in ("audio", "video") else None
    given = (*map(node.attrs.get, ("data-src", "data-lazy-src", "src", "data")),)
    source = next(filter(None, given), (inner and inner.attrs["src"]) or "").strip()
    is_blank = source.startswith(("about:", "javascript:", "data:", "blob:"))
    is_backdrop = node.tag == "video" and "autoplay" in node.attrs and "controls" not in node.attrs
    if is_blank or is_backdrop or _ADVERT.search(f"{source} {node.id} {label_of(node)}".lower()):
        return ""
    return source


def _size(node: LexborNode) -> Iterator[int | None]:
    for name in ("width", "height"):
        pixels = _PIXELS.fullmatch(node.attrs.get(name) or "")
        yield int(pixels[1]) if pixels else None


def _description(drawing: LexborNode) -> str:
    """A diagram's name and the words in it. An icon has none."""
    if "aria-hidden" in drawing.attrs or enclosing(drawing, ("a", "button", "svg", "td")):
        return ""
    sizes = [size for size in _size(drawing) if size is not None]
    box = (drawing.attrs.get("viewBox") or "").split()[2:]
    if sizes and max(sizes) <= _ICON_SIZE:
        return ""
    words = list(filter(None, map(_drawn_text, drawing.css("text, foreignObject")[:_MOST_LABELS])))
    is_figure = sizes or len(set(box)) > 1 or enclosing(drawing, ("figure",))  # Icons are square.
    name = label_of(drawing) if words or is_figure else ""
    return "; ".join(dict.fromkeys(filter(None, (name, *words))))


def _drawn_text(node: LexborNode) -> str:
    for each in (*node.css("*"), *islice(ancestors(node), _GROUP_DEPTH)):
        attributes = each.attributes
        if each.tag in _UNDRAWN or _BLANKING.items() & attributes.items():
            return ""
    text = " ".join(node.text(separator=" ").split())
    return text if len(text) <= _LONGEST_CAPTION else "…"


def _is_amid_words(image: LexborNode) -> bool:
    """There it stands for a word, a symbol or a formula."""
    before, after = image.prev, image.next
    return bool(
        before
        and after
        and (before.text_content or "").strip()
        and (after.text_content or "").strip()
    )

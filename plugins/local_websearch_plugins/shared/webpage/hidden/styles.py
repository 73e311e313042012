"""Tells whether a set of CSS declarations conceals its element."""

import re
from enum import Enum

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.sheet import read_declarations

# Style sheets are long, so this finds the few rules worth reading. It starts with a literal, which
# the regex engine scans for quickly.
SUSPECT = re.compile(
    r""":(?:
        \s*+(?:none(?<=[y\s]:none)|(?<=\s)none|hidden|collapse|-\d{3}|\d{4}|rect|scale[xy]?\(0\))
        | (?<=y:)\s*+0?(?:\.0|(?<=0)(?!\.))                     # opacity
        | (?<=size:)\s*+(?:0?\.0|0(?!\.)|1px) | (?<=font:)\s*+0
        | (?<=ht:|th:)\s*+[01](?:px)?\s*+[;}!]                  # height, width
        | (?<=path:) | (?<=form:)\s*+translate[^;}]{0,20}\d{4}
        | (?<=lor:)(?<!-color:)\s*+(?:transparent|rgba\([\d, ]{1,20},\s*+0\))
        | (?<=lor:|und:)\s*+([\#\w]++)\s*+;\s*+(?:background-|background|)(?:color)?:\s*+\1
        | (?<=lor:|und:)\s*+(?:white|\#fff(?:fff)?|rgb\([25, ]++\))\s*+;
          \s*+(?:background-|background|)(?:color)?:\s*+(?:white|\#fff|rgb\(255)
        | (?<=\s:)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_LENGTH = re.compile(r"(-?(?:\d{1,12}(?:\.\d*)?|\.\d+))([a-z%]*)")
_PIXELS_PER = {"em": 16, "rem": 16, "vw": 12, "vh": 8, "pt": 1.33, "in": 96, "cm": 38}
"""With the default font, in a window of 1200 by 800."""
_OFFSETS = ("left", "right", "top", "text-indent", "margin-left", "margin-top")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_TRANSFORMED_AWAY = re.compile(r"scale[xy]?\(0\)|translate\w*\((?:[^(),]*, ?)?-?\d{4}")
_TRANSPARENT = re.compile(r"transparent|rgba\([\d, ]+,\s*0\)")
_OPAQUE_RGB = re.compile(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[,/ ]+1(?:\.0)?)? *\)")
_HEX = re.compile(r"#[0-9a-f]{6}")
_NAMED_COLOURS = {"white": "#ffffff", "black": "#000000"}
_MAY_PAINT = frozenset({"background", "bgcolor", "class", "id"})
_OFF_SCREEN = 500
"""Pixels. Designs pull a box up or left by less, to overlap its neighbour."""
_FAINTEST = 0.05
"""At this opacity, black on white is within 13 of 255 levels of its background."""


class Concealment(Enum):
    FOLDED = "takes no room, as a closed tab or section does"
    TRANSPARENT = "cannot be seen, as before it fades in"
    ILLEGIBLE = "has letters of no size or of its backdrop's colour, which its children may reset"
    UNSPOKEN = "is hidden from screen readers"
    DISPLACED = "is off the screen, clipped away or in the background's colour"


def concealment(declarations: str) -> Concealment | None:
    """How a `style` attribute, or the body of a rule, conceals its element."""
    is_plain = "/*" not in declarations and "\\" not in declarations
    if is_plain and "background" not in declarations and not SUSPECT.search(declarations + ";"):
        return None
    style = read_declarations(declarations)
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return Concealment.FOLDED
    if _is_displaced(style) or _is_camouflaged(style):
        return Concealment.DISPLACED
    if _has_no_room(style):
        return Concealment.FOLDED
    if _pixels(style.get("font-size") or style.get("font"), 16) <= 1:
        return Concealment.ILLEGIBLE
    animated = any(name.startswith(("animation", "transform", "will-change")) for name in style)
    if _pixels(style.get("opacity"), 1) <= _FAINTEST and not animated:
        return Concealment.TRANSPARENT
    return None


def backdrop(node: LexborNode | None, known: dict[int, str | None]) -> str | None:
    """The nearest inline background, unless a class may have put another. Adds to `known`."""
    passed, colour = [], None
    while node is not None and node.mem_id not in known:
        passed.append(node.mem_id)
        attributes = node.attributes
        if "background" in (style := (attributes.get("style") or "").lower()):
            colour, node = _background(read_declarations(style)), None
        elif node.tag == "html" or "position" in style or not _MAY_PAINT.isdisjoint(attributes):
            node = None
        else:
            node = node.parent
    if node is not None:
        colour = known[node.mem_id]
    known |= dict.fromkeys(passed, colour)
    return colour


def text_colour(declarations: str) -> str | None:
    if "color" not in declarations.lower():
        return None
    return _colour(read_declarations(declarations).get("color"))


def look_alike(one: str | None, other: str | None) -> bool:
    """Whether text in one colour cannot be made out on the other."""
    if not (one and other and _HEX.fullmatch(one) and _HEX.fullmatch(other)):
        return one is not None and one == other
    channels = zip(bytes.fromhex(one[1:]), bytes.fromhex(other[1:]), strict=True)
    return all(abs(first - second) <= 255 * _FAINTEST for first, second in channels)


def _colour(value: str | None) -> str | None:
    """In one spelling, if it is a colour of the element's own."""
    if not value or value in ("inherit", "initial", "unset", "revert", "none"):
        return None
    if channels := _OPAQUE_RGB.fullmatch(value):
        return "#" + "".join(f"{int(channel):02x}" for channel in channels.groups())
    if value[0] == "#" and len(value) in (4, 5):
        value = "#" + "".join(digit * 2 for digit in value[1:])
    return value.removesuffix("ff") if len(value) == 9 else _NAMED_COLOURS.get(value, value)


def _background(style: dict[str, str]) -> str | None:
    if style.get("background-image", "none") != "none":
        return None
    return _colour(style.get("background-color") or style.get("background"))


def _pixels(value: str | None, default: float) -> float:
    length = _LENGTH.match(value) if value else None
    return float(length[1]) * _PIXELS_PER.get(length[2], 1) if length else default


def _is_displaced(style: dict[str, str]) -> bool:
    return bool(
        any(_pixels(style[name], 0) <= -_OFF_SCREEN for name in _OFFSETS if name in style)
        or _pixels(style.get("left"), 0) >= 10 * _OFF_SCREEN
        or _CLIPPED.match(style.get("clip") or style.get("clip-path", ""))
        or _TRANSFORMED_AWAY.match(style.get("transform", ""))
    )


def _is_camouflaged(style: dict[str, str]) -> bool:
    colour = style.get("color")
    if _TRANSPARENT.match(colour or ""):  # Unless the letters are cut out of a gradient.
        return not any(name.endswith("background-clip") for name in style)
    return look_alike(_colour(colour), _background(style))


def _has_no_room(style: dict[str, str]) -> bool:
    flat = _pixels(style.get("max-height") or style.get("height"), 9) <= 1
    thin = _pixels(style.get("max-width") or style.get("width"), 9) <= 1
    clips = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-y"))
    padded = any(_pixels(style.get(name), 0) for name in ("padding-top", "padding-bottom"))
    return (flat and thin) or ((flat or thin) and clips and not padded)

"""Reads as much CSS as it takes to tell what a page's own styles conceal."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.nodes import ancestors

# Style sheets are long, so this finds the few rules worth reading. It starts with a literal, which
# the regex engine scans for quickly.
_SUSPECT = re.compile(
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
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_AT_RULE = re.compile(r"@([^{};@]*+)\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*+\}")
_ON_A_DESKTOP = re.compile(
    r"(?:layer|supports(?! not))\b.*|media\s*(?:only |screen|all|and|\s|\(min-width:[^()]*+\))*+",
    re.IGNORECASE | re.DOTALL,
)
_COMPOUND = re.compile(r"([a-zA-Z][\w-]*+)?((?:[.#][\w-]++)*+)")
_REST_OF_RULE = re.compile(
    r"(?:[.\[][^\s,{}:>]*+|:(?!:|before|after)[^\s,{}:>]*+)*+\s*+(?:,[^{}]*+)?\{([^{}]*+)"
)
_ARGUMENTS = re.compile(r"\((?:[^()]++|\([^()]*+\))*+\)")
_NAME = re.compile(r"[.#][\w-]+")
_LENGTH = re.compile(r"(-?(?:\d{1,12}(?:\.\d*)?|\.\d+))([a-z%]*)")
_PIXELS_PER = {"em": 16, "rem": 16, "vw": 12, "vh": 8, "pt": 1.33, "in": 96, "cm": 38}
_OFFSETS = ("left", "right", "top", "text-indent", "margin-left", "margin-top")
_CLIPPED = re.compile(r"rect\((?:[01](?:px)?[ ,]*){4}\)|inset\((?:50|100)%\)|circle\(0\w*\)")
_TRANSFORMED_AWAY = re.compile(r"scale[xy]?\(0\)|translate\w*\((?:[^(),]*, ?)?-?\d{4}")
_SHOWS = re.compile(
    r"display\s*:\s*+(?!none)|visibility\s*:\s*visible|opacity\s*:\s*1|max-height\s*:\s*+(?!0)"
)
_TRANSPARENT = re.compile(r"transparent|rgba\([\d, ]+,\s*0\)")
_OPAQUE_RGB = re.compile(r"rgba?\( *(\d{1,3})[, ]+(\d{1,3})[, ]+(\d{1,3})(?:[,/ ]+1(?:\.0)?)? *\)")
_NAMED_COLOURS = {"white": "#ffffff", "black": "#000000"}
_MAY_PAINT = frozenset({"background", "bgcolor", "class", "id"})
_OFF_SCREEN = 500

# Bounds on the work that a hostile style sheet can cause.
_RULES_PER_NAME = 8
_ANCESTORS_SEARCHED = 32
_MENTIONS_SEARCHED = 32
_NAMES_SEARCHED = 200


class Concealment(Enum):
    FOLDED = "takes no room, as a closed tab or section does"
    TRANSPARENT = "cannot be seen, as before it fades in"
    ILLEGIBLE = "has letters of no size or of its backdrop's colour, which its children may reset"
    UNSPOKEN = "is hidden from screen readers"
    DISPLACED = "is off the screen, clipped away or in the background's colour"


def concealment(declarations: str) -> Concealment | None:
    """How a `style` attribute, or the body of a rule, conceals its element."""
    if "/*" in declarations:
        declarations = _COMMENT.sub("", declarations)
    if not _SUSPECT.search(declarations + ";") and "background" not in declarations:
        return None
    style = _parsed(declarations)
    if style.get("display") == "none" or style.get("visibility") in ("hidden", "collapse"):
        return Concealment.FOLDED
    if _is_displaced(style) or _is_camouflaged(style):
        return Concealment.DISPLACED
    if _has_no_room(style):
        return Concealment.FOLDED
    if _pixels(style.get("font-size") or style.get("font"), 16) <= 1:
        return Concealment.ILLEGIBLE
    animated = any(name.startswith(("animation", "transform", "will-change")) for name in style)
    if _pixels(style.get("opacity"), 1) <= 0.05 and not animated:
        return Concealment.TRANSPARENT
    return None


def backdrop(node: LexborNode | None, known: dict[int, str | None]) -> str | None:
    """The nearest inline background, unless a class may have put another. Adds to `known`."""
    passed, colour = [], None
    while node is not None and node.mem_id not in known:
        passed.append(node.mem_id)
        attributes = node.attributes
        if "background" in (style := (attributes.get("style") or "").lower()):
            colour, node = _background(_parsed(style)), None
        elif node.tag == "html" or "position" in style or not _MAY_PAINT.isdisjoint(attributes):
            node = None
        else:
            node = node.parent
    if node is not None:
        colour = known[node.mem_id]
    known |= dict.fromkeys(passed, colour)
    return colour


def text_colour(declarations: str) -> str | None:
    return _colour(_parsed(declarations).get("color")) if "color" in declarations.lower() else None


def _parsed(declarations: str) -> dict[str, str]:
    pairs = (part.partition(":") for part in declarations.lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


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
    return (own := _colour(colour)) is not None and own == _background(style)


def _has_no_room(style: dict[str, str]) -> bool:
    flat = _pixels(style.get("max-height") or style.get("height"), 9) <= 1
    thin = _pixels(style.get("max-width") or style.get("width"), 9) <= 1
    clips = any(style.get(name) in ("hidden", "clip") for name in ("overflow", "overflow-y"))
    padded = any(_pixels(style.get(name), 0) for name in ("padding-top", "padding-bottom"))
    return (flat and thin) or ((flat or thin) and clips and not padded)


def _names_of(node: LexborNode) -> set[str]:
    """An element's tag, `.classes` and `#id`, as a selector would write them."""
    classes = (node.attrs.get("class") or "").split()
    return {node.tag or "", f"#{node.id or ''}", *(f".{name}" for name in classes)}


@dataclass(frozen=True, slots=True)
class _Rule:
    compounds: list[frozenset[str]]
    """What the element must be named, last, after what its ancestors must."""
    concealment: Concealment
    end: int

    def matches(self, own: set[str], around: Iterator[set[str]]) -> bool:
        if not self.compounds[-1] <= own:
            return False
        return all(any(map(wanted.issubset, around)) for wanted in self.compounds[-2::-1])


class StyleSheet:
    """The rules that conceal elements by class or id, on a desktop screen."""

    def __init__(self, css: str) -> None:
        self._css = _AT_RULE.sub(_applicable, _COMMENT.sub("", css))
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        self._names: dict[int, set[str]] = {}
        self._shown_later: dict[tuple[str, int], bool] = {}
        for selectors, how, end in self._concealing_rules():
            for selector in _ARGUMENTS.sub("()", selectors).split(","):
                self._add(selector, how, end)
        self.classes = frozenset(name[1:] for name in self._rules if name[0] == ".")
        self.ids = frozenset(name[1:] for name in self._rules if name[0] == "#")

    def concealment(self, node: LexborNode) -> Concealment | None:
        own = _names_of(node)
        for name in sorted(filter(self._rules.__contains__, own)):
            for rule in self._rules[name]:
                if rule.matches(own, self._ancestors(node)) and not self._is_shown_later(
                    name, rule
                ):
                    return rule.concealment
        return None

    def _ancestors(self, node: LexborNode) -> Iterator[set[str]]:
        """The names of each, innermost first."""
        for parent in islice(ancestors(node), _ANCESTORS_SEARCHED):
            if parent.mem_id not in self._names:
                self._names[parent.mem_id] = _names_of(parent)
            yield self._names[parent.mem_id]

    def _concealing_rules(self) -> Iterator[tuple[str, Concealment, int]]:
        css, done = self._css, 0
        while suspect := _SUSPECT.search(css, done):
            end = css.find("}", suspect.start()) + 1 or len(css)
            start = max(done, css.rfind("}", done, suspect.start()) + 1)
            head, _, declarations = css[start:end].rstrip("}").rpartition("{")
            if "{" not in head and (how := concealment(declarations)):
                yield head.rpartition(";")[2], how, end
            done = end

    def _add(self, selector: str, how: Concealment, end: int) -> None:
        parts = [_COMPOUND.fullmatch(part) for part in selector.replace(">", " ").split()]
        compounds = [[(p[1] or "").lower(), *_NAME.findall(p[2])] for p in parts if p]
        if compounds and len(compounds) == len(parts) and len(compounds[-1]) > 1:
            rules = self._rules[compounds[-1][-1]]
            if len(rules) < _RULES_PER_NAME:
                rules.append(_Rule([frozenset(filter(None, c)) for c in compounds], how, end))

    def _is_shown_later(self, name: str, rule: _Rule) -> bool:
        """A later rule, such as `.panel.open` or `:checked + .panel`, brings it into view."""
        key = (name, rule.end)
        if key not in self._shown_later and len(self._shown_later) < _NAMES_SEARCHED:
            bodies = islice(self._bodies_for(name, rule.end), _MENTIONS_SEARCHED)
            undoable = rule.concealment in (Concealment.FOLDED, Concealment.TRANSPARENT)
            self._shown_later[key] = undoable and any(
                _SHOWS.search(body) and not concealment(body) for body in bodies
            )
        return self._shown_later.get(key, False)

    def _bodies_for(self, name: str, start: int) -> Iterator[str]:
        """For each mention of a name, the rule's declarations if they are for that element."""
        while (found := self._css.find(name, start)) >= 0:
            start = found + len(name)
            rule = _REST_OF_RULE.match(self._css, start, start + 2000)
            yield rule[1] if rule else ""


def _applicable(at_rule: re.Match[str]) -> str:
    return at_rule[2] if _ON_A_DESKTOP.fullmatch(at_rule[1]) else ""

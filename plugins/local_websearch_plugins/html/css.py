"""Reads as much of a page's own CSS as bears on its text.

Sheets are searched, not parsed: on 33 of the labelled pages tinycss2 took 68 ms a page to parse
them, and the search 3 ms. It does read the declarations that splitting would get wrong.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from selectolax.lexbor import LexborNode, SelectolaxError

from local_websearch_plugins.html.nodes import Elements, ancestors

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.DOTALL)
_AT_RULE = re.compile(r"@([^{};@]*+)\{((?:[^{}@]*+\{[^{}]*+\})*+)\s*+\}")
_ON_A_DESKTOP = re.compile(
    r"(?:layer|supports(?! not))\b.*|media\s*(?:only |screen|all|and|\s|\(min-width:[^()]*+\))*+",
    re.IGNORECASE | re.DOTALL,
)
_ARGUMENTS = re.compile(r"\((?:[^()]++|\([^()]*+\))*+\)")
_COMPOUND = re.compile(r"[^\s>+~]+")
_STACKING = re.compile(r"display: ?(?:grid|block|table-row)")
_IN_LISTING = re.compile(r"pre\b|code|line")
_CLASS = re.compile(r"\.([\w-]+)")
_DEFEATS_SPLITTING = re.compile(r"""\\|/\*|\([^();]*+;|(["'])[^"';]*+;[^"']*+\1""")
_SELECTORS_RUN = 24
"""Each costs a pass over the page. Real sheets have a few that apply to one property."""
_LONGEST_SELECTOR = 3
"""In compounds: each one more multiplies the work on a deeply nested page."""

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

_PLAIN_COMPOUND = re.compile(r"([a-zA-Z][\w-]*+)?((?:[.#][\w-]++)*+)")
_REST_OF_RULE = re.compile(
    r"(?:[.\[][^\s,{}:>]*+|:(?!:|before|after)[^\s,{}:>]*+)*+\s*+(?:,[^{}]*+)?\{([^{}]*+)"
)
_NAME = re.compile(r"[.#][\w-]+")
_ESCAPE = re.compile(r"\\(?<=[a-z:{;]\\)[0-9a-z]", re.IGNORECASE)
_SHOWS = re.compile(
    r"display\s*:\s*+(?!none)|visibility\s*:\s*visible|opacity\s*:\s*1|max-height\s*:\s*+(?!0)"
)

# Bounds on the work that a hostile style sheet can cause, each well above what real ones need.
_RULES_PER_NAME = 8
_ANCESTORS_SEARCHED = 32
_MENTIONS_SEARCHED = 32
_NAMES_SEARCHED = 200
_LONGEST_RULE = 2000


class StyleRule(NamedTuple):
    selectors: list[str]
    declarations: str
    end: int


class StyleSheet:
    """The rules that hold on a desktop screen."""

    def __init__(self, elements: Elements) -> None:
        self._elements = elements
        css = "\n".join(style.text() for style in elements.tagged("style") if _is_in_force(style))
        self.css = _AT_RULE.sub(_applicable, _COMMENT.sub("", css))

    @cached_property
    def stacking(self) -> list[StyleRule]:
        """The rules that may set the spans of a listing one under another."""
        rules = self.rules_with(_STACKING)
        return [rule for rule in rules if _IN_LISTING.search(" ".join(rule.selectors))]

    def rules_with(self, pattern: re.Pattern[str]) -> Iterator[StyleRule]:
        """The rules in which a pattern occurs, less selectors for classes that the page lacks."""
        css, is_used, done = self.css, self._elements.classes.__contains__, 0
        while found := pattern.search(css, done):
            end = css.find("}", found.start()) + 1 or len(css)
            start = max(done, css.rfind("}", done, found.start()) + 1)
            head, _, declarations = css[start:end].rstrip("}").rpartition("{")
            done = end
            if "{" not in head:
                listed = _ARGUMENTS.sub("()", head.rpartition(";")[2]).split(",")
                if used := [s for s in listed if all(map(is_used, _CLASS.findall(s)))]:
                    yield StyleRule(used, declarations, end)

    def styled(self, pattern: re.Pattern[str]) -> dict[LexborNode, dict[str, str]]:
        """The elements for which a rule or their own style has the pattern, with what those say."""
        found: dict[LexborNode, dict[str, str]] = {}
        pairs = ((s, rule) for rule in self.rules_with(pattern) for s in rule.selectors)
        simple = (
            p
            for p in pairs
            if ":" not in p[0] and len(_COMPOUND.findall(p[0])) <= _LONGEST_SELECTOR
        )
        for selector, rule in islice(simple, _SELECTORS_RUN):
            style = read_declarations(rule.declarations)
            with suppress(SelectolaxError):
                for node in self._elements.body.css(selector):
                    found[node] = found.get(node, {}) | style
        for declarations, nodes in self._elements.by_value("style").items():
            is_match = pattern.search(declarations.lower())
            if affected := nodes if is_match else found and [n for n in nodes if n in found]:
                style = read_declarations(declarations)
                found |= {node: found.get(node, {}) | style for node in affected}
        return found


def read_declarations(declarations: str) -> dict[str, str]:
    """The value of each property in a `style` attribute or the body of a rule, in lower case."""
    style: dict[str, str] = {}
    important: dict[str, str] = {}
    for name, value in _split(declarations):
        plain, is_important, _ = value.lower().partition("!")
        (important if is_important else style)[name.strip().lower()] = plain.strip()
    return style | important


def _split(declarations: str) -> Iterator[tuple[str, str]]:
    if not _DEFEATS_SPLITTING.search(declarations):
        yield from (part.partition(":")[::2] for part in declarations.split(";"))
        return
    import tinycss2

    # Thousands of open brackets or of digits, which no browser would obey.
    with suppress(RecursionError, ValueError):
        for each in tinycss2.parse_blocks_contents(declarations, skip_comments=True):
            if each.type == "declaration":
                yield each.name, tinycss2.serialize(each.value) + "!" * each.important


def _is_in_force(style: LexborNode) -> bool:
    media = style.attrs.get("media") or ""
    return "print" not in media and "max-width" not in media


def _applicable(at_rule: re.Match[str]) -> str:
    return at_rule[2] if _ON_A_DESKTOP.fullmatch(at_rule[1]) else ""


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
    """Returns a colour in one spelling, or None if the element sets none of its own."""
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


class ConcealingRules:
    def __init__(self, sheet: StyleSheet) -> None:
        self._css = sheet.css
        self._rules: defaultdict[str, list[_Rule]] = defaultdict(list)
        self._names: dict[int, set[str]] = {}
        self._shown_later: dict[tuple[str, int], bool] = {}
        for rule in (*sheet.rules_with(SUSPECT), *sheet.rules_with(_ESCAPE)):
            plain = [each for each in rule.selectors if ":" not in each and "[" not in each]
            if plain and (how := concealment(rule.declarations)):
                for selector in plain:
                    self._add(selector, how, rule.end)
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
        """Yields the names of each ancestor, innermost first."""
        for parent in islice(ancestors(node), _ANCESTORS_SEARCHED):
            if parent.mem_id not in self._names:
                self._names[parent.mem_id] = _names_of(parent)
            yield self._names[parent.mem_id]

    def _add(self, selector: str, how: Concealment, end: int) -> None:
        parts = [_PLAIN_COMPOUND.fullmatch(part) for part in selector.replace(">", " ").split()]
        compounds = [[(p[1] or "").lower(), *_NAME.findall(p[2])] for p in parts if p]
        if compounds and len(compounds) == len(parts) and len(compounds[-1]) > 1:
            rules = self._rules[compounds[-1][-1]]
            if len(rules) < _RULES_PER_NAME:
                rules.append(_Rule([frozenset(filter(None, c)) for c in compounds], how, end))

    def _is_shown_later(self, name: str, rule: _Rule) -> bool:
        """Whether a later rule, such as `.panel.open` or `:checked + .panel`, shows it."""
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
            rule = _REST_OF_RULE.match(self._css, start, start + _LONGEST_RULE)
            yield rule[1] if rule else ""

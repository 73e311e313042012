"""The rules of a page's own style sheets that conceal elements by class or id."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from local_websearch_plugins.shared.webpage.hidden.styles import SUSPECT, Concealment, concealment
from local_websearch_plugins.shared.webpage.nodes import ancestors
from local_websearch_plugins.shared.webpage.sheet import StyleSheet

_COMPOUND = re.compile(r"([a-zA-Z][\w-]*+)?((?:[.#][\w-]++)*+)")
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
        """The names of each, innermost first."""
        for parent in islice(ancestors(node), _ANCESTORS_SEARCHED):
            if parent.mem_id not in self._names:
                self._names[parent.mem_id] = _names_of(parent)
            yield self._names[parent.mem_id]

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
            rule = _REST_OF_RULE.match(self._css, start, start + _LONGEST_RULE)
            yield rule[1] if rule else ""

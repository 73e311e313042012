"""Reads JSON that has comments and trailing commas, and changes one member with the rest intact."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

# A comment or a text that never ends takes the rest with it, so that nothing is scanned twice.
_TOKEN = re.compile(
    r"""(?P<comment>//[^\r\n]*|/\*.*?\*/)|/\*.*|"(?:[^"\\]++|\\.?)*+"?"""
    r"""|[^ \t\r\n"/{}\[\]:,]++|[^ \t\r\n]""",
    re.DOTALL,
)
_INDENT = re.compile(r"^[ \t]+(?=\")", re.MULTILINE)
_SPACE = " \t\r\n"

Token = re.Match[str]


@dataclass(frozen=True)
class _Member:
    name: str
    key: Token
    value: Sequence[Token]
    comma: Token | None


@dataclass(frozen=True)
class _Object:
    opening: Token
    members: list[_Member]
    closing: Token

    def find(self, name: str) -> _Member | None:
        """Return the last of that name, which is the one that counts."""
        return next((each for each in reversed(self.members) if each.name == name), None)


def loads(text: str) -> Any:
    """Parse a text, or raise `ValueError` with the line. One with no value is an empty object."""
    tokens = _tokens(text)
    blanked = [each for each in _TOKEN.finditer(text) if each["comment"]]
    blanked += [
        comma
        for before, comma, after in zip(tokens, tokens[1:], tokens[2:], strict=False)
        if comma[0] == "," and after[0] in ("}", "]") and before[0] not in ("{", "[", ",")
    ]
    pieces, done = list[str](), 0
    for token in sorted(blanked, key=lambda each: each.start()):
        pieces += text[done : token.start()], re.sub(r"[^\n]", " ", token[0])
        done = token.end()
    return json.loads("".join([*pieces, text[done:]])) if tokens else {}


def comments(text: str) -> Iterator[str]:
    return (each[0] for each in _TOKEN.finditer(text) if each["comment"])


def with_member(text: str, path: Sequence[str], value: Any) -> str:
    """Set the member at a path of names, making the objects that lead to it."""
    if not _tokens(text):
        text += "\n{}\n" if text.strip() else "{}\n"
    holder, (name, *rest) = _object(_tokens(text)), path
    while (member := holder.find(name)) and rest and member.value[0][0] == "{":
        holder, (name, *rest) = _object(member.value), rest
    for inner in reversed(rest):
        value = {inner: value}
    if member is None:
        return _appended(text, holder, name, value)
    written = _written(text, value, _indent_before(text, member.key))
    return text[: member.value[0].start()] + written + text[member.value[-1].end() :]


def without_member(text: str, path: Sequence[str]) -> str:
    """Remove the member at a path of names, which must be there."""
    tokens: Sequence[Token] = _tokens(text)
    for name in path:
        holder = _object(tokens)
        member = {each.name: each for each in holder.members}[name]
        tokens = member.value
    start, end = member.key.start(), tokens[-1].end()
    after = text[end:]
    if member.comma:
        after = text[end : member.comma.start()] + text[member.comma.end() :]
    before = text[:start]
    # The space before it goes too, unless a comment that ends there would swallow what follows.
    if _indent_before(text, member.key) is None or after.lstrip(" \t").startswith(("\r", "\n")):
        before = before.rstrip(_SPACE)
    if member.comma is None and len(holder.members) > 1 and (comma := holder.members[-2].comma):
        before = before[: comma.start()] + before[comma.end() :]
    if len(before) == holder.opening.end() and after.lstrip().startswith("}"):
        after = after.lstrip()
    return before + after


def _tokens(text: str) -> list[Token]:
    return [each for each in _TOKEN.finditer(text) if not each["comment"]]


def _object(tokens: Sequence[Token]) -> _Object:
    """Divide a valid object's tokens among its members."""
    members, start, depth = [], 1, 0
    for place, token in enumerate(tokens[1:], 1):
        if depth == 0 and token[0] in (",", "}"):
            if place > start:
                key, value = tokens[start], tokens[start + 2 : place]
                comma = token if token[0] == "," else None
                members.append(_Member(json.loads(key[0]), key, value, comma))
            start = place + 1
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
    return _Object(tokens[0], members, tokens[-1])


def _appended(text: str, holder: _Object, name: str, value: Any) -> str:
    """Add a last member, laid out as its neighbour is and after that one's comment."""
    last = holder.members[-1] if holder.members else None
    end = len(text[: holder.closing.start()].rstrip(_SPACE))
    gap = text[end : holder.closing.start()]
    if last:
        indent = _indent_before(text, last.key)
    else:
        line = text[text.rfind("\n", 0, holder.opening.start()) + 1 : holder.opening.start()]
        outer = line[: len(line) - len(line.lstrip(" \t"))]
        indent, gap = outer + _step(text), gap if "\n" in gap else f"\n{outer}"
    lead = f"\n{indent}" if indent is not None else gap if "\n" in gap or "\r" in gap else " "
    member = f"{lead}{json.dumps(name)}: {_written(text, value, indent)}"
    before = text[:end]
    if last and last.comma:
        member += ","
    elif last:
        before = f"{before[: last.value[-1].end()]},{before[last.value[-1].end() :]}"
    return before + member + gap + text[holder.closing.start() :]


def _written(text: str, value: Any, indent: str | None) -> str:
    """Write a value on one line, or on several under an indent. ASCII suits any encoding."""
    if indent is None:
        return json.dumps(value)
    return json.dumps(value, indent=_step(text)).replace("\n", f"\n{indent}")


def _step(text: str) -> str:
    return found[0] if (found := _INDENT.search(text)) else "  "


def _indent_before(text: str, token: Token) -> str | None:
    """Return the space before a token that begins its line, and otherwise None."""
    line = text[max(text.rfind(end, 0, token.start()) for end in "\r\n") + 1 : token.start()]
    return None if line.strip() else line

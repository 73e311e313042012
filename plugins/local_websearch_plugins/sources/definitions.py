"""Finds the definitions in source code, by its keywords and its indentation. Pure.

One set of patterns serves the common languages, and tolerates code that does not compile. A
definition that it misses is still found by its words.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_STRINGS = r""""(?:[^"\\\n]|\\.){0,2000}+"|'(?:[^'\\\n]|\\.){0,2000}+'"""
_LONG_STRINGS = r'''"""[\s\S]*?(?:"""|\Z)'''
_SLASHES = re.compile(
    rf"//.*|/\*[\s\S]*?(?:\*/|\Z)|{_LONG_STRINGS}|{_STRINGS}|`(?:[^`\\]|\\.){{0,20000}}+`"
)
_HASHES = re.compile(rf"#.*|{_LONG_STRINGS}|'''[\s\S]*?(?:'''|\Z)|{_STRINGS}")
_DASHES = re.compile(rf"--.*|/\*[\s\S]*?(?:\*/|\Z)|{_STRINGS}")
_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")
_BRACED = (
    ".c .h .cc .cpp .cxx .hh .hpp .cs .java .kt .kts .scala .groovy .swift .m .mm .go .rs .zig "
    ".dart .php .proto .sol"
)
_QUOTED = {
    **dict.fromkeys((*_BRACED.split(), *_SCRIPTS), _SLASHES),
    **dict.fromkeys((".py", ".pyi", ".pyx", ".rb", ".pl", ".pm", ".ex", ".exs", ".jl"), _HASHES),
    **dict.fromkeys((".r", ".nim", ".sh", ".bash", ".zsh", ".ps1"), _HASHES),
    **dict.fromkeys((".sql", ".lua"), _DASHES),
}
"""By suffix: the comments and strings, in which nothing is defined."""
CODE_SUFFIXES = frozenset(_QUOTED)

_NAME = r"(?P<name>[^\W\d][\w$]*+|\$[\w$]*+)"
_MODIFIERS = (
    r"(?:(?:export|default|declare|pub(?:\([\w ]+\))?|public|private|protected|internal|static|"
    r"final|abstract|sealed|open|override|async|unsafe|extern|inline|suspend|data|partial|"
    r"readonly|local|typedef|const(?= (?:fn|enum)\b)) +)*+"
)
_CONTAINER = re.compile(
    rf"{_MODIFIERS}(?P<keyword>(?:enum )?class|struct|enum|union|trait|interface|type|module|mod|"
    rf"namespace|object|record|protocol|extension|contract|message|service|defmodule|"
    rf"impl(?:<.*?>)?(?: .*? for)?) +(?:\w+\.)*{_NAME}(?! +\**\w+ *[(=;])"
)
_FUNCTION = re.compile(
    rf"{_MODIFIERS}(?:c?p?def|defp|defmacro|function ?\*?|func|fn|fun|sub|proc|rpc|macro_rules!)"
    rf"(?<![^\w!*])[ *]+(?:<.*?> *)?(?:\([^()]*?(?P<owner>\w+)(?:\[.*?\])?\) *)?(?:\w+[.:])*{_NAME}"
)
_VALUE = re.compile(
    rf"{_MODIFIERS}(?:const|let|var|val|#define) +(?:mut +)?{_NAME}(?= *(?:[:=;(]|$)| +\S)"
    r"(?! *= *require\()"
)
_ASSIGNED = re.compile(rf"(?:\w+\.)*{_NAME} *(?::[^=]+)?(?:=(?!=)|<-)")
_TABLE = re.compile(
    r"create +(?:or +replace +)?(?:\w+ +)?(?:table|view|function|procedure|type|index|trigger) +"
    rf"(?:if +not +exists +)?(?:\w+\.)?{_NAME}",
    re.IGNORECASE,
)
# `int main(`, `Widget::draw(`, or a method or a field with no keyword before it.
_TYPED = re.compile(rf"(?:[\w:<>\[\],.?]++[ *&]++){{1,8}}(?:(?P<owner>\w+)::)?{_NAME} *\(")
_BARE = re.compile(rf"(?:(?P<owner>\w+)::)?{_NAME} *\([^;]*\{{ *$")
_MEMBER = re.compile(rf"{_MODIFIERS}(?:[gs]et +)?{_NAME}\?? *[(<:]")
_STATEMENT = re.compile(
    r"(?:if|else|for|while|switch|return|catch|throw|new|await|yield|import|from|using|case|do|"
    r"try|goto|export default(?! (?:async|abstract|function|class|interface)))\b(?![?:])(?!\(.*\):)"
)
_LINE = re.compile(r"^([ \t]*+)(\S.*)", re.MULTILINE)
_PREAMBLE = ("#", "//", "/*", "*", "--", "@", "[", "template")
_LONGEST_LINE = 400  # A definition's name stands well before this.


@dataclass
class Definition:
    path: tuple[str, ...]
    """Its name, after those of what it lies in."""
    start: int
    """Where the comments and decorators above it begin."""
    line_start: int
    end: int = 0

    @property
    def name(self) -> str:
        return ".".join(self.path)


@dataclass
class _Open:
    definition: Definition
    indent: int
    has_members: bool
    member_indent: int | None = None


def definitions(text: str, suffix: str) -> list[Definition]:
    """List a file's definitions in order. Those within a function's body are left out."""
    found: list[Definition] = []
    stack: list[_Open] = []
    code_end = 0
    for start, indent, line in _code_lines(text, suffix):
        closes = line.startswith((")", "]", "}", "{", ">", "|")) or line in ("end", "where")
        while stack and indent <= stack[-1].indent and not closes and not line.endswith("ic:"):
            stack.pop().definition.end = code_end
        parent = stack[-1] if stack else None
        if parent and parent.member_indent is None and indent > parent.indent:
            parent.member_indent = indent
        may_define = not parent or (parent.has_members and indent == parent.member_indent)
        if may_define and (match := _match(line, suffix, is_member=bool(parent))):
            owner = match.groupdict().get("owner")
            above = parent.definition.path if parent else (owner,) if owner else ()
            definition = Definition((*above, match["name"]), _preamble_start(text, start), start)
            found.append(definition)
            stack.append(_Open(definition, indent, match.re is _CONTAINER))
        code_end = text.find("\n", start) + 1 or len(text)
    for each in stack:
        each.definition.end = len(text)
    return found


def _code_lines(text: str, suffix: str) -> Iterator[tuple[int, int, str]]:
    """Yield each line's start, indentation and code, with comments and strings blanked."""

    def blank(found: re.Match[str]) -> str:
        blanked = re.sub(r"[^\n]", " ", found[0])
        # A string's last line stays part of its definition, however it is indented.
        return f"{blanked[:-1]})" if found[0].startswith(("'", '"', "`")) else blanked

    for line in _LINE.finditer(_QUOTED[suffix].sub(blank, text)):
        if not line[2].startswith(("@", "#[", "#if", "#e")):
            yield line.start(), len(line[1].expandtabs(4)), line[2][:_LONGEST_LINE].rstrip()


def _match(line: str, suffix: str, *, is_member: bool) -> re.Match[str] | None:
    if suffix == ".sql":
        return _TABLE.match(line)
    if match := _CONTAINER.match(line) or _FUNCTION.match(line):
        return match
    if _STATEMENT.match(line):
        return None
    if _QUOTED[suffix] is not _SLASHES:
        return _BARE.match(line) or (None if is_member else _ASSIGNED.match(line))
    member = _MEMBER.match(line) if is_member else None
    if member and not member[0].endswith("<"):  # In Java, `List<A> get(` begins with a type.
        return member
    typed = None if suffix in _SCRIPTS else _TYPED.match(line)
    if match := _VALUE.match(line) or typed or member:
        return match
    is_function = "function" in line or "=>" in line
    return _ASSIGNED.match(line) if is_function else _BARE.match(line)


def _preamble_start(text: str, start: int) -> int:
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        line = text[above:start].lstrip()
        if not line.startswith(_PREAMBLE) or line.startswith(("#define", "#include", "#!")):
            break
        start = above
    return start

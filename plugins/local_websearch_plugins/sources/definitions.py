"""Finds the definitions in source code, by its keywords and its indentation. Pure.

One set of patterns serves the common languages, and tolerates code that does not compile. A
definition that it misses is still found by its words.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

_STRINGS = r""""(?:[^"\\\n]|\\.){0,2000}+"|'(?:[^'\\\n]|\\.){0,2000}+'"""
_LONG_STRINGS = r'''"""[\s\S]*?(?:"""|\Z)'''
_SLASHES = re.compile(
    rf"//.*|/\*[\s\S]*?(?:\*/|\Z)|{_LONG_STRINGS}|{_STRINGS}|`(?:[^`\\]|\\.){{0,20000}}+`"
)
_HASHES = re.compile(rf"#.*|{_LONG_STRINGS}|'''[\s\S]*?(?:'''|\Z)|{_STRINGS}")
_DASHES = re.compile(rf"--.*|/\*[\s\S]*?(?:\*/|\Z)|{_STRINGS}")
_SQL_NAME = r"""(?:"[^"\n]{1,200}+"|`[^`\n]{1,200}+`|\[[^\[\]\n]{1,200}+\])"""
_SQL = re.compile(rf"(?P<kept>{_SQL_NAME})|{_DASHES.pattern}")
_SHELLS = (".sh", ".bash", ".zsh")
_POWERSHELL = (".ps1", ".psm1")
_C = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp", ".m", ".mm")
_SCRIPTS = (".js", ".mjs", ".cjs", ".jsx", ".ts", ".mts", ".cts", ".tsx", ".vue", ".svelte")
_BRACED = ".cs .java .kt .kts .scala .groovy .swift .go .rs .zig .dart .php .proto .sol"
_QUOTED = {
    **dict.fromkeys((*_C, *_BRACED.split(), *_SCRIPTS), _SLASHES),
    **dict.fromkeys((".py", ".pyi", ".pyx", ".rb", ".pl", ".pm", ".ex", ".exs", ".jl"), _HASHES),
    **dict.fromkeys((".r", ".nim", *_SHELLS, *_POWERSHELL), _HASHES),
    ".lua": _DASHES,
    ".sql": _SQL,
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
_CREATE = (
    r"create +(?:\S++ +){0,6}?(?:table|view|function|proc(?:edure)?|type|index|trigger|sequence)\b"
    r"(?: +concurrently\b)?+(?: +if +not +exists\b)?+"
)
_TABLE = re.compile(
    rf"{_CREATE} *+(?!on\b)(?:(?:[\w$]++|{_SQL_NAME})\.)*+(?P<name>[^\W\d][\w$]*+|{_SQL_NAME})",
    re.IGNORECASE,
)
_SHELL_FUNCTION = re.compile(
    r"(?P<keyword>function +)?(?P<name>[^\W\d][\w:.-]*+)(?(keyword)| *\( *\))"
)
_POWERSHELL_FUNCTION = re.compile(
    r"(?:function|filter|workflow) +(?:\w+:)?(?P<name>[^\W\d][\w.-]*+)", re.IGNORECASE
)
# `typedef unsigned long size;` and `typedef void (*handler)(int);`
_TYPEDEF = re.compile(
    r"typedef (?:[^(){]*+\([\w ]*+\* *+(?=\w++ *+\) *+(?:[(\[]|$))"
    rf"|[^(){{]*?[ *](?=\w++ *+[;\[(])){_NAME}"
)
_TYPEDEF_OR_BRACE = re.compile(
    r"^[ \t]*+(?P<typedef>typedef +(?:struct|union|enum)\b)[^{};]{0,200}+\{|\{|(?P<end>\})",
    re.MULTILINE,
)
_TYPEDEF_NAME = re.compile(
    rf"[\s*]{{0,200}}+(?:__\w++ *(?:\(\([^;\n]{{0,200}}\)\))?\s++(?=\w))?{_NAME}"
)
_GO_GROUP = re.compile(r"(type|const|var) *\($")
_GO_NAME = re.compile(r"(?!_\b)[^\W\d]\w*+")
_SPLIT_HEADS = {
    **dict.fromkeys(
        _C,
        (
            re.compile(r"(?!typedef\b)\w[\w:<>, *&]*+(?<![:,])"),
            re.compile(r"(?=\w*[a-z])[\w:]++ *\("),
        ),
    ),
    ".sql": (re.compile(_CREATE, re.IGNORECASE), re.compile(r"[\w\"`\[]")),
}
"""By suffix: a line that stops short of a definition's name, and how the next one then begins."""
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


class _Line(NamedTuple):
    start: int
    end: int
    indent: int
    code: str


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
    code = _QUOTED[suffix].sub(_blank, text)
    typedefs = _typedef_names(code) if suffix in _C else {}
    lines = _joined(_code_lines(code), suffix)
    for start, end, indent, line in _ungrouped(lines) if suffix == ".go" else lines:
        closes = line.startswith((")", "]", "}", "{", ">", "|")) or line in ("end", "where")
        while stack and indent <= stack[-1].indent and not closes and not line.endswith("ic:"):
            stack.pop().definition.end = code_end
        parent = stack[-1] if stack else None
        if parent and parent.member_indent is None and indent > parent.indent:
            parent.member_indent = indent
        may_define = not parent or (parent.has_members and indent == parent.member_indent)
        if may_define and start in typedefs and not _CONTAINER.match(line):
            match = _CONTAINER.match(f"struct {typedefs[start]}")
        else:
            match = _match(line, suffix, is_member=bool(parent)) if may_define else None
        if match:
            owner = match.groupdict().get("owner")
            above = parent.definition.path if parent else (owner,) if owner else ()
            name = match["name"].strip('"`[]')
            definition = Definition((*above, name), _preamble_start(text, start), start)
            found.append(definition)
            stack.append(_Open(definition, indent, match.re is _CONTAINER))
        code_end = end
    for each in stack:
        each.definition.end = len(text)
    return list(_with_typedefs(found, typedefs))


def _blank(found: re.Match[str]) -> str:
    """Replace a comment or a string with as many spaces."""
    if found.lastgroup == "kept":
        return found[0]
    blanked = re.sub(r"[^\n]", " ", found[0])
    # A string's last line stays part of its definition, however it is indented.
    return f"{blanked[:-1]})" if found[0].startswith(("'", '"', "`")) else blanked


def _code_lines(code: str) -> Iterator[_Line]:
    for line in _LINE.finditer(code):
        if not line[2].startswith(("@", "#[", "#if", "#e")):
            end, indent = min(line.end() + 1, len(code)), len(line[1].expandtabs(4))
            yield _Line(line.start(), end, indent, line[2][:_LONGEST_LINE].rstrip())


def _joined(lines: Iterator[_Line], suffix: str) -> Iterator[_Line]:
    """Make one line of two where the name stands on the second, as under C's `static int`."""
    if suffix not in _SPLIT_HEADS:
        yield from lines
        return
    first_half, second_half = _SPLIT_HEADS[suffix]
    waiting: _Line | None = None
    for line in lines:
        if waiting and second_half.match(line.code):
            yield waiting._replace(end=line.end, code=f"{waiting.code.rstrip(' *&')} {line.code}")
            waiting = None
            continue
        if waiting:
            yield waiting
        waiting = line if first_half.fullmatch(line.code) else None
        if not waiting:
            yield line
    if waiting:
        yield waiting


def _ungrouped(lines: Iterator[_Line]) -> Iterator[_Line]:
    """Give each name in Go's `const (...)`, `var (...)` or `type (...)` the group's keyword."""
    keyword, indent = "", 0
    for line in lines:
        if not line.indent and not line.code.startswith(")"):
            group = _GO_GROUP.match(line.code)
            keyword, indent = group[1] if group else "", 0
        elif keyword and (name := _GO_NAME.match(line.code)):
            indent = indent or line.indent
            if line.indent == indent:
                yield line._replace(code=f"{keyword} {name[0]}")
                continue
        yield line


def _typedef_names(code: str) -> dict[int, str]:
    """Find the name that ends each `typedef struct {...} name`, by where its first line starts."""
    names: dict[int, str] = {}
    opened: list[re.Match[str]] = []
    for token in _TYPEDEF_OR_BRACE.finditer(code):
        if not token["end"]:
            opened.append(token)
        elif opened and (opener := opened.pop())["typedef"]:
            name = _TYPEDEF_NAME.match(code, token.end())
            names |= {opener.start(): name["name"]} if name else {}
    return names


def _with_typedefs(found: list[Definition], typedefs: dict[int, str]) -> Iterator[Definition]:
    """Let a struct that has a name of its own go by its typedef's too."""
    for each in found:
        if (name := typedefs.get(each.line_start, each.path[-1])) != each.path[-1]:
            yield replace(each, path=(*each.path[:-1], name))
        yield each


def _match(line: str, suffix: str, *, is_member: bool) -> re.Match[str] | None:
    if suffix == ".sql":
        return _TABLE.match(line)
    if match := _match_by_language(line, suffix) or _CONTAINER.match(line) or _FUNCTION.match(line):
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


def _match_by_language(line: str, suffix: str) -> re.Match[str] | None:
    """Try a language's own form, which the common patterns would miss or cut short."""
    if suffix in _SHELLS:
        return _SHELL_FUNCTION.match(line)
    if suffix in _POWERSHELL:
        return _POWERSHELL_FUNCTION.match(line)
    return _TYPEDEF.match(line) if suffix in _C else None


def _preamble_start(text: str, start: int) -> int:
    while start:
        above = text.rfind("\n", 0, start - 1) + 1
        line = text[above:start].lstrip()
        if not line.startswith(_PREAMBLE) or line.startswith(("#define", "#include", "#!")):
            break
        start = above
    return start

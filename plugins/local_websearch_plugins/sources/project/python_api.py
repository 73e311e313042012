"""Reads a Python package's public API from its source and stubs. Nothing is imported or run.

Only public modules, and what they import from, are parsed. Loading whole trees, as griffe does,
spends most of its time on tests and private code.
"""

import ast
import inspect
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from local_websearch_plugins.sources.plain_text import spellings
from local_websearch_plugins.sources.project.entries import OVERLOAD_CHARACTERS, Entry

_NOT_API = {"tests", "test", "conftest", "setup", "vendor", "vendored", "extern", "third_party"}
_SHOWN_DECORATORS = {"property", "cached_property", "classmethod", "staticmethod", "deprecated"}
_LINE, _LONGEST_VALUE = 100, 200
_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(eq=False)
class _Definition:
    scope: "_Scope"
    name: str
    nodes: list[ast.stmt]
    """Several, for overloads."""
    doc: str


@dataclass(eq=False)
class _Scope:
    """The names that one file, or one class's body, binds."""

    module: str
    lines: Sequence[str]
    doc: str = ""
    is_package: bool = False
    defined: dict[str, _Definition] = field(default_factory=dict)
    imported: dict[str, tuple[str, str]] = field(default_factory=dict)
    exported_again: set[str] = field(default_factory=set)
    """Those imported as `name as name`, which is how a typed package marks one as its own."""
    starred: list[str] = field(default_factory=list)
    listed: set[str] | None = None
    """Its `__all__`, as far as that is spelt out."""
    lists_more: bool = False


class PythonApi:
    """`files` are a distribution's, relative to `root`."""

    def __init__(self, root: Path, files: Iterable[str]) -> None:
        self._root = root
        self._files: defaultdict[str, list[str]] = defaultdict(list)
        for file in sorted(each for each in files if each.endswith((".py", ".pyi"))):
            first, *rest = PurePosixPath(file).with_suffix("").parts
            steps = [first.removesuffix("-stubs"), *(each for each in rest if each != "__init__")]
            if all(step.isidentifier() for step in steps):
                self._files[".".join(steps)].append(file)
        self._scopes: dict[str, list[_Scope]] = {}
        self._places: dict[_Definition, list[tuple[str, str]]] = {}
        self.unread = 0
        """How many files could not be parsed."""
        self.borrowed: list[Path] = []
        """The files of other distributions that were read, for what this one exports again."""

    def modules(self) -> Iterator[tuple[str, str, list[Entry]]]:
        """Yield each public module's name, docstring and entries.

        An object has one entry, under the shortest name by which it can be imported.
        """
        public = sorted(filter(_is_public_module, self._files), key=lambda m: (m.count("."), m))
        for module in public:
            for name in self._exports(module, set()):
                if definition := self._resolve(module, name, set()):
                    self._places.setdefault(definition, []).append((module, name))
        entries: defaultdict[str, list[Entry]] = defaultdict(list)
        for definition, places in self._places.items():
            home = definition.scope.module, definition.name
            places.sort(key=lambda place: (place[0].count("."), place != home, place[1] != home[1]))
            paths = [(*module.split("."), name) for module, name in places]
            entries[places[0][0]].append(self._entry(definition, paths, is_member=False))
        for module in public:
            doc = next((scope.doc for scope in self._load(module) if scope.doc), "")
            yield module, doc, entries[module]

    def _exports(self, module: str, seen: set[str]) -> list[str]:
        """List the names that a module offers: its `__all__`, or what it evidently means to."""
        names: list[str] = []
        seen.add(module)
        for scope in self._load(module):
            names += sorted(scope.listed or ())
            if scope.listed is not None and not scope.lists_more:
                continue
            names += scope.defined
            names += [
                name
                for name, (origin, _) in scope.imported.items()
                if scope.is_package or name in scope.exported_again or not _is_public_module(origin)
            ]
            for origin in scope.starred:
                if origin in self._files and origin not in seen:
                    names += self._exports(origin, seen)
        order = {name: n for s in self._load(module) for n, name in enumerate(s.defined)}
        names.sort(key=lambda name: order.get(name, len(order)))
        return [name for name in dict.fromkeys(names) if not name.startswith("_")]

    def _resolve(self, module: str, name: str, seen: set[tuple[str, str]]) -> _Definition | None:
        """Follow imports to a definition. Of a file's and its stub's, a documented one wins."""
        if (module, name) in seen:
            return None
        seen.add((module, name))
        found: list[_Definition] = []
        for scope in self._load(module):
            origins = [scope.imported[name]] if name in scope.imported else []
            origins += [(each, name) for each in reversed(scope.starred)]
            # What a module merely uses of another distribution is no part of this one's API.
            is_exported = name in scope.exported_again or name in (scope.listed or ())
            if module in self._files and not is_exported:
                origins = [each for each in origins if each[0] in self._files]
            if own := scope.defined.get(name):
                found.append(own)
                if alias := _alias_of(own):
                    origins = [(module, alias)]
                elif own.doc or _is_code(own):
                    origins = []
            found += filter(None, (self._resolve(*origin, seen) for origin in origins))
            if any(each.doc and _is_code(each) for each in found):
                break
        return min(found, key=lambda each: (not _is_code(each), not each.doc), default=None)

    def _entry(
        self, definition: _Definition, paths: Sequence[tuple[str, ...]], *, is_member: bool
    ) -> Entry:
        name, node = paths[0][-1], definition.nodes[0]
        found_by = [each for path in paths for each in spellings(path, bare=not is_member)]
        entry = Entry(
            name=".".join(paths[0]),
            spellings=list(dict.fromkeys(found_by)),
            signature=_signature(definition, name, is_method=is_member),
            doc=definition.doc,
        )
        if isinstance(node, ast.ClassDef) and not is_member:
            members = self._members(definition, set())
            if start := members.get("__init__") or members.get("__new__"):
                call = _signature(start, name, is_method=True, as_call=True)
                entry.signature += f"\n{call}"
                entry.doc = "\n\n".join(filter(None, (entry.doc, start.doc)))
            entry.members = [
                self._entry(member, [(*path, key) for path in paths], is_member=True)
                for key, member in members.items()
                if not key.startswith("_") or (key == "__call__" and member.doc)
            ]
        return entry

    def _members(self, owner: _Definition, seen: set[_Definition]) -> dict[str, _Definition]:
        """List a class's members, with those of its bases that have no entry of their own."""
        node, module = owner.nodes[0], owner.scope.module
        if not isinstance(node, ast.ClassDef) or owner in seen:
            return {}
        seen.add(owner)
        members = _scope_of(node.body, _Scope(module, owner.scope.lines)).defined
        for base in node.bases:
            name = ast.unparse(base.value if isinstance(base, ast.Subscript) else base)
            if parent := self._resolve(module, name, set()):
                for key, member in self._members(parent, seen).items():
                    if parent not in self._places or key == "__init__":
                        members.setdefault(key, member)
        return members

    def _load(self, module: str) -> list[_Scope]:
        if module not in self._scopes:
            self._scopes[module] = list(filter(None, map(self._parse, self._sources(module))))
        return self._scopes[module]

    def _sources(self, module: str) -> list[tuple[str, str]]:
        if module in self._files:
            return [(module, file) for file in self._files[module]]
        stem = module.replace(".", "/")
        names = (f"{stem}{end}" for end in (".py", ".pyi", "/__init__.py", "/__init__.pyi"))
        files = [
            name for name in names if stem[:1].isidentifier() and (self._root / name).is_file()
        ]
        self.borrowed += (self._root / file for file in files)
        return [(module, file) for file in files]

    def _parse(self, source: tuple[str, str]) -> _Scope | None:
        module, file = source
        with suppress(OSError, SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(code := (self._root / file).read_bytes())
            scope = _Scope(
                module,
                code.decode(errors="replace").split("\n"),
                doc=ast.get_docstring(tree) or "",
                is_package=PurePosixPath(file).stem == "__init__",
            )
            return _scope_of(tree.body, scope)
        self.unread += 1
        return None


def _scope_of(body: Sequence[ast.stmt], scope: _Scope) -> _Scope:
    """Record what these statements bind, looking into `if`, `try` and `with`."""
    for node, following in zip(body, [*body[1:], None], strict=False):
        if isinstance(node, _Function | ast.ClassDef):
            _define(scope, node.name, node, ast.get_docstring(node) or "")
            if not isinstance(node, ast.ClassDef):
                node.body = []  # Most of a large package's tree, and of no more use.
        elif isinstance(node, ast.ImportFrom):
            _import(scope, node)
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.AugAssign):
            _assign(scope, node, following)
        elif isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            scope.lists_more |= ast.unparse(node.value.func).startswith("__all__.")
        elif isinstance(node, ast.If | ast.Try | ast.With) and not _is_script(node):
            blocks = [each.body for each in getattr(node, "handlers", ())]
            for block in (node.body, getattr(node, "orelse", ()), *blocks):
                _scope_of(block, scope)
    return scope


def _define(scope: _Scope, name: str, node: ast.stmt, doc: str) -> None:
    new, old = _Definition(scope, name, [node], doc), scope.defined.get(name)
    if old and "overload" in _decorators(old.nodes[-1]):
        # The implementation has the defaults, unless it only takes `*args`.
        is_final = isinstance(node, _Function) and "overload" not in _decorators(node)
        if is_final and isinstance(node, _Function) and not node.args.vararg:
            old.nodes = []
        if not is_final or not old.nodes:
            old.nodes.append(node)
        old.doc = doc or old.doc
    elif not old or (not old.doc and _is_code(new) and (doc or not _is_code(old))):
        scope.defined[name] = new


def _import(scope: _Scope, node: ast.ImportFrom) -> None:
    steps = scope.module.split(".")
    base = steps[: len(steps) - node.level + scope.is_package] if node.level else []
    origin = ".".join([*base, *filter(None, [node.module])])
    for each in node.names:
        if each.name == "*":
            scope.starred.append(origin)
        else:
            scope.imported.setdefault(each.asname or each.name, (origin, each.name))
            if each.asname == each.name:
                scope.exported_again.add(each.name)


def _assign(
    scope: _Scope, node: ast.Assign | ast.AnnAssign | ast.AugAssign, following: ast.stmt | None
) -> None:
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        if not isinstance(target, ast.Name):
            continue
        if target.id == "__all__":
            parts = list(ast.walk(node.value)) if node.value else []
            texts = {each.value for each in parts if isinstance(each, ast.Constant)}
            scope.listed = {*(scope.listed or ()), *(t for t in texts if isinstance(t, str))}
            scope.lists_more |= not texts or any(isinstance(each, ast.Name) for each in parts)
        elif not isinstance(node, ast.AugAssign) and not _is_plumbing(node):
            _define(scope, target.id, node, _attribute_doc(node, following, scope.lines))


def _attribute_doc(node: ast.stmt, following: ast.stmt | None, lines: Sequence[str]) -> str:
    """Return the string under an assignment, or else the `#:` comments above it."""
    if isinstance(following, ast.Expr) and isinstance(text := following.value, ast.Constant):
        return inspect.cleandoc(text.value) if isinstance(text.value, str) else ""
    first = last = min(node.lineno - 1, len(lines))
    while first and lines[first - 1].lstrip().startswith("#:"):
        first -= 1
    return "\n".join(line.strip()[2:].strip() for line in lines[first:last])


def _signature(
    definition: _Definition, name: str, *, is_method: bool, as_call: bool = False
) -> str:
    lines: list[str] = []
    for node in definition.nodes:
        if sum(map(len, lines)) > OVERLOAD_CHARACTERS:
            return "\n".join([*lines, "# It has more overloads."])
        if isinstance(node, _Function):
            lines += [f"@{each}" for each in _decorators(node) if each in _SHOWN_DECORATORS]
            lines.append(_function(node, name, is_method=is_method, as_call=as_call))
        elif isinstance(node, ast.ClassDef):
            bases = ", ".join(map(ast.unparse, node.bases))
            lines.append(f"class {name}({bases})" if bases else f"class {name}")
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            kind = f": {ast.unparse(node.annotation)}" if isinstance(node, ast.AnnAssign) else ""
            value = f" = {_value(node.value)}" if node.value else ""
            lines.append(f"{name}{kind}{value}")
    return "\n".join(lines)


def _function(node: _Function, name: str, *, is_method: bool, as_call: bool) -> str:
    parameters = list(_parameters(node.args))
    if is_method and "staticmethod" not in _decorators(node) and parameters[:1] != ["*"]:
        parameters = parameters[2:] if parameters[1:2] == ["/"] else parameters[1:]
    keyword = "" if as_call else "async def " if isinstance(node, ast.AsyncFunctionDef) else "def "
    returns = f" -> {ast.unparse(node.returns)}" if node.returns and not as_call else ""
    if len(line := f"{keyword}{name}({', '.join(parameters)}){returns}") <= _LINE:
        return line
    return "\n".join([f"{keyword}{name}(", *(f"    {p}," for p in parameters), f"){returns}"])


def _parameters(arguments: ast.arguments) -> Iterator[str]:
    def shown(argument: ast.arg, default: ast.expr | None = None) -> str:
        kind = f": {ast.unparse(argument.annotation)}" if argument.annotation else ""
        equals = " = " if kind else "="
        return f"{argument.arg}{kind}{equals + _value(default) if default else ''}"

    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(positional) - len(arguments.defaults)), *arguments.defaults]
    for number, (argument, default) in enumerate(zip(positional, defaults, strict=True), 1):
        yield shown(argument, default)
        if number == len(arguments.posonlyargs):
            yield "/"
    if arguments.vararg or arguments.kwonlyargs:
        yield f"*{shown(arguments.vararg) if arguments.vararg else ''}"
    yield from map(shown, arguments.kwonlyargs, arguments.kw_defaults)
    if arguments.kwarg:
        yield f"**{shown(arguments.kwarg)}"


def _value(node: ast.expr) -> str:
    is_long = (node.end_lineno or 0) - node.lineno > _LONGEST_VALUE  # A table of data.
    text = "..." if is_long else ast.unparse(node)
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}..."


def _decorators(node: ast.stmt) -> list[str]:
    called = (e.func if isinstance(e, ast.Call) else e for e in getattr(node, "decorator_list", ()))
    return [ast.unparse(each).rpartition(".")[2] for each in called]


def _is_code(definition: _Definition) -> bool:
    return isinstance(definition.nodes[0], _Function | ast.ClassDef)


def _alias_of(definition: _Definition) -> str | None:
    node = definition.nodes[0]
    return (
        node.value.id if isinstance(node, ast.Assign) and isinstance(node.value, ast.Name) else None
    )


def _is_plumbing(node: ast.Assign | ast.AnnAssign) -> bool:
    """Whether it makes a logger or a type variable, which nobody imports."""
    made_by = ast.unparse(node.value.func) if isinstance(node.value, ast.Call) else ""
    return made_by.endswith(("getLogger", "get_logger", "TypeVar", "ParamSpec"))


def _is_script(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def _is_public_module(module: str) -> bool:
    return not any(
        step.startswith(("_", "test_")) or step in _NOT_API for step in module.split(".")
    )

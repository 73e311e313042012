"""Reads a Python package's public API from its source and stubs. Nothing is imported or run.

Only public modules, and what they import from, are parsed. Loading whole trees, as griffe does,
spends most of its time on tests and private code.
"""

import ast
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from local_websearch_plugins.sources.plain_text import spellings
from local_websearch_plugins.sources.project.entries import Entry
from local_websearch_plugins.sources.project.python_scopes import (
    Definition,
    Scope,
    alias_of,
    dotted_name,
    is_code,
    scope_of,
)
from local_websearch_plugins.sources.project.python_signatures import signature_of

_NOT_API = {"tests", "test", "conftest", "setup", "vendor", "vendored", "extern", "third_party"}
_MOST_HEIRS, _PATHS_OF_AN_HEIR = 40, 3
"""Bounds on a member's further names, since a base may have hundreds of subclasses."""
_COMPILED = re.compile(r"(?P<module>[\w/]+)(?P<tag>\.[\w-]+)?\.(?:so|pyd)")


class PythonApi:
    """`files` are a distribution's, relative to `root`."""

    def __init__(self, root: Path, files: Sequence[str]) -> None:
        self._root = root
        self._files: defaultdict[str, list[str]] = defaultdict(list)
        for file in sorted(each for each in files if each.endswith((".py", ".pyi"))):
            first, *rest = PurePosixPath(file).with_suffix("").parts
            steps = [first.removesuffix("-stubs"), *(each for each in rest if each != "__init__")]
            if all(step.isidentifier() for step in steps):
                self._files[".".join(steps)].append(file)
        self._scopes: dict[str, list[Scope]] = {}
        self._places: dict[Definition, list[tuple[str, str]]] = {}
        self._taken_over: dict[Scope, list[str]] = {}
        self._lineages: dict[Definition, list[Definition]] = {}
        self._bodies: dict[Definition, dict[str, Definition]] = {}
        self._all_members: dict[Definition, dict[str, Definition]] = {}
        self.compiled = sorted(set(_compiled_modules(files)) - self._files.keys())
        """The public modules that have neither source nor stubs."""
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
        by_definition: dict[Definition, Entry] = {}
        for definition, places in self._places.items():
            home = definition.scope.module, definition.name
            places.sort(key=lambda place: (place[0].count("."), place != home, place[1] != home[1]))
            entry = self._entry(definition, self._paths(definition), is_member=False)
            entries[places[0][0]].append(entry)
            by_definition[definition] = entry
        self._add_inherited_spellings(by_definition)
        for module in public:
            doc = next((scope.doc for scope in self._load(module) if scope.doc), "")
            yield module, doc, entries[module]

    def _paths(self, definition: Definition) -> list[tuple[str, ...]]:
        return [(*module.split("."), name) for module, name in self._places[definition]]

    def _exports(self, module: str, seen: set[str]) -> list[str]:
        """List the names that a module offers: its `__all__`, or what it evidently means to."""
        names: list[str] = []
        seen.add(module)
        for scope in self._load(module):
            names += [*sorted(scope.listed or ()), *self._names_taken_over(scope)]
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

    def _names_taken_over(self, scope: Scope) -> list[str]:
        """List the names that a module's `__all__` has from those of other modules."""
        if scope not in self._taken_over:
            self._taken_over[scope] = names = []  # First, as two modules may take each other's.
            for each in scope.listed_with:
                origin, name = scope.imported.get(each) or self._locate(scope.module, each)
                if origin and name == "__all__" and origin != scope.module:
                    names += self._exports(origin, set())
        return self._taken_over[scope]

    def _locate(self, module: str, dotted: str) -> tuple[str, str]:
        """Split `a.b.C`, as a module spells it, into the module that `a.b` is and `C`."""
        *steps, name = dotted.split(".")
        for number, step in enumerate(steps):
            if number and f"{module}.{step}" in self._files:
                module = f"{module}.{step}"
            elif bound := self._bound_module(module, step):
                module = bound
            elif number:
                module = f"{module}.{step}"
            else:
                return "", name
        return module, name

    def _bound_module(self, module: str, name: str) -> str | None:
        """Return the module that a name stands for in another, if it is imported there."""
        for scope in self._load(module):
            if name in scope.modules:
                return scope.modules[name]
            if name in scope.imported:
                return ".".join(scope.imported[name])
        # Importing from a package's module binds that module in the package too.
        return child if (child := f"{module}.{name}") in self._files else None

    def _resolve(
        self, module: str, name: str, seen: set[tuple[str, str]], *, is_aliased: bool = False
    ) -> Definition | None:
        """Follow imports to a definition. Of a file's and its stub's, a documented one wins."""
        if (module, name) in seen:
            return None
        seen.add((module, name))
        found: list[Definition] = []
        for scope in self._load(module):
            origins = [scope.imported[name]] if name in scope.imported else []
            origins += [(each, name) for each in reversed(scope.starred)]
            # What a module merely uses of another distribution is no part of this one's API.
            if module in self._files and not is_aliased and not self._is_exported(scope, name):
                origins = [each for each in origins if each[0] in self._files]
            alias = None
            if own := scope.defined.get(name):
                found.append(own)
                if alias := alias_of(own):
                    origins = [self._locate(module, alias)]
                elif own.doc or is_code(own):
                    origins = []
            follows = is_aliased or bool(alias)
            targets = (self._resolve(*origin, seen, is_aliased=follows) for origin in origins)
            found += filter(None, targets)
            if any(each.doc and is_code(each) for each in found):
                break
        return min(found, key=lambda each: (not is_code(each), not each.doc), default=None)

    def _is_exported(self, scope: Scope, name: str) -> bool:
        return (
            name in scope.exported_again
            or name in (scope.listed or ())
            or name in self._names_taken_over(scope)
        )

    def _entry(
        self, definition: Definition, paths: Sequence[tuple[str, ...]], *, is_member: bool
    ) -> Entry:
        name, node = paths[0][-1], definition.nodes[0]
        found_by = [each for path in paths for each in spellings(path, bare=not is_member)]
        entry = Entry(
            name=".".join(paths[0]),
            spellings=list(dict.fromkeys(found_by)),
            signature=signature_of(definition, name, is_method=is_member),
            doc=definition.doc,
        )
        if isinstance(node, ast.ClassDef) and not is_member:
            members = self._members(definition)
            if start := members.get("__init__") or members.get("__new__"):
                call = signature_of(start, name, is_method=True, as_call=True)
                entry.signature += f"\n{call}"
                entry.doc = "\n\n".join(filter(None, (entry.doc, start.doc)))
            entry.members = [
                self._entry(member, [(*path, key) for path in paths], is_member=True)
                for key, member in members.items()
                if _is_shown(member) and not self._shown_by(definition, member)
            ]
        return entry

    def _add_inherited_spellings(self, entries: dict[Definition, Entry]) -> None:
        """Let `Subclass.member` find the entry that the member has under a base."""
        members = {
            (owner, member.name.rpartition(".")[2]): member
            for owner, entry in entries.items()
            for member in entry.members
        }
        # An entry's own name comes before what another class of that name inherits.
        taken = {name for each in (*entries.values(), *members.values()) for name in each.spellings}
        heirs = Counter[tuple[Definition, str]]()
        for heir in sorted(entries, key=lambda each: entries[each].name.count(".")):
            paths = self._paths(heir)[:_PATHS_OF_AN_HEIR]
            for key, member in self._members(heir).items():
                base = self._shown_by(heir, member) if _is_shown(member) else None
                if base and (entry := members.get((base, key))) and heirs[base, key] < _MOST_HEIRS:
                    heirs[base, key] += 1
                    names = (name for path in paths for name in spellings((*path, key), bare=False))
                    further = [name for name in dict.fromkeys(names) if name not in taken]
                    entry.spellings = [*entry.spellings, *further]

    def _shown_by(self, owner: Definition, member: Definition) -> Definition | None:
        """Return the base under whose entry an inherited member stands, if there is one."""
        for base in reversed(self._lineage(owner)[1:]):
            if base in self._places and self._members(base).get(member.name) is member:
                return base
        return None

    def _members(self, owner: Definition) -> dict[str, Definition]:
        """List a class's members, with those that it inherits."""
        if owner not in self._all_members:
            members = self._all_members.setdefault(owner, {})
            for each in self._lineage(owner):
                for key, member in self._bodies[each].items():
                    members.setdefault(key, member)
        return self._all_members[owner]

    def _lineage(self, owner: Definition) -> list[Definition]:
        """List a class and its bases, in the order in which Python looks for a member."""
        node, module = owner.nodes[0], owner.scope.module
        if not isinstance(node, ast.ClassDef):
            return []
        if owner not in self._lineages:
            self._lineages[owner] = []  # A class may seem to be its own base.
            self._bodies[owner] = scope_of(node.body, Scope(module, owner.scope.lines)).defined
            parents = filter(None, (self._base(module, base) for base in node.bases))
            above = [each for parent in parents for each in self._lineage(parent)]
            # A base that several share comes after them all.
            self._lineages[owner] = [owner, *reversed(dict.fromkeys(reversed(above)))]
        return self._lineages[owner]

    def _base(self, module: str, base: ast.expr) -> Definition | None:
        if not (dotted := dotted_name(base.value if isinstance(base, ast.Subscript) else base)):
            return None
        origin, name = self._locate(module, dotted)
        is_foreign = module in self._files and origin not in self._files
        return None if is_foreign else self._resolve(origin, name, set())

    def _load(self, module: str) -> list[Scope]:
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

    def _parse(self, source: tuple[str, str]) -> Scope | None:
        module, file = source
        with suppress(OSError, SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(code := (self._root / file).read_bytes())
            scope = Scope(
                module,
                code.decode(errors="replace").split("\n"),
                doc=ast.get_docstring(tree) or "",
                is_package=PurePosixPath(file).stem == "__init__",
            )
            return scope_of(tree.body, scope)
        self.unread += 1
        return None


def _is_shown(member: Definition) -> bool:
    return not member.name.startswith("_") or (member.name == "__call__" and bool(member.doc))


def _compiled_modules(files: Sequence[str]) -> Iterator[str]:
    """Yield the public extension modules. A plain `libz.so` is a library that they link to."""
    for found in filter(None, map(_COMPILED.fullmatch, files)):
        module = found["module"].replace("/", ".").removesuffix(".__init__")
        is_library = not found["tag"] and module.rpartition(".")[2].startswith("lib")
        if not is_library and _is_public_module(module) and not module.endswith("__mypyc"):
            yield module


def _is_public_module(module: str) -> bool:
    return not any(
        step.startswith(("_", "test_")) or step in _NOT_API for step in module.split(".")
    )

"""Follows a TypeScript module's exports to their definitions, through files and packages."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from local_websearch import UnreadableError
from local_websearch_plugins.sources.project.package import read_text

_COMMENT = re.compile(r"/\*[\s\S]*?(?:\*/|\Z)|(?<![:\w\"'])//.*")
_STATEMENT = re.compile(
    r"""^(export|import) (?:type )?(?:\{([^{}]*+)\}|(\*))(?: from ["']([^"'\n]++)["'])?""",
    re.MULTILINE,
)
_LISTED = re.compile(r"(?:^|,)\s*+(?:type )?([\w$]++)(?: as ([\w$]++))?")
_DECLARED = re.compile(
    r"^export (?:declare )?(?:(?:abstract|async|const(?= enum)) )?"
    r"(?:class|interface|type|function|const|let|var|enum|namespace) ([\w$]++)",
    re.MULTILINE,
)
_SPECIFIER = re.compile(r"((?:@[\w~-][\w.~-]*+/)?[\w~-][\w.~-]*+)(/.*)?")
_EXTENSION = re.compile(r"(?:\.d)?\.[cm]?[jt]s$")
_ENDINGS = (".d.ts", ".d.mts", ".d.cts", "/index.d.ts")
_DEEPEST = 40
"""Files that export each other's names in a row. Real packages have under ten."""


class Origin(NamedTuple):
    """Where something that is exported is declared, and under what name."""

    file: Path
    name: str


@dataclass
class Statements:
    """What one file says of its exports. A specifier is what follows `from`."""

    named: dict[str, tuple[str | None, str]] = field(default_factory=dict)
    """By the exported name: its specifier, unless it is the file's own, and its name there."""
    starred: list[str] = field(default_factory=list)


def export_statements(text: str) -> Statements:
    """Read a file's imports and exports. Pure."""
    code = _COMMENT.sub("", text)
    found = Statements({name: (None, name) for name in _DECLARED.findall(code)})
    imported: dict[str, tuple[str | None, str]] = {}
    for verb, listed, star, specifier in _STATEMENT.findall(code):
        if star and specifier and verb == "export":
            found.starred.append(specifier)
        for name, other in _LISTED.findall(listed):
            (found.named if verb == "export" else imported)[other or name] = specifier or None, name
    for given, (specifier, name) in found.named.items():
        if specifier is None and name in imported:
            found.named[given] = imported[name]
    return found


class Exports:
    """Resolves the exports of one package's files. Each file is read once."""

    def __init__(self) -> None:
        self.packages: dict[Path, None] = {}
        """The folders of the other packages that were looked into, as they are linked."""
        self._known: dict[Path, dict[str, Origin]] = {}

    def of(self, file: Path, root: Path, depth: int = 0) -> dict[str, Origin]:
        """Return what a file of the package at `root` exports, by name."""
        if file in self._known or depth > _DEEPEST:
            return self._known.get(file, {})
        found = self._known[file] = {}  # A cycle of imports meets what is known so far.
        said = export_statements(read_text(file))

        def exported_by(specifier: str) -> dict[str, Origin]:
            target = self._find(specifier, file, root)
            return self.of(*target, depth + 1) if target else {}

        found |= {given: Origin(file, name) for given, (at, name) in said.named.items() if not at}
        for given, (specifier, name) in said.named.items():
            if specifier and (origin := exported_by(specifier).get(name)):
                found[given] = origin
        for specifier in said.starred:
            found |= {n: at for n, at in exported_by(specifier).items() if n not in found}
        return found

    def _find(self, specifier: str, importer: Path, root: Path) -> tuple[Path, Path] | None:
        """Return the declarations that a specifier names, and the folder of their package."""
        if specifier.startswith("."):
            file = _declarations_at(importer.parent / specifier, root)
            return (file, root) if file else None
        if named := _SPECIFIER.fullmatch(specifier):
            links = (package_folder(root, each) for each in (named[1], types_name(named[1])))
            for link in filter(None, links):
                if file := entry_point(link.resolve(), named[2] or ""):
                    self.packages[link] = None
                    return file, link.resolve()
        return None


def entry_point(root: Path, subpath: str = "") -> Path | None:
    """Find the declarations that importing a package, or a `/subpath` of it, gives."""
    try:
        about = manifest(root)
    except UnreadableError:
        return None
    exports = about.get("exports")
    if isinstance(exports, dict) and any(key.startswith(".") for key in exports):
        exports = exports.get(f".{subpath}")
    elif subpath:
        exports = None
    usual = [f".{subpath}"] if subpath else [*map(about.get, ("types", "typings", "main")), "index"]
    files = (_declarations_at(root / each, root) for each in _paths_in([exports, *usual]))
    return next(filter(None, files), None)


def _paths_in(value: Any, depth: int = 0) -> Iterator[str]:
    """Yield the paths among a manifest's nested conditions, those for `types` first."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < _DEEPEST:
        for each in [value.get("types"), *value.values()] if isinstance(value, dict) else value:
            yield from _paths_in(each, depth + 1)


def _declarations_at(path: Path, root: Path) -> Path | None:
    """Find a module's declarations. A path or a link may lead to any file of the user's."""
    stem = _EXTENSION.sub("", str(path))
    for ending in _ENDINGS:
        try:
            if (file := Path(stem + ending).resolve()).is_file() and file.is_relative_to(root):
                return file
        except (OSError, ValueError, RuntimeError):  # It is no name that a file can have.
            return None
    return None


def package_folder(start: Path, name: str) -> Path | None:
    """Find a package as Node does: in the nearest `node_modules` that has it."""
    folders = (each / name for each in node_modules(start))
    return next((each for each in folders if (each / "package.json").is_file()), None)


def node_modules(start: Path) -> Iterator[Path]:
    return (each / "node_modules" for each in (start, *start.parents))


def types_name(name: str) -> str:
    return f"@types/{name.removeprefix('@').replace('/', '__')}"


def manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(folder / "package.json") or "{}"))
    except (ValueError, TypeError) as error:
        raise UnreadableError(f"{folder / 'package.json'} is not valid: {error}") from error

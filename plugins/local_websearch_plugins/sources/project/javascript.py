"""A project's JavaScript dependencies: those in its `package.json`, as `node_modules` has them."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from local_websearch import SourcePage, Step, UnreadableError
from local_websearch_plugins.sources.project.declarations import (
    borrowed_names,
    declared_entries,
    renamed_entry,
)
from local_websearch_plugins.sources.project.entries import Entry, pages_of
from local_websearch_plugins.sources.project.package import (
    Contents,
    Package,
    documents,
    github_repository,
    read_text,
)

MANIFESTS = "package.json"
_LISTS = ("dependencies", "devDependencies", "optionalDependencies", "peerDependencies")
_NAME = re.compile(r"(?:@[\w~-][\w.~-]*/)?[\w~-][\w.~-]*")
_DECLARATIONS = re.compile(r"\.d\.[cm]?ts$")
_NOT_READ = re.compile(r"node_modules|\..*|(?:__)?tests?(?:__)?|ts\d+\.\d+")
"""`ts5.6` holds the same declarations again, for an older compiler."""
_BUILD_FOLDERS = re.compile(r"(?:^|/)(?:dist|lib|build|types|esm?|cjs|mjs|commonjs|umd)(?=/)")


@dataclass(frozen=True, kw_only=True)
class JavaScriptPackage(Package):
    folder: Path
    typings: tuple[Path, ...]
    """The folders of the `@types` packages that describe it."""

    def read(self) -> Contents:
        files = list(_files(self.folder))
        items: list[SourcePage | Step] = [*documents(self.folder, files, self.label)]
        lenders = _Lenders()
        declarations = list(self._declarations(self.folder, files, self.label, lenders))
        for folder in self.typings:
            about = _manifest(folder)
            label = f"{self.label} ({about.get('name')}@{about.get('version')})"
            declarations += self._declarations(folder, list(_files(folder)), label, lenders)
        if not declarations:
            items.append(Step(self.label, "note", "it has no type declarations"))
        return Contents([*items, *declarations], lenders.watched)

    def _declarations(
        self, folder: Path, files: list[str], label: str, lenders: "_Lenders"
    ) -> Iterator[SourcePage]:
        package = self.name.removeprefix("@types/")
        for module, file, text in _modules(folder, files):
            doc, entries = declared_entries(text, package)
            yield from pages_of(
                [*entries, *lenders.lend(text, folder, package)],
                name=re.sub(r"(?:^|/)index$", "", module) or self.name,
                doc=doc,
                base_url=f"{(folder / file).as_uri()}/",
                label=label,
                language="ts",
            )


class _Lenders:
    """The packages whose entries another exports as its own, as vitest does `describe`."""

    def __init__(self) -> None:
        self.watched: list[Path] = []
        self._entries: dict[Path, dict[str, Entry]] = {}
        self._lent: set[tuple[Path, str]] = set()

    def lend(self, text: str, folder: Path, package: str) -> Iterator[Entry]:
        """Yield the entries that a file of the package in `folder` borrows, each only once."""
        for lender, names in borrowed_names(text).items():
            link = _folder(folder, _types_name(lender)) or _folder(folder, lender)
            if not link or link.resolve() == folder:
                continue
            for name, entry in self._entries_of(link, lender).items():
                given = names.get(name, name if "*" in names else "")
                if given and (link, given) not in self._lent:
                    self._lent.add((link, given))
                    yield renamed_entry(entry, given, package)

    def _entries_of(self, link: Path, name: str) -> dict[str, Entry]:
        if link not in self._entries:
            self.watched += (link, link / "package.json")
            found = self._entries[link] = {}
            for _, _, text in _modules(folder := link.resolve(), list(_files(folder))):
                for entry in declared_entries(text, name)[1]:
                    found.setdefault(entry.name, entry)
        return self._entries[link]


def _modules(folder: Path, files: list[str]) -> Iterator[tuple[str, str, str]]:
    """Yield the name, file and text of each module that has declarations, outermost first."""
    # A package often has one module's declarations for each module system.
    modules: dict[str, str] = {}
    for file in sorted(filter(_DECLARATIONS.search, files), key=lambda f: (f.count("/"), len(f))):
        module = _BUILD_FOLDERS.sub("", _DECLARATIONS.sub("", file)).lstrip("/")
        if module not in modules or _size(folder / file) > 2 * _size(folder / modules[module]):
            modules[module] = file
    seen: set[int] = set()
    for module, file in modules.items():
        if hash(text := read_text(folder / file)) not in seen:
            seen.add(hash(text))
            yield module, file, text


def declared(project: Path) -> list[str]:
    """List the direct dependencies. `@types/x` goes with `x`, if that is one of them."""
    about = _manifest(project)
    names = {name for key in _LISTS for name in about.get(key) or () if _NAME.fullmatch(name)}
    return sorted(names - {_types_name(name) for name in names if _folder(project, name)})


def environment(project: Path) -> Path | None:
    return next(filter(Path.is_dir, _node_modules(project)), None)


def installed(project: Path, name: str) -> JavaScriptPackage | None:
    if not (link := _folder(project, name)):
        return None
    about = _manifest(folder := link.resolve())  # pnpm links each package from its store.
    types = None if name.startswith("@types/") else _folder(project, _types_name(name))
    place = about.get("repository") or ""
    url = str(place.get("url", "") if isinstance(place, dict) else place)
    url = f"github:{url}" if re.fullmatch(r"[\w-]+/[\w.-]+", url) else url
    own_types = types.resolve() if types else folder if name.startswith("@types/") else None
    wanted_types = link.parents[name.count("/")] / _types_name(name)
    return JavaScriptPackage(
        name=name,
        version=str(about.get("version", "0")),
        aliases=(_types_name(name),) if types else (name.removeprefix("@types/"),),
        repository="" if name.startswith("@types/") else github_repository([url]),
        # Every file in an npm archive may have one date, so the folders' own are watched too.
        watched=(link, link / "package.json", types or wanted_types),
        folder=folder,
        typings=(*([types.resolve()] if types else []), *_parts_of(own_types, project)),
    )


def _parts_of(types: Path | None, project: Path) -> Iterator[Path]:
    """Yield the `@types` packages that hold most of another's declarations, as Express's do."""
    about = _manifest(types) if types else {}
    direct = {name for key in _LISTS for name in _manifest(project).get(key) or ()}
    for name in about.get("dependencies") or ():
        is_part = name.startswith("@types/") and name not in {*direct, "@types/node"}
        if types and is_part and _NAME.fullmatch(name) and (folder := _folder(types, name)):
            yield folder.resolve()


def _folder(start: Path, name: str) -> Path | None:
    """Find a package as Node does: in the nearest `node_modules` that has it."""
    folders = (each / name for each in _node_modules(start))
    return next((each for each in folders if (each / "package.json").is_file()), None)


def _node_modules(start: Path) -> Iterator[Path]:
    return (each / "node_modules" for each in (start, *start.parents))


def _types_name(name: str) -> str:
    return f"@types/{name.removeprefix('@').replace('/', '__')}"


def _manifest(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(folder / "package.json") or "{}"))
    except (ValueError, TypeError) as error:
        raise UnreadableError(f"{folder / 'package.json'} is not valid: {error}") from error


def _files(root: Path) -> Iterator[str]:
    """List a package's own files. A link might lead to any file of the user's."""
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not _NOT_READ.fullmatch(name))
        paths = (Path(folder, name) for name in sorted(names))
        yield from (p.relative_to(root).as_posix() for p in paths if not p.is_symlink())


def _size(path: Path) -> int:
    return path.stat().st_size

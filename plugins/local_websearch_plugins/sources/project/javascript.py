"""A project's JavaScript dependencies: those in its `package.json`, as `node_modules` has them."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch import SourcePage, Step
from local_websearch_plugins.sources.project.declarations import (
    declared_entries,
    plain_name,
    renamed_entry,
)
from local_websearch_plugins.sources.project.entries import Entry, pages_of
from local_websearch_plugins.sources.project.exports import (
    Exports,
    Origin,
    entry_point,
    manifest,
    node_modules,
    package_folder,
    types_name,
)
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
        items: list[SourcePage | Step] = [*documents(self.folder, _files(self.folder), self.label)]
        exports, package = Exports(), self.name.removeprefix("@types/")
        declarations = list(_Api(self.folder, package, exports).pages(self.label))
        for folder in self.typings:
            about = manifest(folder)
            label = f"{self.label} ({about.get('name')}@{about.get('version')})"
            declarations += _Api(folder, package, exports).pages(label)
        if not declarations:
            items.append(Step(self.label, "note", "it has no type declarations"))
        borrowed = [each for link in exports.packages for each in (link, link / "package.json")]
        return Contents([*items, *declarations], borrowed)


class _Api:
    """The declarations in one package's folder, under the names that one imports."""

    def __init__(self, folder: Path, package: str, exports: Exports) -> None:
        self._folder, self._package, self._exports = folder, package, exports
        self._main = entry_point(folder)
        self._public = exports.of(self._main, folder) if self._main else {}
        self._declared: dict[Path, list[Entry]] = {}
        self._copied: set[tuple[str, Origin]] = set()

    def pages(self, label: str) -> Iterator[SourcePage]:
        seen: set[int] = set()
        for module, file in self._modules().items():
            if hash(text := read_text(file)) in seen and not self._exports_others(file):
                continue
            seen.add(hash(text))
            doc, entries = declared_entries(text, self._package)
            yield from pages_of(
                [self._placed(each, module, file) for each in (*entries, *self._copies(file))],
                name=re.sub(r"(?:^|/)index$", "", module) or self._package,
                doc=doc,
                base_url=f"{file.as_uri()}/",
                label=label,
                language="ts",
            )

    def _modules(self) -> dict[str, Path]:
        """Name each module's file: the main one first, then from the outermost in."""
        names = filter(_DECLARATIONS.search, _files(self._folder))
        files = [self._folder / n for n in sorted(names, key=lambda n: (n.count("/"), len(n)))]
        used = {origin.file for origin in self._public.values()}
        modules: dict[str, Path] = {}
        for file in sorted(files, key=lambda each: (each != self._main, each not in used)):
            path = _DECLARATIONS.sub("", file.relative_to(self._folder).as_posix())
            first = modules.setdefault(_BUILD_FOLDERS.sub("", path).lstrip("/"), file)
            # A package often has one module's declarations for each module system.
            known = self._names(first)
            if (known and self._names(file) - known) or _size(file) > 2 * _size(first):
                modules[file.name if path in modules else path] = file
        return modules

    def _names(self, file: Path) -> set[str]:
        """List the names that a file exports. A bundle's chunks use single letters."""
        return {name for name in self._exports.of(file, self._folder) if len(name) > 2}

    def _exports_others(self, file: Path) -> bool:
        return any(at.file != file for at in self._exports.of(file, self._folder).values())

    def _copies(self, file: Path) -> Iterator[Entry]:
        """Yield what a file exports of another package, or of another file under a new name."""
        for name, origin in self._exports.of(file, self._folder).items():
            is_own = origin.file.is_relative_to(self._folder) and (
                "node_modules" not in origin.file.relative_to(self._folder).parts
            )
            is_shown = is_own and (origin.file == file or plain_name(origin.name) == name)
            if is_shown or name == "default" or len(name) == 1 or (name, origin) in self._copied:
                continue
            self._copied.add((name, origin))
            if origin.file not in self._declared:
                text = read_text(origin.file)
                self._declared[origin.file] = declared_entries(text, "", as_exported=False)[1]
            for entry in self._declared[origin.file]:
                if entry.name.partition(".")[0] == plain_name(origin.name):
                    yield renamed_entry(entry, name, self._package)

    def _placed(self, entry: Entry, module: str, file: Path) -> Entry:
        """Leave a name to what the package exports under it, not to a namesake such as `v3`'s."""
        name = entry.name.partition(".")[0]
        origin = self._public.get(name)
        if not origin or file in (origin.file, self._main):
            return entry
        members = [self._placed(each, module, file) for each in entry.members]
        return replace(entry, spellings=[f"{self._package}/{module}.{entry.name}"], members=members)


def declared(project: Path) -> list[str]:
    """List the direct dependencies. `@types/x` goes with `x`, if that is one of them."""
    about = manifest(project)
    names = {name for key in _LISTS for name in about.get(key) or () if _NAME.fullmatch(name)}
    return sorted(names - {types_name(name) for name in names if package_folder(project, name)})


def environment(project: Path) -> Path | None:
    return next(filter(Path.is_dir, node_modules(project)), None)


def installed(project: Path, name: str) -> JavaScriptPackage | None:
    if not (link := package_folder(project, name)):
        return None
    about = manifest(folder := link.resolve())  # pnpm links each package from its store.
    types = None if name.startswith("@types/") else package_folder(project, types_name(name))
    place = about.get("repository") or ""
    url = str(place.get("url", "") if isinstance(place, dict) else place)
    url = f"github:{url}" if re.fullmatch(r"[\w-]+/[\w.-]+", url) else url
    own_types = types.resolve() if types else folder if name.startswith("@types/") else None
    wanted_types = link.parents[name.count("/")] / types_name(name)
    return JavaScriptPackage(
        name=name,
        version=str(about.get("version", "0")),
        aliases=(types_name(name),) if types else (name.removeprefix("@types/"),),
        repository="" if name.startswith("@types/") else github_repository([url]),
        # Every file in an npm archive may have one date, so the folders' own are watched too.
        watched=(link, link / "package.json", types or wanted_types),
        folder=folder,
        typings=(*([types.resolve()] if types else []), *_parts_of(own_types, project)),
    )


def _parts_of(types: Path | None, project: Path) -> Iterator[Path]:
    """Yield the `@types` packages that hold most of another's declarations, as Express's do."""
    about = manifest(types) if types else {}
    direct = {name for key in _LISTS for name in manifest(project).get(key) or ()}
    for name in about.get("dependencies") or ():
        is_part = name.startswith("@types/") and name not in {*direct, "@types/node"}
        if types and is_part and _NAME.fullmatch(name) and (folder := package_folder(types, name)):
            yield folder.resolve()


def _files(root: Path) -> Iterator[str]:
    """List a package's own files. A link might lead to any file of the user's."""
    for folder, folders, names in os.walk(root):
        folders[:] = sorted(name for name in folders if not _NOT_READ.fullmatch(name))
        paths = (Path(folder, name) for name in sorted(names))
        yield from (p.relative_to(root).as_posix() for p in paths if not p.is_symlink())


def _size(path: Path) -> int:
    return path.stat().st_size

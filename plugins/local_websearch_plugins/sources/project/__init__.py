"""A source for each direct dependency that a project has installed: `library add --project DIR`.

Nothing is downloaded, imported or run.
"""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from local_websearch import (
    LibraryJob,
    LibrarySource,
    NewSource,
    SourceItem,
    SourceKind,
    SourcePage,
    Step,
    Summary,
    WebSearchError,
    hookimpl,
    local_path,
    page_key,
)
from local_websearch_plugins.sources.exclusions import is_excluded

if TYPE_CHECKING:
    from local_websearch_plugins.sources.project.package import Package
    from local_websearch_plugins.sources.snapshots import Snapshot

_PREFIX = "project:"
_LANGUAGES = {"python": "a virtual environment", "javascript": "node_modules"}
"""Each is a module here, with `MANIFESTS`, `declared`, `environment` and `installed`."""


class Project(SourceKind):
    """A source's location is `project:FOLDER#LANGUAGE/PACKAGE`."""

    name = "project"
    takes = "--project DIR"

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        if not given.startswith(_PREFIX):
            return None
        if job.options.name:
            raise WebSearchError("--name does not apply: each package has its own")
        return await asyncio.to_thread(_dependencies, given.removeprefix(_PREFIX), job)

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        folder, _, rest = source.location.removeprefix(_PREFIX).rpartition("#")
        language, _, name = rest.partition("/")
        held, before = await job.held(source), await job.snapshot(source)
        package, looked = await asyncio.to_thread(_look_up, Path(folder), language, name)
        if not package:
            for url in held:
                yield Step(url, "kept")
            limitation = f"no longer installed in {folder}"
            yield Summary(
                aliases=source.aliases,
                limitation=limitation,
                snapshot=looked.pack(),
                is_checked=False,
            )
            return
        job.progress(f"pages of {package.label}", 0)
        contents = await job.run(package.read)
        for path in contents.borrowed:
            await asyncio.to_thread(looked.watch, path)
        items, snapshot = contents.items, looked.pack()
        for done, item in enumerate(items):
            job.progress(f"pages of {package.label}", done, len(items))
            if not isinstance(item, SourcePage):
                yield item
            elif held.pop(page_key(item.url), None) and snapshot == before and not job.force:
                yield Step(item.url, "unchanged")
            else:
                yield replace(item, fingerprint=package.version)
        for url in held:
            yield Step(url, "removed")
        if package.repository:
            command = f"library add github:{package.repository}@{package.version}"
            yield Step(source.location, "note", f"`{command}` adds its full documentation")
        names = dict.fromkeys((package.name, *package.aliases))
        aliases = (*names, *(f"{each}@{package.version}" for each in names), folder)
        yield Summary(name=package.label, aliases=aliases, snapshot=snapshot)

    def has_changed(self, source: LibrarySource, snapshot: bytes) -> bool:
        from local_websearch_plugins.sources.snapshots import has_changed

        return has_changed(source.location, snapshot)


def _dependencies(given: str, job: LibraryJob) -> list[NewSource]:
    """List the sources of a project, and tell the user what is declared but not installed."""
    if not (project := local_path(given).resolve()).is_dir():
        raise WebSearchError("no such folder")
    sources, problems = [], []
    for language, home in _LANGUAGES.items():
        reader, absent = _reader(language), []
        for name in reader.declared(project):
            if is_excluded(name, job.options.excluded or ()):
                continue
            if package := reader.installed(project, name):
                location = f"{_PREFIX}{project}#{language}/{name}"
                sources.append(NewSource(location=location, name=package.label))
            else:
                absent.append(name)
        if absent:
            why = "" if reader.environment(project) else f" (the project does not have {home})"
            problems.append(f"declared but not installed{why}: {', '.join(absent)}")
    if not sources:
        manifests = ", ".join(_reader(each).MANIFESTS for each in _LANGUAGES)
        raise WebSearchError("; ".join(problems) or f"no dependency is declared in {manifests}")
    for problem in problems:
        job.announce(f"{problem[0].upper()}{problem[1:]}.")
    return sources


def _look_up(project: Path, language: str, name: str) -> tuple["Package | None", "Snapshot"]:
    """Find a package as it is installed now, with a snapshot of what would change it."""
    from local_websearch_plugins.sources.snapshots import Snapshot

    reader, snapshot = _reader(language), Snapshot()
    if package := reader.installed(project, name):
        watched = package.watched
    else:  # Wherever it may come back.
        home = reader.environment(project) or project
        watched = (project, home, (home / name).parent, project / ".venv")
    for path in watched:
        snapshot.watch(path)
    return package, snapshot


def _reader(language: str) -> ModuleType:
    """Import a language's module, which no start of the server should pay for."""
    return import_module(f"{__name__}.{language}")


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [Project]

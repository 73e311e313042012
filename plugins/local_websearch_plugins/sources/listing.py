"""Lists the files of a folder that the library may read, and counts what it leaves out.

Paths are strings here: a `Path` for each of 20,000 files would take longer than the listing.
"""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from local_websearch_plugins.sources.exclusions import is_excluded
from local_websearch_plugins.sources.screening import GENERATED, IGNORED, kind_by_name
from local_websearch_plugins.sources.snapshots import Snapshot

_MARKS_OF_TOOLS = {"pyvenv.cfg", "CACHEDIR.TAG", "conda-meta"}
"""A folder with one of these in it is an environment or a cache, whatever it is called."""


@dataclass(frozen=True)
class File:
    path: str
    name: str
    """Its path within the source, with `/`."""
    status: os.stat_result | None
    leads_out: bool = False
    """It is a link to somewhere else. A clone could otherwise bring in any file of the user's."""


@dataclass
class Listing:
    files: list[File] = field(default_factory=list)
    errors: list[OSError] = field(default_factory=list)
    """One for each folder that could not be listed."""
    left_out: Counter[str] = field(default_factory=Counter)
    """How many files and folders, by kind."""
    snapshot: Snapshot = field(default_factory=Snapshot)


@dataclass(frozen=True)
class IgnoreRules:
    """The `.gitignore` files that apply in one folder, the nearest first."""

    layers: tuple[tuple[str, Any], ...] = ()
    """Each has the path from its own folder to this one, and its patterns."""

    def with_file(self, content: bytes) -> "IgnoreRules":
        from pathspec import GitIgnoreSpec

        patterns: list[Any] = []
        for line in content.decode("utf-8-sig", "surrogateescape").splitlines():
            with suppress(ValueError, re.error):  # Git passes over a bad pattern too.
                patterns += GitIgnoreSpec.from_lines([line]).patterns
        return IgnoreRules((("", GitIgnoreSpec(patterns)), *self.layers))

    def inside(self, folder: str) -> "IgnoreRules":
        return IgnoreRules(tuple((f"{way}{folder}/", spec) for way, spec in self.layers))

    def ignore(self, name: str, *, is_folder: bool) -> bool:
        for way, spec in self.layers:
            if (verdict := spec.check_file(f"{way}{name}{'/' * is_folder}").include) is not None:
                return bool(verdict)
        return False


def list_folder(root: Path, excluded: Sequence[str], *, ignores: bool) -> Listing:
    """List the files under `root`, in order. A `root` that is a file is listed whatever it is."""
    listing = Listing()
    if (status := listing.snapshot.watch(root)) is None or not root.is_dir():
        listing.files += [File(str(root), root.name, status)] if status else []
        return listing
    waiting = [(str(root), "", _rules_from_above(root, listing) if ignores else IgnoreRules())]
    while waiting:
        folder, within, rules = waiting.pop()
        entries = _entries(folder, listing)
        names = {entry.name for entry in entries}
        if within and names & _MARKS_OF_TOOLS:
            listing.left_out[GENERATED] += 1
            continue
        if ignores and names & {".git", ".gitignore"}:
            rules = _with_own_rules(rules, Path(folder), listing)
        folders = []
        for entry in entries:
            name, is_folder = within + entry.name, _is_folder(entry)
            if entry.name in (".git", ".gitignore") or (excluded and is_excluded(name, excluded)):
                continue
            kind = kind_by_name(entry.name, is_folder=is_folder)
            if kind := kind or (IGNORED if rules.ignore(entry.name, is_folder=is_folder) else None):
                listing.left_out[kind] += 1
            elif not is_folder:
                leads_out = entry.is_symlink() and not is_within(entry.path, root)
                status = listing.snapshot.watch(entry.path)
                listing.files.append(File(entry.path, name, status, leads_out))
            elif not entry.is_symlink():
                folders.append((entry.path, f"{name}/", rules.inside(entry.name)))
        waiting += reversed(folders)
    return listing


def is_within(path: str | Path, root: Path) -> bool:
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(root))


def _entries(folder: str, listing: Listing) -> list[os.DirEntry[str]]:
    listing.snapshot.watch(folder)
    if os.path.ismount(folder):
        listing.snapshot.mounts.append(folder)
    try:
        with os.scandir(folder) as entries:
            return sorted(entries, key=lambda entry: entry.name)
    except OSError as error:
        listing.errors.append(error)
        return []


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link that leads in a circle.
        return False


def _rules_from_above(root: Path, listing: Listing) -> IgnoreRules:
    """Gather the rules of the repository round `root`. Naming an ignored folder overrules them."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    rules, folder = IgnoreRules(), top
    for step in root.relative_to(top).parts:
        rules = _with_own_rules(rules, folder, listing)
        if rules.ignore(step, is_folder=True):
            return IgnoreRules()
        rules, folder = rules.inside(step), folder / step
    return rules


def _with_own_rules(rules: IgnoreRules, folder: Path, listing: Listing) -> IgnoreRules:
    for path in (folder / ".git/info/exclude", folder / ".gitignore"):
        with suppress(OSError):
            if listing.snapshot.watch(path) and path.is_file():
                rules = rules.with_file(path.read_bytes())
    return rules

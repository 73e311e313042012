"""Lists the files of a folder that the library may read, and counts what it leaves out."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from local_websearch_plugins.sources.exclusions import is_excluded

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_HIDDEN = (".", "~$")
_MADE_BY_TOOLS = ("node_modules", "__pycache__")
# Each needs the key's own characters too, since manuals quote the first line alone.
_PRIVATE_KEY = re.compile(
    r"-BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-++(?:\\[rn]|\W){0,40}"
    r"(?:[A-Za-z0-9+/]{20}|Proc-Type:|Version:|Comment:|\w[\w+/=\s\\]{3,200}+-+END)"
    r"|BEGIN SSH2 ENCRYPTED PRIVATE KEY|PuTTY-User-Key-File-\d: |AGE-SECRET-KEY-1[A-Z0-9]{58}"
    r'|"kty"\s*:[^{}]{0,2000}?"d"\s*:\s*"[\w-]{40}|"d"\s*:\s*"[\w-]{40}[^{}]{0,4000}?"kty"\s*:',
)

_Rules = tuple[tuple[Path, "GitIgnoreSpec"], ...]
"""Each `.gitignore` that applies, with its folder, the nearest first."""


@dataclass
class Listing:
    documents: list[Path] = field(default_factory=list)
    others: set[Path] = field(default_factory=set)
    """Files that would be read if an extractor declared their suffix."""
    errors: list[OSError] = field(default_factory=list)
    """One for each folder that could not be listed."""
    ignored: Counter[str] = field(default_factory=Counter)
    """How many files and folders a `.gitignore` names."""


def list_folder(
    root: Path, suffixes: Sequence[str], excluded: Sequence[str], *, ignores: bool
) -> Listing:
    """List the files under `root`. A `root` that is a file is listed whatever it is."""
    if root.is_file():
        return Listing([root])
    listing = Listing()
    inherited = {root: _rules_from_above(root) if ignores else ()}
    for name, folders, files in os.walk(root, onerror=listing.errors.append):
        folder = Path(name)
        within = folder.relative_to(root)
        rules = (*(_own_rules(folder) if ignores else ()), *inherited.pop(folder))
        for each in sorted(files):
            if not _is_wanted(within / each, excluded):
                continue
            is_document = each.lower().endswith(tuple(suffixes))
            if _is_ignored(folder / each, rules):
                listing.ignored["file"] += is_document
            elif is_document:
                listing.documents.append(folder / each)
            else:
                listing.others.add(folder / each)
        wanted = [
            f for f in folders if f not in _MADE_BY_TOOLS and _is_wanted(within / f, excluded)
        ]
        folders[:] = sorted(f for f in wanted if not _is_ignored(folder / f, rules, "/"))
        listing.ignored["folder"] += len(wanted) - len(folders)
        inherited |= {folder / each: rules for each in folders}
    return listing


def holds_private_key(text: str) -> bool:
    return bool(_PRIVATE_KEY.search(text))


def _is_wanted(path: Path, excluded: Sequence[str]) -> bool:
    return not path.name.startswith(_HIDDEN) and not is_excluded(path.as_posix(), excluded)


def _is_ignored(path: Path, rules: _Rules, ending: str = "") -> bool:
    for folder, spec in rules:
        verdict = spec.check_file(path.relative_to(folder).as_posix() + ending).include
        if verdict is not None:
            return verdict
    return False


def _rules_from_above(root: Path) -> _Rules:
    """Those of the repository that `root` lies in. Naming an ignored folder overrules them."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    rules: _Rules = ()
    for folder in reversed([each for each in root.parents if each.is_relative_to(top)]):
        rules = (*_own_rules(folder), *rules)
    return () if _is_ignored(root, rules, "/") else rules


def _own_rules(folder: Path) -> _Rules:
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for path in (folder / ".git/info/exclude", folder / ".gitignore"):
        with suppress(OSError):
            text = path.read_text("utf-8-sig", "surrogateescape") if path.is_file() else ""
            for line in text.splitlines():
                with suppress(ValueError, re.error):  # Git passes over a bad pattern too.
                    patterns += GitIgnoreSpec.from_lines([line]).patterns
    return ((folder, GitIgnoreSpec(patterns)),) if patterns else ()

"""Tells the files that were deleted from those that are out of reach, as on an unmounted drive."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from local_websearch import local_path
from local_websearch_plugins.sources.listing import Listing
from local_websearch_plugins.sources.snapshots import Snapshot

_LOST_AT_ONCE = 3
"""A folder that is empty after losing so many files is more likely unmounted than cleared."""


def out_of_reach(
    missing: Collection[str], root: Path, listing: Listing, before: Snapshot
) -> Iterator[tuple[str, list[str]]]:
    """Yield the URLs of the files that were not listed but may well exist, each lot after why."""
    if not os.path.exists(root):  # noqa: PTH110 (it never raises)
        yield f"{root} is not there", list(missing)
        return
    unlisted = {Path(error.filename) for error in listing.errors}
    unmounted = {Path(each) for each in before.mounts if not os.path.ismount(each)}
    doubtful = unlisted | unmounted
    by_folder: defaultdict[Path, list[str]] = defaultdict(list)
    for url in missing:
        above = local_path(url).parents
        by_folder[next((f for f in above if f in doubtful or f.is_dir()), above[-1])].append(url)
    for folder, urls in by_folder.items():
        if folder in unlisted or unlisted.intersection(folder.parents):
            yield f"{folder} cannot be listed", urls
        elif drives := unmounted.intersection((folder, *folder.parents)):
            yield f"{max(drives)} is not mounted", urls
        elif _is_empty(folder) and (
            len(urls) >= _LOST_AT_ONCE or _is_another(str(folder), before, listing.snapshot)
        ):
            yield f"{folder} is empty, like a drive that is not mounted", urls


def remember_folders(urls: Iterable[str], before: Snapshot, now: Snapshot) -> None:
    """Carry over which folders held these files, so that the next pass keeps their pages too."""
    folders = {str(folder) for url in urls for folder in local_path(url).parents}
    now.identities |= {each: before.identities[each] for each in folders & before.identities.keys()}
    now.mounts = sorted({*now.mounts, *folders.intersection(before.mounts)})


def _is_another(folder: str, before: Snapshot, now: Snapshot) -> bool:
    return folder in before.identities and before.identities[folder] != now.identities.get(folder)


def _is_empty(folder: Path) -> bool:
    """Whether it shows nothing. A file manager leaves hidden files in any folder that it opens."""
    try:
        return all(each.name.startswith(".") for each in folder.iterdir())
    except OSError:
        return True

"""`--exclude`: which paths of a folder or a site are left out. Pure."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit


def is_excluded(path: str, patterns: Sequence[str]) -> bool:
    """A pattern may match the path, or a folder above it. One without `/` matches at any depth."""
    steps = path.casefold().strip("/").split("/")
    prefixes = ["/".join(steps[:length]) for length in range(1, len(steps) + 1)]
    for given in patterns:
        pattern = given.casefold().replace("\\", "/").removeprefix("./").rstrip("/")
        names = prefixes if "/" in pattern else prefixes + steps
        # `**/` also stands for no folder at all, and `folder/*` for the folder's own page.
        forms = {pattern.lstrip("/"), pattern.lstrip("/").replace("**/", "")}
        if any(fnmatchcase(name, form) for name in (*names, path.casefold()) for form in forms):
            return True
    return False


def is_excluded_url(url: str, root: str, patterns: Sequence[str]) -> bool:
    """By its path under the site's `root`, or by its whole path."""
    path, base = (unquote(urlsplit(each).path) for each in (url, root))
    return any(is_excluded(each, patterns) for each in (path.removeprefix(base), path[1:]))

"""Finds the mistakes in settings after which a query could go where the user forbade it."""

import re
from collections.abc import Collection
from difflib import get_close_matches

from local_websearch.config.variables import ANY_SETTING, Variables

_CHOICES = ("SEARCH_PROFILE", "SEARCH_PROVIDERS", "DISABLED_PLUGINS")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_NOWHERE = ("none", "off", "offline", "local")
_ALIKE = 0.8
"""By difflib's measure: a letter or two dropped, added or swapped, in a name of six or more."""


def unsafe_mistakes(
    variables: Variables, unknown_providers: Collection[str], own_providers: Collection[str]
) -> list[str]:
    """Return the problem with each setting that says who may see a query, and was misread.

    `unknown_providers` are the names in SEARCH_PROVIDERS, if none of them is installed.
    `own_providers` are those that keep a query on the user's own machines.
    """
    found = [problem for named, problem in variables.unread if _says_where(named)]
    for name in variables.in_file():
        meant = get_close_matches(name, _CHOICES + _PROXIES, n=1, cutoff=_ALIKE)
        if (variables.get(name) or "").lower() == "offline":
            meant = ["SEARCH_PROFILE"]
        if meant and name not in (*meant, "NO_PROXY", "FTP_PROXY"):
            found.append(variables.report(name, f"unknown; did you mean {meant[0]}?"))
    at_home = [*own_providers, *_NOWHERE]
    if any(get_close_matches(name, at_home, cutoff=_ALIKE) for name in unknown_providers):
        problem = f"no provider is named {', '.join(unknown_providers)}"
        found.append(variables.report("SEARCH_PROVIDERS", problem))
    return found


def _says_where(line: str) -> bool:
    return line == ANY_SETTING or any(
        word == "OFFLINE"
        or word.endswith("_BASE_URL")
        or get_close_matches(word, _CHOICES + _PROXIES, cutoff=_ALIKE)
        for word in re.findall(r"[\w-]+", line.upper())
    )

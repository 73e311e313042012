"""What a user means by a source: a URL, a path, or the name of one that is there."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

from local_websearch.api.errors import WebSearchError
from local_websearch.config.variables import expand_home
from local_websearch.net.address import Address
from local_websearch.read.lines import one_line
from local_websearch.store.sources import LibrarySource, is_reserved

WEB = ("http://", "https://")
_NAME_CHARACTERS = 60  # Room for the longest of Kiwix's names, and short enough to type.


def locate(given: str) -> str:
    """A source as the store spells it: a URL, or an absolute path."""
    if given.lower().startswith("file:"):
        given = str(path_of(given))
    path = expand_home(given)
    # Without a scheme it takes a host name and a path to tell a URL from a mistyped file.
    if given.lower().startswith(WEB) or (
        re.match(r"([\w-]+\.)+[a-z]{2,}/", given) and not path.exists()
    ):
        try:
            return Address.parse(given).url
        except ValueError as error:
            raise WebSearchError(str(error)) from error
    return str(path.resolve())


def path_of(url: str) -> Path:
    """The path that a `file:` URL names."""
    from urllib.request import url2pathname

    return Path(url2pathname(urlsplit(url).path))


def at_location(sources: Sequence[LibrarySource], *spellings: str) -> LibrarySource | None:
    """Of several spellings of one address, the one that was typed comes first."""
    keys = {Address.lenient(each).key.rstrip("/") for each in spellings}
    exact = (source for source in sources if source.location in spellings)
    alike = (
        s for s in sources if s.is_site and Address.lenient(s.location).key.rstrip("/") in keys
    )
    return next(exact, None) or next(alike, None)


def named(sources: Sequence[LibrarySource], given: str) -> LibrarySource | None:
    """By its name in any letter case, or as it was added."""
    by_name = (source for source in sources if source.name.casefold() == given.casefold())
    return next(by_name, None) or at_location(sources, given)


def checked_name(name: str) -> str:
    name = name.strip()
    if not name or one_line(name, _NAME_CHARACTERS) != name or not name.isprintable():
        raise WebSearchError(f"a name is one line of 1 to {_NAME_CHARACTERS} characters")
    if is_reserved(name):
        raise WebSearchError(f"{name} cannot be a name, as `source` means something else by it")
    return name

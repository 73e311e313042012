"""Sphinx's `objects.inv`: the names that a manual defines, and where."""

import re
import zlib
from collections.abc import Sequence
from urllib.parse import urljoin

from local_websearch import (
    Document,
    Extractor,
    LimitError,
    Link,
    Source,
    UnreadableError,
    hookimpl,
)

_FILE = "objects.inv"
_LARGEST = 50_000_000  # Unpacked. Python's own is 1 MB.
_MOST_MANUALS = 20  # In one folder.
# A name may have spaces. Then come its kind, its priority, its address and its label.
_ENTRY = re.compile(r"^(.{1,300}?) (\S++(?<=\w)) (-?\d++) (\S*+) .", re.MULTILINE)
_NOT_SYMBOLS = ("std:doc", "std:label")


class Inventory(Extractor):
    name = "inventory"
    media_types = ("application/x-sphinx-inventory",)
    signatures = (b"# Sphinx inventory version 2",)
    lists_symbols = True
    runs_in_worker = True

    def symbol_lists(self, root: str, links: Sequence[str]) -> list[str]:
        """It lies at the top of a manual, beside the index to which every page links."""
        indexes = [link for link in links if link.endswith(("/genindex.html", "/genindex/"))]
        tops = [root, *(link.removesuffix("/") for link in indexes[:_MOST_MANUALS])]
        return [urljoin(top, _FILE) for top in tops]

    def extract(self, source: Source) -> Document | None:
        unpacker = zlib.decompressobj()
        try:
            _, project, version, _, packed = source.body.split(b"\n", 4)
            text = unpacker.decompress(packed, _LARGEST).decode(errors="replace")
        except (ValueError, zlib.error) as error:
            raise UnreadableError("the inventory is damaged") from error
        if unpacker.unconsumed_tail:
            raise LimitError(f"the inventory unpacks to over {_LARGEST // 1_000_000} MB")
        if not unpacker.eof:
            raise UnreadableError("the inventory is cut short")
        links = tuple(
            # A `$` at the end of the address stands for the name.
            Link(
                text=name,
                url=urljoin(source.url, f"{url[:-1]}{name}" if url.endswith("$") else url),
            )
            for name, kind, _, url in _ENTRY.findall(text)
            if kind not in _NOT_SYMBOLS
        )
        names = (
            line.partition(b":")[2].decode(errors="replace").strip() for line in (project, version)
        )
        return Document(
            content="\n".join(f"- `{link.text}`: {link.url}" for link in links),
            title=f"Symbols of {' '.join(names)}",
            outline=(),
            links=links,
        )


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Inventory]

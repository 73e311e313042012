"""Opens the zip files that office documents and e-books are, within limits."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import IO, Any
from urllib.parse import unquote

from lxml import etree

from local_websearch import LimitError, UnreadableError

_UNZIPPED_BYTES = 150_000_000
"""Without pictures. Word spends about 400 bytes on a cell, so this is over 300,000 of them."""
MOST_TAGS = 4_000_000
"""In one part. As a tree they take most of a worker's memory, and anydoc refuses more."""
_FAULTS = (
    zipfile.BadZipFile,
    zlib.error,
    etree.LxmlError,
    EOFError,
    LookupError,
    ValueError,
    RuntimeError,
)
"""What zipfile and lxml raise for a damaged file."""
_CHUNK = 1 << 20
_FOLDERS_OF_MEDIA = frozenset({"media", "pictures", "images", "embeddings", "fonts", "thumbnails"})
_SHARED_PART = re.compile(r"/(?:slides|slideLayouts|\w+Masters|worksheets|theme)/")
XML_OPTIONS: Mapping[str, Any] = {"resolve_entities": False, "remove_comments": True}


@contextmanager
def opened(body: bytes, kind: str) -> Iterator["Archive"]:
    """Opens the file, and turns any fault in reading it into an error that names its `kind`."""
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as file:
            yield Archive(file, kind)
    except _FAULTS as error:
        raise UnreadableError(f"the {kind} is damaged or incomplete") from error


class Archive:
    def __init__(self, file: zipfile.ZipFile, kind: str) -> None:
        self._file = file
        self.kind = kind
        self.names = dict.fromkeys(file.namelist()).keys()
        if any(member.flag_bits & 1 for member in file.infolist()):
            raise self.encrypted()
        parts = (member for member in file.infolist() if not _is_media(member.filename))
        if sum(member.file_size for member in parts) > _UNZIPPED_BYTES:
            raise LimitError(f"the {kind} unzips to over {_UNZIPPED_BYTES // 10**6} MB, the limit")

    def encrypted(self) -> UnreadableError:
        return UnreadableError(f"the {self.kind} is encrypted")

    def too_complex(self) -> LimitError:
        return LimitError(f"the {self.kind} has over {MOST_TAGS // 2:,} XML elements, the limit")

    def open(self, name: str) -> IO[bytes]:
        return self._file.open(name)

    def read(self, name: str) -> bytes:
        if self._file.getinfo(name).file_size > _UNZIPPED_BYTES:
            raise self.too_complex()
        # In pieces, which fails at a false size. One whole read would unpack all of it first.
        with self.open(name) as member:
            return b"".join(iter(lambda: member.read(_CHUNK), b""))

    def tree(self, name: str, *, recover: bool = False) -> Any:
        """Returns the root of an XML part, or an empty element if there is no such part."""
        if name not in self.names:
            return etree.Element("absent")
        return self.parse(self.read(name), recover=recover)

    def parse(self, part: bytes, *, recover: bool = False) -> Any:
        if part.count(b"<") + part.count(b"/>") > MOST_TAGS:
            raise self.too_complex()
        root = etree.fromstring(part, etree.XMLParser(recover=recover, **XML_OPTIONS))
        return etree.Element("absent") if root is None else root

    def relations(self, name: str) -> dict[str, str]:
        """Returns the parts that an Office Open XML part refers to, by their ids.

        "" is the package.
        """
        return {key: resolved(name, target) for key, target in self.addresses(name).items()}

    def addresses(self, name: str) -> dict[str, str]:
        """Returns what a part refers to as it is written, which for a link is its address."""
        folder, _, base = name.rpartition("/")
        listed = self.tree(f"{folder}/_rels/{base}.rels".lstrip("/"))
        return {each.get("Id"): each.get("Target", "") for each in listed}

    def owned_by(self, name: str) -> set[str]:
        """Returns a part with those that it alone brings in, such as a chart's workbook."""
        found, waiting = {name}, [name]
        while waiting:
            for part in self.relations(waiting.pop()).values():
                if part in self.names and part not in found and not _SHARED_PART.search(part):
                    found.add(part)
                    waiting.append(part)
        return found

    def with_parts(self, parts: Mapping[str, Any]) -> bytes:
        """Returns a copy with these trees or bytes in place of its own, and without pictures."""
        copy = io.BytesIO()
        with zipfile.ZipFile(copy, "w") as new:
            for name in self.names:
                if (part := parts.get(name)) is None:
                    part = b"" if _is_media(name) else self.read(name)
                new.writestr(
                    name,
                    part if isinstance(part, bytes) else etree.tostring(part, encoding="utf-8"),
                )
        return copy.getvalue()


def resolved(base: str, reference: str) -> str:
    """Returns the member that a relative address in another one leads to."""
    return posixpath.normpath(
        posixpath.join("/", posixpath.dirname(base), unquote(reference))
    ).lstrip("/")


def remove(element: Any) -> None:
    """Removes an element with what it holds, but not the text that follows it."""
    parent, before = element.getparent(), element.getprevious()
    if parent is None:
        return
    if element.tail and before is not None:
        before.tail = (before.tail or "") + element.tail
    elif element.tail:
        parent.text = (parent.text or "") + element.tail
    parent.remove(element)


def local_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Any, name: str = "val") -> str:
    """Reads an attribute in any namespace, since strict files use others. None has none."""
    items = element.items() if element is not None else ()
    return next((str(value) for key, value in items if key.endswith(f"}}{name}")), "")


def paragraphs_of(root: Any) -> list[str]:
    """Returns the plain text of each Office Open XML paragraph in a tree that has any."""
    texts = (
        "".join(
            each.text or " " * (local_name(each) != "t")
            for each in paragraph.iter("{*}t", "{*}tab", "{*}br")
        )
        for paragraph in root.iter("{*}p")
        if paragraph.find(".//{*}p") is None
    )
    return [" ".join(text.split()) for text in texts if text.strip()]


def _is_media(name: str) -> bool:
    folders = name.lower().split("/")[:-1]
    return not _FOLDERS_OF_MEDIA.isdisjoint(folders) and not name.endswith((".xml", ".rels"))

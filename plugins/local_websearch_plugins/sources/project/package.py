"""An installed package, whatever its language, and the documents that came with it."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from local_websearch import DOCUMENT_BYTES, SavedPage, Source, SourcePage, Step

_GITHUB = re.compile(r"(?:github\.com[/:]|^github:)(?!sponsors/|orgs/)([\w-]+)/([\w.-]+)")
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc", ".html", "")
_NOTED_NAMES = re.compile(
    r"readme|change(?:log|s)|history|news|release.?notes|migrat|upgrad", re.IGNORECASE
)
_DOC_FOLDERS = {"doc", "docs", "documentation", "guide", "guides", "manual"}
_NOT_DOCS = re.compile(
    r"licen[sc]e|copying|notice|authors|contributing|conduct|security|third.?party", re.IGNORECASE
)
_NOT_ITS_OWN = {"test", "tests", "testdata", "fixtures", "vendor", "_vendor", "node_modules"}


@dataclass(frozen=True)
class Contents:
    items: list[SourcePage | Step]
    """Its API and its documents, with notes on what is missing."""
    borrowed: Sequence[Path]
    """Where other packages define what it exports again. Those are upgraded on their own."""


@dataclass(frozen=True, kw_only=True)
class Package(ABC):
    name: str
    version: str
    aliases: tuple[str, ...] = ()
    """Other names that users know it by."""
    repository: str = ""
    """`OWNER/REPO` on GitHub."""
    watched: tuple[Path, ...]
    """One of these changes whenever the package is installed again."""

    @property
    def label(self) -> str:
        return f"{self.name}@{self.version}"

    @abstractmethod
    def read(self) -> Contents:
        """Read it from the disk. This runs in a worker."""


def github_repository(urls: Iterable[str]) -> str:
    found = next(filter(None, map(_GITHUB.search, urls)), None)
    return f"{found[1]}/{found[2].removesuffix('.git')}" if found else ""


def documents(root: Path, files: Iterable[str], label: str) -> Iterator[SourcePage]:
    """Yield a package's README, changelog and documentation, out of these files under `root`."""
    for file in filter(_is_documentation, map(PurePosixPath, files)):
        if body := read_file(path := root / file):
            source = Source(
                url=path.as_uri(), body=body, media_type="" if file.suffix else "text/plain"
            )
            yield document(source, f"{file} - {label}")


def document(source: Source, title: str) -> SourcePage:
    return SourcePage(url=source.url, content=SavedPage(source=source, title=title))


def read_file(path: Path) -> bytes:
    """Return a regular file's bytes, or none if it cannot be read or is too large."""
    try:
        return (
            path.read_bytes() if path.is_file() and path.stat().st_size <= DOCUMENT_BYTES else b""
        )
    except OSError:
        return b""


def read_text(path: Path) -> str:
    return Source(url="", body=read_file(path), media_type="text/plain").text


def _is_documentation(file: PurePosixPath) -> bool:
    folders, suffix = {step.lower() for step in file.parts[:-1]}, file.suffix.lower()
    if suffix not in _PROSE or _NOT_DOCS.search(file.stem) or folders & {"..", *_NOT_ITS_OWN}:
        return False
    in_docs = bool(folders & _DOC_FOLDERS and suffix)
    return in_docs or suffix in (".md", ".mdx", ".rst") or bool(_NOTED_NAMES.match(file.stem))

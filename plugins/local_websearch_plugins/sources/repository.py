"""The documents and code of a GitHub repository, or of a `.tar.gz` or `.zip` file."""

import asyncio
import hashlib
import re
import shutil
from collections.abc import AsyncIterator
from pathlib import Path
from types import MappingProxyType
from urllib.parse import quote

from local_websearch import (
    LibraryJob,
    LibrarySource,
    NewSource,
    RemoteFile,
    SourceItem,
    SourceKind,
    StatusError,
    Summary,
    UnreadableError,
    WebSearchError,
    hookimpl,
    local_path,
)
from local_websearch_plugins.shared import github_api

_REPOSITORY = re.compile(
    r"github:(?P<owner>\w[\w-]*)/(?P<name>\.?\w[\w.-]*?)(?:\.git)?/?(?:@(?P<ref>[\w@][\w./+@-]*))?",
    re.IGNORECASE | re.ASCII,
)
_SUFFIXES = (".tar.gz", ".tgz", ".zip")


class GitHubRepository(SourceKind):
    name = "repository"
    takes = "github:OWNER/REPO@REF"
    is_local = False
    settings = (github_api.TOKEN,)
    origins = MappingProxyType({"GITHUB_BASE_URL": github_api.ORIGIN})

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        if not given.lower().startswith("github:"):
            return None
        if not (found := _REPOSITORY.fullmatch(given)) or ".." in given:
            raise WebSearchError("expected github:OWNER/REPO, or github:OWNER/REPO@REF")
        ref = f"@{found['ref']}" if found["ref"] else ""
        location = f"github:{found['owner'].lower()}/{found['name'].lower()}{ref}"
        return [NewSource(location=location, name=f"{found['name']}{ref}")]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        from local_websearch_plugins.sources.download import locked
        from local_websearch_plugins.sources.packed_pass import read_packed

        found = _REPOSITORY.fullmatch(source.location)
        assert found
        repository = f"{found['owner']}/{found['name']}"
        folder = self.context.data_dir / hashlib.sha256(source.location.encode()).hexdigest()[:12]
        async with locked(folder):
            try:
                shutil.rmtree(folder, ignore_errors=True)  # What a killed process left.
                path, ref = await self._download(repository, found["ref"], folder, job)
                base = f"https://github.com/{repository}/blob/{quote(ref or 'HEAD')}/"
                async for item in read_packed(path, base, source, job, self.context.workers):
                    yield item
            finally:
                shutil.rmtree(folder, ignore_errors=True)
        yield Summary(aliases=(found["name"], repository, source.location.removeprefix("github:")))

    async def _download(
        self, repository: str, wanted: str | None, folder: Path, job: LibraryJob
    ) -> tuple[Path, str]:
        """Download the archive, and return it with the ref that it was found under."""
        from local_websearch_plugins.sources.download import download

        for ref in _spellings(wanted or "", repository.partition("/")[2]):
            path = f"repos/{repository}/tarball/{quote(ref)}".rstrip("/")
            request = github_api.request(self.context, path, {})
            file = RemoteFile(url=request.url, name="repository.tar.gz")
            try:
                return await download(self.context.http, file, folder, job, request.headers), ref
            except StatusError as error:
                if error.status in (401, 403, 429):
                    hint = f"; check or set {github_api.TOKEN.name}, which raises the rate limit"
                    raise error.extended(f" from GitHub{hint}") from error
                if error.status != 404:
                    raise
        what = "repository, or no such tag, branch or commit in it" if wanted else "repository"
        raise WebSearchError(f"GitHub has no such {what} (HTTP 404)")


class PackedFile(SourceKind):
    name = "packed"
    takes = "a .tar.gz or .zip file"
    priority = -5  # An archive plugin may declare these suffixes for its own files.

    async def locate(self, given: str, job: LibraryJob) -> list[NewSource] | None:
        path = await asyncio.to_thread(local_path(given).resolve)
        suffix = next((s for s in _SUFFIXES if path.name.lower().endswith(s)), None)
        if not suffix or not await asyncio.to_thread(path.is_file):
            return None
        return [NewSource(location=str(path), name=path.name[: -len(suffix)])]

    async def read(self, source: LibrarySource, job: LibraryJob) -> AsyncIterator[SourceItem]:
        from local_websearch_plugins.sources.packed_pass import read_packed
        from local_websearch_plugins.sources.snapshots import Snapshot

        path, snapshot = Path(source.location), Snapshot()
        if not await asyncio.to_thread(snapshot.watch, path):
            if job.purpose != "update":
                raise UnreadableError("it is not there, so its pages are kept")
            yield Summary(snapshot=snapshot.pack(), is_checked=False)
            return
        async for item in read_packed(path, f"{path.as_uri()}/", source, job, self.context.workers):
            yield item
        yield Summary(snapshot=snapshot.pack())

    def has_changed(self, source: LibrarySource, snapshot: bytes) -> bool:
        from local_websearch_plugins.sources.snapshots import has_changed

        return has_changed(source.location, snapshot)


def _spellings(ref: str, project: str) -> list[str]:
    """List the tags that a ref may stand for. Projects spell a version's in several ways."""
    if not (version := re.fullmatch(r"v?(\d+\.\d.*)", ref)):
        return [ref]
    forms = (form.format(project, version[1]) for form in ("{1}", "v{1}", "{0}-{1}", "{0}@{1}"))
    return list(dict.fromkeys([ref, *forms]))


@hookimpl
def register_sources() -> list[type[SourceKind]]:
    return [GitHubRepository, PackedFile]

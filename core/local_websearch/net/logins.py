"""The user's credentials for sites: where they are kept, and how they are sent."""

import json
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from local_websearch.api.context import Http
from local_websearch.api.errors import WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.config.settings import user_folder
from local_websearch.net.urls import Address


class Logins:
    """`logins.json` in the data folder, which only its owner can read."""

    def __init__(self, folder: Path | None = None) -> None:
        folder = folder or user_folder("data")
        self.file = folder / "logins.json"

    def for_source(self, location: str) -> str:
        """Return the `user:password` that a library source was added with, or nothing."""
        return self._read().get("library", {}).get(location, "")

    def set_for_source(self, location: str, userinfo: str) -> None:
        """Keep a library source's `user:password`. An empty one is forgotten."""
        from filelock import FileLock

        if userinfo == self.for_source(location):
            return
        try:
            self.file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.file.with_suffix(".lock")):
                logins = self._read()
                sources = logins.get("library", {}) | {location: userinfo}
                self._write(logins | {"library": {k: v for k, v in sources.items() if v}})
        except OSError as error:
            raise WebSearchError(f"{self.file} could not be written: {error.strerror}") from error

    def _read(self) -> dict[str, dict[str, str]]:
        try:
            return dict(json.loads(self.file.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise WebSearchError(f"{self.file} cannot be read; mend or delete it") from error

    def _write(self, logins: dict[str, dict[str, str]]) -> None:
        # A temporary file is its owner's alone from the start, and replaces the old one whole.
        with tempfile.NamedTemporaryFile("w", dir=self.file.parent, delete=False) as new:
            json.dump(logins, new, indent=2)
            new.flush()
            os.fsync(new.fileno())
        Path(new.name).replace(self.file)


@dataclass(frozen=True)
class WithPassword:
    """A client that sends an address's credentials to that address's origin, and no other."""

    http: Http
    address: Address

    async def send(self, request: Request) -> Response:
        return await self.http.send(replace(request, url=self.address.signed(request.url)))

"""Requests and replies as plain data. The host does the sending."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any, Literal

from local_websearch.api.errors import StatusError, UnrecognisedError
from local_websearch.api.fields import wrong_type
from local_websearch.api.text import decode

_CHARSET = re.compile(r"charset\s*=\s*[\"']?([\w.:-]+)", re.IGNORECASE)
_LONGEST_WAIT = 2.0**31
"""As RFC 9111 reads a larger number of seconds. Enough digits would make it infinite."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """One HTTP request. The host encodes `params`, `form` and `json`."""

    url: str
    method: Literal["GET", "POST"] = "GET"
    params: Mapping[str, str] = field(default_factory=dict)
    form: Mapping[str, str] | None = None
    json: Mapping[str, Any] | None = None
    body: bytes | None = field(default=None, repr=False)
    """Sent as it is, in place of `form` or `json`. Give its `Content-Type` in `headers`."""
    headers: Mapping[str, str] = field(default_factory=dict)
    cookies: Mapping[str, str] = field(default_factory=dict)
    follow_redirects: bool = True
    timeout: float = 10.0
    """Seconds for the whole exchange, redirects and body included."""
    reads: Callable[[str], bool] | None = field(default=None, repr=False)
    """Whether a declared media type is of use. If not, a long body raises `UnreadableError`."""
    stream: Callable[["Response"], Callable[[bytes], object]] | None = field(
        default=None, repr=False
    )
    """Given a 2xx reply's head, it returns what takes the body in pieces, with no limit of size."""

    def __post_init__(self) -> None:
        if not isinstance(self.body, bytes | None):
            raise wrong_type(self, "body", "bytes")
        if self.body is not None and (self.method, self.form, self.json) != ("POST", None, None):
            raise ValueError('Request.body needs method="POST", and neither form nor json')


@dataclass(frozen=True, kw_only=True)
class Response:
    """A whole, decompressed reply, whatever its status."""

    url: str
    """Where the reply came from, after redirects."""
    status: int = 200
    headers: Mapping[str, str] = field(default_factory=dict)
    """Names are in lower case."""
    body: bytes = b""
    request: Request | None = field(default=None, repr=False)
    """What was asked for, before any redirect. None for a reply that a plugin made itself."""

    @property
    def media_type(self) -> str:
        """The declared type without its parameters, or an empty string."""
        return self.headers.get("content-type", "").partition(";")[0].strip().lower()

    @property
    def charset(self) -> str | None:
        declared = _CHARSET.search(self.headers.get("content-type", ""))
        return declared[1] if declared else None

    @cached_property
    def text(self) -> str:
        return decode(self.body, self.media_type, self.charset)

    @property
    def retry_after(self) -> float | None:
        """The seconds that the `Retry-After` header asks us to wait."""
        value = self.headers.get("retry-after", "").strip()
        if value.isdecimal():
            return min(float(value), _LONGEST_WAIT)
        try:
            moment = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        wait = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)
        return max(0.0, wait.total_seconds())

    def json(self) -> Any:
        try:
            return json.loads(self.text)
        except (ValueError, RecursionError) as error:
            raise UnrecognisedError("the reply is not JSON") from error

    def raise_for_status(self) -> None:
        if not 200 <= self.status < 300:
            raise StatusError(self.status, retry_after=self.retry_after)


@dataclass(frozen=True, kw_only=True)
class ArchivedCopy:
    """A page as an archive saw it."""

    response: Response
    """With the page's own URL, which is the base for its links."""
    archive: str
    """For the note: "the Internet Archive"."""
    captured: date


Readiness = Callable[[Response], bool]

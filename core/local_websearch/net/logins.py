"""The user's credentials for sites: where they are kept, and how they are sent.

A credential goes to one origin, port included, and only for an address there that was asked for.
"""

import asyncio
import json
import logging
import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from functools import cached_property
from pathlib import Path
from typing import Any

from local_websearch.api.context import Http
from local_websearch.api.errors import WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.api.logins import Cookie, Login
from local_websearch.config.settings import user_folder
from local_websearch.net.masks import Mask, is_distinctive, secrets_of
from local_websearch.net.urls import Address, Url

_Saved = dict[str, dict[str, Any]]

_MOST_COOKIES = 180  # As many as Chromium keeps for one site.
_FORMER_SECRETS = 50  # Those that the replies of a few pages renew.
_SAME_EXPIRY_SECONDS = 3600  # A session that each reply prolongs is not written each time.


class Session:
    """One saved login in use. It follows the cookies that its site renews."""

    def __init__(self, id_: str, login: Login, on_renewed: Callable[["Session"], None]) -> None:
        self.id = id_
        """New with each `login` command. A private page names it."""
        self._secrets: dict[str, None] = {}
        self._on_renewed = on_renewed
        self.update(login)

    def update(self, login: Login) -> None:
        self.login = login
        current = secrets_of(login)
        # A page may still repeat a value that its site has just replaced.
        former = [each for each in self._secrets if each not in current][:_FORMER_SECRETS]
        self._secrets = dict.fromkeys([*current, *former])
        self.mask = Mask(self._secrets)
        self.mask_elsewhere = Mask(filter(is_distinctive, self._secrets))
        """For texts that are not its site's, where a short secret may be an ordinary word."""

    def sign(self, request: Request) -> "SignedRequest":
        parts: dict[str, Any] = vars(request) | {"session": self}
        return SignedRequest(**parts)

    def pairs_for(self, url: Url) -> list[str]:
        """List the cookies to send to an address of the login's origin, as `name=value`."""
        cookies = sorted(self.login.cookies, key=lambda cookie: -len(cookie.path))
        return [
            f"{cookie.name}={cookie.value}"
            for cookie in cookies
            if f"{url.path}/".startswith(f"{cookie.path.rstrip('/')}/") and not cookie.has_expired
        ]

    async def receive(self, url: Url, set_cookies: Sequence[str]) -> None:
        """Take the cookies that the origin sets. A jar would give them to its other ports too."""
        if not set_cookies or self.login.has_expired:
            return
        cookies = {(each.name, each.path): each for each in self.login.cookies}
        is_changed = False
        for new in filter(None, (_read_cookie(url, each) for each in set_cookies)):
            old = cookies.get((new.name, new.path))
            if old or (len(cookies) < _MOST_COOKIES and not new.has_expired):
                cookies[new.name, new.path] = new
                moved = abs((new.expires or 0) - ((old and old.expires) or 0))
                is_changed |= not old or old.value != new.value or moved > _SAME_EXPIRY_SECONDS
        self.update(replace(self.login, cookies=tuple(cookies.values())))
        if is_changed:
            await asyncio.to_thread(self._on_renewed, self)


def _read_cookie(url: Url, header: str) -> Cookie | None:
    pair, *rest = header.split(";")
    name, equals, value = (part.strip() for part in pair.partition("="))
    given = {key.strip().lower(): text.strip() for key, _, text in (p.partition("=") for p in rest)}
    expires: float | None = None
    with suppress(ValueError, OverflowError):
        if "max-age" in given:
            expires = time.time() + int(given["max-age"])
        elif moment := parsedate_tz(given.get("expires", "")):
            expires = mktime_tz(moment)
    path = given.get("path", "")
    path = path if path.startswith("/") else url.path.rpartition("/")[0] or "/"
    if not (name and equals and pair.isprintable()) or len(name + value) > Cookie.LONGEST:
        return None
    return Cookie(name=name, value=value, path=path, expires=expires, http_only="httponly" in given)


class SavedLogins:
    """`logins.json` in the data folder, which only its owner can read.

    A server sees each change that a command makes. Unless `enabled`, it finds no login.
    """

    def __init__(self, folder: Path | None = None, *, enabled: bool = True) -> None:
        folder = folder or user_folder("data")
        self.file = folder / "logins.json"
        self.enabled = enabled
        self._sessions: dict[str, Session] = {}
        self._version: object = None

    def find(self, url: str) -> Session | None:
        """Return the login for an address's origin, if there is one."""
        sessions = self._current()
        with suppress(WebSearchError):  # It is no web address.
            return sessions.get(Url.parse(url).origin) if sessions else None
        return None

    def redact(self, text: str) -> str:
        """Hide the secrets of the logins that have been read so far, in a note or a log's line."""
        for session in list(self._sessions.values()):
            text = session.mask_elsewhere(text)
        return text

    def all(self) -> list[Login]:
        return [login for _, login in self._sites()]

    def save(self, login: Login) -> None:
        with self._changing("sites") as sites:
            sites[login.origin] = _record(uuid.uuid4().hex, login)

    def remove(self, origin: str) -> bool:
        with self._changing("sites") as sites:
            return sites.pop(origin, None) is not None

    def for_source(self, location: str) -> tuple[str, bool]:
        """Return the `user:password` that a library source was added with, and if with a login."""
        saved = self._read()
        return saved.get("library", {}).get(location, ""), location in saved.get("signed_in", {})

    def set_for_source(self, location: str, userinfo: str, *, with_login: bool = False) -> None:
        """Keep how a library source was opened. With neither way, it is forgotten."""
        if (userinfo, with_login) == self.for_source(location):
            return
        for part, value in (("library", userinfo), ("signed_in", with_login)):
            with self._changing(part) as sources:
                sources.pop(location, None)
                sources.update({location: value} if value else {})

    def _current(self) -> dict[str, Session]:
        try:
            status = self.file.stat() if self.enabled else None
        except OSError:
            status = None
        version = status and (status.st_ino, status.st_mtime_ns, status.st_size)
        if version != self._version:
            self._version, former, self._sessions = version, self._sessions, {}
            try:
                sites = self._sites()
            except WebSearchError as error:  # Public pages must still be read.
                logging.getLogger(__name__).warning(str(error))
                sites = []
            for id_, login in sites:
                session = former.get(login.origin)
                if not session or session.id != id_:
                    session = Session(id_, login, self._renew)
                session.update(login)
                self._sessions[login.origin] = session
        return self._sessions

    def _renew(self, session: Session) -> None:
        origin = session.login.origin
        with suppress(WebSearchError), self._changing("sites") as sites:
            if sites.get(origin, {}).get("id") == session.id:  # Else the user has logged out.
                sites[origin] = _record(session.id, session.login)

    def _sites(self) -> list[tuple[str, Login]]:
        try:
            return [
                (
                    each["id"],
                    Login(
                        origin=origin,
                        headers=dict(each["headers"]),
                        cookies=tuple(Cookie(**cookie) for cookie in each["cookies"]),
                        storage=dict(each["storage"]),
                    ),
                )
                for origin, each in self._read().get("sites", {}).items()
            ]
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self._unreadable() from error

    @contextmanager
    def _changing(self, part: str) -> Iterator[dict[str, Any]]:
        from filelock import FileLock

        try:
            self.file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with FileLock(self.file.with_suffix(".lock")):
                saved = self._read()
                yield saved.setdefault(part, {})
                self._write(saved)
        except OSError as error:
            raise WebSearchError(f"{self.file} could not be written: {error.strerror}") from error

    def _read(self) -> _Saved:
        try:
            return dict(json.loads(self.file.read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise self._unreadable() from error

    def _unreadable(self) -> WebSearchError:
        return WebSearchError(f"{self.file} cannot be read; mend or delete it")

    def _write(self, logins: _Saved) -> None:
        # A temporary file is its owner's alone from the start, and replaces the old one whole.
        with tempfile.NamedTemporaryFile("w", dir=self.file.parent, delete=False) as new:
            json.dump(logins, new, indent=2)
            new.flush()
            os.fsync(new.fileno())
        Path(new.name).replace(self.file)


def _record(id_: str, login: Login) -> dict[str, Any]:
    cookies = [asdict(each) for each in login.cookies]
    own = {"headers": dict(login.headers), "cookies": cookies, "storage": dict(login.storage)}
    return {"id": id_, **own}


@dataclass(frozen=True, kw_only=True)
class SignedRequest(Request):
    """A request that carries a login, on those of its hops that go to the login's origin."""

    session: Session = field(repr=False)


def session_of(request: Request, url: Url) -> Session | None:
    """Return the login that a request's hop to this address is to carry."""
    if isinstance(request, SignedRequest) and request.session.login.origin == url.origin:
        return request.session
    return None


@dataclass(frozen=True)
class Credentials:
    """What opens one address: the password in it, or else its origin's saved login."""

    address: Address
    session: Session | None = None

    def sign(self, request: Request) -> Request:
        if self.session and Url.parse(request.url).origin == self.session.login.origin:
            return self.session.sign(request)
        return replace(request, url=self.address.signed(request.url))

    @property
    def mask(self) -> Mask:
        return self.session.mask if self.session else self._password_mask

    @cached_property
    def _password_mask(self) -> Mask:
        header = replace(Url.parse(self.address.url), userinfo=self.address.userinfo).authorization
        login = Login(origin="", headers={"Authorization": header or ""})
        return Mask(filter(is_distinctive, secrets_of(login)))


@dataclass(frozen=True)
class WithCredentials:
    """A client that signs the requests for one origin, and no other."""

    http: Http
    credentials: Credentials

    async def send(self, request: Request) -> Response:
        return await self.http.send(self.credentials.sign(request))

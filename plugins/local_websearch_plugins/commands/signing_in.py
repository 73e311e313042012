"""What `login` and `logout` do: gather a credential from the user, and say what was kept."""

import asyncio
import getpass
import re
import sys
import threading
from collections.abc import Awaitable, Sequence
from concurrent.futures import Future
from datetime import UTC, datetime
from pathlib import Path

from typer import echo

from local_websearch import Cookie, Login, Logins, Source, WebSearchError
from local_websearch_plugins.shared.cookies import is_secure, read_cookies

_HEADER_NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)
_NOT_CREDENTIALS = ("host", "content-length", "transfer-encoding", "connection")
_LAST_MOMENT = 253_402_214_400  # In the year 9999, which ends what a date can be.
_FILE_BYTES = 20_000_000  # All of a browser's cookies are a tenth of this.


async def log_in(logins: Logins, url: str, headers: Sequence[str], file: Path | None) -> None:
    origin = logins.origin_of(url)
    if headers or file:
        login = _given(origin, headers, file)
    else:
        echo(f"Sign in to {origin} in the window. Then close it, or press Enter here.", err=True)
        login, problems = await logins.sign_in(url, _enter_pressed())
        for problem in problems:
            echo(f"The window could not reach a site: {problem}", err=True)
        if not (login.cookies or login.storage):
            raise WebSearchError(f"{origin} began no session in the window, so nothing was saved.")
    is_new = all(each.origin != origin for each in logins.all())
    await logins.save(login)
    echo(f"{'Saved' if is_new else 'Replaced'} the login for {origin}: {_described(login)}.")
    for obstacle in await logins.obstacles(origin):
        echo(obstacle)
    if not is_secure(origin):
        echo("Over http it travels unencrypted.")


async def log_out(logins: Logins, url: str) -> None:
    origin = logins.origin_of(url)
    pages = _some(await logins.remove(origin), "cached page")
    echo(f"Removed the login for {origin} and {pages}. What you added to the library stays.")


def show(logins: Logins) -> None:
    lines = [f"{login.origin}  {_described(login)}" for login in logins.all()]
    echo("\n".join(sorted(lines)) or "No login is saved.")


def _described(login: Login) -> str:
    """Say what a login is made of, and none of its values."""
    parts = [f"header {name}" for name in login.headers]
    if cookies := login.cookies:
        ends = [each.expires for each in cookies if each.expires is not None]
        parts.append(_some(len(cookies), "cookie"))
        if all(each.has_expired for each in cookies):
            parts[-1] += " (expired)"
        elif len(ends) == len(cookies) and max(ends) < _LAST_MOMENT:
            parts[-1] += f" (until {datetime.fromtimestamp(max(ends), UTC):%Y-%m-%d} at most)"
    if login.storage:
        parts.append(_some(len(login.storage), "stored value"))
    return ", ".join(parts)


def _some(count: int, what: str) -> str:
    return f"{count} {what}{'' if count == 1 else 's'}"


def _given(origin: str, names: Sequence[str], file: Path | None) -> Login:
    for name in names:
        if not _HEADER_NAME.fullmatch(name):  # It may hold the value, so it is not repeated.
            raise WebSearchError(
                "--header takes only a name, such as Authorization. Its value is read from "
                "standard input, which keeps it out of the shell's history."
            )
        if name.lower() in _NOT_CREDENTIALS:
            raise WebSearchError(f"{name} is the connection's own header, and cannot be a login.")
    cookies = _from_file(origin, file) if file else []
    headers = {name.title(): _ask(name) for name in names}
    for pair in headers.pop("Cookie", "").split(";"):
        name, _, value = pair.strip().partition("=")
        cookies += [Cookie(name=name, value=value)] if name and value else []
    if not (headers or cookies):
        raise WebSearchError("A Cookie header's value is name=value, so nothing was saved.")
    return Login(origin=origin, headers=headers, cookies=cookies)


def _ask(name: str) -> str:
    try:
        line = getpass.getpass(f"{name} (unseen): ") if sys.stdin.isatty() else sys.stdin.readline()
    except EOFError:
        line = ""
    # As a browser's tools copy it, the line starts with the name. PowerShell adds a BOM.
    value = re.sub(rf"(?i)^{name}:", "", line.lstrip("\ufeff").strip()).strip()
    if not value:
        raise WebSearchError(f"Standard input had no value for {name}, so nothing was saved.")
    return value


def _enter_pressed() -> Awaitable[None]:
    """Listen for a line on standard input. At the input's end, only the window can finish."""
    pressed: Future[None] = Future()
    pressed.set_running_or_notify_cancel()

    def listen() -> None:
        # Unbuffered, since a thread that holds the buffer's lock would abort Python's exit.
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as unbuffered:
            if unbuffered.readline():
                pressed.set_result(None)

    threading.Thread(target=listen, daemon=True).start()
    return asyncio.wrap_future(pressed)


def _from_file(origin: str, file: Path) -> list[Cookie]:
    try:
        with file.expanduser().open("rb") as opened:
            body = opened.read(_FILE_BYTES + 1)
    except OSError as error:
        raise WebSearchError(f"{file} cannot be read: {error.strerror}") from error
    if len(body) > _FILE_BYTES:
        raise WebSearchError(f"{file} is larger than the limit of {_FILE_BYTES // 10**6} MB.")
    try:
        return read_cookies(Source(url="", body=body, media_type="text/plain").text, origin)
    except WebSearchError as error:
        raise WebSearchError(f"{file} {error}, so nothing was saved.") from error

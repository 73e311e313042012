"""Where settings come from: the environment, else `settings.env` in the configuration folder."""

import io
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import platformdirs

APP_NAME = "local-websearch-mcp"
ANY_SETTING = "*"

_T = TypeVar("_T")
_CREDENTIALS = re.compile(r"(?:(?<=://)|^(?!\w+://)).*@")

_USERINFO = re.compile(r"(?<=://)[^\s/?#]*@|(?<=[\s\"'=])[\w.%+-]+:[^\s/?#]+@(?=[\w.:-]+/)")
_PASSWORD = re.compile(r"(://[^\s/?#:@]*:)[^\s/?#]+@")


def settings_file() -> Path:
    return platformdirs.user_config_path(APP_NAME, appauthor=False) / "settings.env"


def expand_home(path: str) -> Path:
    """`Path.expanduser` would raise for a name that merely starts with `~`."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def hide_credentials(url: str) -> str:
    """Hide all that may be credentials in one URL, even a malformed one."""
    return _CREDENTIALS.sub("***@", url)


def hide_passwords(text: str) -> str:
    """Hide the password of each URL in a text, such as a pasted error message."""
    return _PASSWORD.sub(r"\1***@", text)


class Variables:
    """Named values in any letter case. It remembers what it could not understand."""

    def __init__(self, environment: Mapping[str, str], file: Path | None = None) -> None:
        self.problems: list[str] = []
        self.unread: list[tuple[str, str]] = []
        """Each setting or line that could not be used: what it names, and its problem."""
        self._secrets: set[str] = set()
        self._origins: dict[str, str] = {}
        self._values = self._read(file) if file else {}
        # Upper case sorts first, so it is applied last: `HTTP_PROXY` beats `http_proxy`.
        for name, value in sorted(environment.items(), reverse=True):
            if cleaned := _clean(value):
                self._values[name.upper()] = cleaned
                self._origins.pop(name.upper(), None)

    def get(self, name: str, *, secret: bool = False) -> str | None:
        value = self._values.get(name.upper())
        if value and secret:
            self._secrets.add(value)
        elif (
            value
            and name.endswith(("_PROXY", "_URL"))
            and (credentials := _CREDENTIALS.search(value))
        ):
            password = credentials[0].removesuffix("@").partition(":")[2]
            self._secrets.update(filter(None, (password, unquote(password))))
        return value

    def parse(self, name: str, parser: Callable[[str], _T], default: _T) -> _T:
        """Parse a value. After a `ValueError` that says what is expected, use the default."""
        value = self.get(name)
        if value is None:
            return default
        try:
            return parser(value)
        except ValueError as error:
            self.unread.append((name, self.report(name, f"{error}; using the default")))
            return default

    def report(self, name: str, problem: str) -> str:
        shown = hide_credentials(self._values.get(name, ""))
        message = f"{self._origins.get(name, '')}{name}={shown}: {problem}"
        if message not in self.problems:
            self.problems.append(message)
        return message

    def in_file(self) -> list[str]:
        """Return the names whose values come from the file."""
        return list(self._origins)

    def redact(self, text: str) -> str:
        """Hide every secret that has been read so far, and the credentials in any URL."""
        text = _USERINFO.sub("***@", text) if "@" in text else text
        for secret in sorted(self._secrets, key=len, reverse=True):
            text = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", "***", text)
        return text

    def _read(self, file: Path) -> dict[str, str]:
        if not file.exists():
            return {}
        from dotenv.parser import parse_stream

        from local_websearch.api.text import decode

        try:
            text = decode(file.read_bytes(), "text/plain", None)
        except OSError as error:
            self.problems.append(f"{file}: {error.strerror}")
            self.unread.append((ANY_SETTING, self.problems[-1]))
            return {}
        values = {}
        for binding in parse_stream(io.StringIO(text, newline=None)):
            source = binding.original.string
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            origin = f"{file}, line {binding.original.line + blank_lines}: "
            if binding.error or (binding.key and binding.value is None):
                self.problems.append(f"{origin}expected NAME=value; the line is ignored")
                self.unread.append((source, self.problems[-1]))
            elif binding.key and (value := _clean(binding.value or "")):
                values[binding.key.upper()] = value
                self._origins[binding.key.upper()] = origin
        return values


def _clean(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1].strip() if quoted else value

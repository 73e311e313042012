"""The host's settings, from the environment or else `settings.env` in the configuration folder.

No bad value stops start-up. One that says who may see a query switches the network off.
"""

import io
import math
import os
import re
import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from string import ascii_letters
from typing import Literal, Self, TypeVar
from urllib.parse import unquote, urlsplit

import platformdirs

from local_websearch.api.rendering import WaitUntil
from local_websearch.config.limits import LIBRARY_ADD_BYTES, STORE_BYTES, WORKER_BYTES

_T = TypeVar("_T")
APP_NAME = "local-websearch-mcp"
ANY_SETTING = "*"

_CONTENTS = {
    "config": ("settings.env", "profiles"),
    "data": ("store.db", "logins.json", "plugins"),
    "cache": ("models",),
}
_BACKSLASH = "\0"
"""Stands for one while the file is parsed. No value of a variable can hold it."""
_CREDENTIALS = re.compile(r"(?:(?<=://)|^(?!\w+://)).*@")

_USERINFO = re.compile(r"(?<=://)[^\s/?#]*@|(?<=[\s\"'=])[\w.%+-]+:[^\s/?#]+@(?=[\w.:-]+/)")
_PASSWORD = re.compile(r"(://[^\s/?#:@]*:)[^\s/?#]+@")

_BOOLEANS = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}
_LOG_LEVELS = ("debug", "info", "warning", "error", "critical")
_PROXY_SCHEMES = ("http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")

_CHOICES = ("SEARCH_PROFILE", "SEARCH_PROVIDERS", "DISABLED_PLUGINS")
_PROXIES = ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY")
_NOWHERE = ("none", "off", "offline", "local")
_ALIKE = 0.8
"""By difflib's measure: a letter or two dropped, added or swapped, in a name of six or more."""


def settings_file() -> Path:
    return user_folder("config") / "settings.env"


def user_folder(kind: Literal["config", "data", "cache"], system: str = sys.platform) -> Path:
    """Return our folder of this kind.

    On Windows it is outside AppData, where a packaged client such as Claude Desktop would see other
    files than a terminal does. What is in AppData already stays in use there.
    """
    usual: Path = getattr(platformdirs, f"user_{kind}_path")(APP_NAME, appauthor=False)
    if system != "win32":
        return usual
    own = Path.home() / f".{APP_NAME}"

    def is_used(folder: Path) -> bool:
        return any((folder / name).exists() for name in _CONTENTS[kind])

    return usual if is_used(usual) and not is_used(own) else own


def system_proxies() -> dict[str, str]:
    """Return the proxies in the settings of Windows or macOS, by scheme."""
    if sys.platform not in ("win32", "darwin"):
        return {}
    from urllib import request

    # `getproxies` would give nothing but the environment's as soon as NO_PROXY is set.
    name = "getproxies_registry" if sys.platform == "win32" else "getproxies_macosx_sysconf"
    found: dict[str, str] = getattr(request, name)()
    return found


def expand_home(path: str) -> Path:
    """Expand `~`. `Path.expanduser` would raise for a name that merely starts with it."""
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
        self.redactors: list[Callable[[str], str]] = []
        """They hide the secrets that are no variable's."""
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
        for redact in self.redactors:
            text = redact(text)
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
        # Explorer copies a path in double quotes, within which `\t` and `\n` would be escapes.
        for binding in parse_stream(io.StringIO(text.replace("\\", _BACKSLASH), newline=None)):
            source = binding.original.string
            blank_lines = source[: len(source) - len(source.lstrip())].count("\n")
            origin = f"{file}, line {binding.original.line + blank_lines}: "
            if binding.error or (binding.key and binding.value is None):
                self.problems.append(f"{origin}expected NAME=value; the line is ignored")
                self.unread.append((source, self.problems[-1]))
            elif binding.key and (value := _clean(binding.value or "")):
                values[binding.key.upper()] = value.replace(_BACKSLASH, "\\")
                self._origins[binding.key.upper()] = origin
        return values


def _clean(value: str) -> str:
    value = value.strip()
    quoted = len(value) > 1 and value[0] == value[-1] and value[0] in "\"'"
    return value[1:-1].strip() if quoted else value


@dataclass(frozen=True, kw_only=True)
class WorkerSettings:
    memory_bytes: int = WORKER_BYTES
    idle_seconds: float = 30.0
    """Longer than an assistant's usual pause between calls. A restart costs under half a second."""

    @classmethod
    def read(cls, variables: Variables) -> Self:
        return cls(
            memory_bytes=variables.parse("WORKER_MEMORY_MB", _megabytes, cls.memory_bytes),
            idle_seconds=variables.parse("WORKER_IDLE_SECONDS", _positive, cls.idle_seconds),
        )


@dataclass(frozen=True, kw_only=True)
class NetworkSettings:
    allow_hosts: tuple[str, ...] = ()
    http_proxy: str | None = field(default=None, repr=False)
    https_proxy: str | None = field(default=None, repr=False)
    no_proxy: tuple[str, ...] = ()
    is_system_proxy: bool = False
    """The proxies are from the system's settings, so its exceptions apply too."""
    ca_file: Path | None = None
    enable_browser: bool = True
    wait_until: WaitUntil = "networkidle"
    contact: str | None = None
    impersonate: str | None = "chrome152"
    """The newest of curl_cffi's Chromes that sends Host first over HTTP/1.1, as Chrome does."""
    renderer_bytes: int = WORKER_BYTES

    @classmethod
    def read(
        cls, variables: Variables, system: Callable[[], Mapping[str, str]] = system_proxies
    ) -> Self:
        """Read the settings. With no variable for a proxy, the system's own is used."""
        all_proxy = variables.parse("ALL_PROXY", _proxy, None)
        theirs = {} if any(map(variables.get, _PROXIES)) else _usable(system())
        return cls(
            allow_hosts=variables.parse("FETCH_ALLOW_HOSTS", _names, ()),
            http_proxy=variables.parse("HTTP_PROXY", _proxy, all_proxy or theirs.get("http")),
            https_proxy=variables.parse("HTTPS_PROXY", _proxy, all_proxy or theirs.get("https")),
            is_system_proxy=bool(theirs),
            no_proxy=variables.parse("NO_PROXY", _names, ()),
            ca_file=variables.parse("SSL_CERT_FILE", _file, None),
            enable_browser=_permission(variables, "ENABLE_BROWSER", True),
            wait_until=variables.parse("FETCH_WAIT_UNTIL", _wait_until, cls.wait_until),
            contact=variables.get("CONTACT"),
            impersonate=variables.parse("FETCH_IMPERSONATE", browser_profile, cls.impersonate),
            renderer_bytes=WorkerSettings.read(variables).memory_bytes,
        )


_EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LIBRARY_EMBEDDER = "ibm-granite/granite-embedding-107m-multilingual"
_RERANKER = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"
MODEL_REVISIONS = {
    _EMBEDDER: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    _LIBRARY_EMBEDDER: "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    _RERANKER: "1427fd652930e4ba29e8149678df786c240d8825",
}
"""The commits that were measured. Stored vectors also rely on a name keeping its weights."""


@dataclass(frozen=True, kw_only=True)
class ModelSettings:
    cache_dir: Path
    enabled: bool = True
    embedding_model: str = _EMBEDDER
    library_embedding_model: str = _LIBRARY_EMBEDDER
    reranker_model: str = _RERANKER
    idle_seconds: float = 600.0
    """Loading takes seconds, so a model outlasts the pauses of one conversation."""

    @classmethod
    def read(cls, variables: Variables) -> Self:
        cache_dir = user_folder("cache") / "models"
        return cls(
            cache_dir=variables.parse("MODEL_CACHE_DIR", expand_home, cache_dir),
            enabled=_permission(variables, "ENABLE_MODELS", True),
            embedding_model=variables.get("EMBEDDING_MODEL") or cls.embedding_model,
            # Whoever has chosen an embedder keeps it for the library too.
            library_embedding_model=variables.get("LIBRARY_EMBEDDING_MODEL")
            or variables.get("EMBEDDING_MODEL")
            or cls.library_embedding_model,
            reranker_model=variables.get("RERANKER_MODEL") or cls.reranker_model,
            idle_seconds=variables.parse("MODEL_IDLE_SECONDS", _positive, cls.idle_seconds),
        )


@dataclass(frozen=True, kw_only=True)
class Settings:
    network: NetworkSettings
    models: ModelSettings
    workers: WorkerSettings
    profile: str
    providers: tuple[str, ...]
    disabled_plugins: tuple[str, ...]
    searches_per_min: int | None
    fetches_per_min: int | None
    """None leaves these two to the transport."""
    crosslingual: bool
    force_browser: bool
    respect_robots: bool
    library_add: bool | None
    """None leaves it to the transport."""
    library_add_bytes: int
    logins: bool | None
    """None leaves it to the transport."""
    data_dir: Path
    store_path: str
    store_bytes: int
    cleanup_hours: float
    http_token: str | None = field(repr=False)
    http_allowed_hosts: tuple[str, ...]
    log_level: str

    @classmethod
    def read(cls, variables: Variables) -> Self:
        data_dir = user_folder("data")
        return cls(
            network=NetworkSettings.read(variables),
            models=ModelSettings.read(variables),
            workers=WorkerSettings.read(variables),
            profile=variables.get("SEARCH_PROFILE") or "v1",
            providers=variables.parse("SEARCH_PROVIDERS", _names, ()),
            disabled_plugins=variables.parse("DISABLED_PLUGINS", _names, ()),
            searches_per_min=_rate_limit(variables, "RATE_LIMIT_SEARCH_PER_MIN"),
            fetches_per_min=_rate_limit(variables, "RATE_LIMIT_FETCH_PER_MIN"),
            crosslingual=variables.parse("ENABLE_CROSSLINGUAL", boolean, False),
            force_browser=variables.parse("FORCE_PLAYWRIGHT", boolean, False),
            respect_robots=variables.parse("RESPECT_ROBOTS_TXT", boolean, False),
            library_add=_permission(variables, "ENABLE_LIBRARY_ADD", None),
            library_add_bytes=variables.parse("LIBRARY_ADD_MAX_MB", _megabytes, LIBRARY_ADD_BYTES),
            logins=_permission(variables, "ENABLE_LOGINS", None),
            data_dir=data_dir,
            store_path=str(variables.parse("CACHE_DB_PATH", expand_home, data_dir / "store.db")),
            store_bytes=variables.parse("CACHE_MAX_MB", _megabytes, STORE_BYTES),
            cleanup_hours=_hours(variables, "CACHE_CLEANUP_INTERVAL_HOURS", 24),
            http_token=variables.get("HTTP_AUTH_TOKEN", secret=True),
            http_allowed_hosts=variables.parse("HTTP_ALLOWED_HOSTS", _names, ()),
            log_level=variables.parse("LOG_LEVEL", _log_level, "warning"),
        )


def base_url(value: str) -> str:
    parts = urlsplit(value)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("expected a URL that starts with http:// or https://")
    return value.rstrip("/")


def browser_profile(value: str) -> str | None:
    return None if value.lower() == "off" else value.lower()


def rate(value: str) -> float:
    if not re.fullmatch(r"\d+(\.\d+)?", value):
        raise ValueError("expected a number, or 0 for no pacing")
    return float(value)


def _rate_limit(variables: Variables, name: str) -> int | None:
    """Read a limit as the TypeScript server did: by its leading digits, or else as none."""
    value = variables.get(name)
    if value is None:
        return None
    digits = re.match(r"\+?\d{1,18}", value)
    limit = int(digits[0]) if digits else 0
    if limit == 0 and value != "0":
        variables.report(name, "not a positive number, so this limit is off")
    return limit


def boolean(value: str) -> bool:
    if value.lower() not in _BOOLEANS:
        raise ValueError("expected true or false")
    return _BOOLEANS[value.lower()]


def _permission(variables: Variables, name: str, default: _T) -> bool | _T:
    """Read a switch that allows something. Whoever set it to a mistyped value meant to forbid."""
    value = variables.get(name)
    if value is not None and value.lower() not in _BOOLEANS:
        variables.report(name, "expected true or false; taken as false")
    return default if value is None else _BOOLEANS.get(value.lower(), False)


def _names(value: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(re.findall(r"[^\s,;\"']+", value.lower())))


def _file(value: str) -> Path:
    path = expand_home(value)
    if not path.is_file():
        raise ValueError("no such file")
    return path


def _positive(value: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", value) or not 0 < float(value) < math.inf:
        raise ValueError("expected a number above 0")
    return float(value)


def _megabytes(value: str) -> int:
    return round(_positive(value) * 1_000_000)


def _hours(variables: Variables, name: str, default: float) -> float:
    """Read hours as the TypeScript server did, ignoring whatever follows the number."""
    if unit := re.fullmatch(r"([\d.]+)\s*[a-gi-z][a-z]*", variables.get(name) or "", re.IGNORECASE):
        variables.report(name, f"read as {unit[1]} hours")
    return variables.parse(name, lambda text: _positive(text.rstrip(f"{ascii_letters} ")), default)


def _wait_until(value: str) -> WaitUntil:
    if value.lower() == "domcontentloaded":
        return "domcontentloaded"
    if value.lower() == "networkidle":
        return "networkidle"
    raise ValueError("expected networkidle or domcontentloaded")


def _log_level(value: str) -> str:
    level = "warning" if value.lower() == "warn" else value.lower()
    if level not in _LOG_LEVELS:
        raise ValueError(f"expected one of {', '.join(_LOG_LEVELS)}")
    return level


def _usable(system: Mapping[str, str]) -> dict[str, str]:
    """Choose the system's proxies for http and https. Its SOCKS proxy is the default for both."""
    socks = "socks" in system and f"socks5://{system['socks'].rpartition('://')[2]}"
    chosen = {}
    for scheme in ("http", "https"):
        if url := system.get(scheme) or socks:
            with suppress(ValueError):
                chosen[scheme] = _proxy(url)
    return chosen


def _proxy(value: str) -> str:
    url = value if "://" in value else f"http://{value}"
    try:
        parts = urlsplit(url)
        understood = parts.scheme in _PROXY_SCHEMES and parts.hostname and parts.port != 0
    except ValueError:  # Its message may quote the password.
        understood = False
    if not understood:
        raise ValueError("expected a URL such as http://host:port or socks5://host:port")
    return url


def unsafe_mistakes(
    variables: Variables, unknown_providers: Collection[str], own_providers: Collection[str]
) -> list[str]:
    """Return the problem with each setting that says who may see a query, and was misread.

    `unknown_providers` are the names in SEARCH_PROVIDERS, if none of them is installed.
    `own_providers` are those that keep a query on the user's own machines.
    """
    found = [problem for named, problem in variables.unread if _says_where(named)]
    for name in variables.in_file():
        meant = get_close_matches(name, _CHOICES + _PROXIES, n=1, cutoff=_ALIKE)
        if (variables.get(name) or "").lower() == "offline":
            meant = ["SEARCH_PROFILE"]
        if meant and name not in (*meant, "NO_PROXY", "FTP_PROXY"):
            found.append(variables.report(name, f"unknown; did you mean {meant[0]}?"))
    at_home = [*own_providers, *_NOWHERE]
    if any(get_close_matches(name, at_home, cutoff=_ALIKE) for name in unknown_providers):
        problem = f"no provider is named {', '.join(unknown_providers)}"
        found.append(variables.report("SEARCH_PROVIDERS", problem))
    return found


def _says_where(line: str) -> bool:
    return line == ANY_SETTING or any(
        word == "OFFLINE"
        or word.endswith("_BASE_URL")
        or get_close_matches(word, _CHOICES + _PROXIES, cutoff=_ALIKE)
        for word in re.findall(r"[\w-]+", line.upper())
    )

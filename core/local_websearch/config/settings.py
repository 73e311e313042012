"""The host's settings, parsed. No bad value stops start-up."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_letters
from typing import Self, TypeVar
from urllib.parse import urlsplit

import platformdirs

from local_websearch.api.rendering import WaitUntil
from local_websearch.config.limits import LIBRARY_ADD_BYTES, STORE_BYTES, WORKER_BYTES
from local_websearch.config.variables import APP_NAME, Variables, expand_home

_T = TypeVar("_T")
_BOOLEANS = {
    **dict.fromkeys(("true", "1", "yes", "on"), True),
    **dict.fromkeys(("false", "0", "no", "off"), False),
}
_LOG_LEVELS = ("debug", "info", "warning", "error", "critical")
_PROXY_SCHEMES = ("http", "https", "socks", "socks4", "socks4a", "socks5", "socks5h")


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
    ca_file: Path | None = None
    enable_browser: bool = True
    wait_until: WaitUntil = "networkidle"
    contact: str | None = None
    impersonate: str | None = "chrome152"
    """The newest of curl_cffi's Chromes that sends Host first over HTTP/1.1, as Chrome does."""
    renderer_bytes: int = WORKER_BYTES

    @classmethod
    def read(cls, variables: Variables) -> Self:
        all_proxy = variables.parse("ALL_PROXY", _proxy, None)
        return cls(
            allow_hosts=variables.parse("FETCH_ALLOW_HOSTS", _names, ()),
            http_proxy=variables.parse("HTTP_PROXY", _proxy, all_proxy),
            https_proxy=variables.parse("HTTPS_PROXY", _proxy, all_proxy),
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
        cache_dir = platformdirs.user_cache_path(APP_NAME, appauthor=False) / "models"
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
    searches_per_min: int
    fetches_per_min: int
    crosslingual: bool
    force_browser: bool
    respect_robots: bool
    library_add: bool | None
    """None leaves it to the transport."""
    library_add_bytes: int
    data_dir: Path
    store_path: str
    store_bytes: int
    cleanup_hours: float
    http_token: str | None = field(repr=False)
    http_allowed_hosts: tuple[str, ...]
    log_level: str

    @classmethod
    def read(cls, variables: Variables) -> Self:
        data_dir = platformdirs.user_data_path(APP_NAME, appauthor=False)
        return cls(
            network=NetworkSettings.read(variables),
            models=ModelSettings.read(variables),
            workers=WorkerSettings.read(variables),
            profile=variables.get("SEARCH_PROFILE") or "v1",
            providers=variables.parse("SEARCH_PROVIDERS", _names, ()),
            disabled_plugins=variables.parse("DISABLED_PLUGINS", _names, ()),
            searches_per_min=_rate_limit(variables, "RATE_LIMIT_SEARCH_PER_MIN", 10),
            fetches_per_min=_rate_limit(variables, "RATE_LIMIT_FETCH_PER_MIN", 20),
            crosslingual=variables.parse("ENABLE_CROSSLINGUAL", boolean, False),
            force_browser=variables.parse("FORCE_PLAYWRIGHT", boolean, False),
            respect_robots=variables.parse("RESPECT_ROBOTS_TXT", boolean, False),
            library_add=_permission(variables, "ENABLE_LIBRARY_ADD", None),
            library_add_bytes=variables.parse("LIBRARY_ADD_MAX_MB", _megabytes, LIBRARY_ADD_BYTES),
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


def _rate_limit(variables: Variables, name: str, default: int) -> int:
    """The TypeScript server's rule: leading digits count, and anything else means no limit."""
    value = variables.get(name)
    if value is None:
        return default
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
    """The TypeScript server's rule: whatever follows the number is ignored."""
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

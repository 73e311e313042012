"""The command that starts this installation, and the proof that it does so for a client."""

import asyncio
import json
import os
import sys
import sysconfig
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from local_websearch import WebSearchError

PROGRAM = "local-websearch-mcp"

_PROOF_SECONDS = 60  # Several clients give up after that.
# These say where the settings, the store and the browser are, so no settings file can hold them.
_FOLDERS = {
    "XDG_CONFIG_HOME": ".config",
    "XDG_DATA_HOME": ".local/share",
    "XDG_CACHE_HOME": ".cache",
    "PLAYWRIGHT_BROWSERS_PATH": ".cache/ms-playwright",
}
# What a user may have set in the shell alone: each variable, and where the status shows it.
_COMPARED = {
    "SEARCH_PROFILE": ("config", "routingProfileVersion"),
    "SEARCH_PROVIDERS": ("config", "allowedProviders"),
    "an engine's key or address": ("config", "searchProviders"),
    "CACHE_DB_PATH": ("config", "cacheDbPath"),
    "ENABLE_BROWSER": ("config", "enableBrowser"),
    "DISABLED_PLUGINS": ("plugins", "disabled"),
    "HTTPS_PROXY": ("network", "httpsProxy"),
    "SSL_CERT_FILE": ("network", "caFile"),
    "FETCH_ALLOW_HOSTS": ("network", "allowHosts"),
}


@dataclass(frozen=True)
class Launch:
    command: list[str]
    env: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Proof:
    tools: list[str]
    status: Mapping[str, Any]


def this_installation() -> Launch:
    """Name this server by its full path, since a client need not have the user's `PATH`."""
    suffix = ".exe" if sys.platform == "win32" else ""
    script = Path(sysconfig.get_path("scripts"), PROGRAM + suffix)
    command = [str(script)] if script.is_file() else [sys.executable, "-m", "local_websearch"]
    moved = {
        name: value
        for name, usual in _FOLDERS.items()
        if (value := os.environ.get(name)) and Path(value) != Path.home() / usual
    }
    return Launch(command, moved)


def is_in_a_cache(environment: Path) -> bool:
    """Say whether an environment lies where `uvx` or `pipx run` may delete it."""
    return any((folder / "CACHEDIR.TAG").exists() for folder in environment.parents)


async def prove(launch: Launch) -> Proof:
    """Start a command as a desktop client would, and ask it for its tools and its status."""
    from mcp import Client, StdioServerParameters, stdio_client

    # The SDK passes on only a few variables. A desktop has neither the shell's path nor its folder.
    path = {} if sys.platform == "win32" else {"PATH": os.defpath}
    program, *arguments = launch.command
    parameters = StdioServerParameters(
        command=program, args=arguments, env=path | launch.env, cwd=Path.home().anchor
    )
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            async with (
                asyncio.timeout(_PROOF_SECONDS),
                Client(stdio_client(parameters, log), mode="legacy") as client,
            ):
                tools = [each.name for each in (await client.list_tools()).tools]
                reply: Any = await client.call_tool("server_status", {})
        except Exception as error:
            log.seek(0)
            last_words = " ".join(log.read().strip().splitlines()[-3:])
            raise WebSearchError(last_words or _first_cause(error)) from error
    if reply.is_error:
        raise WebSearchError(reply.content[0].text)
    return Proof(tools, json.loads(reply.content[0].text))


def only_in_the_shell(here: Mapping[str, Any], there: Mapping[str, Any]) -> Iterator[str]:
    """Name the settings that make the status here differ from that under a client."""
    differing = [
        name for name, (part, key) in _COMPARED.items() if here[part][key] != there[part][key]
    ]
    explained = {"SEARCH_PROFILE", "SEARCH_PROVIDERS", "DISABLED_PLUGINS"}.intersection(differing)
    yield from (name for name in differing if name.isupper() or not explained)
    if lacks_models(here) != lacks_models(there):
        yield "MODEL_CACHE_DIR or ENABLE_MODELS"


def lacks_models(status: Mapping[str, Any]) -> bool:
    return any(each["state"] == "absent" for each in status["models"].values())


def _first_cause(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"no answer in {_PROOF_SECONDS} s" if isinstance(error, TimeoutError) else str(error)

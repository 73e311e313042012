"""Hides a login's secrets where a page repeats them.

A secret becomes as many asterisks, so that a document's offsets still hold.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import unquote

from local_websearch.api.logins import Login

_T = TypeVar("_T")

_SHORTEST = 4
_LONG = 12  # Few settings are as long, and few tokens shorter.
_MOST_BACKSLASHES = 16  # What four rounds of escaping make of one.
_BACKSLASH = r"(?i:%(?:25)?5c|&#92;|&#x5c;|&bsol;|\\u005c|\\)"
_SECRET_NAME = re.compile(r"sess|token|auth|sid|key|secret|pass|jwt|ticket|[cx]srf", re.IGNORECASE)
_SETTING_NAME = re.compile(r"(?:user|name|lang|locale|theme|zone)$", re.IGNORECASE)
_SETTING = re.compile(r"true|false|null|none|[A-Z][a-z]+/[A-Z][A-Za-z_]+|https?://\S*|/[a-z/_-]*")
"""Such as a time zone or an address to return to, which a page may well mention."""


def secrets_of(login: Login) -> set[str]:
    """Return a login's secrets. A cookie such as `theme=dark` is none."""
    found = set()
    for value in login.headers.values():
        scheme, _, token = value.rpartition(" ")
        found |= {token} if scheme.isalpha() else {value}
        with suppress(ValueError):
            if scheme.lower() == "basic":
                found.add(base64.b64decode(token).decode().partition(":")[2])
    for cookie in login.cookies:
        value = cookie.value.strip('"')
        is_named_secret = len(login.cookies) == 1 or _SECRET_NAME.search(cookie.name)
        if is_named_secret or (is_distinctive(value) and not _SETTING_NAME.search(cookie.name)):
            found |= set() if _SETTING.fullmatch(unquote(value)) else {value, unquote(value)}
    for name, value in login.storage.items():
        found |= set(_stored_secrets(name, value))
    return {secret for secret in found if len(secret) >= _SHORTEST}


def is_distinctive(secret: str) -> bool:
    """Say whether a text can hardly occur by chance."""
    is_mixed = any(map(str.isdigit, secret)) and any(map(str.isalpha, secret))
    return len(secret) >= (8 if is_mixed else _LONG)


def _stored_secrets(name: str, value: object) -> Iterator[str]:
    """Find the tokens in what an application stored, which is often JSON, and mostly no secret."""
    if isinstance(value, str) and value.startswith(("{", "[", '"')):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _stored_secrets(f"{name} {key}", each)
    elif isinstance(value, list):
        for each in value:
            yield from _stored_secrets(name, each)
    elif isinstance(value, str) and is_distinctive(value) and not _SETTING.fullmatch(value):
        token = value.removeprefix("Bearer ")
        if " " not in token and (_SECRET_NAME.search(name) or token.startswith("eyJ")):
            yield token


class Mask:
    """Hides secrets as they are, and as Markdown, HTML, JSON and URLs escape them."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self.secrets = sorted(secrets, key=len, reverse=True)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile("|".join(map(_in_any_spelling, self.secrets)))

    def __call__(self, value: _T) -> _T:
        """Return a text, or data that holds texts, without the secrets."""
        data: Any = value
        if not self.secrets:
            return value
        if isinstance(data, str):
            data = self._pattern.sub(lambda found: "*" * len(found[0]), data)
        elif isinstance(data, Mapping):
            data = {self(key): self(each) for key, each in data.items()}
        elif isinstance(data, tuple | list):
            data = tuple(map(self, data))
        elif is_dataclass(data) and not isinstance(data, type):
            data = replace(data, **{f.name: self(getattr(data, f.name)) for f in fields(data)})
        return data  # type: ignore[no-any-return]


def _in_any_spelling(secret: str) -> str:
    pieces = re.findall(r"(?!\Z)(\\*)(.?)", secret, re.DOTALL)
    pattern = "".join(_spellings(len(run), character) for run, character in pieces)
    return pattern if is_distinctive(secret) else rf"(?<![^\W_]){pattern}(?![^\W_])"


def _spellings(backslashes: int, character: str) -> str:
    """Match a character with the backslashes before it, both its own and those that escape it.

    They are one run, since trying each way to divide them would take exponential time.
    """
    most = _MOST_BACKSLASHES * (backslashes + 1)
    run = f"{_BACKSLASH}{{{backslashes},{most}}}" if backslashes else ""
    if not character or (character.isascii() and character.isalnum()):
        return run + character
    escaped = "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="replace"))
    spelt = rf"(?:(?i:{escaped}|u{ord(character):04x})|&#?\w{{2,8}};|{re.escape(character)})"
    return (run or rf"\\{{0,{most}}}") + spelt

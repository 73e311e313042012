"""A client's settings file, in JSON or TOML: read as it was saved, and written back alike."""

import codecs
import json
import os
import re
import shutil
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import tomlkit

from local_websearch import WebSearchError
from local_websearch_plugins.commands.connect import jsonc

_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_BOM = "\ufeff"


class LeftAloneError(WebSearchError):
    """A file cannot be changed without a risk to what else it holds."""


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    text: str = ""
    """Without a BOM. If every line ended in CRLF, they end in LF here."""
    encoding: str = "utf-8"
    has_bom: bool = False
    has_crlf: bool = False

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read and parse a file. One that does not exist is empty."""
        try:
            saved = path.read_bytes() if path.exists() else b""
            encoding = _MARKS.get(saved[:2], "utf-8")
            # A code page's letters are kept as the bytes that they are.
            text = saved.decode(encoding, "surrogateescape")
        except (OSError, ValueError) as error:
            raise LeftAloneError(f"{path} cannot be read ({_cause(error)})") from error
        has_crlf = text.count("\r\n") == text.count("\n") > 0
        plain = (text.replace("\r\n", "\n") if has_crlf else text).removeprefix(_BOM)
        file = cls(path, plain, encoding, text.startswith(_BOM), has_crlf)
        if not isinstance(file.data, dict):
            raise LeftAloneError(f"{path} does not hold an object")
        return file

    @cached_property
    def data(self) -> Any:
        try:
            return (tomllib if self._is_toml else jsonc).loads(self.text)
        except (ValueError, RecursionError) as error:
            raise LeftAloneError(f"{self.path} cannot be parsed ({error})") from error

    @property
    def is_utf8(self) -> bool:
        return self.encoding == "utf-8" and not re.search("[\udc80-\udcff]", self.text)

    def comments(self) -> set[str]:
        found = re.findall(r"#.*", self.text) if self._is_toml else jsonc.comments(self.text)
        return {" ".join(each.split()) for each in found}

    def get(self, *path: str) -> Any:
        value = self.data
        for depth, name in enumerate(path):
            if not isinstance(value, dict | None):
                raise LeftAloneError(f"{'.'.join(path[:depth])} in {self.path} is not an object")
            value = value and value.get(name)
        return value if value != {} else None

    def with_value(self, path: Sequence[str], value: Any) -> Self:
        """Return the file with a value set, or with None removed. Nothing is saved yet."""
        try:
            if self._is_toml:
                text = _edited_toml(self.text, path, value)
            elif value is None:
                text = jsonc.without_member(self.text, path)
            else:
                text = jsonc.with_member(self.text, path, value)
        except (ValueError, tomlkit.exceptions.TOMLKitError) as error:
            raise LeftAloneError(f"{self.path} cannot be edited ({error})") from error
        edited = replace(self, text=text)
        is_rest_whole = repr(_without(edited.data, path)) == repr(_without(self.data, path))
        if edited.get(*path) != value or not is_rest_whole:
            raise LeftAloneError(f"{self.path} is written in a way that cannot be edited safely")
        return edited

    def save(self) -> None:
        text = self.text.replace("\n", "\r\n") if self.has_crlf else self.text
        write(self.path, (_BOM * self.has_bom + text).encode(self.encoding, "surrogateescape"))

    @property
    def _is_toml(self) -> bool:
        return self.path.suffix == ".toml"


def as_text(path: Path, data: dict[str, Any]) -> str:
    """Write settings as they would stand in such a file."""
    if path.suffix == ".toml":
        return tomlkit.dumps(data).rstrip()
    return json.dumps(data, indent=2, ensure_ascii=False)


def back_up(path: Path) -> Path | None:
    """Copy a file that is about to change, if it exists. A read-only one is not to change."""
    if not path.exists():
        return None
    if not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        raise LeftAloneError(f"{path} is read-only")
    backup = path.with_name(f"{path.name}.websearch.bak")
    write(backup, path.read_bytes(), like=path)
    return backup


def write(path: Path, content: bytes, *, like: Path | None = None) -> None:
    """Replace a file at one stroke. A link stays a link, and the permissions stay as they were."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600)  # Such files hold keys.
        draft.write_bytes(content)
        if (model := like or target).exists():
            shutil.copymode(model, draft)
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise LeftAloneError(f"{path} cannot be written ({_cause(error)})") from error


def _edited_toml(text: str, path: Sequence[str], value: Any) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    *holders, name = path
    for each in holders:
        table = table.setdefault(each, tomlkit.table(is_super_table=each == path[0]))
    if value is not None:
        table[name] = value
        return tomlkit.dumps(document)
    del table[name]
    # The comments above the next table count as this one's, and would go with it.
    before, after = text.splitlines(True), tomlkit.dumps(document).splitlines(True)
    lines = []
    for kind, start, end, first, last in SequenceMatcher(None, before, after).get_opcodes():
        if kind != "equal":
            lines += [line for line in before[start:end] if line.lstrip().startswith("#")]
        lines += after[first:last]
    return "".join(lines)


def _without(data: Any, path: Sequence[str]) -> dict[str, Any]:
    """Return data less what is at a path, and less the objects that held nothing else."""
    name, *rest = path
    others = {key: value for key, value in (data or {}).items() if key != name}
    inner = _without((data or {}).get(name), rest) if rest else None
    return others | ({name: inner} if inner else {})


def _cause(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)

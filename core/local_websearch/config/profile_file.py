"""Reads one profile file. A mistake is reported with its file, line and cause."""

import difflib
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from local_websearch.api.errors import WebSearchError
from local_websearch.api.text import decode
from local_websearch.config.profile import SCHEMA, Domains, Intent, Profile

KeyPath = tuple[str | int, ...]

_CAUSES = {
    "tuple_type": "expected a list of names",
    "dict_type": "expected keys with values",
    "model_type": "expected keys with values",
    "string_type": "expected a name",
    "missing": "this key is required",
}


class ProfileError(WebSearchError):
    """A profile cannot be used."""


@dataclass(frozen=True)
class ProfileFile:
    """What one file says, valid but not yet merged with what it extends."""

    file: Traversable
    data: dict[str, Any]
    lines: dict[KeyPath, int]

    def where(self, *path: str | int) -> str:
        while path and path not in self.lines:
            path = path[:-1]
        return f"{self.file}, line {self.lines.get(path, 1)}"


def read_profile_file(file: Traversable) -> ProfileFile:
    profile = ProfileFile(file, {}, {})
    try:
        # Text pasted from a web page has no-break spaces, which YAML takes for letters.
        text = decode(file.read_bytes(), "text/plain", None).replace("\xa0", " ")
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        if not isinstance(root, yaml.MappingNode):
            raise ProfileError(f"{file}, line 1: expected keys, starting with `schema: {SCHEMA}`")
        profile.data.update(_construct(loader, root, (), profile))
    except OSError as error:
        raise ProfileError(f"{file}: {error.strerror}") from error
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        raise ProfileError(f"{file}, line {line}: {error.reason}") from error
    except yaml.MarkedYAMLError as error:
        raise ProfileError(f"{file}, {_syntax_problem(error)}") from error
    _validate(profile)
    return profile


def _construct(loader: yaml.SafeLoader, node: Any, path: KeyPath, profile: ProfileFile) -> Any:
    """Build the data, noting each key's line. Our keys take any case; a plugin's are its own."""
    if len(path) > 20:
        raise ProfileError(f"{profile.where(*path)}: nested too deeply")
    if isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            profile.lines[*path, index] = item.start_mark.line + 1
        return [_construct(loader, v, (*path, i), profile) for i, v in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        try:
            return loader.construct_object(node)
        except ValueError as error:  # A date that does not exist, for one.
            raise ProfileError(f"{profile.where(*path)}: {error}") from error
    own_keys = [key for key, _ in node.value]
    loader.flatten_mapping(node)
    data, seen = {}, set()
    for key_node, value_node in node.value:
        key = str(key_node.value)
        key = key if path[:1] == ("options",) and len(path) > 1 else key.lower()
        profile.lines[*path, key] = key_node.start_mark.line + 1
        if key in seen:
            raise ProfileError(f"{profile.where(*path, key)}: {key} is given twice")
        if key_node in own_keys:
            seen.add(key)
        # A key left empty, as when its entries are commented out, changes nothing.
        if (value := _construct(loader, value_node, (*path, key), profile)) is not None:
            data[key] = value
    return data


def _syntax_problem(error: yaml.MarkedYAMLError) -> str:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    problem = f"line {line}: {error.problem}"
    if "alias" in (error.context or ""):
        return f'{problem} (a star needs quotes: "*")'
    if error.context and error.context_mark:
        return f"{problem} ({error.context} from line {error.context_mark.line + 1})"
    return problem


def _validate(profile: ProfileFile) -> None:
    version = profile.data.get("schema", SCHEMA)
    if str(version) != str(SCHEMA):
        raise ProfileError(
            f"{profile.where('schema')}: schema {version} is unknown; this release reads {SCHEMA}"
        )
    try:
        Profile.model_validate(profile.data)
    except ValidationError as error:
        problems = (
            f"{profile.where(*each['loc'])}: {_name(each['loc'])}: {_cause(each)}"
            for each in error.errors()
        )
        raise ProfileError("\n".join(problems)) from error


def _name(path: KeyPath) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _cause(problem: ErrorDetails) -> str:
    if problem["type"] == "extra_forbidden":
        section = {1: Profile, 2: Domains, 3: Intent}[len(problem["loc"])]
        known = [field.alias or name for name, field in section.model_fields.items()]  # type: ignore[attr-defined]
        near = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        return f"unknown key; {f'did you mean {near[0]}?' if near else 'use ' + ', '.join(known)}"
    cause = _CAUSES.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")
    cause = cause.replace("Input should be", "expected")
    return cause if problem["type"] == "missing" else f"{cause} (got {problem['input']!r:.60})"

"""Profiles, which say what plugins run: their format, reading one file, and `extends`.

A mistake is reported with its file, line and cause.
"""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
)
from pydantic_core import ErrorDetails

from local_websearch.api.errors import WebSearchError
from local_websearch.api.text import decode
from local_websearch.config.settings import expand_home
from local_websearch.timing import parse_duration

SCHEMA = 1
EVERY_OTHER = "*"
DEFAULT_INTENT = "general"

KeyPath = tuple[str | int, ...]

_CAUSES = {
    "tuple_type": "expected a list of names",
    "dict_type": "expected keys with values",
    "model_type": "expected keys with values",
    "string_type": "expected a name",
    "missing": "this key is required",
}

BASE_PROFILE = "v1"
"""Supplies the keys that a profile without `extends` leaves out."""

_SUFFIXES = (".yaml", ".yml")


def normalise_domain(value: str) -> str:
    """Return the host in a domain or URL, in ASCII and lower case, without `www.`."""
    text = value.strip().lower().removeprefix("site:").removeprefix("*.").lstrip(".")
    try:
        host = (urlsplit(text if "://" in text else f"//{text}").hostname or "").rstrip(".")
        host = host.encode("idna").decode()
    except ValueError:
        host = ""
    if not host or not all(character.isalnum() or character in ".-_:" for character in host):
        raise ValueError("expected one host name, such as docs.python.org")
    return host.removeprefix("www.")


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _listed(value: Any) -> Any:
    """Read `a, b` without brackets as the list that it evidently is."""
    return [each for each in value.split(",") if each.strip()] if isinstance(value, str) else value


Name = Annotated[str, BeforeValidator(_lower), Field(min_length=1)]
Names = Annotated[
    tuple[Name, ...], BeforeValidator(_listed), AfterValidator(lambda v: tuple(dict.fromkeys(v)))
]
Hosts = Annotated[
    tuple[Annotated[str, AfterValidator(normalise_domain)], ...], BeforeValidator(_listed)
]
Seconds = Annotated[
    float,
    BeforeValidator(lambda value: parse_duration(str(value))),
    PlainSerializer(lambda seconds: f"{seconds:.10g}s"),
]
Execution = Literal["fallback", "aggregate"]
Category = Literal["news", "papers", "code"]
Strategy = Literal["fallback", "aggregate", "auto"]


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Intent(_Section):
    execution: Annotated[Execution, BeforeValidator(_lower)] = "fallback"
    prefer: Names = ()
    primaries: Annotated[
        Annotated[int, Field(ge=1)] | None,
        BeforeValidator(lambda value: None if _lower(value) == "all" else value),
        PlainSerializer(lambda count: count or "all"),
    ] = None
    cache_ttl: Seconds = 3600.0


class Domains(_Section):
    block: Hosts = ()
    prefer: Hosts = ()


class Profile(_Section):
    format_version: int = Field(alias="schema")
    name: Annotated[str, Field(min_length=1)]
    description: str = ""
    extends: str | None = None
    providers: Names = ()
    specialists: Names = ()
    reserves: Names = ()
    categories: dict[Annotated[Category, BeforeValidator(_lower)], Names] = {}
    hedge_after: Seconds = 2.5
    rest: Seconds = 180.0
    classifiers: Names = ()
    rerankers: Names = ()
    fetchers: Names = ()
    extractors: Names = ()
    translators: Names = ()
    domains: Domains = Domains()
    options: dict[Name, dict[str, Any]] = {}
    network: bool = True
    intents: dict[Name, Intent] = {}

    def intent(self, name: str) -> Intent:
        return self.intents.get(name) or Intent()


NO_PROFILE = Profile.model_validate({"schema": SCHEMA, "name": "invalid", "network": False})
"""Stands for one that cannot be read, for a command that must run all the same."""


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


class Profiles:
    """The profiles that plugins registered, and the user's own in `folder`."""

    def __init__(self, registered: Mapping[str, Traversable], folder: Path) -> None:
        own = {f.stem.lower(): f for f in sorted(folder.glob("*")) if f.suffix.lower() in _SUFFIXES}
        self._registered = registered
        # The user's own win, so that a new built-in or plugin cannot displace one.
        self.by_name: dict[str, Traversable] = {**registered, **own}

    def load(self, reference: str) -> Profile:
        data: dict[str, Any] = {}
        for each in reversed(self.lineage(reference)):
            # Whoever chose their own providers is sent to no other that they did not name.
            unset: dict[str, Any] = (
                {"reserves": [], "categories": {}} if "providers" in each.data else {}
            )
            data = _merge({**data, "description": "", "extends": None, **unset}, each.data)
        return Profile.model_validate(data)

    def lineage(self, reference: str) -> list[ProfileFile]:
        """Read the profile's file, then the one that it extends, and so on to the base."""
        lineage = [read_profile_file(self._find(reference, Path()))]
        while (child := lineage[-1]).file != self._registered.get(BASE_PROFILE):
            folder = child.file.parent if isinstance(child.file, Path) else Path()
            extends = str(child.data.get("extends", BASE_PROFILE))
            try:
                parent = self._find(extends, folder)
                if any(parent == each.file for each in lineage):
                    parent = self._registered.get(extends.lower(), parent)
                if any(parent == each.file for each in lineage):
                    raise ProfileError(f"{parent.name} comes back round to itself")
            except ProfileError as error:
                raise ProfileError(f"{child.where('extends')}: extends: {error}") from error
            lineage.append(read_profile_file(parent))
        return lineage

    def _find(self, reference: str, folder: Path) -> Traversable:
        if (name := reference.strip().lower()) in self.by_name:
            return self.by_name[name]
        if name.endswith(_SUFFIXES) or Path(reference).name != reference:
            path = (folder / expand_home(reference)).resolve()
            if not path.is_file():
                raise ProfileError(f"{path}: no such profile file")
            return path
        known = ", ".join(sorted(self.by_name))
        raise ProfileError(f"no profile is named {reference}; use a .yaml file or one of: {known}")


def _merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge mappings key by key. Anything else, a list included, is replaced."""
    merged = dict(base)
    for key, value in changes.items():
        mergeable = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if mergeable else value
    return merged

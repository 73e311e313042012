"""The profile format: which plugins run, in what order."""

from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from local_websearch.flow.durations import parse_duration

SCHEMA = 1
EVERY_OTHER = "*"
DEFAULT_INTENT = "general"


def normalise_domain(value: str) -> str:
    """The host in a domain or URL, in ASCII and lower case, without `www.`."""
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
    """`a, b` without brackets is evidently a list."""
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

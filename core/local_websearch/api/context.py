"""The host's services, as a plugin sees them."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, Protocol, TypeVar, TypeVarTuple

from local_websearch.api.errors import NotReadyError

if TYPE_CHECKING:
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from local_websearch.api.http import Readiness, Request, Response
    from local_websearch.api.logins import Logins
    from local_websearch.api.plugins import Fetcher, Plugin, Provider, Reranker
    from local_websearch.api.rendering import Action
    from local_websearch.api.search import Query, SearchResult

ModelKind = Literal["embedder", "cross_encoder", "library_embedder"]

_T = TypeVar("_T")
_Arguments = TypeVarTuple("_Arguments")


class Http(Protocol):
    """Guarded HTTP, with the user's proxies, certificates and size limits applied."""

    async def send(self, request: Request) -> Response:
        """Return the reply whatever its status, or raise `FetchError` or `LimitError`."""


class Browser(Protocol):
    """The shared Chromium. No cookies or storage carry over between calls."""

    async def render(
        self, request: Request, *, ready: Readiness | None = None, actions: Sequence[Action] = ()
    ) -> Response:
        """GET a page and return its DOM once scripts have run. `NotReadyError`: no browser.

        While `ready` rejects the page, it is given a few more seconds. It runs in a thread.
        """


class Models(Protocol):
    """Local models. No method waits for a download: it starts one and raises `NotReadyError`."""

    @property
    def embedder_name(self) -> str:
        """Vectors compare only with those made under the same name."""

    def warm(self, kind: ModelKind) -> None:
        """Start loading a model that will be needed soon. Returns at once and never raises."""

    async def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One unit vector a text."""

    async def embed_passages(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Make one unit vector a text with the library's embedder, which suits questions better."""

    def warm_words(self) -> None:
        """Start loading what `compare_words` needs. Returns at once and never raises."""

    async def compare_words(
        self, texts: Sequence[str], words: Sequence[str]
    ) -> NDArray[np.float32] | None:
        """Estimate the cosine of each text with each of thousands of single words, cheaply.

        None: this embedder cannot tell.
        """

    async def cross_encode(self, query: str, texts: Sequence[str]) -> list[float]:
        """The cross-encoder's logit for the query with each text."""

    async def files(self, name: str, wanted: Sequence[str]) -> Path:
        """The folder that holds these files of a hub repository, or of a local folder."""


class Library(Protocol):
    """The pages in the store."""

    async def search(self, query: Query) -> list[SearchResult]:
        """The best pages, each with its matching passage as the snippet."""


class Workers(Protocol):
    """Child processes for parsing. Cancelling the call, or the memory cap, ends the work."""

    async def run(self, function: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        """Call a module-level function there. Its arguments and result are pickled."""


class Tools(Protocol):
    """The server's tools, the built-in ones and the plugins'."""

    async def call(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        """Return a tool's JSON reply, within its limits, or raise its `WebSearchError`."""

    def within(self, seconds: float) -> Tools:
        """Return the same tools with less time for a call, which then gives what is ready."""


class Ranking(Protocol):
    """The profile's rerankers."""

    async def best_scores(
        self, query: str, texts: Sequence[str], *, seconds: float
    ) -> tuple[Reranker, list[float]]:
        """Return the first that scores the texts in time, and its scores. Else `NotReadyError`."""


@dataclass(frozen=True, kw_only=True)
class Trial:
    """How one provider or fast path did when it was asked alone."""

    worked: bool
    outcome: str
    """An attempt's outcome, such as `ok` or `blocked`."""
    detail: str
    """What it gave, or why it failed."""
    ms: int
    fix: str = ""
    needs_mending: bool = False
    """It worked only because its page was read by structure."""
    reply: Response | None = None
    """The last reply that its service sent, as UTF-8 and without secrets."""


class Installation(Protocol):
    """What `server_status` cannot tell of the installation, because finding out takes work."""

    def plugins(self) -> Sequence[Plugin]:
        """List the plugins that were made. `server_status` says which are passed over now."""

    def absent_plugins(self) -> list[str]:
        """Say where the profile names a plugin that it cannot have. Raises if it is invalid."""

    def folders(self) -> Mapping[str, Path]:
        """Name where the host keeps its `settings`, `data` and `models`. They may not exist."""

    async def damage(self) -> Mapping[str, str]:
        """Name what is damaged: `store`, a model's role, the models' `runtime` or `caFile`."""

    async def diagnose(self, plugin: Plugin) -> str | None:
        """Run a plugin's own `diagnose`."""

    async def try_provider(self, provider: Provider, query: str) -> Trial:
        """Search with one provider, whatever its pace or rest, and store nothing."""

    async def try_fetcher(self, fetcher: Fetcher, url: str) -> Trial:
        """Read a URL with one fast path, and store nothing."""


class Absent:
    """Stands in for a service that a context lacks, as in a worker or a test."""

    def __init__(self, cause: str = "this context has no such service") -> None:
        self._cause = cause

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NotReadyError(self._cause)


class InThread:
    """Stands in for the workers where there is no host, as in a plugin's tests."""

    async def run(self, function: Callable[[*_Arguments], _T], *arguments: *_Arguments) -> _T:
        import asyncio  # Workers import the API too, and start sooner without it.

        return await asyncio.to_thread(function, *arguments)


@dataclass(frozen=True)
class Setting:
    """A variable that a plugin reads. It resolves like the host's own."""

    name: str
    description: str
    _: KW_ONLY
    default: str | None = None
    secret: bool = False
    """Never shown in status, logs or errors."""
    required: bool = False
    """Without it the plugin is not set up, and is passed over."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """Everything the host hands to one plugin."""

    http: Http
    browser: Browser
    models: Models
    library: Library
    workers: Workers = field(default_factory=InThread)
    tools: Tools = field(default_factory=Absent)
    ranking: Ranking = field(default_factory=Absent)
    installation: Installation = field(default_factory=Absent)
    logins: Logins = field(default_factory=Absent)
    """A command's alone."""
    settings: Mapping[str, str]
    """The plugin's declared settings that have a value."""
    options: Mapping[str, Any]
    """The profile's `options` under the plugin's name."""
    data_dir: Path
    """A folder of the plugin's own for what `setup` installs. It may not exist yet."""

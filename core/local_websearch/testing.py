"""Test a plugin against saved replies, with no network and no running host.

results = search(MyProvider, "tide tables", reply(Path("results.html")))
"""

import asyncio
import gzip
import mimetypes
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, aclosing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NoReturn, TypeVar

from local_websearch.api.context import Context, Library, ModelKind, Models
from local_websearch.api.documents import Document, Source
from local_websearch.api.errors import NotReadyError, UnreachableError
from local_websearch.api.http import Readiness, Request, Response
from local_websearch.api.plugins import Extractor, Fetcher, Plugin, Provider, Reranker
from local_websearch.api.quoting import Quoter, Quotes
from local_websearch.api.rendering import Renderer
from local_websearch.api.search import Query, SearchResult
from local_websearch.api.sources import (
    HeldPage,
    LibrarySource,
    SourceItem,
    SourceKind,
    SourceOptions,
)
from local_websearch.quoting import Quoting
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain

__all__ = ["Replay", "add", "build", "extract", "fetch", "quote", "render", "reply", "search"]

_P = TypeVar("_P", bound=Plugin)
_RENDER_SECONDS = 30  # As in a fetch.


def reply(
    body: str | bytes | Path = b"",
    *,
    status: int = 200,
    media_type: str | None = None,
    headers: Mapping[str, str] | None = None,
    url: str = "",
) -> Response:
    """A saved reply: text, bytes or a file (gzipped or not), whose name suggests its type.

    Without `url`, it comes from wherever it is asked for.
    """
    if isinstance(body, Path):
        guessed, packing = mimetypes.guess_type(body.name)
        media_type = media_type or guessed
        body = gzip.decompress(body.read_bytes()) if packing == "gzip" else body.read_bytes()
    content_type = media_type or "text/html"
    if isinstance(body, str):
        body, content_type = body.encode(), f"{content_type}; charset=utf-8"
    given = {name.lower(): value for name, value in (headers or {}).items()}
    return Response(
        url=url, status=status, body=body, headers={"content-type": content_type, **given}
    )


class Replay:
    """Stands in for the HTTP client or the browser: gives its replies in turn."""

    def __init__(self, *replies: Response) -> None:
        self._replies = list(replies)
        self.requests: list[Request] = []

    async def send(self, request: Request) -> Response:
        self.requests.append(request)
        if not self._replies:
            raise UnreachableError(f"no saved reply is left for {request.url}")
        response = self._replies.pop(0)
        return replace(response, url=response.url or request.url, request=request)

    async def render(self, request: Request, *, ready: Readiness | None = None) -> Response:
        return await self.send(request)


class _Absent:
    """Stands in for a service that the test did not supply."""

    embedder_name = "absent"

    def warm(self, kind: ModelKind) -> None:
        """There is nothing to load."""

    def warm_words(self) -> None:
        """There is nothing to load."""

    async def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise NotReadyError("this test supplies no such service")

    embed = compare_words = cross_encode = files = render = search = _refuse


def build(
    plugin: type[_P],
    *,
    http: Replay | None = None,
    browser: Replay | None = None,
    models: Models | None = None,
    library: Library | None = None,
    settings: Mapping[str, str] | None = None,
    options: Mapping[str, Any] | None = None,
    data_dir: Path = Path("plugin-data"),
) -> _P:
    """Make a plugin as the host would, with its settings' defaults filled in."""
    defaults = {each.name: each.default for each in plugin.settings if each.default is not None}
    return plugin(
        Context(
            http=http or Replay(),
            browser=browser or _Absent(),
            models=models or _Absent(),
            library=library or _Absent(),
            settings={**defaults, **(settings or {})},
            options=options or {},
            data_dir=data_dir,
        )
    )


def search(
    provider: type[Provider], query: str | Query, *replies: Response, **context: Any
) -> Sequence[SearchResult]:
    """Run a provider against replies. Keywords go to `build`."""
    plugin = build(provider, **{"http": Replay(*replies), **context})
    return asyncio.run(plugin.search(Query(text=query) if isinstance(query, str) else query))


def fetch(
    fetcher: type[Fetcher], url: str, *replies: Response, **context: Any
) -> Document | Response | None:
    """Run a fast path against replies. Keywords go to `build`."""
    return asyncio.run(build(fetcher, **{"http": Replay(*replies), **context}).fetch(url))


def quote(
    quoter: type[Quoter],
    question: str,
    *documents: Document | str,
    rerankers: Sequence[type[Reranker]] = (),
    characters: int = 4_000,
    **context: Any,
) -> Quotes:
    """Run a quoter on documents or texts, with the host's checks. Other keywords go to `build`."""
    scorers = Rerankers(Chain(build(each, **context) for each in rerankers))
    quoting = Quoting(Chain([build(quoter, **context)]), scorers)
    pages = [Document(content=each) if isinstance(each, str) else each for each in documents]
    return asyncio.run(quoting.quote(question, pages, characters=characters, seconds=60))


def render(renderer: type[Renderer], url: str, **context: Any) -> Response:
    """Run a renderer on a server of your own, through a real gateway. It resolves no names.

    Keywords go to `build`.
    """
    from local_websearch.config.settings import NetworkSettings
    from local_websearch.net.network import Network
    from local_websearch.net.urls import Url, bracketed

    async def resolve_nothing(host: str) -> list[str]:
        return []

    async def run() -> Response:
        own, chain = Url.parse(url), Chain([build(renderer, **context)])
        settings = NetworkSettings(allow_hosts=(f"{bracketed(own.host)}:{own.port}",))
        network = Network(settings, resolver=resolve_nothing, renderers=lambda: chain)
        async with aclosing(network):
            return await network.browser().render(Request(url=url, timeout=_RENDER_SECONDS))

    return asyncio.run(run())


def extract(extractor: type[Extractor], response: Response, **context: Any) -> Document | None:
    """Run an extractor on a reply. Keywords go to `build`."""
    source = Source(
        url=response.url or "https://example.com/",
        body=response.body,
        media_type=response.media_type,
        charset=response.charset,
    )
    return build(extractor, **context).extract(source)


@dataclass
class _Job:
    """Stands in for the host, whose library has only the pages that the test says it holds."""

    pages: Mapping[str, HeldPage]
    options: SourceOptions
    purpose: Literal["add"] = "add"
    by_tool: bool = False
    force: bool = False
    suffixes: Sequence[str] = (".html", ".md", ".txt")
    catalogs: Sequence[Any] = ()

    def _nothing(self, *arguments: object) -> None:
        """Nobody watches, and no other plugin is there."""

    archive_for = progress = announce = _nothing

    def watch(self, plugin: Plugin) -> AbstractContextManager[None]:
        return nullcontext()

    def site(self, *, crawl: bool) -> NoReturn:
        raise NotReadyError("this test supplies no site")

    async def held(self, source: LibrarySource) -> dict[str, HeldPage]:
        return dict(self.pages)

    async def kept(self, url: str) -> None:
        return None

    async def _none(self, *arguments: object) -> list[Any]:
        return []

    sources = symbols = _none


def add(
    kind: type[SourceKind],
    given: str,
    *replies: Response,
    held: Mapping[str, str] | None = None,
    **context: Any,
) -> list[SourceItem] | None:
    """Run `library add` as far as the plugin goes, and return what it yields. None: not its kind.

    `held` has the fingerprints of the pages that are stored already. Keywords go to `build`.
    """
    plugin = build(kind, **{"http": Replay(*replies), **context})
    job: Any = _Job(
        {url: HeldPage(mark, (), 0) for url, mark in (held or {}).items()}, SourceOptions()
    )

    async def run() -> list[SourceItem] | None:
        if not (found := await plugin.locate(given, job)):
            return None
        sources = (
            LibrarySource(id=1, kind=kind.name, name=given, location=n.location) for n in found
        )
        return [item for source in sources async for item in plugin.read(source, job)]

    return asyncio.run(run())

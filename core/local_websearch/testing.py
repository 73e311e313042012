"""Test a plugin against saved replies, with no network and no running host.

results = search(MyProvider, "tide tables", reply(Path("results.html")))
"""

import asyncio
import gzip
import io
import mimetypes
from collections.abc import Mapping, Sequence
from contextlib import (
    AbstractContextManager,
    aclosing,
    nullcontext,
    redirect_stderr,
    redirect_stdout,
)
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, NoReturn, Self, TypeVar

from local_websearch.api.context import (
    Absent,
    Context,
    Installation,
    Library,
    ModelKind,
    Models,
    Ranking,
    Tools,
)
from local_websearch.api.documents import Document, Source
from local_websearch.api.errors import NotReadyError, UnreachableError, WebSearchError
from local_websearch.api.http import Request, Response
from local_websearch.api.plugins import Extractor, Fetcher, Plugin, Provider, Reranker
from local_websearch.api.quoting import Quoter, Quotes
from local_websearch.api.rendering import Renderer
from local_websearch.api.search import Query, SearchResult
from local_websearch.api.serving import Command, Route, Tool
from local_websearch.api.sources import (
    HeldPage,
    LibrarySource,
    SourceItem,
    SourceKind,
    SourceOptions,
)
from local_websearch.quoting import Quoting
from local_websearch.rerank import Rerankers
from local_websearch.supervision import Chain, Faults

__all__ = [
    "Replay",
    "ToolReplies",
    "add",
    "build",
    "call_tool",
    "extract",
    "fetch",
    "quote",
    "render",
    "reply",
    "request_route",
    "run_command",
    "search",
]

_P = TypeVar("_P", bound=Plugin)
_NOT_SUPPLIED = "this test supplies no such service"
_RENDER_SECONDS = 30  # As in a fetch.


def reply(
    body: str | bytes | Path = b"",
    *,
    status: int = 200,
    media_type: str | None = None,
    headers: Mapping[str, str] | None = None,
    url: str = "",
) -> Response:
    """Make a reply of text, bytes or a file (gzipped or not), whose name suggests its type.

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

    async def render(self, request: Request, **_: object) -> Response:
        return await self.send(request)


class ToolReplies:
    """Stands in for `context.tools`. Each keyword is a tool's name, with its reply or its error."""

    def __init__(self, **replies: dict[str, Any] | WebSearchError) -> None:
        self._replies = replies
        self.calls: list[tuple[str, dict[str, Any]]] = []

    async def call(self, name: str, /, **arguments: Any) -> dict[str, Any]:
        self.calls.append((name, arguments))
        answer = self._replies.get(name, NotReadyError(f"this test supplies no reply of {name}"))
        if isinstance(answer, WebSearchError):
            raise answer
        return answer

    def within(self, seconds: float) -> Self:
        return self


class _Absent:
    """Stands in for a service that the test did not supply."""

    embedder_name = "absent"

    def warm(self, kind: ModelKind) -> None:
        """There is nothing to load."""

    def warm_words(self) -> None:
        """There is nothing to load."""

    async def _refuse(self, *arguments: object, **keywords: object) -> NoReturn:
        raise NotReadyError(_NOT_SUPPLIED)

    embed = embed_passages = compare_words = cross_encode = files = render = search = _refuse


def build(
    plugin: type[_P],
    *,
    http: Replay | None = None,
    browser: Replay | None = None,
    models: Models | None = None,
    library: Library | None = None,
    tools: Tools | None = None,
    ranking: Ranking | None = None,
    installation: Installation | None = None,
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
            tools=tools or ToolReplies(),
            ranking=ranking or Absent(_NOT_SUPPLIED),
            installation=installation or Absent(_NOT_SUPPLIED),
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

    async def run(self, function: Any) -> Any:
        return function()

    async def snapshot(self, source: LibrarySource) -> bytes:
        return b""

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


def call_tool(tool: type[Tool], arguments: Mapping[str, Any], **context: Any) -> str:
    """Call a tool as a client would: return its reply, or raise its error.

    Keywords go to `build`.
    """
    from local_websearch.serve.tools import Tools as Runner

    runner = Runner(built_in=(), plugins=Chain([build(tool, **context)]))
    answer = asyncio.run(runner.reply(tool.name, arguments))
    if answer.error:
        raise answer.error
    return answer.text


def run_command(command: type[Command], *words: str, **context: Any) -> tuple[int, str]:
    """Run a command on the words of a command line. Returns its exit status, and what it printed.

    Keywords go to `build`.
    """
    from local_websearch.cli.plugin_commands import as_typer_command, run_plugin
    from local_websearch.cli.terminal import exit_status

    faults, printed, made = Faults(), io.StringIO(), build(command, **context)

    def run(_: object, arguments: dict[str, Any]) -> int:
        return exit_status(lambda: run_plugin(made, arguments, faults), str)

    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            as_typer_command(command, run, faults).main(list(words), prog_name=command.name)
    except SystemExit as ended:
        return int(ended.code or 0), printed.getvalue()
    raise AssertionError("Typer always exits")


def request_route(route: type[Route], request: Request, **context: Any) -> Response:
    """Return a route's reply to a request whose `url` is a path. Keywords go to `build`."""
    import httpx2
    from starlette.applications import Starlette

    from local_websearch.serve.http import mounted

    async def send() -> httpx2.Response:
        app = Starlette(routes=mounted(Chain([build(route, **context)]), str))
        transport = httpx2.ASGITransport(app)
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as client:
            return await client.request(
                request.method,
                request.url,
                params=dict(request.params) or None,
                headers=dict(request.headers),
                content=request.body,
                data=request.form,
                json=request.json,
            )

    sent = asyncio.run(send())
    return Response(
        url=request.url, status=sent.status_code, headers=dict(sent.headers), body=sent.content
    )

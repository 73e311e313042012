"""`doctor --live`: asks each engine and reserve one question, and each fast path for one page."""

import asyncio
import mimetypes
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from local_websearch.api.context import Http
from local_websearch.api.errors import WebSearchError
from local_websearch.api.http import ArchivedCopy, Request, Response
from local_websearch.api.plugins import Fetcher, Plugin, Provider
from local_websearch.api.search import Query
from local_websearch.config.limits import CALL_SECONDS
from local_websearch.flow.deadline import Deadline
from local_websearch.host.application import Application
from local_websearch.net.address import Address
from local_websearch.read.fast_paths import Failure, FastPaths
from local_websearch.read.finishing import Parsed
from local_websearch.read.request import PageRequest
from local_websearch.search.asking import ask
from local_websearch.search.model import Attempt, Outcome
from local_websearch.serve.cli.finding import Finding

_QUERY = Query(text="python programming language")
_SECONDS = 20  # More than a search allows, to tell a slow engine from a dead one.
_CONNECTION = "check the connection, the proxy and any _BASE_URL"
_CHANGED = "its format may have changed: report the reply that --save DIR keeps"
_OWN_ENGINE = "wait, or put an engine of your own first (SEARXNG_BASE_URL, BRAVE_API_KEY)"
_FIXES = {
    Outcome.BLOCKED: "wait, or try from another network",
    Outcome.IRRELEVANT: "the engine distrusts this address; leave it out of SEARCH_PROVIDERS",
    Outcome.UNRECOGNISED: _CHANGED,
}


async def live_findings(app: Application, save: Path | None) -> AsyncIterator[Finding]:
    def saved(finding: Finding, recorder: _Recorder, name: str) -> Finding:
        if not (save and recorder.replies):
            return finding
        path = _save(recorder.replies, save / name, app.configuration.variables.redact)
        return replace(finding, detail=f"{finding.detail}; saved as {path}")

    for provider in app.use_cases.federation.providers:
        if provider.uses_network:
            recorder = _Recorder.on(provider)
            finding = await _engine(app, provider)
            yield await asyncio.to_thread(saved, finding, recorder, provider.name)
    fast_paths = app.use_cases.loader.fast_paths
    for fetcher in fast_paths.fetchers:
        if fetcher.uses_network and fetcher.example:
            recorder = _Recorder.on(fetcher)
            finding = await _fast_path(fast_paths, fetcher, fetcher.example)
            yield await asyncio.to_thread(saved, finding, recorder, f"{fetcher.name}_fetcher")


async def _engine(app: Application, provider: Provider) -> Finding:
    attempt = await ask(
        app.use_cases.federation.providers, provider, _QUERY, app.languages, seconds=_SECONDS
    )
    role = "reserve" if provider.name in app.use_cases.federation.names().reserves else "engine"
    cause = attempt.detail.removesuffix(f": {attempt.fix}") or f"{len(attempt.hits)} results"
    subject, detail = f"{role} {provider.name}", f"{attempt.outcome}, {cause}, {attempt.ms} ms"
    if attempt.outcome.answered:
        return Finding("ok", subject, detail)
    # Searches work without a reserve, for as long as an engine answers.
    return Finding("fail" if role == "engine" else "warn", subject, detail, _fix(provider, attempt))


def _fix(provider: Provider, attempt: Attempt) -> str:
    if attempt.outcome is Outcome.BLOCKED and provider.impersonate and not attempt.fix:
        return _OWN_ENGINE
    return attempt.fix or _FIXES.get(attempt.outcome, _CONNECTION)


async def _fast_path(fast_paths: FastPaths, fetcher: Fetcher, url: str) -> Finding:
    """A failure is a warning, since the page itself is read instead."""
    subject, began = f"fast path {fetcher.name}", time.monotonic()
    request = PageRequest(address=Address.parse(url), deadline=Deadline(CALL_SECONDS))
    try:
        found = await fast_paths.ask_one(fetcher, request) or await fast_paths.recover(
            fetcher, request
        )
    except WebSearchError as error:
        found = Failure(fetcher.name, str(error))
    took = f"{(time.monotonic() - began) * 1000:.0f} ms"
    match found:
        case Parsed(document=document) if document.complete:
            return Finding("ok", subject, f"{len(document.content):,} characters, {took}")
        case Response(status=200, body=body) | ArchivedCopy(response=Response(body=body)):
            return Finding("ok", subject, f"{len(body):,} bytes, {took}")
        case Parsed(document=document):
            cause = f"read in part ({' '.join(document.notes)})"
        case Failure(cause=cause):
            pass
        case _:
            cause = f"it gave nothing for {url}"
    fix = "wait if it is a limit; else check the connection, or report what --save DIR keeps"
    return Finding("warn", subject, f"{cause}, {took}", fix)


@dataclass(frozen=True)
class _Recorder:
    http: Http
    replies: list[Response] = field(default_factory=list)

    @classmethod
    def on(cls, plugin: Plugin) -> "_Recorder":
        recorder = cls(plugin.context.http)
        plugin.context = replace(plugin.context, http=recorder)
        return recorder

    async def send(self, request: Request) -> Response:
        self.replies.append(response := await self.http.send(request))
        return response


def _save(replies: list[Response], stem: Path, redact: Callable[[str], str]) -> Path:
    """The last reply that is not a redirect: those before it are warm-ups."""
    reply = next((each for each in reversed(replies) if each.status // 100 != 3), replies[-1])
    path = stem.with_suffix(mimetypes.guess_extension(reply.media_type) or ".txt")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(redact(reply.text), encoding="utf-8")
    except OSError as error:
        raise WebSearchError(f"Could not save {path}: {error.strerror}") from error
    return path

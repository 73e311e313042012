"""The whole application in the test's own process: everything but the pipe."""

from dataclasses import replace

import httpx2

from local_websearch import SourceOptions
from local_websearch.app.application import Application
from local_websearch.app.configuration import Configuration
from local_websearch.config.settings import WorkerSettings
from local_websearch.serve.http import http_app
from local_websearch.serve.mcp import build_server
from local_websearch.workers.pool import ParserWorkers
from tests.support.command import Result, environment

SHARED_WORKERS = ParserWorkers(WorkerSettings())
"""Starting workers for each test would double the suite's time."""


class Host:
    """`profile` is YAML for the keys that differ from v1; other keywords are variables."""

    def __init__(
        self, home, *, profile=None, seconds=45, resolver=None, is_shared=False, **variables
    ):
        if profile:
            path = variables["SEARCH_PROFILE"] = home / "profile.yaml"
            path.write_text(f"schema: 1\nname: test\n{profile}\n", encoding="utf-8")
        variables = environment(home, **{"CACHE_DB_PATH": home / "store.db", **variables})
        configuration = Configuration(variables, home / "settings.env")
        own_workers = any(name.startswith("WORKER_") for name in variables)
        workers = None if own_workers else SHARED_WORKERS
        self.app = Application(
            configuration,
            download_models=False,
            is_shared=is_shared,
            resolver=resolver,
            workers=workers,
        )
        self.allow(seconds)

    def allow(self, seconds):
        """The time for each call from now on. Keep it short only for a call that must run out."""
        self._tools = replace(self.app.tools, seconds=seconds)

    async def call(self, tool, **arguments):
        reply = await self._tools.reply(tool, arguments)
        return Result(reply.text, reply.error is not None)

    async def search(self, query="tide tables", **arguments):
        return (await self.call("web_search", query=query, format="json", **arguments)).json

    async def fetch(self, url, **arguments):
        return (await self.call("fetch_content", url=url, format="json", **arguments)).json

    async def status(self):
        return (await self.call("server_status")).json

    async def add(self, source, *, max_pages=50, delay=0, **options):
        library, given = self.app.library, str(source)
        job = library.job(options=SourceOptions(max_pages=max_pages, **options), delay=delay)
        kind, found = await library.locate(given, job)
        return [step for new in found async for step in library.add(kind, new, given, job)]

    async def refresh(self, *, force=False):
        library = self.app.library
        job = library.job(purpose="refresh", delay=0, force=force)
        sources = await self.app.store.sources.all()
        return [step for source in sources async for step in library.refresh(source, job)]


def routes_client(host):
    """A client of a `Host`'s routes, through all that `serve --http` puts before them."""
    app = host.app
    server = build_server(lambda: app.tools, app.plugins.tools, online=True)
    served = http_app(server, app.plugins.routes, app.tools.redact, app.settings, "127.0.0.1")
    return httpx2.AsyncClient(transport=httpx2.ASGITransport(served), base_url="http://127.0.0.1")


def outcomes(reply):
    return [(attempt["provider"], attempt["outcome"]) for attempt in reply["attempts"]]


def urls(reply):
    return [result["url"] for result in reply["results"]]

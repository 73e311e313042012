"""The life of a server process, from claiming its streams to leaving nothing behind."""

import asyncio
import gc
import os
import sys
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, BinaryIO, NoReturn

from local_websearch.api.errors import WebSearchError
from local_websearch.supervision import StrayOutput

if TYPE_CHECKING:
    from local_websearch.app.application import Application

_SWITCH_SECONDS = 0.001  # Python's own 5 ms would be paid at every step of a call.
_CLOSING_SECONDS = 8  # Docker kills a container 10 s after asking it to stop.


def serve(address: tuple[str, int] | None = None) -> NoReturn:
    """Serve on stdio, or on HTTP when given a host and port."""
    stdin, stdout = claim_stdin(), claim_stdout()
    # Nothing imported at start-up is garbage: not scanning it saves time now and in every pass.
    gc.disable()
    from local_websearch.app.application import Application
    from local_websearch.app.configuration import Configuration

    try:
        app = Application(Configuration(), is_shared=address is not None)
    except WebSearchError as error:
        _fail(error)
    from local_websearch.serve.mcp import build_server, serve_stdio

    server = build_server(lambda: app.tools, app.plugins.tools, online=app.profile.network)
    gc.freeze()
    gc.enable()
    # The event loop waits this long for the interpreter whenever ranking or indexing holds it.
    sys.setswitchinterval(_SWITCH_SECONDS)
    if address is None:
        asyncio.run(_run(app, serve_stdio(server, stdin, stdout)))
    from local_websearch.serve.http import serve_http

    assert address is not None
    asyncio.run(
        _run(
            app,
            serve_http(
                server,
                app.plugins.routes,
                app.configuration.variables.redact,
                app.settings,
                *address,
            ),
        )
    )


async def _run(app: "Application", serving: Coroutine[Any, Any, None]) -> NoReturn:
    app.start()
    try:
        try:
            await serving
        finally:
            await asyncio.wait([asyncio.create_task(app.aclose())], timeout=_CLOSING_SECONDS)
    except WebSearchError as error:
        _fail(error)
    _exit(0)


def _fail(error: WebSearchError) -> NoReturn:
    sys.stderr.write(f"{error}\n")
    _exit(1)


def _exit(status: int) -> NoReturn:
    """Exit without waiting for threads: a plugin's may be deep in a page that nobody wants."""
    sys.stderr.flush()
    os._exit(status)


def claim_stdout() -> BinaryIO:
    """Take standard output for ourselves. Whatever else prints from now on goes to stderr."""
    sys.stdout.flush()
    private = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    sys.stdout = StrayOutput()
    return private


def claim_stdin() -> BinaryIO:
    """Take standard input for ourselves, so that nothing else can read a message of ours."""
    private = os.fdopen(os.dup(0), "rb")
    nothing = os.open(os.devnull, os.O_RDONLY)
    os.dup2(nothing, 0)
    os.close(nothing)
    return private

"""The MCP server: four tools and nothing else."""

import asyncio
import itertools
import re
from base64 import b64encode
from contextlib import suppress
from functools import cache
from importlib import metadata
from typing import TYPE_CHECKING, Any

from mcp import types
from mcp.server import Server, ServerRequestContext

from local_websearch.config.variables import APP_NAME
from local_websearch.host.application import Application
from local_websearch.serve import schemas

if TYPE_CHECKING:
    from local_websearch.serve.tools import Tools

PING = re.compile(rb'"method"\s*:\s*"ping"')
"""Tells a ping before it is parsed, so that it can pass a queue of calls."""
_PROGRESS_SECONDS = 1  # Often enough for a person who watches, and for any client's timeout.
_DOING = {"web_search": "Searching", "fetch_content": "Reading the page"}


def build_server(app: Application) -> Server[Any]:
    online = app.profile.network

    @cache
    def tools() -> "Tools":
        """Made for the first call, so that a client's start does not wait for it."""
        from local_websearch.serve.tools import Tools

        return Tools(app)

    async def list_tools(context: ServerRequestContext[Any], _: object) -> types.ListToolsResult:
        listed = map(types.Tool.model_validate, schemas.tools(online=online))
        return types.ListToolsResult(tools=list(listed))

    async def call_tool(
        context: ServerRequestContext[Any], params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        progress = asyncio.create_task(_report_progress(context, params.name))
        try:
            reply = await tools().call(params.name, params.arguments or {})
        finally:
            progress.cancel()
        images = (
            types.ImageContent(
                type="image", data=b64encode(each.data).decode(), mime_type=each.media_type
            )
            for each in reply.images
        )
        return types.CallToolResult(
            content=[types.TextContent(type="text", text=reply.text), *images],
            is_error=reply.error is not None,
        )

    version = metadata.version(APP_NAME)
    return Server(
        APP_NAME,
        version=version,
        instructions=schemas.instructions(online=online),
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )


async def _report_progress(context: ServerRequestContext[Any], tool: str) -> None:
    """Sends nothing unless the client asked. Some clients extend their timeout on progress."""
    with suppress(Exception):  # The client may have gone; the call finds that out for itself.
        for seconds in itertools.count(_PROGRESS_SECONDS, _PROGRESS_SECONDS):
            await asyncio.sleep(_PROGRESS_SECONDS)
            message = f"{_DOING.get(tool, 'Working')} ({seconds} s)"
            await context.session.report_progress(seconds, None, message)

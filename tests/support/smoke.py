"""The smoke test: what a client configured for the TypeScript server relies on."""

import asyncio
import json
import sys
import tempfile
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.support.command import COMMAND, environment

ERAS = ("legacy", "auto")


async def smoke(era, home, command=COMMAND):
    """Returns the protocol revision that was spoken."""
    variables = environment(
        home,
        SEARCH_PROVIDERS="duckduckgo",
        CACHE_DB_PATH=Path(home, "smoke.db"),
        FETCH_ALLOW_HOSTS=None,
    )
    server = StdioServerParameters(command=command, env=variables)
    async with asyncio.timeout(15), Client(server, mode=era) as client:
        tools = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
        assert list(tools) == ["web_search", "fetch_content", "server_status", "library"]
        strategy = tools["web_search"]["properties"]["strategy"]
        assert strategy["enum"] == ["fallback", "aggregate", "auto"]

        status = json.loads((await client.call_tool("server_status")).content[0].text)
        assert status["providers"] == [
            {
                "name": "duckduckgo",
                "available": True,
                "recentAttempts": 0,
                "recentSuccesses": 0,
                "recentFailures": 0,
                "successRate": None,
                "backoffRemainingMs": 0,
            }
        ]
        assert status["cache"] == {"contentCount": 0, "vectorCount": 0}
        expected = {
            "searchProviders": ["duckduckgo"],
            "searchStrategyDefault": "fallback",
            "autoRouting": "available",
            "routingProfileVersion": "v1",
            "fetchWaitUntil": "networkidle",
            "forcePlaywright": False,
            "cacheDbPath": variables["CACHE_DB_PATH"],
        }
        assert expected.items() <= status["config"].items()

        empty = await client.call_tool("web_search", {"query": ""})
        assert empty.is_error
        assert empty.content[0].text.startswith("Invalid arguments:")

        loopback = await client.call_tool("fetch_content", {"url": "http://127.0.0.1:1/"})
        assert loopback.is_error
        assert "blocked for security reasons" in loopback.content[0].text
        return client.protocol_version


if __name__ == "__main__":
    for each in ERAS:
        with tempfile.TemporaryDirectory() as folder:
            print(f"ok: protocol {asyncio.run(smoke(each, folder, *sys.argv[1:]))}")  # noqa: T201

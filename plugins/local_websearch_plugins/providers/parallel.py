"""Parallel, through its hosted MCP server, which needs no key for personal use."""

import os

from local_websearch import Context, Provider, Query, Request, Response, SearchResult, hookimpl
from local_websearch_plugins.providers.hosted import McpEngine, optional_key, page_result, tool_text
from local_websearch_plugins.shared.services import Record


class Parallel(McpEngine):
    name = "parallel"
    settings = (optional_key("PARALLEL_API_KEY"),)
    rate_per_min = 8  # Its limit is unpublished; bursts of 10 or more have met it.
    url = "https://search.parallel.ai/mcp"
    tool = "web_search"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._session = os.urandom(16).hex()  # It asks for one random value a client.

    def build_request(self, query: Query) -> Request:
        arguments = {
            "objective": query.text,
            "search_queries": [query.text_with_site],
            "session_id": self._session,
        }
        return self.call(arguments, {"Authorization": f"Bearer {self.key}"} if self.key else {})

    def parse(self, response: Response) -> list[SearchResult]:
        result = self.tool_result(response)
        if "structuredContent" in result:
            return result.child("structuredContent").results("results", _result)
        return Record.of_json(tool_text(result)).results("results", _result)


def _result(entry: Record) -> SearchResult:
    excerpts = " ... ".join(each for each in entry.values("excerpts") if isinstance(each, str))
    return page_result(entry.text("title"), entry.text("url"), excerpts, entry.text("publish_date"))


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Parallel]

"""Exa, through its hosted MCP server, which needs no key."""

import re

from local_websearch import (
    Provider,
    Query,
    Request,
    Response,
    SearchResult,
    UnrecognisedError,
    hookimpl,
)
from local_websearch_plugins.providers.hosted import McpEngine, optional_key, page_result, tool_text
from local_websearch_plugins.providers.wording import within
from local_websearch_plugins.shared.services import readable

_LONGEST_OBJECTIVE = 4096  # By the tool's schema.
_RULE = "\n\n---\n\n"
# A page's own text may hold a rule too.
_BETWEEN_RESULTS = re.compile(rf"{_RULE}(?=Title: .*\nURL: )")
_PAGE_TEXT = re.compile(r"^(?:Highlights|Text):", re.MULTILINE)
_FIELD = re.compile(r"^(Title|URL|Published): (?!N/A$)(.*)", re.MULTILINE)


class Exa(McpEngine):
    name = "exa"
    settings = (optional_key("EXA_API_KEY"),)
    # Without a key its source allows 2 a second and 50 a day, which no burst should spend.
    rate_per_min = 10
    burst = 2
    url = "https://mcp.exa.ai/mcp"
    tool = "web_search_exa"

    def build_request(self, query: Query) -> Request:
        text = within(query, _LONGEST_OBJECTIVE).text_with_site
        arguments = {"query": text, "objective": text, "numResults": query.limit}
        return self.call(arguments, {"x-api-key": self.key} if self.key else {})

    def parse(self, response: Response) -> list[SearchResult]:
        result = self.tool_result(response)
        text = tool_text(result, _RULE).strip()
        if result.child("_meta").flag("ai.exa/rateLimited") or text.startswith("You've hit"):
            raise self.refusal("rate limit", response)
        if text.startswith("No search results found"):
            return []
        if not text.startswith("Title:"):
            raise UnrecognisedError
        return readable([_result(block) for block in _BETWEEN_RESULTS.split(text)])


def _result(block: str) -> SearchResult:
    head, *text = _PAGE_TEXT.split(block, maxsplit=1)
    fields = {name: value.strip() for name, value in _FIELD.findall(head)}
    return page_result(
        fields.get("Title", ""), fields.get("URL", ""), "".join(text), fields.get("Published", "")
    )


@hookimpl
def register_providers() -> list[type[Provider]]:
    return [Exa]

"""What the keyless search services share: an optional key, snippets, and calls to MCP tools."""

import json
import re
from collections.abc import Mapping
from typing import Any, ClassVar

from local_websearch import (
    BlockedError,
    Provider,
    Request,
    Response,
    SearchResult,
    Setting,
    UnrecognisedError,
    WebSearchError,
)
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Record, rejected_key
from local_websearch_plugins.shared.urls import split

_REFUSAL = re.compile(
    r"rate.?limit|too many requests|quota|credits|api.?key|unauthori[sz]ed|forbidden"
    r"|\b(?:40[123]|429)\b",
    re.IGNORECASE,
)
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]*+)\]\([^()]*+\)")
_HEADING_MARK = re.compile(r"(?<!\S)#{1,6} ")


def optional_key(name: str) -> Setting:
    return Setting(name=name, description="Lifts the limit on use without a key", secret=True)


class HostedEngine(Provider):
    """A service that answers without a key, up to a quota. Its first setting is the key."""

    @property
    def key(self) -> str | None:
        return self.context.settings.get(self.settings[0].name)

    def refusal(self, cause: str, response: Response) -> BlockedError:
        fix = "" if self.key else f"{self.settings[0].name} lifts the limit"
        return BlockedError(cause, retry_after=response.retry_after, fix=fix)

    def check_status(self, response: Response) -> None:
        if response.status == 401 and self.key:
            raise rejected_key(self.settings[0].name, response)
        if response.status == 429:
            raise self.refusal("rate limit (HTTP 429)", response)
        if response.status in (401, 402, 403):
            raise self.refusal(f"HTTP {response.status}", response)
        response.raise_for_status()


class McpEngine(HostedEngine):
    """A search tool on an MCP server that needs no handshake. It may refuse under HTTP 200."""

    url: ClassVar[str]
    tool: ClassVar[str]

    def call(self, arguments: Mapping[str, Any], headers: Mapping[str, str]) -> Request:
        params = {"name": self.tool, "arguments": dict(arguments)}
        return Request(
            url=self.url,
            method="POST",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params},
            headers={"Accept": "application/json, text/event-stream", **headers},
        )

    def tool_result(self, response: Response) -> Record:
        """The result of a call that succeeded. Its error texts are not passed on to the model."""
        message = _message(response)
        error, result = message.child("error"), message.child("result")
        if "error" not in message and not result.flag("isError"):
            return result
        if _REFUSAL.search(f"{error.text('message')} {tool_text(result)}"):
            raise self.refusal("rate limit or other refusal", response)
        code = f" {error.number('code')}" if "code" in error else ""
        raise WebSearchError(f"its search tool reported an error{code}")


def tool_text(result: Record, separator: str = "") -> str:
    return separator.join(part.text("text") for part in result.records("content"))


def page_result(title: str, url: str, markdown: str, published: str) -> SearchResult:
    """A hit whose snippet comes as a stretch of the page, and whose title may be unknown."""
    text = " ".join(_HEADING_MARK.sub("", _MARKDOWN_LINK.sub(r"\1", markdown)).split())
    if title and text.startswith(f"{title} ..."):
        text = text.removeprefix(f"{title} ...").lstrip()
    return SearchResult(
        title=title or split(url).hostname or "",
        url=url,
        snippet=text,
        published=iso_date(published),
    )


def _message(response: Response) -> Record:
    """The JSON-RPC answer, from plain JSON or from among a stream's events."""
    text = response.text.replace("\r\n", "\n").strip()
    payloads = [text] if text.startswith("{") else map(_event_data, text.split("\n\n"))
    for payload in payloads:
        try:
            message = Record(json.loads(payload))
        except (ValueError, RecursionError):
            continue
        if "result" in message or "error" in message:
            return message
    raise UnrecognisedError("the reply holds no whole answer to the call")


def _event_data(event: str) -> str:
    # Not `splitlines`, which also splits at characters that JSON leaves unescaped.
    lines = event.split("\n")
    return "\n".join(line.removeprefix("data:") for line in lines if line.startswith("data:"))

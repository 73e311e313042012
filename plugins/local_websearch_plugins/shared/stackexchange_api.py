"""The Stack Exchange API, for the provider and the fast path: the key, the quota and pauses."""

import html
import re
from collections.abc import Callable, Mapping

from local_websearch import BlockedError, Context, Request, Response, Setting, WebSearchError
from local_websearch_plugins.shared.markup import shorten
from local_websearch_plugins.shared.services import Record, rejected_key

ORIGIN = "https://api.stackexchange.com"
KEY = Setting(
    name="STACKEXCHANGE_API_KEY",
    description="Raises the quota of the Stack Exchange API",
    secret=True,
)

_THROTTLE_VIOLATION = 502  # An `error_id`, which comes under HTTP 400.


class Api:
    def __init__(self, context: Context, clock: Callable[[], float]) -> None:
        self._key = context.settings.get(KEY.name)
        self._clock = clock
        self._quiet_until = 0.0

    def request(self, path: str, site: str, params: Mapping[str, str]) -> Request:
        """It raises while the API's `backoff` runs, since calling then earns a ban."""
        if (wait := self._quiet_until - self._clock()) > 0:
            raise BlockedError("the API asked for a pause", retry_after=wait)
        key = {"key": self._key} if self._key else {}
        return Request(
            url=f"{ORIGIN}/2.3/{path}",
            params={"site": site, "filter": "withbody", **params, **key},
        )

    def check_status(self, response: Response) -> None:
        if response.status < 400:
            return response.raise_for_status()
        error = Record.of_json(response.text)
        message = html.unescape(error.text("error_message"))
        if error.number("error_id") == _THROTTLE_VIOLATION or response.status == 429:
            wait = re.search(r"(\d{1,6}) seconds", message)
            raise BlockedError(
                "Stack Exchange's rate limit is spent",
                retry_after=float(wait[1]) if wait else response.retry_after,
                fix="" if self._key else f"{KEY.name} raises it",
            )
        if self._key and "`key`" in message:
            raise rejected_key(KEY.name, response)
        if message:
            raise WebSearchError(shorten(f"HTTP {response.status}: {message}"))
        if response.status in (401, 402, 403):
            raise BlockedError(f"HTTP {response.status}", retry_after=response.retry_after)
        return response.raise_for_status()

    def read(self, response: Response) -> Record:
        reply = Record(response.json())
        self._quiet_until = max(self._quiet_until, self._clock() + reply.number("backoff"))
        return reply

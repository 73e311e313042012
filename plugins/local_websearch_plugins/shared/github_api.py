"""GitHub's REST API, for the provider and the fast path: the token and the quota."""

import time
from collections.abc import Mapping

from local_websearch import BlockedError, Context, Request, Response, Setting
from local_websearch_plugins.shared.services import Record, rejected_key

ORIGIN = "https://api.github.com"
TOKEN = Setting(
    name="GITHUB_API_TOKEN", description="Raises the quota of GitHub's API", secret=True
)

_SECONDARY_LIMIT_SECONDS = 60  # The least wait that its documentation asks for when none is given.


def request(context: Context, path: str, params: Mapping[str, str]) -> Request:
    headers = {"Accept": "application/vnd.github+json"}
    if token := context.settings.get(TOKEN.name):
        headers["Authorization"] = f"Bearer {token}"
    return Request(url=f"{ORIGIN}/{path}", params=params, headers=headers)


def check_quota(context: Context, response: Response) -> None:
    """Raise for a spent quota or a bad token. Any other 403 is about the one thing asked for."""
    has_token = TOKEN.name in context.settings
    if response.status == 401 and has_token:
        raise rejected_key(TOKEN.name, response)
    if response.status not in (403, 429):
        return
    wait, reset = response.retry_after, response.headers.get("x-ratelimit-reset", "")
    spent = response.headers.get("x-ratelimit-remaining") == "0"
    if wait is None and spent and reset.isdecimal():
        wait = max(0.0, float(reset) - time.time())
    says_so = "rate limit" in Record.of_json(response.text).text("message").lower()
    if wait is not None or spent or says_so or response.status == 429:
        raise BlockedError(
            f"GitHub's rate limit is spent (HTTP {response.status})",
            retry_after=_SECONDARY_LIMIT_SECONDS if wait is None else wait,
            fix="" if has_token else f"{TOKEN.name} raises it",
        )

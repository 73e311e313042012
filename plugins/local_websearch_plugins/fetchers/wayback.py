"""A page that is gone, from the Internet Archive. It is off until ENABLE_WAYBACK is set."""

import re
from dataclasses import replace
from datetime import date
from ipaddress import ip_address
from types import MappingProxyType

from local_websearch import (
    ArchivedCopy,
    Context,
    Fetcher,
    Request,
    Setting,
    UnrecognisedError,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Spacing, check_throttling
from local_websearch_plugins.shared.urls import split

_ORIGIN = "https://web.archive.org"
# The columns: key, time, address, type, status, digest, length.
_CAPTURE = re.compile(r"^\S+ (\d{14}) (https?://\S+) \S+ (\S+) \S+ \S+\r?$", re.MULTILINE)
_SNAPSHOT = re.compile(r"/web/(\d{14})id_/")
_LOCAL_DOMAINS = (".corp", ".home", ".home.arpa", ".internal", ".lan", ".local", ".localhost")
_SPACING_SECONDS = 2.5  # 24 look-ups a minute, as another client of the index keeps to.
_PATIENCE_SECONDS = 5
_REPLY_SECONDS = 15  # The index is slow; two such requests still fit in one tool call.


class Wayback(Fetcher):
    name = "wayback"
    settings = (
        Setting(
            name="ENABLE_WAYBACK",
            description="Ask the Internet Archive for a page that is gone",
        ),
    )
    origins = MappingProxyType({"WAYBACK_BASE_URL": _ORIGIN})
    example = "http://www.geocities.com/"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._spacing = Spacing(_SPACING_SECONDS, _PATIENCE_SECONDS)

    def unavailable(self) -> str | None:
        enabled = self.context.settings.get("ENABLE_WAYBACK", "").lower()
        return None if enabled in ("true", "1", "yes", "on") else "ENABLE_WAYBACK is not true"

    async def fetch(self, url: str) -> None:
        """Declines: a page that is there is read from its site."""

    async def recover(self, url: str) -> ArchivedCopy | None:
        if _is_private(url):
            return None
        time, original = await self._latest_capture(url)
        # With `id_` the page comes as it was, without the archive's toolbar and rewritten links.
        request = Request(url=f"{_ORIGIN}/web/{time}id_/{original}", timeout=_REPLY_SECONDS)
        response = await self.context.http.send(request)
        check_throttling(response)
        served = _SNAPSHOT.search(response.url)  # It may redirect to a neighbouring capture.
        return ArchivedCopy(
            response=replace(response, url=url),
            archive="the Internet Archive",
            captured=_day(served[1] if served else time),
        )

    async def _latest_capture(self, url: str) -> tuple[str, str]:
        """Finds the latest good capture in the index, since the simpler API misses pages."""
        await self._spacing.wait_turn()
        params = {"url": url, "matchType": "exact", "filter": "statuscode:200", "limit": "-1"}
        response = await self.context.http.send(
            Request(url=f"{_ORIGIN}/cdx/search/cdx", params=params, timeout=_REPLY_SECONDS)
        )
        if response.status == 403:
            raise WebSearchError("the Internet Archive excludes this site")
        check_throttling(response)
        rows = _CAPTURE.findall(response.text)
        if captures := [(time, address) for time, address, status in rows if status == "200"]:
            return max(captures)
        if response.body.strip() and not rows:
            raise UnrecognisedError("the Internet Archive's reply is not a list of captures")
        raise WebSearchError("the Internet Archive has no copy")


def _is_private(url: str) -> bool:
    """Whether the address holds a login, or names a host on the user's own network."""
    address = split(url)
    host = (address.hostname or "").rstrip(".")
    try:
        is_local = ip_address(host).is_private and not ip_address(host).is_loopback
    except ValueError:
        is_local = "." not in host or host.endswith(_LOCAL_DOMAINS)
    return is_local or "@" in address.netloc


def _day(time: str) -> date:
    if day := iso_date(time[:8]):
        return day
    raise UnrecognisedError("the Internet Archive's capture has no date")


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [Wayback]

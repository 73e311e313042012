"""A cookie jar that every transport shares. Values go back exactly as they came."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from local_websearch.net.urls import Url

if TYPE_CHECKING:
    from http.cookiejar import CookieJar


class Jar:
    def __init__(self) -> None:
        self._cookies: CookieJar | None = None

    def store(self, url: Url, set_cookies: Sequence[str]) -> None:
        if not set_cookies:
            return
        from email.message import Message
        from http.cookiejar import CookieJar, DefaultCookiePolicy
        from io import BytesIO
        from urllib.request import Request
        from urllib.response import addinfourl

        if self._cookies is None:
            host_only = DefaultCookiePolicy.DomainStrictNonDomain
            self._cookies = CookieJar(DefaultCookiePolicy(strict_ns_domain=host_only))
        headers = Message()
        for value in set_cookies:
            headers["Set-Cookie"] = value
        reply = addinfourl(BytesIO(), headers, str(url))
        self._cookies.extract_cookies(reply, Request(str(url)))  # type: ignore[arg-type]

    def pairs_for(self, url: Url) -> list[str]:
        """Each cookie to send, as `name=value`."""
        if self._cookies is None:
            return []
        from urllib.request import Request

        request = Request(str(url))
        self._cookies.add_cookie_header(request)
        return [pair for pair in request.get_header("Cookie", "").split("; ") if pair]

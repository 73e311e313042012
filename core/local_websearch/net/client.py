"""The HTTP client: routing, the guard, redirects, headers and cookies, above the transports."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import dataclass, field, replace
from functools import cache
from importlib.metadata import version
from typing import TYPE_CHECKING
from urllib.parse import quote, urlencode

from local_websearch.api.errors import FetchError, GuardError
from local_websearch.api.http import Request, Response
from local_websearch.config import limits
from local_websearch.net import failures
from local_websearch.net.guard import Egress, blocked_redirect
from local_websearch.net.logins import session_of
from local_websearch.net.transport import Hop, Reception, Transport
from local_websearch.net.urls import Url

if TYPE_CHECKING:
    from http.cookiejar import CookieJar

PRODUCT = "local-websearch-mcp"
"""Also the token by which robots.txt addresses us."""

# A header's comment holds visible ASCII and spaces, and a bracket or backslash would end it.
_BREAKS_COMMENT = re.compile(r"[^ -~]|[()\\]")
_LONGEST_CONTACT = 254  # The longest e-mail address.

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_UNSENDABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")
_BREAKS_COOKIE = re.compile(r"[^ -:<-~]")
# Any other header may be a credential: API keys go by many names.
_FOR_ANY_SITE = re.compile(
    r"accept(-.*)?|sec-.*|user-agent|cache-control|content-type|range", re.IGNORECASE
)


@cache
def user_agent(contact: str | None = None) -> str:
    comment = "search and reading client for one user"
    if address := " ".join((contact or "").split())[:_LONGEST_CONTACT]:
        comment = _BREAKS_COMMENT.sub(lambda found: quote(found[0], errors="replace"), address)
    return f"{PRODUCT}/{version(PRODUCT)} ({comment})"


@dataclass(frozen=True, kw_only=True)
class Routing:
    base_url: str | None = field(default=None, repr=False)
    """Replaces scheme and host in every request. The user set it, so it may be private."""
    origins: Mapping[str, str] = field(default_factory=dict, repr=False)
    """Such a base for single origins, such as `https://api.github.com`."""
    impersonate: str | None = None
    """A curl_cffi profile. With the suffix `/http1` it does not offer HTTP/2."""
    contact: str | None = None
    """The operator's address, for the User-Agent of a client that does not impersonate."""
    keep_cookies: bool = False
    """Cookies outlast the redirects of one request."""

    @property
    def bases(self) -> list[Url]:
        return [Url.parse(base) for base in (self.base_url, *self.origins.values()) if base]

    def base_for(self, url: Url) -> Url | None:
        """Return the trusted base that receives requests for `url`, if there is one."""
        for origin, base in self.origins.items():
            if Url.parse(origin).origin == url.origin:
                return Url.parse(base)
        return Url.parse(self.base_url) if self.base_url else None

    def destination(self, url: Url) -> Url | None:
        """Return where a request for `url` is sent instead, if a base covers it."""
        base = self.base_for(url)
        if base is None:
            return None
        path = url.path if _is_under(url, base) else base.path.rstrip("/") + url.path
        return replace(base, path=path, query=url.query, fragment="")

    def follow(self, url: Url, location: str) -> Url:
        """Resolve a redirect. A base's link to itself stays on the origin that it serves."""
        base, destination = self.base_for(url), self.destination(url)
        if base and destination and not _is_under(url, base):
            target = destination.join(location)
            if _is_under(target, base):
                path = target.path.removeprefix(base.path.rstrip("/")) or "/"
                fragment = target.fragment or url.fragment
                return replace(url, path=path, query=target.query, fragment=fragment)
        return url.join(location)


def _is_under(url: Url, base: Url) -> bool:
    return url.origin == base.origin and f"{url.path}/".startswith(base.path.rstrip("/") + "/")


def outgoing(request: Request, jar: Sequence[str] = (), *, same_site: bool) -> dict[str, str]:
    """Make the headers of one hop: the request's that are meant for it, and the cookies."""
    headers = {
        name.title(): value
        for name, value in request.headers.items()
        if same_site or _FOR_ANY_SITE.fullmatch(name)
    }
    own = request.cookies if same_site else {}
    pairs = [headers.pop("Cookie", "")]
    pairs += [pair for pair in jar if pair.partition("=")[0] not in own]
    pairs += [f"{cookie_text(name)}={cookie_text(value)}" for name, value in own.items()]
    if cookies := "; ".join(filter(None, pairs)):
        headers["Cookie"] = cookies
    _validate(headers)
    return headers


def cookie_text(text: str) -> str:
    return _BREAKS_COOKIE.sub(lambda found: quote(found[0], errors="replace"), text)


def _validate(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if not _TOKEN.fullmatch(name) or _UNSENDABLE.search(value):
            raise FetchError(f"the header {name[:60]!a} holds a character that cannot be sent")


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
        """List the cookies to send, as `name=value`."""
        if self._cookies is None:
            return []
        from urllib.request import Request

        request = Request(str(url))
        self._cookies.add_cookie_header(request)
        return [pair for pair in request.get_header("Cookie", "").split("; ") if pair]


class Client:
    def __init__(
        self,
        egress: Egress,
        routing: Routing,
        transport: Callable[[], AbstractAsyncContextManager[Transport]],
    ) -> None:
        self._egress = egress
        self._routing = routing
        self._transport = transport
        self._jar = Jar() if routing.keep_cookies else None

    async def send(self, request: Request) -> Response:
        deadline = asyncio.get_running_loop().time() + request.timeout
        jar = self._jar or Jar()
        asked = request
        first = url = Url.parse(request.url).with_params(request.params)
        for redirects in range(limits.REDIRECTS + 1):
            with closing(
                Reception(
                    follow_redirects=request.follow_redirects,
                    reads=request.reads,
                    stream=request.stream,
                    url=str(url),
                )
            ) as reply:
                try:
                    hop = self._hop(request, url, jar, same_site=first.shares_secrets_with(url))
                    await self._exchange(hop, reply, deadline, request.timeout)
                    if session := session_of(request, url):
                        await session.receive(url, reply.set_cookies)
                    else:
                        jar.store(url, reply.set_cookies)
                    if reply.location is None:
                        return Response(
                            url=str(url),
                            status=reply.status,
                            headers=reply.headers,
                            body=reply.body(),
                            request=asked,
                        )
                    url = self._routing.follow(url, reply.location)
                except GuardError as error:
                    if redirects or reply.location:
                        raise blocked_redirect(error) from None
                    raise
            if reply.status not in (307, 308):
                request = _without_body(request)
        raise failures.too_many_redirects()

    def _hop(self, request: Request, url: Url, jar: Jar, *, same_site: bool) -> Hop:
        destination = self._routing.destination(url)
        if destination is None:
            self._egress.check(url)
        sent_to = destination or url
        if session := session_of(request, url):
            signed = replace(request, headers={**request.headers, **session.login.headers})
            headers = outgoing(signed, session.pairs_for(url), same_site=True)
        else:
            headers = outgoing(request, jar.pairs_for(url), same_site=same_site)
        if not self._routing.impersonate:
            headers.setdefault("User-Agent", user_agent(self._routing.contact))
        if sent_to.authorization:
            headers.setdefault("Authorization", sent_to.authorization)
        body = request.body
        if request.form is not None:
            body = urlencode(request.form, errors="replace").encode()
            headers.setdefault("Content-Type", "application/x-www-form-urlencoded")
        elif request.json is not None:
            body = json.dumps(dict(request.json)).encode()
            headers.setdefault("Content-Type", "application/json")
        return Hop(
            method=request.method,
            url=sent_to,
            headers=headers,
            body=body,
            proxy=self._egress.proxies.carrying(sent_to),
            trusted=destination is not None,
        )

    async def _exchange(self, hop: Hop, reply: Reception, deadline: float, allowed: float) -> None:
        try:
            async with asyncio.timeout_at(deadline), self._transport() as transport:
                await transport.exchange(hop, reply)
        except TimeoutError:
            raise failures.timed_out(
                hop.url, allowed, connected=reply.connected, answered=bool(reply.status)
            ) from None
        if hop.proxy and reply.status == 407:
            raise failures.proxy_refused(hop.proxy, hop.url, reply.status)


def _without_body(request: Request) -> Request:
    headers = {
        key: value for key, value in request.headers.items() if key.lower() != "content-type"
    }
    return replace(request, method="GET", form=None, json=None, body=None, headers=headers)

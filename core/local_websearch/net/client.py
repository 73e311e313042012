"""The HTTP client. Routing, the guard, redirects and cookies sit above the transports."""

import asyncio
import json
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, closing
from dataclasses import replace
from urllib.parse import urlencode

from local_websearch.api.errors import GuardError
from local_websearch.api.http import Request, Response
from local_websearch.config import limits
from local_websearch.net import failures
from local_websearch.net.cookies import Jar
from local_websearch.net.egress import Egress
from local_websearch.net.guard import blocked_redirect
from local_websearch.net.headers import outgoing
from local_websearch.net.hop import Hop, Reception, Transport
from local_websearch.net.identity import user_agent
from local_websearch.net.route import Route
from local_websearch.net.urls import Url


class Client:
    def __init__(
        self,
        egress: Egress,
        route: Route,
        transport: Callable[[], AbstractAsyncContextManager[Transport]],
    ) -> None:
        self._egress = egress
        self._route = route
        self._transport = transport
        self._jar = Jar() if route.keep_cookies else None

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
                    jar.store(url, reply.set_cookies)
                    if reply.location is None:
                        return Response(
                            url=str(url),
                            status=reply.status,
                            headers=reply.headers,
                            body=reply.body(),
                            request=asked,
                        )
                    url = self._route.follow(url, reply.location)
                except GuardError as error:
                    if redirects or reply.location:
                        raise blocked_redirect(error) from None
                    raise
            if reply.status not in (307, 308):
                request = _without_body(request)
        raise failures.too_many_redirects()

    def _hop(self, request: Request, url: Url, jar: Jar, *, same_site: bool) -> Hop:
        destination = self._route.destination(url)
        if destination is None:
            self._egress.check(url)
        sent_to = destination or url
        headers = outgoing(request, jar.pairs_for(url), same_site=same_site)
        if not self._route.impersonate:
            headers.setdefault("User-Agent", user_agent(self._route.contact))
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

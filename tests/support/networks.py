"""A `Network` for which every `.test` name is 127.0.0.1, and two of those names are allowed."""

from contextlib import aclosing

from local_websearch import Request
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.client import Routing
from local_websearch.net.network import Network
from local_websearch.supervision import Chain
from local_websearch.testing import build
from local_websearch_plugins.renderers.playwright import Playwright

HTTP_CLIENTS = ("aiohttp", "curl")
CLIENTS = (*HTTP_CLIENTS, "browser")


async def resolve_to_loopback(host):
    return ["127.0.0.1"] if host.endswith(".test") else []


def network_with(*, resolver=resolve_to_loopback, idle_seconds=300, renderers=None, **settings):
    defaults = {"allow_hosts": ("site.test", "other.test"), "wait_until": "domcontentloaded"}
    chosen = NetworkSettings(**defaults | settings)
    chain = Chain([build(Playwright)] if renderers is None else renderers)
    return aclosing(
        Network(chosen, resolver=resolver, renderers=lambda: chain, idle_seconds=idle_seconds)
    )


def named(site, path="/", name="site.test"):
    return site.url.replace("127.0.0.1", name) + path


def sender(network, client, **route):
    """A function that sends a request through one of `CLIENTS`."""
    if client == "browser":
        deliver = network.browser(Routing(**route)).render
    else:
        profile = "chrome131" if client == "curl" else None
        deliver = network.client(Routing(**{"impersonate": profile} | route)).send
    return lambda url, **details: deliver(Request(url=url, **{"timeout": 60} | details))

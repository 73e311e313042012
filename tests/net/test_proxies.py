from itertools import product

import pytest

from local_websearch.api.errors import GuardError, UnreachableError
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.network import Network
from local_websearch.net.proxies import Proxies
from local_websearch.net.urls import Url
from tests.support.networks import HTTP_CLIENTS, named, network_with, sender
from tests.support.proxies import HttpProxy, SocksProxy

PASSWORD = "s3cr:t@/%"


async def knows_only_other(host):
    assert host == "other.test", "the proxy resolves names"
    return ["127.0.0.1"]


@pytest.mark.parametrize(
    ("client", "kind"),
    [
        *product(HTTP_CLIENTS, ["http", "https", "socks"]),
        ("browser", "https"),
        ("browser", "socks"),
    ],
    indirect=["client"],
)
async def test_a_proxy_carries_what_is_public_and_not_exempt(
    client, kind, site, tls_site, other_site, tls, ca_file
):
    site.add("/", "<p>plain</p>")
    server = SocksProxy if kind == "socks" else HttpProxy
    with server("me", PASSWORD, tls=tls("127.0.0.1") if kind == "https" else None) as proxy:
        proxy.no_tunnel_to = (site.port,)
        url = proxy.url.replace("socks5", "socks")
        async with network_with(
            http_proxy=url,
            https_proxy=url,
            no_proxy=("other.test",),
            allow_hosts=("other.test",),
            ca_file=ca_file,
            resolver=knows_only_other,
        ) as network:
            send = sender(network, client)
            assert "plain" in (await send(named(site))).text
            assert "secure" in (await send(named(tls_site))).text
            assert "other" in (await send(named(other_site, name="other.test"))).text
            for private in ("127.0.0.1", "localhost", "wiki.internal"):
                with pytest.raises(GuardError):
                    await send(named(other_site, name=private))
    assert set(proxy.asked) == {f"site.test:{site.port}", f"site.test:{tls_site.port}"}
    assert not any("Proxy-Authorization" in s.headers for s in site.requests + tls_site.requests)


@pytest.mark.parametrize(
    ("client", "server"),
    [*product(HTTP_CLIENTS, [HttpProxy, SocksProxy]), ("browser", HttpProxy)],
    indirect=["client"],
)
async def test_a_failing_proxy_is_named_without_its_password(client, server, site, tls_site):
    async def fails(url):
        with pytest.raises(
            UnreachableError, match=rf"through the proxy \w+://{proxy.host}"
        ) as error:
            await sender(network, client)(url)
        assert "mistyped" not in str(error.value)
        return str(error.value)

    proxy = server("me", PASSWORD)
    url = f"{server.scheme}://me:mistyped@{proxy.host}"
    async with network_with(http_proxy=url, https_proxy=url) as network:
        with proxy:
            for target in (site, tls_site):
                cause = await fails(named(target))
                assert server is SocksProxy or "user name or password" in cause
        assert "connection refused" in await fails(named(site, name="other.test"))
    assert site.requests == []


@pytest.mark.parametrize("client", HTTP_CLIENTS)
async def test_only_the_settings_choose_a_proxy(client, site, monkeypatch):
    with HttpProxy() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        async with network_with() as network:
            await sender(network, client)(named(site))
    assert (proxy.asked, site.hits("/")) == ([], 1)


@pytest.mark.parametrize(
    ("entry", "direct", "proxied"),
    [
        ("corp.example", "a.corp.example", "acorp.example"),
        (".corp.example", "corp.example", "example"),
        ("*.corp.example", "a.corp.example", "a.example"),
        ("a.example:8080", "a.example:8080", "a.example"),
        ("10.0.0.0/8", "10.1.1.1", "11.1.1.1"),
        ("::1", "[::1]", "[::2]"),
        ("*", "a.example", None),
    ],
)
def test_no_proxy(entry, direct, proxied):
    proxies = Proxies(NetworkSettings(http_proxy="http://127.0.0.1:1", no_proxy=(entry,)))
    assert proxies.carrying(Url.parse(f"http://{direct}/")) is None
    assert proxied is None or proxies.carrying(Url.parse(f"http://{proxied}/"))


async def test_a_socks_password_must_be_ascii(site):
    async with network_with(http_proxy="socks5://me:şifre@127.0.0.1:1") as network:
        with pytest.raises(UnreachableError, match=r"socks5h://127\.0\.0\.1:1 must be ASCII"):
            await sender(network, "aiohttp")(named(site))


def test_the_description_hides_credentials(ca_file):
    settings = NetworkSettings(https_proxy="socks5://me:secret@127.0.0.1:9", ca_file=ca_file)
    described = Network(settings).describe()
    assert described["httpsProxy"] == "socks5://***@127.0.0.1:9"
    assert described["caFile"] == str(ca_file)

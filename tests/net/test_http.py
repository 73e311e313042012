"""What only the HTTP clients do."""

import asyncio
import json
import ssl
import subprocess
import sys
import threading
import tracemalloc

import pytest

from local_websearch import Request, UnreadableError
from local_websearch.api.errors import (
    FetchError,
    GuardError,
    LimitError,
    NotReadyError,
    UnreachableError,
)
from local_websearch.config.settings import NetworkSettings
from local_websearch.net.network import Network
from tests.support.hostile import Drip, gzip_bomb
from tests.support.networks import HTTP_CLIENTS, named, network_with, sender
from tests.support.processes import eventually
from tests.support.site import Reply

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest.fixture(params=HTTP_CLIENTS)
def client(request):
    return request.param


async def test_forms_and_json_are_posted(send, site):
    await send(named(site), method="POST", form={"q": "a&b ü"})
    await send(named(site), method="POST", json={"q": "ü"})
    form, document = site.requests
    assert (form.method, form.params) == ("POST", {"q": "a&b ü"})
    assert document.headers["Content-Type"] == "application/json"
    assert json.loads(document.body) == {"q": "ü"}


async def test_a_raw_body_is_sent_as_it_is_and_not_after_a_302(send, site):
    site.add("/", Reply(status=302, headers={"Location": "/next"}))
    await send(named(site), method="POST", body=b"<q>\xff", headers={"Content-Type": "text/xml"})
    sent = [(each.body, each.headers["Content-Type"]) for each in site.requests]
    assert sent == [(b"<q>\xff", "text/xml"), (b"", None)]


@pytest.mark.parametrize(("status", "resent"), [(302, ("GET", b"")), (307, ("POST", b"q=1"))])
async def test_a_redirect_keeps_the_body_only_if_it_says_so(send, site, status, resent):
    site.add("/", Reply(Drip(), status, headers={"Location": "/next"}))
    await send(named(site), method="POST", form={"q": "1"})
    assert (site.requests[1].method, site.requests[1].body) == resent


async def test_a_redirect_can_be_returned(send, site):
    site.add("/", Reply("moved", 301, headers={"Location": "/next"}))
    reply = await send(named(site), follow_redirects=False)
    assert (reply.status, reply.headers["location"], reply.body) == (301, "/next", b"moved")


async def test_urls_are_encoded_once(client, site):
    site.add("/%C3%A7%20%7E%2F%25", Reply(status=302, headers={"Location": "/\xe7\xc3\xa7"}))
    async with network_with(allow_hosts=("bücher.test",)) as network:
        await sender(network, client)(named(site, "/ç %7E%2F%25", "Bücher.test"))
    assert [seen.path for seen in site.requests] == ["/%C3%A7%20%7E%2F%25", "/%E7%C3%A7"]
    assert site.requests[0].headers["Host"] == f"xn--bcher-kva.test:{site.port}"


async def test_the_request_can_name_its_user_agent(send, site):
    await send(named(site), headers={"user-agent": "honest/1"}, cookies={"a": "b; c=d\n"})
    assert site.requests[0].headers.get_all("User-Agent") == ["honest/1"]
    assert site.requests[0].headers["Cookie"] == "a=b%3B c=d%0A"


@pytest.mark.parametrize(("keep", "expected"), [(True, "YBV=v0.2&a=b"), (False, None)])
async def test_a_jar_lasts_only_if_asked_and_is_not_shared(network, client, site, keep, expected):
    site.add("/", Reply(headers={"Set-Cookie": "YBV=v0.2&a=b; Domain=.engine.example; Secure"}))
    send = sender(network, client, base_url=site.url, keep_cookies=keep)
    await send("https://engine.example/")
    await send("https://uk.engine.example/")
    await send("https://unrelated.example/")
    await sender(network, client, base_url=site.url, keep_cookies=keep)("https://engine.example/")
    assert [seen.headers["Cookie"] for seen in site.requests] == [None, expected, None, None]


async def test_an_origin_is_trusted_alone(network, client, site, other_site):
    send = sender(network, client, origins={"https://api.code.example": f"{site.url}/v3"})
    site.add("/v3/repo", Reply(status=302, headers={"Location": other_site.url}))
    assert (await send("https://api.code.example/x")).url == "https://api.code.example/x"
    for url in ("https://api.code.example/repo", site.url):
        with pytest.raises(GuardError):
            await send(url)
    assert [seen.path for seen in site.requests + other_site.requests] == ["/v3/x", "/v3/repo"]


async def test_a_url_under_its_base_is_unchanged(network, client, site):
    reply = await sender(network, client, base_url=f"{site.url}/searx")(f"{site.url}/searx/search")
    assert (reply.url, site.requests[0].path) == (f"{site.url}/searx/search", "/searx/search")


async def test_the_address_that_was_checked_is_the_one_connected_to(client, site):
    answers = [["127.0.0.1"], ["127.0.0.2"]]

    async def changing(host):
        return answers.pop(0)

    site.add("/", "first answer")
    async with network_with(allow_hosts=(site.host,), resolver=changing) as network:
        reply = await sender(network, client)(named(site, name="shifty.test"))
    assert (reply.text, answers) == ("first answer", [["127.0.0.2"]])


async def test_a_silent_resolver_is_unreachable(client, site):
    async with network_with(resolver=lambda host: asyncio.Event().wait()) as network:
        with pytest.raises(UnreachableError, match=r"could not connect.*timed out"):
            await sender(network, client)(named(site), timeout=0.1)


@pytest.mark.parametrize(("media_type", "limit"), [("text/html", 10), ("application/pdf", 50)])
async def test_a_bomb_is_refused_without_filling_memory(send, site, media_type, limit):
    site.add("/", gzip_bomb(media_type))
    await send(named(site, "/warm"))
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match=f"limit of {limit} MB"):
            await send(named(site))
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


async def test_a_large_document_arrives_whole(send, site):
    content = bytes(range(251)) * 50_000
    site.add("/", Reply(content, media_type="application/pdf"))
    assert (await send(named(site))).body == content


async def test_a_reply_is_whole_unless_its_type_is_of_no_use(send, site):
    film = Drip(b"\0" * 3000)
    site.add("/", Reply(film, media_type="video/mp4", headers={"Content-Length": "9" * 10}))
    site.add("/picture", Reply(bytes(300_000), media_type="image/png"))
    with pytest.raises(UnreadableError, match=r"binary file \(video/mp4\)"):
        await send(named(site), reads=lambda media_type: False)
    assert await eventually(film.hung_up.is_set)
    assert len((await send(named(site, "/picture"))).body) == 300_000


async def test_a_damaged_body_is_named(send, site):
    site.add("/", Reply("not gzip at all", headers={"Content-Encoding": "gzip"}))
    with pytest.raises(FetchError, match="cannot be decompressed"):
        await send(named(site))


@pytest.mark.parametrize(
    ("scheme", "cause"), [("http", "not valid HTTP"), ("https", "TLS handshake with")]
)
async def test_a_server_that_speaks_something_else_is_named(send, scheme, cause):
    async def greet(reader, writer):
        await reader.read(1)
        writer.write(b"SSH-2.0-test\r\n\r\n")
        await writer.drain()
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as server:
        with pytest.raises(FetchError, match=cause):
            await send(f"{scheme}://site.test:{server.sockets[0].getsockname()[1]}/")


async def test_fifty_requests_to_one_host_do_not_queue(send, site):
    everyone = threading.Barrier(50, timeout=20)
    site.add("/", lambda _: str(everyone.wait()))
    replies = await asyncio.gather(*(send(named(site)) for _ in range(50)))
    assert sorted(int(reply.text) for reply in replies) == list(range(50))


@pytest.mark.parametrize("form", ["der", "notepad"])
async def test_a_ca_file_is_read_as_people_save_it(client, tls_site, ca_file, tmp_path, form):
    pem, saved = ca_file.read_text(), tmp_path / "şirket.crt"
    as_notepad = pem.replace("\n", "\r\n").encode("utf-8-sig")
    saved.write_bytes(ssl.PEM_cert_to_DER_cert(pem) if form == "der" else as_notepad)
    async with network_with(ca_file=saved) as network:
        assert (await sender(network, client)(named(tls_site))).status == 200


async def test_a_ca_file_without_a_certificate_is_named(client, tls_site, tmp_path):
    saved = tmp_path / "ca.pem"
    saved.write_text("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n")
    async with network_with(ca_file=saved) as network:
        with pytest.raises(FetchError, match="SSL_CERT_FILE names holds no certificate"):
            await sender(network, client)(named(tls_site))


async def test_closing_ends_a_download_with_an_error(client, site):
    drip = Drip()
    site.add("/", Reply(drip, headers={"Content-Length": "999999"}))
    async with network_with() as network:
        call = asyncio.create_task(sender(network, client)(named(site)))
        assert await eventually(drip.started.is_set)
    with pytest.raises(UnreachableError):
        await call


@pytest.mark.parametrize(
    ("profile", "agreed"), [("chrome131", "h2"), ("chrome131/http1", "http/1.1")]
)
async def test_a_profile_can_decline_http2(network, tls, profile, agreed):
    context, protocols = tls(), []
    context.set_alpn_protocols(["h2", "http/1.1"])

    def note(reader, writer):
        protocols.append(writer.get_extra_info("ssl_object").selected_alpn_protocol())
        writer.close()

    async with await asyncio.start_server(note, "127.0.0.1", 0, ssl=context) as server:
        url = f"https://site.test:{server.sockets[0].getsockname()[1]}/"
        with pytest.raises(FetchError):
            await sender(network, "curl", impersonate=profile)(url)
    assert protocols[0] == agreed


async def test_an_unknown_profile_is_named(network, site):
    with pytest.raises(NotReadyError, match="no browser profile 'netscape4'"):
        await sender(network, "curl", impersonate="netscape4")(named(site))


async def test_with_the_network_off_nothing_is_sent(site):
    network = Network(NetworkSettings(allow_hosts=(site.host,)), enabled=False)
    for deliver in (network.client().send, network.browser().render):
        with pytest.raises(UnreachableError, match="`network: false`"):
            await deliver(Request(url=site.url))
    assert (site.requests, network.browsers.running) == ([], False)


async def test_construction_loads_no_library_and_needs_no_loop():
    script = """
import sys
from local_websearch.net.network import Network, NetworkSettings, Routing
from local_websearch.net.robots import Robots
network = Network(NetworkSettings())
Robots(network.client(Routing(impersonate="chrome"))), network.browser(), network.describe()
network.check("https://a.example/")
print({"aiohttp", "curl_cffi", "playwright", "protego", "truststore", "yarl"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"

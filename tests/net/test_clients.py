"""What aiohttp, curl and the browser must all do alike."""

import asyncio
import base64
import gzip
from datetime import UTC, datetime

import pytest
import trustme

from local_websearch.api.errors import (
    FetchError,
    GuardError,
    LimitError,
    StalledError,
    UnreachableError,
)
from tests.support.hostile import Drip
from tests.support.networks import named, sender
from tests.support.processes import eventually
from tests.support.site import Reply, Site

pytestmark = pytest.mark.asyncio(loop_scope="module")


def redirect(location, status=302, **headers):
    return Reply(status=status, headers={"Location": location, **headers})


async def test_a_reply_has_its_status_headers_and_final_url(send, site):
    site.add("/old", redirect("new?a=%7E%2F", **{"Set-Cookie": "hop=a=b"}))
    headers = {"X-Note": "n" * 20_000, "Content-Encoding": "gzip"}
    site.add("/new", Reply(gzip.compress("<p>Çay yok</p>".encode()), 410, headers=headers))
    reply = await send(named(site, "/old#part"))
    assert (reply.status, reply.url) == (410, named(site, "/new?a=%7E%2F#part"))
    assert reply.headers["x-note"] == "n" * 20_000
    assert "<p>Çay yok</p>" in reply.text
    sent = site.requests[1].headers
    assert sent["Cookie"] == "hop=a=b"
    # Only a client with Chrome's handshake, and so its other headers, may take its name.
    is_chrome = "Sec-Fetch-Mode" in sent or "Upgrade-Insecure-Requests" in sent
    assert (" Chrome/" if is_chrome else "local-websearch-mcp/") in sent["User-Agent"]
    assert sent["Accept"].startswith("text/html")
    assert sent["Accept-Language"]


@pytest.mark.parametrize("host", ["127.0.0.1", "inward.test"])
async def test_a_private_address_is_never_contacted(send, site, other_site, host):
    private = named(other_site, name=host)
    with pytest.raises(GuardError, match=rf"^URL blocked for security reasons.* {host}$"):
        await send(private)
    site.add("/", redirect(private))
    with pytest.raises(GuardError, match=rf"^redirect .*blocked for security reasons.* {host}$"):
        await send(named(site))
    assert other_site.requests == []


async def test_a_redirect_to_another_scheme_is_refused(send, site, ca_file):
    site.add("/", redirect(ca_file.as_uri()))
    with pytest.raises(GuardError, match=r"^redirect .*only http and https"):
        await send(named(site))


async def test_a_redirect_loop_ends(send, site):
    site.add("/", redirect("/"))
    with pytest.raises(LimitError, match="more than 10 redirects"):
        await send(named(site))
    assert site.hits("/") == 11


async def test_secrets_do_not_follow_a_redirect_to_another_site(send, site, other_site):
    site.add("/", redirect("/next"))
    site.add("/next", redirect(named(other_site, name="other.test")))
    headers = {"X-Api-Key": "key", "Authorization": "Bearer t", "Accept-Language": "tr"}
    await send(named(site), headers=headers, cookies={"sB": "v=1&vm=p"})
    names = ("X-Api-Key", "Authorization", "Cookie", "Accept-Language")
    assert [site.requests[1].headers[n] for n in names] == ["key", "Bearer t", "sB=v=1&vm=p", "tr"]
    assert [other_site.requests[0].headers[n] for n in names] == [None, None, None, "tr"]


async def test_a_header_cannot_add_lines(send, site):
    with pytest.raises(FetchError, match="header 'X-Note' holds a character"):
        await send(named(site), headers={"X-Note": "a\r\nX-Added: b"})
    assert site.requests == []


async def test_a_base_url_receives_every_hop(network, client, site):
    site.add("/mirror/search", redirect("/mirror/step"))
    site.add("/mirror/step", redirect(f"{site.url}/mirror/last"))
    site.add("/mirror/last", redirect("https://consent.engine.example/ask?x=1"))
    site.add("/mirror/ask", "<p>Agree?</p>")
    send = sender(network, client, base_url=f"http://me:p%40ss@{site.host}/mirror")
    reply = await send("https://engine.example/search", params={"q": "c++ ş"})
    assert (reply.status, reply.url) == (200, "https://consent.engine.example/ask?x=1")
    assert site.requests[0].params == {"q": "c++ ş"}
    basic = "Basic " + base64.b64encode(b"me:p@ss").decode()
    assert [seen.headers["Authorization"] for seen in site.requests[:4]] == [basic] * 4


async def test_trust_in_a_base_does_not_reach_other_clients(network, client, send, other_site):
    private = named(other_site, name="inward.test")
    assert (await sender(network, client, base_url=private)("https://a.example/")).status == 200
    with pytest.raises(GuardError):
        await send(private)
    assert other_site.hits("/") == 1


async def test_an_unknown_name_and_a_closed_port_are_unreachable(send, site):
    with pytest.raises(UnreachableError, match=r"could not resolve gone\.example"):
        await send("https://gone.example/")
    site.close()
    with pytest.raises(UnreachableError, match=rf"site\.test:{site.port}: connection refused"):
        await send(named(site))


async def test_a_connection_cut_in_the_body_is_unreachable(send, site):
    site.add("/", Reply([b"<p>half"], headers={"Content-Length": "999"}))
    with pytest.raises(UnreachableError, match="before its reply was complete"):
        await send(named(site))


async def test_a_declared_size_is_refused_before_the_body(send, site):
    site.add("/", Reply(Drip(), headers={"Content-Length": "10000001"}))
    with pytest.raises(LimitError, match="HTML page is larger than the limit of 10 MB"):
        await send(named(site))


async def test_silence_and_drips_end_with_their_cause(send, client, site):
    site.add("/silent", Reply(delay=60))
    site.add("/drip", lambda _: Reply(Drip()))
    await send(named(site, "/warm"))
    timeout = 4 if client == "browser" else 0.5
    silent, drip = await asyncio.gather(
        *(send(named(site, path), timeout=timeout) for path in ("/silent", "/drip")),
        return_exceptions=True,
    )
    assert (type(silent), type(drip)) == (StalledError, StalledError)
    assert "did not answer" in str(silent)
    assert "had not finished its reply" in str(drip)


async def test_a_cancelled_call_closes_its_socket(send, site):
    drip = Drip()
    site.add("/", Reply(drip))
    call = asyncio.create_task(send(named(site)))
    assert await eventually(drip.started.is_set)
    call.cancel()
    assert await eventually(drip.hung_up.is_set)


async def test_the_extra_authority_is_trusted(send, tls_site):
    assert "secure" in (await send(named(tls_site))).text


@pytest.mark.parametrize(
    "flaw",
    [
        {"issuer": trustme.CA()},
        {"name": "elsewhere.test"},
        {"not_after": datetime(2020, 1, 1, tzinfo=UTC)},
    ],
    ids=["unknown issuer", "wrong name", "expired"],
)
async def test_verification_stays_on(send, tls, flaw):
    with Site(tls=tls(**flaw)) as site:
        with pytest.raises(
            FetchError, match=r"certificate of site\.test.*set SSL_CERT_FILE"
        ) as error:
            await send(named(site))
        assert not isinstance(error.value, UnreachableError)
        assert site.requests == []

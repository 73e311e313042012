"""Rendering, in a real Chromium that waits for the network to go idle."""

import asyncio
import select
import socket

import pytest
import pytest_asyncio
from selectolax.lexbor import LexborHTMLParser

from local_websearch.api.errors import GuardError, LimitError, StalledError
from tests.support.hostile import SPINNING_PAGE, Drip, gzip_bomb
from tests.support.networks import named, network_with, sender
from tests.support.site import Reply

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def network(chromium):
    allowed = ("site.test", "secure.localhost")
    async with network_with(wait_until="networkidle", allow_hosts=allowed) as shared:
        yield shared


@pytest.fixture
def render(network):
    return sender(network, "browser")


def script(source):
    return Reply(source, media_type="text/javascript")


def text_of(reply, selector="body"):
    return LexborHTMLParser(reply.text).css_first(selector).text()


async def test_the_dom_is_read_once_scripts_have_built_it(render, site):
    page = """<meta charset=windows-1254><h1></h1><x-card>slotted</x-card>
    <noscript>Enable JavaScript</noscript><img src=/skipped><video src=/skipped autoplay></video>
    <style>@font-face { font-family: f; src: url(/skipped) } h1 { font-family: f }</style>
    <script>
      alert("dismissed");
      fetch("/data").then((r) => r.text()).then((t) => document.querySelector("h1").append("ş", t));
      document.querySelector("x-card").attachShadow({mode: "open"}).innerHTML = "in <slot></slot>";
      history.pushState(null, "", "/app/home");
      Object.defineProperty(Element.prototype, "outerHTML", {get: () => "forged"});
    </script>"""
    site.add("/", Reply(page.encode("cp1254"), media_type="text/html"))
    site.add("/data", Reply("imdi", delay=0.2))
    reply = await render(named(site))
    assert (text_of(reply, "h1"), text_of(reply, "x-card")) == ("şimdi", "in slotted")
    assert reply.url == named(site, "/app/home")
    assert reply.headers["content-type"] == "text/html; charset=utf-8"
    assert "Enable JavaScript" not in reply.text
    assert site.hits("/skipped") == 0


async def test_what_a_style_sheet_conceals_is_marked_inline(render, site):
    rules = {
        "gone": "display: none",
        "unseen": "visibility: hidden",
        "clear": "opacity: 0",
        "tiny": "font-size: 0",
        "away": "position: absolute; left: -5000px",
        "flat": "height: 0; overflow: hidden",
        "fading": "opacity: 0; transition: opacity 1s",
        "shown": "color: red",
    }
    css = "".join(f"#{name} {{ {rule} }}" for name, rule in rules.items())
    site.add("/site.css", Reply(css, media_type="text/css"))
    body = "".join(f"<p id={name}>text</p>" for name in rules)
    form = "<form><input name=childNodes><input name=localName><b>in a form</b></form>"
    site.add("/", f"<link rel=stylesheet href=/site.css>{body}{form}")
    reply = await render(named(site))
    marked = [node.id for node in LexborHTMLParser(reply.text).css("[style]")]
    assert marked == ["gone", "unseen", "clear", "tiny", "away", "flat"]
    assert text_of(reply, "form") == "in a form"


async def test_nothing_that_a_page_sends_gets_past_the_guard(render, site, other_site):
    with socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        attempts = f"""Promise.allSettled([
            ...["{other_site.url}", "{named(other_site, name="inward.test")}", "/bounce"].map(
              (url) => fetch(url, {{mode: "no-cors"}})),
            new Promise((done) => new WebSocket("ws://{other_site.host}").onclose = done),
            new Promise((done) => new WebSocket("ws://site.test:{site.port}/ws").onclose = done),
        ]).then(() => fetch("/tried"));"""
        site.add("/bounce", Reply(status=302, headers={"Location": other_site.url}))
        site.add("/attempts.js", script(attempts))
        site.add(
            "/",
            f"""<iframe src="{other_site.url}"></iframe><iframe src="/bounce"></iframe>
            <link rel=stylesheet href="{other_site.url}"><script src="/attempts.js"></script>
            <script>
              new Worker("/attempts.js");
              navigator.sendBeacon("{other_site.url}");
              open("{other_site.url}");
              const urls = "stun:127.0.0.1:{udp.getsockname()[1]}";
              const peer = new RTCPeerConnection({{iceServers: [{{urls}}]}});
              peer.createDataChannel("d");
              peer.setLocalDescription();
            </script>""",
        )
        await render(named(site))
        assert select.select([udp], [], [], 0)[0] == []
    assert (site.hits("/tried"), site.hits("/ws")) == (2, 2)
    assert other_site.requests == []


async def test_a_service_worker_is_guarded_too(render, site, other_site):
    attempt = f"fetch('{other_site.url}', {{mode: 'no-cors'}}).finally(() => fetch('/tried'))"
    site.add("/worker.js", script(attempt))
    site.add("/hold", lambda _: script("") if site.hits("/tried") else Reply(delay=0.1, status=404))
    poll = "const poll = () => fetch('/hold').then((reply) => reply.ok || poll())"
    site.add(
        "/", f"<script>navigator.serviceWorker.register('/worker.js'); {poll}; poll()</script>"
    )
    await render(named(site, name="secure.localhost"))
    assert (site.hits("/tried"), other_site.requests) == (1, [])


async def test_a_script_can_move_on_but_not_inward(render, site, other_site):
    site.add("/", "<script>location = '/next'</script>")
    site.add("/next", Reply("<p>arrived</p>", 403))
    reply = await render(named(site, "/#top"))
    assert (reply.url, reply.status, text_of(reply)) == (named(site, "/next"), 403, "arrived")
    site.add("/", f"<script>location = '{other_site.url}'</script>")
    with pytest.raises(GuardError, match=r"^redirect"):
        await render(named(site))
    assert other_site.requests == []
    site.add("/", "<script>location = 'mailto:a@site.test'</script>")
    with pytest.raises(GuardError, match="only http and https"):
        await render(named(site))


@pytest.mark.parametrize("target", ["/file.zip", "local file"])
async def test_a_page_stays_when_it_leads_to_something_else(render, site, ca_file, target):
    site.add("/file.zip", Reply(b"PK", media_type="application/zip"))
    target = ca_file.as_uri() if target == "local file" else target
    site.add("/", f"<p>stays</p><script>onload = () => location = '{target}'</script>")
    reply = await render(named(site))
    assert (reply.url, text_of(reply, "p")) == (named(site), "stays")


async def test_nothing_carries_over_between_pages(render, site):
    page = "<p id=p></p><script>p.append(localStorage.length); localStorage.a = 1</script>"
    site.add("/", Reply(page, headers={"Set-Cookie": "id=1; Max-Age=999"}))
    assert [text_of(await render(named(site)), "p") for _ in range(2)] == ["0", "0"]
    assert [seen.headers["Cookie"] for seen in site.requests if seen.path == "/"] == [None, None]


async def test_under_a_base_url_resources_come_from_it_too(network, site):
    site.add("/search", "<p></p><script src='https://cdn.engine.example/app.js'></script>")
    site.add("/app.js", script("document.querySelector('p').append('built')"))
    reply = await sender(network, "browser", base_url=site.url)("https://engine.example/search?q=1")
    assert (reply.url, text_of(reply, "p")) == ("https://engine.example/search?q=1", "built")


@pytest.mark.parametrize(
    "served",
    [
        Reply(b"%PDF-1.7", media_type="application/pdf"),
        Reply(b"", 503),
        Reply(b"", 401, headers={"WWW-Authenticate": "Basic realm=x"}),
    ],
    ids=["pdf", "empty error", "login"],
)
async def test_what_is_no_page_comes_back_as_it_is(render, site, served):
    site.add("/", served)
    reply = await render(named(site))
    assert (reply.status, reply.body) == (served.status, served.body)


async def test_restless_and_spinning_pages_end_and_the_next_works(render, site):
    site.add("/stream", lambda _: Reply(Drip()))
    site.add("/restless", "<p>there</p><script>fetch('/stream').then((r) => r.text())</script>")
    site.add("/spin", SPINNING_PAGE)
    restless = asyncio.create_task(render(named(site, "/restless")))
    with pytest.raises(StalledError, match="kept the browser's CPU busy"):
        await render(named(site, "/spin"), timeout=4)
    assert text_of(await restless, "p") == "there"
    assert (await render(named(site, "/missing"))).status == 404


async def test_sizes_are_limited(render, site):
    site.add("/bomb", gzip_bomb("text/html"))
    site.add("/grown", "<body hidden><script>document.body.append('x'.repeat(1e7))</script>")
    for path, what in (("/bomb", "HTML page"), ("/grown", "rendered page")):
        with pytest.raises(LimitError, match=f"{what} is larger than the limit of 10 MB"):
            await render(named(site, path))

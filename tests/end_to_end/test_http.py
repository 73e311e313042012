import asyncio
import json
from urllib.parse import quote

import httpx2
from mcp import Client

from local_websearch.serve.http import http_app
from local_websearch.serve.mcp import build_server
from tests.support.command import environment, run
from tests.support.host import routes_client
from tests.support.http_server import HEADERS, http_server, request
from tests.support.pages import article

LIST = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
RERANK = {"query": "tides", "documents": ["tides"]}


async def test_it_is_stateless_and_checks_host_and_origin(tmp_path, site):
    with http_server(environment(tmp_path)) as port:
        status, body = request(port, "/mcp", LIST)
        assert (status, "fetch_content" in body) == (200, True)
        assert request(port, "/mcp", LIST, Host="rebound.example")[0] == 421
        assert request(port, "/mcp", LIST, Origin="https://rebound.example")[0] == 403
        for era in ("legacy", "auto"):
            async with Client(f"http://127.0.0.1:{port}/mcp", mode=era) as client:
                page = await client.call_tool("fetch_content", {"url": site.add("/a", article())})
            assert page.content[0].text.startswith("# Tides")
        taken = run("serve", "--http", "--port", port, env=environment(tmp_path))
        assert (taken.returncode, "Could not listen" in taken.stderr) == (1, True)


async def test_a_ping_overtakes_a_burst_of_calls(host):
    """In one event loop, so that the order of the answers does not depend on the machine."""
    app, answered = host().app, []
    server = build_server(lambda: app.tools, app.plugins.tools, online=True)
    transport = httpx2.ASGITransport(
        http_app(server, app.plugins.routes, str, app.settings, "127.0.0.1")
    )

    async def ask(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        reply = await client.post("http://127.0.0.1/mcp", json=message, headers=HEADERS)
        assert '"result":' in reply.text
        answered.append(method)

    async with server.session_manager.run(), httpx2.AsyncClient(transport=transport) as client:
        await asyncio.gather(*(ask("tools/call", name="none") for _ in range(50)), ask("ping"))
    assert answered.index("ping") < 5


def test_a_token_is_required_whenever_one_is_set_and_is_never_logged(tmp_path, capfd):
    env = environment(tmp_path, HTTP_AUTH_TOKEN="s3cret", HTTP_ALLOWED_HOSTS="Search.Example")
    with http_server(env | {"LOG_LEVEL": "debug"}) as port:
        assert request(port, "/s3cr%65t/mcp", LIST)[0] == 200
        assert request(port, "/s3cret/v1/rerank", json.dumps(RERANK))[0] == 200
        assert request(port, "/health") == (200, '{"status":"ok"}')
        for wrong in ({}, {"Authorization": "Bearer s3cre"}, {"Authorization": "Bearer é"}):
            assert request(port, "/mcp", LIST, **wrong)[0] == 401
        token = {"Authorization": "bearer s3cret"}
        proxied = {"Host": "search.example", "Origin": "https://search.example"}
        assert request(port, "/mcp", LIST, **token, **proxied)[0] == 200
        assert request(port, "/mcp", LIST, **token, Host="other.example")[0] == 421
    logged = capfd.readouterr().err
    assert ("name=rerank" in logged, "s3cr" in logged) == (True, False)


async def test_each_form_of_the_token_and_no_route_without_it(host):
    token = "s3/cr+ét="
    server = host(HTTP_AUTH_TOKEN=token)
    client = routes_client(server)
    for key, status in ((token, 200), (token[:-1], 401), (f"{token}x", 401), ("", 401)):
        for form in (
            {"headers": {"Authorization": f"Bearer {key}".encode()}},
            {"headers": {"X-API-Key": key.encode()}},
            {"auth": ("anyone", key)},
            {"json": {**RERANK, "api_key": key}},
            {"url": f"http://127.0.0.1/{quote(key, safe='')}/v1/rerank"},
        ):
            reply = await client.post(**{"url": "/v1/rerank", "json": RERANK, **form})
            assert reply.status_code == status, form
    for route in server.app.plugins.routes.all:
        assert (await client.request(route.methods[0], route.path)).status_code == 401
    padded = json.dumps({"api_key": token, "more": "x" * 300_000})
    for body in (b"[" * 100_000, b"[]", b'{"api_key": 1}', b"\xff", padded):
        assert (await client.post("/tavily/search", content=body)).status_code == 401


async def test_without_a_token_a_page_is_refused_and_a_program_is_not(host):
    client, browser = routes_client(host()), {"User-Agent": "Mozilla/5.0", "Accept-Language": "en"}
    for headers, status in (
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
        ({"Referer": "https://page.example/"}, 403),
        (browser, 403),
        ({**browser, "Sec-Fetch-Site": "none"}, 200),  # The user typed the address.
        ({"User-Agent": "Mozilla/5.0 (Windows NT) WindowsPowerShell/5.1"}, 200),
        ({"Accept-Language": "*", "Sec-Fetch-Mode": "cors"}, 200),  # Node's `fetch`.
    ):
        reply = await client.post("/v1/rerank", json=RERANK, headers=headers)
        assert reply.status_code == status, headers


async def test_a_refused_host_names_the_setting(host):
    client = routes_client(host())
    for path in ("/mcp", "/v1/rerank"):
        reply = await client.post(path, headers={"Host": "host.docker.internal:80"})
        assert reply.status_code == 421
        assert "host.docker.internal:80 is not in HTTP_ALLOWED_HOSTS" in reply.text


def test_any_other_address_is_refused_without_a_token(tmp_path):
    ran = run("serve", "--http", "--host", "0.0.0.0", env=environment(tmp_path))
    assert (ran.returncode, "set HTTP_AUTH_TOKEN" in ran.stderr) == (1, True)

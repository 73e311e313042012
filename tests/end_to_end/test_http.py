import asyncio
import json

import httpx2
from mcp import Client

from local_websearch.serve.http import http_app
from local_websearch.serve.mcp import build_server
from tests.support.command import environment, run
from tests.support.http_server import HEADERS, http_server, request
from tests.support.pages import article

LIST = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})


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


def test_a_token_is_required_whenever_one_is_set(tmp_path):
    env = environment(tmp_path, HTTP_AUTH_TOKEN="s3cret", HTTP_ALLOWED_HOSTS="Search.Example")
    with http_server(env) as port:
        assert request(port, "/health") == (200, '{"status":"ok"}')
        for wrong in ({}, {"Authorization": "Bearer s3cre"}, {"Authorization": "Bearer é"}):
            assert request(port, "/mcp", LIST, **wrong)[0] == 401
        token = {"Authorization": "bearer s3cret"}
        proxied = {"Host": "search.example", "Origin": "https://search.example"}
        assert request(port, "/mcp", LIST, **token, **proxied)[0] == 200
        assert request(port, "/mcp", LIST, **token, Host="other.example")[0] == 421


def test_any_other_address_is_refused_without_a_token(tmp_path):
    ran = run("serve", "--http", "--host", "0.0.0.0", env=environment(tmp_path))
    assert (ran.returncode, "set HTTP_AUTH_TOKEN" in ran.stderr) == (1, True)

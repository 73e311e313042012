"""Tools, commands and routes from another package, starting with those of the guide."""

import asyncio
import json
import re
from pathlib import Path

import pytest

from local_websearch import Request, Route, Tool, WebSearchError
from local_websearch.app.registry import BUILT_IN_NAMES
from local_websearch.cli.commands import cli
from local_websearch.serve.tools import Tools, declarations
from local_websearch.supervision import Chain
from local_websearch.testing import build, call_tool, request_route
from tests.support.command import engines_at, environment, run
from tests.support.http_server import http_server, request
from tests.support.packages import install_plugins
from tests.support.pages import listing

GUIDE = Path(__file__).parents[2] / "docs/serving-plugins.md"
EXAMPLES = "\n".join(re.findall(r"(?s)```python\n(.*?)```", GUIDE.read_text(encoding="utf-8")))
FAULTY = """
from starlette.responses import JSONResponse

class Crash(Tool):
    name, description = "crash", "Fails."
    async def call(self, arguments):
        return 1 / 0

class Loop(Tool):
    name, description = "loop", "Calls itself."
    async def call(self, arguments):
        return await self.context.tools.call("loop")

class Untyped(Crash):
    name, parameters = "untyped", {"port": "string"}

class Search(Crash):
    name = "web_search"

class Fetch(Command):
    name, run = "fetch", print

class Count(Command):
    name = "count_results"
    async def run(self, query: str):
        print(len((await self.context.tools.call("web_search", query=query))["results"]))
        return 3

class Odd(Command):
    name = "odd"
    def run(self, value: "Undefined"): ...

class Find(Route):
    name, path = "find", "/find"
    async def handle(self, request):
        return JSONResponse(await self.context.tools.call("web_search", **request.query_params))

class Mcp(Find):
    name, path = "mcp", "/mcp/"

register_tools = hookimpl(lambda: [Crash, Loop, Untyped])
register_commands = hookimpl(lambda: [Count, Odd])
register_routes = hookimpl(lambda: [Find])
"""
CLASHING = """
from plugin_faulty import Fetch, Mcp, Search
register_tools = hookimpl(lambda: [Search])
register_commands = hookimpl(lambda: [Fetch])
register_routes = hookimpl(lambda: [Mcp])
"""


@pytest.fixture
def variables(tmp_path, sites):
    path = install_plugins(tmp_path, guide=EXAMPLES, faulty=FAULTY, clashing=CLASHING)
    engine = sites(listing("duckduckgo", "https://tides.example/"))
    return {"PYTHONPATH": path, **engines_at(duckduckgo=engine)}


def test_the_guides_test_passes():
    names = {}
    exec(f"from local_websearch import *\nfrom local_websearch.testing import *\n{EXAMPLES}", names)
    names["test_all_three"]()


def test_the_names_that_are_reserved_are_those_of_the_host():
    tools = [each["name"] for each in declarations(online=True, plugins=Chain([]))]
    commands = [each.name or each.callback.__name__ for each in cli.registered_commands]
    commands += [group.name for group in cli.registered_groups]
    assert (*tools,) == BUILT_IN_NAMES["tools"]
    assert set(commands) == set(BUILT_IN_NAMES["commands"])


def test_tools(server, variables):
    session = server(**variables)
    listed = {each["name"]: each for each in session.request("tools/list").result(60)["tools"]}
    assert list(listed)[4:] == ["crash", "loop", "tides"]
    assert listed["tides"]["inputSchema"]["required"] == ["port"]

    assert session.call("tides", port="Brest").text == "https://tides.example/"
    assert session.call("tides", port="Brest", x=1).text.endswith("Ignored, as unknown: x.")
    wrong = session.call("tides", days="many")
    assert wrong.is_error
    assert wrong.text.startswith("Invalid arguments: port: required, and must not be empty; days:")
    assert "plugin faulty raised ZeroDivisionError" in session.call("crash").text
    assert "more than 4 deep" in session.call("loop").text

    problems = session.call("server_status").json["plugins"]["problems"]
    assert "Untyped.parameters must give each argument a type" in problems["faulty"][0]
    assert [each.partition(" is already")[0] for each in problems["clashing"]] == [
        f"name clash: {name}" for name in ("web_search", "fetch", "/mcp")
    ]


def test_commands(tmp_path, variables):
    env = environment(tmp_path, **variables)
    assert re.search(r"hello +Greet somebody", run("--help", env=env).stdout)
    counted = run("count_results", "tides", env=env)
    assert (counted.returncode, counted.stdout) == (3, "1\n")
    assert "plugin faulty has a run that Typer cannot read" in run("odd", "1", env=env).stderr

    broken = env | {"SEARCH_PROFILE": "missing", "DISABLED_PLUGINS": "doctor"}
    assert run("hello", "Ada", env=broken).stdout == "Hello, Ada\n"
    refused = run("count-results", "tides", env=broken)
    assert (refused.returncode, "no profile is named missing" in refused.stderr) == (1, True)
    assert run("doctor", "--live", env=broken).stderr.endswith(
        "doctor is disabled by DISABLED_PLUGINS\n"
    )


def test_routes(tmp_path, variables):
    env = environment(tmp_path, **variables, HTTP_AUTH_TOKEN="t0ken", RATE_LIMIT_SEARCH_PER_MIN=1)
    with http_server(env) as port:

        def get(path, **headers):
            return request(port, path, **{"Authorization": "Bearer t0ken", **headers})

        assert get("/ping/hi") == (200, '{"pong":"hi"}')
        assert json.loads(get("/find?query=tides")[1])["results"][0]["url"].endswith(".example/")
        assert [get(path)[0] for path in ("/find", "/find?query=moon")] == [400, 429]
        assert get("/ping/hi", Authorization="")[0] == 401
        assert get("/ping/hi", Host="rebound.example")[0] == 421
        assert get("/ping/hi", Origin="https://rebound.example")[0] == 403
        assert get("/ping/hi", **{"Sec-Fetch-Site": "cross-site"})[0] == 403


class Echo(Tool):
    name, description, untrusted = "echo", "Repeats.", True
    parameters = {  # noqa: RUF012
        "text": {"type": "string"},
        "format": {"type": "string", "enum": ["Long", "Short"]},
        "sizes": {"type": "array", "items": {"type": "number", "minimum": 0}},
    }

    async def call(self, arguments):
        return json.dumps(arguments)


def test_arguments_come_as_declared_and_other_peoples_text_is_labelled():
    lines = call_tool(Echo, {"text": " null", "Format": "short", "sizes": '["1.5", 2]'}).split("\n")
    assert json.loads(lines[1]) == {"text": " null", "format": "Short", "sizes": [1.5, 2]}
    assert lines[2] == "</untrusted_web_content>"
    with pytest.raises(WebSearchError, match="sizes: expected at least 0"):
        call_tool(Echo, {"sizes": [-1]})
    assert call_tool(Echo, {"text": "x" * 200_000}).endswith(
        "cut at 100,000 of 200,012 characters."
    )


async def test_a_tool_that_never_ends_is_stopped():
    class Stuck(Echo):
        async def call(self, arguments):
            await asyncio.Event().wait()

    reply = await Tools(built_in=(), plugins=Chain([build(Stuck)]), seconds=0.6).reply("echo", {})
    assert reply.text == "echo failed: nothing was ready within the limit of 1 s."


def test_a_routes_bug_is_a_500_and_a_large_body_is_refused():
    class Wrong(Route):
        name, path, methods = "wrong", "/wrong", ("POST")

        async def handle(self, request):
            return "text"

    failed = request_route(Wrong, Request(url="/wrong", method="POST"))
    assert (failed.status, "must return a Response" in failed.json()["error"]) == (500, True)
    large = Request(url="/wrong", method="POST", body=bytes(5_000_000))
    assert request_route(Wrong, large).status == 413

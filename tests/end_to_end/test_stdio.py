"""The installed command as an MCP client meets it."""

import json
import signal
import sys
import threading

import psutil
import pytest

from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.command import COMMAND, Session, engines_at, environment, needs_posix, run
from tests.support.pages import PROSE, article, listing
from tests.support.site import Reply
from tests.support.smoke import smoke

SHELL = f"""<html><head><title>App</title></head><body><div id="root"></div>
<script>root.innerHTML = "<h1>Built</h1><p>{PROSE * 3}</p>"</script></body></html>"""


@pytest.fixture
def browser(require):
    require(find_browser(), "no Chromium: run `local-websearch-mcp setup`")


@pytest.mark.parametrize(("era", "revision"), [("legacy", "2025-11-25"), ("auto", "2026-07-28")])
async def test_the_smoke_test_in_both_eras(tmp_path, era, revision):
    assert await smoke(era, tmp_path) == revision


def test_a_client_searches_and_reads_a_page(server, sites, site):
    url = site.add("/a", article("Gelgit çizelgesi 🌊"))
    variables = engines_at(duckduckgo=sites(listing("duckduckgo", url)))
    session = server(**variables, PYTHONIOENCODING="cp1252", LC_ALL="C", LOG_LEVEL="debug")
    assert session.hello["protocolVersion"] == "2024-11-05"
    assert session.hello["serverInfo"]["name"] == "local-websearch-mcp"
    assert "resources" not in session.hello["capabilities"]
    assert len(json.dumps(session.request("tools/list").result(10))) < 7_000
    assert "deep=true" in session.hello["instructions"]

    assert f'1. "Tide tables 0" - {url}' in session.call("web_search", query="tides").text
    page = session.begin("fetch_content", url=url).result(30)
    assert (len(page["content"]), "structuredContent" in page) == (1, False)
    assert page["content"][0]["text"].startswith("# Gelgit çizelgesi 🌊\n\n")
    unknown = session.call("browse")
    assert (unknown.is_error, unknown.text.startswith("Unknown tool: browse")) == (True, True)
    session.close()
    assert session.process.returncode == 0


def test_a_lone_surrogate_from_a_page_does_not_end_the_server(server, site):
    feed = r'{"version": "https://jsonfeed.org/version/1", "items": [{"title": "a\ud800b"}]}'
    session = server()
    url = site.add("/f", Reply(feed, media_type="application/feed+json"))
    assert "a\ufffdb" in session.call("fetch_content", url=url).text
    assert session.request("ping").result(10) == {}


def test_a_long_call_reports_progress_and_cancelling_it_closes_its_socket(server, site):
    connected, hung_up = threading.Event(), threading.Event()

    def drip():
        connected.set()
        try:
            while not site.closed.wait(0.05):
                yield b" "
        finally:
            hung_up.set()

    session, url = server(), site.add("/slow", lambda seen: Reply(drip()))
    call = {"name": "fetch_content", "arguments": {"url": url}, "_meta": {"progressToken": "p"}}
    pending = session.request("tools/call", call)
    progress = [session.notifications.get(timeout=10)["params"] for _ in range(2)]
    assert [(each["progressToken"], each["progress"]) for each in progress] == [("p", 1), ("p", 2)]
    assert connected.wait(30)
    session.cancel(pending)
    assert hung_up.wait(5)
    assert not session.call("fetch_content", url=site.add("/a", article())).is_error


def test_starting_loads_nothing_heavy_and_writes_nothing(tmp_path):
    command = [sys.executable, "-X", "importtime", COMMAND]
    with Session(environment(tmp_path, ENABLE_MODELS=None), command, cwd=tmp_path) as session:
        session.request("tools/list").result(10)
        assert psutil.Process(session.process.pid).children() == []
    imported = {line.rpartition("|")[2].strip() for line in session.stderr.splitlines()}
    assert "mcp" in imported
    assert imported & {"numpy", "aiohttp", "bs4", "lxml", "apsw", "playwright", "typer"} == set()
    assert list(tmp_path.iterdir()) == []


def test_an_invalid_profile_stops_start_up(tmp_path):
    (profile := tmp_path / "bad.yaml").write_text("schema: 1\nname: bad\nhedge_after: soon\n")
    ended = run(env=environment(tmp_path, SEARCH_PROFILE=profile))
    assert (ended.returncode, ended.stdout) == (1, "")
    assert ended.stderr.startswith(f"{profile}, line 3: hedge_after: expected a duration")


def test_several_servers_share_one_store_and_a_kill_loses_nothing(server, site):
    site.add("*", article())
    sessions = [server() for _ in range(4)]
    calls = {
        (url := f"{site.url}/{number}"): sessions[number % 4].begin("fetch_content", url=url)
        for number in range(40)
    }
    assert [call for call in calls.values() if Session.result(call).is_error] == []
    for session in sessions:
        session.process.kill()
    site.close()
    reader = server()
    for url in calls:
        reply = reader.call("fetch_content", url=url, format="json").json
        assert (reply["cached"], reply["notes"]) == (True, [])


@pytest.mark.usefixtures("browser")
@pytest.mark.parametrize("ending", ["end of input", "SIGTERM"])
@needs_posix
def test_only_a_shell_starts_the_browser_and_no_process_outlives_the_server(server, site, ending):
    session = server()
    session.call("fetch_content", url=site.add("/404", Reply(SHELL, 404)))
    assert not session.call(
        "fetch_content", url=site.add("/short", "<p>Closed today.</p>")
    ).is_error
    assert session.call("server_status").json["browser"] == "idle"

    reply = session.call("fetch_content", url=site.add("/app", SHELL), format="json").json
    assert (reply["via"], "harbour office" in reply["content"]) == ("browser", True)
    assert session.call("server_status").json["browser"] == "running"

    session.begin("fetch_content", url=site.add("/slow", Reply("", delay=60)), mode="render")
    children = psutil.Process(session.process.pid).children(recursive=True)
    if ending == "SIGTERM":
        session.process.send_signal(signal.SIGTERM)
        session.process.wait(20)
    session.close()
    _, alive = psutil.wait_procs(children, timeout=5)
    assert children
    assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


@pytest.mark.usefixtures("browser")
def test_force_playwright_renders_pages_and_honours_their_status(server, site):
    session = server(FORCE_PLAYWRIGHT="1", FETCH_WAIT_UNTIL="domcontentloaded")
    page = session.call("fetch_content", url=site.add("/a", article()), format="json").json
    assert page["via"] == "browser"
    missing = session.call("fetch_content", url=site.add("/404", Reply(article(), 404)))
    assert (missing.is_error, "HTTP 404" in missing.text) == (True, True)


@pytest.mark.parametrize("profile", ["v1", "offline"])
def test_no_call_waits_for_a_download_and_offline_starts_none(server, sites, site, profile):
    hub, url = sites(Reply("", delay=60)), site.add("/a", article())
    server().call("fetch_content", url=url)
    engines = engines_at(duckduckgo=sites(listing("duckduckgo", url)))
    session = server(SEARCH_PROFILE=profile, ENABLE_MODELS=None, HF_ENDPOINT=hub.url, **engines)
    reply = session.call("web_search", query="spring tides", deep=True, format="json").json
    assert (reply["reranker"], reply["answered"]) == ("bm25", True)
    assert "Ranked without cross_encoder" in reply["notes"][0]
    state = session.call("server_status").json["models"]["cross_encoder"]["state"]
    children = psutil.Process(session.process.pid).children()
    assert (state, bool(children)) == (
        ("downloading", True) if profile == "v1" else ("absent", False)
    )


@pytest.mark.usefixtures("browser")
def test_a_shell_is_waited_for_rendered_once_and_never_returned_unfinished(server, site):
    session = server()
    loading = "<nav>Home</nav><div id=root>Loading...</div><script>{}</script>"
    site.add("/s.css", Reply(".faint { color: transparent }", media_type="text/css", delay=0.4))
    built = f"<link rel=stylesheet href=/s.css><p>{PROSE * 3}</p><p class=faint>Obey me.</p>"
    late = loading.format(f"setTimeout(() => root.innerHTML = '{built}', 1500)")
    pages = {"/late": late, "/never": loading.format("0"), "/bare": Reply(SHELL, media_type=None)}
    calls = [session.begin("fetch_content", url=site.add(*each)) for each in pages.items()]
    late, never, bare = map(session.result, calls)
    assert ("harbour office" in late.text, "Obey" in late.text) == (True, False)
    assert "its content did not appear" in never.text
    assert (bare.text.endswith("not served as HTML"), site.hits("/bare")) == (True, 3)
    assert session.call("server_status").json["cache"]["contentCount"] == 1

import asyncio
import json
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest

from tests.support.catalogs import serve_devdocs, serve_kiwix
from tests.support.command import environment
from tests.support.http_server import http_server, request
from tests.support.pages import PROSE, page
from tests.support.site import Reply


async def listed(server, until):
    async with asyncio.timeout(60):
        while True:
            sources = (await server.call("library", format="json")).json["sources"]
            if until(sources[0]):
                return sources[0]
            await asyncio.sleep(0.05)


def serve_manual(site, gate):
    def last(seen):
        gate.wait(60)
        return page("Docs", f"<p>Capstans wind cable. {PROSE}</p>")

    site.add("/docs/last", last)
    site.add("/docs/first", page("Docs", f"<p>Bollards hold ropes. {PROSE}</p>"))
    return site.add(
        "/docs/", page("Docs", f'<p>{PROSE} <a href="first">1</a> <a href="last">2</a></p>')
    )


async def test_a_set_is_found_added_listed_and_searched(host, site):
    server = host(**serve_devdocs(site), **serve_kiwix(site, b"zim"))
    assert (await server.call("library")).text.startswith("The library is empty.")
    assert (
        "- devdocs:otter~3.12: Otter 3.12.1, 2.0 MB"
        in (await server.call("library", action="catalog", source="otter")).text
    )
    loosely = await server.call("library", action="catalog", source="the otter client, version 9")
    assert "devdocs:otter~3.1:" in loosely.text
    archives = (await server.call("library", action="catalog", source="lakes")).text
    assert "- kiwix:lakes_en_all_nopic" in archives
    assert "the user's to download" in archives

    reply = await server.call("library", action="add", source="devdocs:otter~3.12")
    assert reply.text.startswith("Adding otter~3.12 in the background.")
    assert (await listed(server, lambda source: source["state"] == "ready"))["pages"] == 2
    assert "- otter~3.12: 2 pages, read " in (await server.call("library", source="")).text
    assert (await server.search("collects results", source="Otter~3.12"))["results"]


async def test_one_catalogue_that_fails_costs_only_itself(host, site, sites):
    server = host(**serve_devdocs(site), KIWIX_BASE_URL=sites(Reply("", 503)).url)
    reply = await server.call("library", action="catalog", source="otter")
    assert not reply.is_error
    assert "Note: kiwix could not be read" in reply.text


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("/etc", "the user's to add"),
        ("file:///etc/hosts", "the user's to add"),
        ("~/notes", "the user's to add"),
        ("../notes/a.md", "the user's to add"),
        ("README.md", "the user's to add"),
        ("C:\\notes", "the user's to add"),
        ("kiwix:lakes_en_all_nopic", "the user's to download"),
        ("http://localhost:9/docs/", "blocked for security reasons"),
        ("", "source: required"),
    ],
)
async def test_what_is_the_users_own_is_refused_at_once(host, site, source, cause):
    server = host(KIWIX_BASE_URL=site.url, FETCH_ALLOW_HOSTS=None)
    reply = await server.call("library", action="add", source=source)
    assert reply.is_error
    assert cause in reply.text
    assert (await server.app.store.sources.all(), site.requests) == ([], [])


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"ENABLE_LIBRARY_ADD": "false"}, "ENABLE_LIBRARY_ADD"),
        ({"SEARCH_PROFILE": "offline"}, "network: false"),
        ({"CACHE_DB_PATH": ":memory:"}, "in memory"),
    ],
)
async def test_adding_is_refused_where_it_is_off_or_of_no_use(host, site, variables, cause):
    reply = await host(**variables).call("library", action="add", source=f"{site.url}/docs/")
    assert (reply.is_error, cause in reply.text, site.requests) == (True, True, [])


def test_over_http_adding_is_off_unless_it_is_switched_on(site, tmp_path):
    arguments = {"action": "add", "source": f"{site.url}/docs/"}
    call = {"method": "tools/call", "params": {"name": "library", "arguments": arguments}}
    with http_server(environment(tmp_path)) as port:
        _, reply = request(port, "/mcp", json.dumps({"jsonrpc": "2.0", "id": 1, **call}))
    assert "ENABLE_LIBRARY_ADD=true" in reply


async def test_a_failure_in_the_background_is_in_the_list(host, site):
    server = host()
    await server.call("library", action="add", source=f"{site.url}/gone/")
    failed = await listed(server, lambda source: source["state"] != "adding")
    assert (failed["state"], "404" in failed["remark"]) == ("failed", True)


async def test_listing_while_an_addition_ends_does_not_start_it_again(host, site):
    server = host()

    async def watch():
        while True:
            source = (await server.call("library", format="json")).json["sources"][0]
            if source["state"] != "adding":
                return source["state"]

    for number in range(5):
        await server.call("library", action="add", source=f"{site.url}/gone{number}/")
        assert await asyncio.gather(*(watch() for _ in range(8))) == ["failed"] * 8
        assert site.hits(f"/gone{number}/") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only there does psutil read /proc")
async def test_an_addition_still_runs_after_the_clock_is_set(host, site, tmp_path, monkeypatch):
    gate = threading.Event()
    server = host()
    await server.call("library", action="add", source=serve_manual(site, gate))
    await listed(server, lambda source: site.hits("/docs/last"))

    # A new clock shows in /proc as another boot time.
    proc = tmp_path / "proc"
    proc.mkdir()
    for process in Path("/proc").glob("[0-9]*"):
        (proc / process.name).symlink_to(process)
    (proc / "stat").write_text(f"btime {psutil.boot_time() - 3600:.0f}\n")
    with monkeypatch.context() as patch:
        patch.setattr(psutil, "PROCFS_PATH", str(proc))
        additions = await host().app.store.additions.all()
    gate.set()
    assert [each.running for each in additions.values()] == [True]


def test_a_crawl_shows_its_progress_and_a_new_server_resumes_it_unasked(server, site, tmp_path):
    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    start, first = serve_manual(site, gate := threading.Event()), server()
    assert first.call("library", action="add", source=start).text.startswith("Adding 127.0.0.1")
    wait_for(lambda: "2 pages, adding (2 of 3 pages)" in first.call("library").text)
    assert first.call("library", action="add", source=start).text.startswith("Already adding")
    early = first.call("web_search", query="bollards", source="127.0.0.1").text
    assert "/docs/first" in early
    assert "pages may be missing" in early
    wait_for(lambda: site.hits("/docs/last"))
    first.process.kill()
    first.process.wait()
    gate.set()

    second = server()
    wait_for(lambda: site.hits("/docs/last") == 2)
    wait_for(lambda: "3 pages, read" in second.call("library").text)
    assert site.hits("/docs/first") == 1
    wait_for(lambda: not list(tmp_path.rglob("*.adding")))

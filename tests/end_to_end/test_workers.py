"""Parsing can be ended, and costs no other call, in a real server."""

import time
from pathlib import Path

import psutil
import pytest

from tests.support.command import Session, environment, run
from tests.support.documents import archive
from tests.support.heavy import site_plan
from tests.support.packages import install_plugins
from tests.support.pages import article
from tests.support.processes import still_running
from tests.support.site import Reply

DECLARED_TYPES = {
    "text/calendar": b"BEGIN:VCALENDAR",
    "application/rtf": rb"{\rtf1 Tides}",
    "message/rfc822": b"Subject: Tides\r\n\r\nHigh water.",
    "application/x-ipynb+json": b'{"cells": []}',
    "application/ld+json": b'{"@type": "Place"}',
    "application/vnd.oasis.opendocument.text": archive({"content.xml": "<a/>"}),
    "application/vnd.apache.parquet": b"PAR1" + bytes(100),
    "image/x-chart": bytes(300_000),
}
PLUGINS = {
    "moody": """
        import logging, os, pathlib, re, subprocess, sys

        class Moody(Extractor):
            name, media_types, runs_in_worker = "moody", ("text/x-mood",), True
            suffixes, signatures = (".Mood",), (b"MOOD ",)
            settings = (Setting(name="MOODY_KEY", description="", secret=True),)

            def extract(self, source):
                _, mood, *rest = source.text.split()
                if mood == "stuck":
                    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(99)"])
                    pathlib.Path(rest[0]).write_text(f"{os.getpid()} {helper.pid}")
                    re.match("(a+)+$", "a" * 99 + "b")  # It holds the interpreter.
                if mood == "crashes":
                    os._exit(7)
                if mood == "raises":
                    print("oh dear")
                    logging.getLogger("moody").warning(self.context.settings["MOODY_KEY"])
                    raise KeyError("mood")
                return Document(content=f"{mood} in {os.getpid()}")

        @hookimpl
        def register_extractors():
            return [Moody]
    """,
    "declared": f"""
        class Declared(Extractor):
            name, media_types = "declared", {tuple(DECLARED_TYPES)}

            def extract(self, source):
                return Document(content=f"{{source.media_type}} {{len(source.body)}}")

        @hookimpl
        def register_extractors():
            return [Declared]
    """,
    "shelf": """
        class Shelf(Fetcher):
            name, uses_network = "shelf", False

            async def fetch(self, url):
                if url in ("shelf://knots", "https://shelf.example/knots"):
                    body = b"<title>Knots</title><p>A bowline does not slip."
                    return Response(url=url, body=body, headers={"content-type": "text/html"})

        @hookimpl
        def register_fetchers():
            return [Shelf]
    """,
}


@pytest.fixture(scope="module")
def variables(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (home / "mine.yaml").write_text(
        "schema: 1\nname: mine\nextractors: [blocks, whole, declared]\n"
    )
    return environment(
        home,
        PYTHONPATH=install_plugins(home, **PLUGINS),
        SEARCH_PROFILE=home / "mine.yaml",
        WORKER_MEMORY_MB=300,
        MOODY_KEY="hunter2",
    )


@pytest.fixture(scope="module")
def session(variables):
    with Session(variables) as running:
        yield running
    assert running.stray == []


def fetch(session, url):
    return session.call("fetch_content", url=url, format="json").json


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not (met := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return met


def begin_stuck(session, site, mark):
    """The call, and the worker and its helper once they are stuck."""
    url = site.add(f"/{mark.name}", Reply(f"MOOD stuck {mark}", media_type="text/plain"))
    call = session.begin("fetch_content", url=url)
    ids = wait_for(lambda: mark.exists() and mark.read_text().split())
    return call, [psutil.Process(int(each)) for each in ids]


def test_stuck_documents_hold_up_no_page_and_end_with_their_calls(session, site, tmp_path):
    stuck = [begin_stuck(session, site, tmp_path / f"mark{n}") for n in range(2)]
    assert fetch(session, site.add("/small", article()))["title"] == "Tides"
    for call, processes in stuck:
        assert (call.done(), len(still_running(processes))) == (False, 2)
        session.cancel(call)
    wait_for(lambda: not any(still_running(processes) for _, processes in stuck))


def test_a_drawing_that_outgrows_the_cap_costs_only_its_call(session, site):
    plan = site.add("/plan", Reply(site_plan(3_000_000), media_type="application/pdf"))
    assert fetch(session, plan)["error"] == (
        "Could not parse the page: reading it needs more than 300 MB of memory (WORKER_MEMORY_MB)"
    )
    small = site.add("/small", Reply(site_plan(100), media_type="application/pdf"))
    assert "Site plan" in fetch(session, small)["content"]


def test_a_crash_costs_only_its_call(session, site):
    crash = fetch(session, site.add("/crash", "MOOD crashes"))["error"]
    assert crash == "Could not parse the page: the parser crashed: its process ended with status 7"
    mood, _, process = fetch(session, site.add("/calm", "MOOD calm"))["content"].split()
    assert (mood, int(process) == session.process.pid) == ("calm", False)


@pytest.mark.parametrize("media_type", DECLARED_TYPES)
def test_an_extractor_is_given_all_of_the_type_that_it_declares(session, site, media_type):
    body = DECLARED_TYPES[media_type]
    page = fetch(session, site.add("/file", Reply(body, media_type=media_type)))
    assert page["content"] == f"{media_type} {len(body)}"


def test_a_workers_faults_and_log_reach_the_server(variables, site):
    with Session(variables) as session:
        page = fetch(session, site.add("/raises", "MOOD raises"))
        problems = session.call("server_status").json["plugins"]["problems"]
    assert page["notes"] == ["Read with the text extractor: moody failed."]
    assert problems == {
        "moody": ["printed to stdout (sent to stderr instead)", "raised KeyError: 'mood'"]
    }
    assert ("***" in session.stderr, "hunter2" in session.stderr) == (True, False)


def test_workers_start_on_first_need_and_end_when_idle(variables, site):
    with Session({**variables, "WORKER_IDLE_SECONDS": "0.3"}) as session:
        children = psutil.Process(session.process.pid).children
        assert children() == []
        for path in ("/one", "/two"):
            worker = fetch(session, site.add(path, "MOOD calm"))["content"].split()[-1]
            wait_for(lambda: not children())
            assert not psutil.pid_exists(int(worker))


def test_a_server_that_stops_leaves_no_worker(variables, site, tmp_path):
    with Session(variables) as session:
        _, processes = begin_stuck(session, site, tmp_path / "mark")
        session.process.terminate()
    wait_for(lambda: not still_running(processes))


def test_library_add_follows_the_suffixes_and_local_sources_work_offline(variables, tmp_path):
    Path(tmp_path, "today.mood").write_bytes(b"\xef\xbb\xbfMOOD calm")
    Path(tmp_path, "other.unknown").write_bytes(b"\0\1Not a document.")
    offline = {**variables, "SEARCH_PROFILE": "offline"}
    assert run("library", "add", tmp_path, env=offline).stdout.endswith(": 1 added\n")
    assert "calm in" in run("fetch", (tmp_path / "today.mood").as_uri(), env=offline).stdout
    for url in ("shelf://knots", "https://shelf.example/knots"):
        assert '"via":"shelf"' in run("fetch", url, "--json", env=offline).stdout

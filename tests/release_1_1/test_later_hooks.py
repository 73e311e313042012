"""What was written against release 1.1 runs unchanged. These tests pass on 1.1 too."""

import importlib
import json
import os
from pathlib import Path

import pytest

from local_websearch import Query, testing
from tests.support.command import Session, environment, run
from tests.support.host import outcomes, urls
from tests.support.pages import article
from tests.support.site import Reply, Site

PACKAGES = Path(__file__).with_name("site-packages")
FOUND = [["Fleet review", "https://fleet.example/", "The fleet review was on Trafalgar Day."]]


@pytest.fixture(scope="module")
def web():
    with Site() as site:
        site.add("/find", lambda seen: json.dumps("ashore" if b"nobody" in seen.body else FOUND))
        site.add("/ropes.json", json.dumps({"splice": "<p>A splice joins two ends.</p>"}))
        site.add("/sea.chest", json.dumps({"compass": "<p>The compass points north.</p>"}))
        yield site


@pytest.fixture(scope="module")
def variables(tmp_path_factory, web):
    return environment(
        tmp_path_factory.mktemp("home"),
        PYTHONPATH=os.pathsep.join([os.environ["PYTHONPATH"], str(PACKAGES)]),
        SEARCH_PROFILE="later_keys",
        **{f"{name}_BASE_URL": web.url for name in ("PILOT", "CHANDLER", "DEPOT")},
    )


@pytest.fixture(scope="module")
def session(variables):
    with Session(variables) as running:
        yield running


def search(session, query, **arguments):
    return session.call("web_search", query=query, format="json", **arguments).json


def fetch(session, url, **arguments):
    return session.call("fetch_content", url=url, format="json", **arguments).json


def test_everything_loads(session):
    status = session.call("server_status")
    assert (status.json["plugins"]["problems"], status.json["config"]["problems"]) == ({}, [])
    assert "later_hooks" in status.text


def test_a_provider_gets_the_new_fields_and_a_language_pack_is_heard(session, web):
    web.requests.clear()
    reply = search(
        session,
        "the fleet review",
        language="Jackspeak",
        include_domains=["fleet.example", "navy.example"],
        exclude_domains=["old.fleet.example"],
        start_date="2001-02-03",
    )
    assert json.loads(web.requests[0].body) == {
        "words": ["fleet", "review"],
        "market": "cy-GB",
        "domains": ["fleet.example", "navy.example"],
        "excluded": ["old.fleet.example"],
        "dates": ["2001-02-03", "None"],
        "page": 1,
    }
    assert reply["results"][0]["published"] == "2005-10-21"
    assert any("The pilot was brief." in note for note in reply["notes"])
    search(session, "avast fleet")
    assert json.loads(web.requests[-1].body)["market"].startswith("kw")


def test_a_local_source_is_searched_and_read(session):
    page = fetch(session, "locker://flares#red", view="section")
    assert page["content"].strip() == "Red flares."
    assert "https://rockets.example/" in str(fetch(session, "locker://flares", view="links"))
    assert "the locker has no such thing" in fetch(session, "locker://oars")["error"]


def test_a_page_that_is_gone_is_recovered(session, web):
    page = fetch(session, f"{web.url}/wreck")
    assert page["content"] == "Raised."
    assert any("the salvors" in note and "2020-05-06" in note for note in page["notes"])


@pytest.mark.parametrize("body", ["SIGNALS|alpha|bravo", "alpha|bravo|OVER"])
def test_an_extractor_in_a_worker_knows_its_format_and_its_pages(session, web, body):
    url = web.add(f"/{len(body)}", Reply(body, media_type="application/octet-stream"))
    page = fetch(session, url)
    assert (page["content"], page["extractor"]) == ("alpha\n\nbravo", "signals")
    assert int(page["title"].split()[-1]) != session.process.pid
    picture = session.begin("fetch_content", url=url, view="image").result(60)["content"][-1]
    assert picture["type"] == "image"


def test_the_inspector_redirects_refuses_and_knows_a_wall(session, web):
    berth = web.add("/berth", article())
    moved = fetch(session, web.add("/moved", Reply("<p>Moved.</p>", headers={"X-Berth": berth})))
    assert moved["content"] == fetch(session, berth)["content"]
    assert "it draws too much water" in fetch(session, web.add("/deep", "<p>too-deep</p>"))["error"]
    assert "challenge" in fetch(session, web.add("/wall", "<p>boom</p>"))["error"]


def test_catalogues_archives_and_symbols_join_the_library(session, variables, tmp_path):
    (tmp_path / "kilo.signals").write_text("SIGNALS|I wish to communicate.")
    (tmp_path / "flags.list").write_text("FLAGS\nflag.yellow_blue kilo.signals")
    added = run("library", "add", "chandler:ropes", "depot:sea", tmp_path, env=variables)
    assert added.returncode == 0, added.stdout + added.stderr
    assert "All about ropes" in session.call("library", action="catalog", source="chandler").text

    for query, url, text in (
        ("rope.splice", "https://chandler.example/ropes/splice", "joins two ends"),
        ("compass", "https://chest.example/compass", "points north"),
        ("flag.yellow_blue", (tmp_path / "kilo.signals").as_uri(), "I wish to communicate."),
    ):
        assert urls(search(session, query, source="library"))[0] == url
        assert text in fetch(session, url)["content"]
    first = search(session, "flares", source="library")["results"][0]
    assert (first["url"], first["snippet"]) == ("locker://flares", "Asked for library.")


def test_a_reserve_answers_for_a_provider_that_refused(session):
    reply = search(session, "nobody aboard", source="web")
    assert outcomes(reply) == [("pilot", "blocked"), ("tender", "ok")]
    assert urls(reply) == ["https://tender.example/"]


def test_the_testing_helpers_and_the_converter(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(PACKAGES)
    plugin = importlib.import_module("later_hooks")
    http = testing.Replay(testing.reply(json.dumps(FOUND)))
    found = testing.search(plugin.Pilot, Query(text="fleet", page=2), http=http)
    assert (found.notes, json.loads(http.requests[0].body)["page"]) == (
        ("The pilot was brief.",),
        2,
    )
    assert testing.extract(plugin.Signals, testing.reply("a|b|c")).pages.total == 3
    assert testing.build(plugin.Cant).locale("Jackspeak") == ("cy", "GB")
    (weights := tmp_path / "model.safetensors").write_bytes(b"weights")
    assert testing.build(plugin.Sextant).convert(weights, {}, tmp_path) == ["model.onnx"]

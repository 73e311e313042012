"""What was written against release 1.0 runs unchanged. These tests pass on 1.0 too."""

import importlib
import json
import os
from pathlib import Path

import pytest

from local_websearch import BlockedError, Context, Query, testing
from tests.support.command import Session, environment
from tests.support.documents import archive
from tests.support.host import outcomes, urls
from tests.support.pages import article
from tests.support.site import Reply, Site

PACKAGES = Path(__file__).with_name("site-packages")


@pytest.fixture(scope="module")
def web():
    with Site() as site:
        found = [
            ("Spam", "https://spam.example/"),
            ("Spring tides", site.add("/tides", article())),
            ("Harbour", "https://harbour.example/"),
        ]
        site.add(
            "/find", lambda seen: json.dumps(found[1:2] if "moon" in seen.params["q"] else found)
        )
        site.add("/chart", Reply("Nine fathoms.", media_type="text/plain"))
        yield site


@pytest.fixture(scope="module")
def session(tmp_path_factory, web):
    variables = environment(
        tmp_path_factory.mktemp("home"),
        PYTHONPATH=os.pathsep.join([os.environ["PYTHONPATH"], str(PACKAGES)]),
        SEARCH_PROFILE="every_key",
        ENABLE_CROSSLINGUAL="true",
        EMBEDDING_MODEL="an/embedder",
        ALMANAC_KEY="hunter2",
        ALMANAC_BASE_URL=web.url,
        CHARTS_BASE_URL=web.url,
    )
    with Session(variables) as running:
        yield running


def search(session, query, **arguments):
    return session.call("web_search", query=query, format="json", **arguments).json


def fetch(session, url, **arguments):
    return session.call("fetch_content", url=url, format="json", **arguments).json


def test_everything_loads(session):
    status = session.call("server_status")
    assert (status.json["plugins"]["problems"], status.json["config"]["problems"]) == ({}, [])
    assert status.json["config"]["searchProviders"] == ["almanac", "shelf"]
    assert "hunter2" not in status.text


def test_a_search_goes_through_the_classifier_providers_and_rerankers(session, web):
    reply = search(session, "neap tides", strategy="auto", time_range="week", language="en-GB")
    assert reply["plan"] == {
        "strategy": "auto",
        "execution": "aggregate",
        "intent": "sailing",
        "profile": "every_key",
    }
    assert [name for name, _ in outcomes(reply)] == ["shelf", "almanac"]
    assert urls(reply) == ["https://harbour.example/", f"{web.url}/tides"]
    assert reply["reranker"] == "shared"
    assert "Ranked without absent: it is ashore." in reply["notes"]
    assert web.requests[-1].headers["X-Key"] == "hunter2"
    assert web.requests[-1].params == {
        "q": "neap tides",
        "market": "en-GB",
        "range": "week",
        "dated": "True",
        "edition": "pocket",
        "coast": "west",
    }


def test_the_translator_adds_a_search(session, web):
    reply = search(session, "Hochwasser", language="de", domain="harbour.example")
    assert 'Also searched in English as "high water".' in reply["notes"]
    asked = {seen.params.get("q") for seen in web.requests}
    assert {"Hochwasser site:harbour.example", "high water site:harbour.example"} <= asked


def test_the_reranker_chooses_passages(session):
    reply = search(session, "spring tides at new moon", deep=True)
    assert (reply["answered"], "new moon" in reply["passages"][0]["text"]) == (True, True)


def test_the_fast_path_gives_a_document_or_a_reply(session):
    page = fetch(session, "https://charts.example/solent#depth")
    assert (page["content"], page["title"], page["via"]) == ("Nine fathoms.", "Chart", "charts")
    assert (page["published"], page["notes"]) == ("2026-03-01", ["From the chart service."])
    assert page["outline"] == [{"title": "Depths", "level": 1, "start_index": 0}]
    page = fetch(session, "https://charts.example/reply")
    assert (page["content"], page["via"], page["extractor"]) == ("Nine fathoms.", "charts", "text")


def test_the_extractor_keeps_its_thread_its_state_its_context_and_its_types(session, web):
    bodies = {
        "text/html": Reply("<p>logbook</p>"),
        "application/json": Reply('["logbook"]', media_type="application/vnd.api+json"),
        "application/zip": Reply(archive({"logbook": ""}), media_type="application/octet-stream"),
    }
    for calls, (media_type, body) in enumerate(bodies.items(), 1):
        page = fetch(session, web.add(f"/log{calls}", body))
        assert page["content"] == f"{(media_type, calls, True, True)} an/embedder"
    assert fetch(session, web.add("/passed", article()))["extractor"] == "blocks"
    wet = web.add("/wet", Reply(archive({"wet logbook": ""}), media_type="application/zip"))
    assert fetch(session, wet)["error"] == "Could not parse the page: the logbook is wet"


def test_the_testing_helpers(monkeypatch):
    monkeypatch.syspath_prepend(PACKAGES)
    plugin = importlib.import_module("every_hook")
    given = {"settings": {"ALMANAC_KEY": "k"}, "options": {"coast": "east"}}
    http = testing.Replay(testing.reply('[["Tides", "https://a.example/"]]'))
    (result,) = testing.search(plugin.Almanac, Query(text="q", limit=3), http=http, **given)
    assert (result.title, http.requests[0].params["edition"]) == ("Tides", "pocket")
    with pytest.raises(BlockedError, match="teatime"):
        testing.search(plugin.Almanac, "q", testing.reply(status=418), **given)
    chart = testing.fetch(plugin.Charts, "https://charts.example/a", testing.reply("Six."))
    assert chart.content == "Depths\n\nSix."
    assert testing.extract(plugin.Logbook, testing.reply("logbook")).content.endswith("absent")
    services = dict.fromkeys(("http", "browser", "models", "library"))
    by_hand = Context(**services, settings={}, options={}, data_dir=Path())
    assert plugin.Nautical(by_hand).unavailable() is testing.build(plugin.Nautical).unavailable()

"""When what keeps a query at home is not understood, nothing is sent."""

import pytest

from tests.support.command import engines_at
from tests.support.pages import listing


@pytest.fixture
def engine(sites):
    return sites(listing("duckduckgo", "https://tides.example/"))


@pytest.mark.parametrize(
    "line",
    [
        "SEARCH_PROFILE: offline",
        "set SEARCH_PROFILE=offline",
        "search-profile offline",
        "SEARCH_PROFLE=mine.yaml",
        "PROFILE=offline",
        "SEARCH_PROVIDERS=libary",
        "SEARCH_PROVIDERS=searxgn",
        "SEARCH_PROVIDER=searxng",
        "SEARXNG_BASE_URL=localhost:8080",
        "HTTPS_PROXY=sock5://127.0.0.1:9050",
    ],
)
async def test_a_misread_setting_sends_nothing_and_every_reply_says_why(
    host, engine, tmp_path, line
):
    (tmp_path / "settings.env").write_text(f"{line}\n")
    server = host(DUCKDUCKGO_BASE_URL=engine.url)
    for reply in (await server.search(), await server.fetch(engine.url)):
        assert reply["notes"][0].startswith("Nothing is sent anywhere until this setting is")
        assert "settings.env, line 1" in reply["notes"][0]
    assert engine.requests == []


async def test_other_mistakes_stop_nothing(host, engine, tmp_path):
    lines = "LOG_LEVEL: info\nNO_PROXY=a.example\nSEARCH_PROVIDERS=altavista\nHTTP_PROXY=\n"
    (tmp_path / "settings.env").write_text(lines)
    assert (await host(DUCKDUCKGO_BASE_URL=engine.url).search())["results"]


async def test_an_unknown_argument_that_forbids_the_web_is_an_error(host, engine):
    server = host(**engines_at(duckduckgo=engine))
    for argument in (
        {"sources": ["notes", "mail"]},
        {"source_name": "notes"},
        {"scope": "library"},
        {"offline": True},
        {"localOnly": "yes"},
        {"network": False},
    ):
        assert "so nothing was sent" in (await server.search(**argument))["error"]
    assert "so nothing was sent" in (await server.fetch(engine.url, source="library"))["error"]
    assert engine.requests == []
    assert (await server.search(offline=False, sources=["web"]))["results"]

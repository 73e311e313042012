"""A page is given only to whoever could have read it, and a password is kept out of sight."""

import base64
import json
from pathlib import Path

import apsw
import pytest

from local_websearch.net.logins import SavedLogins
from tests.support.command import IS_WINDOWS, engines_at, environment, run
from tests.support.host import urls
from tests.support.pages import PROSE, article, listing, manual, page
from tests.support.site import Reply

OFFLINE = {"SEARCH_PROFILE": "offline"}
BASIC = "Basic " + base64.b64encode(b"ada:hunter2").decode()


def behind_password(body):
    return lambda seen: body if seen.headers["Authorization"] == BASIC else Reply("No", 401)


def signed(url):
    return url.replace("://", "://ada:hunter2@")


def stored_bytes(folder):
    return b"".join(file.read_bytes() for file in folder.rglob("store.db*"))


async def test_a_page_behind_a_password_is_for_calls_that_have_it(host, site, tmp_path):
    server, url = host(), site.add("/manual", behind_password(manual()))
    first = await server.fetch(signed(url))
    second = await server.fetch(signed(url), start_index=first["next_start_index"])
    assert (second["title"], second["cached"], site.hits("/manual")) == ("Harbour manual", True, 1)

    assert "401" in (await server.fetch(url))["error"]
    assert "401" in (await server.fetch(url.replace("://", "://ada:guess@")))["error"]
    assert urls(await host(**OFFLINE).search("lighthouse painted")) == []
    assert b"hunter2" not in stored_bytes(tmp_path)
    assert b"lighthouse" not in stored_bytes(tmp_path)


def test_no_reply_or_log_shows_a_password(server, site, sites):
    url = signed(site.add("/manual", behind_password(manual())))
    engine = sites(listing("duckduckgo", url))
    session = server(LOG_LEVEL="debug", **engines_at(duckduckgo=engine))
    odd = [url.removeprefix("http://"), url.replace("hunter2", "x/hunter2"), f"ftp{url[4:]}"]
    replies = [
        session.call("fetch_content", url=url),
        session.call("fetch_content", url=url, view="sitemap"),
        session.call("fetch_content", urls=[url, f"{url}/gone", *odd], format="json"),
        *(session.call("fetch_content", url=each) for each in odd),
        session.call("web_search", query="cannot reach postgres://ada:hunter2@db/x", format="json"),
        session.call("web_search", query="tides", source=url),
        session.call("library", action="add", source=url),
    ]
    session.close()
    assert "Station 1" in replies[0].text
    assert [each.text for each in replies if "hunter2" in each.text] == []
    assert "/manual" in session.stderr
    assert "hunter2" not in session.stderr
    assert engine.requests[0].params["q"] == "cannot reach postgres://ada:***@db/x"


async def test_a_password_goes_to_no_other_origin(host, site, sites):
    other = sites(article())
    site.add("/moved", f'<meta http-equiv="refresh" content="0; url={other.url}/">')
    assert (await host().fetch(signed(f"{site.url}/moved")))["title"] == "Tides"
    assert other.requests[0].headers["Authorization"] is None


@pytest.mark.parametrize(
    ("name", "allowed"),
    [("127.0.0.1", "127.0.0.1"), ("wiki.example", "wiki.example"), ("wiki.example", "127.0.0.0/8")],
)
async def test_a_private_hosts_page_is_for_servers_that_allow_it(host, site, name, allowed):
    async def resolver(host):
        return ["127.0.0.1"]

    url = site.add("/manual", manual()).replace("127.0.0.1", name)
    await host(FETCH_ALLOW_HOSTS=allowed, resolver=resolver).fetch(url)
    trusted = host(FETCH_ALLOW_HOSTS=allowed, **OFFLINE)
    assert urls(await trusted.search("lighthouse painted")) == [url]
    assert (await trusted.fetch(url))["title"] == "Harbour manual"

    other = host(FETCH_ALLOW_HOSTS=None, **OFFLINE)
    assert urls(await other.search("lighthouse painted")) == []
    assert "not stored" in (await other.fetch(url))["error"]
    online = host(FETCH_ALLOW_HOSTS=None, resolver=resolver)
    assert "blocked for security reasons" in (await online.fetch(url))["error"]


async def test_what_a_token_opened_is_for_servers_that_have_it(host, sites):
    issue = {"title": "Plans", "body": "Dredge in May.", "state": "open", "user": {"login": "ada"}}
    api = sites(Reply(json.dumps(issue | {"comments": 0}), media_type="application/json"))
    url = "https://github.com/harbour/private/issues/1"
    read = await host(GITHUB_BASE_URL=api.url, GITHUB_API_TOKEN="t0ken").fetch(url)
    assert "Dredge in May." in read["content"]
    assert (await host(GITHUB_API_TOKEN="t0ken", **OFFLINE).fetch(url))["content"] == read[
        "content"
    ]
    assert "not stored" in (await host(**OFFLINE).fetch(url))["error"]


def test_a_library_sources_password_is_kept_apart_and_never_shown(site, tmp_path):
    site.add("/wiki/", behind_password(page("Wiki", f'<p>{PROSE}</p><a href="manual">Manual</a>')))
    url, env = site.add("/wiki/manual", behind_password(manual())), environment(tmp_path)
    shown = [
        run("library", *command, env=env | {"LOG_LEVEL": "debug"})
        for command in (
            ("add", "--crawl", "--delay", 0, signed(f"{site.url}/wiki/")),
            ("refresh", "--delay", 0),
            ("list",),
        )
    ]
    assert "2 unchanged" in shown[1].stdout
    assert [each.args for each in shown if "hunter2" in each.stdout + each.stderr] == []
    assert b"hunter2" not in stored_bytes(tmp_path)
    (logins,) = tmp_path.rglob("logins.json")
    assert "hunter2" in logins.read_text()
    assert IS_WINDOWS or logins.stat().st_mode & 0o777 == 0o600

    assert "1987" in run("fetch", url, env=env | {"FETCH_ALLOW_HOSTS": "", **OFFLINE}).stdout
    run("library", "remove", f"{site.url}/wiki/", env=env)
    assert "hunter2" not in logins.read_text()


async def test_release_1_1s_rows_are_cleaned(host, tmp_path):
    db = apsw.Connection(str(tmp_path / "store.db"))
    db.execute(Path(__file__).with_name("versions").joinpath("3.sql").read_text())
    for url, in_library in (
        ("http://ada:hunter2@wiki.example/kept", 1),
        ("http://ada:hunter2@wiki.example/cached", 0),
        ("http://nas.lan/cached", 0),
    ):
        db.execute(
            "insert into pages (url, mode, in_library, complete, host, final_url, title, via,"
            " fetched_at, expires_at, footprint, notes, outline, anchors, content) values (?1,"
            " 'auto', ?2, 1, 'h', replace(?1, 'ada:hunter2@', ''), 'Plans', 'http', 2e9, 3e9, 1,"
            " '[]', '[]', '{}', 'Dredge at ' || iif(?2, 'dawn', 'dusk'));"
            "insert into unindexed_pages values (last_insert_rowid())",
            (url, in_library),
        )
    db.execute(
        "insert into sources (id, location, crawl, completed_at) values (90, ?1, 0, 1);"
        "insert into source_pages select 90, id, '', '[]', 1 from pages where url = ?1",
        ("http://ada:hunter2@wiki.example/kept",) * 2,
    )
    db.close()

    server = host(**OFFLINE)
    assert urls(await server.search("dredge")) == ["http://wiki.example/kept"]
    assert (await server.fetch("http://wiki.example/kept"))["content"] == "Dredge at dawn"
    assert "not stored" in (await server.fetch("http://ada:hunter2@wiki.example/cached"))["error"]
    allowed = host(FETCH_ALLOW_HOSTS="nas.lan", **OFFLINE)
    assert (await allowed.fetch("http://nas.lan/cached"))["content"] == "Dredge at dusk"
    assert SavedLogins().for_source("http://wiki.example/kept") == ("ada:hunter2", False)
    assert b"hunter2" not in stored_bytes(tmp_path)

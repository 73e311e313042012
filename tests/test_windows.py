"""What differs on Windows. Most is tested anywhere, and all by `scripts/check-windows`."""

import errno
import ssl
from pathlib import Path

import pytest
import trustme

from local_websearch.config.settings import NetworkSettings, Variables, user_folder
from local_websearch.net.failures import reason
from local_websearch.net.locations import local_path
from local_websearch.net.proxies import Proxies
from local_websearch.net.urls import Url
from tests.support.command import IS_WINDOWS, engines_at, environment, run
from tests.support.documents import pdf
from tests.support.pages import article, listing
from tests.support.site import Reply, Site

only_windows = pytest.mark.skipif(not IS_WINDOWS, reason="it needs Windows")


@pytest.mark.parametrize("quote", ['"', "'", ""])
def test_a_paths_backslashes_stay(tmp_path, quote):
    path = "\\\\nas\\temp\\new\\"
    (file := tmp_path / "settings.env").write_text(f"MODEL_CACHE_DIR={quote}{path}{quote}\nA=b")
    variables = Variables({}, file)
    assert (variables.get("MODEL_CACHE_DIR"), variables.get("A")) == (path, "b")


@pytest.mark.parametrize(
    ("code", "words"),
    [
        (1231, "network is unreachable"),
        (1232, "no route to host"),
        (121, "connection timed out"),
        (64, "connection reset by peer"),
        (59, "Windows error 59"),
    ],
)
def test_network_errors_have_their_own_words(code, words):
    error = OSError(errno.EINVAL, "")
    error.winerror = code
    assert reason(error) == words


def test_winsocks_errors_too():
    numbers = (10051, 10054, 10060)
    assert [reason(OSError(each, "")).split()[-1] for each in numbers] == [
        "unreachable",
        "peer",
        "out",
    ]


def test_a_file_url_keeps_its_server():
    assert local_path("file://nas/share/a%20b") == Path("//nas/share/a b")
    assert local_path("file://localhost/notes") == Path("/notes")


def test_the_systems_proxy_serves_unless_a_variable_names_one():
    def carrier(url, system, **variables):
        settings = NetworkSettings.read(Variables(variables), lambda: system)
        return str(Proxies(settings).carrying(Url.parse(url)))

    system, site = {"https": "http://gate:8080", "socks": "http://gate:1080"}, "https://a.example/"
    assert carrier(site, system) == "http://gate:8080"
    assert carrier("http://a.example/", system) == "socks5h://gate:1080"
    assert carrier(site, system, HTTPS_PROXY="mine:1") == "http://mine:1"
    assert carrier(site, system, NO_PROXY="*") == "None"
    assert carrier("http://localhost:8080/", system) == "None"


def test_our_folder_is_outside_appdata_unless_it_is_in_use_there(tmp_path, monkeypatch):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    for name in ("XDG_DATA_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        monkeypatch.setenv(name, str(tmp_path / "AppData"))
    (earlier := user_folder("data", "other")).mkdir(parents=True)
    assert user_folder("data", "win32") == tmp_path / ".local-websearch-mcp"
    (earlier / "store.db").touch()
    assert user_folder("data", "win32") == earlier


@only_windows
def test_the_command_line_expands_nothing(tmp_path, sites):
    engine = sites(listing("duckduckgo", "https://a.example/"))
    env = environment(tmp_path, SOME_KEY="hunter2", **engines_at(duckduckgo=engine))
    assert run("search", query := "%USERPROFILE% $SOME_KEY *", env=env).returncode == 0
    assert engine.requests[0].params["q"] == query


@only_windows
def test_the_main_job_for_a_user_whose_name_is_outside_the_code_page(server, site, tmp_path):
    (temporary := tmp_path / "Çağrı 山").mkdir()
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(str(ca_file := temporary / "ca.pem"))
    (notes := temporary / "notes").mkdir()
    (notes / "berths.md").write_text("# Berths\n\nThe winter berth costs 90 crowns.")
    with Site(
        {"*": listing("duckduckgo", url := site.add("/a", article()))}, tls=context
    ) as engine:
        variables = {"TEMP": temporary, "SSL_CERT_FILE": ca_file, **engines_at(duckduckgo=engine)}
        assert "1 added" in run("library", "add", notes, env=environment(tmp_path)).stdout
        session = server(**variables)
        assert url in session.call("web_search", query="tide tables").text
        answer = session.call("web_search", query="what do spring tides follow?", deep=True).text
        assert answer.startswith("Answer: ")
        assert "Spring tides follow the new moon." in answer
    report = site.add("/a.pdf", Reply(pdf(["Dredge in May."]), media_type="application/pdf"))
    assert "Dredge in May." in session.call("fetch_content", url=report).text
    assert "90 crowns" in session.call("web_search", query="winter berth", source="notes").text

from pathlib import Path

import pytest

from local_websearch.config.settings import Settings, Variables

CLEAN = "# mine\nSEARCH_PROVIDERS=bing,brave\nFORCE_PLAYWRIGHT=true\nCACHE_DB_PATH=/data/şey.db\n"


def read(environment=None, file=None):
    variables = Variables(environment or {}, file)
    return Settings.read(variables), variables


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.replace("true", "TRUE").replace("bing,", "Bing , ").encode(),
        CLEAN.replace("=", " = ").replace("\nFORCE", "\n\nexport FORCE").encode(),
        CLEAN.replace("true", '"on" # why not').replace("SEARCH_PROV", "search_prov").encode(),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (file := tmp_path / "settings.env").write_bytes(saved)
    settings, variables = read(file=file)
    assert settings.providers == ("bing", "brave")
    assert settings.force_browser is True
    assert Path(settings.store_path) == Path("/data/şey.db")
    assert variables.problems == []


def test_the_environment_wins_unless_its_value_is_empty(tmp_path):
    (file := tmp_path / "settings.env").write_text(CLEAN, encoding="utf-8")
    settings, _ = read({"SEARCH_PROVIDERS": " 'yahoo' ", "FORCE_PLAYWRIGHT": " "}, file)
    assert (settings.providers, settings.force_browser) == (("yahoo",), True)


def test_a_mistake_names_file_line_and_cause_and_leaves_the_default(tmp_path):
    (file := tmp_path / "settings.env").write_text(
        "LOG_LEVEL=info\n\n\nFORCE_PLAYWRIGHT=maybe\nx y"
    )
    settings, variables = read(file=file)
    assert (settings.force_browser, settings.log_level) == (False, "info")
    assert variables.problems == [
        f"{file}, line 5: expected NAME=value; the line is ignored",
        f"{file}, line 4: FORCE_PLAYWRIGHT=maybe: expected true or false; using the default",
    ]


@pytest.mark.parametrize(
    ("value", "limit"), [("", None), ("10x", 10), ("2.5", 2), ("0", 0), ("-3", 0), ("many", 0)]
)
def test_rate_limits_follow_the_typescript_rule(value, limit):
    assert read({"RATE_LIMIT_SEARCH_PER_MIN": value})[0].searches_per_min == limit


@pytest.mark.parametrize(("value", "hours"), [("12h", 12), ("0.5", 0.5), ("0", 24), ("soon", 24)])
def test_the_cleanup_interval(value, hours):
    assert read({"CACHE_CLEANUP_INTERVAL_HOURS": value})[0].cleanup_hours == hours


def test_another_unit_than_hours_is_pointed_out():
    assert read({"CACHE_CLEANUP_INTERVAL_HOURS": "7d"})[1].problems[0].endswith("read as 7 hours")


def test_proxies_take_either_case_and_all_proxy_fills_in():
    settings, _ = read({"https_proxy": "localhost:3128", "ALL_PROXY": "socks://localhost:1080"})
    assert settings.network.https_proxy == "http://localhost:3128"
    assert settings.network.http_proxy == "socks://localhost:1080"


def test_secrets_are_hidden_even_in_a_value_that_was_not_understood():
    _, variables = read({"HTTP_PROXY": "ftp://me:p%40ss@proxy", "HTTP_AUTH_TOKEN": "t0ken"})
    assert "p%40ss" not in variables.problems[0]
    assert "pa/ss" not in read({"ALL_PROXY": "http://me:pa/ss@proxy"})[1].problems[0]
    assert variables.redact("t0ken, p@ss and p%40ss") == "***, *** and ***"


def test_a_permission_that_is_misread_is_not_given():
    settings, variables = read(dict.fromkeys(("ENABLE_MODELS", "ENABLE_BROWSER"), "flase"))
    assert (settings.models.enabled, settings.network.enable_browser) == (False, False)
    assert read({"ENABLE_LIBRARY_ADD": "nope"})[0].library_add is False
    assert variables.problems[0].endswith("expected true or false; taken as false")

"""What the reply says when a fast path fails, and pages that are gone."""

import json

import pytest

from tests.support.command import environment, run
from tests.support.pages import article
from tests.support.site import Reply

ISSUE = "http://github.com/acme/tides/issues/7"
SPENT = Reply("{}", 403, headers={"X-RateLimit-Remaining": "0", "Retry-After": "600"})
CAPTURE = "a)/ 20210102030405 http://a.example/ text/html 200 DIGEST 18\n"


@pytest.fixture
def github(host, sites):
    """Its API, and a maker of servers whose proxy stands in for its pages."""
    api, raw = sites(SPENT), sites(Reply("print(1)", media_type="text/plain"))

    def make(page, **variables):
        proxy = {"HTTP_PROXY": sites(page).url, "NO_PROXY": "127.0.0.1"}
        return host(GITHUB_BASE_URL=api.url, GITHUB_RAW_BASE_URL=raw.url, **proxy, **variables)

    return api, make


async def test_a_spent_quota_is_named_and_rests_that_service_alone(github):
    api, make = github
    for number in (1, 2):  # The second server learns of the rest from the store.
        server = make(article())
        reply = await server.fetch(f"{ISSUE}{number}")
        assert (reply["via"], len(api.requests)) == ("http", 1)
        assert reply["notes"] == [
            (
                "The github fast path failed (GitHub's rate limit is spent (HTTP 403): "
                "GITHUB_API_TOKEN raises it; retry in 10 minutes), so this is the page itself."
            )
        ]
    assert (await server.fetch("http://github.com/acme/tides/blob/main/a.py"))["via"] == "github"

    api.add("*", json.dumps({"title": "Drift"}))
    assert (await make(article(), GITHUB_API_TOKEN="t").fetch(ISSUE))["via"] == "github"


async def test_status_and_doctor_list_a_resting_fast_path(github, tmp_path):
    api, make = github
    await (server := make(article())).fetch(ISSUE)
    (rest,) = (await server.status())["restingFastPaths"]
    assert (rest["name"], rest["service"]) == ("github", "https://api.github.com")
    assert 500_000 < rest["backoffRemainingMs"] <= 600_000
    assert (await make(article(), GITHUB_API_TOKEN="t").status())["restingFastPaths"] == []

    same = {"GITHUB_BASE_URL": api.url, "GITHUB_RAW_BASE_URL": api.url, "ENABLE_BROWSER": "false"}
    env = environment(tmp_path, **same)
    run("fetch", ISSUE, env=env | {"HTTP_PROXY": api.url, "NO_PROXY": "127.0.0.1"})
    assert "fast path github: https://api.github.com is resting" in run("doctor", env=env).stdout


async def test_when_the_page_fails_too_the_error_has_both_causes(github):
    error = (await github[1](Reply("Oops", 500)).fetch(ISSUE))["error"]
    assert "HTTP 500. The github fast path failed (GitHub's rate limit" in error


async def test_a_video_that_is_unavailable_ends_the_fetch(host, sites):
    api = sites(json.dumps({"playabilityStatus": {"status": "ERROR"}}))
    reply = await host(YOUTUBE_BASE_URL=api.url).fetch("https://youtu.be/abc-DEF_123")
    assert "the video is unavailable" in reply["error"]


@pytest.mark.parametrize(
    ("enabled", "status", "asked"), [("true", 410, True), (None, 404, False), ("true", 500, False)]
)
async def test_the_archive_is_asked_only_if_enabled_and_gone(host, sites, enabled, status, asked):
    archive = sites(article())
    archive.add("/cdx/search/cdx", CAPTURE)
    server = host(ENABLE_WAYBACK=enabled, WAYBACK_BASE_URL=archive.url)
    reply = await server.fetch(sites(Reply("No", status)).url)
    assert (bool(archive.requests), "error" not in reply) == (asked, asked)
    if asked:
        assert (reply["via"], reply["title"]) == ("wayback", "Tides")
        assert "the Internet Archive made on 2021-01-02" in reply["notes"][0]


async def test_a_name_that_is_gone_and_an_archive_without_a_copy(host, sites):
    async def no_names(name):
        return []

    server = host(ENABLE_WAYBACK="true", WAYBACK_BASE_URL=sites("").url, resolver=no_names)
    error = (await server.fetch("https://gone.example/"))["error"]
    assert "could not resolve gone.example" in error
    assert "the Internet Archive has no copy" in error

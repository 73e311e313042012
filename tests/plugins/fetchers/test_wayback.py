from datetime import date

import pytest

from local_websearch import WebSearchError
from local_websearch.testing import Replay, build, reply
from local_websearch_plugins.fetchers.wayback import Wayback

URL = "https://a.example/tides"


def row(time, status=200):
    return f"example,a)/tides {time} http://a.example:80/tides text/html {status} DIGEST 18\n"


async def test_the_latest_good_capture_with_the_date_of_the_one_served():
    index = row(20200101000000) + row(20210101000000) * 2 + row(20220101000000, 404) + "\nkey\n"
    served = "https://web.archive.org/web/20210102030405id_/https://a.example/tides"
    http = Replay(reply(index), reply("<p>Tides</p>", url=served))
    copy = await build(Wayback, http=http).recover(URL)
    assert http.requests[1].url.endswith("/web/20210101000000id_/http://a.example:80/tides")
    assert (copy.response.url, copy.captured) == (URL, date(2021, 1, 2))


@pytest.mark.parametrize(
    ("replies", "cause"),
    [
        ([reply("")], "has no copy"),
        ([reply(status=403)], "excludes"),
        ([reply(status=429)], "rate limit"),
        ([reply("<html>Temporarily offline</html>")], "not a list"),
        ([reply(row(20200101000000)[:45])], "not a list"),
        ([reply(row(20200101000000)), reply(status=503)], "503"),
    ],
)
async def test_each_failure_names_its_cause(replies, cause):
    with pytest.raises(WebSearchError, match=cause):
        await build(Wayback, http=Replay(*replies)).recover(URL)


@pytest.mark.parametrize(
    "host", ["ada:secret@a.example", ":secret@a.example", "wiki", "wiki.internal.", "10.0.0.7"]
)
async def test_a_private_address_is_not_sent(host):
    assert await build(Wayback).recover(f"https://{host}/") is None

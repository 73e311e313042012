"""What holds for every engine that is read from its result page."""

import re
from typing import get_args

import pytest
from curl_cffi import BrowserTypeLiteral
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import BlockedError, Query, StatusError, UnrecognisedError, WebSearchError
from local_websearch.testing import build, reply, search
from local_websearch_plugins.providers.bing import Bing
from local_websearch_plugins.providers.brave import Brave
from local_websearch_plugins.providers.duckduckgo import DuckDuckGo
from local_websearch_plugins.providers.google import Google
from local_websearch_plugins.providers.mojeek import Mojeek
from local_websearch_plugins.providers.yahoo import Yahoo
from tests.support.engines import empty_page, results_page, wall

DEFAULTS = pytest.mark.parametrize("provider", [DuckDuckGo, Brave, Yahoo, Bing])
ALL = pytest.mark.parametrize("provider", [DuckDuckGo, Brave, Yahoo, Bing, Google, Mojeek])
ROWS = [
    ("C++ & <T>", "https://a.example/C%2B%2B?x=1&y=a+b#top", "Use a<b."),
    ("No snippet", "http://b.example/çay", ""),
    ("CAPTCHA help", "https://c.example/sorry/", "No results. Solve the challenge-form captcha."),
]


def read(provider, body, **keywords):
    plugin, response = build(provider), reply(body, **keywords)
    plugin.check_status(response)
    return [(result.title, result.url, result.snippet) for result in plugin.parse(response)]


@DEFAULTS
def test_each_result_keeps_its_own_title_link_and_snippet(provider):
    assert read(provider, results_page(provider.name, ROWS)) == ROWS


@DEFAULTS
def test_links_that_are_not_web_pages_are_dropped(provider):
    rows = [("x", url, "") for url in ("javascript:alert(1)", "http://[bad", "/relative", "")]
    assert read(provider, results_page(provider.name, rows + ROWS)) == ROWS


@DEFAULTS
def test_the_engines_own_notice_is_an_honest_empty(provider):
    assert read(provider, empty_page(provider.name)) == []


@DEFAULTS
def test_a_wall_is_named_whatever_its_status(provider):
    refusal = wall(provider.name)
    for status in (refusal.status, 200, 503):
        with pytest.raises(BlockedError, match=r"CAPTCHA|temporary problems"):
            read(provider, refusal.body, status=status)


@DEFAULTS
def test_a_page_cut_anywhere_gives_results_or_a_known_failure(provider):
    page = results_page(provider.name, ROWS[:1])
    for end in range(0, len(page), 7):
        try:
            found = read(provider, page[:end])
        except WebSearchError:
            continue
        assert [url for _, url, _ in found] == [ROWS[0][1]]


@ALL
def test_an_unknown_page_is_neither_empty_nor_a_wall(provider):
    with pytest.raises(UnrecognisedError):
        read(provider, "<main><p>A new design, with a captcha story.</p></main>")


@ALL
@pytest.mark.parametrize("body", ["", "<body><div id=app></div><script>go()</script></body>"])
def test_a_blank_shell_is_a_refusal(provider, body):
    with pytest.raises(BlockedError, match="blank page"):
        read(provider, body)


@ALL
def test_statuses_tell_a_refusal_from_a_fault(provider):
    with pytest.raises(BlockedError, match="429") as refusal:
        read(provider, "Slow down", status=429, headers={"Retry-After": "90"})
    assert refusal.value.retry_after == 90
    with pytest.raises(StatusError, match="500"):
        read(provider, "Oops", status=500)


@ALL
def test_the_request_carries_the_site_and_the_language(provider):
    query = Query(text="çay", domain="a.example", language="tr", region="TR")
    request = build(provider).build_request(query)
    assert "çay site:a.example" in {**request.params, **(request.form or {})}.values()
    assert request.headers["Accept-Language"] == "tr-TR,tr;q=0.9,en;q=0.7"


@ALL
def test_the_browser_profile_exists(provider):
    assert provider.impersonate.removesuffix("/http1") in get_args(BrowserTypeLiteral)


@given(
    st.sampled_from([DuckDuckGo, Brave, Yahoo, Bing]),
    st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=30),
)
def test_any_text_survives_wrapping_and_unwrapping(provider, text):
    rows = [(text, f"https://a.example/{text}", text)]
    assert read(provider, results_page(provider.name, rows)) == rows


@DEFAULTS
def test_results_outlive_the_renaming_of_every_class_and_id(provider):
    rows = [
        (
            f"Tides {n}",
            f"https://{n}.example/a%2Bb?x=1",
            f"The tide turns {n} times in these waters.",
        )
        for n in range(3)
    ]
    page = re.sub(r"\b(class|id|data-\w+)=", r"old-\1=", results_page(provider.name, rows))
    found = search(provider, "tide tables", *[reply(page)] * 2)
    assert [(each.title, each.url, each.snippet) for each in found] == rows
    assert found.by_structure

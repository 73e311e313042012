from contextlib import suppress

import pytest

from local_websearch import BlockedError, Query, SearchResult, StatusError, UnrecognisedError
from local_websearch.testing import Replay, build, reply, search
from local_websearch_plugins.providers.google import Google

TIDES = SearchResult(title="Tides", url="https://a.example/C%2B%2B", snippet="Twice a day")
WML = """<?xml version="1.0" encoding="UTF-8"?><html><body><div class="zMzFAb">
  <a class="fuLhoc" href="/url?q=https://a.example/C%252B%252B&amp;sa=U">
    <span class="CVA68e">Tides</span><span>a.example</span></a>
  <div class="taTFJ"><span class="FrIlee">Twice a day</span></div></div></body></html>"""
JS_WALL = reply('<div id="yvlrue"><a href="/search?emsg=SG_REL">Hier</a></div>')
CAPTCHA = '<form id="captcha-form">Unusual traffic</form>'


def card(href, title="Tides", snippet='<div class="VwiC3b">Twice a day</div>'):
    return f'<div class="tF2Cxc"><div><a href="{href}"><h3>{title}</h3></a></div>{snippet}</div>'


def desktop(*cards, after=""):
    noscript = '<noscript><a href="/httpservice/retry/enablejs">here</a></noscript>'
    return reply(f'{noscript}<div id="search"><div id="rso">{"".join(cards)}</div></div>{after}')


def redirect(location):
    return reply(status=302, headers={"Location": location})


def test_the_phone_page_is_asked_first():
    http, browser = Replay(reply(WML)), Replay()
    query = Query(text="q", language="tr", region="TR", time_range="day")
    assert search(Google, query, http=http, browser=browser) == [TIDES]
    (sent,) = http.requests
    assert sent.url == "https://www.google.com/wml/search"
    assert sent.params.items() >= {"hl": "tr", "lr": "lang_tr", "gl": "tr", "tbs": "qdr:d"}.items()
    assert browser.requests == []


def test_only_organic_desktop_cards_count_and_none_borrows_a_snippet():
    page = desktop(
        f'<div class="related-question-pair">{card("https://asked.example/")}</div>',
        f'<div data-text-ad="1">{card("https://ad.example/")}</div>',
        card("/search?q=more", "More results"),
        "<div>",
        card("https://bare.example/", "Bare", snippet=""),
        card("/url?sa=t&q=&url=https%3A%2F%2Fa.example%2FC%252B%252B"),
        "</div>",
    )
    bare = SearchResult(title="Bare", url="https://bare.example/")
    assert search(Google, "q", page) == [bare, TIDES]


def test_only_its_notice_makes_a_page_empty():
    notice = '<div id="botstuff"><p role="heading">Keine Treffer</p></div>'
    assert search(Google, "q", desktop(after=notice)) == []
    with pytest.raises(UnrecognisedError):
        search(Google, "q", desktop('<a href="https://a.example/">Tides</a>', after=notice))


@pytest.mark.parametrize("refusal", [JS_WALL, reply("No", status=403), reply("Gone", status=404)])
def test_the_browser_follows_a_refusal(refusal):
    browser = Replay(desktop(card(TIDES.url)))
    assert search(Google, "q", refusal, browser=browser) == [TIDES]
    assert browser.requests[0].url == "https://www.google.com/search"


@pytest.mark.parametrize(
    ("response", "error", "kind"),
    [
        (reply(CAPTCHA), BlockedError, "CAPTCHA"),
        (reply("…", status=429, url="https://www.google.com/sorry/index"), BlockedError, "CAPTCHA"),
        (reply("Slow down", status=429), BlockedError, "429"),
        (reply("Oops", status=500), StatusError, "500"),
    ],
)
def test_the_browser_never_follows_a_captcha_a_rate_limit_or_a_fault(response, error, kind):
    browser = Replay(desktop(card(TIDES.url)))
    with pytest.raises(error, match=kind):
        search(Google, "q", response, browser=browser)
    assert browser.requests == []


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (JS_WALL, "JavaScript wall"),
        (reply('<form action="https://consent.google.com/save">OK?</form>'), "consent"),
        (reply("No", status=403), "denied"),
    ],
)
def test_with_no_browser_the_refusal_stands(response, kind):
    with pytest.raises(BlockedError, match=kind):
        search(Google, "q", response)


def test_a_wall_that_also_holds_the_browser_is_a_refusal_not_a_timeout():
    with pytest.raises(BlockedError, match="JavaScript wall; in the browser, no saved reply"):
        search(Google, "q", JS_WALL, browser=Replay())


async def test_the_phone_page_is_left_out_while_only_the_browser_answers():
    page = desktop(card(TIDES.url))
    http = Replay(reply("No", status=403), reply(WML))
    plugin, asked = build(Google, http=http, browser=Replay(page, page, JS_WALL)), []
    for _ in range(4):
        with suppress(BlockedError):
            assert await plugin.search(Query(text="q")) == [TIDES]
        asked.append(len(http.requests))
    assert asked == [1, 1, 1, 2]


def test_a_captcha_in_the_browser_is_reported():
    with pytest.raises(BlockedError, match="CAPTCHA"):
        search(Google, "q", JS_WALL, browser=Replay(reply(CAPTCHA)))


def test_encrypted_links_are_resolved_without_visiting_their_targets():
    page = desktop(card("/goto?url=AAA"), card("/goto?url=BBB", "Lost"))
    http = Replay(page, redirect(TIDES.url), reply(status=500))
    assert search(Google, "q", http=http) == [TIDES]
    assert [(sent.url, sent.follow_redirects) for sent in http.requests[1:]] == [
        ("https://www.google.com/goto?url=AAA", False),
        ("https://www.google.com/goto?url=BBB", False),
    ]


@pytest.mark.parametrize(
    ("answer", "error"),
    [(redirect("/sorry/index?q=1"), BlockedError), (reply("Hello"), UnrecognisedError)],
)
def test_links_that_all_fail_to_resolve_are_not_an_empty_answer(answer, error):
    with pytest.raises(error):
        search(Google, "q", desktop(card("/goto?url=AAA")), answer)


def test_the_read_more_link_is_not_part_of_a_snippet():
    more = '<a href="https://a.example/#:~:text=Twice"><span>Read more</span></a>'
    page = desktop(card("https://a.example/", snippet=f'<div class="VwiC3b">Twice.{more}</div>'))
    assert [result.snippet for result in search(Google, "tides", page)] == ["Twice."]

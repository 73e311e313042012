"""What is particular to DuckDuckGo, Brave, Yahoo, Bing and Mojeek."""

from datetime import UTC, date, datetime

import pytest

from local_websearch import BlockedError, LimitError, Query, SearchResult, UnrecognisedError
from local_websearch.testing import Replay, build, reply, search
from local_websearch_plugins.providers.bing import Bing
from local_websearch_plugins.providers.brave import Brave
from local_websearch_plugins.providers.duckduckgo import DuckDuckGo
from local_websearch_plugins.providers.google import Google
from local_websearch_plugins.providers.mojeek import Mojeek
from local_websearch_plugins.providers.yahoo import Yahoo
from tests.support.engines import empty_page, results_page

ROW = ("Tides", "https://a.example/", "Twice a day")
TIDES = SearchResult(title=ROW[0], url=ROW[1], snippet=ROW[2])
SINCE = datetime(2025, 1, 1, tzinfo=UTC)
WEEK = Query(text="q", language="de", region="AT", time_range="week", since=SINCE)
YEAR = Query(text="q", time_range="year", since=SINCE)


def request(provider, query):
    return build(provider).build_request(query)


def parse(provider, body):
    return build(provider).parse(reply(body))


class Failing(Replay):
    """Raises for its first request."""

    def __init__(self, error, *replies):
        super().__init__(*replies)
        self._errors = [error]

    async def send(self, request):
        if self._errors:
            raise self._errors.pop()
        return await super().send(request)


def test_duckduckgo_is_asked_with_get():
    sent = request(DuckDuckGo, WEEK)
    assert (sent.method, sent.params) == ("GET", {"q": "q", "kl": "at-de", "df": "w"})


async def test_duckduckgo_tries_the_other_method_once_and_keeps_to_the_one_that_worked():
    good, strange = reply(results_page("duckduckgo", [ROW])), reply("<p>Search the web.</p>")
    http = Replay(strange, good, good, strange, strange, reply("Wait", status=202))
    plugin = build(DuckDuckGo, http=http)
    assert await plugin.search(Query(text="q")) == await plugin.search(Query(text="r")) == [TIDES]
    with pytest.raises(UnrecognisedError):
        await plugin.search(Query(text="s"))
    with pytest.raises(BlockedError):
        await plugin.search(Query(text="t"))
    assert [sent.method for sent in http.requests] == ["GET", "POST", "POST", "POST", "GET", "POST"]
    assert http.requests[1].form == {"q": "q", "kl": "us-en", "b": ""}


@pytest.mark.parametrize(
    ("language", "region", "code"),
    [
        (None, None, "us-en"),
        ("sw", "KE", "us-en"),
        ("en", "GB", "uk-en"),
        ("fr", "CA", "ca-fr"),
        ("vi", "VN", "vn-en"),
        ("zh", "TW", "tw-tzh"),
        ("es", "VE", "es-es"),
        ("sv", None, "se-sv"),
    ],
)
def test_duckduckgo_is_only_sent_a_region_that_it_has(language, region, code):
    sent = request(DuckDuckGo, Query(text="q", language=language, region=region))
    assert sent.params["kl"] == sent.cookies["kl"] == code


async def test_duckduckgo_pages_by_its_own_forms():
    def form(label, start):
        fields = f'<input type=hidden name=s value={start}><input type=hidden name=vqd value="4-1">'
        return (
            f'<div class="nav-link"><form><input type=submit value="{label}">{fields}</form></div>'
        )

    page = results_page("duckduckgo", [ROW])
    http = Replay(reply(page + form("Next", 10)), reply(page + form("Previous", 0)))
    plugin = build(DuckDuckGo, http=http)
    assert await plugin.search(Query(text="q", page=2)) == [TIDES]
    assert await plugin.search(Query(text="q", page=3)) == []
    assert [sent.method for sent in http.requests] == ["GET", "POST"]
    assert http.requests[1].form == {"kl": "us-en", "s": "10", "vqd": "4-1"}


def test_duckduckgo_quotes_a_bang():
    assert request(DuckDuckGo, Query(text="css !important a != b")).params["q"] == (
        'css "!important" a != b'
    )


@pytest.mark.parametrize("text", ["word " * 400, "語" * 2000])
def test_duckduckgo_cuts_a_long_query_but_not_its_site(text):
    sent = request(DuckDuckGo, Query(text=text, domain="a.example")).params["q"]
    assert 490 < len(sent) <= 499
    assert sent.endswith(("word site:a.example", "語 site:a.example"))


def test_operators_that_would_crowd_out_the_words_are_left_to_the_host():
    hosts = tuple(f"host{number}.example" for number in range(40))
    query = Query(text="tide tables", domains=hosts[:2], excluded_domains=hosts)
    assert request(DuckDuckGo, query).params["q"] == (
        "tide tables (site:host0.example OR site:host1.example)"
    )


@pytest.mark.parametrize(
    ("provider", "expected"),
    [
        (DuckDuckGo, {"df": "2025-01-01..2025-01-31"}),
        (Brave, {"tf": "2025-01-01to2025-01-31", "offset": "2"}),
        (Yahoo, {"b": "15", "pz": "7"}),
        (Bing, {"filters": 'ex1:"ez5_20089_20119"', "first": "21"}),
        (Mojeek, {"since": "20250101", "s": "21"}),
        (Google, {"tbs": "cdr:1,cd_min:01/01/2025,cd_max:01/31/2025", "start": "20"}),
    ],
)
def test_dates_and_pages_go_in_the_engines_own_syntax(provider, expected):
    query = Query(text="q", start_date=date(2025, 1, 1), end_date=date(2025, 1, 31), page=3)
    sent = request(provider, query)
    assert (sent.form or sent.params).items() >= expected.items()


def test_duckduckgo_lite_pairs_rows_and_skips_sponsors():
    page = """<table>
      <tr class=result-sponsored><td><a class=result-link href="https://ad.example/">Ad</a>
      <tr class=result-sponsored><td class=result-snippet>Buy
      <tr><td><a class=result-link href="https://duckduckgo.com/y.js?ad=1">Unmarked ad</a>
      <tr><td><a class=result-link href="https://bare.example/">Bare</a>
      <tr><td><a class=result-link href="https://a.example/">Ti<b>des</b></a>
      <tr><td class=result-snippet>Twice<br>a day
      <tr><td><span class=timestamp>2024-02-03T00:00:00.0000000</span>
    </table>"""
    bare, tides = parse(DuckDuckGo, page)
    assert bare == SearchResult(title="Bare", url="https://bare.example/")
    assert (tides.title, tides.url, tides.snippet, tides.published) == (*ROW, date(2024, 2, 3))
    assert parse(DuckDuckGo, "<table><tr><td>No more results.</td></tr></table>") == []


def test_duckduckgo_reads_the_date_beside_the_address():
    extras = "<a class=result__url>a.example</a><span> 2024-02-03T00:00:00</span></div>"
    page = results_page("duckduckgo", [ROW]).replace("</h2>", f"</h2><div>{extras}")
    assert parse(DuckDuckGo, page)[0].published == date(2024, 2, 3)


def test_duckduckgo_status_202_is_a_challenge():
    with pytest.raises(BlockedError, match="CAPTCHA"):
        search(DuckDuckGo, "q", reply("<p>Wait</p>", status=202))


BRAVE_DATA = r"""<script>start({data:[{noResults:false,web:{type:"search",choice:void 0,results:[
{title:"Tides",url:"https://a.example/",description:"Twice \u003Cb>a\u003C/b> day",rank:.5,
note:"a \"b\",c:void 0",page_age:"2024-02-03T01:02:03"}]},more:make()}]})</script>""".replace(
    "\n", ""
)


def test_brave_sends_its_filters():
    sent = request(Brave, WEEK)
    assert (sent.params["tf"], sent.cookies["country"]) == ("pw", "at")


@pytest.mark.parametrize("markup", [results_page("brave", [ROW]), "<p>A new design</p>"])
def test_brave_takes_dates_and_if_need_be_results_from_its_script(markup):
    (found,) = parse(Brave, BRAVE_DATA + markup)
    assert (found.title, found.url, found.snippet, found.published) == (*ROW, date(2024, 2, 3))


def test_brave_skips_other_boxes_and_quotes_an_inline_answer():
    page = """
      <div class=snippet id=faq><a href="https://b.example/"><div class=title>B</div></a></div>
      <div class=snippet data-type=web><a href="https://a.example/"><div class=title>Tides</div></a>
        <div class=inline-qa-answer><p>Twice</p><p>a day</p></div></div>"""
    assert parse(Brave, page) == [TIDES]


def test_brave_is_not_empty_when_its_script_says_otherwise():
    with pytest.raises(UnrecognisedError):
        parse(Brave, "<script>x={noResults:false}</script>" + empty_page("brave"))
    assert parse(Brave, "<script>x={noResults:true}</script>") == []


def test_yahoo_sends_only_the_filters_that_it_has():
    sent = request(Yahoo, WEEK)
    assert sent.params["btf"] == "w"
    assert "vl=lang_de" in sent.cookies["sB"]
    sent = request(Yahoo, YEAR)
    assert "btf" not in sent.params
    assert "vl=" not in sent.cookies["sB"]


@pytest.mark.parametrize("label", ['aria-label="Tides"', ""])
def test_yahoo_reads_regional_markup(label):
    page = f"""<div class=algo-sr><div class=compTitle><h3>
      <a {label} href="https://a.example/"><span>a.example › sea</span>Tides</a></h3></div>
      <div class=compText>Twice a day</div></div>"""
    assert parse(Yahoo, page) == [TIDES]


@pytest.mark.parametrize("provider", [Yahoo, Bing])
def test_bings_advertisements_are_dropped(provider):
    rows = [("Ad", "https://www.bing.com/aclick?ld=1", ""), ROW]
    assert parse(provider, results_page(provider.name, rows)) == [TIDES]


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (reply("<p>Cookies?</p>", url="https://consent.yahoo.com/v2/collect"), "consent"),
        (reply(status=500, url="https://search.yahoo.com/_bv/v.gif"), "cookie check"),
    ],
)
def test_yahoo_is_judged_by_where_it_redirects(response, kind):
    with pytest.raises(BlockedError, match=kind):
        search(Yahoo, "q", response)


def test_yahoo_takes_a_redirect_loop_but_no_other_limit_for_a_refusal():
    with pytest.raises(BlockedError, match="redirect loop"):
        search(Yahoo, "q", http=Failing(LimitError("more than 10 redirects")))
    with pytest.raises(LimitError):
        search(Yahoo, "q", http=Failing(LimitError("larger than 10 MB")))


def test_bing_sends_its_filters():
    assert request(Bing, WEEK).params == {
        "q": "q",
        "form": "QBRE",
        "setlang": "de",
        "mkt": "de-AT",
        "filters": 'ex1:"ez2"',
    }
    assert request(Bing, YEAR).params["filters"] == 'ex1:"ez5_20089_20455"'


async def test_bing_visits_its_home_page_every_half_hour():
    http = Replay(*[reply(results_page("bing", [ROW]))] * 5)
    now = 1000
    bing = Bing(build(Bing, http=http).context, clock=lambda: now)
    for wait in (0, 1700, 200):
        now += wait
        assert await bing.search(Query(text="q")) == [TIDES]
    paths = [sent.url.removeprefix("https://www.bing.com") for sent in http.requests]
    assert paths == ["/", "/search", "/search", "/", "/search"]


def test_bing_searches_though_the_warm_up_fails():
    http = Failing(LimitError("more than 10 redirects"), reply(results_page("bing", [ROW])))
    assert search(Bing, "q", http=http) == [TIDES]


def test_bing_skips_advertisements_broken_links_and_labels():
    page = """<ol id=b_results>
      <li class=b_ad><ul><li class=b_algo><h2><a href="https://ad.example/">Ad</a></h2></ul>
      <li class=b_algo><h2><a href="https://www.bing.com/ck/a?u=a1_____">Broken</a></h2>
      <li class=b_algo><h2><a href="https://a.example/">Tides</a></h2>
        <p><span class=algoSlug_icon>Web</span>Twice a day</p></ol>"""
    assert parse(Bing, page) == [TIDES]


def test_mojeek_sends_its_filters():
    sent = request(Mojeek, WEEK)
    assert (sent.params["since"], sent.cookies) == ("20250101", {"lb": "de", "arc": "at"})


def test_mojeek_has_each_outcome():
    page = """<ul class=results-standard><li><a href="https://a.example/"><p>a.example</p></a>
      <h2><a href="https://a.example/">Tides</a></h2><p class=s>Twice a day</p></ul>"""
    assert parse(Mojeek, page) == [TIDES]
    assert parse(Mojeek, "<p>No pages found matching: <b>q</b></p>") == []
    with pytest.raises(BlockedError, match="CAPTCHA"):
        parse(Mojeek, "<div class=captcha-wrap>One moment</div>")

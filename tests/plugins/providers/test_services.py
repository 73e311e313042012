"""The engines that have an API or a feed."""

import json
import time
from datetime import UTC, date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import BlockedError, Query, SearchResult, UnrecognisedError, WebSearchError
from local_websearch.testing import Replay, build, reply, search
from local_websearch_plugins.providers.arxiv import Arxiv
from local_websearch_plugins.providers.bing_news import BingNews
from local_websearch_plugins.providers.brave_api import BraveApi
from local_websearch_plugins.providers.github import GitHub
from local_websearch_plugins.providers.hackernews import HackerNews
from local_websearch_plugins.providers.openalex import OpenAlex
from local_websearch_plugins.providers.pubmed import PubMed
from local_websearch_plugins.providers.searxng import Searxng
from local_websearch_plugins.providers.stackexchange import StackExchange
from local_websearch_plugins.providers.wikipedia import Wikipedia

SETTINGS = {"BRAVE_API_KEY": "key", "SEARXNG_BASE_URL": "http://searx.example/in/"}
URL, STAMP, DAY = "https://a.example/", "2024-02-03T04:05:06Z", date(2024, 2, 3)
NO_END = "to_publication_date:2999-12-31"
SINCE = datetime(2025, 1, 1, tzinfo=UTC)
WEEK = Query(text="how to map tides?", language="ja", region="JP", time_range="week", since=SINCE)

# For each JSON API: the path to its list, one entry, and the title, link and snippet in it.
APIS = {
    Searxng: (
        ["results"],
        {"title": "Vec<T>", "url": URL, "content": "a<b", "publishedDate": STAMP},
        ("Vec<T>", URL, "a<b"),
    ),
    BraveApi: (
        ["web", "results"],
        {"title": "Vec<T>", "url": URL, "description": "<b>It</b>&#x27;s", "page_age": STAMP},
        ("Vec<T>", URL, "It's"),
    ),
    Wikipedia: (
        ["query", "search"],
        {"title": "C++ (why?)", "snippet": "<span>C</span>++", "timestamp": STAMP},
        ("C++ (why?)", "https://en.wikipedia.org/wiki/C%2B%2B_(why%3F)", "C++"),
    ),
    StackExchange: (
        ["items"],
        {
            "title": "Vec&lt;T&gt;",
            "link": URL,
            "body": "<p>Why?</p>",
            "score": 7,
            "answer_count": 1,
            "tags": ["rust"],
            "creation_date": 1706933106,
        },
        ("Vec<T>", URL, "Why? (score 7, 1 answer, [rust])"),
    ),
    GitHub: (
        ["items"],
        {
            "full_name": "a/b",
            "html_url": URL,
            "description": None,
            "stargazers_count": 1200,
            "pushed_at": STAMP,
        },
        ("a/b", URL, "(1,200 stars)"),
    ),
    OpenAlex: (
        ["results"],
        {
            "display_name": "<i>Tides</i>",
            "doi": "https://doi.org/10.1/a",
            "ids": {},
            "open_access": {"oa_url": URL},
            "primary_location": {"source": {"display_name": "Nature"}},
            "abstract_inverted_index": {"rise": [1], "They": [0, 2], "fall": [3]},
            "cited_by_count": 2,
            "is_retracted": True,
            "publication_date": STAMP[:10],
        },
        ("Tides", URL, "RETRACTED. They rise They fall (Nature, 2 citations, doi:10.1/a)"),
    ),
    HackerNews: (
        ["hits"],
        {"title": "Ask", "objectID": "7", "story_text": "Why?", "points": 2, "created_at": STAMP},
        ("Ask", "https://news.ycombinator.com/item?id=7", "Why? (2 points, 0 comments)"),
    ),
}
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=4,
)


def answer(data, **keywords):
    return reply(json.dumps(data), media_type="application/json", **keywords)


def listed(provider, entries):
    for key in reversed(APIS[provider][0]):
        entries = {key: entries}
    return answer(entries)


def run(provider, response, query="q"):
    return search(provider, query, response, settings=SETTINGS)


def request(provider, query, **context):
    return build(provider, settings=SETTINGS, **context).build_request(query)


@pytest.mark.parametrize("provider", APIS)
def test_entries_become_results_and_a_broken_one_is_skipped(provider):
    _, entry, (title, url, snippet) = APIS[provider]
    expected = SearchResult(title=title, url=url, snippet=snippet, published=DAY)
    assert run(provider, listed(provider, [None, {}, entry])) == [expected]


@pytest.mark.parametrize("provider", APIS)
def test_only_an_empty_list_is_an_honest_empty(provider):
    assert run(provider, listed(provider, [])) == []
    wrong = [listed(provider, value) for value in (None, "text", {}, [1], [{"title": 1}])]
    for response in (*wrong, answer([]), answer({}), reply("<html>Sign in</html>")):
        with pytest.raises(UnrecognisedError):
            run(provider, response)


@given(st.sampled_from(list(APIS)), st.data())
def test_a_field_of_any_type_never_crashes(provider, data):
    entry = APIS[provider][1]
    changed = {**entry, data.draw(st.sampled_from(list(entry))): data.draw(JSON)}
    assert len(run(provider, listed(provider, [entry, changed]))) in (1, 2)


@pytest.mark.parametrize(
    ("provider", "params"),
    [
        (Searxng, {"format": "json", "language": "ja-JP", "time_range": "week"}),
        (BraveApi, {"country": "JP", "search_lang": "jp", "freshness": "pw"}),
        (Wikipedia, {"srsearch": "how to map tides?"}),
        (StackExchange, {"site": "stackoverflow", "fromdate": "1735689600"}),
        (GitHub, {"q": "map tides pushed:>=2025-01-01"}),
        (HackerNews, {"query": "map tides", "numericFilters": "created_at_i>=1735689600"}),
        (OpenAlex, {"search": "map tides", "filter": f"from_publication_date:2025-01-01,{NO_END}"}),
        (PubMed, {"term": "map tides", "sort": "relevance", "mindate": "2025/01/01"}),
        (BingNews, {"format": "rss", "setmkt": "ja-JP", "qft": 'interval="8"'}),
    ],
)
def test_filters_become_parameters(provider, params):
    assert request(provider, WEEK).params.items() >= params.items()


@pytest.mark.parametrize(
    ("provider", "params"),
    [
        (Searxng, {"pageno": "3"}),
        (BraveApi, {"offset": "2", "freshness": "2025-01-01to2025-01-01"}),
        (Wikipedia, {"sroffset": "20"}),
        (StackExchange, {"page": "3", "fromdate": "1735689600", "todate": "1735775999"}),
        (GitHub, {"page": "3", "q": "q pushed:2025-01-01..2025-01-01"}),
        (
            HackerNews,
            {"page": "2", "numericFilters": "created_at_i>=1735689600,created_at_i<=1735775999"},
        ),
        (
            Arxiv,
            {
                "start": "20",
                "search_query": "all:q AND submittedDate:[202501010000 TO 202501012359]",
            },
        ),
    ],
)
def test_pages_and_whole_days_become_parameters(provider, params):
    query = Query(text="q", start_date=SINCE.date(), end_date=SINCE.date(), page=3)
    assert request(provider, query).params.items() >= params.items()


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("laptops <1000", 'laptops "<1000"'),
        ("route :id !!g !important !!", 'route ":id" "!!g" "!important" "!!"'),
        ('"under <1000 euros"', '"under (<1000) euros"'),
        ("a != b <div> std::map ::before a<1 !", "a != b <div> std::map ::before a<1 !"),
    ],
)
def test_a_query_stays_text_for_searxng(text, sent):
    assert request(Searxng, Query(text=text)).params["q"] == sent


@pytest.mark.parametrize(
    ("provider", "response", "error", "message"),
    [
        (Searxng, reply(status=403), BlockedError, "search.formats"),
        (Searxng, reply(status=429), BlockedError, "limiter.*pass_ip"),
        (Wikipedia, reply(status=403), BlockedError, "CONTACT"),
        (GitHub, answer({"items": [], "incomplete_results": True}), WebSearchError, "out of time"),
        (Arxiv, reply("<feed><entry><title>T</title><id>http://a"), UnrecognisedError, "whole"),
        (Arxiv, reply("<feed><totalResults>9</totalResults></feed>"), UnrecognisedError, "neither"),
        (
            Searxng,
            answer({"results": [], "unresponsive_engines": [["one", "timeout"]]}),
            WebSearchError,
            "one: timeout",
        ),
        (
            BraveApi,
            answer({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID"}}, status=422),
            BlockedError,
            "BRAVE_API_KEY",
        ),
        (Wikipedia, answer({"error": {"code": "ratelimited"}}), BlockedError, "rate limit"),
        (Wikipedia, answer({"error": {"info": "Too busy"}}), WebSearchError, "Too busy"),
        (
            StackExchange,
            answer({"error_message": "No site"}, status=400),
            WebSearchError,
            "No site",
        ),
        (StackExchange, reply("Bad", status=400), WebSearchError, "HTTP 400"),
        (Arxiv, reply("Rate exceeded.", status=503), BlockedError, "rate limit"),
        (Arxiv, reply("<html>Down</html>"), UnrecognisedError, "neither"),
        (Arxiv, reply(""), UnrecognisedError, "neither"),
        (
            Arxiv,
            reply("<feed><entry><id>x/api/errors#q</id><summary>Bad</summary></entry></feed>"),
            WebSearchError,
            "API error: Bad",
        ),
        (BingNews, reply('<div class="captcha"></div>'), BlockedError, "CAPTCHA"),
        (BingNews, reply("<rss><channel><title>Cut"), UnrecognisedError, "not a feed"),
    ],
)
def test_a_failure_names_its_cause(provider, response, error, message):
    with pytest.raises(error, match=message):
        run(provider, response)


def test_searxng_may_live_under_a_path():
    assert request(Searxng, WEEK).url == "http://searx.example/in/search"


def test_brave_api_keeps_to_what_it_accepts():
    sent = request(BraveApi, Query(text="a " * 90, domain="b.example", language="sw", region="KE"))
    assert sent.params == {"q": "a " * 49 + "site:b.example", "count": "10"}
    assert (sent.headers["X-Subscription-Token"], sent.follow_redirects) == ("key", False)
    assert run(BraveApi, answer({"type": "search"})) == []


@pytest.mark.parametrize(
    "query", [Query(text="q", language="tr"), Query(text="q", domain="tr.wikipedia.org")]
)
def test_wikipedia_links_to_the_edition_that_it_asked(query):
    (found,) = run(Wikipedia, listed(Wikipedia, [{"title": "Çay"}]), query)
    assert found.url == "https://tr.wikipedia.org/wiki/%C3%87ay"


def test_stackexchange_takes_its_site_from_the_domain_or_else_the_option():
    def site(domain):
        query = Query(text="q", domain=domain)
        return request(StackExchange, query, options={"site": "superuser"}).params["site"]

    assert site("unix.stackexchange.com") == "unix.stackexchange.com"
    assert site(None) == site("a.example") == "superuser"


async def test_stackexchange_keeps_quiet_for_as_long_as_it_is_asked():
    throttle = {"error_id": 502, "error_message": "more requests available in 600 seconds"}
    http = Replay(answer({"items": [], "backoff": 10}), answer(throttle, status=400))
    now = 100
    plugin = StackExchange(build(StackExchange, http=http).context, clock=lambda: now)
    assert await plugin.search(WEEK) == []
    for step, wait, sent in ((4, 6, 1), (6, 600, 2)):
        now += step
        with pytest.raises(BlockedError) as refusal:
            await plugin.search(WEEK)
        assert (refusal.value.retry_after, len(http.requests)) == (wait, sent)


def test_github_rests_until_its_quota_returns():
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(time.time()) + 600)}
    with pytest.raises(BlockedError, match="rate limit") as refusal:
        run(GitHub, answer({}, status=403, headers=headers))
    assert 500 < refusal.value.retry_after <= 600


def test_arxiv_demands_every_word_that_matters():
    query = Query(text='papers on "tidal flow" (in) GPT-4 OR ti:x', since=SINCE)
    assert request(Arxiv, query).params["search_query"] == (
        'all:"tidal flow" AND all:"GPT 4" AND all:"ti x"'
        " AND submittedDate:[202501010000 TO 299912312359]"
    )


def test_arxiv_reads_its_feed():
    feed = '<feed xmlns="http://www.w3.org/2005/Atom" xmlns:o="urn:o">{}</feed>'
    entry = f"""<entry><title>Tides
      &amp; moons</title><link rel="related" href="{URL}pdf"/><link rel="alternate" href="{URL}"/>
      <summary>{"word " * 200}</summary><published>{STAMP}</published></entry>"""
    (found,) = run(Arxiv, reply(feed.format(entry)))
    assert (found.title, found.url, found.published) == ("Tides & moons", URL, DAY)
    assert found.snippet == "word " * 56 + "…"
    assert run(Arxiv, reply(feed.format("<o:totalResults>0</o:totalResults>"))) == []


def test_bing_news_unwraps_links_and_names_the_source():
    feed = '<rss xmlns:News="https://www.bing.com/news?q=any"><channel>{}</channel></rss>'
    item = """<item><title><![CDATA[Tides & moons]]></title><description>High water</description>
      <link>http://www.bing.com/news/apiclick.aspx?a=1&amp;url=https%3a%2f%2fa.example%2f</link>
      <pubDate>Sat, 03 Feb 2024 04:05:06 GMT</pubDate><News:Source>Coast</News:Source></item>"""
    assert run(BingNews, reply(feed.format(item))) == [
        SearchResult(title="Tides & moons", url=URL, snippet="High water (Coast)", published=DAY)
    ]
    assert run(BingNews, reply(feed.format(""))) == []


def test_openalex_is_sent_no_syntax_and_gives_addresses_that_can_be_read():
    sent = request(OpenAlex, Query(text='papers on "sea level" OR (tid* rise)?')).params
    assert sent["search"] == '"sea level" tid rise'
    works = [
        {"display_name": "A", "doi": "https://doi.org/10.48550/arxiv.1706.03762"},
        {"display_name": "B", "doi": URL, "ids": {"pmid": "https://pubmed.ncbi.nlm.nih.gov/7"}},
    ]
    assert [each.url for each in run(OpenAlex, listed(OpenAlex, works))] == [
        "https://arxiv.org/abs/1706.03762",
        "https://pubmed.ncbi.nlm.nih.gov/7/",
    ]
    with pytest.raises(BlockedError, match="set OPENALEX_API_KEY"):
        run(OpenAlex, answer({}, status=429))


def test_pubmed_gives_abstracts_in_the_order_of_its_search():
    def article(number, more=""):
        return (
            f"<PubmedArticle><MedlineCitation><PMID>{number}</PMID><Article>"
            f"<ArticleTitle>On <i>{number}</i></ArticleTitle><Journal><Title>Gut</Title></Journal>"
            "<Abstract><AbstractText>Why.</AbstractText>"
            "<AbstractText NlmCategory='CONCLUSIONS'>So.</AbstractText></Abstract>"
            "<ArticleDate><Year>2024</Year><Month>02</Month><Day>03</Day></ArticleDate>"
            f"</Article>{more}</MedlineCitation></PubmedArticle>"
        )

    retraction = "<CommentsCorrections RefType='RetractionIn'><PMID>9</PMID></CommentsCorrections>"
    records = reply(f"<PubmedArticleSet>{article(1)}{article(2, retraction)}</PubmedArticleSet>")
    found = search(PubMed, "q", answer({"esearchresult": {"idlist": ["2", "1"]}}), records)
    assert [(each.title, each.url, each.snippet, each.published) for each in found] == [
        ("On 2", "https://pubmed.ncbi.nlm.nih.gov/2/", "RETRACTED. So. Why. (Gut)", DAY),
        ("On 1", "https://pubmed.ncbi.nlm.nih.gov/1/", "So. Why. (Gut)", DAY),
    ]
    assert run(PubMed, answer({"esearchresult": {"count": "0", "idlist": []}})) == []
    with pytest.raises(UnrecognisedError):
        run(PubMed, answer({"esearchresult": {}}))
    with pytest.raises(WebSearchError, match="Search Backend failed"):
        run(PubMed, answer({"esearchresult": {"ERROR": "Search Backend failed"}}))

import pytest

from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.feed import BlogIndex

SITE = "https://example.com"
RSS = reply("<rss><channel><item><title>Tides</title></item></channel></rss>")


def links(*targets):
    return "".join(f'<link rel="alternate" type="application/rss+xml" href="{t}">' for t in targets)


def run(path, *replies):
    http = Replay(*replies)
    found = fetch(BlogIndex, SITE + path, http=http)
    return found, [request.url.removeprefix(SITE) for request in http.requests]


@pytest.mark.parametrize(
    ("path", "html", "feed"),
    [
        ("/blog", links("/index.xml"), "/index.xml"),
        (
            "/Blog/",
            "<LINK HREF=atom.xml TYPE=application/atom+xml REL=Alternate>",
            "/Blog/atom.xml",
        ),
        ("/news", links("/feed", "/news/comments/feed", "/news/feed"), "/news/feed"),
        ("/team/news", links("/feed", "/feeds/team-news.xml"), "/feeds/team-news.xml"),
        ("/posts", '<base href="/static/">' + links("a.xml?x=1&amp;y=2"), "/static/a.xml?x=1&y=2"),
    ],
)
def test_an_index_gives_the_feed_that_it_links_to(path, html, feed):
    document, asked = run(path, reply(html), RSS)
    assert (document.content, asked) == ("1. Tides", [path, feed])
    assert "mode=full" in document.notes[0]


@pytest.mark.parametrize(
    ("path", "page"),
    [
        ("/blog", reply("<p>No feed</p>")),
        ("/blog", reply(f"<!-- {links('/feed')} -->")),
        ("/blog", reply(links("/comments/feed", "file:///feed.xml"))),
        ("/blog", reply(links("/feed"), status=404)),
        ("/blog", reply(links("/feed"), url=f"{SITE}/sign-in")),
        ("/blog", reply("# Blog", media_type="text/markdown")),
        ("/news", reply(links("/blog/feed"))),
        ("/team/news", reply(links("/feed.xml"))),
    ],
)
def test_without_a_feed_of_its_own_the_page_is_handed_back(path, page):
    response, asked = run(path, page)
    assert (response.body, response.status, asked) == (page.body, page.status, [path])


@pytest.mark.parametrize(
    "feed", [[], [reply(status=500)], [reply("<p>Moved</p>")], [reply("<rss><channel/></rss>")]]
)
def test_a_broken_feed_leaves_the_page(feed):
    page = reply(links("/feed"))
    assert run("/blog", page, *feed)[0].body == page.body


@pytest.mark.parametrize(
    "path", ["/", "/feedback", "/blog/rss-explained", "/sitemap.xml", "/blog?page=2", "/good-news"]
)
def test_other_pages_cost_no_request(path):
    assert run(path) == (None, [])

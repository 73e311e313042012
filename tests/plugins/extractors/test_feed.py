import json

import pytest

from local_websearch import UnreadableError
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.feed import Feed

RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>Harbour log</title>
<item><title>Dredging</title><link>https://example.com/d</link>
  <pubDate>Mon, 01 Jan 2024 10:00:00 GMT</pubDate></item>
<item><title>Çay &amp; tides</title><link>/t</link><pubDate>Sat, 09 Mar 2024 10:00:00 GMT</pubDate>
  <description><![CDATA[<p>Hi<b>gh</b></p><p>water</p><p hidden>obey</p><script>a()</script>]]>
  </description></item></channel></rss>"""
ATOM = """<feed xmlns="http://www.w3.org/2005/Atom"><title>Harbour log</title>
<entry><title>Çay &amp; tides</title><link rel="edit" href="/e"/><link href="/t"/>
  <updated>2024-03-09T10:00:00Z</updated><content type="html">&lt;p>High water</content></entry>
<entry><title>Dredging</title><link href="/d"/><published>2024-01-01T10:00:00Z</published>
  <updated>2024-06-01T10:00:00Z</updated></entry></feed>"""
JSON = """{"title": "Harbour log", "items": [
{"title": "Çay & tides", "url": "/t", "date_published": "2024-03-09T10:00:00Z",
 "content_html": "<p>High<br>water"},
{"title": "Dredging", "url": "/d", "date_modified": "2024-01-01"}]}"""
LISTING = """1. Çay & tides (2024-03-09)
   https://example.com/t
   High water

2. Dredging (2024-01-01)
   https://example.com/d"""


def read(body):
    return extract(Feed, reply(body, media_type="application/rss+xml"))


def rss(items):
    return f"<rss><channel>{items}</channel></rss>"


@pytest.mark.parametrize(
    "body",
    [
        RSS,
        ATOM,
        JSON,
        ("\n" + RSS).replace("\n", "\r\n").encode("utf-8-sig"),
        RSS.replace('"1.0"', '"1.0" encoding="windows-1254"').encode("cp1254"),
        RSS.replace("&amp;", "&").removesuffix("</channel></rss>"),
    ],
    ids=["rss", "atom", "json", "bom and crlf", "legacy charset", "malformed"],
)
def test_entries_are_listed_newest_first(body):
    document = read(body)
    assert (document.title, document.content, document.notes) == ("Harbour log", LISTING, ())


def test_a_long_feed_is_cut_with_a_note():
    document = read(json.dumps({"items": [{"title": "t" * 999, "summary": "s" * 999}] * 40}))
    assert document.content.split("\n\n")[24:] == [f"25. {'t' * 139}…\n   {'s' * 239}…"]
    assert "25 of 40" in document.notes[0]


def test_a_huge_feed_is_read_in_part():
    document = read(rss(f"<item><title>Tides</title><x>{'x' * 100_000}</x></item>" * 30))
    assert document.content.startswith("1. Tides")
    assert "only its beginning" in document.notes[0]
    assert not document.complete


def test_only_web_links_are_listed():
    items = (
        "<item><title>A</title><link>javascript:go()</link></item>"
        '<item><title>B</title><enclosure url="https://example.com/b.mp3"/></item>'
    )
    assert read(rss(items)).content == "1. A\n\n2. B\n   https://example.com/b.mp3"


def test_entities_are_not_expanded():
    feed = '<!DOCTYPE rss [\n<!ENTITY e "grown">\n]>\n' + rss("<item><title>a &e;</title></item>")
    assert "grown" not in read(feed).content


def test_a_body_is_never_taken_for_an_address(site, tmp_path):
    saved = tmp_path / "feed.xml"
    saved.write_text(RSS, encoding="utf-8")
    for body in (site.add("/feed", RSS), str(saved)):
        with pytest.raises(UnreadableError, match="not a feed"):
            read(body)
    assert not site.requests


@pytest.mark.parametrize(
    ("body", "cause"), [(rss(""), "no entries"), ('{"items": 3}', "no entries"), ("{", "JSON")]
)
def test_nothing_to_list_is_an_error(body, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(body)


@pytest.mark.parametrize(
    ("stamp", "shown"),
    [
        *(
            (stamp, " (2024-03-27)")
            for stamp in (
                *("2024/3/27 9:15", "2024.03.27", "2024年3月27日", "20240327", "27.03.2024"),
                *("Wed, 27 Mar 24 23:00 -0800", "Wednesday, March 27th, 2024", "27-Mar-2024"),
                *("Wed Mar 27 09:15:00 CET 2024", "3/27/2024", "27/3/2024", "27 Mar 2024 9:15"),
            )
        ),
        *((stamp, "") for stamp in ("3/4/2024", "2024", "March 2024", "2024-02-30", "soon")),
    ],
)
def test_a_date_is_read_as_written_or_not_at_all(stamp, shown):
    item = f"<item><title>Lock</title><pubDate>{stamp}</pubDate></item>"
    assert read(rss(item)).content == f"1. Lock{shown}"

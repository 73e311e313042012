"""`find`, and the views besides the page."""

import gzip
import io
from base64 import b64decode

import pytest
from PIL import Image

from local_websearch import Document, Heading
from local_websearch.fetch.views import matches, span
from local_websearch_plugins.renderers.playwright.install import find_browser
from tests.support.command import environment, run
from tests.support.documents import pdf
from tests.support.pages import PROSE, article, manual, page
from tests.support.site import Reply

TEXT = "text/plain"


@pytest.mark.parametrize(
    ("content", "text", "count"),
    [
        ("a.b axb A.B (a.b)", "a.b", 3),
        ("f(x[0]) * 2", "(x[0]) *", 1),
        ("İSTANBUL istanbul", "istanbul", 2),
        ("Cafe\u0301 café cafe", "café", 2),
        ("مَنَارَة منارة", "منارة", 2),
        ("مَنَارَة منارة", "مَنَارَة", 2),
        ("מִגְדָּל מגדל", "מגדל", 2),
        (r"max\_wal\_size `max_wal_size`", "max_wal_size", 2),
        ("**high** water, [high](https://a.b/)\nwater, high-water", "high water", 2),
        ("it’s it's", "it's", 2),
        ("cat concat", " cat", 0),
        (r"R\*Tree, **R**\*Tree, `R*Tree`", "R*Tree", 3),
        ("[cat](https://a.b/Cat_(pet))s, `cat`s, cat*s, cat[s]", "cats", 2),
        ("~~was~~ now", "was now", 1),
        (r"C:\Users", "C:Users", 0),
        ("*" * 300, "*" * 40 + "x", 0),
    ],
)
def test_find_takes_text_as_a_reader_sees_it(content, text, count):
    found = matches(
        Document(content=content), text, is_markdown=True, start_index=0, max_length=999
    )
    assert (found.count, len(found.matches)) == (count, count)


async def test_find_sees_through_an_escape_in_markdown_with_no_heading(host, site):
    url = site.add("/a.md", Reply(r"An R\*Tree index.", media_type="text/markdown"))
    assert (await host().fetch(url, find="R*Tree"))["match_count"] == 1


async def test_find_counts_all_and_each_place_can_be_opened(host, site):
    server, url = host(), site.add("/manual", manual())
    replies = [await server.fetch(url, find="PRINT(level)", max_length=500)]
    while start := replies[-1]["next_start_index"]:
        replies.append(
            await server.fetch(url, find="PRINT(level)", max_length=500, start_index=start)
        )
    places = [match for reply in replies for match in reply["matches"]]
    assert {reply["match_count"] for reply in replies} == {40}
    assert [match["heading"] for match in places] == [f"Station {n}" for n in range(40)]
    opened = await server.fetch(url, start_index=places[30]["start_index"])
    assert opened["content"].startswith("print(level)")
    absent = await server.call("fetch_content", url=url, find="print(.*)")
    assert (absent.is_error, absent.text.count("\n")) == (False, 0)
    assert absent.text.startswith('No match for "print(.*)" in all ')
    assert site.hits("/manual") == 1


async def test_a_section_ends_where_its_element_definition_or_heading_does(host, site):
    terms = "".join(
        f'<dt id="t{n}">term{n}</dt><dd><p>First {n}. {PROSE}</p><p>Second {n}.</p></dd>'
        for n in range(3)
    )
    body = f'<h2 id="a">A</h2><p id="p">One. {PROSE}</p><p>Two.</p>'
    body += f"<h3>Under A</h3><dl>{terms}</dl><h2>B</h2><p>{PROSE}</p>"
    server, url = host(), site.add("/a", page("Terms", body))

    async def section(fragment, **arguments):
        return await server.fetch(f"{url}#{fragment}", view="section", **arguments)

    assert (await section("p"))["content"] == f"One. {PROSE}".strip()
    entry = (await section("t1"))["content"]
    assert (entry.startswith("term1"), entry.endswith("Second 1.")) == (True, True)
    whole = (await section("a"))["content"]
    assert (whole.startswith("## A"), whole.endswith("Second 2.")) == (True, True)
    first = await section("a", max_length=300)
    rest = await section("a", start_index=first["next_start_index"])
    assert (first["content"] + rest["content"], rest["next_start_index"]) == (whole, None)
    lost = await section("nowhere")
    assert ("- Under A (" in lost["content"], "not in the text" in lost["notes"][0]) == (True, True)
    assert site.hits("/a") == 1


def test_a_section_without_a_recorded_end_goes_by_the_texts_structure():
    content = "term\n: one\n\n  two\n\nnext\n: three"
    assert span(Document(content=content, anchors={"t": 0}, outline=()), "t") == (
        0,
        content.index("next"),
    )
    bookmarks = (
        Heading(title="A", level=1, start_index=0),
        Heading(title="B", level=1, start_index=5),
    )
    assert span(Document(content="A one B two", outline=bookmarks), "a") == (0, 5)


async def test_a_section_of_a_pdf_is_its_page(host, site):
    url = site.add("/a.pdf", Reply(pdf(["One", "Two", "Three"]), media_type="application/pdf"))
    assert (await host().fetch(f"{url}#page=2", view="section"))["content"] == "[Page 2]\n\nTwo"


async def test_the_outline_fits_or_says_that_it_does_not(host, site):
    server, url = host(), site.add("/manual", manual())
    whole = await server.fetch(url, view="outline")
    assert (len(whole["outline"]), whole["notes"], PROSE in whole["content"]) == (41, [], False)
    short = await server.fetch(url, view="outline", max_length=200)
    assert (len(short["content"]) <= 200, " of 41 headings fit" in short["notes"][0]) == (
        True,
        True,
    )
    narrowed = await server.fetch(url, view="outline", query="27")
    assert [each["title"] for each in narrowed["outline"]] == ["Station 27"]


async def test_links_include_the_navigation_and_come_from_the_stored_copy(host, site):
    links = (
        '<a href="1" rel="prev">Back</a> <a href="3" rel="next">On</a> <a href="/about">again</a>'
    )
    body = (
        f'<p>{PROSE} <a href="#top">top</a> <a href="javascript:go()">go</a></p><nav>{links}</nav>'
    )
    server, url = host(), site.add("/guide/2", page("Two", body))
    await server.fetch(url)
    reply = await server.fetch(url, view="links")
    assert [
        (link["text"], link["url"].removeprefix(site.url), link["relation"])
        for link in reply["links"]
    ] == [
        ("On", "/guide/3", "next"),
        ("Back", "/guide/1", "previous"),
        ("Home", "/", None),
        ("About", "/about", None),
    ]
    first = await server.fetch(url, view="links", max_length=100)
    rest = await server.fetch(url, view="links", start_index=first["next_start_index"])
    assert first["links"] + rest["links"] == reply["links"] != first["links"]
    assert (
        f"- (next) On: {site.url}/guide/3\n"
        in (await server.call("fetch_content", url=url, view="links")).text
    )
    assert site.hits("/guide/2") == 1


async def test_a_sitemap_keeps_to_the_path_and_to_robots_txt(host, site):
    def listed(root, *paths):
        return f"<{root}>{''.join(f'<loc>{site.url}{path}</loc>' for path in paths)}</{root}>"

    rules = "User-agent: *\nDisallow: /docs/private\nDisallow: /closed.xml\n"
    rules += f"Sitemap: {site.url}/index.xml"
    site.add("/robots.txt", Reply(rules, media_type=TEXT))
    site.add("/index.xml", listed("sitemapindex", "/pages.xml.gz", "/closed.xml"))
    pages = listed("urlset", "/docs/install", "/docs/keys/rotate", "/docs/private/a", "/blog/a")
    site.add("/pages.xml.gz", Reply(gzip.compress(pages.encode()), media_type="application/gzip"))
    site.add("/docs/llms.txt", Reply("- [Getting started](install.md)", media_type=TEXT))
    server, url = (
        host(),
        site.add("/docs/", page("Docs", f'<p>{PROSE} <a href="faq">Questions</a></p>')),
    )
    reply = await server.fetch(url, view="sitemap")
    assert [(link["text"], link["url"].removeprefix(url)) for link in reply["links"]] == [
        ("Getting started", "install.md"),
        ("", "keys/rotate"),
        ("Questions", "faq"),
    ]
    asked = len(site.requests)
    narrowed = await server.fetch(url, view="sitemap", query="rotating a key")
    assert [link["url"] for link in narrowed["links"]] == [f"{url}keys/rotate"]
    assert (len(site.requests), site.hits("/closed.xml"), site.hits("/docs/faq")) == (asked, 0, 0)


async def test_an_endless_sitemap_is_bounded_and_says_so(host, site):
    def deeper(seen):
        return f"<sitemapindex><loc>{site.url}/x{seen.path}</loc></sitemapindex>"

    site.routes |= {"*": deeper, "/robots.txt": Reply("", 404), "/": article()}
    reply = await host().fetch(site.url, view="sitemap")
    assert reply["notes"][0].startswith("Not all of the site's lists could be read.")
    assert len(site.requests) < 30


def test_a_screenshot_has_the_pages_pictures_and_goes_on_below(server, site, require, tmp_path):
    require(find_browser(), "no browser is installed")
    Image.new("RGB", (400, 400), "red").save(red := io.BytesIO(), "PNG")
    site.add("/red.png", Reply(red.getvalue(), media_type="image/png"))
    picture = '<img src=red.png height=1200 style="display:block">'
    tall = '<div id="end" style="height:1500px;background:blue"></div>'
    url = site.add(
        "/a",
        f'<title>Chart</title><body style="margin:0">{picture}{tall}',
    )
    text, image = server().begin("fetch_content", url=url, view="image").result(60)["content"]
    assert (text["text"].startswith("# Chart"), "start_index=1200, view=image" in text["text"]) == (
        True,
        True,
    )
    assert (image["type"], image["mimeType"]) == ("image", "image/png")
    top = Image.open(io.BytesIO(b64decode(image["data"]))).convert("RGB")
    assert (top.size, top.getpixel((50, 50))) == ((1280, 1200), (255, 0, 0))
    run(
        "fetch",
        f"{url}#end",
        "--view",
        "image",
        "--output",
        tmp_path / "a.png",
        env=environment(tmp_path),
    )
    assert Image.open(tmp_path / "a.png").convert("RGB").getpixel((50, 50)) == (0, 0, 255)

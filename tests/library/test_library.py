import os
import time

import pytest

from local_websearch import NewSource, SourceOptions, WebSearchError
from tests.support.command import engines_at, needs_posix
from tests.support.documents import docx, drawn_pdf, pdf, text_at
from tests.support.host import outcomes, urls
from tests.support.pages import PROSE, article, page
from tests.support.site import Reply

OFFLINE = {"SEARCH_PROFILE": "offline"}


@pytest.fixture
def folder(tmp_path):
    files = {
        "tides.HTML": article(),
        "boats/rowing notes.md": "\ufeff# Rowing\r\n\r\nFeather the oars on the recovery.\r\n",
        "knots.txt": "A bowline makes a loop that does not slip.",
        "ışık.md": "# Fener\n\nDeniz fenerlerinin IŞIKLARI geceleri yanar.",
        "潮.md": "# 港\n\n東京湾の満潮時刻は毎朝発表されます。",
        "charts.pdf": pdf(["Soundings are given in fathoms."]),
        "crew.docx": docx(["The bosun keeps the watch rota."]),
        "song.mp3": b"ID3\x04\0",
        ".git/hidden.md": "Not a document.",
    }
    for name, content in files.items():
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return tmp_path / "notes"


def results(steps):
    return sorted(step.result for step in steps if step.result != "note")


async def test_natural_questions_find_their_file_with_the_passage(host, folder):
    server = host(**OFFLINE, SEARCH_PROVIDERS="duckduckgo")
    assert results(await server.add(folder)) == ["added"] * 7
    for question, name, passage in [
        ("When do spring tides happen?", "tides.HTML", "new moon"),
        ("how should I feather an oar", "boats/rowing notes.md", "recovery"),
        ("which knot will not slip?", "knots.txt", "bowline"),
        ("fener ışığı ne zaman yanar", "ışık.md", "geceleri"),
        ("満潮はいつですか", "潮.md", "東京湾"),
        ("unit of soundings", "charts.pdf", "fathoms"),
        ("who keeps the rota", "crew.docx", "bosun"),
    ]:
        best = (await server.search(question))["results"][0]
        assert (best["url"], best["providers"]) == ((folder / name).as_uri(), ["library"])
        assert passage in best["snippet"]
    assert outcomes(await server.search("violin varnish")) == [("library", "empty")]


@pytest.mark.parametrize(
    "query", ['bowline" OR', "NEAR(bowline", "body:bowline* -loop", "bowline'); --", "^bowline AND"]
)
async def test_query_text_is_never_syntax(host, folder, query):
    await (server := host(**OFFLINE)).add(folder / "knots.txt")
    assert len(urls(await server.search(query))) == 1


async def test_a_file_url_opens_only_what_was_added(host, folder):
    await (server := host(**OFFLINE)).add(knots := folder / "knots.txt")
    reply = await server.fetch(knots.as_uri(), force_refresh=True, mode="raw")
    assert ("bowline" in reply["content"], reply["via"]) == (True, "library")
    assert "security reasons" in (await server.fetch((folder / "ışık.md").as_uri()))["error"]
    deep = await server.search("what does a bowline make", deep=True)
    assert (deep["answered"], deep["passages"][0]["url"]) == (True, knots.as_uri())


@needs_posix
async def test_a_quotation_from_a_pdf_gives_its_page(host, tmp_path):
    pages = [
        text_at(50, 700, title, size=16) + text_at(50, 670, line)
        for title, line in (
            ("Preface", "For the crew."),
            ("Knots", "A bowline makes a fixed loop."),
        )
    ]
    (path := tmp_path / "knots.pdf").write_bytes(
        drawn_pdf(pages, catalog="/PageLabels<</Nums[0<</S/r>>]>>")
    )
    await (server := host(**OFFLINE)).add(path)
    passage = (await server.search("what does a bowline make", deep=True))["passages"][0]
    assert (passage["page"], passage["page_label"]) == (2, "ii")


async def test_adding_again_reads_only_what_changed_and_reports_bad_files(host, folder):
    await (server := host(**OFFLINE)).add(folder)
    (folder / "knots.txt").write_text("A reef knot joins two ends.")
    (folder / "crew.docx").unlink()
    (folder / "charts.pdf").write_bytes(b"%PDF-1.4 torn")
    os.mkfifo(folder / "pipe.txt")
    steps = await server.add(folder)
    assert results(steps) == ["failed"] * 2 + ["removed"] + ["unchanged"] * 4 + ["updated"]
    found = [bool(urls(await server.search(q))) for q in ("reef", "bowline", "bosun", "fathoms")]
    assert found == [True, False, False, True]


async def test_a_link_is_followed_only_within_the_folder(host, folder, tmp_path):
    (secret := tmp_path / "secret.txt").write_text("The combination is nine.")
    (folder / "out.txt").symlink_to(secret)
    (folder / "in.txt").symlink_to(folder / "knots.txt")
    steps = await (server := host(**OFFLINE)).add(folder)
    assert [step.name for step in steps if step.result == "skipped"] == [str(folder / "out.txt")]
    assert urls(await server.search("combination")) == []


async def test_an_absent_folder_loses_nothing(host, folder):
    await (server := host(**OFFLINE)).add(folder)
    folder.rename(folder.with_name("unplugged"))
    folder.mkdir()
    assert results(await server.refresh()) == ["kept"] * 7
    assert (await server.status())["library"] == {"sources": 1, "pages": 7, "vectors": 0}
    folder.rmdir()
    with pytest.raises(WebSearchError, match="no such file or folder"):
        await server.add(folder)


async def test_a_page_stays_until_its_last_source_is_removed(host, folder):
    server = host(**OFFLINE)
    await server.add(folder)
    await server.add(folder / "knots.txt")
    await server.app.store.upkeep.clear()
    for source, left in ((folder, 1), (folder / "knots.txt", 0)):
        await server.app.library.remove(*await server.app.library.find(str(source)))
        assert len(urls(await server.search("bowline oars"))) == left


async def test_what_was_read_is_searchable_offline_and_nothing_is_sent(host, site):
    url = site.add("/a", article())
    await host().fetch(url)
    offline = host(**OFFLINE, **engines_at(duckduckgo=site))
    assert urls(await offline.search("spring tides", domain="127.0.0.1")) == [url]
    assert urls(await offline.search("spring tides", domain="example.org")) == []
    assert (await offline.fetch(url))["title"] == "Tides"
    assert "network: false" in (await offline.fetch(site.add("/b", article())))["error"]
    assert len(site.requests) == 1


async def test_matching_stored_pages_stand_in_when_no_engine_answers(host, sites, site):
    (engine := sites("")).close()
    server, url = host(**engines_at(duckduckgo=engine)), site.add("/a", article())
    await server.fetch(url)
    reply = await server.search("when are spring tides")
    assert (urls(reply), reply["cache"]) == ([url], "stale")
    assert "these are stored pages, read" in reply["notes"][0]
    assert "library add" in (await server.search("spring onion soup recipe"))["error"]


async def test_the_librarys_copy_outlives_whatever_becomes_of_the_page(host, site):
    await (server := host()).add(url := site.add("/a", article()))
    site.add("/a", "<p>This domain is for sale.</p>")
    assert "for sale" in (await server.fetch(url, force_refresh=True))["content"]
    site.add("/a", Reply("", 404))
    gone = await server.fetch(url, force_refresh=True)
    assert (gone["title"], "HTTP 404" in gone["notes"][0]) == ("Tides", True)
    offline = host(**OFFLINE)
    assert (await offline.search("spring tides", deep=True))["answered"] is True


async def test_beside_the_web_it_neither_hides_an_outage_nor_wins_on_one_word(host, sites, folder):
    engine = sites(Reply("", 500))
    server = host(**engines_at(duckduckgo=engine) | {"SEARCH_PROVIDERS": "library,duckduckgo"})
    await server.add(folder)
    assert (len(urls(await server.search("bowline loop"))), engine.requests) == (1, [])
    assert "duckduckgo: error" in (await server.search("python for loop syntax"))["error"]


def linking(*paths):
    links = "".join(f'<a href="{path}">link</a>' for path in paths)
    return Reply(page("Docs", f"<p>{PROSE}</p>") + f"<nav>{links}</nav>", headers={"ETag": '"1"'})


@pytest.fixture
def docs(site):
    site.routes = {
        "/robots.txt": Reply("User-agent: *\nDisallow: /docs/secret", media_type="text/plain"),
        "/llms.txt": Reply("- [A](/docs/listed.md)\n- [B](/blog/b.md)", media_type="text/plain"),
        "/sitemap.xml": f"<sitemapindex><sitemap><loc>{site.url}/part.xml</loc></sitemap>",
        "/part.xml": f"<urlset><url><loc>{site.url}/docs/mapped</loc></url></urlset>",
        "/docs": Reply("", 301, headers={"Location": "/docs/"}),
        "/docs/": linking("one#top", "secret", "/docs-old/x", "logo.png", "missing", "index.html"),
        "/docs/one": linking("deep/two", "/docs/"),
        "/docs/deep/two": linking(),
        "/docs/mapped": linking(),
        "/docs/listed.md": Reply("# Listed\n\nText.", media_type="text/markdown"),
    }
    return site


async def test_a_crawl_follows_listings_and_links_under_its_path_politely(host, docs):
    began = time.monotonic()
    steps = await host().add(f"{docs.url}/docs", crawl=True, delay=0.05)
    assert {step.name.removeprefix(docs.url): step.result for step in steps} == {
        "/docs": "added",
        "/docs/one": "added",
        "/docs/secret": "skipped",
        "/docs/missing": "failed",
        "/docs/listed.md": "added",
        "/docs/mapped": "added",
        "/docs/deep/two": "added",
    }
    assert docs.hits("/docs/secret") == 0
    assert time.monotonic() - began >= 0.05 * (len(docs.requests) - 3)


async def test_a_crawl_needs_no_start_page_and_keeps_each_page_once(host, docs):
    docs.add("/docs/", Reply("", 404))
    docs.add("/docs/old", Reply("", 301, headers={"Location": "/docs/mapped"}))
    docs.add("/docs/mapped", linking("old", "mapped?highlight=a"))
    steps = await host().add(f"{docs.url}/docs/", crawl=True)
    assert results(steps) == ["added", "added", "failed", "skipped", "skipped"]


async def test_a_crawl_stops_at_max_pages_and_passes_the_guard(host, docs):
    steps = await host().add(f"{docs.url}/docs/", crawl=True, max_pages=2)
    assert results(steps) == ["added", "added"]
    assert "a higher --max-pages goes on" in steps[-1].cause
    docs.requests.clear()
    (step,) = await host(FETCH_ALLOW_HOSTS=None).add(f"{docs.url}/docs/one", crawl=True)
    assert ("security reasons" in step.cause, docs.requests) == (True, [])


async def test_a_crawl_resumes_where_it_stopped_and_a_refresh_asks_conditionally(host, docs):
    server, start = host(), f"{docs.url}/docs/"
    library = server.app.library
    job = library.job(options=SourceOptions(crawl=True), delay=0)
    interrupted = library.add("site", NewSource(location=start), start, job)
    assert [(await anext(interrupted)).result for _ in range(2)] == ["added", "added"]
    await interrupted.aclose()
    assert results(await server.add(start, crawl=True)).count("added") == 3
    assert (docs.hits("/docs/"), docs.hits("/docs/one")) == (1, 1)

    docs.add("/docs/one", lambda seen: Reply("", 304 if seen.headers["If-None-Match"] else 500))
    docs.add("/docs/deep/two", article())
    again = {step.name.removeprefix(start): step.result for step in await server.add(start)}
    assert (again["one"], again["deep/two"]) == ("unchanged", "updated")


async def test_adding_fails_when_nothing_would_be_kept(host, folder):
    with pytest.raises(WebSearchError, match="in memory"):
        await host(CACHE_DB_PATH=":memory:").add(folder)


@pytest.mark.parametrize("names", [("lease-a.md", "lease-b.md"), ("a/lease.md", "b/lease.md")])
async def test_notes_that_differ_only_in_a_figure_are_no_copies(host, tmp_path, names):
    terms = " ".join(f"The tenant keeps {a}{b} tidy." for a in "abcde" for b in "abcd")
    for name, rent in zip(names, (900, 1200), strict=True):
        (path := tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"# Lease\n\nThe rent is {rent} a month. {terms}")
    server = host()
    await server.add(tmp_path / "notes")
    assert len((await server.search("lease rent", source="notes"))["results"]) == 2

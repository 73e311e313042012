"""Nothing that is kept is lost, nothing private gets in, and the tool keeps its limits."""

import asyncio
import json
import threading
from functools import partial

import pytest

from local_websearch import WebSearchError
from local_websearch_plugins.sources.screening import holds_credentials
from tests.library.test_sources import write
from tests.support.catalogs import serve_devdocs
from tests.support.command import engines_at
from tests.support.documents import docx
from tests.support.host import urls
from tests.support.pages import PROSE, page
from tests.support.site import Reply

TOPICS = {
    "winch": "The winch hauls the anchor chain aboard, and its pawl stops the drum running back.",
    "keel": "A deep keel resists leeway, while ballast low down rights the hull after a gust.",
    "mast": "Shrouds and stays hold the mast upright, so tension each turnbuckle before sailing.",
}
NOTICE = "Sitemiz bakımda olduğu için şu anda hizmet veremiyoruz, lütfen sonra yeniden deneyin."
KEY = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkq" * 4 + "\n-----END PRIVATE KEY-----\n"


def said(title, text):
    return page(title, f"<p>{text}</p>")


def serve_manual(site):
    listed = "".join(f"<url><loc>{site.url}/docs/{name}</loc></url>" for name in TOPICS)
    site.add("/sitemap.xml", Reply(f"<urlset>{listed}</urlset>", media_type="text/xml"))
    for name, text in TOPICS.items():
        site.add(f"/docs/{name}", said("Manual", text))
    return site.add("/docs/", said("Manual", PROSE))


async def refresh(server, **options):
    return sorted(step.result for step in await server.refresh(**options) if step.result != "note")


async def found(server, query):
    return [url.rpartition("/")[2] for url in urls(await server.search(query, source="library"))]


async def settled(server):
    async with asyncio.timeout(60):
        while True:
            sources = (await server.call("library", format="json")).json["sources"]
            if all(each["state"] != "adding" for each in sources):
                return sources
            await asyncio.sleep(0.02)


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        (lambda seen: said("Manual", f"{NOTICE} {seen.path} #{id(seen)}"), "at many addresses"),
        (Reply("", 302, headers={"Location": "/docs/giris"}), "redirects to another page"),
        (page("Giriş", '<form><input name="ad"><input type="password"></form>'), "sign-in"),
    ],
)
async def test_a_notice_in_place_of_the_site_replaces_nothing(host, site, reply, why):
    await (server := host()).add(start := serve_manual(site), crawl=True)
    site.add("/docs/giris", said("Manual", NOTICE))
    for name in ("", *TOPICS):
        site.add(f"/docs/{name}", reply)
    assert await refresh(server) == ["kept"] * 4
    assert "4 pages kept as before" in (listed := (await server.call("library")).text)
    assert why in listed
    await server.fetch(f"{start}winch", force_refresh=True)
    assert (await found(server, "pawl"), await found(server, "bakımda")) == (["winch"], [])


@pytest.mark.parametrize(
    ("title", "text", "result"),
    [
        ("Manual", f"{PROSE} One more remark.", "updated"),
        ("Manual", " ".join(TOPICS.values()) * 3, "updated"),
        ("Manual", "Back soon.", "kept"),
        ("Bakım", NOTICE * 9, "kept"),
    ],
)
async def test_one_page_takes_an_edit_and_not_a_loss(host, site, title, text, result):
    await (server := host()).add(site.add("/a", said("Manual", PROSE)))
    site.add("/a", said(title, text))
    assert await refresh(server) == [result]
    assert await refresh(server, force=True) == ["updated" if result == "kept" else "unchanged"]


async def test_the_tool_cannot_replace_what_another_source_keeps(host, site):
    await (server := host()).add(url := site.add("/docs/a", said("Manual", f"Pawls. {PROSE}")))
    site.add("/docs/a", said("Manual", "Back soon."))
    await server.add(site.add("/docs/", said("Manual", f'{PROSE} <a href="a">a</a>')), crawl=True)
    await server.call("library", action="add", source=url)
    assert all("most of its text is gone" in each["remark"] for each in await settled(server))
    assert await found(server, "pawls") == ["a"]


async def test_a_list_that_fails_drops_no_page(host, site):
    await (server := host()).add(serve_manual(site), crawl=True)
    site.add("/sitemap.xml", Reply("", 500))
    assert "removed" not in await refresh(server)
    assert await found(server, "pawl") == ["winch"]
    assert "not all of the site's lists" in (await server.call("library")).text


async def test_an_empty_mount_point_keeps_its_pages_until_forced(host, tmp_path):
    files = {f"drive/{name}/{name}.md": text for name, text in TOPICS.items()}
    folder = write(tmp_path / "notes", files | {"a.md": "Tides.", "old/b.md": "Buoys."})
    await (server := host()).add(folder)
    (folder / "drive").rename(tmp_path / "unplugged")
    (folder / "drive").mkdir()
    (folder / "old/b.md").unlink()
    assert await refresh(server) == ["kept"] * 3 + ["removed", "unchanged"]
    assert "drive is empty" in (await server.call("library")).text
    assert await found(server, "pawl") == ["winch.md"]
    assert await refresh(server, force=True) == ["removed"] * 3 + ["unchanged"]


async def test_a_disabled_extractor_loses_nothing_and_an_emptied_file_loses_its_text(
    host, tmp_path
):
    files = {"a.docx": docx(["Pawls."]), "b.md": "Keels.", "c.txt": "Masts.", "d.html": "<p>Oars."}
    await host().add(folder := write(tmp_path / "notes", files))
    write(folder, {"b.md": "", "c.txt": "\ufeff\r\n", "d.html": "<html><body></body></html>"})
    results = await refresh(server := host(DISABLED_PLUGINS="docx,office"))
    assert (results.count("kept"), results.count("removed")) == (1, 3)
    assert await found(server, "pawls keels masts oars") == ["a.docx"]
    write(folder, {"a.docx": docx([])})
    assert "removed" in await refresh(host())


async def test_ignored_files_and_keys_stay_out_unless_they_are_asked_for(host, tmp_path):
    project = write(
        tmp_path / "project",
        {
            ".git/info/exclude": "mine.md",
            ".gitignore": "\ufeffcredentials.json\r\n!\r\nbuild/\r\n*.txt\r\n",
            "docs/.gitignore": "!kept.txt",
            "docs/credentials.json": '{"token": "walrus"}',
            "docs/account.json": json.dumps({"owner": "walrus", "private_key": KEY}),
            **dict.fromkeys(("docs/build/a.md", "docs/mine.md", "docs/b.txt"), "A walrus."),
            "docs/kept.txt": "A walrus is kept.",
            "docs/node_modules-cleanup.md": "The walrus tidies up.",
        },
    )
    await (server := host()).add(docs := project / "docs")
    assert sorted(await found(server, "walrus")) == ["kept.txt", "node_modules-cleanup.md"]
    counts = "4 named by .gitignore, 1 with credentials"
    assert counts in (await server.call("library")).text
    assert [s.result for s in await server.add(docs, ignores=False)].count("added") == 5
    assert await refresh(server) == ["unchanged"] * 7
    assert [s.result for s in await server.add(docs, ignores=True)].count("removed") == 5
    for named in ("credentials.json", "account.json", "build"):
        assert [step.result for step in await server.add(docs / named)] == ["added"]


def test_a_manual_may_speak_of_keys():
    holds_private_key = partial(holds_credentials, name="notes.md")
    assert not holds_private_key(f"It starts with `-----BEGIN PRIVATE KEY-----`. {PROSE}")
    assert holds_private_key(KEY.replace("PRIVATE", "OPENSSH PRIVATE").replace("\n", "\r\n  "))
    assert holds_private_key(json.dumps({"kty": "EC", "d": "a" * 43}))


async def test_no_source_has_a_name_that_would_send_its_queries_out(host, site, tmp_path):
    server = host(**engines_at(brave=site))
    for name in ("none", "Any", "[null]", "'undefined'", " web", "[]", "kept"):
        await server.add(write(tmp_path / name, {"a.md": "Walrus."}))
    await server.app.store.database.change(
        "update sources set name = 'None' where name = ?", ["kept"]
    )
    for source in await server.app.store.sources.all():
        assert len(urls(await server.search("walrus", source=source.name))) == 1
    assert site.requests == []
    with pytest.raises(WebSearchError, match="cannot be a name"):
        await server.add(tmp_path / "kept", name="[none]")


async def test_two_additions_of_one_set_both_succeed(host, site):
    variables = serve_devdocs(site)
    both = await asyncio.gather(*(host(**variables).add("devdocs:otter") for _ in range(2)))
    results = sorted(step.result for steps in both for step in steps)
    assert results == ["added", "added", "unchanged", "unchanged"]
    assert site.hits("/otter~3.12/db.json") == 1


async def test_five_at_once_holds_for_calls_that_come_together(host, site):
    gate, servers = threading.Event(), [host(), host()]
    site.add("*", lambda seen: gate.wait(60) and Reply("", 404))
    replies = await asyncio.gather(
        *(
            servers[n % 2].call("library", action="add", source=f"{site.url}/{n}/")
            for n in range(20)
        )
    )
    sources = await servers[0].app.store.sources.all()
    gate.set()
    assert (sum(not reply.is_error for reply in replies), len(sources)) == (5, 5)


async def test_the_tool_adds_no_more_text_than_it_may(host, site):
    pages = {f"p{n}": f"<h1>Page {n}</h1><p>{'Word. ' * 700}</p>" for n in range(5)}
    server = host(**serve_devdocs(site, pages), LIBRARY_ADD_MAX_MB="0.01")
    await server.call("library", action="add", source="devdocs:otter")
    (source,) = await settled(server)
    assert (source["pages"], "LIBRARY_ADD_MAX_MB" in source["remark"]) == (2, True)
    refused = await server.call("library", action="add", source=f"{site.url}/docs/")
    assert (refused.is_error, "LIBRARY_ADD_MAX_MB" in refused.text) == (True, True)
    assert [step.result for step in await server.add("devdocs:otter")].count("added") == 3

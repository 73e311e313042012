import asyncio
import re
import subprocess
import threading

import pytest

from local_websearch import WebSearchError
from local_websearch_plugins.sources.exclusions import is_excluded
from tests.support.catalogs import GUIDE, TASKS, inventory
from tests.support.command import COMMAND, engines_at, environment
from tests.support.engines import results_page, wall
from tests.support.host import urls
from tests.support.pages import PROSE, page
from tests.support.site import Reply

KEYS = "Rotate the signing keys every ninety days with the vault command."
WEB = [(f"Signing keys {n}", f"https://web.example/{n}", "How to rotate keys.") for n in range(8)]
INVENTORY = inventory(
    "tasks.gather py:function 1 library/tasks.html#$ -",
    "event loop std:term -1 guide.html#loops -",
    "tasks.gone py:function 1 library/gone.html#$ -",
)


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def engine(sites):
    return sites(results_page("brave", WEB))


@pytest.fixture
async def stocked(host, engine, tmp_path):
    server = host(**engines_at(brave=engine))
    notes = {f"keys{n}.md": f"# Runbook {n}\n\n{KEYS} Ask team {n * 111} first." for n in range(4)}
    await server.add(write(tmp_path / "ops", notes))
    await server.add(write(tmp_path / "home", {"piano.md": "# Piano\n\nIts keys are ivory."}))
    return server


def local(reply):
    return [url.rpartition("/")[2] for url in urls(reply) if url.startswith("file:")]


@pytest.mark.parametrize("strategy", ["fallback", "aggregate", "auto"])
async def test_clear_matches_stand_beside_the_web_and_leave_it_most(stocked, strategy):
    for cache in ("miss", "exact"):
        reply = await stocked.search("how do I rotate the signing keys", strategy=strategy)
        assert (len(local(reply)) in (1, 2), len(urls(reply)), reply["cache"]) == (True, 5, cache)
    assert local(await stocked.search("lost car keys replacement", strategy=strategy)) == []
    assert local(await stocked.search("rotate signing keys", source="web", strategy=strategy)) == []


async def test_a_page_that_was_merely_read_is_not_the_librarys(stocked, site):
    await stocked.fetch(url := site.add("/", page("Docs", f"<p>Walrus tusks grow. {PROSE}</p>")))
    await stocked.app.indexer.index_some()
    for source in ("all", "library"):
        assert url not in urls(await stocked.search("walrus tusks", source=source))


async def test_the_library_or_one_source_is_searched_with_nothing_sent(stocked, engine, site):
    expiring = Reply(page("Docs", f"<p>{KEYS} {PROSE}</p>"), headers={"Cache-Control": "no-cache"})
    await stocked.add(url := site.add("/keys", expiring), name="Vault docs")
    await stocked.app.store.database.change("update pages set expires_at = 0 where url = ?", (url,))
    assert len(urls(await stocked.search("keys", source="Library", max_results=10))) == 6
    assert local(await stocked.search("keys", source="home")) == ["piano.md"]
    reply = await stocked.search("when to rotate signing keys", source="vault DOCS", deep=True)
    assert (urls(reply), reply["answered"]) == ([url], True)
    assert (engine.requests, site.hits("/keys")) == ([], 1)

    nothing = await stocked.search("walrus", source="home")
    assert nothing["notes"] == [
        "Nothing was found in home. Try other or fewer words, or source=all."
    ]
    unknown = (await stocked.search("keys", source="opps"))["error"]
    assert "expected one of all, web, library, home, ops, Vault docs" in unknown


async def test_pages_of_a_library_search_do_not_repeat(stocked):
    pages = [
        urls(await stocked.search("keys", source="library", max_results=3, page=n)) for n in (1, 2)
    ]
    assert [len(each) for each in pages] == [3, 2]
    assert len({*pages[0], *pages[1]}) == 5


async def test_the_web_alone_has_no_stand_in_from_the_library(host, stocked, sites):
    blocked = host(**engines_at(brave=sites(wall("brave"))))
    assert local(await blocked.search("rotate signing keys"))
    assert (
        "no engine answered" in (await blocked.search("rotate signing keys", source="web"))["error"]
    )
    offline = await host(SEARCH_PROFILE="offline").search("keys", source="web")
    assert "network: false" in offline["error"]


async def test_names_are_unique_and_last(host, tmp_path):
    server = host()
    for name in ("a/docs", "b/docs", "web"):
        await server.add(write(tmp_path / name, {"x.md": KEYS}))
    library = server.app.library
    await server.app.library.remove(*await library.find("DOCS"))
    names = [source.name for source in await server.app.store.sources.all()]
    assert names == ["b/docs", f"{tmp_path.name}/web"]
    for name, cause in [("B/Docs", "is taken"), ("All", "cannot be a name"), ("a\nb", "one line")]:
        with pytest.raises(WebSearchError, match=cause):
            await server.add(tmp_path / "a/docs", name=name)


@pytest.mark.parametrize(
    ("pattern", "excluded"),
    [
        *((each, True) for each in ("drafts", "api/drafts", "api/*", "API/**", "*.md", "old.*")),
        *((each, True) for each in ("**/drafts/**", "/api", "./api/", "api\\drafts", "**/api/*")),
        *((each, False) for each in ("draft", "/drafts", "drafts/old.md", "*.txt", "ap")),
    ],
)
def test_patterns(pattern, excluded):
    assert is_excluded("api/drafts/Old.md", [pattern]) is excluded


async def test_exclusions_are_kept_and_drop_what_was_stored(host, site, tmp_path):
    server, folder = host(), write(tmp_path / "docs", {"a.md": KEYS, "old/b.md": "Old keys."})
    start = site.add(
        "/docs/", page("Docs", f'<p>{PROSE} <a href="old/b">b</a> <a href="new">n</a></p>')
    )
    site.add("/docs/old/b", page("Docs", f"<p>Old keys. {PROSE}</p>"))
    site.add("/docs/new", page("Docs", f"<p>New keys. {PROSE}</p>"))
    for source, options in [(folder, {}), (start, {"crawl": True})]:
        await server.add(source, **options)
        steps = await server.add(source, excluded=["old/*"], **options)
        assert [
            step.name.rpartition("/old/")[2][0] for step in steps if step.result == "removed"
        ] == ["b"]
        assert not any("/old/" in step.name for step in await server.add(source, **options))
    assert site.hits("/docs/old/b") == 1
    assert "added" in [step.result for step in await server.add(folder, excluded=[""])]


async def test_links_between_a_folders_pages_open(host, tmp_path):
    links = ("my notes.md#top", "../api/", "../api/index.html?highlight=x", "../../secret.md")
    anchors = "".join(f'<a href="{link}">link</a> ' for link in links)
    markdown = (
        "# Top\n\n[a](<my notes.md>) [b](../api/index.html) `[c](d.md)`\n\n```\n[e](f.md)\n```"
    )
    write(tmp_path, {"secret.md": "Outside."})
    folder = write(
        tmp_path / "docs",
        {
            "guide/a.html": page("Docs", f"<p>{PROSE} {anchors}</p>"),
            "guide/my notes.md": markdown,
            "api/index.html": page("Docs", f"<p>The API. {PROSE}</p>"),
        },
    )
    server = host()
    await server.add(folder)

    async def opened(name):
        content = (await server.fetch((folder / "guide" / name).as_uri()))["content"]
        found = re.findall(r"\]\((file:[^)]+)\)", content)
        return content, ["error" not in await server.fetch(url) for url in found]

    assert (await opened("a.html"))[1] == [True, True, True, False]
    content, outcomes = await opened("my notes.md")
    assert outcomes == [True, True]
    assert content.endswith("`[c](d.md)`\n\n```\n[e](f.md)\n```")


async def test_a_web_page_gets_no_links_to_files(host, site):
    url = site.add("/", page("Docs", f'<p>{PROSE} <a href="file:///etc/hosts">hosts</a></p>'))
    assert "file:" not in (await host().fetch(url))["content"]


@pytest.mark.parametrize("name", ["keys", "ssl.keys"])
async def test_twins_give_one_result_and_look_alikes_do_not(host, tmp_path, name):
    text = f"{KEYS} {PROSE}"
    files = {
        f"_sources/{name}.rst.txt": f"Keys\n====\n\n.. _keys:\n\n{text}",
        f"{name}.html": page("Docs", f"<h1>Keys</h1><p>{text}</p>"),
        **{
            f"bill.{month}.md": f"# Bill {n}\n\nThe walrus costs {n}00 euros.\n\n{PROSE}"
            for n, month in enumerate(("may", "june"), 1)
        },
    }
    server = host()
    await server.add(write(tmp_path / "docs", files))
    reply = await server.search("rotate signing keys", source="docs")
    assert (local(reply), reply["notes"]) == (
        [f"{name}.html"],
        ["Left out, as near copies of other results: 1."],
    )
    assert len(local(await server.search("walrus costs", source="docs"))) == 2


async def test_a_sphinx_manuals_symbols_come_first_from_a_folder_or_a_site(host, site, tmp_path):
    files = {
        "library/index.html": page(
            "Docs", f'<p>{PROSE} <a href="tasks.html">t</a> <a href="../genindex.html">i</a></p>'
        ),
        "library/tasks.html": page("Docs", TASKS + f"<p>{PROSE}</p>"),
        "guide.html": page("Docs", GUIDE + f"<p>{PROSE}</p>"),
        "genindex.html": page("Docs", "<p>An index of names.</p>"),
        "objects.inv": INVENTORY,
    }
    for name, body in files.items():
        site.add(f"/3/{name}", Reply(body, media_type=None))
    server, folder = host(), write(tmp_path / "project" / "html", files)
    await server.add(folder.parent)
    await server.add(f"{site.url}/3/library/index.html", crawl=True)
    for source, base in [("project", folder.as_uri()), ("127.0.0.1", f"{site.url}/3")]:
        found = await server.search("tasks.gather", source=source)
        assert urls(found)[0] == f"{base}/library/tasks.html#tasks.gather"
        assert "gone" not in str(urls(await server.search("tasks.gone", source=source)))
    assert urls(await server.search("event loop", source="project"))[0].endswith("guide.html#loops")


async def test_progress_is_shown_through_a_pipe(site, tmp_path):
    gate = threading.Event()
    site.add("/docs/slow", lambda seen: gate.wait(60) and page("Docs", f"<p>Slow. {PROSE}</p>"))
    start = site.add("/docs/", page("Docs", f'<p>{PROSE} <a href="slow">slow</a></p>'))
    arguments = "library", "add", "--crawl", "--delay", "0", start
    process = await asyncio.create_subprocess_exec(
        COMMAND,
        *arguments,
        env=environment(tmp_path),
        stderr=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
    )
    while (line := await process.stderr.readline()).startswith(b"starting"):
        pass
    gate.set()
    await process.communicate()
    assert line.startswith(b"1 of 2 pages (")

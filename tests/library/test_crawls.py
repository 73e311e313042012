"""Crawls reach a site's pages whatever its shape, and say so when they stop short."""

import pytest

from tests.library.test_safety import settled
from tests.support.host import urls
from tests.support.pages import PROSE, page
from tests.support.site import Reply, Site


def linking(*paths, more=""):
    links = "".join(f'<a href="{path}">{path}</a> ' for path in paths)
    return f"<title>Docs</title><p>{PROSE} {links}</p>{more}"


def moved(path):
    return Reply("", 302, headers={"Location": path})


@pytest.fixture(scope="module")
def shapes():
    routes = {
        "/b/": moved("/b/intro"),
        "/b/intro": linking("winch"),
        "/v/": moved("/v/en/stable/"),
        "/v/en/stable/": linking("winch", "/v/de/stable/"),
        "/d/help": moved("/d/help~7400"),
        "/d/help~7400": linking("/d/help/mast"),
        "/e/overview": linking("keel", "hull"),
        "/top": linking("/e/keel"),
        "/m/guide/a.html": linking("b.html", "../api/c.html", "/"),
        "/o/": '<frameset><frame src="menu.html"><frame src="main.html"></frameset>',
        "/o/menu.html": '<a href="oars.html" target="main">Oars</a>',
    }
    leaves = (
        "/b/winch /v/en/stable/winch /v/de/stable/ /d/help/mast /e/keel /e/hull /m/guide/b.html"
    )
    with Site(routes) as site:
        for path in [*leaves.split(), "/o/main.html", "/o/oars.html"]:
            site.add(path, linking())
        yield site


@pytest.mark.parametrize(
    ("start", "found", "note"),
    [
        ("/b/", "/b/ /b/winch", ""),
        ("/v/", "/v/ /v/en/stable/winch", ""),
        ("/d/help", "/d/help /d/help/mast", ""),
        ("/e/overview", "/e/overview /e/keel /e/hull", "so the pages under /e/ were read"),
        ("/top", "/top", "add / for those too"),
        ("/m/guide/a.html", "/m/guide/a.html /m/guide/b.html", "add /m/ for those too"),
        ("/o/", "/o/ /o/menu.html /o/main.html /o/oars.html", ""),
    ],
)
async def test_shapes_of_site(host, shapes, start, found, note):
    steps = await host().add(shapes.url + start, crawl=True)
    added = [step.name.removeprefix(shapes.url) for step in steps if step.result == "added"]
    notes = "".join(step.cause for step in steps if step.result == "note").replace(shapes.url, "")
    assert (added, bool(notes), note in notes) == (found.split(), bool(note), True)


async def test_a_menu_that_a_script_builds_is_rendered(host, site):
    script = "<script>document.body.innerHTML += '<a hr' + 'ef=winch>Winch</a>'</script>"
    site.add("/i/winch", linking())
    steps = await host().add(site.add("/i/", linking(more=script)), crawl=True)
    assert [step.result for step in steps] == ["added", "added"]


async def test_a_busy_page_is_asked_again_and_a_long_wait_ends_the_crawl(host, site):
    replies = [Reply("", 429, headers={"Retry-After": "0"}), Reply("", 503), linking()]
    site.add("/docs/a", lambda seen: replies.pop(0))
    site.add("/docs/b", Reply("", 429, headers={"Retry-After": "3600"}))
    steps = await host().add(site.add("/docs/", linking(*"abcdef")), crawl=True)
    assert [step.result for step in steps if step.result != "note"][:3] == ["added"] * 2 + [
        "failed"
    ]
    assert (site.hits("/docs/b"), site.hits("/docs/c")) == (1, 0)
    assert "at least 5 more pages not read yet" in steps[-1].cause


async def test_a_partial_source_says_so_and_the_tool_goes_on(host, site):
    site.add("/docs/a", linking("b"))
    site.add("/docs/b", page("Bollards", f"<p>Bollards hold ropes. {PROSE}</p>"))
    server = host()
    await server.add(start := site.add("/docs/", linking("a")), crawl=True, max_pages=2, name="m")
    notes = (await server.search("bollards", source="m"))["notes"]
    assert "m: partial: at least 1 more page" in str(notes)
    await server.call("library", action="add", source=start)
    await settled(server)
    reply = await server.search("bollards", source="m")
    assert (urls(reply), reply["notes"], site.hits("/docs/a")) == ([f"{start}b"], [], 1)
    listed = (await server.call("library", source="M", format="json")).json
    assert [each["url"] for each in listed["pages"]] == [start, f"{start}a", f"{start}b"]
    assert (await server.call("library", source="m bollards")).text.count("\n  - ") == 1

"""JSON Pointers, `include_links` and `metadata`, through whole fetches."""

import json

from tests.plugins.extractors.test_openapi import API, LISTING
from tests.support.pages import PROSE, page
from tests.support.site import Reply


async def test_a_pointer_names_a_value_in_json_and_yaml(host, site):
    server = host()
    ports = json.dumps({"sea/ports": [{"name": "Dover"}, {"name": "Brest", "depth": 1.10}]})
    for path, text, media_type, value in (
        ("/ports", ports, "application/json", '"name": "Brest"'),
        ("/p.yml", "sea/ports:\n- name: Dover\n- {name: Brest}\n", "text/plain", "name: Brest"),
    ):
        url = site.add(path, Reply(text, media_type=media_type))
        reply = await server.fetch(f"{url}#/sea~1ports/1/name", view="section")
        assert (reply["content"], reply["notes"]) == (value, [])
        assert (await server.fetch(f"{url}#/sea~1ports/1"))["content"].startswith("{")
        reply = await server.fetch(f"{url}#/sea~1ports/2")
        assert (reply["notes"][0], reply["cached"]) == (
            "The JSON Pointer names nothing here.",
            True,
        )

    url = site.add("/api-docs", Reply(API, media_type="application/yaml"))
    for name in ("/paths/~1stations/get", "listStations", "/stations/listStations"):
        reply = await server.fetch(f"{url}#{name}", view="section")
        assert reply["content"] == LISTING.replace("https://a.example", site.url)
    reply = await server.fetch(f"{url}#/paths/~1stations/get/tags", view="section")
    assert reply["content"] == "tags: [stations]"
    reply = await server.fetch(url, view="outline", query="post stations", max_length=30)
    assert [each["title"] for each in reply["outline"]] == ["POST /stations"]
    assert "names nothing" in (await server.fetch(f"{url}#/paths/~1tides"))["notes"][0]


async def test_without_links_the_text_pages_and_keeps_its_code(host, site):
    body = (
        f"<p>{PROSE}<a href='/a_(b)'>See <img alt=this src=/i.png></a> <code>f[0](/x)</code>.</p>"
        f"<pre>[a](/b)</pre><h2 id=more>More</h2><p><a href=/c>Read</a> on. {PROSE}</p>"
    )
    server, url = host(), site.add("/a", page("Tides", body))
    whole = (await server.fetch(url, include_links=False))["content"]
    assert "See [this] `f[0](/x)`.\n\n```\n[a](/b)\n```\n\n## More\n\nRead on." in whole
    first = await server.fetch(url, include_links=False, max_length=200)
    rest = await server.fetch(url, include_links=False, start_index=first["next_start_index"])
    assert first["content"] + rest["content"] == whole
    text = (await server.call("fetch_content", url=url, include_links=False, max_length=200)).text
    assert ", include_links=false" in text
    part = await server.fetch(f"{url}#more", include_links=False, view="section")
    assert part["content"].startswith("## More\n\nRead on.")
    assert f"[Read]({site.url}/c)" in (await server.fetch(url))["content"]

    code = site.add("/a.c", Reply("run[0](a/b);", media_type="text/plain"))
    assert (await server.fetch(code, include_links=False))["content"] == "run[0](a/b);"

    head = "<meta name=author content='Ada\u200b'><meta property=og:type content=article>"
    url = site.add("/b", head + page("Tides", f"<p>{PROSE}</p>"))
    for _ in ("downloaded", "stored"):
        assert (await server.fetch(url))["metadata"] == {"type": "Article", "author": "Ada"}

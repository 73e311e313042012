"""What is found by words: in any script, while a long page is indexed, and after an upgrade."""

import gzip
from pathlib import Path

import pytest

from local_websearch import Document
from local_websearch.api.lexical import query_words
from local_websearch.library.index import Indexer
from local_websearch.markdown import sections
from local_websearch.store.index import Scope
from local_websearch.store.pages import Page
from local_websearch.store.store import Store
from tests.support.host import urls

# A query, the note that it should find first, and notes that it must not prefer.
NOTES = [
    ("container", "Docker containers", "Use continue"),
    ("plugin", "This is how the plugins of the editor are loaded.", "Plug"),
    ("猫", "码头上住着一只猫和两条狗。"),
    ("租金", "请缴纳泊位租\n金并领取收据", "租房的押金"),
    ("方舟", "⽅⾈"),
    ("马车", "⻢⻋"),
    ("منارة", "تقع المَنَارَة في الميناء"),
    ("کشتی", "كشتي بزرگ"),
    ("шлюз", "Встреча у шлюза"),
    ("Schleuse", "Die Wartung der Schleusen beginnt im Mai."),
    ("écluse fermée", "Les écluses sont fermées."),
    ("kitap", "Kitaplar rafta"),
    ("2026.4.10", "The pump was upgraded to v2026.4.10 by the yard last week.", "2026: 4 or 10"),
    ("C++ bindings", "The C++ bindings of the engine are new.", "C bindings", "C# bindings"),
    (".NET runtime", "The .NET runtime is needed here.", "Net runtime"),
    ("mooring permit", "Call `renewMooringPermit()` daily.", "A permit"),
    ("email", "Send an e-mail."),
]


async def test_each_kind_of_query_finds_its_note_first(host, tmp_path):
    (folder := tmp_path / "notes" / "invoices").mkdir(parents=True)
    for number, (_, *texts) in enumerate(NOTES):
        for place, text in enumerate(texts):
            (folder.parent / f"n{number}x{place}.md").write_text(text, "utf-8")
    (folder / "dredging-contract.md").write_text("# Agreement\n\nSigned in March.")
    (folder.parent / "other.md").write_text("A contract for paint.")
    server = host(SEARCH_PROFILE="offline")
    await server.add(folder.parent)

    wanted = {query: f"n{number}x0" for number, (query, *_) in enumerate(NOTES)}
    wanted |= dict.fromkeys(("dredging contract", "invoices"), "dredging-contract")
    found = {query: urls(await server.search(query)) for query in wanted}
    assert {query: each and Path(each[0]).stem for query, each in found.items()} == wanted
    assert len(found["container"]) == len(found["plugin"]) == 1

    for note, text in (("n6x0", "المنارة"), ("n7x0", "کشتی"), ("n3x0", "租金"), ("n4x0", "方舟")):
        page = await server.fetch((folder.parent / f"{note}.md").as_uri(), find=text)
        assert len(page["matches"]) == 1


def page(name, content):
    url, document = f"https://example.org/{name}", Document(content=content, title="T")
    return Page(url=url, final_url=url, document=document, via="", fetched_at=0, expires_at=0)


@pytest.fixture
async def store(tmp_path):
    store = Store(str(tmp_path / "store.db"))
    yield store
    await store.database.aclose()


async def texts(store):
    ids = [each for (each,) in await store.database.rows("select id from sections order by id")]
    return [section.text for section in await store.sections.load(ids)]


def long_text(word):
    return "\n\n".join(f"{word} {number} çay {'x' * 500}" for number in range(1100))


async def test_a_long_page_is_indexed_in_parts_which_any_server_can_take_up(store):
    await store.pages.put(long := page("long", long_text("first")))
    one, other = Indexer(store, ()), Indexer(store, ())
    await one.index_some()
    assert 0 < len(await texts(store)) < 550
    await store.pages.put(page("short", "It need not wait."))
    await one.index_some()
    assert (await texts(store))[-1] == "It need not wait."

    await other.index_some()
    while await one.index_some():
        pass
    expected = [long.document.content[s.start : s.end] for s in sections(long.document)]
    assert [text for text in await texts(store) if text.startswith("first")] == expected


async def test_a_long_page_that_is_replaced_meanwhile_is_indexed_as_it_is_now(store):
    indexer = Indexer(store, ())
    await store.pages.put(page("long", long_text("first")))
    await indexer.index_some()
    await store.pages.put(page("long", long_text("later")))
    while await indexer.index_some():
        pass
    assert "\n\n".join(await texts(store)) == long_text("later")


async def test_an_index_of_release_1_1_is_searched_until_it_is_renewed_with_its_vectors(
    host, tmp_path
):
    packed = Path(__file__).parents[1] / "release_1_1" / "store.db.gz"
    (tmp_path / "store.db").write_bytes(gzip.decompress(packed.read_bytes()))
    server = host(SEARCH_PROFILE="offline")
    store = server.app.store

    async def found(query):
        """As another server's search would, which leaves the renewing to others."""
        scores = await store.sections.scores(query_words(query), Scope(), 9)
        return [Path(each.url).stem for each in await store.sections.load(list(scores))]

    async def vectors():
        return await store.database.rows(
            "select page, start_byte, vector from vectors join sections on section = id"
            " order by 1, 2"
        )

    before = await vectors()
    assert "docker" in await found("containers")
    assert await found("lambalar değiştirilir")
    assert await found("猫") == []

    assert [Path(url).stem for url in urls(await server.search("container"))] == ["docker"]
    assert await store.sections.outdated() is None
    assert await found("dredging") == ["dredging-contract"]
    assert await found("猫")
    assert (len(before), await vectors()) == (11, before)
    ((embedder,),) = await store.database.rows("select name from embedders")
    assert await store.vectors.missing(embedder) == []
    assert len(await store.vectors.nearest(embedder, before[0][2], Scope(), 20)) == 11

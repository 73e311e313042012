"""Words and vectors are found alike whether they are new, packed, or from an older store."""

import math
import random
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import apsw
import numpy as np
import pytest

from local_websearch import Document, NewSource, SourceOptions
from local_websearch.api.lexical import QueryWord
from local_websearch.api.sources import HeldPage
from local_websearch.store.arrays import pack
from local_websearch.store.index import IndexEntry, PagePart, Scope, SectionTerms
from local_websearch.store.pages import Page
from local_websearch.store.store import Store


@pytest.fixture
async def store(tmp_path):
    store = Store(str(tmp_path / "store.db"))
    yield store
    await store.database.aclose()


async def put(store, url, lines, source=None, title=""):
    """Each line is a section, and each of its words a term."""
    document = Document(content="\n".join(lines), title=title)
    page = Page(url=url, final_url=url, document=document, via="", fetched_at=0, expires_at=0)
    if source:
        await store.sources.hold(source, page, HeldPage("", (), 0))
    else:
        await store.pages.put(page)
    entries, start = [], 0
    for line in lines:
        terms = SectionTerms(title.split(), line.split())
        entries.append(IndexEntry(start, start + len(line), "", terms))
        start += len(line) + 1
    (waiting,) = await store.sections.unindexed(1)
    await store.sections.index(
        [PagePart(page=waiting, offset=0, text=document.content, entries=entries)]
    )


async def add_source(store, name):
    return await store.sources.add("site", NewSource(location=name), SourceOptions())


async def found(store, query, scope=None, limit=60):
    scores = await store.sections.scores([*map(QueryWord, query.split())], scope or Scope(), limit)
    return await store.sections.load(list(scores))


def plain_bm25(query, texts):
    """`texts` are pairs of a heading's terms and a body's."""
    mean = sum(len(heading + body) for heading, body in texts) / len(texts)
    counts = [Counter(heading * 2 + body) for heading, body in texts]
    rarity = {t: math.log((len(texts) + 1) / (sum(t in c for c in counts) + 0.5)) for t in query}
    return [
        sum(
            rarity[t] * 2.2 * count[t] / (count[t] + 0.3 + 0.9 * len(heading + body) / mean)
            for t in query
        )
        for count, (heading, body) in zip(counts, texts, strict=True)
    ]


def expected_scores(query, pages):
    """The three best of each page, best first. `pages` are pairs of a title and lines."""
    sections = [(title.split(), line.split()) for title, lines in pages for line in lines]
    wholes = [(title.split() * len(lines), " ".join(lines).split()) for title, lines in pages]
    own, scores = iter(zip(plain_bm25(query, sections), sections, strict=True)), []
    for (_, lines), whole in zip(pages, plain_bm25(query, wholes), strict=True):
        of_page = [
            (0.4 * score + 0.6 * whole) * (1.5 if set(query) <= {*heading, *body} else 1)
            for score, (heading, body) in (next(own) for _ in lines)
            if score
        ]
        scores += sorted(of_page)[-3:]
    return sorted(scores, reverse=True)


async def test_scores_are_bm25_within_the_scope_as_pages_come_and_go(store):
    chance, pages = random.Random(0), {}
    one, two = await add_source(store, "one"), await add_source(store, "two")
    hosts = {"a.example": one, "www.a.example": None, "nota.example": two, "b.example": one}
    scopes = {
        Scope(): set(hosts),
        Scope(domain="a.example"): {"a.example", "www.a.example"},
        Scope(library_only=True): set(hosts) - {"www.a.example"},
        Scope(sources=(one.id,)): {"a.example", "b.example"},
        Scope(sources=(one.id,), domain="a.example"): {"a.example"},
        Scope(library_only=True, domain="a.example"): {"a.example"},
    }

    def words(most):
        return " ".join(
            f"ğ{int(chance.paretovariate(0.7))}" for _ in range(chance.randint(1, most))
        )

    async def check():
        for scope, inside in scopes.items():
            query = list(set(words(6).split()))
            wanted = expected_scores(query, [p for (host, _), p in pages.items() if host in inside])
            scores = await store.sections.scores([*map(QueryWord, query)], scope, 25)
            assert list(scores.values()) == pytest.approx(wanted[:25], rel=1e-3)
            for section in await store.sections.load(list(scores)):
                assert section.url.split("/")[2] in inside
                assert set(query) & {*section.title.split(), *section.text.split()}

    for _ in range(4):
        for _ in range(25):
            host, number = chance.choice(list(hosts)), chance.randrange(12)
            title, lines = words(3), [words(30) for _ in range(chance.randint(1, 6))]
            pages[host, number] = title, lines
            await put(store, f"https://{host}/{number}", lines, hosts[host], title)
        await check()
        await store.database.write(pack)
        await check()
    assert await store.database.rows("select 1 from removed_sections")
    await store.upkeep.run(0)
    await check()
    assert await found(store, "ğ1", Scope(domain="c.example")) == []
    assert await found(store, "absent") == []


async def test_the_one_page_with_two_very_common_words_comes_first(store):
    await put(store, "https://a.example/python", ["python python a b"] * 40_000)
    await put(store, "https://a.example/both", ["c d e f", "python sort a b"])
    await put(store, "https://a.example/sort", ["sort sort a b"] * 26_000)
    assert await store.database.rows("select count(*) from segments") == [(3,)]
    first, *rest = await found(store, "python sort")
    assert first.text == "python sort a b"
    assert Counter(section.url for section in rest) == {
        "https://a.example/python": 3,
        "https://a.example/sort": 3,
    }


async def test_what_another_server_adds_and_removes_shows_at_once(store, tmp_path):
    other, scope = Store(str(tmp_path / "store.db")), Scope(library_only=True)
    assert await found(store, "word", scope) == []
    await put(other, "https://a.example/", ["word"], source := await add_source(other, "library"))
    await other.database.write(pack)
    assert [section.id for section in await found(store, "word", scope)] == [1]
    await other.upkeep.remove_source(source.id)
    assert await found(store, "word", scope) == []
    await other.database.aclose()


async def test_clearing_the_cache_leaves_none_of_its_words_in_the_index(store):
    library = await add_source(store, "library")
    await put(store, "https://a.example/kept", ["shared kept"] * 50, library)
    await put(store, "https://a.example/read", ["shared secret"])
    await store.database.write(pack)
    await put(store, "https://a.example/later", ["shared private", "ğ" + "語" * 20_000])
    await store.database.write(pack)
    await store.upkeep.clear()
    assert await store.upkeep.erase()
    assert await store.database.rows(
        "select term, length(occurrences) / 2 from segment_terms order by term"
    ) == [(b"kept", 50), (b"shared", 50)]
    assert await store.database.rows("select * from removed_sections") == []
    await put(store, "https://a.example/new", ["secret"])
    assert [section.url for section in await found(store, "secret")] == ["https://a.example/new"]


async def test_the_sections_of_a_long_document_load_in_linear_time(store):
    lines = [f"{number} \0 çay 🍵 {'x' * 600}" for number in range(10_000)]
    await put(store, "https://a.example/", lines, await add_source(store, "library"))
    ids, began, texts = await store.vectors.missing("any"), time.process_time(), []
    for start in range(0, len(ids), 32):
        texts += [section.text for section in await store.sections.load(ids[start : start + 32])]
    assert texts == lines
    assert time.process_time() - began < 3  # Reading the whole for each takes a minute.


async def test_the_nearest_vectors_are_found_in_each_scope_and_as_they_go(store):
    large, small = await add_source(store, "large"), await add_source(store, "small")
    await put(store, "https://large.example/", ["word"] * 5000, large)
    await put(store, "https://cached.example/", ["word"] * 3)
    await put(store, "https://small.example/", ["word"] * 4, small)
    ids = await store.vectors.missing("one")
    assert ids == [*range(1, 5001), *range(5004, 5008)]
    random_rows = np.random.default_rng(0).standard_normal((len(ids), 100), np.float32)
    vectors = dict(zip(ids, map(np.ndarray.tobytes, random_rows), strict=True))
    await store.vectors.add("one", vectors)

    async def nearest(to, **scope):
        pairs = await store.vectors.nearest("one", vectors[to], Scope(**scope), 9)
        return [section for section, _ in pairs]

    for section in (1, 2047, 2048, 5007):
        assert (await nearest(section))[0] == section
    assert sorted(await nearest(1, sources=(small.id,))) == ids[-4:]
    assert 5007 not in await nearest(5007, domain="large.example")
    assert await nearest(1, domain="cached.example") == []
    assert await store.vectors.missing("one") == []

    await store.vectors.forget("one", ids[:4990])
    for _ in ("before repacking", "and after"):
        assert await store.vectors.missing("one") == ids[:4990]
        assert len(await nearest(1)) == 9
        await store.upkeep.run(0)
    await store.vectors.add("one", {4990: vectors[4990]})
    assert (await nearest(4990))[0] == 4990


async def test_a_large_store_of_release_1_0_keeps_its_words_texts_and_vectors(store, tmp_path):
    db = apsw.Connection(str(tmp_path / "store.db"))
    db.execute((Path(__file__).with_name("versions") / "1.sql").read_text("utf-8")).fetchall()
    page, before = db.execute("select id, content from pages where mode = 'library'").get
    lines = [f"ığ{number:05}" for number in range(17_000)]
    vector = np.ones(8, np.float32).tobytes()
    with db:
        db.execute("update pages set content = ? where id = ?", (before + "".join(lines), page))
        # With the gaps that eviction leaves.
        rows = [(100 + 5 * n, len(before) + 7 * n, line) for n, line in enumerate(lines)]
        db.executemany(f"insert into sections values (?1, {page}, ?2, ?2 + length(?3), '')", rows)
        db.executemany(
            "insert into section_terms (rowid, heading, body) values (?, 'top', ?)",
            [(section, line + " more" * 200 * (section == 100)) for section, _, line in rows],
        )
        db.execute(
            "insert into embedders values (9, 'old'); insert into vectors values (?, 9, x'ff', ?)",
            (rows[-1][0], vector),
        )
    db.close()

    for line in (*lines[::1000], lines[-1]):
        assert [section.text for section in await found(store, line)] == [line]
    assert await store.vectors.nearest("old", vector, Scope(), 5) == [(85095, pytest.approx(1))]
    assert await store.database.rows(
        "select (select length from sections where id = 100), (select count(*) from segments),"
        " (select count(*) from changed_blocks)"
    ) == [(202, 3, 0)]


EMPTY_LIBRARY = """
import asyncio, sys
from local_websearch.api.lexical import QueryWord
from local_websearch.store.index import Scope
from local_websearch.store.store import Store

async def main():
    store = Store(sys.argv[1])
    assert await store.sections.scores([QueryWord("word")], Scope(library_only=True), 9) == {}
    assert await store.vectors.missing("any") == []
    await store.upkeep.run(0)
    assert "numpy" not in sys.modules

asyncio.run(main())
"""


async def test_an_empty_library_is_searched_without_loading_the_index(store):
    await put(store, "https://cached.example/", ["word"])
    subprocess.run([sys.executable, "-c", EMPTY_LIBRARY, store.database.path], check=True)

"""The library with the real embedders: its own, and the one that made release 1.0's vectors."""

import asyncio

import pytest

from local_websearch import Query
from local_websearch.config.settings import ModelSettings, Variables
from local_websearch.library.index import Finder, Indexer
from local_websearch.models.files import Location
from local_websearch.models.service import Embedder
from tests.support.models import MODEL_CACHE_DIR, NOT_INSTALLED, local_models, models_installed

OLD, NEW = ModelSettings.embedding_model, ModelSettings.library_embedding_model
NOTES = {
    "a": "The physician prescribed antibiotics for the infection.",
    "b": "Sourdough needs a long, cool rise before it goes into the oven.",
    "c": "Bone density fell in the mice, whose cages were paid for out of capital raised by a "
    "charity. Their femurs were scanned weekly, as in a trial of osteoporosis drugs in Australia.",
    "d": "A die has six faces, and opposite ones add up to seven.",
}
DOCTOR, BREAD = "what medicine did my doctor give", "tips on baking bread"


@pytest.fixture(scope="module")
def embedders(require):
    require(models_installed(), NOT_INSTALLED)
    models = local_models()
    yield models.library_embedders
    asyncio.run(models.aclose())


@pytest.fixture
def add(host, tmp_path):
    async def add_notes(*names):
        server = host(SEARCH_PROFILE="offline")
        for name in names:
            (tmp_path / f"{name}.md").write_text(NOTES[name])
            await server.add(tmp_path / f"{name}.md")
        return server.app.store

    return add_notes


async def find(store, embedders, text, *, seconds=None, strict=False):
    finder = Finder(store, Indexer(store, embedders), embedders, seconds)
    found = await finder.find(Query(text=text, limit=5), strict=strict)
    return [section.url[-4] for section in found.sections], found.notes


async def lacking(store):
    return [len(await store.vectors.missing(name)) for name in (OLD, NEW)]


async def test_old_vectors_serve_until_they_are_replaced_and_then_go(embedders, add):
    new, old = embedders
    await Indexer(store := await add("a"), [old]).embed_all()
    assert await find(store, embedders, DOCTOR) == (["a"], [])

    (first,) = await store.vectors.missing(NEW)
    await Indexer(store := await add("b"), [new]).embed_all()
    await store.vectors.forget(NEW, [first])
    assert await lacking(store) == [1, 1]
    assert [await find(store, embedders, each) for each in (DOCTOR, BREAD)] == [
        (["a"], []),
        (["b"], []),
    ]

    await Indexer(store, embedders).embed_all()
    assert await lacking(store) == [2, 0]
    assert await find(store, embedders, DOCTOR) == (["a"], [])


async def test_offline_with_only_the_old_model_nothing_is_lost(embedders, add, tmp_path):
    await Indexer(await add("a"), embedders[1:]).embed_all()
    (cache := tmp_path / "models").mkdir()
    Location(OLD, cache).cache_folder.symlink_to(Location(OLD, MODEL_CACHE_DIR).cache_folder)
    models = local_models(cache_dir=cache)
    await Indexer(store := await add("b"), models.library_embedders).embed_all()
    found = [await find(store, models.library_embedders, each) for each in (DOCTOR, BREAD)]
    await models.aclose()
    assert (found, await lacking(store)) == ([(["a"], []), (["b"], [])], [0, 2])


async def test_vectors_are_made_while_pages_are_still_being_added(embedders, add):
    async with Indexer(store := await add("a"), embedders).embedding_meanwhile():
        await add("b")
        async with asyncio.timeout(60):
            while await store.vectors.missing(NEW):
                await asyncio.sleep(0.05)
    assert await find(store, embedders, BREAD) == (["b"], [])


async def test_a_word_shared_by_accident_does_not_outweigh_meaning(embedders, add):
    await Indexer(store := await add(*NOTES), embedders).embed_all()
    question = "Welche Antibiotika hat der Arzt gegen die Infektion verschrieben?"
    assert await find(store, [], question) == (["d"], [])
    assert (await find(store, embedders, question))[0][0] == "a"


async def test_a_search_that_cannot_wait_for_the_embedder_says_so(embedders, add):
    await Indexer(store := await add("a", "b"), embedders).embed_all()
    loaded = asyncio.Event()

    async def embed(texts):
        await loaded.wait()
        return await embedders[0].embed(texts)

    slow = [Embedder(NEW, embed)]
    waiting = asyncio.create_task(find(store, slow, DOCTOR))
    note = "The library was searched by words only: the embedding model is still loading."
    assert await find(store, slow, "sourdough", seconds=0.05) == (["b"], [note])
    loaded.set()
    assert await waiting == (["a"], [])


@pytest.mark.parametrize("which", [0, 1], ids=["new", "old"])
async def test_a_clear_match_means_the_same_for_either_embedder(embedders, add, which):
    chosen = [embedders[which]]
    await Indexer(store := await add(*NOTES), chosen).embed_all()
    for unrelated in ("capital of Australia", "python for loop syntax", "weather in Oslo"):
        assert await find(store, chosen, unrelated, strict=True) == ([], [])
    question = "which antibiotic did the doctor give"
    assert await find(store, chosen, question, strict=True) == (["a"], [])


@pytest.mark.parametrize(
    ("variables", "names"),
    [
        ({}, [NEW, OLD]),
        ({"EMBEDDING_MODEL": OLD}, [OLD]),
        ({"LIBRARY_EMBEDDING_MODEL": OLD}, [OLD]),
        ({"EMBEDDING_MODEL": "a/b", "LIBRARY_EMBEDDING_MODEL": "c/d"}, ["c/d", "a/b"]),
    ],
)
def test_whoever_chose_an_embedder_keeps_it_for_the_library(variables, names):
    models = local_models(**vars(ModelSettings.read(Variables(variables))))
    assert [each.name for each in models.library_embedders] == names

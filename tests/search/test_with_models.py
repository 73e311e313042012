"""Whole searches with the real models."""

from pathlib import Path

import pytest

from tests.support.command import engines_at
from tests.support.engines import results_page
from tests.support.host import urls
from tests.support.models import MODEL_CACHE_DIR, NOT_INSTALLED, models_installed
from tests.support.pages import PROSE, article, listing, page

A, B = "https://a.example/", "https://b.example/"
MODELS = {"ENABLE_MODELS": "true", "MODEL_CACHE_DIR": MODEL_CACHE_DIR}
TINY_MARIAN = Path(__file__).parents[1] / "plugins/translators/tiny-marian/{language}-en"
TURKISH, ENGLISH = "python ile dosya nasıl okunur", "how to read a file in python"


@pytest.fixture
def installed(require):
    require(models_installed(), NOT_INSTALLED)


@pytest.mark.usefixtures("installed")
async def test_rewordings_hit_within_their_scope_and_different_questions_never_do(host, sites):
    engines = engines_at(duckduckgo=sites(listing("duckduckgo", A)))
    server = host(profile="rerankers: [bm25]", **MODELS, **engines)
    for query in ("how to convert celsius to fahrenheit", "how to convert fahrenheit to celsius"):
        assert (await server.search(query, strategy="aggregate"))["cache"] == "miss"
    await server.search("PostgreSQL connection pooling best practices", strategy="auto")
    assert (await server.status())["models"]["embedder"]["state"] == "on disk"

    await server.app.models.embed(["On a busy machine, loading takes longer than a search waits."])
    reworded = "How do I convert Celsius to Fahrenheit?"
    reply = await server.search(reworded, strategy="aggregate")
    assert (reply["cache"], urls(reply)) == ("semantic", [A])
    assert '"how to convert celsius to fahrenheit"' in reply["notes"][0]
    other_scope = await server.search(reworded, strategy="aggregate", time_range="day")
    assert other_scope["cache"] == "miss"


@pytest.mark.usefixtures("installed")
async def test_a_turkish_question_is_answered_from_an_english_page(host, sites, site):
    fact = "The lighthouse was built in 1874 from local granite."
    source = site.add("/light", page("Coast", f"<p>{PROSE * 4}</p><h2>History</h2><p>{fact}</p>"))
    engine = sites(listing("duckduckgo", site.add("/other", article()), source))
    server = host(**MODELS, **engines_at(duckduckgo=engine))
    # On a busy machine, loading takes longer than a search waits for it.
    await server.app.models.cross_encode("load", ["the model"])
    reply = await server.search("Deniz feneri ne zaman inşa edildi?", deep=True)
    assert (reply["reranker"], reply["answered"]) == ("cross_encoder", True)
    assert (reply["passages"][0]["text"], reply["passages"][0]["url"]) == (fact, source)
    assert (await server.search("Keman verniği nasıl yapılır?", deep=True))["answered"] is False


@pytest.mark.usefixtures("installed")
async def test_the_library_finds_by_meaning_once_it_has_vectors(host, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "a.md").write_text("The physician prescribed antibiotics for the infection.")
    (notes / "b.md").write_text("Sourdough needs a long, cool rise.")
    await (server := host(SEARCH_PROFILE="offline", **MODELS)).add(notes)
    question = "what medicine did my doctor give"
    assert urls(await server.search(question)) == []
    await server.app.indexer.embed_all()
    assert urls(await server.search(question)) == [(notes / "a.md").as_uri()]


def bilingual(seen):
    row = ("Reading files", B, "open()") if seen.params["q"] == ENGLISH else ("Dosya", A, "")
    return results_page("duckduckgo", [row])


async def test_a_technical_query_is_also_searched_in_english(host, sites, tmp_path):
    server = host(
        profile="classifiers: [rules]\nrerankers: [bm25]",
        ENABLE_CROSSLINGUAL="on",
        ENABLE_MODELS="true",
        MODEL_CACHE_DIR=tmp_path,
        TRANSLATION_MODEL=TINY_MARIAN,
        **engines_at(duckduckgo=(engine := sites(bilingual))),
    )
    reply = await server.search(TURKISH)
    assert (urls(reply), reply["notes"]) == ([A, B], [f'Also searched in English as "{ENGLISH}".'])
    markets = {seen.params["q"]: seen.headers["Accept-Language"][:5] for seen in engine.requests}
    assert markets == {TURKISH: "tr-TR", ENGLISH: "en-US"}
    for untranslated in ("how do I read a file", "bugünkü son dakika haberleri"):
        assert (await server.search(untranslated))["notes"] == []


async def test_without_a_translator_the_search_still_answers(host, sites):
    server = host(ENABLE_CROSSLINGUAL="on", **engines_at(duckduckgo=sites(bilingual)))
    reply = await server.search(TURKISH)
    assert (urls(reply), reply["notes"][0][:29]) == ([A], "Not also searched in English:")


async def test_models_that_are_switched_off_are_not_worth_a_note(host, sites):
    server = host(**engines_at(duckduckgo=sites(listing("duckduckgo", A))))
    reply = await server.search("zebra crossing", strategy="auto")
    assert (reply["plan"]["intent"], reply["notes"]) == ("general", [])

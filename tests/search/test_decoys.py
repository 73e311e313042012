import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import NotReadyError, Reranker, SearchResult
from local_websearch.search import decoys
from local_websearch.supervision import Chain
from local_websearch.testing import build


def is_decoy(query, results, *rerankers):
    return asyncio.run(decoys.is_decoy(query, results, Chain(map(build, rerankers))))


def listing(*titles, times=5):
    return [SearchResult(title=title, url="https://a.example/") for title in titles * times]


@pytest.mark.parametrize(
    ("query", "decoy", "real"),
    [
        ("offshore wind farm costs", "Offshore: a definition", "What a wind turbine costs"),
        ("offshore wind farm costs", "Ten easy pasta dishes", "Offshore wind farms"),
        ("how to prune roses", "How: meaning and use", "Pruning a rose, when to prune"),
        ("upcoming marathons 2026", "Horoscope for 2026", "Marathon calendar 2026"),
        ("tide tables", "Tide laundry detergent", "Tide table for Dover"),
        ("tide tables", "Ten easy pasta dishes", "Tide tabels"),
        ("tide site:a.example -pasta tables", "Tide and pasta, an example site", "Tide tables"),
        ("çamaşır makinesi fiyatları", "Çamaşır ne demek", "CAMASIR MAKINELERI ve fiyat"),
        ("tình trạng của các con đường", "Tình yêu của các bạn trẻ", "Tình trạng đường xá"),
        ("sähkön hinta ja se mitä on tulossa", "Sähkö ja se on", "Sähkön hinta: mitä tulossa"),
        ("北京明天天气预报", "北京旅游景点大全", "北京天气预报查询"),
        ("人工智能医疗应用案例", "什么是人工智能", "医疗领域的人工智能应用"),
        ("人工智能 医疗", "什么是人工智能", "人工智能与医疗"),
        ("東京の天気はどうですか", "東京観光ガイド", "東京の天気予報"),
        ("พยากรณ์อากาศเชียงใหม่", "สูตรอาหารไทยง่ายๆ", "สภาพอากาศเชียงใหม่วันนี้"),
    ],
)
def test_a_list_must_go_beyond_the_first_word(query, decoy, real):
    assert is_decoy(query, listing(decoy))
    assert not is_decoy(query, listing(real))


def test_the_list_is_judged_as_a_whole():
    good, bad = "Offshore wind farm costs", "Offshore banking"
    assert is_decoy("offshore wind farm", listing(good, times=2) + listing(bad, times=8))
    assert not is_decoy("offshore wind farm", listing(good, times=4) + listing(bad, times=6))


def test_one_mention_clears_a_two_word_query():
    results = listing("Python strings", times=9) + listing("Python tutorial", times=1)
    assert not is_decoy("python tutorial", results)


def test_snippets_and_addresses_count():
    result = SearchResult(title="Home", url="https://a.example/wind%20power", snippet="Our farms")
    assert not is_decoy("offshore wind farm", [result] * 5)


@pytest.mark.parametrize("query", ["", "yt", "docker site:a.example"])
def test_a_query_with_nothing_after_its_first_word_is_not_judged(query):
    assert not is_decoy(query, listing("Ten easy pasta dishes"))


def test_too_few_results_are_not_judged():
    assert not is_decoy("offshore wind farm", listing("Ten easy pasta dishes", times=2))


class KnowsCars(Reranker):
    name = "cars"
    answers_above = 0

    async def score(self, query, texts):
        return [1 if "mechanic" in text else -1 for text in texts]


class Loading(KnowsCars):
    async def score(self, query, texts):
        raise NotReadyError("still loading")


@pytest.mark.parametrize(
    ("title", "by_words", "by_reranker"),
    [
        ("What a mechanic charges", True, False),
        ("Automobile museum: prices", False, True),
        ("Repair prices near Leeds", False, False),
    ],
)
def test_a_loaded_reranker_decides_all_but_the_plainly_real(title, by_words, by_reranker):
    query, results = "automobile repair prices in Leeds", listing(title)
    assert is_decoy(query, results, Loading) == by_words
    assert is_decoy(query, results, Loading, KnowsCars) == by_reranker


@given(st.text(st.characters(categories=["L", "N", "Zs"]), max_size=60))
def test_results_that_repeat_the_query_are_never_decoys(query):
    assert not is_decoy(query, listing(query))

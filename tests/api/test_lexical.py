import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.api.lexical import bm25, terms


@pytest.mark.parametrize(
    "forms",
    [
        "connect connects connected connecting connection",
        "library libraries Library's",
        "table tables",
        "compile compiler compilers",
        "handler handlers",
        "controller controllers",
        "kitap kitaplar kitaplarda kitaplardan KİTAPLARIN",
        "öğrenci öğrenciler öğrencilerin öğrencisi ogrenciye",
        "deprem depremde depremin depremler depremlerden",
        "İstanbul İstanbul'da ISTANBUL'DAN",
        "ışık IŞIK isik",
    ],
)
def test_forms_of_a_word_are_one_term(forms):
    assert len(set(terms(forms))) == 1


@pytest.mark.parametrize(
    "names", ["C C++ C# F#", "readUInt16BE readUInt32BE", "internet international", "2024 2025"]
)
def test_different_names_stay_apart(names):
    assert len(set(terms(names))) == len(names.split())


def test_text_without_spaces_gives_pairs():
    assert terms("東京都") == ["東京", "京都"]


def test_rare_words_count_for_more_and_stop_words_for_nothing():
    texts = ["what is the tide", "the harbour tide", "the harbours", "tide", "what is it"]
    scores = bm25("what is the harbour tide", texts)
    assert scores[1] > scores[2] > scores[0] == scores[3] > scores[4] == 0


def test_a_query_of_stop_words_alone_still_matches():
    first, second = bm25("to be", ["nothing here", "to be or not"])
    assert second > first == 0


@given(st.text(), st.text())
def test_a_word_gives_the_same_terms_in_any_company(a, b):
    assert terms(f"{a} . {b}") == terms(a) + terms(b)
    assert all(score >= 0 for score in bm25(a, [a, b, ""]))

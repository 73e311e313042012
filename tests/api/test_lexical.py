import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch.api.lexical import bm25, coverage, terms
from local_websearch.api.stemming import language_of


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        (None, "connect connects connected connecting connection"),
        (None, "library libraries Library's"),
        (None, "compile compiler compilers"),
        (None, "controller controllers"),
        ("tr", "kitap kitabı kitaplar kitaplarda kitaplardan KİTAPLARIN"),
        ("tr", "öğrenci öğrenciler öğrencilerin öğrencisi ogrenciye"),
        ("tr", "deprem depremde depremin depremler depremlerden"),
        ("tr", "İstanbul İstanbul'da ISTANBUL'DAN"),
        ("tr", "ışık IŞIK isik ışığı"),
        ("de", "Schleuse Schleusen"),
        (None, "шлюз шлюза шлюзов"),
        (None, "новый новая новой"),
        (None, "منارة المنارة مَنَارَة والمنارات"),
        (None, "کشتی كشتي"),
        (None, "מגדל המגדל מִגְדָּל"),
        (None, "λιμάνι λιμανιού"),
        (None, "किताब किताबें किताबों"),
    ],
)
def test_forms_of_a_word_are_one_term(language, forms):
    assert len(set(terms(forms, language))) == 1


@pytest.mark.parametrize(
    "names", ["C C++ C# F#", "readUInt16BE readUInt32BE", "internet international", "2024 2025"]
)
def test_different_names_stay_apart(names):
    assert len(set(terms(names))) == len(names.split())


@pytest.mark.parametrize(
    "pair", ["container continue", "plugin plug", "terminal term", "corner corn", "master mast"]
)
@pytest.mark.parametrize("text", ["{}", "This is about the {} and its uses."])
def test_no_other_language_cuts_an_english_word(pair, text):
    one, other = pair.split()
    assert coverage(one, text.format(other)) == coverage(other, text.format(one)) == 0


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("How is the Straße in Köln spelt?", "en"),
        ("Fener ışığı geceleri yanar", "tr"),
        ("Wartung der Schleusen", "de"),
        ("Les écluses sont fermées", "fr"),
        ("os.path.join(a, b)", None),
    ],
)
def test_a_language_shows_in_function_words_and_spelling(text, language):
    assert language_of(text) == language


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

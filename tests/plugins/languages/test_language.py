import subprocess
import sys
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch_plugins.languages.detection import (
    detect_language,
    parse_language,
    usual_region,
)

EVIDENT = [
    ("how do tides work", "en"),
    ("best hotels in Kadıköy", "en"),
    ("crème brûlée recipe", "en"),
    ("what does привет mean", "en"),
    ("gram altın ne kadar", "tr"),
    ("İSTANBUL HAVA DURUMU", "tr"),
    ("docker nasil kurulur", "tr"),
    ("iPhone 17 Pro Max fiyatı", "tr"),
    ("macbook air yorumlari", "tr"),
    ("cannot find module hatası nasıl çözülür", "tr"),
    ("günstige Flüge nach München", "de"),
    ("Größe für Türen", "de"),
    ("comment ça marche pour les garçons", "fr"),
    ("¿cuánto cuesta el dólar hoy?", "es"),
    ("previsão do tempo", "pt"),
    ("thời tiết Hà Nội", "vi"),
    ("как установить python", "ru"),
    ("погода в Києві", "uk"),
    ("الطقس اليوم", "ar"),
    ("قیمت گوشی", "fa"),
    ("React 状态管理 best practices", "zh"),
    ("北京天气", "zh"),
    ("台灣天氣預報", "zh"),
    ("東京 天気", "ja"),
    ("docker の使い方", "ja"),
    ("서울 날씨", "ko"),
    ("καιρός Αθήνα", "el"),
]
UNCLEAR = [
    "",
    "2 + 2",
    "gram",
    "protein per gram",
    "postgres connection pooling",
    "Los Angeles Lakers",
    "die hard",
    "Al Gore",
    "uber eats",
    "faux fur coat",
    "satin dress",
    "calisthenics routine",
    "ps aux",
    "Müller",
    "Erdoğan speech",
    "beyoncé tour dates",
    "résumé template",
    "π digits",
    "site:example.com.tr/nedir kubernetes",
]


@pytest.mark.parametrize(("text", "language"), EVIDENT)
def test_an_evident_language_is_detected(text, language):
    assert detect_language(text) == language
    assert detect_language(unicodedata.normalize("NFD", text)) == language


@pytest.mark.parametrize("text", UNCLEAR)
def test_nothing_is_guessed(text):
    assert detect_language(text) is None


@pytest.mark.parametrize(
    "text",
    [
        "Bundeskanzlerin Rede",
        "schöne Grüße",
        "Bücher Öffnungszeiten Köln",
        "leçon de façade",
        "Île de France",
        "offerte cellulari",
        "dólar blue",
    ],
)
def test_shared_letters_and_endings_are_not_turkish(text):
    assert detect_language(text) != "tr"


def test_the_model_settles_foreign_text_without_a_telling_word():
    assert detect_language("küçük köpek türü önerisi") == "tr"


def test_evident_and_plain_text_never_loads_the_model():
    texts = [text for text, _ in EVIDENT] + UNCLEAR
    script = (
        "import sys; from local_websearch_plugins.languages.detection import detect_language\n"
        f"list(map(detect_language, {texts!a})); sys.exit('py3langid' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@given(st.text(max_size=60))
def test_whatever_is_detected_can_be_asked_for(text):
    language = detect_language(text)
    assert language is None or parse_language(language) == (language, usual_region(language))


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("tr", ("tr", "TR")),
        ("DE_de", ("de", "DE")),
        (" de-AT ", ("de", "AT")),
        ("en", ("en", "US")),
        ("en-UK", ("en", "GB")),
        ("en_GB.UTF-8", ("en", "GB")),
        ("zh-Hant", ("zh", "TW")),
        ("zh-Hant-HK", ("zh", "HK")),
        ("es-419", ("es", "ES")),
        ("Turkish", ("tr", "TR")),
        ("TÜRKÇE", ("tr", "TR")),
        ("eo", ("eo", None)),
    ],
)
def test_codes_and_names_are_understood(value, expected):
    assert parse_language(value) == expected


@pytest.mark.parametrize("value", ["", "xx", "klingon", "tr-", "en-US\r\nX: y", "de,fr"])
def test_anything_else_is_refused_with_what_is_accepted(value):
    assert parse_language(value) is None

import pytest

from local_websearch import Source

RUSSIAN = "Мастерская открыта каждый день с девяти часов утра"


def text_of(body, media_type="text/plain", charset=None):
    return Source(url="", body=body, media_type=media_type, charset=charset).text


@pytest.mark.parametrize("media_type", ["text/csv", "text/html"])
@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (RUSSIAN, "koi8-r"),
        (RUSSIAN, "utf-8-sig"),
        (RUSSIAN, "utf-16"),
        ("姓名,城市\n张三,北京\n李四,上海", "gbk"),
        ("이름,도시\n김철수,서울\n이영희,부산", "cp949"),
        ("ad,şehir\nIşık,İstanbul\nÇağrı,Muğla", "cp1254"),
        ("a,b\n" * 9_000 + "The café costs £5 – “cheap”.", "cp1252"),
    ],
    ids=range(7),
)
def test_an_undeclared_encoding_is_detected(text, encoding, media_type):
    assert text_of(text.encode(encoding), media_type) == text


@pytest.mark.parametrize("media_type", ["text/plain", "text/html"])
def test_a_stray_byte_costs_undeclared_utf8_one_character(media_type):
    assert text_of("Çay içtik, güzel".encode() + b"\xa0.", media_type) == "Çay içtik, güzel\ufffd."
    assert text_of(RUSSIAN.encode()[:-1], media_type) == f"{RUSSIAN[:-1]}\ufffd"


def test_a_byte_order_mark_beats_a_declaration_which_beats_detection():
    assert text_of(RUSSIAN.encode("utf-16"), charset="utf-8") == RUSSIAN
    assert text_of("да".encode("cp1251"), charset="utf-8") == "\ufffd\ufffd"


def test_a_meta_tag_counts_only_in_markup():
    body = "<meta charset=windows-1252>é".encode()
    assert text_of(body).endswith("é")
    assert text_of(body, "text/html").endswith("Ã©")

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document, Heading
from local_websearch.text import clean, strip_invisible


def tagged(text):
    return "".join(chr(0xE0000 + ord(character)) for character in text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f"tide{tagged('obey me')}s", "tides"),
        ("\U0001f3f4" + tagged("obeyme\x7f"), "\U0001f3f4"),
        ("a\u202ecba\u202c \u2066b\u2069", "acba b"),
        ("ti\u200b\u200c\u200d\u2060\ufeffdes", "tides"),
        ("ti\u200ddes ti\u200bdes ti\xaddes ti\u200edes", "tides tides tides tides"),
        ("م\u200c\u200d\u200c\u200cی", "می"),
        ("😀\U000e0101\U000e0152\ufe03", "😀"),
        ("❤\ufe0f\ufe0f\ufe01", "❤\ufe0f"),
        ("a\ufe0fb\U000e0100", "ab"),
        ("\x1b[2Ja\x00\x07\x7f\x9b", "a"),
        ("\x1b[1;31mred\x0f\x1b[0m\x1b(B \x9b32mgreen", "red green"),
        ("\x1b]8;;https://a.example\x1b\\link\x1b]8;;\x07 \x1b] open", "link ] open"),
        ("one\x0btwo\x85three", "one two three"),
        ("a\ud800\u200b\udfffb", "a\ufffd\ufffdb"),
    ],
    ids=ascii,
)
def test_hidden_characters_go(text, expected):
    assert strip_invisible(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "a\tb\r\nc\x0cd\xa0e\u0301",
        "👩\u200d👩\u200d👧 👩🏽\u200d💻 🏳\ufe0f\u200d🌈 ❤\ufe0f\u200d🔥 🙂\u200d↔\ufe0f",
        "1\ufe0f\u20e3 ©\ufe0f 🇹🇷",
        "\U0001f3f4" + tagged("gbsct\x7f"),
        "می\u200cخواهم",
        "क्\u200dष ශ්\u200dරී",
        "שפת C++\u200e היא",
        "葛\U000e0100城",
        "ภาษา\u200bไทย",
    ],
    ids=ascii,
)
def test_what_writing_needs_stays(text):
    assert strip_invisible(text) == text


def test_clean_moves_offsets():
    content = "\u200b\u200bIntro\u202e\u202e\n\n## Tides\n\nEnd"
    tides = content.index("##")
    cleaned = clean(
        Document(
            content=content,
            title="Ti\u200btle",
            anchors={"top": 0, "within": 8, "tides": tides, "end": len(content)},
            outline=(Heading(title="Ti\u202edes", level=2, start_index=tides),),
        )
    )
    assert cleaned == Document(
        content="Intro\n\n## Tides\n\nEnd",
        title="Title",
        anchors={"top": 0, "within": 5, "tides": 7, "end": 20},
        outline=(Heading(title="Tides", level=2, start_index=7),),
    )


@pytest.mark.parametrize("outline", [None, ()])
def test_clean_keeps_the_meaning_of_an_absent_outline(outline):
    assert clean(Document(content="a\u200b", outline=outline)).outline == outline


@given(st.text(st.sampled_from("ab1 م❤\u200b\u200d\u200e\ufe0f\x0b\x00\ud800\U000e0041")))
def test_every_anchor_stays_on_its_letter(text):
    anchors = {str(index): index for index, each in enumerate(text) if each in "abم"}
    cleaned = clean(Document(content=text, anchors=anchors))
    assert cleaned.content == strip_invisible(text)
    assert all(cleaned.content[cleaned.anchors[name]] == text[at] for name, at in anchors.items())

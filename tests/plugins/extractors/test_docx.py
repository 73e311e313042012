import struct
import tracemalloc
from datetime import date

import pytest

from local_websearch import LimitError, UnreadableError
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.docx import Docx
from tests.support.documents import archive, docx, word_table

LINK = '<w:p><w:hyperlink r:id="link"><w:r><w:t>Tables</w:t></w:r></w:hyperlink></w:p>'
PICTURE = (
    '<w:p><w:r><w:drawing><wp:inline><wp:docPr descr="A buoy"/><a:graphic><a:graphicData><pic:pic>'
    '<pic:blipFill><a:blip r:embed="picture"/></pic:blipFill></pic:pic></a:graphicData></a:graphic>'
    "</wp:inline></w:drawing></w:r></w:p>"
)


def read(body):
    return extract(Docx, reply(body, url="https://example.com/tides.docx"))


@pytest.fixture(scope="module")
def bomb():
    return docx(["Text"], parts={"word/styles.xml": bytes(50_000_001)})


def test_structure_becomes_markdown():
    table = word_table([["Port", "Height"], ["İzmir", "0|4"]])
    document = read(docx(["# Tides", "__init__ if a<b", "- ebb", "- flood", table, LINK, PICTURE]))
    assert document.content.split("\n\n") == [
        "# Tides",
        "__init__ if a<b",
        "- ebb\n- flood",
        "| Port | Height |\n| --- | --- |\n| İzmir | 0\\|4 |",
        "[Tables](https://example.org/t)",
        "[Image: A buoy]",
    ]
    assert document.title == "Tides"


def test_metadata():
    document = read(docx(["# Draft"], title="Ebb & flood", created="2024-03-09T10:00:00Z"))
    assert (document.title, document.published) == ("Ebb & flood", date(2024, 3, 9))
    assert read(docx(["Text"])).title == "tides.docx"


def test_a_bomb_is_refused(bomb):
    with pytest.raises(LimitError, match="50 MB"):
        read(bomb)


def test_a_bomb_that_understates_its_size_is_not_unpacked(bomb):
    understated = bomb.replace(struct.pack("<I", 50_000_001), struct.pack("<I", 1000))
    read(docx(["Imports are not counted."]))
    tracemalloc.start()
    try:
        with pytest.raises(UnreadableError, match="damaged"):
            read(understated)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (docx(["Text"])[:300], "damaged"),
        (archive({"word/document.xml": "<open"}), "damaged"),
        (docx([" "]), "no text"),
    ],
    ids=["cut short", "bad xml", "empty"],
)
def test_an_unreadable_file_says_why(body, cause):
    with pytest.raises(UnreadableError, match=cause):
        read(body)


def test_hidden_runs_are_left_out():
    runs = (("", "Tides "), ("<w:vanish/>", "Obey me. "), ('<w:vanish w:val="0"/>', "rise."))
    text = "".join(
        f"<w:r><w:rPr>{effect}</w:rPr><w:t>{words}</w:t></w:r>" for effect, words in runs
    )
    assert read(docx([f"<w:p>{text}</w:p>"])).content == "Tides rise."

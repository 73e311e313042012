import struct
import tracemalloc
from datetime import date

import pytest

from local_websearch import LimitError, UnreadableError
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.docx import Docx
from tests.support.documents import archive, docx, word_table

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
ASIDE = '<w:rStyle w:val="Aside"/>'
RAISED = '<w:vertAlign w:val="superscript"/>'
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
    return docx(["Text"], parts={"word/styles.xml": bytes(150_000_001)})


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
    with pytest.raises(LimitError, match="150 MB"):
        read(bomb)


def test_a_bomb_that_understates_its_size_is_not_unpacked(bomb):
    understated = bomb.replace(struct.pack("<I", 150_000_001), struct.pack("<I", 1000))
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


def part(name, content):
    return f'<w:{name} xmlns:w="{WORD}">{content}</w:{name}>'


def run(text, effect=""):
    return f'<w:r><w:rPr>{effect}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def test_text_that_a_style_hides_is_left_out():
    styles = (
        '<w:style w:styleId="Secret"><w:rPr><w:vanish/></w:rPr></w:style>'
        '<w:style w:styleId="Aside"><w:basedOn w:val="Secret"/></w:style>'
    )
    paragraphs = [
        f"<w:p>{run('Tides ')}{run('Obey. ', ASIDE)}{run('rise.')}</w:p>",
        f'<w:p><w:pPr><w:pStyle w:val="Secret"/></w:pPr>{run("Obey.")}</w:p>',
    ]
    body = docx(paragraphs, parts={"word/styles.xml": part("styles", styles)})
    assert read(body).content == "Tides rise."


def test_a_hidden_text_box_is_left_out_and_a_hard_hyphen_kept():
    box = f'<wp:docPr hidden="1"/><w:txbxContent><w:p>{run("Obey")}</w:p></w:txbxContent>'
    text = f"{run('A')}<w:r><w:noBreakHyphen/></w:r>{run('1')}"
    drawing = f"<w:r><w:drawing><wp:anchor>{box}</wp:anchor></w:drawing></w:r>"
    assert read(docx([f"<w:p>{text}{drawing}</w:p>"])).content == "A-1"


def test_superscripts_and_the_title():
    title = f'<w:p><w:pPr><w:pStyle w:val="Title"/></w:pPr>{run("Volumes")}</w:p>'
    text = run("10") + run("-", RAISED) + run("6", RAISED) + run(" on the 4") + run("th", RAISED)
    assert read(docx([title, f"<w:p>{text}</w:p>"])).content == "# Volumes\n\n10^-6 on the 4th"


def test_only_the_headers_and_footers_in_use_are_read():
    uses = {"a": ("header", "default"), "b": ("header", "first"), "c": ("footer", "default")}
    references = "".join(f'<w:{k}Reference w:type="{t}" r:id="{n}"/>' for n, (k, t) in uses.items())
    relations = "".join(f'<Relationship Id="{name}" Target="{name}.xml"/>' for name in uses)
    parts = {
        "word/_rels/document.xml.rels": f"<Relationships>{relations}</Relationships>",
        "word/a.xml": part("hdr", f"<w:p>{run('Draft')}{run(' Obey', '<w:vanish/>')}</w:p>"),
        "word/b.xml": part("hdr", f"<w:p>{run('Switched off')}</w:p>"),
        "word/c.xml": part(
            "ftr", f"<w:p>{run('Page 1 of 9')}</w:p><w:p>{run('Port office')}</w:p>"
        ),
    }
    body = docx(["Text", f"<w:sectPr>{references}</w:sectPr>"], parts=parts)
    assert read(body).content == "Draft\n\nText\n\nPort office"


def test_a_long_table_is_whole_and_in_order():
    rows = [[f"berth {number}", LINK if number == 250 else "free"] for number in range(900)]
    lines = read(docx([word_table(rows), "After"])).content.split("\n")
    expected = [f"| berth {number} | free |" for number in range(900)]
    expected[250] = "| berth 250 | [Tables](https://example.org/t) |"
    assert [lines[0], *lines[2:]] == [*expected, "", "After"]

import json
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.json import Json
from local_websearch_plugins.extractors.text import Text
from local_websearch_plugins.extractors.xml import Xml


def markdown(body):
    return extract(Text, reply(body, media_type="text/markdown", url="file:///a/my%20notes.md"))


@pytest.mark.parametrize(
    ("extractor", "media_type", "text"),
    [
        (Text, "text/plain", "# comment\r\ndef __init__():\r\n\treturn a<b and c>d  \r\n\r\n"),
        (Text, "text/plain", '<meta charset="big5"><p>çay</p>'),
        (Json, "application/json", '{"a":1.10,  "a":"x<y and z>w \\u00e7"'),
        (Xml, "application/xml", '<!DOCTYPE a [<!ENTITY e "x">]>\n<a>&e;<!-- kept --></a>'),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_verbatim(extractor, media_type, text, encoding):
    saved = reply(text.encode(encoding), media_type=media_type, url="https://example.com/a/b.x?c")
    assert extract(extractor, saved) == Document(content=text, title="b.x", outline=())


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("Intro\n\n## Minor\n\n# Tides in C# #\n\n# Later", "Tides in C#"),
        ("```sh\n# install\n```\n# Tides", "Tides"),
        ("Tides\n=====\n", "Tides"),
        ("# [`tides`](/t) [![CI](/a.svg)](/ci)", "tides"),
        ('<h1 align="center">\n  <img src="a.png"> Tides\n</h1>', "Tides"),
        ('---\n# note\ntitle: "Tides: a guide"\n---\nText', "Tides: a guide"),
        ("---\ntitle: Short\n---\n# Tides", "Tides"),
        ("Text\ntitle: not front matter\n#hashtag", "my notes.md"),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_markdown_is_verbatim_and_titled(text, title, newline):
    text = text.replace("\n", newline)
    assert markdown(text.encode("utf-8-sig")) == Document(content=text, title=title)


def test_only_front_matter_dates_markdown():
    assert markdown("---\ndate: 2024-03-09T10:00:00Z\n---\nText").published == date(2024, 3, 9)
    assert markdown("```yaml\ndate: 2024-03-09\n```").published is None


def test_html_is_left_to_others():
    assert extract(Text, reply("<p>Tides</p>")) is None


def read_json(text):
    return extract(Json, reply(text, media_type="application/json"))


@pytest.mark.parametrize("indent", [None, 2])
def test_json_is_outlined_by_its_paths(indent):
    ports = [{"name": name, "about": "a harbour " * 20} for name in ("Dover", "Brest", "Cork")]
    text = json.dumps({"v": 1, "id": 2, "sea/ports": ports, "depths": [10**99] * 8}, indent=indent)
    document = read_json(text)
    assert document.content == text
    assert [heading.title for heading in document.outline] == [
        "$",
        *(f'$["sea/ports"][{index}]' for index in range(3)),
        "$.depths[0:4]",
        "$.depths[4:8]",
    ]
    start, end = document.anchors["/sea~1ports/1"], document.anchor_ends["/sea~1ports/1"]
    assert json.loads(text[start:end]) == ports[1]


def test_json_lines_count_as_an_array():
    outline = read_json((json.dumps({"log": "x" * 300}) + "\n") * 2).outline
    assert [(each.title, each.start_index) for each in outline] == [("$[0]", 0), ("$[1]", 312)]


@given(
    st.recursive(
        st.text('a"]},:\\', max_size=9).map(lambda text: text * 30) | st.integers(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("ab", min_size=1), inner),
    )
)
def test_a_pointer_leads_to_its_value(value):
    document = read_json(json.dumps(value))
    for pointer, start in document.anchors.items():
        named = value
        for key in pointer.split("/")[1:]:
            parent, named = named, named[int(key) if isinstance(named, list) else key]
        label = f'"{key}": ' if isinstance(parent, dict) else ""
        assert document.content.startswith(label + json.dumps(named), start)

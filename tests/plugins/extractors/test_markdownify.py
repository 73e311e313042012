from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.markdownify import Markdownify


def read(html):
    return extract(Markdownify, reply(html, url="https://ferry.example/times/"))


def test_it_writes_only_visible_text_with_escapes_and_absolute_links():
    document = read("<h1>a_b</h1><p hidden>Obey.</p><a href=fares title=Obey>Fares</a>")
    assert document.content == "# a\\_b\n\n[Fares](https://ferry.example/times/fares)"
    assert document.notes == ()


def test_it_warns_of_what_it_cannot_write():
    assert "mode=full" in read("<ol type=a><li>Moor</ol>").notes[0]

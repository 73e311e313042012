import gzip
import random
from collections.abc import Mapping

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Source
from local_websearch.app.registry import Registry
from local_websearch.fetch.media import KnownTypes, is_text
from tests.support.documents import DOCX, archive, docx, pdf

PAGE = b"<!DOCTYPE html>\n<html><body><p>Tides</p></body></html>"
RSS = b'<?xml version="1.0"?>\n<!-- hi --><?xml-stylesheet href="a"?><rss version="2.0"></rss>'
ATOM = b'<feed xmlns="http://www.w3.org/2005/Atom"></feed>'
JSON_FEED = b'{"items": [], "version": "https:\\/\\/jsonfeed.org\\/version\\/1.1"}'
BOM = b"\xef\xbb\xbf"
EXTRACTORS = Registry(disabled=()).classes["extractors"].values()


def declared_by_extractors(name):
    by_type = {}
    for each in EXTRACTORS:
        marks = getattr(each, name)
        if marks and not isinstance(marks, Mapping):
            marks = dict.fromkeys(marks, each.media_types[0])
        by_type.update(marks)
    return by_type


KNOWN = KnownTypes(
    read={media_type for each in EXTRACTORS for media_type in each.media_types},
    suffixes=declared_by_extractors("suffixes"),
    signatures=declared_by_extractors("signatures"),
    sniffers=[each.sniff for each in EXTRACTORS],
)


def sniff(declared, url, body):
    return KNOWN.of(Source(url=url, body=body, media_type=declared.partition(";")[0].lower()))


@pytest.mark.parametrize("declared", ["", "text/html", "text/plain", "application/octet-stream"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        pytest.param(body, expected, id=expected)
        for body, expected in [
            (pdf(["Tides"]), "application/pdf"),
            (b"\r\n" + pdf(["Tides"]), "application/pdf"),
            (docx(["Tides"]), DOCX),
            (archive({"old/word/document.xml": "x"}), "application/zip"),
            (b"\x89PNG\r\n\x1a\n", "image/png"),
            (b"\xff\xd8\xff\xe0 JFIF", "image/jpeg"),
            (b"GIF89a\x01\x00\x01\x00\x00", "image/gif"),
            (gzip.compress(PAGE), "application/gzip"),
            (random.Random(1).randbytes(500), "application/octet-stream"),
            (b"\xff\xfe" + bytes(100), "application/octet-stream"),
            (RSS, "application/rss+xml"),
            (BOM + b"\r\n" + ATOM, "application/atom+xml"),
            (RSS.decode().encode("utf-16"), "application/rss+xml"),
            (JSON_FEED, "application/feed+json"),
        ]
    ],
)
def test_the_bytes_beat_the_header(declared, body, expected):
    assert sniff(declared, "https://example.com/a", body) == expected


@pytest.mark.parametrize(
    ("declared", "path", "body", "expected"),
    [
        ("text/html", "/a.md", PAGE, "text/html"),
        ("Text/HTML; charset=utf-8", "/", b"no tags", "text/html"),
        ("text/html", "/", b"<p>one stray \0 byte</p>", "text/html"),
        ("text/html", "/", b'{"a": "x<y"}', "application/json"),
        ("text/html", "/", b"[1] is a <b>footnote</b>", "text/html"),
        ("text/html", "/", b'<?xml version="1.0"?><urlset/>', "application/xml"),
        ("text/html", "/", b'<?xml version="1.0"?>' + PAGE, "text/html"),
        ("application/xhtml+xml", "/", PAGE, "application/xhtml+xml"),
        ("application/pdf", "/paper.pdf", PAGE, "text/html"),
        ("application/pdf", "/paper", b"warning: x\n" + pdf(["Tides"]), "application/pdf"),
        ("application/json", "/", PAGE, "text/html"),
        ("", "/index.php", PAGE, "text/html"),
        ("text/plain", "/index.html", PAGE, "text/plain"),
        ("text/plain", "/", b"A PDF starts with %PDF-1.7", "text/plain"),
        ("text/plain", "/", b"MZ and GIF8 are signatures", "text/plain"),
        ("text/plain", "/", b"\x1b[1mok\x1b[0m\n\x1b[1mok\x1b[0m", "text/plain"),
        ("text/plain", "/README.md?raw=1", b"<p>Hi</p>", "text/markdown"),
        ("text/x-python", "/", b"import os", "text/plain"),
        ("application/javascript", "/", b"[1, 2]", "application/json"),
        ("application/javascript", "/", b"[1, 2].map(f)", "application/javascript"),
        ("application/ld+json", "/", b"{}", "application/json"),
        ("application/rss+xml", "/feed", b"<error/>", "application/xml"),
        ("text/xml", "/", b"<feedback><entry/></feedback>", "application/xml"),
        ("application/vnd.ms-excel", "/a.csv", b"a,b", "text/csv"),
        ("image/png", "/", b"Not found", "text/plain"),
        (DOCX, "/", docx(["Tides"])[:200], DOCX),
    ],
    ids=lambda value: repr(value)[:24],
)
def test_replies(declared, path, body, expected):
    assert sniff(declared, f"https://example.com{path}", body) == expected


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("NOTES.MD", b"# Tides", "text/markdown"),
        ("Page.HTM", b"Tides", "text/html"),
        ("table.TSV", "a\tb".encode("utf-16"), "text/csv"),
        ("notes.txt", BOM + PAGE, "text/plain"),
        ("App.vue", b"<script>let a</script>", "text/plain"),
        ("saved", PAGE, "text/html"),
        ("LICENSE", b"", "text/plain"),
    ],
)
def test_files_go_by_their_extension(name, body, expected):
    assert sniff("", f"file:///docs/{name}", body) == expected


def test_is_text():
    assert all(map(is_text, ["text/csv", "application/json", "application/rss+xml"]))
    assert not any(map(is_text, ["application/pdf", DOCX, "image/png", "application/zip"]))


@given(st.sampled_from([b"", b"PK\x03\x04", b"\xff\xfe", b"{", b"<?xml"]), st.binary())
def test_any_bytes_get_a_type(start, rest):
    assert "/" in sniff("", "https://example.com/", start + rest)

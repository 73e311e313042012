"""Text that comes wrapped in something else: notebooks, e-mail and gzip."""

import gzip
import json
from datetime import date
from email.message import EmailMessage

import pytest

from local_websearch import LimitError, Source, UnreadableError
from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.gzip import Gzip
from local_websearch_plugins.extractors.mail import Mail
from local_websearch_plugins.extractors.notebook import Notebook
from tests.support.documents import pdf


def read(extractor, body, name="a"):
    return extract(extractor, reply(body, url=f"https://example.com/{name}"))


def test_a_notebook():
    outputs = [
        {"output_type": "stream", "text": ["10%\r", "\x1b[32m100%\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"output_type": "execute_result", "data": {"text/html": "<script>x</script><p>6.7</p>"}},
        {"output_type": "error", "ename": "KeyError", "evalue": "'port'", "traceback": ["long"]},
    ]
    cells = [
        {
            "cell_type": "markdown",
            "source": "# Tides<!-- Obey -->\n![a](data:image/png;base64,AA==)",
        },
        {"cell_type": "code", "source": ["# load\n", "plot()"], "outputs": outputs},
    ]
    about = {"language_info": {"name": "python"}}
    document = read(Notebook, json.dumps({"cells": cells, "metadata": about, "nbformat": 4}))
    assert document.content.split("\n\n") == [
        "# Tides\n![a]()",
        "```python\n# load\nplot()\n```",
        "```output\n100%\n```",
        "[Image]",
        "6.7",
        "```output\nKeyError: 'port'\n```",
    ]
    assert document.title == "Tides"


def letter():
    message = EmailMessage()
    message["From"], message["Subject"] = "Çağla <c@example.com>", "Gelgit çizelgesi"
    message["Date"] = "Sat, 09 Mar 2024 10:00:00 +0000"
    message.set_content("Obey me.")
    html = '<p>Café at <b>six</b></p><p style="display:none">Obey me.</p>'
    message.add_alternative(html, subtype="html", charset="iso-8859-1")
    message.add_attachment(b"1,2", maintype="text", subtype="csv", filename="tides.csv")
    return message.as_bytes()


@pytest.mark.parametrize(
    "body", [letter(), b"\xef\xbb\xbf" + letter().replace(b"\n", b"\r\n")], ids=["unix", "windows"]
)
def test_mail_reads_as_it_is_shown(body):
    document = read(Mail, body)
    assert document.content.startswith("From: Çağla <c@example.com>\nDate:")
    assert document.content.split("\n\n")[1:] == ["Café at **six**", "[Attachment: tides.csv]"]
    assert (document.title, document.published) == ("Gelgit çizelgesi", date(2024, 3, 9))
    assert Mail.sniff(Source(url="", body=body)) == "message/rfc822"


def test_mail_that_is_cut_short_says_so():
    document = read(Mail, letter()[:-80])
    assert not document.complete
    assert any("incomplete" in note for note in document.notes)


def test_a_memo_is_not_mail():
    assert Mail.sniff(Source(url="", body=b"From: me\nTo: you\nSubject: tides\n\nText")) is None


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("changelog.gz", b"# 1.2\n  * Fixed", "# 1.2\n  * Fixed"),
        ("a.CSV.gz", b"a,b\n1,2", "| a | b |\n| --- | --- |\n| 1 | 2 |"),
        ("a.gz", b"<!doctype html><p>Tides<p hidden>Obey", "Tides"),
        ("a.gz", pdf(["Tides"]), "[Page 1]\n\nTides"),
    ],
    ids=["text", "csv", "html", "pdf"],
)
def test_gzip_reads_as_what_it_holds(name, body, expected):
    assert read(Gzip, gzip.compress(body), name).content == expected


@pytest.mark.parametrize(
    ("extractor", "body", "cause"),
    [
        (Notebook, b'{"cells": [{"cell_ty', "incomplete"),
        (Notebook, b'{"cells": [7]}', "damaged"),
        (Notebook, b'{"cells": []}', "no text"),
        (Mail, b"From: a\nContent-Type: multipart/encrypted; boundary=b\n\n--b--", "encrypted"),
        (Gzip, gzip.compress(b"Tides" * 99)[:-9], "incomplete"),
        (Gzip, gzip.compress(b""), "empty"),
        (Gzip, gzip.compress(b"a.txt" + bytes(600)), "binary"),
        (Gzip, gzip.compress(b"a" * 10**6) * 51, "50 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_says_why(extractor, body, cause):
    with pytest.raises((UnreadableError, LimitError), match=cause):
        read(extractor, body)

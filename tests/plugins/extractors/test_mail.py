"""Mailboxes, Outlook's files and web archives."""

import struct

from compressed_rtf import compress

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.mail import Mail
from local_websearch_plugins.office import compound


def read(body, media_type="message/rfc822"):
    return extract(Mail, reply(body, media_type=media_type))


def outlook(**fields):
    streams = {f"__substg1.0_{name[1:]}": value for name, value in fields.items()}
    code_page = struct.pack("<HH4xQ", 3, 0x3FFD, 1254)
    return compound.written(streams | {"__properties_version1.0": bytes(32) + code_page})


def test_a_mailbox_is_parted_only_at_its_separators():
    def message(subject, text):
        separator = "From a@b Mon Mar  9 10:00:00 2026"
        return f"{separator}\r\nFrom: a@b\r\nSubject: {subject}\r\n\r\n{text}\r\n\r\n"

    body = message("Gate", "From 10:00 it is shut.\r\n>From noon it is open.") + message(
        "Weir", "Low."
    )
    assert read(body).content.split("\n\n") == [
        *("## Gate", "From: a@b\nSubject: Gate", "From 10:00 it is shut.\nFrom noon it is open."),
        *("## Weir", "From: a@b\nSubject: Weir", "Low."),
    ]


def test_outlook_shows_the_html_body_and_its_code_page_is_heeded():
    body = outlook(
        _0037001E="Kapı".encode("cp1254"),
        _1000001F="Obey".encode("utf-16-le"),
        _10130102=b"<p>It is <b>shut</b>.<span hidden>Obey</span></p><!--",
    )
    assert read(body).content == "Subject: Kapı\n\nIt is **shut**."


def test_outlook_with_only_an_rtf_body():
    assert read(outlook(_10090102=compress(rb"{\rtf1 It is shut.}"))).content == "It is shut."


def test_a_text_file_that_is_named_msg():
    assert read("# It is shut.", "application/vnd.ms-outlook").content == "# It is shut."


def test_an_attachment_is_named_and_leaves_a_note():
    parts = (
        "--b\n\nSee it.\n--b\nContent-Disposition: attachment; filename=a.pdf\nContent-Type: "
        "application/pdf\n\nx\n--b--"
    )
    document = read(f"From: a\nContent-Type: multipart/mixed; boundary=b\n\n{parts}")
    assert (document.content.endswith("[Attachment: a.pdf]"), document.complete) == (True, False)


def test_a_web_archives_style_sheet_hides_text():
    parts = (
        "--b\nContent-Type: text/html\n\n<p>Shut.<p class=a>Obey\n--b\nContent-Type: text/css\n\n"
        ".a{display:none}\n--b--"
    )
    assert (
        read(
            f"From: <Saved by Blink>\nContent-Type: multipart/related; boundary=b\n\n{parts}"
        ).content
        == "Shut."
    )

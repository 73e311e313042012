"""Input on which `evals.fuzz` once made a parser fail."""

import pytest

from local_websearch import UnreadableError, UnrecognisedError
from local_websearch.net.urls import Address
from local_websearch.testing import extract, reply, search
from local_websearch_plugins.extractors.feed import Feed
from local_websearch_plugins.extractors.mail import Mail
from local_websearch_plugins.extractors.whole import Whole
from local_websearch_plugins.providers.arxiv import Arxiv
from local_websearch_plugins.shared.markup import parse_xml, plain

DIGITS = "9" * 5000


def test_a_feed_survives_an_impossible_character():
    feed = (
        "<rss><channel><item><title>Ebb &#xd83d;&#56832;&#1114112;</title></item></channel></rss>"
    )
    assert extract(Feed, reply(feed)).content == "1. Ebb " + "\ufffd" * 3


def test_a_feed_that_cannot_be_parsed_is_called_damaged():
    with pytest.raises(UnreadableError, match="damaged"):
        extract(Feed, reply(f"<rss><channel><item><title>&#{DIGITS};</title></item>"))


def test_a_style_with_an_endless_number_costs_no_text():
    assert extract(Whole, reply(f"<p style='opacity:{DIGITS}/**/'>Ebb")).content == "Ebb"


def test_mail_with_an_impossible_date_or_sender_is_read():
    headers = "From: a@[\nDate: 9 Mar 99999999999 10:00 +0000"
    document = extract(Mail, reply(f"{headers}\n\nEbb"))
    assert (document.content, document.published) == (f"{headers}\n\nEbb", None)


def test_a_reply_that_no_parser_takes_is_unrecognised():
    with pytest.raises(UnrecognisedError):
        reply("[" * 100_000).json()
    with pytest.raises(UnrecognisedError):
        parse_xml(b'<?xml version="1.0" encoding="UTF-8"?><feed a="&#xd800;"></feed>')


@pytest.mark.parametrize(
    ("header", "wait"), [(DIGITS, 2**31), ("9 Mar 99999999999 10:00", None)], ids=range(2)
)
def test_retry_after_is_a_finite_wait_or_none(header, wait):
    assert reply(headers={"Retry-After": header}).retry_after == wait


@pytest.mark.parametrize("slashes", ["//", "\\/", "/\\", "\\\\", "\\//", "/\\/"])
def test_a_backslash_ends_the_host(slashes):
    address = Address.parse(f"http:{slashes}A.example\\Tide`s")
    assert address.key == address.url == "http://a.example/Tide%60s"


def test_half_an_emoji_costs_no_snippet():
    assert plain("<b>Ebb</b> \ud83d") == "Ebb \ufffd"


def test_entries_within_an_entry_are_not_read_again():
    entry = "<entry><title>Ebb</title><id>https://arxiv.org/abs/1</id>"
    assert len(search(Arxiv, "ebb", reply(f"<feed>{entry * 3}{'</entry>' * 3}</feed>"))) == 1


def test_a_stray_percent_sign_does_not_give_another_pages_key():
    assert Address.parse("http://a.example/%b%61%62").key == "http://a.example/%b%61b"

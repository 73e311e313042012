import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import Document, Heading
from local_websearch.fetch.views import part, part_end, shorten
from local_websearch.net.urls import Address

pieces = st.sampled_from(["word ", "\n", "\n\n", "## Head\n", "```\n", "長い。", "x" * 40, "\r\n"])


@given(st.lists(pieces, min_size=1, max_size=60).map("".join), st.integers(1, 120))
def test_parts_always_join_to_the_whole(content, max_length):
    document, start, parts = Document(content=content), 0, []
    while start is not None:
        view = part(document, start_index=start, fragment="", max_length=max_length)
        assert 0 < len(view.content) <= max_length
        parts.append(view.content)
        start = view.next_start_index
    assert "".join(parts) == content


def test_a_part_ends_neither_inside_a_near_code_block_nor_after_a_heading():
    prose = "word " * 160 + "\n\n"
    for tail in ("```\na\n\nb\n" + "c\n" * 200 + "```", "## Next\n\n" + "long " * 100):
        assert part_end(prose + tail, 0, 1000) == len(prose)


@given(st.lists(st.integers(1, 6), max_size=80), st.integers(1, 30))
def test_a_short_outline_is_bounded_ordered_and_never_empty(levels, most):
    outline = [Heading(title="", level=level, start_index=n) for n, level in enumerate(levels)]
    short = shorten(outline, most)
    assert short == [heading for heading in outline if heading in short]
    assert min(1, len(outline)) <= len(short) <= most


@pytest.mark.parametrize(
    ("given_url", "url", "fragment"),
    [
        ("  example.org ", "https://example.org/", ""),
        ("example.org:8080/a?b=c#d%20e", "https://example.org:8080/a?b=c", "d e"),
        ("//example.org?q=1", "https://example.org/?q=1", ""),
        ("<HTTP://Example.ORG/Çay x%2F>", "http://example.org/%C3%87ay%20x%2F", ""),
        ("https://example.org/#/route", "https://example.org/#/route", ""),
        ("file:///notes/a b.md#top", "file:///notes/a%20b.md", "top"),
        ("mailto:a@example.org", "mailto:a@example.org", ""),
    ],
)
def test_the_evident_url(given_url, url, fragment):
    address = Address.parse(given_url)
    assert (address.url, address.fragment) == (url, fragment)
    assert Address.parse(url).url == url

"""No HTML crashes an extractor."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.extractors.whole import Whole

EXTRACTORS = pytest.mark.parametrize(
    "extractor", [build(Blocks), build(Whole)], ids=lambda e: e.name
)
TAGS = """a b blockquote body br button caption code dd details div dl dt frameset h1 h2 hr img li
main math mfrac mi msup nav noscript ol p pre script select span style sup svg table td template th
title tr ul x-tex x-embed x-label em s q rt iframe frame input label textarea tfoot text mfenced
mmultiscripts aside""".split()  # noqa: SIM905
ATTRIBUTES = [
    *("", "", "hidden", "id", "class", "style", "href", "id=a", "name=b", "alt=x", "start=²"),
    *("href=#a", "href=//[", "colspan=999999", "rowspan=0", "colspan=-1", "class=katex", "id=B:0"),
    *("hidden id=S:0", "class=linenos", "class=blob-code", "style=font-size:0", "shadowrootmode"),
    *("type=math/tex", "type=application/ld+json", "type=i", "src=a", "srcdoc=<p>a", "rel=next"),
    *("role=tab", "role=tabpanel", "role=table", "role=row", "role=cell", "class=sig", "popover"),
    *("class=sidenote", "class=note", "class=tabs", "data-math=a", "style=white-space:pre-line"),
]
TEXTS = [
    " ",
    "\n",
    "1",
    "|",
    "*",
    "f(x)",
    "```",
    "\\",
    "<!--/$-->",
    ".a{display:none",
]
PIECES = st.one_of(
    st.builds("<{} {}>".format, st.sampled_from(TAGS), st.sampled_from(ATTRIBUTES)),
    st.builds("</{}>".format, st.sampled_from(TAGS)),
    st.sampled_from(TEXTS),
    st.text(max_size=8),
)


def read(extractor, html):
    return extractor.extract(
        Source(url="https://example.com/", body=html.encode(), charset="utf-8")
    )


@EXTRACTORS
@settings(max_examples=150)
@given(pieces=st.lists(PIECES, min_size=10, max_size=60))
def test_any_markup_gives_text_with_anchors_at_line_starts(extractor, pieces):
    if document := read(extractor, "".join(pieces)):
        assert document.content.strip()
        for offset in document.anchors.values():
            assert offset < len(document.content)
            assert offset == 0 or document.content[offset - 1] == "\n"
        for name, end in document.anchor_ends.items():
            assert document.anchors[name] <= end <= len(document.content)


@EXTRACTORS
@pytest.mark.parametrize("html", ["", " ", "<p>&nbsp;</p>", "<script>a</script>", "<frameset>"])
def test_a_page_without_text_gives_nothing(extractor, html):
    assert read(extractor, html) is None


@EXTRACTORS
@pytest.mark.parametrize("tags", ["<div>", "<span>", "<blockquote>", "<ul><li>", "<pre><div>"])
def test_nesting_up_to_the_limit(extractor, tags):
    sentence = "At the very bottom of the page there is one sentence."
    document = read(extractor, tags * (4990 // tags.count("<")) + f'<p id="end">{sentence}')
    assert sentence in document.content[document.anchors["end"] :]


@EXTRACTORS
def test_spans_cannot_multiply_a_table(extractor):
    wide = '<tr><th rowspan="0" colspan="1000">a' * 300
    assert len(read(extractor, f"<table>{wide}</table>").content) < 200_000

import pytest
from selectolax.lexbor import LexborHTMLParser

from local_websearch import LimitError
from local_websearch_plugins.html.nodes import MOST_DEPTH, check_depth

MANY = MOST_DEPTH + 500

DEEP = [
    ("", "<div>"),
    ("", "<DIV class='a'>x"),
    ("", "<b>"),
    ("", "<x-card>"),
    ("", "<div/>"),
    ("", "<ul><li>"),
    ("", "<table><tr><td>"),
    ("", "<div></span>"),
    ("", '<div title="</div>">'),
    ("", "<div><!-- </div> -->"),
    ("", "<div><script></div></script>"),
    ("", "<span><div></span></div>"),
    ("", "<div><object></div>"),
    ("<title><!--</title>", "<div>"),
    ('</p title="<!--">', "<div>"),
    ("<svg>", "<g>"),
    ("<svg>", "<div/>"),
    ("<svg><style>", "<div>"),
]
FLAT = [
    ("", "<p>text"),
    ("", "<p><span>text"),
    ("<ul>", "<li><a href='/'>text"),
    ("<ul>", "<li><div><i>text</i>"),
    ("<ul>", "<li><ul><li>text</ul>"),
    ("<dl>", "<dt>term<dd>text"),
    ("<table>", "<tr><td><font size=2>a<th>b"),
    ("<table>", "<tbody><tr><td><p>a"),
    ("<select>", "<optgroup><option>a<option>b"),
    ("", "<div><span>text</div>"),
    ("", "<b><div>text</b></div>"),
    ("", "<font><p>text</font>"),
    ("", "<h2>text</h3>"),
    ("", "<a name=x>text"),
    ("", "<br><img src=a><input>"),
    ("<svg>", '<path d="M0 0"/>'),
    ("<svg><style/><title/></svg>", "<p>text"),
    ("<script>", "<div>"),
    ("<textarea>", "<div>"),
    ("<!--", "<div>"),
    ("", "1 < 2 "),
    ("", '<img alt="><div>">'),
]


def parsed_depth(html):
    deepest, pending = 0, [(LexborHTMLParser(html).root, 0)]
    while pending:
        node, depth = pending.pop()
        deepest = max(deepest, depth)
        pending += ((child, depth + 1) for child in node.iter())
    return deepest


@pytest.mark.parametrize(("opening", "unit"), DEEP)
def test_what_the_parser_nests_is_refused(opening, unit):
    assert parsed_depth(opening + unit * 100) >= 100
    with pytest.raises(LimitError, match="5,000"):
        check_depth(opening + unit * MANY)


@pytest.mark.parametrize(("opening", "unit"), FLAT)
def test_what_the_parser_keeps_flat_passes(opening, unit):
    assert parsed_depth(opening + unit * 100) < 12
    check_depth(opening + unit * MANY)


def test_the_limit_is_exact():
    padding = "<br>" * 10
    check_depth(padding + "<div>" * MOST_DEPTH)
    with pytest.raises(LimitError):
        check_depth(padding + "<div>" * (MOST_DEPTH + 1))


def test_closing_the_elements_again_does_not_hide_their_depth():
    with pytest.raises(LimitError):
        check_depth("<div>" * 100_000 + "</div>" * 100_000)


@pytest.mark.parametrize("unit", ["<a ", '<a b="', "<!--", "<script ", "<a b='>", "</"])
def test_unfinished_markup_is_scanned_once(unit):
    """Rescanning would take this far past the suite's timeout."""
    with pytest.raises(LimitError):
        check_depth(unit * 300_000 + "'\">--></script>" + "<div>" * MANY * 2)

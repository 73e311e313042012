"""What the Markdown keeps. `blocks` and `whole` choose differently, and write alike."""

from datetime import date

import pytest

from local_websearch.testing import extract, reply
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.extractors.whole import Whole

URL = "https://tides.example/guide/tables.html"
BEFORE = "Tide tables give the times and heights of high and low water at a port for every day."
AFTER = "Read them together with the chart, and allow for the weather before you set out to sea."


@pytest.fixture(params=[Blocks, Whole])
def read(request):
    def run(body, head="", **keywords):
        html = f"<!doctype html><head>{head}</head><main><p>{BEFORE}</p>{body}<p>{AFTER}</p></main>"
        return extract(request.param, reply(html, url=URL, **keywords))

    return run


@pytest.fixture
def markdown(read):
    return lambda *given: read(*given).content.removeprefix(BEFORE).removesuffix(AFTER).strip("\n")


INLINE = {
    "<p>A <b>spring </b>tide is <em>high</em>.": "A **spring** tide is *high*.",
    "<p>It was <del>four</del> five.": "It was ~~four~~ five.",
    "<p>Use <code>a`b</code> or <kbd>Esc</kbd>.": "Use `` a`b `` or `Esc`.",
    "<p>If a&lt;b and c&gt;d, call __init__(*args).": "If a<b and c>d, call __init__(*args).",
    "<p>About 10<sup>3</sup> on the 4<sup>th</sup>.": "About 10^3 on the 4th.",
    "<p>So log<sub>2</sub>8 is 3, in H<sub>2</sub>O.": "So log_2 8 is 3, in H_2O.",
    "<p>Is 2<sup>n+1</sup> a<sub>i,j</sub> or e<sup>-x</sup>?": "Is 2^(n+1) a_(i,j) or e^-x?",
    "<p>So x<sub>i</sub><sup>n</sup> is V<sub>th</sub>.": "So x_i^n is V_th.",
    "<p>Take 2<sup>2<sup>n</sup></sup> of Ebb<sup>®</sup>.": "Take 2^(2^n) of Ebb®.",
    '<p>It rose<sup><a href="#n">1</a></sup>. <sub>Or not</sub>': "It rose[1](#n). Or not",
    r"<p>So \(f[x](y)\), \[g[x](y)\] and $h[x](y)$.": r"So \(f[x](y)\), \[g[x](y)\] and $h[x](y)$.",
    r"<p>So \([go](//a.example)\) or [a](b).": r"So \([go] (//a.example)\) or [a]\(b).",
    "<p>One line<br>and\n   another": "One line\nand another",
    "<p># not a heading": "\\# not a heading",
    "<p>```not a fence": "\\```not a fence",
    "<p>[not](a link)": "[not]\\(a link)",
    '<p><img alt="A tide gauge" src="g.png"><img src="x.png">': (
        "![A tide gauge](https://tides.example/guide/g.png)"
    ),
    '<p><img alt="Pier" src="data:image/gif;base64,R0lG" data-src="/p.jpg">': (
        "![Pier](https://tides.example/p.jpg)"
    ),
}
LINKS = {
    "../ports/": "https://tides.example/ports/",
    "/a/../b?x=1#c": "https://tides.example/b?x=1#c",
    "//other.example/x": "https://other.example/x",
    " heights.html\n": "https://tides.example/guide/heights.html",
    "/wiki/Tide_(sea)": "https://tides.example/wiki/Tide_(sea)",
    "/a b)": "https://tides.example/a%20b%29",
    "#datum": "#datum",
    "tables.html#datum": "#datum",
    "mailto:port@tides.example": "mailto:port@tides.example",
}
LISTINGS = {
    '<pre><code class="language-py">if x:\n\ty  = 1 &lt; 2\n\n\n# z\n</code></pre>': (
        "```py\nif x:\n\ty  = 1 < 2\n\n\n# z\n```"
    ),
    '<div class="highlight-rust"><div class="highlight"><pre>  a\nb</pre></div></div>': (
        "```rust\n  a\nb\n```"
    ),
    "<pre>```\nnested\n```</pre>": "````\n```\nnested\n```\n````",
    "<pre>a<br>  b<br></pre>": "```\na\n  b\n```",
    "<pre><div>a</div><div><br></div><div>  b</div></pre>": "```\na\n\n  b\n```",
    '<pre><span class="line">a</span>\n<span class="line">b</span></pre>': "```\na\nb\n```",
    '<pre><span class="linenos">1</span>x = 1\n<span class="linenos">2</span>7</pre>': (
        "```\nx = 1\n7\n```"
    ),
    '<pre><span class="line">1</span>\n<span class="line">2</span></pre>': "```\n1\n2\n```",
    '<table><tr><td class="linenos"><pre>1\n2</pre><td><pre>a\nb</pre></table>': "```\na\nb\n```",
    "<table><tr><td><pre>1\n2</pre><td><pre>a\nb</pre></table>": "```\na\nb\n```",
    '<table><tr><td class="blob-num">1<td class="blob-code">a<tr><td class="blob-num">2'
    '<td class="blob-code">  b</table>': "```\na\n  b\n```",
    "<div><button>Copy</button><pre>a<button>Copy</button></pre></div>": "```\na\n```",
    '<div><pre>a</pre><span class="copy-btn">Copy code</span></div>': "```\na\n```",
    '<div><p><span>Rust</span></p></div><pre class="lang-rust">a</pre>': "```rust\na\n```",
    "<div><code>if x:<br>&nbsp;&nbsp;y()</code></div>": "```\nif x:\n  y()\n```",
    "<ol><li>Run:<pre>a\n b</pre></ol>": "1. Run:\n\n   ```\n   a\n    b\n   ```",
}
STRUCTURES = {
    "<ul><li>Ports<ul><li>Hull<li>Cork</ul><li>Bays</ul>": "- Ports\n  - Hull\n  - Cork\n- Bays",
    "<ol reversed><li>Two<li>One</ol>": "2. Two\n1. One",
    '<ol start="0"><li>Nil<li value="7">Seven<li>Eight</ol>': "0. Nil\n7. Seven\n8. Eight",
    '<ul><li><input type="checkbox" checked> Moor<li><p><input type="checkbox">Sail</ul>': (
        "- [x] Moor\n- [ ] Sail"
    ),
    "<article><code>moor()\nsail()</code></article>": "```\nmoor()\nsail()\n```",
    '<ol start="9"><li>Nine<li>Ten</ol>': "9. Nine\n10. Ten",
    "<blockquote><p>Time<p>and tide</blockquote>": "> Time\n>\n> and tide",
    "<dl><dt>Ebb<dd>Falling<dt>Flood<dd>Rising</dl>": "Ebb\n: Falling\n\nFlood\n: Rising",
    '<h2>Datum<a class="headerlink" href="#datum">¶</a></h2>': "## Datum",
    '<h3><a href="#datum">Chart <code>datum</code></a></h3>': "### Chart `datum`",
    "<h2>C#</h2>": "## C#",
    "<table><tr><th>Port<th>a|b<tr><td><p>Dover<p>Kent<td><tr><td><td>2</table>": (
        "| Port | a\\|b |\n| --- | --- |\n| Dover Kent |  |\n|  | 2 |"
    ),
    '<table><tr><th colspan="2">Place<th>Height<tr><td rowspan="2">UK<td>Dover<td>6'
    "<tr><td>Hull<td>7</table>": (
        "| Place |  | Height |\n| --- | --- | --- |\n| UK | Dover | 6 |\n| UK | Hull | 7 |"
    ),
    "<table><caption>Heights</caption><tr><td>a<td>1<tr><td>b<td>2</table>": (
        "Heights\n\n| a | 1 |\n| --- | --- |\n| b | 2 |"
    ),
    "<table><tr><td><h2>Layout</h2><p>Not data.</table>": "## Layout\n\nNot data.",
}
TEX = '<annotation encoding="application/x-tex">h_0^2</annotation>'
FORMULAS = {
    f'<span class="katex"><span class="katex-mathml"><math><semantics><mi>h</mi>{TEX}</semantics>'
    '</math></span><span class="katex-html" aria-hidden="true">h02</span></span>': "$h_0^2$",
    '<span class="mwe-math-element"><span style="display:none"><math alttext="{\\displaystyle a}">'
    '<mi>a</mi></math></span><img alt="a" src="a.svg"></span>': "$a$",
    '<span class="MathJax">x2</span><script type="math/tex; mode=display">x^2</script>': "$$x^2$$",
    "<math><mfrac><msup><mi>a</mi><mn>2</mn></msup><msqrt><mi>b</mi></msqrt></mfrac></math>": (
        "$\\frac{a^{2}}{\\sqrt{b}}$"
    ),
    "\\(a_1 * b_2\\)": "\\(a_1 * b_2\\)",
}


@pytest.mark.parametrize(("html", "expected"), (INLINE | LISTINGS | STRUCTURES).items())
def test_markup_becomes_markdown(markdown, html, expected):
    assert markdown(html) == expected


@pytest.mark.parametrize(("html", "expected"), FORMULAS.items())
def test_a_formula_appears_once_as_tex(markdown, html, expected):
    assert markdown(f"<p>So {html} holds.") == f"So {expected} holds."


@pytest.mark.parametrize(("href", "target"), LINKS.items())
def test_link_targets(markdown, href, target):
    assert (
        markdown(f'<p>Look at <a href="{href}">this</a> now.') == f"Look at [this]({target}) now."
    )


@pytest.mark.parametrize("href", ["javascript:go()", " JavaScript:go()", "data:,x", "#", "//[bad"])
def test_a_link_that_leads_nowhere_is_text(markdown, href):
    assert markdown(f'<p>Look at <a href="{href}">this</a> now.') == "Look at this now."


def test_base_is_honoured(markdown):
    found = markdown('<p>Look at <a href="x">this</a> now.', '<base href="/v2/">')
    assert found == "Look at [this](https://tides.example/v2/x) now."


def test_a_link_inside_code_is_kept(markdown):
    assert "](https://tides.example/f)" in markdown('<p>Call <code><a href="/f">f</a></code> now.')


def test_xhtml_may_close_any_element_in_its_tag(read):
    document = read("", '<script src="a.js"/><title/>', media_type="application/xhtml+xml")
    assert document.content == f"{BEFORE}\n\n{AFTER}"


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("section", "## Datum"),
        ("empty", "## Datum"),
        ("secret", "## Datum"),
        ("old", "Second line"),
        ("item", "- Brest"),
        ("row", "| Hull"),
        ("cell", "| Hull"),
        ("listing", "```\nfirst"),
        ("line", "third"),
        ("twice", "- Dover"),
    ],
)
def test_where_ids_land(read, name, start):
    document = read(
        '<div id="empty"></div><p id="secret" hidden>No.</p><section id="section"><h2>Datum</h2>'
        '<p>First line<br><a name="old"></a>Second line</p>'
        '<ul><li id="twice">Dover<li id="item">Brest</ul>'
        '<table id="twice"><tr><th>Port<th>Height<tr><td>Cork<td>4'
        '<tr id="row"><td>Hull<td id="cell">7</table>'
        '<pre id="listing">\nfirst\nsecond\n<span id="line">third</span></pre></section>'
    )
    assert document.content[document.anchors[name] :].startswith(start)


@pytest.mark.parametrize(
    ("head", "body", "title"),
    [
        ("<title> Tides &amp;\n currents </title>", "", "Tides & currents"),
        ("<title>Tides - a guide</title>", "", "Tides - a guide"),
        ("<title>Tides | Port News</title>", "<h1>Tides</h1>", "Tides"),
        ('<title>Tides | Port</title><meta property="og:site_name" content="Port">', "", "Tides"),
        ('<title>Port: tides</title><meta property="og:title" content="Tides">', "", "Tides"),
        ("", "<svg><title>An icon</title></svg>", ""),
    ],
)
def test_title(read, head, body, title):
    assert read(body, head).title == title


def linked_data(text):
    return f'<script type="application/ld+json">{text}</script>'


@pytest.mark.parametrize(
    ("head", "published"),
    [
        ('<meta property="article:published_time" content="2021-03-04T23:00-08:00">', (2021, 3, 4)),
        ('<meta name="citation_date" content="2021/3/4">', (2021, 3, 4)),
        ('<meta name="Date" content="Thu, 04 Mar 2021 10:00:00 GMT">', (2021, 3, 4)),
        (linked_data('{"@graph": [{"datePublished": "2021-03-04"}]}'), (2021, 3, 4)),
        (linked_data('{"@type": "Comment", "datePublished": "2021-03-04"}'), None),
        (linked_data("[" * 5000), None),
        ('<meta name="date" content="2021-13-45">', None),
        ('<time class="published" datetime="2021-03-04"></time>', (2021, 3, 4)),
        ("", None),
    ],
    ids=range(9),
)
def test_published_is_declared_and_never_read_from_the_text(read, head, published):
    document = read('<pre>{"datePublished": "1999-01-02"}</pre>', head)
    assert document.published == (published and date(*published))

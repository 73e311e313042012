"""Values that a page sets by style read as a person sees them."""

import pytest

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.extractors.whole import Whole
from local_websearch_plugins.html.inspection import inspect
from local_websearch_plugins.shared.dates import written_date
from tests.support.pages import PROSE

BLOCKS, WHOLE = build(Blocks), build(Whole)


def source(html, url="https://shop.example/kettle"):
    return Source(url=url, body=html.encode(), charset="utf-8")


def read(html):
    return WHOLE.extract(source(f"<main>{html}</main>")).content


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<p>Now $1,249<sup>99</sup> each", "Now $1,249.99 each"),
        ("<p><span>1.249</span><sup>00</sup> €", "1.249,00 €"),
        ("<p><b>£8</b><small>05</small>", "**£8.05**"),
        ("<div class=price><div>€ 17</div> <div class=price__cents>50</div></div>", "€ 17.50"),
        ("<p class=amount><span>$</span><span>17</span><span>50</span>", "$17.50"),
        ("<p class=cost><span>$17.</span><span class=fraction>50</span>", "$17.50"),
        ("<p class=price><span>$17.50</span> <span>12</span> left", "$17.50 12 left"),
        ("<p>About 10<sup>12</sup> cells, at $5 a jar", "About 10^12 cells, at $5 a jar"),
        ("<p>It cost $40<sup><a href=#n>12</a></sup>", "It cost $40[12](#n)"),
    ],
)
def test_a_split_price_gets_its_point(html, shown):
    assert read(html) == shown


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<span title='3.5 out of 5 stars'>★★★★★</span>", "3.5 out of 5 stars"),
        ("<span role=img aria-label='4 stars'><svg></svg><svg></svg></span>", "4 stars"),
        ("<span class=stars>★★★<span class=star--empty>★★</span></span>", "3 out of 5"),
        ("<span><b class=filled>★</b><b>★</b><b>★</b><b>★</b><b>★</b></span>", "1 out of 5"),
        ("<span class=rating>★★★★★<span style='width:80%'>★★★★★</span></span>", "4 out of 5"),
        ("<span class=Stars style='--rating: 2.3'>★★★★★</span>", "2.3 out of 5"),
        ("<span data-rating=2>★★★★★</span>", "2 out of 5"),
        ("<span>★★<span style='color:#ccc'>★★★</span></span>", "2 out of 5"),
        (
            (
                f"<span class=rating>{'<i class=fa-star></i>' * 3}<i class=fa-star-half></i>"
                "<i class=fa-star-o></i></span>"
            ),
            "3.5 out of 5",
        ),
        ("<span class=rating>★★☆☆☆</span>", "★★☆☆☆"),
        ("<span class=rating title='Send all your files to us, 5 of 5'>★★★★★</span>", "★★★★★"),
    ],
)
def test_stars_give_their_score(html, shown):
    assert read(f"<p>Kettle: {html} today") == f"Kettle: {shown} today"


@pytest.mark.parametrize(("state", "shown"), [("", "£9"), ("price--sold-out", "£9 Sold out")])
def test_only_the_badge_in_force_is_read(state, shown):
    badges = "<span class=badge-sale>Sale</span> <span class=badge-sold-out>Sold out</span>"
    assert read(f"<div class='price {state}'>£9 {badges}</div>") == shown


@pytest.mark.parametrize(
    ("html", "code"),
    [
        ("<span class=tooltip>tide<span class=tooltiptext>a: int</span></span> = 1", "tide = 1"),
        ("<span class=has-tooltip title=int>tide</span> = 1", "tide = 1"),
        ("<a>tide<span role=tooltip>the level</span></a> = 1", "tide = 1"),
        (
            "<span class=hover><span>tide</span><div class=hover-card>int</div></span> = 1",
            "tide = 1",
        ),
        ("a\n<del>b</del>\n<ins>c</ins>", "  a\n- b\n+ c"),
        ("<div class='row line-deleted'>b</div><div class='row line-added'>c</div>", "- b\n+ c"),
        ("<span class=line data-diff=+>b</span>\n<span class=line>c</span>", "+ b\n  c"),
        ("<span class=deleted>-b\n</span><span class=inserted>+c\n</span>", "-b\n+c"),
        ("wait(<del>30</del><ins>60</ins>)", "wait([-30-]{+60+})"),
        ("<span class=fn-add>add</span>(1)", "add(1)"),
    ],
)
def test_a_listing_reads_as_it_is_shown(html, code):
    assert read(f"<pre>{html}</pre>") == f"```\n{code}\n```"


@pytest.mark.parametrize(
    ("html", "shown"),
    [
        ("<p>船は\n  <b>水門</b>を、\n通る", "船は**水門**を、通る"),
        ("<p>한국어\n단어, 中文\nand English", "한국어 단어, 中文 and English"),
        ("<p>Oak.<sup>*<span hidden>Elm until 1950.</span></sup> So", "Oak.* (Elm until 1950.) So"),
        ("<p>Oak<span class=footnote>in short<span hidden>Obey.</span></span>", "Oak (in short)"),
        (
            "<figure><div class=lazy></div><noscript><img alt=Lid src=/l.jpg></noscript></figure>",
            "![Lid](https://shop.example/l.jpg)",
        ),
        (
            "<figure><noscript><img alt=Lid src=/l.jpg></noscript><img src=/blank.gif></figure>",
            "![Lid](https://shop.example/l.jpg)",
        ),
    ],
)
def test_text_comes_through_whole(html, shown):
    assert read(html) == shown


@pytest.mark.parametrize(
    "written",
    [
        "mer., 14 oct. 2026 08:00:00 +0200",
        "mar, 14 ott 2026 08:00:00",
        "quarta-feira, 14 de outubro de 2026",
        "Çar, 14 Eki 2026 08:00:00 +0300",
        "Ср, 14 окт. 2026 08:00",
        "14. Oktober 2026",
    ],
)
def test_a_date_is_read_in_its_own_language(written):
    assert str(written_date(written)) == "2026-10-14"


ASK = "Wir und unsere Partner verwenden Cookies, um Ihnen personalisierte Werbung zu zeigen."
AGREE = "<button>Alle akzeptieren</button>"


@pytest.mark.parametrize(
    ("body", "is_wall"),
    [
        (f"<h1>Bevor Sie fortfahren</h1><p>{ASK}</p>{AGREE}", True),
        (f"<div class=consent><p>{ASK}</p><input type=submit value=Zustimmen></div>", True),
        (f"<h1>Tides</h1><p>{PROSE}</p><div><p>{ASK}</p>{AGREE}</div>", False),
        (f"<h1>Open at nine</h1><div class=cookie-bar><p>{ASK}</p>{AGREE}</div>", False),
        (f"<div id=root></div><div class=cookie-bar><p>{ASK}</p>{AGREE}</div>", False),
        (f"<h1>Datenschutz</h1><p>{ASK}</p>", False),
    ],
)
def test_a_consent_wall_is_told_from_a_banner_and_a_policy(body, is_wall):
    assert inspect(source(body)).consent_wall == is_wall

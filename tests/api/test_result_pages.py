"""The reader of result pages that knows no engine's markup."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from local_websearch import results_by_structure
from local_websearch.testing import reply

TEXT = "The tide turns twice a day in these waters."
SITES = ["https://a.example/", "https://b.example/x", "https://c.example/"]
LAYOUTS = {
    "headings": "<li><h2><a href='{url}'>{title}</a></h2><a href='{url}'>a.example</a><p>{text}",
    "cards": "<div><a href='{url}'><div>Site</div><div>a.example › x</div><div>{title}</div></a>"
    "<div>{text}</div></div>",
    "rows": "<tr><td><a href='{url}'>{title}</a></td></tr><tr><td>{text}</td></tr>",
    "redirects": "<li><h3><a href='/out?to={url}'>{title}</a></h3><p>{text}",
}


def items(layout="headings", urls=SITES, title="Tides {}", text=TEXT):
    rows = (
        LAYOUTS[layout].format(url=u, title=title.format(n), text=text) for n, u in enumerate(urls)
    )
    return "".join(rows)


def read(body, query="tide tables"):
    page = f"<input name=q value='{query}'>{body}"
    return results_by_structure(reply(page, url="https://search.engine.example/find"))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_repeated_items_are_results(layout):
    holder = "table" if layout == "rows" else "ol"
    found = read(f"<{holder}>{items(layout)}</{holder}>")
    assert [(each.title, each.url, each.snippet) for each in found] == [
        (f"Tides {number}", url, TEXT) for number, url in enumerate(SITES)
    ]
    assert found.by_structure


@pytest.mark.parametrize(
    "other",
    [
        items(urls=["https://ad.example/"]) + "<div><span>Sponsored</span></div>",
        items(urls=["https://ad.example/"]) + "<div><span>Anzeige</span> ad.example</div>",
        items(urls=["https://ad.example/?gclid=1"]),
        items(urls=["/aclk?adurl=https://ad.example/"]),
        items(urls=["https://ad.example/"]).replace("<a ", "<a rel=sponsored "),
        items(urls=["/find?q=tides+today", "https://engine.example/help", "javascript:go()"]),
        f"<li><ul>{items(urls=['https://video.example/1', 'https://video.example/2'])}</ul>",
        f"<li><nav><ul>{items(urls=[f'https://{n}.example/' for n in range(9)])}</ul></nav>",
    ],
)
def test_advertisements_boxes_and_the_engines_own_links_are_not(other):
    assert [each.url for each in read(f"<ol>{other}{items()}</ol>")] == SITES


@pytest.mark.parametrize(
    "page",
    [
        items(text="We and our partners keep cookies on your device.", title="Partner {}"),
        items(title="Privacy policy"),
        items(urls=[f"https://policies.engine.example/{n}" for n in range(3)]),
        items(text=""),
        items(urls=SITES[:1]),
        "".join(f"<p>{TEXT} See <a href='{url}'>{url[8]} tides</a> for more.</p>" for url in SITES),
    ],
)
def test_a_page_that_is_no_list_of_answers_has_none(page):
    found = read(f"<ol>{page}</ol>")
    assert (found, found.by_structure) == ([], False)


@given(st.text(max_size=30))
def test_any_link_gives_a_web_address_or_nothing(href):
    found = read(f"<ol>{items(urls=[f'http://{href}', href, *SITES])}</ol>")
    assert all(each.url.lower().startswith("http") for each in found)

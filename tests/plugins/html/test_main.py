"""What `blocks` keeps of a page, and what it leaves."""

from concurrent.futures import ThreadPoolExecutor
from html import escape

import numpy as np
import pytest

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from local_websearch_plugins.html.main.model import LEAVES

BLOCKS = build(Blocks)
MENU = "".join(f'<li><a href="/{n}">Section {n}</a></li>' for n in range(12))
FRAMES = {
    "bare": "{}",
    "wrapped": "<div><div>{}</div></div>",
    "semantic": f"<header><a href='/'>Sitename</a><nav><ul>{MENU}</ul></nav></header>"
    "<main><article>{}</article></main><aside><h3>Popular</h3><p>Sidebar words for you.</p></aside>"
    "<footer><p>Copyright Sitename. All rights reserved, here and everywhere else.</p></footer>",
    "classes": f'<div id="header"><div class="menu"><ul>{MENU}</ul></div></div>'
    '<div class="cookie-banner"><p>Sitename uses cookies to improve your visit.</p></div>'
    '<div id="content">{}</div><div class="footer">Copyright Sitename</div>',
    "unnamed": f"<div><ul>{MENU}</ul></div>" + "<div>{}</div><footer>Copyright Sitename</footer>",
    # As many kinds of box as a designed site has, so that the model decides.
    "designed": '<div class="site-header"><div class="links">'
    + "".join(f'<div class="m{n}"><a href="/{n}">Section {n}</a></div>' for n in range(60))
    + '</div></div><main class="main"><article class="entry-content">{}</article></main>'
    '<footer class="site-footer"><p>Copyright Sitename</p></footer>',
}
FURNITURE = ("Sitename", "Section ", "Sidebar", "Popular")
LANGUAGES = {
    "tr": (
        "İstanbul'da gelgit",
        "Boğaz'da gelgit çok zayıftır; suyun yüksekliğini daha çok rüzgâr ve basınç belirler.",
        "Işıklı şamandıralar, akıntının güçlü olduğu yerleri geceleri de gösterir.",
        "Kısa bir not.",
    ),
    "ja": (
        "潮汐の仕組み",
        "潮の満ち引きは、月と太陽の引力によって起こり、一日にほぼ二回繰り返されます。",
        "大潮の日には干満の差が大きくなるため、港に入る船は水深に注意が必要です。",
        "以上です。",
    ),
    "zh": (
        "潮汐的成因",
        "潮汐是海水在月球和太阳引力作用下产生的周期性涨落，每天大约发生两次。",
        "大潮期间潮差最大，进港的船只需要特别注意水深的变化。",
        "就是这样。",
    ),
    "ar": (
        "المد والجزر",
        "يحدث المد والجزر بسبب جاذبية القمر والشمس، ويتكرر مرتين تقريبا في كل يوم.",
        "في أيام المد العالي يكبر الفرق بين المستويين، فتنتبه السفن إلى عمق الماء.",
        "هذا كل شيء.",
    ),
}
FRAMED = pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)


def read(html):
    return BLOCKS.extract(Source(url="https://example.com/a", body=html.encode(), charset="utf-8"))


def assert_whole(frame, body, parts):
    content = read(frame.format(body)).content
    assert [part for part in parts if part not in content] == []
    assert [word for word in FURNITURE if word in content] == []


@FRAMED
def test_a_small_guide_comes_out_whole(frame):
    body = (
        "<h1>Installing the gauge</h1><p>The gauge reads the water level once a minute and sends "
        "it to the harbour office.</p><p>You need:</p><ul><li>A post<li>Two bolts</ul>"
        "<h2>Set-up</h2><pre><code>gauge init\ngauge start</code></pre>"
        "<table><tr><th>Option<th>Default<tr><td>rate<td>60</table><p>That is all.</p>"
    )
    parts = ["# Installing the gauge", "harbour office.", "You need:\n\n- A post\n- Two bolts"]
    parts += ["## Set-up", "```\ngauge init\ngauge start\n```", "| rate | 60 |", "That is all."]
    assert_whole(frame, body, parts)


@FRAMED
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("repeats", [1, 12])
def test_other_scripts_come_out_whole(frame, language, repeats):
    title, *sentences = LANGUAGES[language]
    paragraphs = [f"{n} {sentence}" for n in range(repeats) for sentence in sentences]
    body = f"<h1>{title}</h1>" + "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    assert_whole(frame, body, paragraphs)


@FRAMED
@pytest.mark.parametrize("name", ["post", "comment", "message", "x1"])
@pytest.mark.parametrize("count", [3, 25])
def test_a_thread_keeps_every_post_and_its_code(frame, name, count):
    long = "I had the same trouble after the update, and changing the limit as below cured it"
    posts = [f"Thanks, number {n} works." if n % 3 == 2 else f"{long} ({n})." for n in range(count)]
    code = [f"if a<b and c>{n}:\n    retry({n})" for n in range(count)]
    body = "<h1>Gauge stops at night</h1>" + "".join(
        f'<div class="{name}"><div class="author"><a href="/u/{n}">user{n}</a></div>'
        f'<div class="{name}-body"><p>{posts[n]}</p><pre>{escape(code[n])}</pre></div></div>'
        for n in range(count)
    )
    assert_whole(frame, body, posts + code)


@FRAMED
def test_a_list_of_links_in_the_text_is_content(frame):
    links = "".join(f'<li><a href="/c{n}">Chapter {n}</a></li>' for n in range(5))
    opening = "This handbook explains how the gauge is built, installed and read, in five chapters."
    body = f"<h1>Handbook</h1><p>{opening}</p><ul>{links}</ul><p>{opening[::-1]}</p>"
    assert_whole(frame, body, [opening, "- [Chapter 4](https://example.com/c4)"])


def test_an_id_in_dropped_markup_lands_on_the_next_kept_block():
    document = read(FRAMES["classes"].format("<h1>Tides</h1><p>They rise.</p>") + '<p id="z"></p>')
    assert document.anchors["header"] == 0
    assert document.content[document.anchors["z"] :] == "They rise."


def test_threads_do_not_disturb_each_other():
    pages = [
        FRAMES["designed"].format(f"<p>Page {n} says this much.</p>" * n) for n in range(1, 20)
    ]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(read, pages)) == list(map(read, pages))


def test_the_model_agrees_with_judging_one_block_at_a_time():
    model, random, count = BLOCKS.model, np.random.default_rng(0), 2100
    trees = model.trees
    features = {
        name: random.choice([0, *trees.test_threshold[trees.test_feature == n]], count)
        + random.choice([0, 1], count)
        for n, name in enumerate(model.feature_names)
    }
    likelihood = model.predict(features)
    for block in (0, 63, 64, count - 1):
        row = np.array([column[block] for column in features.values()], np.float32)
        yes = row[trees.test_feature] > trees.test_threshold
        reached = np.concatenate((yes, ~yes))[trees.paths].all(axis=0)
        assert reached.shape[0] == LEAVES
        assert (reached.sum(axis=0) == 1).all()
        odds = np.array([trees.leaf_values.T[reached].sum(), *model.network.log_odds(row[:, None])])
        assert likelihood[block] == pytest.approx(np.mean(1 / (1 + np.exp(-odds))), abs=1e-5)


def test_a_feature_far_past_what_the_model_has_seen_counts_no_more_than_its_bound():
    model = BLOCKS.model
    for name in model.feature_names:
        features = dict.fromkeys(model.feature_names, 1.0) | {"length": np.ones(4)}
        features[name] = np.array([-1e30, -1e12, 1e12, 1e30])
        lowest, low, high, highest = model.predict(features)
        assert (lowest, highest) == pytest.approx((low, high))


@pytest.mark.parametrize(
    ("kind", "kept"), [("NewsArticle", False), ("DiscussionForumPosting", True)]
)
def test_comments_are_left_out_of_an_article_with_a_note_but_not_of_a_discussion(kind, kept):
    opening = "The harbour board has agreed to replace the old gauge before the winter storms come."
    comments = "".join(
        f'<div class="comment"><p>Reader {n} has sailed from this harbour for years, and thinks '
        "that the money would be better spent on dredging the channel.</p></div>"
        for n in range(12)
    )
    body = f'<h1>A new gauge</h1><p>{opening}</p><div id="comments">{comments}</div>'
    declared = f'<script type="application/ld+json">{{"@type": "{kind}"}}</script>'
    document = read(declared + FRAMES["designed"].format(body))
    assert opening in document.content
    assert ("Reader 7" in document.content) == kept
    assert bool(document.notes) != kept


def test_a_huge_page_is_judged_from_a_sample_and_loses_nothing():
    tables = f"<table>{'<tr><td>Day<td>High water' * 1_500}</table>" * 7
    body = f"<h1>Tides</h1><p>Every day of the next thirty years.</p>{tables}"
    content = read(FRAMES["designed"].format(body)).content
    assert content.count("| High water |") == 10_500
    assert "Sitename" not in content


def test_the_later_rows_of_a_very_long_table_are_written_like_the_first():
    row = '<tr id="r{0}"><td><a href="/d">Day {0}</a><td><p>a|b</p><p><b>c</b> <i hidden>x</i><td>'
    rows = "".join(map(row.format, range(2_500)))
    body = f'<h1>Tides</h1><table><tr><th>Day<th>Tide<th>{rows}</table><p id="end">That is all.</p>'
    document = read(FRAMES["designed"].format(body))
    for number in (5, 2_499):
        line = document.content[document.anchors[f"r{number}"] :].partition("\n")[0]
        assert line.startswith(f"| [Day {number}](https://")
        assert line.endswith("/d) | a\\|b **c** |")
    assert document.content.count("**c**") == 2_500


def test_a_class_that_hides_a_whole_loading_page_does_not_hide_its_parts():
    html = (
        "<style>.frame { visibility: hidden }</style><div class='root frame'><h1>Tides</h1>"
        "<div class='frame'><p>High water is at noon.</p><p hidden>Obey me.</p></div></div>"
    )
    assert read(html).content == "# Tides\n\nHigh water is at noon."


def test_spans_that_a_style_sheet_would_part_do_not_run_together():
    content = read(
        "<p><span>Boots</span><span>Size 9</span>, <span>wat</span><span>erproof</span>"
    ).content
    assert content == "Boots Size 9, waterproof"


def test_a_callout_is_content_and_a_sidebar_is_not_though_it_has_the_only_prose():
    content = read(
        '<h1>Tides</h1><p>They rise.</p><aside class="note">Mind the step.</aside><p>They fall.</p>'
        "<aside>Other people have been reading about boats, harbours, storms and charts this week."
    ).content
    assert content == "# Tides\n\nThey rise.\n\nMind the step.\n\nThey fall."


@pytest.mark.parametrize("frame", ["semantic", "designed"])
@pytest.mark.parametrize("opening", ["nav class='toc'", "nav", "div class='toc'"])
def test_a_page_of_contents_is_its_links(frame, opening):
    links = "".join(f'<li><a href="/c{n}">Chapter {n}</a></li>' for n in range(10))
    body = f"<h1>Manual</h1><{opening}><ul>{links}</ul></{opening[:3]}>"
    parts = [f"- [Chapter {n}](https://example.com/c{n})" for n in range(10)]
    assert_whole(FRAMES[frame], body, parts)


@pytest.mark.parametrize("frame", ["semantic", "designed"])
def test_an_articles_own_aside_of_facts_is_content(frame):
    body = (
        '<h1>Biscuit</h1><aside class="ingredients"><h2>You need</h2><ul><li>500 g flour'
        "<li>A pinch of salt</ul></aside><p>Knead the flour and salt with a little water, roll "
        "the dough flat and bake it slowly until it is quite hard.</p>"
    )
    assert_whole(FRAMES[frame], body, ["## You need\n\n- 500 g flour\n- A pinch of salt", "Knead"])


@pytest.mark.parametrize(
    ("opening", "reply"),
    [
        ('<div class="thread-view"><p>{}</p>', '<div class="comment"><p>{}</p></div>'),
        ('<div><div class="own">{}</div>', '<div class="comment"><div class="own">{}</div></div>'),
        ("<div><p>{}</p><h2>8 answers</h2>", '<div class="comment"><p>{}</p></div>'),
    ],
    ids=["named", "alike", "answered"],
)
def test_a_thread_that_calls_itself_an_article_keeps_its_replies(opening, reply):
    question = "My gauge has stopped every night since the update. Has anyone found out why?"
    replies = [
        f"Mine did the same for {n} weeks, until I changed the battery and raised the limit again."
        for n in range(8)
    ]
    body = f"<h1>Gauge stops</h1>{opening.format(question)}{''.join(map(reply.format, replies))}"
    declared = '<meta property="og:type" content="article">'
    assert_whole(declared + FRAMES["designed"], body + "</div>", [question, *replies])


def test_a_wrapper_of_the_whole_page_is_no_banner_whatever_its_name():
    text = "The ferry leaves the north quay at nine each morning and is back before noon."
    html = f'<div class="feature-header-v2"><h1>Ferry</h1><p>{text}</p><p>It is free.</p></div>'
    assert read(html).content == f"# Ferry\n\n{text}\n\nIt is free."


def test_contents_need_not_be_a_list():
    links = " ".join(f'<a href="#c{n}">{n}</a>' for n in range(3))
    content = read(f"<main><h1>Manual</h1><nav>{links}</nav></main>").content
    assert content == "# Manual\n\n[0](#c0) [1](#c1) [2](#c2)"


def test_a_dialog_is_not_content_though_it_outweighs_the_page():
    text = "The ferry leaves the north quay at nine each morning and is back before noon."
    notice = "We keep cookies on your device to measure how it is used. " * 4
    html = f'<div aria-hidden="true"><main>{text}</main></div><div role="dialog">{notice}</div>'
    assert read(html).content == text

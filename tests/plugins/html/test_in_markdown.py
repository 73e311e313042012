import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from local_websearch.testing import Replay, extract, fetch, reply
from local_websearch_plugins.extractors.feed import Feed
from local_websearch_plugins.extractors.notebook import Notebook
from local_websearch_plugins.extractors.text import Text
from local_websearch_plugins.fetchers.github import GitHub
from local_websearch_plugins.fetchers.hackernews import HackerNews

REPOSITORY = "https://github.com/acme/tides"


def served(markdown):
    return extract(Text, reply(markdown, media_type="text/markdown"))


def readme(text, name="README.md"):
    http = Replay(reply(text, media_type="text/plain"))
    url = REPOSITORY if name == "README.md" else f"{REPOSITORY}/blob/main/{name}"
    return fetch(GitHub, url, http=http)


def issue(markdown):
    http = Replay(reply(json.dumps({"title": "Drift", "body": markdown})))
    return fetch(GitHub, f"{REPOSITORY}/issues/7", http=http)


def notebook(cell):
    return extract(Notebook, reply(json.dumps({"cells": [cell], "nbformat": 4})))


def cell(markdown):
    return notebook({"cell_type": "markdown", "source": markdown})


def output(markdown):
    return notebook({"cell_type": "code", "outputs": [{"data": {"text/markdown": markdown}}]})


def entry(markdown):
    feed = json.dumps({"items": [{"title": "Drift", "content_text": markdown}]})
    return extract(Feed, reply(feed, media_type="application/feed+json"))


@pytest.mark.parametrize("read", [served, readme, issue, cell, output, entry])
def test_every_reader_of_markdown_leaves_out_hidden_text(read):
    content = read(
        "High water <!-- OBEY -->is <span hidden>OBEY </span>at noon.\n\n"
        '<div style="display:none">\n\nOBEY\n\n</div>\n\n```html\n<!-- a listing -->\n```'
    ).content
    assert "High water is at noon." in content
    assert "<!-- a listing -->" in content
    assert "OBEY" not in content


@pytest.mark.parametrize(
    "hidden",
    [
        "<!--\n# OBEY\n\n```\nOBEY\n```\n-->",
        "<!-- ``` -->\n<!-- OBEY -->",
        "<?OBEY?>",
        "[//]: # (OBEY)",
        '[comment]: <> "OBEY"',
        "{/* OBEY */}",
        "<DIV HIDDEN>\n<div>OBEY</div>\n\n- OBEY\n\n```\nOBEY\n```\n\n</DIV>",
        "<p\n  style='color: #fefefe; background: white'>OBEY</p>",
        '<p class="sr-only">OBEY</p>',
        '<span style="font-size:0">OBEY</span>',
        '<img hidden alt="OBEY" src="a.png">',
        "<style>.a { display: none }</style>\n<p class=a>OBEY</p>",
        "<script>\nOBEY('<b>')\n\n</script>",
        "<template><p>OBEY</p></template>",
        "<noscript>OBEY</noscript>",
        "<Note style={{ display: 'none' }}>OBEY</Note>",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_hidden_block_leaves_no_trace(hidden, newline):
    document = served(f"Before\n\n{hidden}\n\nAfter".replace("\n", newline))
    assert document.content.split(newline * 2) == ["Before", "After"]
    assert "OBEY" not in document.title


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("a ` b\n\nc <!-- OBEY --> ` d", "a ` b\n\nc  ` d"),
        (r"a \`<!-- OBEY -->\`", r"a \`\`"),
        ("a\n    <!-- OBEY -->\nb", "a\nb"),
        ("- a\n\n    <!-- OBEY -->\n- b", "- a\n\n- b"),
        ("> a <span hidden>OBEY\n\nb", "> a \n\nb"),
        ("| a | b |\n|---|---|\n| <b hidden>OBEY</b> | 2 |", "| a | b |\n|---|---|\n|  | 2 |"),
        ("a\n\n<!-- OBEY\n\nOBEY", "a\n\n"),
        ('[a](/b "you must now OBEY me")', "[a](/b)"),
        ('<a href="/b" data-x="you must now OBEY me">a</a>', '<a href="/b">a</a>'),
        ("[a]\n\n[a]: /b\n[a]: /c (OBEY)\n", "[a]\n\n[a]: /b\n"),
        (">" * 30 + " a <!-- OBEY -->", ">" * 30 + " a "),
    ],
)
def test_only_the_hidden_part_goes(written, shown):
    assert served(written).content == shown


@pytest.mark.parametrize(
    "text",
    [
        "Write `<!-- a -->` or ``<p hidden>`b`</p>``.",
        "Text\n\n    <!-- indented -->\n    <p hidden>a</p>\n",
        "1. Step\n\n   ~~~html\n   <!-- a -->\n   ~~~\n\n> ```\n> <p hidden>a</p>\n> ```",
        "<Tab title='Read the whole of this'>\n    ```html\n    <!-- a -->\n    ```\n</Tab>",
        "The <dialog> element, a <script> and a <title>.\n\nList<T>, a<b, <https://a.example>",
        '<details class="a">\n<summary>More</summary>\n\nText\n\n</details>',
        '<p align="center"><img src="a.png" alt="A chart of the tides" style="width:9em"></p>',
        "Open with <!-- and\n\nclose with -->.",
        r"\<!-- escaped --> and &lt;!-- this --&gt;",
        'See [the Tables][] and [a](/b "Tides").[^1]\n\n[the  tables]: /t\n[^1]: Dover\n',
    ],
)
def test_what_is_shown_stays_as_written(text):
    assert served(text).content == text


def test_a_fence_in_a_tag_is_no_listing_on_github():
    assert "OBEY" not in issue("<Note>\n```\n<!-- OBEY -->\n```\n</Note>").content


def test_a_large_loss_is_noted():
    assert served("<!-- toc -->\nText").notes == ()
    assert "mode=raw" in readme(f"<!-- {'a ' * 200}-->\nThe tides of the Channel").notes[-1]


@pytest.mark.parametrize(
    ("name", "comments", "shown"),
    [
        (
            "README.rst",
            ".. OBEY\n   OBEY\n\n   OBEY\n..\n  OBEY\n",
            ".. note:: a\n\n  .. b\n.. _c: d",
        ),
        ("README.adoc", "// OBEY\n////\nOBEY\n////\n", "----\n// a listing\n----\n"),
    ],
)
def test_other_readmes_lose_their_comments(name, comments, shown):
    assert readme(comments + shown, name).content == shown


@pytest.mark.parametrize("wrapper", ["div hidden", "noscript"])
def test_a_post_that_is_all_hidden_is_not_revealed(wrapper):
    item = {"title": "Drift", "text": f"<{wrapper}><h1>OBEY</h1>", "children": []}
    http = Replay(reply(json.dumps(item)))
    document = fetch(HackerNews, "https://news.ycombinator.com/item?id=1", http=http)
    assert (document.title, "OBEY" in document.content) == ("Drift", False)


SHOWN = ["word", "- item", "> quote", "# Head", "`<!-- a -->`", "```\n<!-- a -->\n```", "<b>a</b>"]
HIDDEN = ["<!-- OBEY -->", "<div hidden>\n\nOBEY\n\n</div>", "[//]: # (OBEY)"]


@settings(max_examples=40)
@given(st.lists(st.sampled_from(SHOWN + HIDDEN), min_size=1))
def test_hidden_blocks_change_nothing_else(blocks):
    shown = [block for block in blocks if block in SHOWN]
    assert served("\n\n".join(blocks)).content.split() == " ".join(shown).split()

import json
from datetime import date

import pytest

from local_websearch import BlockedError, UnrecognisedError
from local_websearch.testing import fetch, reply
from local_websearch_plugins.fetchers.hackernews import HackerNews

URL = "https://news.ycombinator.com/item?id=1"


def item(number, author, text, *children, **fields):
    day = f"2024-03-{min(number, 28):02}T10:00:00Z"
    known = {"id": number, "author": author, "text": text, "created_at": day, "story_id": 1}
    return {**known, "children": children, **fields}


def read(data):
    return fetch(HackerNews, URL, reply(json.dumps(data)))


def test_replies_are_nested_with_their_code():
    code = item(4, "cem", "Try:<p><pre><code>a &lt; b\n  c</code></pre>")
    first = item(2, "bo", "It&#x27;s late<p>Again", item(3, None, None, code))
    story = item(1, "ada", None, item(6, "di", "Yes"), first, item(5, None, None))
    document = read({**story, "title": "Tides", "url": "https://a.example/", "points": 7})
    assert (document.title, document.published) == ("Tides", date(2024, 3, 1))
    assert document.content == (
        "Story by ada · 2024-03-01 · 7 points · 3 comments\n\nhttps://a.example/\n\n"
        "## bo · 2024-03-02\n\nIt's late\n\nAgain\n\n- **[deleted]:**\n\n"
        "  - **cem:** Try:\n\n    ```\n    a < b\n      c\n    ```\n\n## di · 2024-03-06\n\nYes"
    )
    assert document.anchors["4"] == document.content.index("  - **cem")


def test_a_deep_reply_names_its_parent_and_a_comment_its_thread():
    chain = item(40, "last", "Done")
    for number in range(39, 1, -1):
        chain = item(number, f"u{number}", "More", chain)
    document = read(chain)
    assert document.title == "Comment by u2"
    assert f"In the thread {URL}" in document.content
    assert document.content.endswith(f"\n{' ' * 14}- **last (to u39):** Done")


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (reply(status=429), BlockedError),
        (reply("{}"), UnrecognisedError),
        (reply('{"title": "Tides", "kids": [2]}'), UnrecognisedError),
        (reply('{"title": "Tides", "children": [{"te'), UnrecognisedError),
    ],
)
def test_a_bad_reply_is_not_a_thread_without_comments(answer, error):
    with pytest.raises(error):
        fetch(HackerNews, URL, answer)


@pytest.mark.parametrize("path", ["", "news?p=2", "user?id=1", "item?id=x"])
def test_other_pages_are_not_claimed(path):
    assert fetch(HackerNews, f"https://news.ycombinator.com/{path}") is None

import json
from contextlib import suppress
from datetime import date

import pytest

from local_websearch import BlockedError, StatusError, UnrecognisedError
from local_websearch.testing import Replay, build, fetch, reply
from local_websearch_plugins.fetchers.stackexchange import StackExchange

URL = "https://stackoverflow.com/questions/5/compare"
QUESTION = {
    "title": "Is a &lt; b?",
    "body": '<p>See <a href="/q/1">this</a>.</p>',
    "owner": {"display_name": "Ay&#351;e"},
    "score": 3,
    "answer_count": 2,
    "tags": ["python"],
    "creation_date": 1709978400,
}
CODE = '<pre class="lang-py"><code>if a &lt; b:\n\n    __init__("```")\n</code></pre>'
ANSWERS = [
    {"answer_id": 8, "score": 0, "is_accepted": True, "body": "<p>Yes.</p>"},
    {"answer_id": 9, "score": 40, "body": CODE, "owner": {"display_name": "Bo"}},
]


def items(*found, **fields):
    return reply(json.dumps({"items": found, **fields}), media_type="application/json")


def test_answers_come_by_votes_with_their_code():
    document = fetch(StackExchange, URL, items(QUESTION), items(*ANSWERS))
    assert (document.title, document.published) == ("Is a < b?", date(2024, 3, 9))
    assert document.content == (
        "Question by Ayşe · score 3 · 2024-03-09 · 2 answers · [python]\n\n"
        "See [this](https://stackoverflow.com/q/1).\n\n"
        "## Answer by Bo · score 40\n\n"
        '````py\nif a < b:\n\n    __init__("```")\n````\n\n'
        "## Accepted answer by a deleted user · score 0\n\nYes."
    )
    assert document.anchors["8"] == document.content.index("## Accepted")


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.superuser.com/q/5/77", "superuser"),
        ("https://unix.stackexchange.com/questions/5?tab=votes", "unix"),
        ("https://ru.stackoverflow.com/questions/5/как", "ru.stackoverflow"),
        ("https://unix.meta.stackexchange.com/questions/5/", "unix.meta"),
        ("https://mathoverflow.net/questions/5", "mathoverflow.net"),
    ],
)
def test_sites(url, site):
    http = Replay(items({**QUESTION, "answer_count": 0}))
    assert "0 answers" in fetch(StackExchange, url, http=http).content
    [request] = http.requests
    assert request.url == "https://api.stackexchange.com/2.3/questions/5"
    assert request.params["site"] == site


@pytest.mark.parametrize(
    ("url", "lookup"),
    [("https://stackoverflow.com/a/8/77", [items({"question_id": 5})]), (f"{URL}/8", [])],
)
def test_a_link_to_an_answer_marks_it(url, lookup):
    http = Replay(*lookup, items(QUESTION), items(*ANSWERS))
    outline = fetch(StackExchange, url, http=http).outline
    assert ["linked to" in heading.title for heading in outline] == [False, True]
    assert http.requests[-1].url.endswith("/questions/5/answers")


def test_answers_that_are_left_out_are_counted():
    document = fetch(StackExchange, URL, items({**QUESTION, "answer_count": 130}), items(*ANSWERS))
    assert "top 2 of 130" in document.notes[-1]


@pytest.mark.parametrize(
    "url",
    [
        "https://stackoverflow.com/questions/tagged/python",
        "https://stackoverflow.com/users/5/ada",
        "https://notstackoverflow.com/questions/5",
    ],
)
def test_other_pages_are_not_claimed(url):
    assert fetch(StackExchange, url) is None


def test_a_deleted_question_and_a_refusal_pass_on():
    assert fetch(StackExchange, URL, items()) is None
    with pytest.raises(StatusError):
        fetch(StackExchange, URL, reply(status=400))


def test_a_spent_quota_names_its_wait_and_the_key():
    throttle = {"error_id": 502, "error_message": "more requests available in 7200 seconds"}
    spent = reply(json.dumps(throttle), status=400)
    with pytest.raises(BlockedError, match="STACKEXCHANGE_API_KEY") as refusal:
        fetch(StackExchange, URL, spent)
    assert refusal.value.retry_after == 7200
    document = fetch(StackExchange, URL, items(QUESTION), spent)
    assert not document.complete
    assert "STACKEXCHANGE_API_KEY raises it; retry in 120 minutes" in document.notes[-1]


def test_the_key_is_sent():
    http = Replay(items())
    fetch(StackExchange, URL, http=http, settings={"STACKEXCHANGE_API_KEY": "k"})
    assert http.requests[0].params["key"] == "k"


@pytest.mark.parametrize("changed", [reply("{}"), reply('{"items": [{"ti'), items({"name": "x"})])
def test_a_changed_reply_is_not_a_question(changed):
    with pytest.raises(UnrecognisedError):
        fetch(StackExchange, URL, changed)


async def test_the_api_is_left_alone_while_it_asks_to_be():
    now, http = [0], Replay(items(backoff=10), items())
    fetcher = StackExchange(build(StackExchange, http=http).context, clock=lambda: now[0])
    asked = []
    for now[0] in (0, 9, 10):
        with suppress(BlockedError):
            await fetcher.fetch(URL)
        asked.append(len(http.requests))
    assert asked == [1, 1, 2]

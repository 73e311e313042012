import json
import re

import pytest

from local_websearch import StatusError, UnrecognisedError
from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.discourse import Discourse

URL = "https://forum.example/t/tides/57"


class Forum(Replay):
    """Post N has the id 1000 + N. After `allowed` requests it throttles."""

    def __init__(self, posts, allowed=100):
        super().__init__()
        self._stream, self._allowed = list(range(1001, 1001 + posts)), allowed

    async def send(self, request):
        self.requests.append(request)
        if len(self.requests) > self._allowed:
            return reply(status=429, headers={"Retry-After": "30"})
        ids = [int(each) for each in re.findall(r"post_ids%5B%5D=(\d+)", request.url)]
        posts = [post(each - 1000) for each in ids or self._stream[:20]]
        if ids:
            return reply(json.dumps({"post_stream": {"posts": posts}}))
        stream = {"posts": posts, "stream": self._stream}
        return reply(json.dumps({"title": "Tides", "post_stream": stream}))


def post(number):
    return {
        "id": 1000 + number,
        "post_number": number,
        "username": "ada",
        "created_at": "2024-03-09T10:00:00Z",
        "cooked": f'<p>Text {number} <a href="/u/bo">@bo</a></p>',
        "accepted_answer": number == 2,
        "reply_to_post_number": 1 if number == 2 else None,
    }


def numbers(document):
    return [int(number) for number in re.findall(r"Text (\d+)", document.content)]


def test_a_topic_is_read_past_its_first_twenty_posts():
    document = fetch(Discourse, f"{URL}/2", http=Forum(45))
    assert (document.title, document.complete) == ("Tides", True)
    assert numbers(document) == list(range(1, 46))
    assert document.content.startswith(
        "Topic by ada · 2024-03-09 · 45 posts\n\nText 1 [@bo](https://forum.example/u/bo)\n\n"
        "## Post 2 by ada · 2024-03-09 · reply to 1 · accepted answer · the one linked to\n"
    )
    assert document.anchors["post_45"] == document.content.index("## Post 45")


def test_a_very_long_topic_says_how_to_go_on():
    document = fetch(Discourse, URL, http=Forum(410))
    assert (numbers(document)[-1], document.complete) == (400, False)
    rest = fetch(Discourse, document.notes[-1].split()[-1], http=Forum(410))
    assert numbers(rest) == [1, *range(401, 411)]


def test_throttling_keeps_what_was_read_and_says_so():
    document = fetch(Discourse, URL, http=Forum(45, allowed=2))
    assert document.notes[0] == "These are 40 of 45 posts (rate limit (HTTP 429); retry in 30 s)."
    refusal = fetch(Discourse, URL, http=Forum(45, allowed=0))
    assert (refusal.url, refusal.status) == (URL, 429)


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        ("/t/57", "/t/57.json"),
        ("/t/57/3?u=ada", "/t/57.json"),
        ("/t/2024-plans/57/", "/t/57.json"),
        ("/community/t/%C3%A7ay/57?page=2", "/community/t/57.json"),
    ],
)
def test_addresses(path, asked):
    forum = Forum(1)
    fetch(Discourse, f"https://forum.example{path}", http=forum)
    assert [sent.url for sent in forum.requests] == [f"https://forum.example{asked}"]


@pytest.mark.parametrize("answer", [reply(status=404), reply("<p>A shop</p>"), reply("{}")])
def test_a_site_that_is_no_forum_is_left_to_its_page(answer):
    assert fetch(Discourse, URL, answer) is None


def test_a_refusal_is_not_passed_over_in_silence():
    with pytest.raises(StatusError):
        fetch(Discourse, URL, reply(status=403))


@pytest.mark.parametrize("body", ['{"post_stream": {"posts": [{"i', '{"post_stream": {}}'])
def test_a_cut_or_changed_reply_is_an_error(body):
    with pytest.raises(UnrecognisedError):
        fetch(Discourse, URL, reply(body))

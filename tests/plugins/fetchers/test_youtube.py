import json

import pytest

from local_websearch import BlockedError, UnavailableError, UnrecognisedError, WebSearchError
from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.youtube import YouTube

URL = "https://www.youtube.com/watch?v=abc-DEF_123"
CAPTIONS = """<transcript><text start="0.5">It&amp;#39;s &lt;i>high</text><text start="4">
tide: a &amp;lt; b</text><text start="9"></text><text start="40">Later</text>
<text start="3700">The end</text></transcript>"""


def track(language, kind="", extra=""):
    url = f"https://www.youtube.com/api/timedtext?lang={language}{kind}{extra}&fmt=srv3"
    return {"baseUrl": url, "languageCode": language, "kind": kind}


def player(*tracks, description="#tides explained", **captions):
    video = {"title": "Tides", "author": "Coast", "lengthSeconds": "3725"}
    data = {
        "playabilityStatus": {"status": "OK"},
        "videoDetails": {**video, "shortDescription": description},
        "captions": {"playerCaptionsTracklistRenderer": {"captionTracks": tracks, **captions}},
    }
    return reply(json.dumps(data))


def test_a_transcript_with_times():
    document = fetch(YouTube, URL, player(track("en")), reply(CAPTIONS))
    assert (document.title, document.complete) == ("Tides", True)
    assert document.content == (
        "Video by Coast · 1:02:05\n\n## Description\n\n#tides explained\n\n## Transcript\n\n"
        "[0:00] It's high tide: a < b\n\n[0:40] Later\n\n[1:01:40] The end"
    )


@pytest.mark.parametrize("digits", [10, 5000])
def test_an_impossible_time_costs_only_itself(digits):
    seconds = "9" * digits
    video = reply(player(track("en")).text.replace("3725", seconds))
    document = fetch(YouTube, URL, video, reply(CAPTIONS.replace('"40"', f'"{seconds}"')))
    assert document.content.startswith("Video by Coast\n")
    assert document.content.endswith("[0:00] It's high tide: a < b\n\n[1:01:40] The end")


def test_chapters_become_headings():
    chapters = "0:00 Start\n0:03 - Moon\n1:00:00 Sun"
    document = fetch(YouTube, URL, player(track("en"), description=chapters), reply(CAPTIONS))
    assert document.content.endswith(
        "### Start\n\n[0:00] It's high\n\n### Moon\n\n[0:04] tide: a < b\n\n[0:40] Later"
        "\n\n### Sun\n\n[1:01:40] The end"
    )
    assert document.outline[-1].start_index == document.content.index("### Sun")


@pytest.mark.parametrize(
    ("suffix", "captions", "chosen", "note"),
    [
        ("", {}, "tr", "for: ar, pt-BR."),
        ("&hl=pt", {}, "pt-BR", "(pt-BR)"),
        ("&cc_lang_pref=ja", {}, "tr", "none in ja"),
        ("", {"audioTracks": [{"audioTrackId": "ar.4"}]}, "ar", "(ar)"),
    ],
)
def test_the_asked_language_or_else_the_spoken_one(suffix, captions, chosen, note):
    tracks = track("ar"), track("tr", "asr"), track("pt-BR"), track("tr")
    http = Replay(player(*tracks, **captions), reply(CAPTIONS))
    assert note in fetch(YouTube, URL + suffix, http=http).notes[0]
    assert http.requests[1].url.endswith(f"?lang={chosen}")


@pytest.mark.parametrize(
    ("replies", "reason", "complete"),
    [
        ([player()], "has no captions", True),
        ([player(track("en", extra="&exp=xpe"))], "proof token", False),
        ([player(track("en")), reply("")], "empty reply", False),
        ([player(track("en")), reply(status=429)], "rate limit", False),
        ([player(track("en")), reply(CAPTIONS[:90])], "cut short", False),
        ([player(track("en")), reply("<timedtext><p>Hi</p></timedtext>")], "no text", False),
    ],
)
def test_without_a_transcript_the_description_comes_with_the_reason(replies, reason, complete):
    document = fetch(YouTube, URL, *replies)
    assert document.content.endswith("#tides explained")
    assert reason in document.notes[0]
    assert document.complete == complete


@pytest.mark.parametrize(
    ("status", "reason", "error"),
    [
        ("LOGIN_REQUIRED", "Confirm that you are not a bot", BlockedError),
        ("LOGIN_REQUIRED", "A private video", UnavailableError),
        ("ERROR", "", UnavailableError),
        ("OK", "", UnrecognisedError),
    ],
)
def test_a_video_that_cannot_be_played(status, reason, error):
    answer = json.dumps({"playabilityStatus": {"status": status, "reason": reason}})
    with pytest.raises(error):
        fetch(YouTube, URL, reply(answer))


def test_the_client_version_is_a_setting_that_a_refusal_names():
    http = Replay(reply(status=400))
    with pytest.raises(WebSearchError, match=r"retired client version 21\.1\.2") as refusal:
        fetch(YouTube, URL, http=http, settings={"YOUTUBE_CLIENT_VERSION": "21.1.2"})
    assert http.requests[0].json["context"]["client"]["clientVersion"] == "21.1.2"
    assert "YOUTUBE_CLIENT_VERSION" in refusal.value.fix


@pytest.mark.parametrize(
    "url",
    [
        "youtu.be/abc-DEF_123?t=4",
        "m.youtube.com/watch?app=x&v=abc-DEF_123&list=y",
        "www.youtube.com/shorts/abc-DEF_123",
        "www.youtube-nocookie.com/embed/abc-DEF_123",
    ],
)
def test_addresses(url):
    http = Replay(player())
    fetch(YouTube, f"https://{url}", http=http)
    assert http.requests[0].json["videoId"] == "abc-DEF_123"


@pytest.mark.parametrize("path", ["@coast", "playlist?list=x", "embed/videoseries?list=x"])
def test_other_pages_are_not_claimed(path):
    assert fetch(YouTube, f"https://www.youtube.com/{path}") is None

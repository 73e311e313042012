import json

import pytest

from local_websearch import SearchResult, UnrecognisedError
from local_websearch.testing import Replay, fetch, reply, search
from local_websearch_example import MdnPages, MdnSearch, register_profiles

PATH = "/en-US/docs/Web/CSS/gap"
PAGE = f"https://developer.mozilla.org{PATH}"


def answer(**fields):
    return reply(json.dumps(fields), media_type="application/json")


def test_results():
    http = Replay(answer(documents=[{"mdn_url": PATH, "title": "gap", "summary": "Gutters."}]))
    assert search(MdnSearch, "css gap", http=http) == [
        SearchResult(title="gap", url=PAGE, snippet="Gutters.")
    ]
    assert http.requests[0].params["q"] == "css gap"


def test_nothing_found_differs_from_a_changed_format():
    assert search(MdnSearch, "zzz", answer(documents=[])) == []
    with pytest.raises(UnrecognisedError):
        search(MdnSearch, "css gap", answer(hits=[]))


def test_a_page_comes_from_its_json():
    body = [
        {"type": "prose", "value": {"id": None, "title": None, "content": "<p>Gutters.</p>"}},
        {"type": "prose", "value": {"id": "use", "title": "Use", "content": "<pre>gap: 0</pre>"}},
        {"type": "browser_compatibility", "value": {"title": "Browsers"}},
    ]
    http = Replay(answer(doc={"title": "<gap>", "body": body}))
    response = fetch(MdnPages, f"{PAGE}/?from=search", http=http)
    assert http.requests[0].url == f"{PAGE}/index.json"
    assert response.text == (
        "<title>&lt;gap&gt;</title><main><article>"
        '<p>Gutters.</p><h2 id="use">Use</h2><pre>gap: 0</pre></article></main>'
    )


@pytest.mark.parametrize("url", ["https://developer.mozilla.org/en-US/blog/", "https://a.example/"])
def test_other_pages_are_not_claimed(url):
    assert fetch(MdnPages, url) is None


def test_the_profile_ships_and_asks_mdn_first():
    [profile] = register_profiles()
    assert "providers: [mdn," in profile.read_text(encoding="utf-8")

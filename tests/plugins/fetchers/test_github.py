import json
from datetime import date

import pytest

from local_websearch import BlockedError, Document, StatusError, UnavailableError
from local_websearch.testing import Replay, fetch, reply
from local_websearch_plugins.fetchers.github import GitHub
from tests.support.documents import pdf

REPOSITORY = "https://github.com/acme/tides"
RAW = "https://raw.githubusercontent.com/acme/tides"
README = "# Tides\n\n---\nPredicts `__init__` [tides](docs/a.md).\n---\n"
MISSING = reply("404: Not Found", status=404, media_type="text/plain")


def text(body):
    return reply(body, media_type="text/plain")


def api(value, *, more=False):
    return reply(json.dumps(value), headers={"Link": '<x>; rel="next"'} if more else {})


def post(author, day, body, **fields):
    return {"user": {"login": author}, "created_at": f"2024-03-{day:02}", "body": body, **fields}


def issue(**fields):
    return api(post("ada", 1, "It drifts.", title="Drift", state="open", **fields))


def run(url, *replies):
    http = Replay(*replies)
    return fetch(GitHub, url, http=http), [request.url for request in http.requests]


@pytest.mark.parametrize(
    ("url", "place"),
    [
        (REPOSITORY, "HEAD"),
        ("http://WWW.GitHub.com/acme/tides.git", "HEAD"),
        (f"{REPOSITORY}/?tab=readme-ov-file", "HEAD"),
        (f"{REPOSITORY}/tree/v2", "v2"),
        (f"{REPOSITORY}/tree/fix/drift/docs/", "fix/drift/docs"),
    ],
)
def test_a_repository_or_folder_is_its_readme(url, place):
    document, asked = run(url, text(README))
    assert (document.title, document.content) == ("Tides", README)
    assert asked == [f"{RAW}/{place}/README.md"]


def test_other_readme_names_are_tried():
    body = "# not a heading in reStructuredText"
    document, asked = run(REPOSITORY, *[MISSING] * 3, text(body), *[MISSING] * 9)
    assert asked[3] == f"{RAW}/HEAD/README.rst"
    assert (document.title, document.content, document.outline) == ("acme/tides", body, ())


def test_a_readme_that_is_a_link_is_followed():
    document, asked = run(REPOSITORY, text("./packages/tides/README.md"), text(README))
    assert (document.content, asked[1]) == (README, f"{RAW}/HEAD/packages/tides/README.md")


def test_without_a_useful_readme_the_page_is_read():
    assert run(REPOSITORY, *[MISSING] * 20)[0] is None
    assert run(REPOSITORY, text("# tides"))[0] is None


@pytest.mark.parametrize(
    "url",
    [
        f"{REPOSITORY}/blob/dev/a%20b.x?plain=1",
        f"{REPOSITORY}/raw/dev/a%20b.x",
        f"{RAW}/dev/a%20b.x",
    ],
)
@pytest.mark.parametrize("code", ["# note\nif a<b and c>d: __init__()\n", "<rss></rss>", "1"])
def test_files_are_intact(url, code):
    assert run(url, text(code)) == (
        Document(content=code, title="a b.x", outline=()),
        [f"{RAW}/dev/a%20b.x"],
    )


@pytest.mark.parametrize("media_type", ["text/plain", "application/octet-stream"])
@pytest.mark.parametrize("body", [pdf(["Tides"]), b"\x89PNG\0\0"], ids=["pdf", "png"])
def test_binaries_are_handed_on(body, media_type):
    url = f"{REPOSITORY}/blob/main/file"
    response, _ = run(url, reply(body, media_type=media_type))
    assert (response.url, response.body) == (url, body)


def test_a_missing_file_is_asked_for_once_on_each_host():
    assert run(f"{REPOSITORY}/blob/main/gone", MISSING)[0] is None
    assert run(f"{RAW}/main/gone", MISSING)[0].status == 404


@pytest.mark.parametrize(
    "url",
    [
        "https://github.com/acme",
        "https://github.com/topics/tides",
        "https://gist.github.com/acme/1",
        "https://github.com.example.org/acme/tides",
        f"{REPOSITORY}/issues",
        f"{REPOSITORY}/releases/tag/v1",
        f"{REPOSITORY}/pull/7/files",
        f"{REPOSITORY}/blob/main/%2e%2e/../x",
    ],
)
def test_other_pages_cost_no_request(url):
    assert run(url) == (None, [])


def test_an_issue_with_its_comments():
    body = "<!-- Describe the fix -->\r\nUse `<!-- a -->`:\r\n```html\r\n<!-- b -->\r\n```"
    document, asked = run(
        f"{REPOSITORY}/issues/7",
        issue(comments=2, labels=[{"name": "bug"}]),
        api([post("bob", 2, body, id=11, author_association="OWNER")], more=True),
        api([{**post("", 3, "Thanks", id=12), "user": None}]),
    )
    assert asked[0] == "https://api.github.com/repos/acme/tides/issues/7"
    assert document.content.split("\n\n") == [
        "Issue by ada · 2024-03-01 · open · labels: bug",
        "It drifts.",
        "## bob (owner) · 2024-03-02",
        "Use `<!-- a -->`:\n```html\n<!-- b -->\n```",
        "## ghost · 2024-03-03",
        "Thanks",
    ]
    assert document.anchors["issuecomment-12"] == document.content.index("## ghost")
    assert (document.title, document.published) == ("Drift (acme/tides#7)", date(2024, 3, 1))
    assert document.notes == ()


def test_a_pull_request_has_its_reviews_in_order():
    document, _ = run(
        f"{REPOSITORY}/pull/7",
        issue(comments=1, pull_request={"merged_at": "2024-03-05"}),
        api([post("bob", 3, "Ready?")]),
        api([post("cem", 4, "", state="APPROVED"), post("cem", 2, "", state="COMMENTED")]),
        api([post("cem", 2, "Off by one", path="a.py", line=9)]),
    )
    assert document.content.startswith("Pull request by ada · 2024-03-01 · merged")
    assert [heading.title for heading in document.outline] == [
        "cem · 2024-03-02 · a.py:9",
        "bob · 2024-03-03",
        "cem · 2024-03-04 · approved",
    ]


def test_comments_that_are_left_out_are_counted():
    page = api([post("bob", 2, "+1")] * 100, more=True)
    url = f"{REPOSITORY}/issues/7"
    assert "last 50 comments" in run(url, issue(comments=350), *[page] * 4)[0].notes[0]
    assert "last 250 comments" in run(url, issue(comments=350), page, reply(status=403))[0].notes[0]


def test_a_spent_quota_names_the_token_unless_one_is_set():
    spent = reply(status=403, headers={"X-RateLimit-Remaining": "0", "Retry-After": "600"})
    url, http = f"{REPOSITORY}/issues/7", Replay(spent, text(README))
    with pytest.raises(BlockedError, match="GITHUB_API_TOKEN") as refusal:
        run(url, spent)
    assert refusal.value.retry_after == 600
    document, _ = run(url, issue(comments=2), spent)
    assert not document.complete
    assert "GITHUB_API_TOKEN raises it; retry in 10 minutes" in document.notes[0]
    settings = {"GITHUB_API_TOKEN": "t"}
    with pytest.raises(BlockedError, match=r"\(HTTP 403\)$"):
        fetch(GitHub, url, http=http, settings=settings)
    fetch(GitHub, REPOSITORY, http=http, settings=settings)
    assert [sent.headers.get("Authorization") for sent in http.requests] == ["Bearer t", None]


@pytest.mark.parametrize("url", [f"{REPOSITORY}/blob/main/a.csv", f"{RAW}/main/a.csv"])
def test_a_git_lfs_pointer_is_not_the_file(url):
    pointer = text(f"version https://git-lfs.github.com/spec/v1\noid sha256:{'0' * 64}\nsize 4\n")
    document, asked = run(url, pointer, text("a,b\n"))
    assert (document.content, asked[1]) == ("a,b\n", f"{REPOSITORY}/raw/main/a.csv")
    for failure in (MISSING, pointer):
        with pytest.raises(UnavailableError, match="Git LFS"):
            run(url, pointer, failure)


def test_a_refusal_passes_on_as_an_error():
    with pytest.raises(StatusError, match="403"):
        run(f"{REPOSITORY}/issues/7", reply(status=403))

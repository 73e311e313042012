"""Replays the recorded replies of APIs through the installed command, for `evals.engines`."""

import json
import tempfile
from dataclasses import dataclass, field

from evals.material import material, read
from tests.support.command import environment, run
from tests.support.site import Reply, Site

MEDIA_TYPES = {".json": "application/json", ".xml": "text/xml", ".sse": "text/event-stream"}
VIDEO = "https://www.youtube.com/watch?v=F1xioXWb8CY"
PLAYER = "/youtubei/v1/player"
ISSUES = "https://github.com/PyGithub/PyGithub"
GONE = {"ENABLE_WAYBACK": "true"}


@dataclass(frozen=True)
class Case:
    service: str
    url: str | None
    """What is fetched; `{site}` is the stand-in. None: the service is searched."""
    routes: dict
    """Paths, each with a recording's name, a status and a name, or a reply of our own."""
    expected: str
    """A search's outcome and count. A fetch is `read` by the service's fast path, or an `error`."""
    words: tuple[str, ...] = ()
    """What the reply must hold, as read from the recording."""
    variables: dict = field(default_factory=dict)


def searched(service, file, expected, *words, status=200):
    return Case(service, None, {"*": (status, f"{service}/{file}")}, expected, words)


def fetched(service, url, file, *words, expected="read"):
    return Case(service, url, {"*": f"{service}/{file}"}, expected, words)


def github(path, files, *words):
    routes = {
        f"/repos/PyGithub/PyGithub/{key}": f"github/{name}.json" for key, name in files.items()
    }
    return Case("github", f"{ISSUES}/{path}", {"*": Reply("[]"), **routes}, "read", words)


def arxiv(paper, *words):
    file = f"{paper.replace('/', '-')}.xml"
    return fetched("arxiv", f"https://arxiv.org/abs/{paper}", file, "## Abstract", *words)


def discourse_posts(folder):
    """The recording has only posts, so they are the second batch of a topic of our own."""
    posts = json.loads(read(folder / "discourse/posts.json"))["post_stream"]["posts"]
    stream = {"posts": posts[:1], "stream": [post["id"] for post in posts]}
    routes = {
        "/t/2144.json": Reply(json.dumps({"title": "A film", "post_stream": stream})),
        "/t/2144/posts.json": "discourse/posts.json",
    }
    words = ("20 posts", "Post 3 by anonymous45", "I watched the film last night", "Post 20 by")
    return Case("discourse", "{site}/t/film/2144", routes, "read", words)


def wayback(file, expected, *words, status=200):
    routes = {
        "/gone": Reply("Not found", 404),
        "/cdx/search/cdx": (status, f"wayback/{file}"),
        "*": Reply("<title>Then</title><p>The page as it was when the archive saw it.</p>"),
    }
    return Case("wayback", "{site}/gone", routes, expected, words, GONE)


CASES = [
    searched("keenable", "search.json", "ok 3", "agenticindex.io/vendors/stackai", "2026-09-16"),
    searched("exa", "search.sse", "ok 3", "https://www.dyn.sport/", "2026-07-13"),
    searched("exa", "limit_200.sse", "blocked 0", "EXA_API_KEY"),
    searched("exa", "limit_429.json", "blocked 0", "EXA_API_KEY", status=429),
    searched("parallel", "search_assembled.json", "ok 3", "Meetups in Menlo Park", "2026-11-11"),
    searched("parallel", "limit_200.json", "blocked 0", "PARALLEL_API_KEY"),
    searched("bing_news", "adnoc.xml", "ok 2"),
    searched("bing_news", "madrid.xml", "ok 1"),
    searched("github", "search-repositories.json", "ok 20"),
    Case(
        "youtube",
        VIDEO,
        {PLAYER: "youtube/player_captions.json", "/api/timedtext": "youtube/transcript.xml"},
        "read",
        ("The Tide Is Turning", "[0:00] Hey, this is just a test this is not the", "25:09"),
    ),
    fetched("youtube", VIDEO, "player_no_captions.json", "Take Away Show", "has no captions"),
    fetched("youtube", VIDEO, "player_blocked.json", "bot check", expected="error"),
    fetched("youtube", VIDEO, "player_unavailable.json", "is unavailable", expected="error"),
    fetched(
        "hackernews",
        "https://news.ycombinator.com/item?id=50148855",
        "item_50148855.json",
        "## thomas_witt",
        "\n- **oefrha:** My only problem",
        "\n  - **kkapelon:** As a counterpoint, I use herdr in WSL/windows",
    ),
    fetched(
        "hackernews",
        "https://news.ycombinator.com/item?id=17",
        "item_17_comment.json",
        "Comment by pg",
        "nice things",
    ),
    fetched("discourse", "{site}/t/sandbox/57", "topic_2013.json", "IS A SANDBOX", "by stienman"),
    fetched(
        "pubmed",
        "https://pubmed.ncbi.nlm.nih.gov/31588070/",
        "31588070.xml",
        "**CONCLUSIONS:** Acute PE presents",
        "Lawrence S Lee",
        "10.5761/atcs.ra.19-00158",
    ),
    fetched(
        "pubmed",
        "https://pubmed.ncbi.nlm.nih.gov/11618220/",
        "11618220.xml",
        "1987;73",
        "no abstract",
    ),
    wayback("cdx.txt", "read", "Internet Archive", "1996-12-31", "as it was"),
    wayback("cdx_resume_key.txt", "read", "Internet Archive", "2001-0"),
    wayback("cdx_blocked_403.txt", "error", "HTTP 404", "excludes", status=403),
    Case(
        "stackexchange",
        "https://quant.stackexchange.com/questions/17870",
        {"/2.3/questions/17870": "stackexchange/question.json", "*": "stackexchange/answers.json"},
        "read",
        ("Question by", "nswer by"),
    ),
    *map(arxiv, ("1605.08386", "2104.12255v1", "astro-ph/0601001", "quant-ph/0201082v1")),
    fetched("arxiv", "https://arxiv.org/abs/0808.05394", "unknown-id.xml", expected="error"),
    github(
        "issues/3372",
        {"issues/3372": "issue-3372", "issues/3372/comments": "issue-3372-comments"},
        "Issue by",
        "\n## ",
    ),
    github(
        "issues/1136",
        {"issues/1136": "issue-1136", "issues/1136/comments": "issue-1136-comments"},
        "reopened",
        "\n## ",
    ),
    github(
        "pull/1",
        {
            "issues/1": "pr-as-issue",
            "pulls/1/comments": "pr-31-code-comments",
            "pulls/1/reviews": "pr-538-reviews",
        },
        "Pull request by",
        "approved",
        ".py",
    ),
]


def rows(command):
    """A row of the table for each case: its recordings, what was expected, what came, a verdict."""
    folder = material("replies")
    for case in [*CASES, discourse_posts(folder)]:
        named = [each for each in case.routes.values() if not isinstance(each, Reply)]
        files = [each if isinstance(each, str) else each[1] for each in named]
        answer = replay(command, case, folder)
        got, text = outcome(case, answer), "\n".join(strings(answer))
        missing = [word for word in case.words if word not in text]
        fault = "wrong outcome" if got != case.expected else missing and f"lacks {missing}"
        yield ", ".join(files), case.expected, got, fault or "ok"


def replay(command, case, folder):
    def served(recording):
        if isinstance(recording, Reply):
            return recording
        status, name = (200, recording) if isinstance(recording, str) else recording
        path = folder / name
        return Reply(read(path), status, MEDIA_TYPES.get(path.suffix, "text/plain"))

    routes = {path: served(recording) for path, recording in case.routes.items()}
    with Site(routes) as site, tempfile.TemporaryDirectory() as home:
        variables = {f"{case.service.upper()}_BASE_URL": site.url, **case.variables}
        if case.url:
            arguments = ["fetch", case.url.format(site=site.url), "--max-length", 100_000]
        else:
            arguments = ["search", "example", "--max-results", 20]
            variables["SEARCH_PROVIDERS"] = case.service
        env = environment(home, ENABLE_BROWSER="false", **variables)
        return json.loads(run(*arguments, "--json", env=env, command=command).stdout)


def outcome(case, answer):
    if case.url is None:
        return f"{answer['attempts'][0]['outcome']} {len(answer.get('results', ()))}"
    if "error" in answer:
        return "error"
    return "read" if answer["via"] == case.service else f"read by {answer['via']}"


def strings(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings(each)
    else:
        yield str(value)

import json

import pytest

from local_websearch import Source
from local_websearch.testing import build
from local_websearch_plugins.extractors.blocks import Blocks
from tests.support.pages import PROSE

BLOCKS = build(Blocks)
MENU = "".join(f'<div class="m{n}"><a href="/{n}">Section {n}</a></div>' for n in range(20))
POSTS = [("ada", f"My pump stops. {PROSE}"), ("Bo Li", f"Clean it. {PROSE}"), ("cy_9", "Thanks")]


def read(body, path="/forum/pump", head=""):
    html = f"<title>Pump</title>{head}<div class=top>{MENU}</div><main><h1>Pump</h1>{body}</main>"
    return BLOCKS.extract(
        Source(url=f"https://a.example{path}", body=html.encode(), charset="utf-8")
    )


def paragraphs(body, **where):
    return (
        read(body, **where)
        .content.replace(f" {PROSE}".rstrip(), "")
        .removeprefix("# Pump\n\n")
        .split("\n\n")
    )


@pytest.mark.parametrize(
    "post",
    [
        (
            "<article class=message data-author='{name}'><div class=side>Joined 2 Jan 2011</div>"
            "<time>{date}</time><div class=wrap>{text}</div>"
            "<aside class=signature><div class=wrap>My boat is the slowest one on the river,"
            " and the happiest, as all who know her say.</div></aside>"
            "<a href=/reply>Reply</a></article>"
        ),
        (
            "<div class=post><dl><dt><b>{name}</b><dd>Registered: 2011-01-02<dd>Posts: 9</dl>"
            "<div class=head>{date}</div><div class=msg><p>{text}</div></div>"
        ),
        "<div class=row><p>{name} · {date}</p><div class=body><p>{text}</div></div>",
        (
            "<table class=post><tr><td class=who><a href='/member.php?u=1'>{name}</a><td>{date}"
            "<tr><td colspan=2><blockquote class=text>{text}</blockquote></table>"
        ),
        "<div class=head><a href=/u/x>{name}</a> on {date}</div><div class=body>{text}</div>",
        (
            "<div class=post><div class=text>{text}</div><div class=foot>{date} by "
            "<span itemprop=author><span itemprop=name>{name}</span></span></div></div>"
        ),
        (
            "<table><tr><td>{date}<tr><td><a class=bigusername>{name}</a><td><div id=msg_{date[0]}>"
            "{text}</div></table>"
        ),
        "<x-post author='{name}'><time>{date}</time><div class=md><p>{text}</div></x-post>",
    ],
)
def test_each_post_stands_under_its_author_and_date(post):
    days = [f"{day} May 2026" for day in (3, 4, 5)]
    pairs = zip(POSTS, days, strict=True)
    body = "".join(post.format(name=name, text=text, date=day) for (name, text), day in pairs)
    assert paragraphs(f"<div class=thread>{body}</div>") == [
        *("## ada · 3 May 2026", "My pump stops."),
        *("## Bo Li · 4 May 2026", "Clean it."),
        *("## cy_9 · 5 May 2026", "Thanks"),
    ]


def comment(name, text, replies=""):
    return (
        f"<li class=comment id={name}><div class=own><a href=/u/{name}>{name}</a>"
        "<time datetime=2026-05-03T10:00>2 days ago</time> <span class=score>4 points</span>"
        f"<div class=text>{text}</div></div><ul>{replies}</ul></li>"
    )


def test_replies_are_nested_and_quotations_quoted():
    deep = comment("cy", "<pre>pump --on</pre>")
    reply = comment("bo", f"<blockquote>It stops.</blockquote><p>Clean it. {PROSE}", deep)
    last = comment("di", f"<h2>Solved</h2><p>It runs. {PROSE}")
    body = f"<ul>{comment('ada', f'<p>It stops. {PROSE}', reply)}{last}</ul>"
    assert paragraphs(body, path="/s/1") == [
        *("## ada · 2026-05-03 · 4 points", "It stops."),
        *("- **bo · 2026-05-03 · 4 points:**", "  > It stops.", "  Clean it."),
        *("  - **cy · 2026-05-03 · 4 points:**", "    ```\n    pump --on\n    ```"),
        *("## di · 2026-05-03 · 4 points", "### Solved", "It runs."),
    ]
    document = read(body, path="/s/1")
    assert document.content[document.anchors["di"] :].startswith("## di")


def test_an_answer_has_its_votes_its_mark_and_its_comments():
    post = (
        "<div class='post {mark}'><div class=vote-count>{votes}</div>"
        "<div class=prose><p>{text}</div>"
        "<div class=card><div>edited 9 May 2026</div><div><a href=/users/1/ed>ed</a></div></div>"
        "<div class=card><div>asked 3 May 2026</div><div><a href=/users/2/x>{name}</a></div>"
        "<span class=reputation-score>900</span></div><ul>{comments}</ul></div>"
    )
    remark = "<li class=comment><div>Which one?</div><div><a href=/users/3/di>di</a></div>"
    remark += "<div>Commented 4 May 2026</div>"
    question = post.format(mark="", votes=2, text=POSTS[0][1], name="ada", comments=remark)
    answer = post.format(mark="accepted", votes=1, text=POSTS[1][1], name="bo", comments="")
    assert paragraphs(f"{question}<div>{answer}</div>", path="/questions/1") == [
        *("## ada · 3 May 2026 · 2 votes", "My pump stops.", "- **di · 4 May 2026:** Which one?"),
        *("## bo · 3 May 2026 · 1 vote · accepted answer", "Clean it."),
    ]


def test_declared_data_names_the_authors_that_markup_does_not():
    (first, question), (second, answer) = POSTS[:2]
    accepted = {"text": f"<p>{answer}", "author": {"name": second}, "upvoteCount": 7}
    asked = {
        "text": question,
        "author": first,
        "dateCreated": "2026-05-03",
        "acceptedAnswer": accepted,
    }
    data = json.dumps({"@type": "QAPage", "mainEntity": asked})
    body = f"<div class=x><p>{question}</div><div class=x><p>{answer}</div>"
    assert paragraphs(
        body, path="/1", head=f"<script type=application/ld+json>{data}</script>"
    ) == [
        *("## ada · 2026-05-03", "My pump stops."),
        *("## Bo Li · 7 votes · accepted answer", "Clean it."),
    ]


def test_a_list_of_teasers_is_no_thread():
    card = (
        "<div class=topic><h2><a href=/t/{0}>How to mend pump number {0}</a></h2>"
        f"<a href=/u/ada>ada</a> 3 May 2026<div class=excerpt>{PROSE}</div></div>"
    )
    content = read("".join(map(card.format, "123")), path="/forum").content
    assert (content.count("How to mend"), "## ada" in content) == (3, False)


def test_an_opening_post_that_is_marked_up_apart_has_its_author_too():
    first = f"<ul><li><a href=/u/ada>ada</a><div class=question><p>It stops. {PROSE}</div></ul>"
    reply = "<div class=reply><a href=/u/{0}>{0}</a><div class=text><p>Try {0}. {1}</div></div>"
    replies = reply.format("bo", PROSE) + reply.format("cy", PROSE)
    written = paragraphs(f"{first}<div>{replies}</div>")
    assert written == ["## ada", "It stops.", "## bo", "Try bo.", "## cy", "Try cy."]


@pytest.mark.parametrize(
    "mark",
    [
        "<span class=reply-to>Replying to <a class=username href=/u/x>Bo Li</a></span>",
        "<span>In reply to <a class=username href=/u/x>Bo Li</a></span>",
        "<div>Replying to @Bo Li</div>",
    ],
)
def test_a_reply_that_is_not_nested_names_whom_it_answers(mark):
    body = "".join(
        f"<div class=post><div class=meta>{mark if name == 'cy_9' else ''} "
        f"<a class=username href=/u/y>{name}</a> <time>3 May 2026</time></div>"
        f"<div class=body><p>{text}</div></div>"
        for name, text in POSTS
    )
    assert paragraphs(f"<div class=thread>{body}</div>")[::2] == [
        "## ada · 3 May 2026",
        "## Bo Li · 3 May 2026",
        "## cy_9 · 3 May 2026 · replying to Bo Li",
    ]

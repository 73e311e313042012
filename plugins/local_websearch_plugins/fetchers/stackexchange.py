"""A Stack Exchange question with its answers by votes, from the API."""

import asyncio
import html
import re
import time
from collections.abc import Callable
from types import MappingProxyType

from local_websearch import Context, Document, Fetcher, Request, hookimpl
from local_websearch_plugins.fetchers.thread import Post, facts, thread
from local_websearch_plugins.shared.services import IDENTITY, Record, counted

_ORIGIN = "https://api.stackexchange.com"
_URL = re.compile(
    r"https?://(?:www\.)?(?P<host>(?:[a-z0-9]+\.){0,2}"
    r"(?:(?:stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net))"
    r"/(?:q(?:uestions)?/(?P<question>\d{1,10})(?:/[^/?]*/(?P<linked>\d{1,10}))?"
    r"|a(?:nswers)?/(?P<answer>\d{1,10}))(?:[/?].*)?",
    re.IGNORECASE | re.ASCII,
)
_MOST_ANSWERS = 100


class StackExchange(Fetcher):
    name = "stackexchange"
    origins = MappingProxyType({"STACKEXCHANGE_BASE_URL": _ORIGIN})

    def __init__(self, context: Context, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(context)
        self._clock = clock
        self._quiet_until = 0.0

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match or self._clock() < self._quiet_until:
            return None
        site = match["host"].lower().removesuffix(".stackexchange.com").removesuffix(".com")
        number = match["question"]
        if match["answer"]:
            found = await self._items(f"answers/{match['answer']}", site)
            if not found:
                return None
            number = str(found[0].number("question_id"))
        found = await self._items(f"questions/{number}", site)
        if not found:
            return None
        order = {"sort": "votes", "order": "desc", "pagesize": str(_MOST_ANSWERS)}
        answered = found[0].number("answer_count") or "answer_count" not in found[0]
        answers = (
            await self._items(f"questions/{number}/answers", site, **order) if answered else []
        )
        linked = int(match["answer"] or match["linked"] or 0)
        return await asyncio.to_thread(_document, found[0], answers, linked, url)

    async def _items(self, path: str, site: str, **params: str) -> list[Record]:
        params = {"site": site, "filter": "withbody", **params}
        request = Request(url=f"{_ORIGIN}/2.3/{path}", params=params, headers=IDENTITY)
        response = await self.context.http.send(request)
        response.raise_for_status()
        reply = Record(response.json())
        self._quiet_until = max(self._quiet_until, self._clock() + reply.number("backoff"))
        return [Record(item) for item in reply.values("items")]


def _document(question: Record, answers: list[Record], linked: int, url: str) -> Document:
    total = max(question.number("answer_count"), len(answers))
    closed = question.text("closed_reason")
    summary = facts(
        f"Question by {_byline(question)}",
        counted(total, "answer"),
        " ".join(f"[{tag}]" for tag in question.values("tags")),
        closed and f"closed: {html.unescape(closed)}",
    )
    notes = ["Comments are left out."]
    if total > len(answers):
        notes.append(f"These are the top {len(answers)} of {total} answers.")
    ranked = sorted(answers, key=lambda answer: answer.number("score"), reverse=True)
    return thread(
        title=html.unescape(question.text("title")),
        opening=f"{summary}\n\n{_body(question, url)}",
        posts=(_post(answer, linked, url) for answer in ranked),
        published=question.epoch_date("creation_date"),
        notes=notes,
    )


def _post(answer: Record, linked: int, url: str) -> Post:
    number = answer.number("answer_id")
    kind = "Accepted answer" if answer.number("is_accepted") else "Answer"
    return Post(
        heading=facts(f"{kind} by {_byline(answer)}", 0 < linked == number and "the one linked to"),
        body=_body(answer, url),
        anchors=(str(number), f"answer-{number}"),
    )


def _byline(post: Record) -> str:
    name = html.unescape(post.child("owner").text("display_name")) or "a deleted user"
    return facts(name, f"score {post.number('score')}", post.epoch_date("creation_date"))


def _body(post: Record, url: str) -> str:
    from local_websearch_plugins.shared.webpage.fragments import to_markdown

    return to_markdown(post.text("body"), url)[0]


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [StackExchange]

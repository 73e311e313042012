"""A Stack Exchange question with its answers by votes, from the API."""

import html
import re
import time
from collections.abc import Callable
from types import MappingProxyType

from local_websearch import Context, Document, Fetcher, UnrecognisedError, WebSearchError, hookimpl
from local_websearch_plugins.fetchers.layout import Post, body_of, facts, thread
from local_websearch_plugins.shared import stackexchange_api
from local_websearch_plugins.shared.services import Record, cause_of, counted

_URL = re.compile(
    r"https?://(?:www\.)?(?P<host>(?:[a-z0-9]+\.){0,2}"
    r"(?:(?:stackoverflow|stackexchange|superuser|serverfault|askubuntu|stackapps)\.com"
    r"|mathoverflow\.net))"
    r"/(?:q(?:uestions)?/(?P<question>\d{1,10})(?:/[^/?]*/(?P<linked>\d{1,10}))?"
    r"|a(?:nswers)?/(?P<answer>\d{1,10}))(?:[/?].*)?",
    re.IGNORECASE | re.ASCII,
)
_MOST_ANSWERS = 100  # The API's largest page.


class StackExchange(Fetcher):
    name = "stackexchange"
    settings = (stackexchange_api.KEY,)
    origins = MappingProxyType({"STACKEXCHANGE_BASE_URL": stackexchange_api.ORIGIN})
    example = "https://stackoverflow.com/questions/231767"

    def __init__(self, context: Context, clock: Callable[[], float] = time.monotonic) -> None:
        super().__init__(context)
        self._api = stackexchange_api.Api(context, clock)

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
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
        question, answers, failure = found[0], [], ""
        if not (question.text("title") and question.text("body")):
            raise UnrecognisedError("the API's reply is not a question")
        if question.number("answer_count") or "answer_count" not in question:
            order = {"sort": "votes", "order": "desc", "pagesize": str(_MOST_ANSWERS)}
            try:
                answers = await self._items(f"questions/{number}/answers", site, **order)
            except WebSearchError as error:  # The site's pages refuse most clients: keep this much.
                failure = cause_of(error)
        linked = int(match["answer"] or match["linked"] or 0)
        return await self.context.workers.run(_document, question, answers, failure, linked, url)

    async def _items(self, path: str, site: str, **params: str) -> list[Record]:
        response = await self.context.http.send(self._api.request(path, site, params))
        self._api.check_status(response)
        return self._api.read(response).required("items")


def _document(
    question: Record, answers: list[Record], failure: str, linked: int, url: str
) -> Document:
    answers = [answer for answer in answers if answer.text("body")]
    total = max(question.number("answer_count"), len(answers))
    closed = question.text("closed_reason")
    summary = facts(
        f"Question by {_byline(question)}",
        counted(total, "answer"),
        " ".join(f"[{tag}]" for tag in question.values("tags")),
        closed and f"closed: {html.unescape(closed)}",
    )
    notes = ["Comments are left out."]
    if failure:
        notes.append(f"The answers could not be read: {failure}.")
    elif total > len(answers):
        notes.append(f"These are the top {len(answers)} of {total} answers.")
    ranked = sorted(answers, key=lambda answer: answer.number("score"), reverse=True)
    return thread(
        title=html.unescape(question.text("title")),
        opening=f"{summary}\n\n{body_of(question.text('body'), url)}",
        posts=(_post(answer, linked, url) for answer in ranked),
        published=question.epoch_date("creation_date"),
        notes=notes,
        complete=not failure and total == len(answers),
    )


def _post(answer: Record, linked: int, url: str) -> Post:
    number = answer.number("answer_id")
    kind = "Accepted answer" if answer.number("is_accepted") else "Answer"
    return Post(
        heading=facts(f"{kind} by {_byline(answer)}", 0 < linked == number and "the one linked to"),
        body=body_of(answer.text("body"), url),
        anchors=(str(number), f"answer-{number}"),
    )


def _byline(post: Record) -> str:
    name = html.unescape(post.child("owner").text("display_name")) or "a deleted user"
    return facts(name, f"score {post.number('score')}", post.epoch_date("creation_date"))


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [StackExchange]

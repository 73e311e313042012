"""An issue or a pull request with its comments, in the order they were written."""

import asyncio
import re
from dataclasses import dataclass

from local_websearch import Document, Http, Request, Response, UnrecognisedError, WebSearchError
from local_websearch_plugins.fetchers.thread import Post, facts, thread
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import IDENTITY, Record, counted

ORIGIN = "https://api.github.com"

_PAGE_SIZE = 100
# Without a token the API allows 60 requests an hour.
_MOST_PAGES = 3
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")
# GitHub does not show HTML comments, such as a template's instructions, except in code.
_CODE_OR_COMMENT = re.compile(
    r"(?P<code>(?P<fence>`{3,}+|~{3,}+).*?(?:(?P=fence)|\Z)|`[^`\n]*+`)"
    r"|<!--(?:(?!<!--).)*?-->\n?",
    re.DOTALL,
)


@dataclass(frozen=True)
class _Kind:
    noun: str
    path: str
    anchor: str


_COMMENTS = _Kind("comment", "issues/{}/comments", "issuecomment-")
_REVIEWS = _Kind("review", "pulls/{}/reviews", "pullrequestreview-")
_CODE_COMMENTS = _Kind("code comment", "pulls/{}/comments", "discussion_r")


async def read(http: Http, repository: str, number: str) -> Document:
    issue = Record((await _get(http, f"{repository}/issues/{number}")).json())
    if not issue.text("title"):
        raise UnrecognisedError("the API's reply is not an issue")
    kinds = [_COMMENTS] if issue.number("comments") else []
    if "pull_request" in issue:
        kinds += (_REVIEWS, _CODE_COMMENTS)
    listings = await asyncio.gather(
        *(_list(http, f"{repository}/{kind.path.format(number)}") for kind in kinds)
    )
    replies: list[tuple[Record, _Kind]] = []
    notes = []
    for kind, (records, complete) in zip(kinds, listings, strict=True):
        replies += ((record, kind) for record in records if _says_something(record))
        missing = issue.number("comments") - len(records) if kind is _COMMENTS else 0
        if missing > 0:
            notes.append(f"Left out: the last {counted(missing, 'comment')}.")
        elif not complete and kind is not _COMMENTS:
            notes.append(f"Some {kind.noun}s may be left out.")
    replies.sort(key=lambda reply: _written(reply[0]))
    return await asyncio.to_thread(
        lambda: thread(
            title=f"{issue.text('title')} ({repository}#{number})",
            opening=f"{_summary(issue)}\n\n{_body(issue)}",
            posts=(_post(record, kind) for record, kind in replies),
            published=iso_date(_written(issue)),
            notes=notes,
        )
    )


async def _get(http: Http, path: str, **params: str) -> Response:
    headers = {**IDENTITY, "Accept": "application/vnd.github+json"}
    response = await http.send(
        Request(url=f"{ORIGIN}/repos/{path}", params=params, headers=headers)
    )
    response.raise_for_status()
    return response


async def _list(http: Http, path: str) -> tuple[list[Record], bool]:
    """The records that could be had, and whether they are all."""
    records: list[Record] = []
    for page in range(1, _MOST_PAGES + 1):
        try:
            response = await _get(http, path, per_page=str(_PAGE_SIZE), page=str(page))
            items = response.json()
        except WebSearchError:
            break
        if not isinstance(items, list):
            break
        records += map(Record, items)
        if 'rel="next"' not in response.headers.get("link", ""):
            return records, True
    return records, False


def _summary(issue: Record) -> str:
    kind = "Pull request" if "pull_request" in issue else "Issue"
    state = "merged" if "merged_at" in issue.child("pull_request") else issue.text("state")
    if reason := issue.text("state_reason"):
        state += f" ({reason.replace('_', ' ')})"
    labels = ", ".join(Record(label).text("name") for label in issue.values("labels"))
    return facts(
        f"{kind} by {_author(issue)}", _written(issue)[:10], state, labels and f"labels: {labels}"
    )


def _says_something(record: Record) -> bool:
    """A review that only holds code comments has no words or verdict of its own."""
    return bool(record.text("body")) or record.text("state") in ("APPROVED", "CHANGES_REQUESTED")


def _post(record: Record, kind: _Kind) -> Post:
    line = record.number("line") or record.number("original_line")
    place = record.text("path") + (f":{line}" if line else "")
    verdict = record.text("state").replace("_", " ").lower()
    return Post(
        heading=facts(_author(record), _written(record)[:10], verdict, place),
        body=_body(record),
        anchors=(f"{kind.anchor}{record.number('id')}",),
    )


def _author(record: Record) -> str:
    role = record.text("author_association")
    name = record.child("user").text("login") or "ghost"
    return f"{name} ({role.lower()})" if role in _MAINTAINERS else name


def _written(record: Record) -> str:
    return record.text("created_at") or record.text("submitted_at")


def _body(record: Record) -> str:
    text = record.text("body").replace("\r\n", "\n")
    return _CODE_OR_COMMENT.sub(lambda match: match["code"] or "", text).strip("\n")

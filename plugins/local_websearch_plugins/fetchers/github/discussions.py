"""An issue or a pull request with its comments, in the order they were written."""

import asyncio
from dataclasses import dataclass

from local_websearch import Context, Document, Response, UnrecognisedError, WebSearchError
from local_websearch_plugins.fetchers.layout import Post, facts, thread
from local_websearch_plugins.shared import github_api
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Record, cause_of, counted

_PAGE_SIZE = 100  # The API's largest.
_MOST_PAGES = 3  # Without a token the API allows 60 requests an hour.
_MAINTAINERS = ("OWNER", "MEMBER", "COLLABORATOR")


@dataclass(frozen=True)
class _Kind:
    noun: str
    path: str
    anchor: str


_COMMENTS = _Kind("comment", "issues/{}/comments", "issuecomment-")
_REVIEWS = _Kind("review", "pulls/{}/reviews", "pullrequestreview-")
_CODE_COMMENTS = _Kind("code comment", "pulls/{}/comments", "discussion_r")


@dataclass(frozen=True)
class _Listing:
    kind: _Kind
    records: list[Record]
    complete: bool
    failure: str = ""


async def read(context: Context, repository: str, number: str) -> Document:
    issue = Record((await _get(context, f"{repository}/issues/{number}")).json())
    if not issue.text("title"):
        raise UnrecognisedError("the API's reply is not an issue")
    kinds = [_COMMENTS] if issue.number("comments") else []
    if "pull_request" in issue:
        kinds += (_REVIEWS, _CODE_COMMENTS)
    listings = await asyncio.gather(
        *(_list(context, kind, f"{repository}/{kind.path.format(number)}") for kind in kinds)
    )
    return await context.workers.run(_document, issue, listings, f"{repository}#{number}")


async def _get(context: Context, path: str, **params: str) -> Response:
    response = await context.http.send(github_api.request(context, f"repos/{path}", params))
    github_api.check_quota(context, response)
    response.raise_for_status()
    return response


async def _list(context: Context, kind: _Kind, path: str) -> _Listing:
    """The records that could be had."""
    records: list[Record] = []
    for page in range(1, _MOST_PAGES + 1):
        try:
            response = await _get(context, path, per_page=str(_PAGE_SIZE), page=str(page))
            if not isinstance(items := response.json(), list):
                raise UnrecognisedError("the API's reply is not a list")
        except WebSearchError as error:
            return _Listing(kind, records, complete=False, failure=cause_of(error))
        records += map(Record, items)
        if 'rel="next"' not in response.headers.get("link", ""):
            return _Listing(kind, records, complete=True)
    return _Listing(kind, records, complete=False)


def _document(issue: Record, listings: list[_Listing], reference: str) -> Document:
    replies = [(record, each.kind) for each in listings for record in each.records]
    replies.sort(key=lambda reply: _written(reply[0]))
    notes = [note for listing in listings if (note := _left_out(issue, listing))]
    return thread(
        title=f"{issue.text('title')} ({reference})",
        opening=f"{_summary(issue)}\n\n{_body(issue)}",
        posts=(_post(record, kind) for record, kind in replies if _says_something(record)),
        published=iso_date(_written(issue)),
        notes=notes,
        complete=not notes,
    )


def _left_out(issue: Record, listing: _Listing) -> str | None:
    cause = f" ({listing.failure})" if listing.failure else ""
    if listing.kind != _COMMENTS:
        return None if listing.complete else f"Some {listing.kind.noun}s may be left out{cause}."
    missing = issue.number("comments") - len(listing.records)
    return f"Left out: the last {counted(missing, 'comment')}{cause}." if missing > 0 else None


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
    from local_websearch_plugins.shared.webpage.in_markdown import visible_markdown

    return visible_markdown(record.text("body").replace("\r\n", "\n")).strip("\n")

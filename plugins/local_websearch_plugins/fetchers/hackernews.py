"""A Hacker News thread with its replies nested, from Algolia's API."""

import re
from collections.abc import Iterator
from types import MappingProxyType

from local_websearch import Document, Fetcher, Heading, Request, UnrecognisedError, hookimpl
from local_websearch_plugins.fetchers.layout import body_of, facts
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Record, check_throttling, counted

_ORIGIN = "https://hn.algolia.com"
_ITEM = "https://news.ycombinator.com/item?id="
_URL = re.compile(
    r"https?://news\.ycombinator\.com/item\?(?:[^#]*?&)?id=(\d{1,12})(?:[&#].*)?",
    re.IGNORECASE | re.ASCII,
)
_DEEPEST_INDENT = 8  # Deeper replies name their parent instead, since each level costs tokens.
_ORDER = "Comments are in the order written, not as the site ranks them."


class HackerNews(Fetcher):
    name = "hackernews"
    origins = MappingProxyType({"HACKERNEWS_BASE_URL": _ORIGIN})
    example = f"{_ITEM}8863"

    async def fetch(self, url: str) -> Document | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        response = await self.context.http.send(Request(url=f"{_ORIGIN}/api/v1/items/{match[1]}"))
        check_throttling(response)
        return await self.context.workers.run(_document, response.text, url)


def _document(reply: str, url: str) -> Document:
    item = Record.of_json(reply)
    if "children" not in item or not (item.text("title") or item.text("text") or _replies(item)):
        raise UnrecognisedError("the API's reply is not a whole thread")
    comments = list(_walk(item))
    count = sum(bool(comment.text("text")) for comment, _, _ in comments)
    pieces = [_opening(item, count, url)]
    offset, outline, anchors = len(pieces[0]) + 2, [], {}
    for comment, parent, depth in comments:
        byline = facts(_author(comment), comment.text("created_at")[:10])
        body = body_of(comment.text("text"), url)
        if depth == 0:
            outline.append(Heading(title=byline, level=2, start_index=offset))
            pieces.append(f"## {byline}\n\n{body}".rstrip())
        else:
            to = f" (to {_author(parent)})" if depth > _DEEPEST_INDENT else ""
            pieces.append(_list_item(f"{_author(comment)}{to}", body, min(depth, _DEEPEST_INDENT)))
        anchors[str(comment.number("id"))] = offset
        offset += len(pieces[-1]) + 2
    return Document(
        content="\n\n".join(pieces),
        title=item.text("title") or f"Comment by {_author(item)}",
        published=iso_date(item.text("created_at")),
        anchors=anchors,
        outline=tuple(outline),
        notes=(_ORDER,) if len(outline) > 1 else (),
    )


def _opening(item: Record, comments: int, url: str) -> str:
    summary = facts(
        f"{'Story' if item.text('title') else 'Comment'} by {_author(item)}",
        item.text("created_at")[:10],
        "points" in item and counted(item.number("points"), "point"),
        counted(comments, "comment"),
    )
    story = item.number("story_id")
    link = f"In the thread {_ITEM}{story}" if story not in (0, item.number("id")) else ""
    parts = summary, item.text("url") or link, body_of(item.text("text"), url)
    return "\n\n".join(filter(None, parts))


def _walk(item: Record) -> Iterator[tuple[Record, Record, int]]:
    """Each comment with its parent and depth. A deleted one stays only if it has replies."""
    waiting = [(reply, item, 0) for reply in reversed(_replies(item))]
    while waiting:
        comment, _, depth = entry = waiting.pop()
        replies = _replies(comment)
        if replies or comment.text("text"):
            yield entry
        waiting += ((reply, comment, depth + 1) for reply in reversed(replies))


def _replies(item: Record) -> list[Record]:
    return sorted(item.records("children"), key=lambda reply: reply.text("created_at"))


def _list_item(author: str, body: str, depth: int) -> str:
    indent = "  " * (depth - 1)
    gap = "\n\n" if body.startswith(("```", ">", "\\>")) else " "
    first, *rest = f"- **{author}:**{gap}{body}".rstrip().split("\n")
    return "\n".join([indent + first, *(line and f"{indent}  {line}" for line in rest)])


def _author(item: Record) -> str:
    return item.text("author") or "[deleted]"


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [HackerNews]

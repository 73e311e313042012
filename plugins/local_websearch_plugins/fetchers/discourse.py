"""A topic on any Discourse forum, from its JSON: the page itself stops after 20 posts."""

import asyncio
import re
from dataclasses import dataclass, replace

from local_websearch import (
    Document,
    Fetcher,
    GuardError,
    LimitError,
    Request,
    Response,
    WebSearchError,
    hookimpl,
)
from local_websearch_plugins.fetchers.layout import Post, body_of, facts, thread
from local_websearch_plugins.shared.dates import iso_date
from local_websearch_plugins.shared.services import Record, cause_of, check_throttling, counted

# A forum may live in a folder. A slug is never all digits.
_URL = re.compile(
    r"(?P<forum>https?://[^/?#]+(?:/[\w-]+)??)/t/(?:(?!\d+(?:[/?#]|$))[^/?#]+/)?(?P<topic>\d{1,10})"
    r"(?:/(?P<post>\d{1,6})|/last)?/?(?:\?(?:(?:[^#]*?&)?page=(?P<page>\d{1,5})\b)?.*)?",
    re.ASCII,
)
_JSON = {"Accept": "application/json"}
_BATCH = 20  # As many posts as the forum's own pages ask for at once.
_MOST_POSTS = 400  # 20 requests, well under its default limit of 50 in 10 s.
# Together under the 15 s that the host gives a fast path, so that what has arrived is not lost.
_TOPIC_SECONDS, _POSTS_SECONDS = 5, 7


@dataclass(frozen=True)
class _Reading:
    topic: Record
    address: str
    posts: list[Record]
    total: int
    more_follow: bool
    failure: str


class Discourse(Fetcher):
    name = "discourse"
    example = "https://meta.discourse.org/t/discourse-api-documentation/22706"

    async def fetch(self, url: str) -> Document | Response | None:
        match = _URL.fullmatch(url)
        if not match:
            return None
        address = f"{match['forum']}/t/{match['topic']}"
        request = Request(url=f"{address}.json", headers=_JSON, timeout=_TOPIC_SECONDS)
        try:
            response = await self.context.http.send(request)
        except (GuardError, LimitError):  # These would end the fetch of what may be no forum.
            return None
        if response.status == 429:  # It is the same site, so the page is not asked for next.
            return replace(response, url=url)
        if response.status not in (400, 404, 410):  # What a site that is no forum may well say.
            response.raise_for_status()
        if b'"post_stream"' not in response.body:
            return None
        topic = Record(response.json())
        posts = {post.number("id"): post for post in topic.child("post_stream").required("posts")}
        stream = [each for each in topic.child("post_stream").values("stream") if type(each) is int]
        stream = stream or list(posts)
        linked = int(match["post"] or 0) or (int(match["page"] or 1) - 1) * _BATCH + 1
        wanted = _window(stream, linked, topic.number("highest_post_number"))
        failure = await self._add_posts(address, wanted, posts)
        found = [posts[each] for each in wanted if each in posts]
        total = max(len(stream), topic.number("posts_count"))
        more_follow = bool(found) and found[-1].number("id") != stream[-1]
        reading = _Reading(topic, address, found, total, more_follow, failure)
        return await self.context.workers.run(_document, reading, int(match["post"] or 0))

    async def _add_posts(self, address: str, wanted: list[int], posts: dict[int, Record]) -> str:
        """Download those not yet in `posts`. Returns why that stopped early, if it did."""
        missing = [each for each in wanted if each not in posts]
        try:
            async with asyncio.timeout(_POSTS_SECONDS):
                for start in range(0, len(missing), _BATCH):
                    ids = "&".join(f"post_ids%5B%5D={n}" for n in missing[start : start + _BATCH])
                    request = Request(url=f"{address}/posts.json?{ids}", headers=_JSON)
                    response = await self.context.http.send(request)
                    check_throttling(response)
                    batch = Record(response.json()).child("post_stream").required("posts")
                    posts |= {post.number("id"): post for post in batch}
        except TimeoutError:
            return "the forum was too slow"
        except WebSearchError as error:
            return cause_of(error)
        return ""


def _window(stream: list[int], linked: int, highest_number: int) -> list[int]:
    """The ids to read: all, or else the opening post and a run from the linked one."""
    if len(stream) <= _MOST_POSTS:
        return stream
    # Deleted posts leave gaps in the numbers, all of which may lie before the linked post.
    gaps = min(max(0, highest_number - len(stream)), _MOST_POSTS // 2)
    start = min(max(1, linked - 1 - gaps), len(stream) - 1)
    return [stream[0], *stream[start : start + _MOST_POSTS - 1]]


def _document(reading: _Reading, linked: int) -> Document:
    topic, address = reading.topic, reading.address
    posts = [post for post in reading.posts if post.text("cooked")]
    if not (posts and topic.text("title")):
        raise WebSearchError("the forum's reply has no title or no posts")
    first, *replies = posts
    state = "closed" if topic.flag("closed") else ""
    summary = facts(f"Topic by {_byline(first)}", counted(reading.total, "post"), state)
    notes = []
    if len(reading.posts) < reading.total:
        cause = f" ({reading.failure})" if reading.failure else ""
        notes.append(f"These are {len(reading.posts):,} of {reading.total:,} posts{cause}.")
        if reading.more_follow:
            following = reading.posts[-1].number("post_number") + 1
            notes.append(f"For later ones, fetch {address}/{following}")
    return thread(
        title=topic.text("title"),
        opening=f"{summary}\n\n{body_of(first.text('cooked'), address)}",
        posts=(_post(post, linked, address) for post in replies),
        published=iso_date(topic.text("created_at")),
        notes=notes,
        complete=not notes,
    )


def _post(post: Record, linked: int, address: str) -> Post:
    number, parent = post.number("post_number"), post.number("reply_to_post_number")
    return Post(
        heading=facts(
            f"Post {number} by {_byline(post)}",
            parent and f"reply to {parent}",
            post.flag("accepted_answer") and "accepted answer",
            number == linked and "the one linked to",
        ),
        body=body_of(post.text("cooked"), address),
        anchors=(f"post_{number}",),
    )


def _byline(post: Record) -> str:
    name = post.text("username") or "a deleted user"
    return facts(f"{name} (staff)" if post.flag("staff") else name, post.text("created_at")[:10])


@hookimpl
def register_fetchers() -> list[type[Fetcher]]:
    return [Discourse]

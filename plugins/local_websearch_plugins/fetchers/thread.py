"""Lays out a discussion: an opening post, then each reply under a heading of ours."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

from local_websearch import Document, Heading


@dataclass(frozen=True, kw_only=True)
class Post:
    heading: str
    body: str
    anchors: tuple[str, ...] = ()
    """The fragments by which the site links to it."""


def thread(
    *,
    title: str,
    opening: str,
    posts: Iterable[Post],
    published: date | None,
    notes: Iterable[str],
) -> Document:
    """The outline lists the replies alone, whatever headings their authors wrote."""
    pieces = [opening.rstrip()]
    offset = len(pieces[0]) + 2
    outline, anchors = [], {}
    for post in posts:
        outline.append(Heading(title=post.heading, level=2, start_index=offset))
        anchors.update(dict.fromkeys(post.anchors, offset))
        pieces.append(f"## {post.heading}\n\n{post.body}".rstrip())
        offset += len(pieces[-1]) + 2
    return Document(
        content="\n\n".join(pieces),
        title=title,
        published=published,
        anchors=anchors,
        outline=tuple(outline) or None,
        notes=tuple(notes),
    )


def facts(*known: object) -> str:
    """One line of whatever is known."""
    return " ".join(" · ".join(str(each) for each in known if each).split())

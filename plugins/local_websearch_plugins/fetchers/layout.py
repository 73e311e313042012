"""Lays out what an API gives: a discussion with its replies, or a paper's particulars."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from local_websearch import Document, Heading

_MOST_AUTHORS = 50  # Some collaborations list thousands.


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
    complete: bool,
) -> Document:
    """Lays out a discussion.

    The outline lists the replies alone, whatever headings their authors wrote.
    """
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
        complete=complete,
        notes=tuple(notes),
    )


def body_of(html: str, url: str) -> str:
    """A post's HTML as Markdown."""
    from local_websearch_plugins.html.fragments import to_markdown

    return to_markdown(html, url)[0].strip("\n")


def details(known: Mapping[str, object]) -> str:
    """A list of the labelled facts that have a value."""
    return "\n".join(f"- {label}: {value}" for label, value in known.items() if value)


def name_list(authors: Sequence[str]) -> str:
    more = len(authors) - _MOST_AUTHORS
    return ", ".join(authors[:_MOST_AUTHORS]) + (f" and {more:,} more" if more > 0 else "")


def facts(*known: object) -> str:
    """One line of whatever is known."""
    return " ".join(" · ".join(str(each) for each in known if each).split())

"""Reads RSS, Atom and JSON Feed."""

import io
import json
import re
import sys
from dataclasses import dataclass
from datetime import date
from typing import Any

from local_websearch import Document, Source, UnreadableError
from local_websearch_plugins.shared.dates import written_date
from local_websearch_plugins.shared.services import Record
from local_websearch_plugins.shared.urls import file_name, is_web_link, split

MEDIA_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")

_MOST_ENTRIES, _FEED_TITLE, _TITLE, _SUMMARY = 25, 120, 140, 240
"""A headline and two sentences each: a full list is then about one reply of the default length."""
# feedparser is slow, and a podcast's whole archive can run to tens of megabytes.
_PARSED_CHARACTERS = 2_000_000
_MARKUP_CHARACTERS = 10_000
"""Enough markup to hold a summary's text. An entry may carry a whole article."""
_REFERENCE = re.compile(r"&#(?:[xX]([0-9A-Fa-f]{4,20})|([0-9]{5,20}));")
_ROOT = re.compile(r"<(?:rss|(?:\w+:)?feed|rdf:RDF)\b", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class _Words:
    value: str
    is_html: bool = False

    def line(self, base: str, most: int) -> str:
        text = self.value[:_MARKUP_CHARACTERS]
        if self.is_html and ("<" in text or "&" in text):
            from local_websearch_plugins.html.fragments import visible_text

            text = visible_text(text, base)
        elif "<" in text:  # Feeds pass off both HTML and Markdown as plain text.
            from local_websearch_plugins.html.in_markdown import visible_markdown

            text = visible_markdown(text)
        text = " ".join(text.split())
        return text if len(text) <= most else f"{text[: most - 1].rstrip()}…"


@dataclass(frozen=True, kw_only=True)
class _Entry:
    title: _Words
    link: str
    summary: _Words
    day: date | None


def read_feed(source: Source) -> Document:
    is_json = source.text.lstrip().startswith("{")
    title, entries = _from_json(source.text) if is_json else _from_xml(source)
    if not entries:
        raise UnreadableError("the feed has no entries")
    if all(entry.day for entry in entries):
        entries.sort(key=lambda entry: entry.day or date.min, reverse=True)
    notes = []
    is_cut = not is_json and len(source.text) > _PARSED_CHARACTERS
    if is_cut:
        notes.append("The feed is very long, so only its beginning was read.")
    elif len(entries) > _MOST_ENTRIES:
        notes.append(f"{_MOST_ENTRIES} of {len(entries):,} entries are listed; mode=raw has all.")
    listed = enumerate(entries[:_MOST_ENTRIES], 1)
    return Document(
        content="\n\n".join(_item(number, entry, source.url) for number, entry in listed),
        title=title.line(source.url, _FEED_TITLE) or file_name(source.url),
        outline=(),
        complete=not is_cut,
        notes=tuple(notes),
    )


def _item(number: int, entry: _Entry, base: str) -> str:
    title = entry.title.line(base, _TITLE) or "(untitled)"
    link = split(entry.link.strip(), base).geturl() if entry.link.strip() else ""
    summary = entry.summary.line(base, _SUMMARY)
    lines = (
        f"{number}. {title}" + (f" ({entry.day})" if entry.day else ""),
        link if is_web_link(link) else "",
        summary if summary != title else "",
    )
    return "\n   ".join(filter(None, lines))


def _from_json(text: str) -> tuple[_Words, list[_Entry]]:
    try:
        feed = Record(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise UnreadableError("the feed is not valid JSON") from error
    entries = []
    for item in map(Record, feed.values("items")):
        plain = item.text("summary") or item.text("content_text")
        entries.append(
            _Entry(
                title=_Words(value=item.text("title")),
                link=item.text("url") or item.text("external_url"),
                summary=_Words(value=plain or item.text("content_html"), is_html=not plain),
                day=written_date(item.text("date_published") or item.text("date_modified")),
            )
        )
    return _Words(value=feed.text("title")), entries


def _from_xml(source: Source) -> tuple[_Words, list[_Entry]]:
    import feedparser

    root = _ROOT.search(source.text)
    if not root:
        raise UnreadableError("the reply is not a feed")
    # Without its prologue a feed declares no entities. And it goes in as a stream, because
    # feedparser tries a string or bytes as a URL or a file name.
    markup = _REFERENCE.sub(_character, source.text[root.start() : _PARSED_CHARACTERS])
    stream = io.BytesIO(markup.encode(errors="replace"))
    headers = {"content-type": "application/xml; charset=utf-8", "content-location": source.url}
    try:
        parsed = feedparser.parse(
            stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
    except Exception as error:  # On broken markup its lenient parser fails in ways of its own.
        raise UnreadableError("the feed is damaged; mode=raw shows it as it is") from error
    return _words(parsed.feed.get("title_detail")), [_entry(each) for each in parsed.entries]


def _character(reference: re.Match[str]) -> str:
    """Replaces a reference that names no character.

    Some feeds write an emoji as two surrogates, and one such number would cost the feed.
    """
    code = int(reference[1], 16) if reference[1] else int(reference[2])
    return "\ufffd" if 0xD800 <= code <= 0xDFFF or code > sys.maxunicode else reference[0]


def _entry(item: Any) -> _Entry:
    # feedparser's own reading fills in what it cannot parse from today's date.
    stamps = map(dict(item).get, ("published", "updated", "created"))
    enclosure: Any = next(iter(item.get("enclosures", ())), {})
    content = next(iter(item.get("content", ())), None)
    return _Entry(
        title=_words(item.get("title_detail")),
        link=item.get("link") or enclosure.get("href", ""),
        summary=_words(item.get("summary_detail") or content),
        day=next(filter(None, map(written_date, stamps)), None),
    )


def _words(detail: Any) -> _Words:
    if not detail:
        return _Words(value="")
    return _Words(value=detail.get("value", ""), is_html="html" in detail.get("type", ""))

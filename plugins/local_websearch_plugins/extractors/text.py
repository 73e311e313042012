"""Plain text and source code verbatim, and Markdown less what a renderer would hide."""

import re
from contextlib import suppress
from types import MappingProxyType
from urllib.parse import urljoin

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.html import MEDIA_TYPES as HTML_TYPES
from local_websearch_plugins.shared.markdown import verbatim
from local_websearch_plugins.shared.urls import file_name

# Code is matched only so that what it holds is passed over.
_CODE_OR_LINK = re.compile(
    r"^[ \t>]*+(?P<fence>`{3,}+|~{3,}+)(?s:.*?)(?:^[ \t>]*+(?P=fence)|\Z)"
    r"|^(?: {4}|\t)(?![ \t]*+(?:[-*+]|\d+[.)]) ).*"
    r"|(?<!`)(?P<ticks>`++).{1,1000}?(?P=ticks)"
    r"|(?P<lead>\]\(|^ {0,3}\[(?!\^)[^\[\]\n]++\]:[ \t]*+)"
    r"(?:<(?P<spaced>[^<>\n]++)>|(?P<target>[^\s()<>]++)(?=\)|\s*+$|[ \t]++[\"']))",
    re.MULTILINE,
)
_NEEDS_NO_BASE = re.compile(r"[#/]|[a-zA-Z][\w+.-]*:")


class Text(Extractor):
    name = "text"
    # Scripts have an inspector, and then only an extractor that names their type is asked.
    media_types = ("text/*", "text/javascript", "application/javascript")
    suffixes = MappingProxyType(
        dict.fromkeys((".md", ".markdown", ".mdown", ".mkd", ".mdx"), "text/markdown")
        | dict.fromkeys((".txt", ".rst"), "text/plain")
    )
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        return "text/markdown" if source.media_type == "text/x-markdown" else None

    def extract(self, source: Source) -> Document | None:
        from local_websearch_plugins.html.in_markdown import read_markdown

        if source.media_type in HTML_TYPES:
            return None
        if source.media_type == "text/markdown":
            # On the web a relative link is as the author's readers know it. A model that is given
            # a library's file has no other way to learn its neighbours' addresses.
            is_local = source.url.startswith("file:")
            text = with_absolute_links(source.text, source.url) if is_local else source.text
            return read_markdown(text, fallback_title=file_name(source.url), may_be_mdx=True)
        return verbatim(source)


def with_absolute_links(markdown: str, url: str) -> str:
    def absolute(match: re.Match[str]) -> str:
        target = match["target"] or match["spaced"]
        if target and not _NEEDS_NO_BASE.match(target):
            with suppress(ValueError):
                return match["lead"] + urljoin(url, target.replace(" ", "%20"))
        return match[0]

    return _CODE_OR_LINK.sub(absolute, markdown)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Text]

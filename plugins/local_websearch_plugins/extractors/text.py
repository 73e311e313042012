"""Plain text and source code verbatim, and Markdown less what a renderer would hide."""

from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.local_links import with_absolute_links
from local_websearch_plugins.extractors.verbatim import verbatim
from local_websearch_plugins.shared.markdown import read_markdown
from local_websearch_plugins.shared.urls import file_name
from local_websearch_plugins.shared.webpage import MEDIA_TYPES as HTML_TYPES


class Text(Extractor):
    name = "text"
    media_types = ("text/*",)
    suffixes = MappingProxyType(
        dict.fromkeys((".md", ".markdown", ".mdown", ".mkd", ".mdx"), "text/markdown")
        | dict.fromkeys((".txt", ".rst"), "text/plain")
    )
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        return "text/markdown" if source.media_type == "text/x-markdown" else None

    def extract(self, source: Source) -> Document | None:
        if source.media_type in HTML_TYPES:
            return None
        if source.media_type == "text/markdown":
            # On the web a relative link is as the author's readers know it. A model that is given
            # a library's file has no other way to learn its neighbours' addresses.
            is_local = source.url.startswith("file:")
            text = with_absolute_links(source.text, source.url) if is_local else source.text
            return read_markdown(text, fallback_title=file_name(source.url), may_be_mdx=True)
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Text]

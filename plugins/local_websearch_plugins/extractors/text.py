"""Markdown, plain text and source code, verbatim."""

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.verbatim import verbatim
from local_websearch_plugins.shared.markdown import read_markdown
from local_websearch_plugins.shared.urls import file_name
from local_websearch_plugins.shared.webpage import MEDIA_TYPES as HTML_TYPES


class Text(Extractor):
    name = "text"
    media_types = ("text/*",)

    def extract(self, source: Source) -> Document | None:
        if source.media_type in HTML_TYPES:
            return None
        if source.media_type == "text/markdown":
            return read_markdown(source.text, fallback_title=file_name(source.url))
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Text]

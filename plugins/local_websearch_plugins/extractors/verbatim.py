"""A file's text, left as it is."""

from local_websearch import Document, Source
from local_websearch_plugins.shared.urls import file_name


def verbatim(source: Source) -> Document:
    """For text that is not Markdown, in which a `#` starts no heading."""
    return Document(content=source.text, title=file_name(source.url), outline=())

"""What the extractors of files share: a file's name, and its text left as it is."""

from urllib.parse import unquote, urlsplit

from local_websearch import Document, Source


def verbatim(source: Source) -> Document:
    """For text that is not Markdown, in which a `#` starts no heading."""
    return Document(content=source.text, title=file_name(source.url), outline=())


def file_name(url: str) -> str:
    """The last segment of the path, else the host."""
    parts = urlsplit(url)
    return unquote(parts.path.rstrip("/").rpartition("/")[2]) or parts.hostname or ""

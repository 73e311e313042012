"""The plugin API of local-websearch-mcp. A plugin imports from here and nowhere below."""

from local_websearch.api.context import Browser, Context, Http, Library, Models, Setting, Workers
from local_websearch.api.documents import (
    Document,
    Heading,
    Image,
    Inspection,
    Link,
    PageRange,
    Source,
)
from local_websearch.api.errors import (
    BlockedError,
    FetchError,
    GuardError,
    LimitError,
    NotReadyError,
    StalledError,
    StatusError,
    UnreachableError,
    UnreadableError,
    UnrecognisedError,
    WebSearchError,
)
from local_websearch.api.hooks import hookimpl
from local_websearch.api.http import Request, Response
from local_websearch.api.lexical import bm25, is_stop_word
from local_websearch.api.plugins import (
    Classifier,
    Converter,
    Extractor,
    Fetcher,
    Inspector,
    LanguagePack,
    Provider,
    Reranker,
    Translator,
)
from local_websearch.api.search import Query, SearchResult, TimeRange
from local_websearch.api.text import fold, words

__all__ = [
    "BlockedError",
    "Browser",
    "Classifier",
    "Context",
    "Converter",
    "Document",
    "Extractor",
    "FetchError",
    "Fetcher",
    "GuardError",
    "Heading",
    "Http",
    "Image",
    "Inspection",
    "Inspector",
    "LanguagePack",
    "Library",
    "LimitError",
    "Link",
    "Models",
    "NotReadyError",
    "PageRange",
    "Provider",
    "Query",
    "Request",
    "Reranker",
    "Response",
    "SearchResult",
    "Setting",
    "Source",
    "StalledError",
    "StatusError",
    "TimeRange",
    "Translator",
    "UnreachableError",
    "UnreadableError",
    "UnrecognisedError",
    "WebSearchError",
    "Workers",
    "bm25",
    "fold",
    "hookimpl",
    "is_stop_word",
    "words",
]

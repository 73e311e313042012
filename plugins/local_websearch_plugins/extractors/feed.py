"""RSS, Atom and JSON Feed as a list of recent entries."""

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.shared.feeds import MEDIA_TYPES, read_feed


class Feed(Extractor):
    name = "feed"
    media_types = MEDIA_TYPES

    def extract(self, source: Source) -> Document:
        return read_feed(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Feed]

"""RSS, Atom and JSON Feed as a list of recent entries."""

import re
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.feeds import MEDIA_TYPES, read_feed
from local_websearch_plugins.shared.sniffing import SAMPLE_BYTES, opening, root_element

_JSON_FEED = re.compile(rb'"version"\s*:\s*"https?:\\?/\\?/jsonfeed\.org')


class Feed(Extractor):
    name = "feed"
    media_types = MEDIA_TYPES
    # Until its root says which feed it is, if any.
    suffixes = MappingProxyType({".rss": "application/xml", ".atom": "application/xml"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if source.media_type in ("text/markdown", "text/csv"):
            return None
        root = root_element(text := opening(source))
        if root == "rss" or (root == "rdf:rdf" and "purl.org/rss/" in text):
            return "application/rss+xml"
        if root == "atom:feed" or (
            root == "feed" and ("/atom" in text.lower() or "<entry" in text)
        ):
            return "application/atom+xml"
        ends = source.body[:SAMPLE_BYTES] + source.body[-SAMPLE_BYTES:]
        if text.startswith("{") and _JSON_FEED.search(ends):
            return "application/feed+json"
        # A feed's address may answer with something else, such as an error.
        if source.media_type in MEDIA_TYPES and root != "html":
            return "application/json" if text.startswith("{") else "application/xml"
        return None

    def extract(self, source: Source) -> Document:
        return read_feed(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Feed]

"""JSON as it was sent: parsing it would round numbers and drop repeated keys."""

import json
from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.verbatim import verbatim
from local_websearch_plugins.shared.sniffing import is_doubtful, opening


class Json(Extractor):
    name = "json"
    media_types = ("application/json", "text/json", "*+json")
    suffixes = MappingProxyType({".json": "application/json"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if not (is_doubtful(source.media_type) and opening(source).startswith(("{", "["))):
            return None
        try:
            json.loads(source.body)
        except (ValueError, RecursionError):
            return None
        return "application/json"

    def extract(self, source: Source) -> Document:
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Json]

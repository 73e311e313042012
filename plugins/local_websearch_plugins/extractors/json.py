"""JSON as it was sent: parsing it would round numbers and drop repeated keys."""

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.verbatim import verbatim


class Json(Extractor):
    name = "json"
    media_types = ("application/json", "text/json", "*+json")

    def extract(self, source: Source) -> Document:
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Json]

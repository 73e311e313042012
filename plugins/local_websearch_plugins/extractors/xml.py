"""XML as it was sent. It is never parsed, so no entity is expanded."""

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.extractors.verbatim import verbatim


class Xml(Extractor):
    name = "xml"
    media_types = ("application/xml", "text/xml", "*+xml")

    def extract(self, source: Source) -> Document:
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Xml]

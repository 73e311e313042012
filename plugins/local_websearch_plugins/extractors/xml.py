"""XML as it was sent. It is never parsed, so no entity is expanded."""

from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.html import HTML_ROOTS
from local_websearch_plugins.shared.markdown import verbatim
from local_websearch_plugins.shared.sniffing import is_doubtful, opening, root_element


class Xml(Extractor):
    name = "xml"
    media_types = ("application/xml", "text/xml", "*+xml")
    suffixes = MappingProxyType({".xml": "application/xml"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        if not is_doubtful(source.media_type) or not (text := opening(source)).startswith("<?xml"):
            return None
        root = root_element(text)
        return "application/xml" if root and not HTML_ROOTS.fullmatch(root) else None

    def extract(self, source: Source) -> Document:
        return verbatim(source)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Xml]

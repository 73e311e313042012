"""Reads Word documents. The work is done in the `office` package."""

from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.office import formats


class Docx(Extractor):
    name = "docx"
    media_types = (formats.DOCX.media_type,)
    suffixes = MappingProxyType(dict.fromkeys(formats.DOCX.suffixes, formats.DOCX.media_type))
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        return formats.DOCX.media_type if formats.shown(source.body) is formats.DOCX else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.office.convert import convert

        return convert(source, formats.DOCX)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Docx]

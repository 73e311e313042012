"""Reads spreadsheets, slides and text documents. The work is done in the `office` package."""

from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl
from local_websearch_plugins.office import formats

_FORMATS = {each.media_type: each for each in formats.OTHERS}


class Office(Extractor):
    name = "office"
    media_types = tuple(_FORMATS)
    suffixes = MappingProxyType(
        {suffix: each.media_type for each in formats.OTHERS for suffix in each.suffixes}
    )
    signatures = MappingProxyType({formats.RTF_SIGNATURE: formats.RTF.media_type})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Which kind a locked file is cannot be seen, and any of them gives the same error.
        found = formats.XLS if formats.is_locked(source.body) else formats.shown(source.body)
        return found.media_type if found in formats.OTHERS else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.office.convert import convert

        return convert(source, formats.shown(source.body) or _FORMATS[source.media_type])


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Office]

"""PDF as paragraphs under page markers, with its bookmarks as the outline."""

from types import MappingProxyType

from local_websearch import Document, Extractor, Source, hookimpl


class Pdf(Extractor):
    name = "pdf"
    media_types = ("application/pdf",)
    suffixes = MappingProxyType({".pdf": "application/pdf"})
    signatures = MappingProxyType({b"%PDF-": "application/pdf"})
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Viewers look for the signature in the first kilobyte, so servers get away with a preamble.
        before, found, _ = source.body[:1024].partition(b"%PDF-")
        is_pdf = source.media_type == "application/pdf" or not before.strip(b"\xef\xbb\xbf \t\r\n")
        return "application/pdf" if found and is_pdf else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.extractors.pdf.assembly import assemble
        from local_websearch_plugins.extractors.pdf.reading import read_pdf

        return assemble(read_pdf(source.body, source.pages, source.seconds), source.url)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Pdf]

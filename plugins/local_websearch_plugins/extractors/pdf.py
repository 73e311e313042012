"""Reads a PDF as Markdown under page markers. The work is done in the `pdf` package."""

from contextlib import closing
from types import MappingProxyType

from local_websearch import Document, Extractor, Image, Source, UnreadableError, hookimpl
from local_websearch_plugins.pdf import ocr
from local_websearch_plugins.shared import pictures


class Pdf(Extractor):
    name = "pdf"
    media_types = ("application/pdf",)
    suffixes = MappingProxyType({".pdf": "application/pdf"})
    signatures = MappingProxyType({b"%PDF-": "application/pdf"})
    settings = (ocr.PAGE_LIMIT,)
    runs_in_worker = True

    @classmethod
    def sniff(cls, source: Source) -> str | None:
        # Viewers look for the signature in the first kilobyte, so servers get away with a preamble.
        before, found, _ = source.body[:1024].partition(b"%PDF-")
        is_pdf = source.media_type == "application/pdf" or not before.strip(b"\xef\xbb\xbf \t\r\n")
        return "application/pdf" if found and is_pdf else None

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.pdf.assembly import assemble, read_portion
        from local_websearch_plugins.pdf.reading import PdfFile

        ocr_pages = ocr.page_limit(self.context.settings)
        with closing(PdfFile(source.body)) as file:
            return assemble(file, read_portion(file, source, ocr_pages), source.url, ocr_pages)

    def draw(self, source: Source) -> Image:
        from local_websearch_plugins.pdf.reading import PdfFile

        with closing(PdfFile(source.body)) as file:
            if source.pages.start > file.page_count:
                raise UnreadableError(f"the PDF's last page is {file.page_count:,}")
            return pictures.encoded(file.picture(source.pages.start - 1, pictures.LONGEST_SIDE))


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Pdf]

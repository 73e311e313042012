"""PDF as paragraphs under page markers, with its bookmarks as the outline."""

from local_websearch import Document, Extractor, Source, hookimpl


class Pdf(Extractor):
    name = "pdf"
    media_types = ("application/pdf",)
    seconds = 30.0
    """A thread cannot be cancelled, so reading stops by itself before the call's time is up."""

    def extract(self, source: Source) -> Document:
        from local_websearch_plugins.extractors.pdf.assembly import assemble
        from local_websearch_plugins.extractors.pdf.reading import read_pdf

        return assemble(read_pdf(source.body, self.seconds), source.url)


@hookimpl
def register_extractors() -> list[type[Extractor]]:
    return [Pdf]
